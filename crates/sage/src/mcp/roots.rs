//! The client's own word on where the project is, for a server that it has started elsewhere.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use sage_analysis::find_root;

/// A client that has declared roots answers at once.
const PATIENCE: Duration = Duration::from_secs(5);

/// The first of its roots that lies in a package, else the first of all. It is asked each time, since they may change.
#[expect(deprecated, reason = "the protocol's later versions drop roots, and its clients then declare none")]
pub async fn project(context: &RequestContext<RoleServer>) -> Option<PathBuf> {
    context.client_capabilities()?.roots?;
    let listed = tokio::time::timeout(PATIENCE, context.peer.list_roots()).await.ok()?.ok()?;
    let folders: Vec<PathBuf> = listed.roots.iter().filter_map(|root| crate::uri::to_path(&root.uri)).collect();
    folders.iter().find(|folder| is_in_package(folder)).or(folders.first()).cloned()
}

/// Whether a server's folder is no project of its user. VS Code starts a plugin's server in the plugin's folder, which
/// may lie in a checkout of Sage.
pub fn is_elsewhere(folder: &Path) -> bool {
    let is_plugin = folder.join(".claude-plugin/plugin.json").is_file() && !folder.join("Cargo.toml").is_file();
    is_plugin || !is_in_package(folder)
}

fn is_in_package(folder: &Path) -> bool {
    find_root(folder).is_some()
}
