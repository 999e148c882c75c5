//! `.cargo/config.toml` and `--config`, as far as they decide cfgs, lints, variables and which programs run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::manifest::{self, at, strings};
use super::platforms::Platform;
use super::rustflags;
use crate::environment::Environment;
use crate::inputs::configuration_files;

/// The tables that say where packages come from. None of their keys names a program.
const SOURCE_TABLES: [&str; 4] = ["source", "patch", "paths", "resolver"];

/// The keys of a profile that Sage reads.
const PROFILE_KEYS: [&str; 6] = ["inherits", "opt-level", "debug", "debug-assertions", "overflow-checks", "panic"];

/// All files and flags merged, with relative paths made absolute.
pub(crate) struct Configuration {
    table: Table,
    /// What `--config` gave. It wins over variables, which win over files.
    flags: Table,
    /// Whether the programs that it names may be run.
    is_trusted: bool,
    /// The files that others name under `include`, and those of `--config`.
    pub included: Vec<PathBuf>,
}

impl Configuration {
    /// `flags` are the values of `--config`, in which files have absolute paths.
    pub fn read(
        folder: &Path,
        flags: &[String],
        environment: &Environment,
        is_trusted: bool,
    ) -> Result<Configuration, String> {
        let (mut table, mut given, mut included) = (Table::new(), Table::new(), Vec::new());
        for file in configuration_files(folder, environment).iter().rev() {
            merge(&mut table, read_file(file, &mut included, 0));
        }
        for flag in flags {
            if Path::new(flag).is_absolute() && Path::new(flag).is_file() {
                included.push(flag.into());
                merge(&mut given, read_file(flag.as_ref(), &mut included, 0));
            } else {
                let unreadable = |_| format!("`--config {flag}` is neither a file nor KEY=VALUE in TOML");
                let mut table: Table = flag.parse().map_err(unreadable)?;
                anchor(&mut table, folder);
                merge(&mut given, table);
            }
        }
        merge(&mut table, given.clone());
        Ok(Configuration { table, flags: given, is_trusted, included })
    }

    /// The value of a key that holds no table.
    fn get(&self, keys: &[&str], environment: &Environment) -> Option<Value> {
        let variable = || environment.get(&variable_of(keys)).map(Value::String);
        match at(&self.flags, keys) {
            Some(_) => at(&self.table, keys).cloned(),
            None => variable().or_else(|| at(&self.table, keys).cloned()),
        }
    }

    fn text(&self, keys: &[&str], environment: &Environment) -> Option<String> {
        Some(self.get(keys, environment)?.as_str()?.to_owned())
    }

    /// `build.rustc` or one of the wrappers, where `variable` or the configuration names one.
    pub fn program(&self, variable: &str, key: &str, environment: &Environment) -> Option<PathBuf> {
        let configured = || {
            if self.is_trusted {
                self.text(&["build", key], environment)
            } else {
                environment.get(&variable_of(&["build", key]))
            }
        };
        environment.get(variable).or_else(configured).filter(|name| !name.is_empty()).map(PathBuf::from)
    }

    /// `build.target`.
    pub fn targets(&self, environment: &Environment) -> Vec<String> {
        match self.get(&["build", "target"], environment) {
            Some(Value::String(target)) => vec![target],
            several => strings(several.as_ref()),
        }
    }

    /// Cargo splits its keys at dots, so `thumbv8m.main-none-eabi` names a table within a table.
    pub fn target_table(&self, triple: &str) -> Table {
        let keys: Vec<&str> = ["target"].into_iter().chain(triple.split('.')).collect();
        at(&self.table, &keys).and_then(Value::as_table).cloned().unwrap_or_default()
    }

    /// The `target.'cfg(…)'` tables that apply.
    fn cfg_tables<'a>(&'a self, platform: &'a Platform) -> impl Iterator<Item = &'a Value> {
        let tables = self.table.get("target").and_then(Value::as_table).into_iter().flatten();
        tables.filter(|(condition, _)| condition.starts_with("cfg(") && platform.meets(condition)).map(|(_, it)| it)
    }

    /// The flags that name the host's linker.
    pub fn linker_flags(&self, host: &Platform, environment: &Environment) -> Vec<String> {
        let by_cfg = || self.cfg_tables(host).find_map(|table| Some(table.get("linker")?.as_str()?.to_owned()));
        let flagged = host.rustflags.iter().filter_map(|flag| flag.trim_start_matches("-C").strip_prefix("linker="));
        let linkers = self.text(&["target", host.name(), "linker"], environment).or_else(by_cfg).into_iter();
        linkers.chain(flagged.map(str::to_owned)).map(|linker| format!("-Clinker={linker}")).collect()
    }

