//! Cargo's feature resolvers: which features and optional dependencies one `cargo check` turns on.

use std::collections::{BTreeMap, BTreeSet};

use super::package::{Declared, DependencyKind, PackageIndex, Packages, Target};
use super::platforms::{Platform, Platforms};

/// Proc macros, build scripts and what they use are compiled for the host, and have features of their own.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Side {
    Target,
    Host,
}

pub(crate) type Use = (PackageIndex, Side);

/// The features that the command line asks of a selected member.
#[derive(Clone)]
pub(crate) struct Request {
    pub package: PackageIndex,
    pub features: Vec<String>,
}

#[derive(Copy, Clone)]
pub(crate) struct Rules<'a> {
    pub packages: &'a Packages,
    pub platforms: &'a Platforms,
    /// The one among them that crates are made for. Cargo unifies features over all.
    pub target: &'a Platform,
    /// Resolver 1.
    pub unifies_all: bool,
    /// Whether tests, examples or benchmarks are built.
    pub with_tests: bool,
}

pub(crate) struct Features<'a> {
    pub rules: Rules<'a>,
    enabled: BTreeMap<Use, Enabled<'a>>,
}

#[derive(Default)]
struct Enabled<'a> {
    features: BTreeSet<&'a str>,
    optional: BTreeSet<&'a str>,
    /// Each `dependency/feature`, strong or weak. It takes effect once the dependency is on.
    passed_on: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Features<'a> {
    pub fn resolve(rules: Rules<'a>, requests: &'a [Request]) -> Features<'a> {
        let mut features = Features { rules, enabled: BTreeMap::new() };
        let mut pending = Vec::new();
        for request in requests {
            let sides = [Some(Side::Target), rules.packages[request.package].is_proc_macro().then_some(Side::Host)];
            for side in sides.into_iter().flatten() {
                features.enable((request.package, side), request.features.iter().map(String::as_str), &mut pending);
            }
        }
        while let Some(user) = pending.pop() {
            let is_selected = requests.iter().any(|request| request.package == user.0);
            for declared in &rules.packages[user.0].dependencies {
                let counts = match declared.kind {
                    Some(DependencyKind::Dev) => is_selected && (rules.with_tests || rules.unifies_all),
                    _ => true,
                };
                if counts && rules.turns_features_on(user.1, declared) && features.is_on(user, declared) {
                    features.enable_dependency(user, declared, &mut pending);
                }
            }
        }
        features
    }

    pub fn of(&self, user: Use) -> impl Iterator<Item = &'a str> {
        self.enabled.get(&self.slot(user)).into_iter().flat_map(|enabled| enabled.features.iter().copied())
    }

    /// The dependencies of one kind that are on, for the platform that this side is compiled for.
    pub fn dependencies(&self, user: Use, kind: Option<DependencyKind>) -> impl Iterator<Item = &'a Declared> {
        let declared = self.rules.packages[user.0].dependencies.iter();
        declared.filter(move |it| it.kind == kind && self.rules.applies(user.1, it) && self.is_on(user, it))
    }

    fn enable_dependency(&mut self, user: Use, declared: &'a Declared, pending: &mut Vec<Use>) {
        let Some(used) = self.rules.used(user.1, declared) else { return };
        let passed_on = self.enabled[&user].passed_on.iter().filter(|(dependency, _)| *dependency == declared.key());
        let mut wanted: Vec<&str> = passed_on.map(|(_, feature)| *feature).collect();
        wanted.extend(declared.features.iter().map(String::as_str));
        if declared.uses_default_features {
            wanted.push("default");
        }
        self.enable(used, wanted, pending);
    }

    /// Queues the package if anything about it changed, since its dependencies must then be looked at again.
    fn enable(&mut self, user: Use, values: impl IntoIterator<Item = &'a str>, pending: &mut Vec<Use>) {
        let (user, rules) = (self.slot(user), self.rules);
        let package = &rules.packages[user.0];
        let mut changed = !self.enabled.contains_key(&user);
        let enabled = self.enabled.entry(user).or_default();
        let mut values: Vec<&str> = values.into_iter().collect();
        while let Some(value) = values.pop() {
            if let Some(dependency) = value.strip_prefix("dep:") {
                changed |= enabled.optional.insert(dependency);
            } else if let Some((dependency, feature)) = value.split_once('/') {
                changed |= enabled.passed_on.insert((dependency.trim_end_matches('?'), feature));
                let is_optional =
                    |it: &Declared| it.key() == dependency && it.optional && rules.turns_features_on(user.1, it);
                if package.dependencies.iter().any(is_optional) {
                    changed |= enabled.optional.insert(dependency);
                    values.push(dependency);
                }
            } else if let Some(implied) = package.features.get(value)
                && enabled.features.insert(value)
            {
                changed = true;
                values.extend(implied.iter().map(String::as_str));
            }
        }
        if changed && !pending.contains(&user) {
            pending.push(user);
        }
    }

    fn is_on(&self, user: Use, declared: &Declared) -> bool {
        !declared.optional || self.enabled.get(&self.slot(user)).is_some_and(|on| on.optional.contains(declared.key()))
    }

    fn slot(&self, (package, side): Use) -> Use {
        (package, if self.rules.unifies_all { Side::Target } else { side })
    }
}

impl<'a> Rules<'a> {
    pub fn platform(&self, side: Side) -> &'a Platform {
        if side == Side::Host { &self.platforms.host } else { self.target }
    }

    /// The package that a dependency means, and the side that it is compiled for.
    pub fn used(&self, side: Side, declared: &Declared) -> Option<Use> {
        let package = declared.resolved?;
        let is_for_host = declared.kind == Some(DependencyKind::Build) || self.packages[package].is_proc_macro();
        Some((package, if is_for_host { Side::Host } else { side }))
    }

    /// The package's script, unless cargo's configuration stands in for it.
    pub fn build_script(&self, (package, side): Use) -> Option<&'a Target> {
        let package = &self.packages[package];
        package.build_script().filter(|_| self.platform(side).script_override(package.links.as_deref()).is_none())
    }

    fn turns_features_on(&self, side: Side, declared: &Declared) -> bool {
        let mut targets = self.platforms.targets.iter();
        self.unifies_all || targets.any(|target| Rules { target, ..*self }.applies(side, declared))
    }

    fn applies(&self, side: Side, declared: &Declared) -> bool {
        let side = if declared.kind == Some(DependencyKind::Build) { Side::Host } else { side };
        declared.target.as_ref().is_none_or(|condition| self.platform(side).meets(condition))
    }
}
