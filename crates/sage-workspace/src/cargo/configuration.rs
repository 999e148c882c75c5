//! `.cargo/config.toml`, as far as it decides cfgs, variables and which programs run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::manifest::{self, at, strings};
use super::package::Platform;
use crate::environment::Environment;
use crate::inputs::configuration_files;

/// The tables that say where packages come from. None of their keys names a program.
const SOURCE_TABLES: [&str; 4] = ["source", "patch", "paths", "resolver"];

/// All files merged, with relative paths made absolute.
pub(crate) struct Configuration {
    table: Table,
    /// Whether the programs that it names may be run.
    is_trusted: bool,
    /// The files that others name under `include`.
    pub included: Vec<PathBuf>,
}

impl Configuration {
    pub fn read(folder: &Path, environment: &Environment, is_trusted: bool) -> Configuration {
        let mut configuration = Configuration { table: Table::new(), is_trusted, included: Vec::new() };
        for file in configuration_files(folder, environment).iter().rev() {
            configuration.merge_file(file, file.ancestors().nth(2).unwrap_or(folder), 0);
        }
        configuration
    }

    fn merge_file(&mut self, file: &Path, base: &Path, depth: u32) {
        let mut table = manifest::read(file);
        for included in table.remove("include").iter().filter_map(Value::as_array).flatten().filter(|_| depth < 8) {
            if let Some(path) = included.get("path").unwrap_or(included).as_str() {
                self.included.push(file.with_file_name(path));
                self.merge_file(&file.with_file_name(path), base, depth + 1);
            }
        }
        anchor(&mut table, base);
        merge(&mut self.table, table);
    }

    /// `build.rustc` or one of the wrappers, where `variable` or the configuration names one.
    pub fn program(&self, variable: &str, key: &str, environment: &Environment) -> Option<PathBuf> {
        let configured = || Some(at(&self.table, &["build", key]).filter(|_| self.is_trusted)?.as_str()?.to_owned());
        let named = environment.get(variable).or_else(|| environment.get(&format!("CARGO_BUILD_{variable}")));
        named.or_else(configured).filter(|name| !name.is_empty()).map(PathBuf::from)
    }

    /// Of several, the first.
    pub fn target(&self, environment: &Environment) -> Option<String> {
        let configured = || match at(&self.table, &["build", "target"])? {
            Value::String(target) => Some(target.clone()),
            several => strings(Some(several)).into_iter().next(),
        };
        environment.get("CARGO_BUILD_TARGET").or_else(configured)
    }

    /// The first of cargo's four sources that is set. `platform` decides which `target.'cfg(…)'` tables count.
    pub fn rustflags(&self, platform: &Platform, environment: &Environment) -> Vec<String> {
        let words = |text: String| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let listed = |value: Option<&Value>| match value {
            Some(Value::String(text)) => words(text.clone()),
            list => strings(list),
        };
        let variable = |name: &str| environment.get(name).map(words);
        let encoded = environment.get("CARGO_ENCODED_RUSTFLAGS");
        let encoded = encoded.map(|flags| flags.split_terminator('\x1f').map(str::to_owned).collect());
        if let Some(flags) = encoded.or_else(|| variable("RUSTFLAGS")) {
            return flags;
        }
        let tables = self.table.get("target").and_then(Value::as_table).into_iter().flatten();
        let matching = tables.filter(|(condition, _)| platform.meets(condition));
        let mut flags: Vec<String> = matching.flat_map(|(_, table)| listed(table.get("rustflags"))).collect();
        let shouted = platform.triple.to_uppercase().replace(['-', '.'], "_");
        flags.extend(variable(&format!("CARGO_TARGET_{shouted}_RUSTFLAGS")).into_iter().flatten());
        if flags.is_empty() {
            flags = listed(at(&self.table, &["build", "rustflags"]));
            flags.extend(variable("CARGO_BUILD_RUSTFLAGS").into_iter().flatten());
        }
        if self.is_trusted { flags } else { cfg_flags(&flags) }
    }

    /// The `[env]` table.
    pub fn variables(&self, environment: &Environment) -> BTreeMap<String, String> {
        let value = |(name, entry): (&String, &Value)| {
            let is_forced = entry.get("force").and_then(Value::as_bool) == Some(true);
            let configured = entry.get("value").unwrap_or(entry).as_str()?.to_owned();
            Some((name.clone(), environment.get(name).filter(|_| !is_forced).unwrap_or(configured)))
        };
        self.table.get("env").and_then(Value::as_table).into_iter().flatten().filter_map(value).collect()
    }

    /// The `[profile]` table of a root manifest, under that of the configuration.
    pub fn profiles_over(&self, manifest: &Table) -> Table {
        let mut profiles = manifest.get("profile").and_then(Value::as_table).cloned().unwrap_or_default();
        merge(&mut profiles, self.table.get("profile").and_then(Value::as_table).cloned().unwrap_or_default());
        profiles
    }

    /// A configuration file that finds the same packages and runs nothing.
    pub fn sources_only(&self) -> String {
        let mut kept = self.table.clone();
        kept.retain(|key, _| SOURCE_TABLES.contains(&key) || key == "registries");
        for (_, registry) in kept.get_mut("registries").and_then(Value::as_table_mut).into_iter().flatten() {
            registry.as_table_mut().into_iter().for_each(|registry| registry.retain(|key, _| key == "index"));
        }
        kept.to_string()
    }
}

/// The flags that change cfgs. Others can make rustc load code or read more flags from a file.
fn cfg_flags(flags: &[String]) -> Vec<String> {
    const CODEGEN: [&str; 5] = ["target-feature", "target-cpu", "panic", "debug-assertions", "opt-level"];
    let mut flags = flags.iter();
    let mut kept = Vec::new();
    while let Some(flag) = flags.next() {
        let flag = match flag.as_str() {
            "--cfg" => format!("--cfg={}", flags.next().map_or("", String::as_str)),
            "-C" => format!("-C{}", flags.next().map_or("", String::as_str)),
            _ => flag.clone(),
        };
        if flag.starts_with("--cfg=") || CODEGEN.iter().any(|option| flag.starts_with(&format!("-C{option}"))) {
            kept.push(flag);
        }
    }
    kept
}

fn merge(lower: &mut Table, higher: Table) {
    for (key, value) in higher {
        match (lower.get_mut(&key), value) {
            (Some(Value::Table(lower)), Value::Table(higher)) => merge(lower, higher),
            (Some(Value::Array(lower)), Value::Array(higher)) => lower.extend(higher),
            (_, value) => _ = lower.insert(key, value),
        }
    }
}

/// Paths count from the folder that holds `.cargo`.
fn anchor(table: &mut Table, base: &Path) {
    let is_relative_variable = table.get("relative").and_then(Value::as_bool) == Some(true);
    let join = |text: &mut String| *text = crate::locate::normalize(&base.join(&*text)).to_string_lossy().into_owned();
    for (key, value) in table.iter_mut() {
        match (key.as_str(), value) {
            (_, Value::Table(inner)) => anchor(inner, base),
            ("path" | "directory" | "local-registry", Value::String(text)) => join(text),
            ("value", Value::String(text)) if is_relative_variable => join(text),
            ("rustc" | "rustc-wrapper", Value::String(text)) if text.contains(['/', '\\']) => join(text),
            ("target", Value::String(text)) if text.ends_with(".json") => join(text),
            ("paths", Value::Array(paths)) => {
                for path in paths {
                    if let Value::String(text) = path {
                        join(text);
                    }
                }
            }
            _ => {}
        }
    }
}