    /// Whether `[unstable]` turns a feature of cargo's on.
    pub fn is_unstable_on(&self, feature: &str, environment: &Environment) -> bool {
        self.get(&["unstable", feature], environment).is_some_and(|it| it == true.into() || it == "true".into())
    }

    /// `resolver.lockfile-path`. A variable's may be relative to where cargo is run.
    pub fn lock_file(&self, environment: &Environment) -> Option<PathBuf> {
        self.text(&["resolver", "lockfile-path"], environment).map(PathBuf::from)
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
        let mut flags = listed(platform.table.get("rustflags"));
        flags.extend(variable(&variable_of(&["target", platform.name(), "rustflags"])).into_iter().flatten());
        flags.extend(self.cfg_tables(platform).flat_map(|table| listed(table.get("rustflags"))));
        if flags.is_empty() {
            flags = listed(at(&self.table, &["build", "rustflags"]));
            flags.extend(variable("CARGO_BUILD_RUSTFLAGS").into_iter().flatten());
        }
        if self.is_trusted { flags } else { harmless_flags(&flags) }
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

    /// One profile's own table: that of the root manifest, under the configuration's.
    pub fn profile(&self, name: &str, manifest: &Table, environment: &Environment) -> Table {
        let of = |table| at(table, &["profile", name]).and_then(Value::as_table).cloned().unwrap_or_default();
        let with_variables = |path: &[&str]| -> Table {
            let value = |key: &&str| Some(((*key).to_owned(), self.get(&[path, &[key]].concat(), environment)?));
            PROFILE_KEYS.iter().filter_map(value).collect()
        };
        let mut profile = of(manifest);
        merge(&mut profile, of(&self.table));
        merge(&mut profile, with_variables(&["profile", name]));
        let for_host = with_variables(&["profile", name, "build-override"]);
        if !for_host.is_empty() {
            merge(&mut profile, Table::from_iter([("build-override".to_owned(), for_host.into())]));
        }
        profile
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

/// With the files that it includes, which are added to `included`.
fn read_file(file: &Path, included: &mut Vec<PathBuf>, depth: u32) -> Table {
    let (mut own, mut merged) = (manifest::read(file), Table::new());
    for entry in own.remove("include").iter().filter_map(Value::as_array).flatten().filter(|_| depth < 8) {
        if let Some(path) = entry.get("path").unwrap_or(entry).as_str() {
            let path = crate::locate::normalize(&file.with_file_name(path));
            merge(&mut merged, read_file(&path, included, depth + 1));
            included.push(path);
        }
    }
    anchor(&mut own, file.ancestors().take(3).last().unwrap_or(file));
    merge(&mut merged, own);
    merged
}

/// The variable that stands for a key.
fn variable_of(keys: &[&str]) -> String {
    format!("CARGO_{}", keys.join("_").to_uppercase().replace(['-', '.'], "_"))
}

/// The flags that change cfgs or lints. Others can make rustc load code or read more flags from a file.
fn harmless_flags(flags: &[String]) -> Vec<String> {
    const CODEGEN: [&str; 5] = ["target-feature", "target-cpu", "panic", "debug-assertions", "opt-level"];
    let harmless = |(option, value): (&str, &str)| match option {
        "codegen" => CODEGEN.iter().any(|known| value.starts_with(known)).then(|| format!("-C{value}")),
        _ => Some(format!("--{option}={value}")),
    };
    rustflags::options(flags).filter_map(harmless).collect()
}

pub(crate) fn merge(lower: &mut Table, higher: Table) {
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
            ("path" | "directory" | "local-registry" | "lockfile-path", Value::String(text)) => join(text),
            ("value", Value::String(text)) if is_relative_variable => join(text),
            ("rustc" | "rustc-wrapper" | "linker", Value::String(text)) if text.contains(['/', '\\']) => join(text),
            ("target", Value::String(text)) if text.ends_with(".json") => join(text),
            ("paths" | "target", Value::Array(paths)) => {
                for path in paths {
                    match path {
                        Value::String(text) if key == "paths" || text.ends_with(".json") => join(text),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}
