//! Copying one unit, so that it is as if it had been built through the wrapper.
//!
//! No file is linked: cargo and scripts write some in place, which would reach into the other folder.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs::{self, File};
use std::io::{self, Error};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::relocation::TargetPaths;
use super::unit::{Unit, UnitKind, entries, read_text};
use crate::build::run::published_journal;
use crate::build::script::{ScriptRun, is_object};
use crate::build::sources::listed_file;
use crate::build::wrapper::fields::{COMPILED, Fields, RAN, SEAL, entry_path, real_script, write_entry};
use crate::snapshot::Part;

/// What a linker writes beside a dynamic library on Windows, and cargo expects to find.
const LINKER_SUFFIXES: [&str; 4] = [".dll.lib", ".dll.exp", ".dll.a", ".pdb"];

pub(super) struct Copier<'a> {
    /// The user's build folder.
    pub from: &'a Path,
    /// Sage's.
    pub to: &'a Path,
    pub wrapper: &'a Path,
    pub host: &'a str,
}

/// What the wrapper would have written into the part's journal.
pub(super) struct Entry {
    fields: Fields,
    path: PathBuf,
}

impl Entry {
    pub fn run(&self) -> Option<ScriptRun> {
        ScriptRun::read(&self.fields, &self.path)
    }
}

