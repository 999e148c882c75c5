//! What the user asked for, on the command line or in a manifest.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::progress::Progress;

/// Cargo's flags mean what they mean to `cargo check`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Options {
    /// Stands for the current folder.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub manifest_path: Option<PathBuf>,
    /// `-p`: names, `name@version` or glob patterns.
    pub packages: Vec<String>,
    pub workspace: bool,
    pub exclude: Vec<String>,
    /// Each may hold several, between commas or spaces.
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    /// It changes only [`Workspace::checked_crates`](crate::Workspace::checked_crates): the graph has every target.
    #[serde(skip)]
    pub all_targets: bool,
    /// Likewise.
    #[serde(skip)]
    pub targets: TargetFilter,
    pub target: Option<String>,
    /// Each `--target` after the first.
    pub more_targets: Vec<String>,
    /// `--release` is the profile `release`.
    pub profile: Option<String>,
    /// Each is `KEY=VALUE` or the path of a file.
    pub config: Vec<String>,
    #[serde(skip)]
    pub ignore_rust_version: bool,
    /// `name` or `name="value"`, as if in `RUSTFLAGS`.
    pub cfg: Vec<String>,
    #[serde(skip)]
    pub offline: bool,
    #[serde(skip)]
    pub locked: bool,
    /// Run no build script, no proc macro, and no program that a file in the workspace names.
    pub no_build: bool,
    /// Compile, fetch and write nothing, and run only the scripts, macros and tools that an earlier command has.
    pub is_unattended: bool,
    /// Variables that count as set, over those of the process.
    #[serde(skip)]
    pub env: BTreeMap<String, String>,
    #[serde(skip)]
    pub progress: Progress,
}

/// Cargo's flags that choose among a package's targets, each under its own name. With none, the library and the
/// binaries are checked. A name may be a glob pattern.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetFilter {
    pub lib: bool,
    pub bins: bool,
    pub examples: bool,
    pub tests: bool,
    pub benches: bool,
    pub bin: Vec<String>,
    pub example: Vec<String>,
    pub test: Vec<String>,
    pub bench: Vec<String>,
}

/// `[workspace.metadata.sage]` or `[package.metadata.sage]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Settings {
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub all_targets: bool,
    pub target: Option<String>,
    pub cfg: Vec<String>,
    pub no_build: bool,
}

impl Options {
    /// A flag wins over a setting. Any flag about features replaces every setting about them.
    pub(crate) fn or(&self, settings: &Settings) -> Options {
        let mut options = self.clone();
        if self.features.is_empty() && !self.all_features && !self.no_default_features {
            options.features.clone_from(&settings.features);
            options.all_features = settings.all_features;
            options.no_default_features = settings.no_default_features;
        }
        options.target = self.target.clone().or_else(|| settings.target.clone());
        options.cfg.extend(settings.cfg.iter().cloned());
        options.all_targets |= settings.all_targets;
        options.no_build |= settings.no_build;
        options
    }

    /// With the files that `--config` and `--target` name made absolute, since cargo may be run in another folder.
    pub(crate) fn anchored(&self) -> Options {
        let mut options = self.clone();
        for value in options.config.iter_mut().chain(&mut options.target).chain(&mut options.more_targets) {
            let path = self.folder.join(&*value);
            if (self.config.contains(value) || value.ends_with(".json")) && path.is_file() {
                *value = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
            }
        }
        options
    }

    pub(crate) fn triples(&self) -> impl Iterator<Item = &String> {
        self.target.iter().chain(&self.more_targets)
    }

    pub(crate) fn profile(&self) -> &str {
        self.profile.as_deref().unwrap_or("dev")
    }

    /// Cargo's flags that select packages.
    pub(crate) fn selection_flags(&self) -> Vec<String> {
        let mut flags: Vec<String> = self.packages.iter().map(|package| format!("--package={package}")).collect();
        if self.workspace {
            flags.push("--workspace".to_owned());
            flags.extend(self.exclude.iter().map(|package| format!("--exclude={package}")));
        }
        flags
    }

    pub(crate) fn feature_flags(&self) -> Vec<String> {
        let mut flags: Vec<String> = self.feature_names().map(|name| format!("--features={name}")).collect();
        if self.all_features {
            flags.push("--all-features".to_owned());
        }
        if self.no_default_features {
            flags.push("--no-default-features".to_owned());
        }
        flags
    }

    pub(crate) fn config_flags(&self) -> impl Iterator<Item = String> {
        self.config.iter().map(|value| format!("--config={value}"))
    }

    pub(crate) fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty())
    }

    /// Those that choose features and cfgs.
    pub(crate) fn settings(&self) -> Settings {
        Settings {
            features: self.feature_names().map(str::to_owned).collect(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            target: self.target.clone(),
            cfg: self.quoted_cfg().collect(),
            ..Settings::default()
        }
    }

    pub(crate) fn cfg_flags(&self) -> impl Iterator<Item = String> {
        self.quoted_cfg().map(|option| format!("--cfg={option}"))
    }

    /// As rustc takes them. A shell eats the quotes of `--cfg name="value"`, so they are put back.
    fn quoted_cfg(&self) -> impl Iterator<Item = String> {
        self.cfg.iter().map(|option| match option.split_once('=') {
            Some((name, value)) => format!("{}=\"{}\"", name.trim(), value.trim().trim_matches('"')),
            None => option.clone(),
        })
    }

    pub(crate) fn lock_flags(&self) -> impl Iterator<Item = &'static str> {
        [(self.offline, "--offline"), (self.locked, "--locked")].into_iter().filter_map(|(on, flag)| on.then_some(flag))
    }
}

impl TargetFilter {
    pub(crate) fn libraries_and_binaries() -> TargetFilter {
        TargetFilter { lib: true, bins: true, ..TargetFilter::default() }
    }

    pub(crate) fn all() -> TargetFilter {
        TargetFilter { examples: true, tests: true, benches: true, ..TargetFilter::libraries_and_binaries() }
    }

    pub fn is_empty(&self) -> bool {
        *self == TargetFilter::default()
    }

    pub(crate) fn needs_dev_dependencies(&self) -> bool {
        let names = [&self.example, &self.test, &self.bench];
        self.examples || self.tests || self.benches || names.iter().any(|names| !names.is_empty())
    }
}
