//! The workspace's own compiler, and what it says about a target.

use std::path::{Path, PathBuf};
use std::process::Command;

use sage_ir::graph::KNOWN_RELEASE;
use sage_ir::lint::LintLevel;
use serde::{Deserialize, Serialize};

use crate::inputs::{Inputs, Probe};
use crate::load::Context;
use crate::process::{self, Limits};

/// The minor versions of Rust whose grammar Sage is known to have.
const TESTED: std::ops::RangeInclusive<u32> = 85..=96;

/// The variable that lets a stable toolchain take unstable features.
pub(crate) const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";

/// Rustup may first install the toolchain that a workspace names.
const LIMITS: Limits = Limits::seconds(300);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolchain {
    /// The first line of `rustc -vV`.
    pub version: String,
    /// Such as `1.95.0`.
    pub release: String,
    pub host: String,
    pub sysroot: PathBuf,
    pub rustc: PathBuf,
    pub cargo: PathBuf,
}

impl Toolchain {
    pub(crate) fn find(context: &Context) -> Result<(Toolchain, Inputs), String> {
        let Context { environment, tool_folder, .. } = context;
        let missing = |name| format!("`{name}` is not on the PATH: install Rust from https://rustup.rs");
        let named = context.configuration.program("RUSTC", "rustc", environment);
        let rustc = named.or_else(|| environment.program("rustc")).ok_or_else(|| missing("rustc"))?;
        let cargo = environment.program("cargo").ok_or_else(|| missing("cargo"))?;
        let choice = Probe::Toolchain(tool_folder.clone()).state(environment);
        let key = context.store.hasher("toolchain").with(&(&rustc, choice, environment.graph_variables())).finish();
        context.remember(key, |inputs| {
            let ask = |arguments: &[&str]| process::run(context.command(&rustc).args(arguments), LIMITS).into_result();
            let description = ask(&["-vV"])?;
            let field =
                |name| description.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().to_owned();
            let sysroot = PathBuf::from(ask(&["--print", "sysroot"])?.trim_end());
            inputs.add(Probe::Stamp(executable(&sysroot, "bin/rustc")), environment);
            let version = description.lines().next().unwrap_or_default().to_owned();
            Ok(Toolchain { version, release: field("release: "), host: field("host: "), sysroot, rustc, cargo })
        })
    }

    pub fn macro_server(&self) -> Option<PathBuf> {
        let places = ["libexec/rust-analyzer-proc-macro-srv", "lib/rust-analyzer-proc-macro-srv"];
        places.into_iter().map(|place| executable(&self.sysroot, place)).find(|server| server.is_file())
    }

    /// Whether Sage knows this version's syntax and built-ins.
    pub fn is_tested(&self) -> bool {
        self.minor().is_some_and(|minor| TESTED.contains(&minor))
    }

    /// Whether a crate may have a `#![feature]`, given the value of [`BOOTSTRAP`].
    pub(crate) fn allows_features(&self, bootstrap: Option<&str>, krate: &str) -> bool {
        match bootstrap {
            Some("-1") => false,
            Some(names) if names == "1" || names.split(',').any(|name| name == krate) => true,
            _ => self.release.is_empty() || self.release.ends_with("-nightly") || self.release.ends_with("-dev"),
        }
    }

    /// Whether it is Rust 1.`minor` or later.
    pub(crate) fn is_at_least(&self, minor: u32) -> bool {
        self.minor().is_some_and(|own| own >= minor)
    }

    pub(crate) fn minor(&self) -> Option<u32> {
        self.release.split('.').nth(1)?.parse().ok()
    }

    /// What rustc sets for a target under these flags. Only std may test the unstable options.
    pub(crate) fn cfg(
        &self,
        context: &Context,
        target: &str,
        flags: &[String],
        unstable: bool,
    ) -> Result<Vec<String>, String> {
        let key = context.store.hasher("cfg").with(&(&self.version, target, flags, unstable)).finish();
        let ask = |inputs: &mut Inputs| {
            let mut command: Command = context.command(&self.rustc);
            command.args(["--print", "cfg", "--target", target]).args(flags);
            if unstable {
                command.env("RUSTC_BOOTSTRAP", "1");
            }
            if target.ends_with(".json") {
                inputs.add(Probe::File(context.working_folder.join(target)), &context.environment);
                if context.configuration.is_unstable_on("json-target-spec", &context.environment) {
                    command.arg("-Zunstable-options");
                }
            }
            Ok(process::run(&mut command, LIMITS).into_result()?.lines().map(str::to_owned).collect())
        };
        Ok(context.remember::<_, String>(key, ask)?.0)
    }

    /// The cfgs that rustc expects in every crate, each in the form of `--check-cfg`. Empty if it will not tell.
    pub(crate) fn well_known_cfg(&self, context: &Context) -> Vec<String> {
        let key = context.store.hasher("well-known cfg").with(&self.version).finish();
        let ask = |_: &mut Inputs| {
            let mut command = context.command(&self.rustc);
            command.args(["-Zunstable-options", "--print=check-cfg", "--check-cfg=cfg()"]).env("RUSTC_BOOTSTRAP", "1");
            Ok(process::run(&mut command, LIMITS).into_result()?.lines().map(as_check_cfg).collect())
        };
        context.remember::<_, String>(key, ask).map(|(list, _)| list).unwrap_or_default()
    }

    /// See [`sage_ir::graph::Compiler::lints`].
    pub(crate) fn lints(&self, context: &Context) -> Vec<(String, LintLevel)> {
        if self.minor() == Some(KNOWN_RELEASE) {
            return Vec::new();
        }
        let row = |line: &str| {
            let mut words = line.split_whitespace();
            Some((words.next()?.replace('-', "_"), LintLevel::of_attribute(words.next()?)?))
        };
        let ask = |_: &mut Inputs| {
            let table = process::run(context.command(&self.rustc).arg("-Whelp"), LIMITS).into_result()?;
            Ok(table.lines().filter_map(row).collect())
        };
        let key = context.store.hasher("lints").with(&self.version).finish();
        context.remember::<_, String>(key, ask).map(|(list, _)| list).unwrap_or_default()
    }
}

/// Older toolchains print a line for each value: `name`, `name="value"`, `name=any()` or `name=`.
fn as_check_cfg(line: &str) -> String {
    match line.split_once('=') {
        _ if line.starts_with("cfg(") => line.to_owned(),
        Some((name, value)) => format!("cfg({name}, values({value}))"),
        None => format!("cfg({line})"),
    }
}

fn executable(sysroot: &Path, place: &str) -> PathBuf {
    sysroot.join(format!("{place}{}", std::env::consts::EXE_SUFFIX))
}
