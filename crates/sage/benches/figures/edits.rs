//! Edits of one line each, and how long a server or a command takes to answer after one.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use crate::client::Client;
use crate::corpus::Place;
use crate::measure::{median, milliseconds, output};

#[derive(Copy, Clone)]
pub enum Edit {
    Comment,
    Import,
    Statement,
    /// A line that is being typed at the end of the longest doc comment, after so many keys.
    Docs {
        keys: usize,
    },
    /// A new function, whose body has generic calls.
    Function,
}

/// Those that are timed one by one.
pub const EDITS: [Edit; 3] = [Edit::Comment, Edit::Import, Edit::Statement];

impl Edit {
    /// Adds a line above the call. No two are alike, so that no stored result can stand in for the work.
    pub fn applied(self, text: &str, call: &Place) -> String {
        let number = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let mut lines: Vec<&str> = text.split('\n').collect();
        let last_import = lines[..call.line].iter().rposition(|line| line.starts_with("use ") && line.ends_with(';'));
        let after_imports = last_import.map_or(0, |index| index + 1);
        let (index, line) = match self {
            Edit::Comment => (0, format!("// {number}")),
            Edit::Import => (after_imports, format!("use std::rc::Rc as New{number};")),
            Edit::Statement => (call.line - 1, format!("let _new = {number};")),
            Edit::Docs { keys } => {
                let typed: String = "one more word ".chars().cycle().take(keys).collect();
                (end_of_longest_docs(&lines[..call.line]), format!("/// {typed}"))
            }
            Edit::Function => {
                let body = format!("vec![{number}u64].iter().map(|n| n + 1).sum::<u64>()");
                (after_imports, format!("fn new_{number}() -> u64 {{ {body} }}"))
            }
        };
        lines.insert(index, &line);
        lines.join("\n")
    }

    /// The median time from the edit until the file's diagnostics and the call's definition are back.
    pub fn time_in(self, client: &mut Client, call: &Place) -> Result<f64> {
        let original = std::fs::read_to_string(client.root.join(&call.file))?;
        median(1, 9, || {
            let edited = self.applied(&original, call);
            let time = milliseconds(|| answer_after(client, &edited, &call.one_line_down()))?;
            answer_after(client, &original, call)?;
            Ok(time)
        })
    }
}

/// The index of the line that follows it.
fn end_of_longest_docs(lines: &[&str]) -> usize {
    let (mut length, mut longest, mut end) = (0, 0, 0);
    for (index, line) in lines.iter().enumerate() {
        length = if line.trim_start().starts_with("///") { length + 1 } else { 0 };
        if length > longest {
            (longest, end) = (length, index + 1);
        }
    }
    end
}

pub fn answer_after(client: &mut Client, text: &str, call: &Place) -> Result<()> {
    client.change(&call.file, text)?;
    client.diagnose(&call.file)?;
    ensure!(client.leads_into_std(call)?, "a wrong answer at {call} after an edit");
    Ok(())
}

/// The median time of a whole process, which must succeed, after a statement is added on disk.
pub fn time_command(command: &mut Command, call: &Place) -> Result<f64> {
    let root = command.get_current_dir().context("no folder")?.to_owned();
    time_after_edit(&root, call, || output(command).map(drop))
}

/// The same for any work.
pub fn time_after_edit(root: &Path, call: &Place, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let path = root.join(&call.file);
    restoring(&path, |original| {
        median(2, 5, || {
            std::fs::write(&path, Edit::Statement.applied(original, call))?;
            milliseconds(&mut work)
        })
    })
}

/// Gives the work the file's text, and puts that text back afterwards, even if the work fails.
pub fn restoring<T>(path: &Path, work: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let original = std::fs::read_to_string(path)?;
    let result = work(&original);
    std::fs::write(path, original)?;
    result
}
