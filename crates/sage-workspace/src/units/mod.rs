//! From packages to crates: one for each run of rustc.
//!
//! No single `cargo check` covers all that a user may ask about: it leaves out tests, and members that are not
//! selected. So the graph is the union of several runs. Crates that come out equal in two of them are one crate.

mod crates;
mod jobs;
mod profile;
mod sysroot;
mod variables;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sage_index::Key;
use sage_ir::graph::{Compiler, Crate, Dependency};
use sage_ir::id::{CrateId, hash_text, mix};
use sage_ir::lint::LintFlags;

use crate::cargo::features::{Features, Request, Rules, Side, Use};
use crate::cargo::manifest::RootManifest;
use crate::cargo::package::{Package, PackageIndex, Packages};
use crate::cargo::platforms::{Platform, Platforms};
use crate::cargo::selection;
use crate::inputs::hash;
use crate::load::Context;
use crate::options::{Options, Settings};
use crate::snapshot::{Invocation, MemberGroup, PackageFacts, Units};
use crate::std_sources::StdSources;
use crate::toolchain::{BOOTSTRAP, Toolchain};
use profile::{Profile, Profiles};

pub(crate) struct Planner<'a> {
    context: &'a Context,
    toolchain: &'a Toolchain,
    /// The error says why there are none.
    sources: &'a Result<StdSources, String>,
    root: &'a RootManifest,
    packages: &'a Packages,
    /// Why dependencies may be missing, if cargo failed.
    failure: Option<&'a str>,
    profiles: Profiles,
    /// The `[env]` table of cargo's configuration.
    configured_variables: BTreeMap<String, String>,
    units: Units,
    by_content: FxHashMap<Key, CrateId>,
    /// By job, for those without editable code.
    published_macros: FxHashMap<usize, CrateId>,
    /// By target triple.
    sysroots: FxHashMap<String, Vec<Dependency>>,
    manifest_lints: FxHashMap<PackageIndex, LintFlags>,
}

/// Members that one command would check together.
struct Group {
    members: Vec<PackageIndex>,
    requests: Vec<Request>,
    options: Options,
    /// The flags that select them, and their features.
    arguments: Vec<String>,
    is_checked: bool,
}

impl Group {
    fn described(&self, packages: &Packages) -> MemberGroup {
        let knowing = |feature: &str| {
            let asked = self.requests.iter().map(|request| &packages[request.package]);
            asked.filter(|it| selection::feature_of(it, feature).is_some()).map(|it| it.name.clone()).collect()
        };
        MemberGroup {
            packages: self.members.iter().map(|&member| packages[member].name.clone()).collect(),
            features: self.options.feature_names().map(|feature| (feature.to_owned(), knowing(feature))).collect(),
        }
    }
}

