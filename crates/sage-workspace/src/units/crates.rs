//! The crates of one run of cargo.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateOrigin, Dependency, TargetKind};
use sage_ir::id::CrateId;
use sage_syntax::Symbol;

use super::{Planner, jobs, profile};
use crate::cargo::features::{Features, Side, Use};
use crate::cargo::package::{Declared, DependencyKind, PackageIndex, Target, edition};

pub(super) struct Run<'a, 'planner> {
    planner: &'a mut Planner<'planner>,
    features: Features<'a>,
    /// Std's crates, for the target and for the host.
    sysroots: [Vec<Dependency>; 2],
    /// `None` while it is being added, which breaks a cycle in manifests that cargo has not judged.
    libraries: FxHashMap<Use, Option<CrateId>>,
    scripts: FxHashMap<Use, usize>,
}

impl<'a, 'planner> Run<'a, 'planner> {
    pub fn new(planner: &'a mut Planner<'planner>, features: Features<'a>) -> Result<Self, String> {
        let sysroots = [planner.sysroot(&features.rules.target.triple)?, planner.sysroot(&features.rules.host.triple)?];
        Ok(Run { planner, features, sysroots, libraries: FxHashMap::default(), scripts: FxHashMap::default() })
    }

    pub fn add_member(&mut self, member: PackageIndex, is_checked: bool) {
        let with_tests = self.features.rules.with_tests;
        for target in &self.features.rules.packages[member].targets {
            let variants: &[bool] = match (target.kind(), with_tests) {
                (TargetKind::Library | TargetKind::ProcMacro | TargetKind::Binary, true) => &[true, false],
                (TargetKind::Test | TargetKind::Bench, true) => &[true],
                (TargetKind::Example, true) => {
                    if target.test {
                        &[true, false]
                    } else {
                        &[false]
                    }
                }
                (TargetKind::Test | TargetKind::Bench | TargetKind::Example, false) => &[],
                _ => &[false],
            };
            let user = (member, if target.kind() == TargetKind::ProcMacro { Side::Host } else { Side::Target });
            for &is_test in variants {
                let id = self.add(user, target, is_test);
                let is_built = self.unmet_features(user, target).is_empty()
                    && (!is_test || target.test || matches!(target.kind(), TargetKind::Test | TargetKind::Bench));
                let units = &mut self.planner.units;
                if with_tests {
                    units.members.push(id);
                }
                if is_checked && is_built {
                    if with_tests { &mut units.checked_with_tests } else { &mut units.checked }.push(id);
                }
            }
        }
    }

    fn library(&mut self, user: Use) -> Option<CrateId> {
        if let Some(&known) = self.libraries.get(&user) {
            return known;
        }
        self.libraries.insert(user, None);
        let id = self.features.rules.packages[user.0].library().map(|library| self.add(user, library, false));
        self.libraries.insert(user, id);
        id
    }

    fn add(&mut self, user: Use, target: &Target, is_test: bool) -> CrateId {
        let (package, kind) = (&self.features.rules.packages[user.0], target.kind());
        let side = if kind == TargetKind::BuildScript { Side::Host } else { user.1 };
        let (dependencies, missing) = self.dependencies(user, target, is_test, side);
        let is_member = self.features.rules.packages.members.contains(&user.0);
        let krate = Crate {
            id: CrateId(0),
            name: Symbol::new(&target.crate_name()),
            package: package.name.clone(),
            version: package.version.clone(),
            target: target.name.clone(),
            kind,
            is_test,
            origin: match package.content() {
                Some(content) => CrateOrigin::Published { content },
                None if is_member => CrateOrigin::Member,
                None => CrateOrigin::Path,
            },
            edition: edition(&target.edition),
            folder: package.folder().to_owned(),
            root_file: crate::locate::normalize(&target.src_path),
            cfg: self.cfg(user, target, is_test, side),
            declared_features: package.features.keys().cloned().collect(),
            env: self.variables(user.0, target),
            dependencies,
            incomplete: self.gap(user, target, &missing),
            has_build_script: kind != TargetKind::BuildScript && package.build_script().is_some(),
        };
        let script = krate.has_build_script.then(|| self.script(user));
        let id = self.planner.intern(krate, ());
        let units = &mut self.planner.units;
        if let Some(script) = script {
            units.scripts.entry(id).or_insert(script);
        }
        if kind == TargetKind::ProcMacro && !is_test && !units.macros.contains_key(&id) {
            let job = jobs::proc_macro(self.planner, &self.features, user);
            self.planner.units.macros.insert(id, job);
        }
        id
    }

    fn script(&mut self, user: Use) -> usize {
        *self.scripts.entry(user).or_insert_with(|| jobs::script(self.planner, &self.features, user))
    }

