//! Mends the links in docs that a change breaks, by moving their items or their targets, or by removing an import.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, ancestors, def_info, path_to, spell_path};
use sage_syntax::{Symbol, sym};

use super::Trial;
use super::attempt::Origins;
use super::meanings::Declaration;
use crate::answer::Outcome;
use crate::context::Context;
use crate::docs::markdown::Link;
use crate::edit::draft::{Draft, Layer, Part};
use crate::names::entity::Entity;
use crate::names::links::{LinkScope, LinkedDocs, follow};
use crate::names::meaning::Named;
use crate::names::position::names_at;
use crate::names::position::{item_around, module_in};
use crate::traced::Spot;

/// The words of a link up to the first that is no module. What follows is found through that, wherever it is.
struct Head {
    length: usize,
    def: DefId,
    declaration: Declaration,
}

impl Trial<'_, '_> {
    /// In the changed files, and in these others.
    pub fn mend_links(&mut self, others: impl IntoIterator<Item = Arc<Path>>) -> Outcome<()> {
        let files: BTreeSet<Arc<Path>> = self.revision.files.keys().cloned().chain(others).collect();
        let heads = self.views.run(self.home.view, |context| {
            let mut heads = FxHashMap::default();
            each_link(context, files.iter().cloned(), |docs, scopes, link| {
                heads.extend(docs.place(&link.path[0]).map(|it| it.0).zip(head(context, scopes, link)));
            });
            Ok(heads)
        })?;
        let origins = &self.home.origins;
        let draft = self.home.run(|context| {
            let mut draft = Draft::default();
            each_link(context, files.iter().map(|file| self.revision.path_after(file)), |docs, scopes, link| {
                let old = docs.place(&link.path[0]).and_then(|(spot, _)| heads.get(&origins.on_disk(&spot)?));
                let Some(old) = old.filter(|old| old.length <= link.path.len()) else { return };
                let found = follow(context, scopes, &link.path[..old.length]);
                if !found.iter().any(|entity| Declaration::of(context.db, origins, *entity) == old.declaration) {
                    mend(context, origins, (docs, scopes[0], link), old, &mut draft);
                }
            });
            Ok(draft)
        })?;
        self.apply(draft)
    }
}

fn each_link(
    context: Context<'_>,
    files: impl Iterator<Item = Arc<Path>>,
    mut visit: impl FnMut(&LinkedDocs, &[LinkScope], &Link),
) {
    for file in files.map(|path| context.db.file(&path)) {
        let Ok(module) = module_in(context, file) else { continue };
        for docs in LinkedDocs::in_file(context, file).iter().filter(|docs| !docs.links.is_empty()) {
            let scopes = docs.scopes(context, module.krate);
            docs.links.iter().filter(|_| !scopes.is_empty()).for_each(|link| visit(docs, &scopes, link));
        }
    }
}

fn head(context: Context<'_>, scopes: &[LinkScope], link: &Link) -> Option<Head> {
    let db = context.db;
    for length in (1..=link.path.len()).filter(|_| link.path[0].name != sym::SELF_TYPE) {
        let Entity::Def(def) = *follow(context, scopes, &link.path[..length]).first()? else { return None };
        if def_info(db, def).kind != DefKind::Module || length == link.path.len() {
            return Some(Head { length, def, declaration: Declaration::of(db, &Origins::default(), Entity::Def(def)) });
        }
    }
    None
}

/// A bare label stays as it reads, and gets a target.
fn mend(
    context: Context<'_>,
    origins: &Origins,
    (docs, scope, link): (&LinkedDocs, LinkScope, &Link),
    old: &Head,
    draft: &mut Draft,
) -> Option<()> {
    let db = context.db;
    let def = match &old.declaration {
        Declaration::Written(spot, _) => declared_at(context, &origins.inside(spot.as_ref()?)?)?,
        _ => old.def,
    };
    let path = path_to(db, scope.scope, def).or_else(|| {
        // rustdoc follows a path through private modules too.
        let mut names: Vec<Symbol> =
            ancestors(db, def).map(|it| if it.is_root() { sym::CRATE } else { def_info(db, it).name }).collect();
        names.reverse();
        Some(names).filter(|_| db.graph()[def.krate].root_file == db.graph()[scope.scope.krate].root_file)
    })?;
    let edition = db.graph()[scope.scope.krate].edition;
    match link.bare_end.filter(|_| old.length == 1) {
        Some(end) => {
            let whole = [path, link.path[1..].iter().map(|word| word.name).collect()].concat();
            let bracket = docs.block.markdown.origin(end - 1)?;
            let target = Part::Text(format!("({})", spell_path(&whole, edition)));
            draft.insert(&bracket.at(bracket.offset + 1), Layer::Attached, vec![target]);
        }
        None => {
            let ((start, _), (last, length)) = (docs.place(&link.path[0])?, docs.place(&link.path[old.length - 1])?);
            draft.replace(&start, (last.offset + length).checked_sub(start.offset)?, spell_path(&path, edition));
        }
    }
    Some(())
}

fn declared_at(context: Context<'_>, spot: &Spot) -> Option<DefId> {
    let file = context.db.file(&spot.file);
    match names_at(context, file, spot.offset).ok().and_then(|found| found.first().copied()) {
        Some(Named { entity: Entity::Def(def), .. }) => Some(def),
        // A module is known by its last token.
        _ => item_around(context, file, spot.offset).ok(),
    }
}