impl<'a> Planner<'a> {
    pub fn new(
        context: &'a Context,
        toolchain: &'a Toolchain,
        sources: &'a Result<StdSources, String>,
        root: &'a RootManifest,
        packages: &'a Packages,
        failure: Option<&'a str>,
    ) -> Result<Planner<'a>, String> {
        Ok(Planner {
            context,
            toolchain,
            sources,
            root,
            packages,
            failure,
            profiles: Profiles::read(context, toolchain, root)?,
            configured_variables: context.configuration.variables(&context.environment),
            units: Units::default(),
            by_content: FxHashMap::default(),
            published_macros: FxHashMap::default(),
            sysroots: FxHashMap::default(),
            manifest_lints: FxHashMap::default(),
        })
    }

    /// `options` has the workspace's settings applied; `own` are those of the members that have any.
    pub fn plan(mut self, options: &Options, own: &BTreeMap<PackageIndex, Settings>) -> Result<Units, String> {
        let well_known_cfg = self.toolchain.well_known_cfg(self.context).into();
        let lints = self.toolchain.lints(self.context).into();
        self.units.graph.compiler = Compiler { minor: self.toolchain.minor(), well_known_cfg, lints };
        let selected = selection::members(self.packages, options)?;
        let shared = |member: &PackageIndex| !own.contains_key(member);
        let main = self.group(selected.iter().copied().filter(shared).collect(), options.clone(), true);
        if self.failure.is_none() {
            let everyone = self.group(selected.clone(), options.clone(), true);
            selection::check_features(self.packages, &everyone.requests, options)?;
        }
        let mut groups = vec![main];
        for (&member, settings) in own {
            let mut options = self.context.options.or(settings);
            options.target = options.target.or_else(|| groups[0].options.target.clone());
            options.cfg.extend(groups[0].options.cfg.iter().cloned());
            groups.push(self.group(vec![member], options, selected.contains(&member)));
        }
        let rest = self.packages.members.iter().copied().filter(|member| shared(member) && !selected.contains(member));
        let (target, more_targets) = (options.target.clone(), options.more_targets.clone());
        let defaults = Options { target, more_targets, cfg: options.cfg.clone(), ..Options::default() };
        groups.push(self.group(rest.collect(), defaults, false));

        self.units.settings = options.settings();
        for group in groups.iter().filter(|group| !group.members.is_empty()) {
            let names = group.members.iter().map(|&member| self.packages[member].name.clone());
            self.units.member_settings.extend(names.map(|name| (name, group.options.settings())));
            self.units.groups.push(group.described(self.packages));
            self.add_group(group)?;
        }
        if self.units.graph.crates.is_empty() {
            self.sysroot(&self.toolchain.host)?;
        }
        self.mark_primary(&selected);
        self.units.packages = self.packages.all.iter().map(|package| self.facts(package)).collect();
        Ok(self.units)
    }

    /// It is in no key, so that results are shared between selections. Cargo does not rebuild for it either.
    fn mark_primary(&mut self, selected: &[PackageIndex]) {
        for krate in self.units.graph.crates.values_mut().filter(|krate| krate.is_editable()) {
            if selected.iter().any(|&member| self.packages[member].folder() == krate.folder) {
                krate.env.insert("CARGO_PRIMARY_PACKAGE".to_owned(), "1".to_owned());
            }
        }
    }

    fn facts(&self, package: &Package) -> PackageFacts {
        PackageFacts {
            folder: package.folder().to_owned(),
            name: package.name.clone(),
            version: package.version.clone(),
            edition: package.targets.first().map(|target| target.edition.clone()).unwrap_or_default(),
            id: package.id.clone(),
            may_be_published: package.publish.as_ref().is_none_or(|registries| !registries.is_empty()),
            needs_newer_rust: package.needs_newer_rust(&self.toolchain.release).cloned(),
        }
    }

    fn profile(&self, (package, side): Use) -> Profile {
        self.profiles.of(&self.packages[package], self.packages.members.contains(&package), side == Side::Host)
    }

    fn group(&self, members: Vec<PackageIndex>, options: Options, is_checked: bool) -> Group {
        let requests = selection::requests(self.packages, &members, &options, self.root, self.context.subject.folder());
        let select = |&member: &PackageIndex| {
            format!("--package={}@{}", self.packages[member].name, self.packages[member].version)
        };
        let mut arguments: Vec<String> = members.iter().map(select).collect();
        let is_known =
            |name: &&str| requests.iter().any(|it| selection::feature_of(&self.packages[it.package], name).is_some());
        let features = options.feature_names().filter(is_known).map(str::to_owned).collect();
        arguments.extend(Options { features, ..options.clone() }.feature_flags());
        Group { members, requests, options, arguments, is_checked }
    }

    /// The run with tests comes first, so that the crates which most questions use get the plain ids.
    fn add_group(&mut self, group: &Group) -> Result<(), String> {
        let platforms = &Platforms::find(self.context, self.toolchain, &group.options)?;
        let (packages, unifies_all) = (self.packages, self.root.unifies_all_features());
        for target in &platforms.targets {
            for with_tests in [true, false].into_iter().filter(|&with_tests| with_tests || group.is_checked) {
                let rules = Rules { packages, platforms, target, unifies_all, with_tests };
                self.add_invocation(group, platforms, target, with_tests);
                let mut run = crates::Run::new(self, Features::resolve(rules, &group.requests))?;
                for &member in &group.members {
                    run.add_member(member, group.is_checked);
                }
            }
        }
        Ok(())
    }

    fn add_invocation(&mut self, group: &Group, platforms: &Platforms, target: &Platform, has_tests: bool) {
        let mut arguments = group.arguments.clone();
        arguments.push(format!("--profile={}", self.context.options.profile()));
        if has_tests {
            arguments.push("--all-targets".to_owned());
        }
        if platforms.are_named {
            // One run of cargo has one set of flags. The other targets come along for the features that they turn on.
            let alike = platforms.targets.iter().filter(|other| other.rustflags == target.rustflags);
            arguments.extend(alike.map(|other| format!("--target={}", other.triple)));
        }
        self.units.invocations.push(Invocation { arguments, rustflags: target.rustflags.clone(), has_tests });
    }

    /// A dependent sees only the output of a macro, and none of the crates that the macro was compiled from.
    fn key_as_dependency(&self, krate: CrateId) -> Key {
        match self.units.macros.get(&krate) {
            Some(&job) if !self.units.has_editable_code(job) => self.units.jobs[job].recipe,
            _ => self.units.keys[&krate],
        }
    }

    /// Gives the crate its id and key, or finds its equal. `extra` is whatever else decides what its code means.
    fn intern(&mut self, mut krate: Crate, extra: impl serde::Serialize) -> CrateId {
        krate.allows_features |= krate.is_editable() && {
            let bootstrap = self.context.environment.get(BOOTSTRAP).or_else(|| krate.env.get(BOOTSTRAP).cloned());
            self.toolchain.allows_features(bootstrap.as_deref(), krate.name.as_str())
        };
        let identity =
            format!("{} {} {} {:?} {}", krate.package, krate.version, krate.target, krate.kind, krate.is_test);
        let identity = mix(hash_text(&identity), krate.is_editable().into());
        let dependencies: Vec<_> = krate.dependencies.iter().map(|it| (it, self.key_as_dependency(it.krate))).collect();
        let variables = self.portable(&krate.env, &krate.folder);
        let place = krate.root_file.strip_prefix(&krate.folder).ok();
        let content =
            (identity, &krate.origin, krate.is_program, krate.edition, place, &krate.cfg, variables, dependencies);
        let checks_cfg = krate.is_editable() && !self.units.graph.compiler.well_known_cfg.is_empty();
        let content = hash(&(
            content,
            &krate.lints,
            checks_cfg,
            krate.allows_features,
            &krate.incomplete,
            &self.toolchain.version,
            extra,
        ));
        if let Some(&equal) = self.by_content.get(&content) {
            return equal;
        }
        let mut ids = (0..).map(|variant| CrateId(mix(identity, variant) as u32));
        let id = ids.find(|id| !self.units.keys.contains_key(id)).unwrap_or(krate.id);
        krate.id = id;
        self.by_content.insert(content, id);
        self.units.keys.insert(id, hash(&(content, id)));
        self.units.graph.crates.insert(id, krate);
        id
    }
}
