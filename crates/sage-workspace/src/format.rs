//! Running rustfmt on text that need not be saved.

use std::io::{self, Seek, Write};
use std::path::Path;

use sage_syntax::Edition;

use crate::process::{self, Limits};
use crate::workspace::Workspace;

impl Workspace {
    /// It runs in the file's folder, from where rustup chooses the toolchain and rustfmt finds its configuration.
    pub fn rustfmt(&self, file: &Path, edition: Option<Edition>, text: &str) -> Result<String, String> {
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(self.root());
        let program = self.environment().path("RUSTFMT").unwrap_or_else(|| "rustfmt".into());
        let year = edition.unwrap_or(Edition::E2024).year();
        let stored = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(text.as_bytes())?;
            input.rewind()?;
            io::Result::Ok(input)
        };
        let input = stored().map_err(|error| format!("cannot hand the text to rustfmt: {error}"))?;
        let mut command = self.environment().command(program, folder);
        let output = process::run_on(input.into(), command.args(["--edition", year]), Limits::seconds(30));
        let formatted = output.into_result().map_err(|cause| format!("rustfmt failed: {cause}"))?;
        // It prints nothing for a file that its configuration tells it to leave alone.
        Ok(if formatted.is_empty() { text.to_owned() } else { formatted })
    }
}