impl Copier<'_> {
    /// All but the fingerprint, without which cargo takes no notice of the rest.
    pub fn copy(&self, unit: &Unit, part: &Part, features: &[String]) -> io::Result<Entry> {
        let paths = TargetPaths::new(self.from, unit);
        if unit.kind == UnitKind::Run {
            return self.copy_run(unit, part, features, &paths);
        }
        let dep_info = unit.dep_info(self.from)?;
        if paths.may_be_compiled_in(&dep_info) {
            return Err(Error::other("it may hold a path into its build folder"));
        }
        fs::create_dir_all(unit.output_folder(self.to))?;
        if unit.kind == UnitKind::Library {
            self.copy_library(unit)?;
        } else {
            self.copy_script(unit)?;
        }
        // Generated files follow from the inputs of their script, and the values of variables are never read.
        let files = dep_info.lines().filter(|line| listed_file(line).is_some() && !paths.occur_in(line));
        let variables = dep_info.lines().filter(|line| line.starts_with('#')).filter_map(|it| it.split('=').next());
        let mut fields = Fields::default();
        fields.push("dep-info", &files.chain(variables).collect::<Vec<_>>().join("\n"));
        fields.push("folder", &part.folder().to_string_lossy());
        let path = entry_path(&published_journal(self.to, part), &unit.output(self.to, "", ".d"), COMPILED);
        Ok(Entry { fields, path })
    }

    /// Makes cargo see the unit.
    pub fn finish(&self, unit: &Unit, entry: &Entry) -> io::Result<()> {
        write_entry(&entry.fields, &entry.path)?;
        let [from, to] = [self.from, self.to].map(|folder| unit.name.fingerprint_folder(folder));
        let digest = unit.digest_path(self.to);
        // The `output-` files hold rustc's warnings, which cargo would print again.
        for file in entries(&from).iter().filter(|file| !file.starts_with("output-") && to.join(file) != digest) {
            copy_file(&from.join(file), &to.join(file))?;
        }
        let copied = copy_file(&unit.digest_path(self.from), &digest);
        // It is not, if the user's cargo has just written it, or if this file system keeps coarser time stamps.
        if copied.is_err() || !unit.is_in(self.to) {
            _ = fs::remove_file(digest);
            return Err(Error::other("its fingerprint cannot be copied"));
        }
        Ok(())
    }

    fn copy_library(&self, unit: &Unit) -> io::Result<()> {
        let exists = |(prefix, suffix): &(&str, &str)| unit.output(self.from, prefix, suffix).exists();
        let mut outputs = vec![("lib", ".rlib"), (DLL_PREFIX, DLL_SUFFIX)];
        if !outputs.iter().any(exists) {
            return Err(Error::other("it was only checked"));
        }
        outputs.push(("lib", ".rmeta"));
        outputs.extend(LINKER_SUFFIXES.map(|suffix| (DLL_PREFIX, suffix)));
        for (prefix, suffix) in outputs.into_iter().filter(exists) {
            copy_file(&unit.output(self.from, prefix, suffix), &unit.output(self.to, prefix, suffix))?;
        }
        Ok(())
    }

    /// The wrapper takes the script's place, in case cargo finds that it must run again.
    fn copy_script(&self, unit: &Unit) -> io::Result<()> {
        let [script, stand_in] = [self.from, self.to].map(|folder| unit.output(folder, "", EXE_SUFFIX));
        copy_file(&script, &real_script(&stand_in))?;
        copy_file(self.wrapper, &stand_in)?;
        copy_time(&script, &stand_in)
    }

    fn copy_run(&self, unit: &Unit, part: &Part, features: &[String], paths: &TargetPaths) -> io::Result<Entry> {
        let [from, to] = [self.from, self.to].map(|folder| unit.output_folder(folder));
        let out_dir = to.join("out");
        let path = entry_path(&published_journal(self.to, part), &out_dir, RAN);

        // The output may name the script's own `OUT_DIR`, and those of the runs that it depends on.
        let old_out_dir = PathBuf::from(read_text(&from.join("root-output"))?);
        let scripts_folder = |out_dir: &Path| {
            let folder = out_dir.ancestors().nth(2).filter(|folder| folder.ends_with("build"))?;
            folder.to_str().map(str::to_owned)
        };
        let (old, new) =
            scripts_folder(&old_out_dir).zip(scripts_folder(&out_dir)).ok_or(io::ErrorKind::InvalidData)?;
        let stdout = read_text(&from.join("output"))?;
        if paths.occur_in(&stdout.replace(&old, "")) {
            return Err(Error::other("its output names a file in its build folder"));
        }
        let stdout = stdout.replace(&old, &new);

        _ = fs::remove_file(path.with_extension(SEAL));
        _ = fs::remove_dir_all(&out_dir);
        fs::create_dir_all(&to)?;
        if let Err(error) = copy_generated(&from.join("out"), &out_dir, paths) {
            // A script that finds files there may keep them.
            _ = fs::remove_dir_all(&out_dir);
            return Err(error);
        }
        fs::write(to.join("root-output"), out_dir.as_os_str().as_encoded_bytes())?;
        fs::write(to.join("output"), &stdout)?;
        copy_time(&from.join("output"), &to.join("output"))?;

        let mut fields = Fields::default();
        for (name, text) in [("program", ""), ("stdout", &stdout), ("stderr", ""), ("code", "0")] {
            fields.push(name, text);
        }
        let mut set = |name: &str, value: &str| fields.push("variable", &format!("{name}={value}"));
        set("OUT_DIR", &out_dir.to_string_lossy());
        set("CARGO_MANIFEST_DIR", &part.folder().to_string_lossy());
        set("TARGET", unit.name.triple().unwrap_or(self.host));
        set("CARGO_ENCODED_RUSTFLAGS", &unit.rustflags.join("\x1f"));
        for feature in features {
            set(&format!("CARGO_FEATURE_{feature}"), "1");
        }
        Ok(Entry { fields, path })
    }
}

fn copy_generated(from: &Path, to: &Path, paths: &TargetPaths) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).map_err(Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
            continue;
        }
        copy_file(entry.path(), &copy)?;
        if !is_object(&copy) && paths.occur_in(&String::from_utf8_lossy(&fs::read(&copy)?)) {
            return Err(Error::other(format!("{} names a file in its build folder", entry.path().display())));
        }
    }
    Ok(())
}

/// With its time stamp, by which cargo judges it.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(from)?;
    if !metadata.is_file() {
        return Err(Error::other(format!("{} is not a regular file", from.display())));
    }
    // An earlier file may have a second name, or be in use.
    _ = fs::remove_file(to);
    let mut copy = File::create(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.set_modified(metadata.modified()?)?;
    copy.set_permissions(metadata.permissions())
}

fn copy_time(from: &Path, to: &Path) -> io::Result<()> {
    File::options().write(true).open(to)?.set_modified(fs::metadata(from)?.modified()?)
}
