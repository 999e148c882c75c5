//! Adds a dependency to the text of a manifest, and keeps its layout and its comments.

use std::path::Path;

use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::host::read_source;

const TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

/// A package that another is to depend on.
pub struct NewDependency<'a> {
    /// `dependencies`, `dev-dependencies` or `build-dependencies`.
    pub table: &'a str,
    /// As code spells it.
    pub name: &'a str,
    pub package: &'a str,
    /// For a package of the workspace, the way to it from the manifest's folder.
    pub path: Option<&'a Path>,
    /// Of such a package, if it can be published.
    pub version: Option<&'a str>,
    /// The folder of a package that may have this dependency already, and the way to that from the manifest's folder.
    pub model: (&'a Path, &'a Path),
    pub workspace_root: &'a Path,
}

impl NewDependency<'_> {
    /// The manifest's text with it. The error is a clause.
    pub fn added_to(&self, manifest: &str) -> Result<String, String> {
        let mut document: DocumentMut = manifest.parse().map_err(|_| "its manifest cannot be parsed")?;
        let (key, entry) = self.copied().or_else(|| self.made()).ok_or("Sage cannot tell which version it needs")?;
        let table = document.entry(self.table).or_insert(Item::Table(Table::new()));
        let table = table.as_table_like_mut().ok_or("its manifest's dependencies are no table")?;
        if table.contains_key(&key) {
            return Err("it has that dependency only under a feature that is off".to_owned());
        }
        let was_sorted = table.iter().map(|(key, _)| key).is_sorted();
        table.insert(&key, Item::Value(entry));
        if was_sorted {
            table.sort_values();
        }
        Ok(document.to_string())
    }

    fn copied(&self) -> Option<(String, Value)> {
        let (folder, way_there) = self.model;
        let model = parsed(folder)?;
        let (key, entry) = TABLES.iter().find_map(|table| self.entry_in(model.get(table)?.as_table_like()?))?;
        let mut entry = entry.clone().into_value().ok()?;
        entry.decor_mut().clear();
        if let Some(fields) = entry.as_inline_table_mut() {
            fields.remove("optional");
            if let Some(path) = fields.get("path").and_then(Value::as_str) {
                let path = self.path.map_or_else(|| way_there.join(path), Path::to_owned);
                fields.insert("path", with_slashes(&path).into());
            }
            fields.fmt();
        }
        Some((key.to_owned(), entry))
    }

    fn made(&self) -> Option<(String, Value)> {
        let (root, mut fields) = (parsed(self.workspace_root)?, InlineTable::new());
        let shared = root.get("workspace").and_then(|workspace| workspace.get("dependencies")?.as_table_like());
        if let Some((key, _)) = shared.and_then(|shared| self.entry_in(shared)) {
            fields.insert("workspace", true.into());
            return Some((key.to_owned(), fields.into()));
        }
        fields.insert("path", with_slashes(self.path?).into());
        if let Some(version) = self.version {
            fields.insert("version", version.into());
        }
        Some((self.package.to_owned(), fields.into()))
    }

    fn entry_in<'t>(&self, table: &'t dyn TableLike) -> Option<(&'t str, &'t Item)> {
        table.iter().find(|(key, _)| key.replace('-', "_") == self.name || *key == self.package)
    }
}

fn parsed(folder: &Path) -> Option<DocumentMut> {
    read_source(&folder.join("Cargo.toml")).ok()?.parse().ok()
}

fn with_slashes(path: &Path) -> String {
    path.iter().map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/")
}
