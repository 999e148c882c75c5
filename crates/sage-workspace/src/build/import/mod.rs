//! Copying into Sage's build folder what the user's cargo has built of published packages.
//!
//! Nothing here decides that a unit is current. It is copied with its fingerprint and time stamps, and the next run of
//! cargo judges it as it would in `target/`. That folder is only read, and its lock is never taken.

mod copy;
mod relocation;
mod unit;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sage_index::Key;
use serde::Deserialize;

use super::Builds;
use super::run::{Cargo, published_journal};
use super::script::ScriptRun;
use super::wrapper::fields::{Fields, RAN};
use crate::disk::stamp_of;
use crate::inputs::hash;
use crate::process::{self, Limits};
use crate::snapshot::{Part, PartKind};
use copy::{Copier, Entry};
use unit::{Digest, Unit, UnitKind, UnitName};

/// The folder in which the user's cargo builds.
pub(super) struct TargetFolder {
    path: PathBuf,
    units: Vec<UnitName>,
}

impl TargetFolder {
    /// None if it holds no unit.
    pub fn find(builds: &Builds) -> Option<TargetFolder> {
        let path = users_build_folder(builds)?;
        let units = UnitName::all_in(&path);
        if units.is_empty() { None } else { Some(TargetFolder { path, units }) }
    }

    /// Copies what the jobs of an invocation need. Returns the jobs whose own script or macro came along.
    pub fn import(&self, builds: &Builds, invocation: usize) -> BTreeSet<usize> {
        let units = &builds.snapshot.units;
        let mut jobs: BTreeSet<usize> = (0..units.jobs.len()).collect();
        jobs.retain(|&job| builds.job(job).invocations.contains(&invocation));
        let places: BTreeSet<usize> = jobs.iter().flat_map(|&job| builds.job(job).parts.iter().copied()).collect();
        let parts: Vec<&Part> = places.into_iter().map(|it| &units.parts[it]).filter(|it| !it.is_editable).collect();
        let keys: Vec<Key> = jobs.iter().map(|&job| builds.job(job).key).collect();
        let wish = hash(&(keys, &units.invocations[invocation]));
        let imported = self.import_parts(builds, invocation, &parts, wish).unwrap_or_default();
        jobs.retain(|&job| imported.iter().any(|&part| std::ptr::eq(part, builds.goal(job))));
        jobs
    }

    /// `wish` stands for all that decides which units are wanted.
    fn import_parts<'a>(
        &self,
        builds: &Builds,
        invocation: usize,
        parts: &[&'a Part],
        wish: Key,
    ) -> Option<Vec<&'a Part>> {
        let packages: BTreeSet<&str> = parts.iter().map(|part| part.name.as_str()).collect();
        let mut offered: Vec<&UnitName> = self.units.iter().filter(|it| packages.contains(&*it.package)).collect();
        if offered.is_empty() {
            return None;
        }
        // The next step starts cargo, so it is not repeated until there is something else to take or to want.
        let cargo = Cargo::prepare(builds, invocation).ok()?;
        let stamps: Vec<_> = offered.iter().map(|name| stamp_of(&name.fingerprint_folder(&self.path))).collect();
        let (last_import, state) = (cargo.folder.join(format!("import-{wish}")), hash(&stamps).to_string());
        if fs::read_to_string(&last_import).is_ok_and(|last| last == state) {
            return None;
        }
        // A `target/` holds the units of many toolchains, features and profiles, under hashes that only cargo can work out.
        cargo.lay_out();
        offered.retain(|name| name.fingerprint_folder(&cargo.folder).is_dir());

        let _locks = lock(&cargo.folder, &offered)?;
        let units = offered.into_iter().filter_map(|name| Unit::read(&self.path, name.clone())).collect();
        let host = &builds.snapshot.toolchain.host;
        let copier = Copier { from: &self.path, to: &cargo.folder, wrapper: &cargo.wrapper, host };
        let imported = copy_units(&copier, units, parts);
        tracing::info!("took {} scripts and libraries from {}", imported.len(), self.path.display());
        _ = fs::write(last_import, state);
        Some(imported)
    }
}

