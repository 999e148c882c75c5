//! What the chosen profile decides: some cfgs, and some of a build script's variables.

use serde::Serialize;
use toml::{Table, Value};

use crate::cargo::configuration::merge;
use crate::cargo::manifest::{RootManifest, at};
use crate::cargo::package::Package;
use crate::load::Context;
use crate::toolchain::Toolchain;

/// The chosen profile, merged over those that it inherits from.
pub(super) struct Profiles {
    table: Table,
    /// Whether it descends from `release`, and not from `dev`.
    is_release: bool,
}

/// As it applies to one package.
#[derive(Serialize)]
pub(super) struct Profile {
    pub opt_level: String,
    pub has_debug_info: bool,
    debug_assertions: bool,
    overflow_checks: bool,
    aborts: bool,
    is_release: bool,
}

impl Profiles {
    pub fn read(context: &Context, toolchain: &Toolchain, root: &RootManifest) -> Result<Profiles, String> {
        let mut names = vec![context.options.profile().to_owned()];
        let mut table = Table::new();
        loop {
            let name = names[names.len() - 1].as_str();
            let mut own = context.configuration.profile(name, &root.table, &context.environment);
            let parent = match (name, own.get("inherits").and_then(Value::as_str)) {
                ("dev" | "release", _) => None,
                (_, Some(parent)) => Some(parent.to_owned()),
                ("test", None) => Some("dev".to_owned()),
                ("debug", None) if toolchain.is_at_least(99) => Some("dev".to_owned()),
                ("bench", None) => Some("release".to_owned()),
                _ if own.is_empty() => return Err(format!("the profile `{name}` is not defined")),
                _ => return Err(format!("the profile `{name}` lacks an `inherits` key")),
            };
            merge(&mut own, table);
            table = own;
            match parent {
                None => return Ok(Profiles { table, is_release: name == "release" }),
                Some(parent) if names.contains(&parent) => {
                    return Err(format!("the profile `{parent}` inherits from itself"));
                }
                Some(parent) => names.push(parent),
            }
        }
    }

    /// The table under `package` that names it, with its key.
    pub fn package_table(&self, package: &Package) -> Option<(&String, &Value)> {
        let is_meant = |spec: &str| {
            let (name, version) = spec.split_once(['@', ':']).unwrap_or((spec, ""));
            name == package.name && package.version.starts_with(version)
        };
        self.table.get("package")?.as_table()?.iter().find(|(spec, _)| is_meant(spec))
    }

    pub fn of(&self, package: &Package, is_member: bool, is_for_host: bool) -> Profile {
        let overrides = [
            self.package_table(package).map(|(_, table)| table),
            at(&self.table, &["package", "*"]).filter(|_| !is_member),
            self.table.get("build-override").filter(|_| is_for_host),
        ];
        let overridden = |key: &str| overrides.iter().flatten().find_map(|layer| layer.get(key));
        let setting = |key: &str| overridden(key).or(self.table.get(key)).map(text);
        // The host's code is compiled quickly whatever the profile, unless an override speaks.
        let unless_for_host = |key: &str, quick: &str| {
            if is_for_host { Some(overridden(key).map_or(quick.to_owned(), text)) } else { setting(key) }
        };
        let is_on =
            |value: Option<String>| value.map_or(!self.is_release, |it| !["false", "0", "none"].contains(&&*it));
        Profile {
            opt_level: unless_for_host("opt-level", "0").unwrap_or(if self.is_release { "3" } else { "0" }.to_owned()),
            has_debug_info: is_on(unless_for_host("debug", "false")),
            debug_assertions: is_on(setting("debug-assertions")),
            overflow_checks: is_on(setting("overflow-checks")),
            aborts: !is_for_host && setting("panic").is_some_and(|strategy| strategy == "abort"),
            is_release: self.is_release,
        }
    }
}

impl Profile {
    /// Cargo puts rustflags after the profile's flags, so where they speak they have already had the last word.
    pub fn apply(&self, is_test: bool, rustflags: &[String], cfg: &mut Vec<String>) {
        let is_flagged = |option: &str| rustflags.iter().any(|flag| flag.contains(option));
        if !is_flagged("debug-assertions") {
            if !self.debug_assertions {
                cfg.retain(|option| option != "debug_assertions");
            } else if self.opt_level != "0" {
                cfg.push("debug_assertions".to_owned());
            }
        }
        if self.aborts && !is_test && !is_flagged("panic=") {
            cfg.retain(|option| !option.starts_with("panic="));
            cfg.push("panic=\"abort\"".to_owned());
        }
    }
}

/// A variable gives as a string what a file gives as a number or a boolean.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
