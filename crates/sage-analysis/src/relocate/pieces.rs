//! The text that moves: each target, its twins under other cfgs, and its impls.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_resolve::{
    Db, DefFlags, DefKind, ancestors, def_info, enclosing_scope, file_defs, item_of, locate, module_of, outer_defs,
    spell_path,
};
use sage_syntax::{Edition, Symbol, lex, sym};

use super::Move;
use super::destination::Destination;
use super::modules::ModulePath;
use crate::Target;
use crate::answer::{Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::edit::items::{ItemText, is_impl_for, last_token, module_files, module_stem, moves_of_stem};
use crate::edit::refactoring::{check_editable, one_meaning};
use crate::lines::Lines;
use crate::names::entity::Entity;
use crate::names::file_items::with_inner;
use crate::names::gates::{Gates, gates_among, gates_of};
use crate::names::inactive::inactive_parts;
use crate::names::path::{impl_head, path_of};
use crate::traced::Spot;
use crate::trial::holders;
use crate::uses::corpus::searched_crates;
use crate::uses::finder::Mention;
use crate::views::survey::Survey;
use crate::views::{HOME, Views};

pub(super) struct Piece {
    pub text: ItemText,
    pub from: ModulePath,
    /// All the conditions under which it exists.
    pub gates: Gates,
    /// Those of them that its own attributes state.
    pub own_gates: Gates,
    /// For a module: its files and those below it, and where they go.
    pub files: Vec<PathBuf>,
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// For a `macro_rules!`, which needs a `use` to be reached by a path.
    pub macro_name: Option<String>,
}

/// The definitions in the pieces, as one view has them.
pub(super) struct Moved<'a> {
    whole: &'a Move,
    /// In each variant of their crate.
    pub defs: Vec<DefId>,
    /// By the hashes that the variants share.
    pieces: FxHashMap<(&'a Path, u64), &'a Piece>,
}

pub(super) fn movable(context: Context<'_>, target: &Target) -> Outcome<DefId> {
    let (db, entity) = (context.db, one_meaning(context, target)?.entity);
    check_editable(context, entity)?;
    let is_in_module = |def: DefId| def_info(db, def).parent.is_some_and(|it| def_info(db, it).kind == DefKind::Module);
    let reason = match entity {
        Entity::Def(def) if !def_info(db, def).kind.is_nameable() => {
            "has no name: move the type, and its impls go with it"
        }
        Entity::Def(def) if def_info(db, def).flags.contains(DefFlags::FOREIGN) => "is in an `extern` block",
        Entity::Def(def) if has_attribute(db, def, sym::MACRO_EXPORT) => {
            "is exported from its crate's root, wherever it is written"
        }
        Entity::Def(def) if is_in_module(def) => return Ok(def),
        _ => "is a part of another item: move that",
    };
    Err(Miss::none(format!("`{}` {reason}", path_of(db, entity))))
}

pub(super) fn has_attribute(db: &dyn Db, def: DefId, name: Symbol) -> bool {
    item_of(db, def).is_some_and(|item| item.outline(db).attributes.iter().any(|token| token.is_word(name)))
}

/// In the order of the text.
pub(super) fn of_targets(views: &Views<'_>, targets: &[Survey], destination: &Destination) -> Outcome<Vec<Piece>> {
    let mut pieces = Vec::<Piece>::new();
    for survey in targets {
        let source = views.run(HOME, |context| {
            let def = survey.sought.subject.entity.item().unwrap_or(destination.existing);
            Ok(ModulePath::of(context.db, enclosing_scope(context.db, def)))
        })?;
        for look in survey.looks.iter().filter(|look| views[look.view].base == HOME) {
            views.run_with(look.view, &mut pieces, |context, pieces| {
                for mention in look.exact().filter(|it| goes_along(context.db, it, survey, &source, destination)) {
                    let Some(text) = ItemText::of(context.db, mention) else {
                        if mention.declares() {
                            let (name, place) = (survey.sought.name, context.location(mention.range));
                            return Err(Miss::none(format!(
                                "a macro declares `{name}` at {place}, together with other things"
                            )));
                        }
                        continue;
                    };
                    if pieces.iter().all(|piece| piece.text.file != text.file || piece.text.range != text.range) {
                        pieces.push(Piece::of(context, text, mention.occurrence.body, destination)?);
                    }
                }
                Ok(())
            })?;
        }
    }
    let starts: Vec<Spot> = pieces.iter().map(Piece::anchor).collect();
    let is_inner = |at: usize, piece: &Piece| piece.holds(&starts[at]) && piece.anchor() != starts[at];
    let inner: Vec<bool> = (0..pieces.len()).map(|at| pieces.iter().any(|piece| is_inner(at, piece))).collect();
    let mut pieces: Vec<Piece> =
        pieces.into_iter().zip(inner).filter(|(_, is_inner)| !is_inner).map(|it| it.0).collect();
    let first = starts.first().map(|spot| spot.file.clone());
    pieces.sort_by_key(|piece| (Some(&piece.text.file) != first.as_ref(), piece.anchor()));
    Ok(pieces)
}

/// The impls beside a type go with it. To another crate go all those that cannot stay behind, and none that cannot follow.
fn goes_along(db: &dyn Db, mention: &Mention, survey: &Survey, source: &ModulePath, destination: &Destination) -> bool {
    let (body, subject) = (mention.occurrence.body, &survey.sought.subject);
    let scope = enclosing_scope(db, body);
    let (here, leaves_crate) = (ModulePath::of(db, scope), destination.path.root != source.root);
    if def_info(db, scope).kind != DefKind::Module
        || here.root != source.root
        || mention.occurrence.name.symbol != subject.name
    {
        return false;
    }
    let Some(head) = (def_info(db, body).kind == DefKind::Impl).then(|| impl_head(db, body)).flatten() else {
        // A twin in another module stays there, since each has its own cfg.
        return mention.declares() && here == *source;
    };
    let stays = |def: Option<DefId>| def.is_some_and(|def| *db.graph()[def.krate].root_file == *source.root);
    match (is_impl_for(db, mention, subject), leaves_crate) {
        (true, false) => here == *source,
        (true, true) => !stays(head.of_trait),
        (false, _) => {
            leaves_crate
                && head.of_trait.is_some_and(|it| subject.is(db, Entity::Def(it)))
                && !stays(head.self_type.and_then(Entity::item))
        }
    }
}

impl Piece {
    fn of(context: Context<'_>, text: ItemText, def: DefId, destination: &Destination) -> Outcome<Piece> {
        let (db, info) = (context.db, def_info(context.db, def));
        let own = lex(Lines::of(db, db.file(&text.file)).slice(text.range.clone()), Edition::E2021).tokens;
        let (from, mut gates) = (ModulePath::of(db, enclosing_scope(db, def)), gates_of(db, def));
        if from.root != destination.path.root {
            // A feature is one package's.
            gates.retain(|gate| !gate.contains("feature = "));
        }
        let is_macro = matches!(info.kind, DefKind::Macro(_));
        let macro_name = is_macro.then(|| spell_path(&[info.name], Edition::E2024));
        let mut own_gates = gates_among(&own);
        // A `#[test]`, or a macro call that moves with the item, goes on giving it its conditions.
        let is_call = sage_ir::item::scan(&own).next().is_some_and(|it| it.kind == ItemKind::MacroCall);
        if is_call || info.flags.contains(DefFlags::TEST) {
            own_gates.extend(crate::names::gates::own_gates(db, def));
        }
        let mut piece = Piece { text, from, gates, own_gates, files: Vec::new(), moves: Vec::new(), macro_name };
        if info.kind == DefKind::Module {
            piece.files = module_files(db, def).cloned().collect();
        }
        if !piece.files.is_empty() {
            let stem = module_stem(db, def).ok_or_else(|| Miss::none(format!("`{}` has a `#[path]`", info.name)))?;
            let exists = |taken: PathBuf| Miss::none(format!("{} exists already", context.shown(&taken).display()));
            piece.moves = moves_of_stem(&stem, &destination.folder.join(info.name.as_str())).map_err(exists)?;
        }
        Ok(piece)
    }

    pub fn holds(&self, spot: &Spot) -> bool {
        self.text.holds(spot) || self.files.iter().any(|file| **file == *spot.file)
    }

    fn anchor(&self) -> Spot {
        Spot { file: self.text.file.clone(), offset: self.text.anchor }
    }
}

impl<'a> Moved<'a> {
    pub fn of(context: Context<'_>, whole: &'a Move) -> Outcome<Moved<'a>> {
        let (db, mut moved) = (context.db, Moved { whole, defs: Vec::new(), pieces: FxHashMap::default() });
        for piece in &whole.pieces {
            let mut crates = searched_crates(context.workspace);
            crates.retain(|krate| *db.graph()[*krate].root_file == *piece.from.root);
            for krate in holders(context, &crates, std::slice::from_ref(&piece.text.file))? {
                let places =
                    locate(db, krate, db.file(&piece.text.file), piece.text.anchor).into_iter().map(|it| it.def);
                // A macro call around the piece stays.
                let is_inside = |def: &DefId| {
                    def_info(db, *def).kind != DefKind::MacroCall
                        || last_token(db, *def).is_some_and(|it| piece.holds(&Spot::of(db, it)))
                };
                let in_files = piece.files.iter().flat_map(|file| file_defs(db, krate, db.file(file)));
                let defs =
                    with_inner(db, places.filter(is_inside).chain(in_files).collect(), &mut FxHashSet::default());
                moved.pieces.extend(defs.iter().map(|def| ((&*piece.from.root, def.hash), piece)));
                moved.defs.extend(defs);
            }
        }
        Ok(moved)
    }

    pub fn piece_of(&self, db: &dyn Db, def: DefId) -> Option<&'a Piece> {
        let root = self
            .whole
            .pieces
            .iter()
            .map(|it| &*it.from.root)
            .find(|root| *db.graph()[def.krate].root_file == **root)?;
        ancestors(db, def).find_map(|def| self.pieces.get(&(root, def.hash)).copied())
    }

    pub fn has(&self, db: &dyn Db, def: DefId) -> bool {
        self.piece_of(db, def).is_some()
    }

    /// The nearest module, once the pieces have moved: itself, for a module.
    pub fn module_after(&self, db: &dyn Db, def: DefId) -> ModulePath {
        let before = ModulePath::of(db, def);
        match self.piece_of(db, def) {
            Some(piece) => {
                self.whole.destination.path.below(before.names.get(piece.from.names.len()..).unwrap_or_default())
            }
            None => before,
        }
    }

    /// The module in which a definition is declared then.
    pub fn parent_after(&self, db: &dyn Db, def: DefId) -> ModulePath {
        let own = self.module_after(db, def);
        if module_of(db, def) == def { own.parent().unwrap_or(own) } else { own }
    }

    pub fn inactive_parts(&self, db: &dyn Db) -> Vec<Spot> {
        let inner: FxHashSet<DefId> = self.defs.iter().flat_map(|def| outer_defs(db, *def)).collect();
        let roots = self.defs.iter().copied().filter(|def| !inner.contains(def)).collect();
        let parts = inactive_parts(db, roots).into_iter().map(|part| Spot::of(db, part));
        distinct_by(parts.collect(), Spot::clone)
    }

    /// Whether a byte is in text that moves.
    pub fn holds(&self, spot: &Spot) -> bool {
        self.whole.pieces.iter().any(|piece| piece.holds(spot))
    }
}