/// Cargo is asked, since `build.build-dir` may hold a hash that only it can work out.
fn users_build_folder(builds: &Builds) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Metadata {
        target_directory: PathBuf,
        /// From Rust 1.91.
        build_directory: Option<PathBuf>,
    }
    let Builds { snapshot, environment, options, .. } = builds;
    let mut command = environment.command(&snapshot.toolchain.cargo, &snapshot.working_folder);
    command.args(["metadata", "--format-version=1", "--no-deps", "--offline"]).args(options.config_flags());
    command.arg("--manifest-path").arg(snapshot.folder.join("Cargo.toml"));
    // Cargo would otherwise note what it learns of rustc in that very folder.
    command.env("CARGO_CACHE_RUSTC_INFO", "0");
    let output = process::run(&mut command, Limits::seconds(30)).into_bytes().ok()?;
    let metadata: Metadata = serde_json::from_slice(&output).ok()?;
    Some(metadata.build_directory.unwrap_or(metadata.target_directory))
}

/// Cargo's locks on Sage's own folder. None while the cargo of another Sage builds there.
fn lock(folder: &Path, names: &[&UnitName]) -> Option<Vec<File>> {
    let profiles: BTreeSet<&Path> = names.iter().map(|name| name.profile.as_path()).collect();
    let paths = profiles.iter().flat_map(|it| [".cargo-lock", ".cargo-build-lock"].map(|lock| it.join(lock)));
    let files = paths.filter_map(|path| File::open(folder.join(path)).ok());
    files.map(|file| file.try_lock().is_ok().then_some(file)).collect()
}

/// Returns the libraries that were imported, and the scripts of which a run was.
///
/// A unit comes only with the very units that it was built against. Rustc would refuse a library beside another build of
/// its dependency, and cargo could not tell the two apart.
fn copy_units<'a>(copier: &Copier<'_>, mut pending: Vec<Unit>, parts: &[&'a Part]) -> Vec<&'a Part> {
    let mut available = BTreeSet::<Digest>::new();
    let mut scripts = BTreeMap::<Digest, (&Part, Vec<String>)>::new();
    let mut earlier = BTreeSet::<Digest>::new();
    let mut copied = Vec::<(Unit, &Part, Entry)>::new();
    while let Some(next) = pending.iter().position(|unit| unit.dependencies.is_subset(&available)) {
        let unit = pending.swap_remove(next);
        let found = match unit.kind {
            UnitKind::Run => unit.dependencies.iter().find_map(|digest| scripts.get(digest)).cloned(),
            _ => unit.part(copier.from, parts).map(|part| (part, unit.features.clone())),
        };
        let Some((part, features)) = found else { continue };
        let digest = unit.digest;
        if unit.kind == UnitKind::Script {
            scripts.insert(digest, (part, features.clone()));
        }
        if unit.is_in(copier.to) {
            earlier.insert(digest);
        } else if unit.has_namesake_in(copier.to) {
            continue;
        } else {
            match copier.copy(&unit, part, &features) {
                Ok(entry) => copied.push((unit, part, entry)),
                Err(error) => {
                    tracing::debug!("not taking {}: {error}", unit.name);
                    continue;
                }
            }
        }
        available.insert(digest);
    }

    let runs: Vec<ScriptRun> = copied.iter().filter_map(|(_, _, entry)| entry.run()).collect();
    let (mut complete, mut imported) = (earlier, Vec::new());
    for (unit, part, entry) in copied {
        let is_sound = unit.dependencies.is_subset(&complete)
            // The user's cargo may have begun to build it again meanwhile.
            && unit.is_in(copier.from)
            && !entry.run().is_some_and(|run| is_ambiguous(&run, &runs, &published_journal(copier.to, part)));
        if is_sound && copier.finish(&unit, &entry).is_ok() {
            complete.insert(unit.digest);
            if unit.kind == UnitKind::Run || part.kind == PartKind::Library {
                imported.push(part);
            }
        }
    }
    imported
}

/// Whether another imported run of the script could be taken for this one, and gave something else.
///
/// Cargo does not record the profile of a run, which may be all that tells the host's from the target's.
fn is_ambiguous(run: &ScriptRun, imported_now: &[ScriptRun], journal: &Path) -> bool {
    let paths = fs::read_dir(journal).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == RAN));
    let recorded: Vec<ScriptRun> =
        paths.filter_map(|path| ScriptRun::read(&Fields::read(&path).ok()?, &path)).collect();
    imported_now.iter().chain(&recorded).any(|other| {
        other.command.package_folder() == run.command.package_folder()
            && other.command.out_dir() != run.command.out_dir()
            && other.command.setting() == run.command.setting()
            && other.identity() != run.identity()
    })
}
