//! The crates of one run of cargo.

use rustc_hash::FxHashMap;
use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateOrigin, Dependency, TargetKind};
use sage_ir::id::CrateId;
use sage_ir::lint::LintFlags;
use sage_syntax::Symbol;

use super::{Planner, jobs};
use crate::cargo::features::{Features, Side, Use};
use crate::cargo::lints;
use crate::cargo::manifest::{RootManifest, strings};
use crate::cargo::package::{Declared, DependencyKind, PackageIndex, Target, edition};
use crate::snapshot::Root;

pub(super) struct Run<'a, 'planner> {
    planner: &'a mut Planner<'planner>,
    features: Features<'a>,
    /// Std's crates, for the target and for the host.
    sysroots: [Vec<Dependency>; 2],
    /// `None` while it is being added, which breaks a cycle in manifests that cargo has not judged.
    libraries: FxHashMap<Use, Option<CrateId>>,
    scripts: FxHashMap<Use, Script>,
}

#[derive(Copy, Clone)]
struct Script {
    job: usize,
    /// Where any of the code that goes into it is editable.
    krate: Option<CrateId>,
}

impl<'a, 'planner> Run<'a, 'planner> {
    pub fn new(planner: &'a mut Planner<'planner>, features: Features<'a>) -> Result<Self, String> {
        let [target, host] = [Side::Target, Side::Host].map(|side| &features.rules.platform(side).triple);
        let sysroots = [planner.sysroot(target)?, planner.sysroot(host)?];
        Ok(Run { planner, features, sysroots, libraries: FxHashMap::default(), scripts: FxHashMap::default() })
    }

    pub fn add_member(&mut self, member: PackageIndex, is_checked: bool) {
        let with_tests = self.features.rules.with_tests;
        let (package, tests_all) =
            (&self.features.rules.packages[member], self.planner.context.options.profile() == "test");
        for target in &package.targets {
            let variants: &[bool] = match (target.kind(), with_tests) {
                (TargetKind::Library | TargetKind::ProcMacro | TargetKind::Binary, true) => &[true, false],
                (TargetKind::Test | TargetKind::Bench, true) => &[true],
                (TargetKind::Example, true) if target.test || target.bench || tests_all => &[true, false],
                (TargetKind::Test | TargetKind::Bench | TargetKind::Example, false) => &[],
                _ => &[false],
            };
            let is_for_host = match target.kind() {
                TargetKind::BuildScript => package.is_proc_macro(),
                kind => kind == TargetKind::ProcMacro,
            };
            let user = (member, if is_for_host { Side::Host } else { Side::Target });
            for &is_test in variants {
                let krate = self.add(user, target, is_test);
                if with_tests && !self.planner.units.members.contains(&krate) {
                    self.planner.units.members.push(krate);
                    let is_library = matches!(target.kind(), TargetKind::Library | TargetKind::ProcMacro);
                    let has_tests = if is_test { target.test } else { is_library && target.doctest };
                    if has_tests && self.unmet_features(user, target).is_empty() {
                        self.planner.units.tested.push(krate);
                    }
                }
                if is_checked {
                    let unmet_features = self.unmet_features(user, target).into_iter().map(str::to_owned).collect();
                    let root =
                        Root { krate, with_tests, is_tested: target.test, is_benched: target.bench, unmet_features };
                    self.planner.units.roots.push(root);
                }
            }
        }
    }

    /// As a dependency. Only then does cargo make a proc-macro crate's library: a selected one is merely checked.
    fn library(&mut self, user: Use) -> Option<CrateId> {
        if let Some(&known) = self.libraries.get(&user) {
            return known;
        }
        self.libraries.insert(user, None);
        let package = &self.features.rules.packages[user.0];
        let target = package.library()?;
        let id = if package.is_proc_macro() { self.proc_macro(user, target) } else { self.add(user, target, false) };
        self.libraries.insert(user, Some(id));
        Some(id)
    }

    /// The variants of a published macro that one build serves are one crate, so that its dependents do not vary either.
    fn proc_macro(&mut self, user: Use, target: &Target) -> CrateId {
        let job = jobs::proc_macro(self.planner, &self.features, user);
        if let Some(&known) = self.planner.published_macros.get(&job) {
            // These note that this run of cargo reaches the scripts and macros below it too.
            self.script(user);
            self.dependencies(user, target, false, user.1);
            return known;
        }
        let id = self.add(user, target, false);
        if !self.planner.units.has_editable_code(job) {
            self.planner.published_macros.insert(job, id);
        }
        self.planner.units.macros.entry(id).or_insert(job);
        id
    }

