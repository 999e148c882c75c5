//! What a check of the workspace needs and what it leaves out, for a caller that must not build.

use std::path::PathBuf;

use sage_engine::Purpose;
use sage_ir::graph::{Crate, TargetKind};
use sage_workspace::files::rust_files;

use super::check_files;
use super::placing::placed;
use crate::answer::{Error, distinct_by};
use crate::context::Context;
use crate::{Diagnostic, Session};

/// What [`Session::check_the_rest`] has found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestReport {
    /// Some may be those of [`Session::check`] again, since a library is checked with its tests.
    pub errors: Vec<Diagnostic>,
    /// Whether some targets were left out for want of a build script or a proc macro.
    pub lacks_builds: bool,
}

impl Session {
    /// The Rust files in the folders of the members, whether or not a crate holds them.
    pub fn member_files(&self) -> Vec<PathBuf> {
        let workspace = self.workspace();
        let folders = workspace.member_crates().iter().map(|id| &workspace.graph()[*id].folder);
        distinct_by(folders.collect(), |folder| *folder).into_iter().flat_map(|folder| rust_files(folder)).collect()
    }

    /// The build scripts and proc macros that an [unattended](crate::Options::unattended) session lacks for
    /// [`Session::check`], each in words. There are none where all builds are forbidden.
    pub fn missing_builds(&self) -> Vec<String> {
        let workspace = self.workspace();
        if workspace.builds_nothing() { Vec::new() } else { workspace.missing_builds(workspace.checked_crates()) }
    }

    /// The errors in what [`Session::check`] leaves out: tests, examples and benchmarks, and the other members unless the
    /// options name packages.
    pub fn check_the_rest(&self) -> Result<RestReport, Error> {
        let names_packages = !self.options().packages.is_empty() || !self.options().exclude.is_empty();
        self.run(|context| {
            let (workspace, mut crates) = (context.workspace, the_rest(context, names_packages));
            let wanted = crates.len();
            if !workspace.missing_builds(&Vec::from_iter(crates.iter().map(|krate| krate.id))).is_empty() {
                crates.retain(|krate| workspace.missing_builds(&[krate.id]).is_empty());
            }
            let results = context.with_results_of(Purpose::Check, crates.iter().map(|krate| krate.id), |results| {
                check_files(context, results, crates.iter().copied())
            })?;
            let lacks_builds = crates.len() < wanted && !workspace.builds_nothing();
            Ok(RestReport { errors: placed(context, &results).diagnostics, lacks_builds })
        })?
    }
}

/// One crate for each target: that with its tests, if `cargo test` would build it.
fn the_rest(context: Context<'_>, only_checked_packages: bool) -> Vec<&Crate> {
    let is_built = |krate: &Crate| {
        let is_only_a_test = matches!(krate.kind, TargetKind::Test | TargetKind::Bench);
        // An incomplete one lacks a feature that it requires, or a dependency.
        krate.incomplete.is_none()
            && (!krate.is_test || is_only_a_test || context.workspace.tested_crates().contains(&krate.id))
    };
    let mut crates: Vec<&Crate> = context.members().filter(|krate| is_built(krate)).collect();
    crates.sort_by_key(|krate| !krate.is_test);
    let mut crates = distinct_by(crates, |krate| &krate.root_file);
    crates.retain(|krate| {
        let mut of_package = context.checked_crates().filter(|checked| checked.folder == krate.folder).peekable();
        (!only_checked_packages || of_package.peek().is_some())
            && !of_package.any(|checked| checked.root_file == krate.root_file && checked.is_test == krate.is_test)
    });
    crates
}
