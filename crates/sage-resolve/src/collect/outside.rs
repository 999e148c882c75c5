//! What built-in macros read outside the code: files and variables.

#![expect(clippy::disallowed_methods, reason = "`include_str!`, `env!` and their like read the outside")]

use sage_ir::diagnostic::MacroError;
use sage_ir::host::FileError;
use sage_ir::tokens::split_commas;
use sage_syntax::Token;

use super::{Collector, Link, Place};
use crate::facts::{build_output, note_variable};
use crate::macros::Failure;

impl<'db> Collector<'db> {
    /// The argument of an `include!`. No index of what it declares is stored if a variable or another file chose it.
    pub(crate) fn included_path(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<String, Failure> {
        let had_read = std::mem::take(&mut self.reads_outside);
        let path = self.eager(place, link, input);
        self.map.is_degraded |= self.reads_outside;
        self.reads_outside |= had_read;
        path?.into_exact()
    }

    pub(crate) fn included_text(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<&'db str, Failure> {
        let path = self.eager(place, link, input)?.into_exact()?;
        self.read(place, &path)
    }

    /// The number of bytes that an `include_bytes!` gives.
    pub(crate) fn included_size(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<u64, Failure> {
        let path = self.eager(place, link, input)?.into_exact()?;
        let text = self.read(place, &path);
        match self.db.file(&self.beside(place, &path)).text(self.db) {
            Err(FileError::NotText { size } | FileError::TooLarge { size }) => Ok(*size),
            _ => Ok(text?.len() as u64),
        }
    }

    /// The text of a file, by its path from that of the call.
    pub(crate) fn read(&mut self, place: &Place, path: &str) -> Result<&'db str, Failure> {
        self.reads_outside = true;
        let path = self.beside(place, path);
        self.db.file(&path).text(self.db).as_deref().map_err(|error| {
            self.unless_script_failed(&self.shown(&path)).unwrap_or_else(|| Failure::of(self.unreadable(&path, error)))
        })
    }

    /// The value of an `env!`.
    pub(super) fn required_variable(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<String, Failure> {
        let name = self.eager(place, link, input)?.into_exact()?;
        if let Some(value) = self.variable(&name)? {
            return Ok(value);
        }
        let message = split_commas(input).nth(1).map(|message| self.eager(place, link, message)).transpose()?;
        Err(Failure::error(MacroError::UnsetVariable { name, text: message.map(|it| it.with_stand_ins()) }))
    }

    /// The value of an `option_env!`.
    pub(crate) fn optional_variable(
        &mut self,
        place: &Place,
        link: Link,
        input: &[Token],
    ) -> Result<Option<String>, Failure> {
        let name = self.eager(place, link, input)?.into_exact()?;
        // Its type is the same either way, so a value that is not known leaves nothing unchecked.
        Ok(self.variable(&name).unwrap_or_default())
    }

    /// None if rustc would certainly not have it.
    fn variable(&mut self, name: &str) -> Result<Option<String>, Failure> {
        note_variable(self.db, self.krate.id, name);
        if let Some(value) = build_output(self.db, self.krate.id).env.get(name).or(self.krate.env.get(name)) {
            return Ok(Some(value.clone()));
        }
        if let Some(failure) = self.unless_script_failed(name) {
            return Err(failure);
        }
        self.reads_outside = true;
        match (self.db.host().variable(name), &self.krate.incomplete) {
            (Some(value), _) => Ok(Some(value)),
            (None, Some(reason)) => Err(Failure::unknown(format!("`{name}` is not known: {reason}"))),
            (None, None) if may_be_set_on_the_way(name) => {
                Err(Failure::unknown(format!("Sage cannot tell whether cargo or rustup sets `{name}`")))
            }
            (None, None) => Ok(None),
        }
    }

    /// A build script that did not run to its end might have set any variable, and written any file.
    fn unless_script_failed(&self, name: &str) -> Option<Failure> {
        let failure = build_output(self.db, self.krate.id).failure.as_ref()?;
        Some(Failure { is_transient: true, ..Failure::unknown(format!("`{name}` is not known: {failure}")) })
    }
}

/// Whether rustup or some version of cargo may set the variable for rustc, though Sage does not know of it.
fn may_be_set_on_the_way(name: &str) -> bool {
    // Cargo gives these to some targets, or to build scripts, and the crate graph says to which.
    const KNOWN: [&str; 5] = ["CARGO_PKG_", "CARGO_BIN_", "CARGO_TARGET_", "CARGO_CFG_", "CARGO_FEATURE_"];
    let is_known = KNOWN.iter().any(|prefix| name.starts_with(prefix));
    (name.starts_with("CARGO") && !is_known)
        || name.starts_with("RUSTUP_")
        || matches!(name, "RUST_RECURSION_COUNT" | "LD_LIBRARY_PATH" | "DYLD_FALLBACK_LIBRARY_PATH")
}
