//! The build scripts and proc macros that some crates need.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use sage_ir::graph::Crate;
use sage_ir::id::CrateId;

use super::Workspace;
use crate::build::BuildFault;
use crate::doctor::Finding;

impl Workspace {
    /// Runs the build scripts and compiles the proc macros of these crates and of all their dependencies, together.
    /// Nothing needs it, but work that will reach most of them is done sooner than if each were built on demand.
    pub fn prepare(&self, crates: &[CrateId]) {
        self.host.builds.prepare(self.jobs(crates));
    }

    /// Whether [`Workspace::prepare`] would have nothing to do. If it would, there is time for other work meanwhile.
    pub fn is_prepared(&self, crates: &[CrateId]) -> bool {
        self.jobs(crates).into_iter().all(|job| self.host.builds.peek(job).is_some())
    }

    /// Whether the crate or one of its dependencies has a build script or uses a proc macro.
    pub fn needs_builds(&self, krate: CrateId) -> bool {
        !self.jobs(&[krate]).is_empty()
    }

    /// Whether all that it needs has been built, and without a failure. It builds nothing.
    pub fn has_sound_builds(&self, krate: CrateId) -> bool {
        self.jobs(&[krate]).into_iter().all(|job| self.host.builds.peek(job).is_some_and(|it| it.product.is_ok()))
    }

    /// After [`Workspace::prepare`], the builds that were not even tried, each in words.
    pub fn missing_builds(&self, crates: &[CrateId]) -> Vec<String> {
        let builds = &self.host.builds;
        self.prepare(crates);
        let is_missing = |job: &usize| builds.get(*job).product.as_ref().is_err_and(|fault| !fault.is_error());
        self.jobs(crates).into_iter().filter(is_missing).map(|job| builds.describe(job)).collect()
    }

    /// Runs every build script that `cargo check` would run for the same flags, compiles the macro crates that it would
    /// compile, and lists what failed or could not be tried. It starts no process where all is current.
    pub fn build_faults(&self) -> Vec<BuildFault> {
        let (compiled, jobs) = (self.compiled().collect::<Vec<_>>(), self.jobs(self.checked_crates()));
        crate::faults::find(&self.snapshot, &self.options, &self.host.builds, &compiled, &jobs)
    }

    /// The same for the build scripts of just these crates.
    pub fn script_faults(&self, crates: &[&Crate]) -> Vec<BuildFault> {
        let jobs = crates.iter().filter_map(|krate| self.snapshot.units.scripts.get(&krate.id).copied()).collect();
        crate::faults::find(&self.snapshot, &self.options, &self.host.builds, crates, &jobs)
    }

    /// What is and is not in working order. It builds all that the members need.
    pub fn doctor(&self) -> Vec<Finding> {
        crate::doctor::examine(&self.snapshot, &self.host, &self.store, &self.jobs(self.member_crates()))
    }

    pub(super) fn jobs(&self, crates: &[CrateId]) -> BTreeSet<usize> {
        let (units, mut jobs) = (&self.snapshot.units, BTreeSet::new());
        let (mut pending, mut seen) = (crates.to_vec(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            jobs.extend(units.scripts.get(&id));
            let dependencies = self.graph[id].dependencies.iter().map(|dependency| dependency.krate);
            for dependency in dependencies.filter(|&dependency| seen.insert(dependency)) {
                match units.macros.get(&dependency) {
                    // What a proc-macro crate depends on is not seen through it.
                    Some(&job) => jobs.extend([job].into_iter().chain(units.scripts.get(&dependency).copied())),
                    None => pending.push(dependency),
                }
            }
        }
        jobs
    }
}