    /// With the names of those that could not be found.
    fn dependencies(
        &mut self,
        user: Use,
        target: &Target,
        is_test: bool,
        side: Side,
    ) -> (Vec<Dependency>, Vec<&'a str>) {
        let (rules, kind) = (self.features.rules, target.kind());
        let tables: &[Option<DependencyKind>] = match kind {
            TargetKind::BuildScript => &[Some(DependencyKind::Build)],
            _ if is_test || kind == TargetKind::Example => &[None, Some(DependencyKind::Dev)],
            _ => &[None],
        };
        let declared: Vec<&Declared> =
            tables.iter().flat_map(|&table| self.features.dependencies(user, table)).collect();
        let (mut named, mut missing) = (Vec::new(), Vec::new());
        for declared in declared {
            match rules.used(user.1, declared) {
                Some(used) => named.extend(declared.crate_name(&rules.packages[used.0]).zip(self.library(used))),
                None => missing.push(declared.key()),
            }
        }
        let package = &rules.packages[user.0];
        if !matches!(kind, TargetKind::Library | TargetKind::ProcMacro | TargetKind::BuildScript) {
            let own = (user.0, if package.is_proc_macro() { Side::Host } else { user.1 });
            named.extend(package.library().map(Target::crate_name).zip(self.library(own)));
        }

        let mut dependencies: Vec<Dependency> = named
            .into_iter()
            .map(|(name, krate)| Dependency { name: Symbol::new(&name), krate, in_prelude: true })
            .collect();
        dependencies.extend(self.sysroots[side as usize].iter().map(|&dependency| Dependency {
            in_prelude: dependency.in_prelude
                || (kind == TargetKind::ProcMacro && dependency.name.as_str() == "proc_macro"),
            ..dependency
        }));
        // The sort is stable, so a package named `test` or `core` wins over std's.
        dependencies.sort_by_key(|dependency| dependency.name);
        dependencies.dedup_by_key(|dependency| dependency.name);
        (dependencies, missing)
    }

    fn cfg(&self, user: Use, target: &Target, is_test: bool, side: Side) -> Vec<CfgOption> {
        let rules = self.features.rules;
        let mut options = rules.platform(side).cfg.clone();
        let subject = profile::Subject {
            package: &rules.packages[user.0].name,
            is_member: rules.packages.members.contains(&user.0),
            is_for_host: side == Side::Host,
            is_test,
        };
        profile::apply(&self.planner.profiles, &subject, &rules.platform(side).rustflags, &mut options);
        options.extend(self.features.of(user).map(|feature| format!("feature=\"{feature}\"")));
        options.extend(is_test.then(|| "test".to_owned()));
        options.extend((target.kind() == TargetKind::ProcMacro).then(|| "proc_macro".to_owned()));
        let mut cfg: Vec<CfgOption> = options.iter().map(|option| CfgOption::parse(option)).collect();
        cfg.sort_unstable();
        cfg.dedup();
        cfg
    }

    fn variables(&self, package: PackageIndex, target: &Target) -> BTreeMap<String, String> {
        let package = &self.features.rules.packages[package];
        let mut variables = package.variables();
        let mut set =
            |name: &str, value: &std::path::Path| variables.insert(name.to_owned(), value.display().to_string());
        set("CARGO_MANIFEST_DIR", package.folder());
        set("CARGO_MANIFEST_PATH", &package.manifest_path);
        set("CARGO_CRATE_NAME", target.crate_name().as_ref());
        if matches!(target.kind(), TargetKind::Binary | TargetKind::Example) {
            set("CARGO_BIN_NAME", target.name.as_ref());
        }
        if matches!(target.kind(), TargetKind::Test | TargetKind::Bench) {
            // Only texts to the code that reads them: nothing is ever put there.
            let output = package.folder().join("target");
            set("CARGO_TARGET_TMPDIR", &output.join("tmp"));
            for binary in package.targets.iter().filter(|other| other.kind() == TargetKind::Binary) {
                set(&format!("CARGO_BIN_EXE_{}", binary.name), &output.join("debug").join(&binary.name));
            }
        }
        if package.is_editable() {
            set("CARGO", &self.planner.toolchain.cargo);
            variables.extend(self.planner.variables.clone());
        }
        variables
    }

    /// Why the crate's dependencies may lack some.
    fn gap(&self, user: Use, target: &Target, missing: &[&str]) -> Option<String> {
        let (unmet, is_editable) =
            (self.unmet_features(user, target), self.features.rules.packages[user.0].is_editable());
        match (self.planner.sources, self.planner.failure) {
            (Err(reason), _) => Some(reason.clone()),
            (_, Some(failure)) if is_editable || !missing.is_empty() => Some(failure.to_owned()),
            _ if !unmet.is_empty() => Some(format!("`{}` needs `--features {}`", target.name, unmet.join(","))),
            // Cargo leaves out a dependency that has no library, and one that only `--cfg` turns on.
            _ => missing.first().map(|name| format!("cargo did not resolve the dependency `{name}`")),
        }
    }

    fn unmet_features<'target>(&self, user: Use, target: &'target Target) -> Vec<&'target str> {
        let is_met = |required: &str| match required.split_once('/') {
            None => self.features.of(user).any(|feature| feature == required),
            Some((dependency, required)) => {
                let declared = [None, Some(DependencyKind::Dev)].map(|kind| self.features.dependencies(user, kind));
                let used = declared.into_iter().flatten().filter(|declared| declared.key() == dependency);
                let mut used = used.filter_map(|declared| self.features.rules.used(user.1, declared));
                used.any(|used| self.features.of(used).any(|feature| feature == required))
            }
        };
        target.required_features.iter().map(String::as_str).filter(|required| !is_met(required)).collect()
    }
}
