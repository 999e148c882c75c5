//! The process that runs some of the user's tests.

use std::path::Path;
use std::process::Command;

use sage_analysis::GIT_VARIABLES;

/// `words` are a program and its arguments, as an answer gives them.
pub fn test_command(words: &[String], folder: &Path) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(folder);
    // In a git hook, they would lead the tests' own git commands into the user's repository.
    for name in GIT_VARIABLES {
        command.env_remove(name);
    }
    command
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tests_do_not_inherit_the_repository_of_a_git_hook() {
        let command = super::test_command(&["cargo".to_owned(), "test".to_owned()], "shop".as_ref());
        assert!(command.get_envs().any(|(name, value)| name == "GIT_DIR" && value.is_none()));
    }
}
