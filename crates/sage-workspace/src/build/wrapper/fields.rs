//! The files through which Sage and its wrapper talk: named texts, each name and text ended by a zero byte.
//!
//! Sage writes a plan for each run of cargo. The wrapper writes entries into the journals that the plan names.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// The variable that holds the path of the plan.
pub const PLAN: &str = "SAGE_BUILD_PLAN";

/// The extension of a journal's entry for one run of rustc.
pub const COMPILED: &str = "compiled";
/// The extension of a journal's entry for the latest run of a build script in one `OUT_DIR`.
pub const RAN: &str = "ran";
/// The extension of the file beside such an entry in which Sage notes a hash of the run's output.
pub const SEAL: &str = "seal";

#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn read(file: &Path) -> io::Result<Fields> {
        let text = fs::read_to_string(file)?;
        let texts: Vec<&str> = text.split_terminator('\0').collect();
        Ok(Fields(texts.chunks_exact(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect()))
    }

    /// The file appears whole or not at all.
    pub fn write(&self, file: &Path) -> io::Result<()> {
        let partial = file.with_extension("partial");
        fs::write(&partial, self.0.iter().flat_map(|(name, text)| [name, "\0", text, "\0"]).collect::<String>())?;
        fs::rename(partial, file)
    }

    pub fn push(&mut self, name: &str, text: &str) {
        self.0.push((name.to_owned(), text.replace('\0', "\u{fffd}")));
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|field| field.0 == name).map(|field| field.1.as_str())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |field| field.0 == name).map(|field| field.1.as_str())
    }
}

/// A later entry about the same subject replaces the earlier.
pub fn entry_path(journal: &Path, subject: &Path, extension: &str) -> PathBuf {
    // FNV-1a. Sage and the wrapper must agree, and std's hasher may differ between the compilers that built them.
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = subject.to_string_lossy().bytes().fold(0xcbf2_9ce4_8422_2325, step);
    journal.join(format!("{hash:016x}.{extension}"))
}

pub fn write_entry(entry: &Fields, path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    entry.write(path)
}

/// Where a script's own program is kept. Cargo may run the stand-in under another name.
pub fn real_script(stand_in: &Path) -> PathBuf {
    stand_in.with_file_name(format!("real-build-script{}", std::env::consts::EXE_SUFFIX))
}
