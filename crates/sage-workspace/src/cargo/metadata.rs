//! Asking cargo which packages there are, and which one each dependency means.

use std::io::Write;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::manifest::{RootManifest, locked_packages, text};
use super::package::{DependencyKind, Package, PackageIndex, Packages};
use crate::load::Context;
use crate::process::{self, Limits};
use crate::toolchain::Toolchain;

/// Cargo may have to download every dependency.
const LIMITS: Limits = Limits::seconds(180);

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_members: Vec<String>,
    #[serde(default)]
    workspace_default_members: Vec<String>,
    resolve: Resolve,
}

#[derive(Deserialize)]
struct Resolve {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    name: String,
    pkg: String,
    dep_kinds: Vec<EdgeKind>,
}

#[derive(Deserialize)]
struct EdgeKind {
    kind: Option<DependencyKind>,
    target: Option<String>,
}

/// With every feature on, so that the answer holds whichever packages and features are then selected.
pub(crate) fn ask(
    context: &Context,
    toolchain: &Toolchain,
    root: &RootManifest,
    triples: &[String],
) -> Result<Packages, String> {
    let sources = (context.options.no_build).then(|| sources_file(context)).transpose()?;
    let run = |triples: &[String], flags: &[&str]| {
        let mut command = context.command(&toolchain.cargo);
        command.args(["metadata", "--format-version=1", "--all-features"]).args(flags);
        command.arg("--manifest-path").arg(context.subject.folder().join("Cargo.toml"));
        command.args(triples.iter().map(|triple| format!("--filter-platform={triple}")));
        command.args(sources.iter().flat_map(|file| ["--config".as_ref(), file.path().as_os_str()]));
        // Cargo would otherwise note what it learns of rustc in the workspace's `target`.
        command.env("CARGO_CACHE_RUSTC_INFO", "0");
        // Without a network, each further try costs seconds.
        command.env("CARGO_NET_RETRY", context.environment.get("CARGO_NET_RETRY").unwrap_or("0".to_owned()));
        process::run(&mut command, LIMITS)
    };
    // Under resolver 1 other platforms' packages turn features on too, but are not worth a download.
    let everything = root.unifies_all_features().then(|| run(&[], &["--frozen"]));
    let output = everything.filter(|output| output.succeeded || output.interruption.is_some()).unwrap_or_else(|| {
        let flags: Vec<&str> = context.options.lock_flags().collect();
        context.options.progress.during("asking cargo about the workspace", || run(triples, &flags))
    });
    let json = output.into_result()?;
    let metadata = serde_json::from_str(json.lines().last().unwrap_or_default());
    Ok(link(metadata.map_err(|error| format!("its output cannot be read: {error}"))?, root))
}

/// Under `--no-build` cargo runs outside the workspace, and is handed only this of the workspace's configuration.
fn sources_file(context: &Context) -> Result<tempfile::NamedTempFile, String> {
    let write = || {
        let mut file = tempfile::Builder::new().suffix(".toml").tempfile()?;
        file.write_all(context.configuration.sources_only().as_bytes()).map(|()| file)
    };
    write().map_err(|error| format!("cannot write a temporary file: {error}"))
}

fn link(metadata: Metadata, root: &RootManifest) -> Packages {
    let mut all = metadata.packages;
    let places: FxHashMap<String, PackageIndex> =
        all.iter().enumerate().map(|(place, package)| (package.id.clone(), PackageIndex(place))).collect();
    for node in &metadata.resolve.nodes {
        let Some(&PackageIndex(place)) = places.get(&node.id) else { continue };
        let mut dependencies = std::mem::take(&mut all[place].dependencies);
        for declared in &mut dependencies {
            let named =
                node.deps.iter().filter_map(|edge| Some((edge, *places.get(&edge.pkg)?))).filter(|(edge, found)| {
                    all[found.0].name == declared.name
                        && declared.crate_name(&all[found.0]).as_ref() == Some(&edge.name)
                });
            // One name can mean different versions in different tables.
            let is_exact =
                |edge: &Edge| edge.dep_kinds.iter().any(|it| it.kind == declared.kind && it.target == declared.target);
            declared.resolved = named.max_by_key(|(edge, _)| is_exact(edge)).map(|(_, found)| found);
        }
        all[place].dependencies = dependencies;
    }

    let locked = locked_packages(&root.folder);
    let checksums: FxHashMap<_, _> = locked
        .iter()
        .map(|package| (["name", "version", "source"].map(|key| text(package, key)), text(package, "checksum")))
        .collect();
    for package in &mut all {
        let checksum = checksums.get(&[Some(&*package.name), Some(&*package.version), package.source.as_deref()]);
        let checksum = checksum.copied().flatten().map(str::to_owned);
        package.checksum = checksum;
    }
    let find = |ids: &[String]| ids.iter().filter_map(|id| places.get(id).copied()).collect();
    Packages {
        all,
        members: find(&metadata.workspace_members),
        default_members: find(&metadata.workspace_default_members),
    }
}