    fn add(&mut self, user: Use, target: &Target, is_test: bool) -> CrateId {
        let (package, kind) = (&self.features.rules.packages[user.0], target.kind());
        let side = if kind == TargetKind::BuildScript { Side::Host } else { user.1 };
        let (dependencies, missing) = self.dependencies(user, target, is_test, side);
        let is_member = self.features.rules.packages.members.contains(&user.0);
        let script = if kind == TargetKind::BuildScript { None } else { self.script(user) };
        let mut krate = Crate {
            id: CrateId(0),
            name: Symbol::new(&target.crate_name()),
            package: package.name.clone(),
            version: package.version.clone(),
            target: target.name.clone(),
            kind,
            is_test,
            is_program: target.needs_main(is_test),
            origin: match package.content() {
                Some(content) => CrateOrigin::Published { content },
                None if is_member => CrateOrigin::Member,
                None => CrateOrigin::Path,
            },
            edition: edition(&target.edition),
            folder: package.folder().to_owned(),
            root_file: crate::locate::normalize(&target.src_path),
            cfg: self.cfg(user, target, is_test, side),
            declared_features: Vec::from_iter(package.features.keys().cloned()).into(),
            env: self.planner.variables(package, target).into(),
            dependencies,
            allows_features: false,
            incomplete: self.gap(user, target, &missing),
            has_build_script: script.is_some(),
            lints: self.lints(user.0, target, side),
        };
        self.apply_script_override(user, &mut krate);
        krate.cfg.sort_unstable();
        krate.cfg.dedup();
        let id = self.planner.intern(krate, script.map(|script| self.planner.units.jobs[script.job].recipe));
        if let Some(script) = script {
            let units = &mut self.planner.units;
            units.scripts.entry(id).or_insert(script.job);
            if let Some(krate) = script.krate {
                units.script_crates.entry(id).or_insert(krate);
            }
        }
        id
    }

    fn script(&mut self, user: Use) -> Option<Script> {
        let target = self.features.rules.build_script(user)?;
        if let Some(&known) = self.scripts.get(&user) {
            return Some(known);
        }
        let job = jobs::script(self.planner, &self.features, user);
        let has_editable_code = self.planner.units.has_editable_code(job);
        let script = Script { job, krate: has_editable_code.then(|| self.add(user, target, false)) };
        self.scripts.insert(user, script);
        Some(script)
    }

    /// `[target.TRIPLE.LINKS]` in cargo's configuration gives what the build script would have.
    fn apply_script_override(&self, user: Use, krate: &mut Crate) {
        let rules = self.features.rules;
        let table = rules.platform(user.1).script_override(rules.packages[user.0].links.as_deref());
        let Some(table) = table.filter(|_| krate.kind != TargetKind::BuildScript) else { return };
        krate.cfg.extend(strings(table.get("rustc-cfg")).iter().map(|option| CfgOption::parse(option)));
        if krate.is_editable() {
            krate.lints.check_cfg.extend(strings(table.get("rustc-check-cfg")));
        }
        let variables = table.get("rustc-env").and_then(toml::Value::as_table).into_iter().flatten();
        krate.env.extend(variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))));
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
                None if declared.lacks_library => {}
                None => missing.push(declared.key()),
            }
        }
        let package = &rules.packages[user.0];
        if !matches!(kind, TargetKind::Library | TargetKind::ProcMacro | TargetKind::BuildScript) {
            let own = (user.0, if package.is_proc_macro() { Side::Host } else { user.1 });
            let linkable = package.library().filter(|library| library.is_linkable());
            named.extend(linkable.map(Target::crate_name).zip(self.library(own)));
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
        self.planner.profile((user.0, side)).apply(is_test, &rules.platform(side).rustflags, &mut options);
        options.extend(self.features.of(user).map(|feature| format!("feature=\"{feature}\"")));
        if is_test {
            options.push("test".to_owned());
        }
        if target.kind() == TargetKind::ProcMacro {
            options.push("proc_macro".to_owned());
        }
        options.iter().map(|option| CfgOption::parse(option)).collect()
    }

    /// Cargo puts rustflags after the flags that the manifest stands for.
    fn lints(&mut self, index: PackageIndex, target: &Target, side: Side) -> LintFlags {
        let (rules, root) = (self.features.rules, self.planner.root);
        let package = &rules.packages[index];
        if !package.is_editable() {
            return LintFlags::silenced();
        }
        let of_manifest = || match target.is_lone {
            true => LintFlags::default(),
            false if rules.packages.members.contains(&index) => lints::of_manifest(package, root),
            false => lints::of_manifest(package, &RootManifest::find(package.folder())),
        };
        let mut flags = self.planner.manifest_lints.entry(index).or_insert_with(of_manifest).clone();
        lints::add_rustflags(&mut flags, rules.platform(side).configured_rustflags());
        flags
    }

    /// Why the crate's dependencies may lack some.
    fn gap(&self, user: Use, target: &Target, missing: &[&str]) -> Option<String> {
        let (unmet, is_editable) =
            (self.unmet_features(user, target), self.features.rules.packages[user.0].is_editable());
        match (self.planner.sources, self.planner.failure) {
            (Err(reason), _) => Some(reason.clone()),
            (_, Some(failure)) if is_editable || !missing.is_empty() => Some(failure.to_owned()),
            _ if !unmet.is_empty() => Some(format!("`{}` needs `--features {}`", target.name, unmet.join(","))),
            // Cargo leaves out one that only `--cfg` turns on, and may not have downloaded another.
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
