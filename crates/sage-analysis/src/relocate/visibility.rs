//! Widens what a move would put out of its users' sight, and no further than they need.

use std::collections::BTreeMap;

use sage_ir::code::{ExprKind, FieldStyle, NodeSpan, PatKind, PathId, Shape, WrittenVisibility};
use sage_ir::id::DefId;
use sage_ir::item::{ItemKind, read_visibility};
use sage_resolve::{
    Db, DefFlags, DefKind, Visibility, ancestors, def_info, item_of, members, resolved_body, resolved_signature,
    spell_path, written,
};
use sage_syntax::{Delimiter, Edition, TokenKind, sym};
use sage_types::{fields, impls_of_type};

use super::Move;
use super::modules::ModulePath;
use super::pieces::Moved;
use super::plan::Planner;
use crate::answer::Outcome;
use crate::context::Context;
use crate::edit::draft::{Draft, Layer, Part};
use crate::edit::items::last_token;
use crate::lexed::Lexed;
use crate::names::entity::{Entity, field};
use crate::traced::Spot;
use crate::views::survey::Sought;
use crate::written::items::WrittenItem;

/// Where something is visible, or must be.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Scope {
    Public,
    Within(ModulePath),
}

/// By the place of each one's written visibility, or of the place for one.
#[derive(Default)]
pub(super) struct Visibilities(BTreeMap<Spot, Declared>);

struct Declared {
    length: u32,
    /// Where it will be declared.
    module: ModulePath,
    /// What its text will mean there. None if that is an error, as `pub(super)` is in a crate's root.
    written: Option<Scope>,
    needed: Scope,
}

impl Scope {
    pub fn covers(&self, other: &Scope) -> bool {
        match (self, other) {
            (Scope::Public, _) => true,
            (Scope::Within(ours), Scope::Within(theirs)) => ours.contains(theirs),
            (Scope::Within(_), Scope::Public) => false,
        }
    }

    pub fn or(&self, other: &Scope) -> Scope {
        match (self, other) {
            (Scope::Within(ours), Scope::Within(theirs)) => {
                ours.around_both(theirs).map_or(Scope::Public, Scope::Within)
            }
            _ => Scope::Public,
        }
    }

    /// As an item of `module` writes it, with a space after it unless it is empty.
    pub fn spelled(&self, module: &ModulePath) -> String {
        match self {
            Scope::Public => "pub ".to_owned(),
            Scope::Within(scope) if scope == module => String::new(),
            Scope::Within(scope) if scope.names.is_empty() => "pub(crate) ".to_owned(),
            Scope::Within(scope) if Some(scope) == module.parent().as_ref() => "pub(super) ".to_owned(),
            Scope::Within(scope) => format!("pub(in crate::{}) ", spell_path(&scope.names, Edition::E2024)),
        }
    }

    pub fn of(db: &dyn Db, moved: &Moved<'_>, visibility: Visibility) -> Scope {
        match visibility {
            Visibility::Public => Scope::Public,
            Visibility::Within(module) => Scope::Within(moved.module_after(db, module)),
        }
    }
}

impl Visibilities {
    pub fn add_to(&self, draft: &mut Draft) {
        for (spot, declared) in self.0.iter().filter(|(_, it)| it.written.as_ref() != Some(&it.needed)) {
            let text = declared.needed.spelled(&declared.module);
            match declared.length {
                0 => draft.insert(spot, Layer::Attached, vec![Part::Text(text)]),
                length => draft.replace(spot, length, text),
            }
        }
    }
}

impl Planner<'_> {
    /// What is widened takes the types of its interface along.
    pub fn demand(&mut self, entity: Entity, user: &Scope) {
        let Some((spot, new)) = Declared::of(self, entity) else { return };
        let declared = self.plan.visibilities.0.entry(spot).or_insert(new);
        if declared.needed.covers(user) {
            return;
        }
        declared.needed = declared.needed.or(user);
        let needed = declared.needed.clone();
        interface(self.db, entity).into_iter().for_each(|def| self.demand(Entity::Def(def), &needed));
    }

    /// A constructor, and a `..` in a struct's expression, use every field.
    pub fn demand_fields(&mut self, owner: DefId, user: &Scope) {
        if matches!(def_info(self.db, owner).kind, DefKind::Struct(_)) {
            fields(self.db, owner).list.iter().for_each(|it| self.demand(Entity::Field { owner, name: it.name }, user));
        }
    }
}

impl Declared {
    /// None for what is public, has no visibility of its own, or has none that can be edited.
    fn of(planner: &mut Planner<'_>, entity: Entity) -> Option<(Spot, Declared)> {
        let (db, def) = (planner.db, entity.item()?);
        let visibility =
            own_visibility(db, entity).filter(|it| *it != Visibility::Public && db.graph()[def.krate].is_editable())?;
        let name = match def_info(db, def).kind {
            DefKind::Module => last_token(db, def)?,
            _ => written(db, entity.name_span(db)?).filter(|it| !it.in_definition)?.range,
        };
        let lexed = planner.lexed(name.file);
        let start = visibility_start(db, &lexed, entity, name.start)?;
        let (form, count) = read_visibility(&lexed.tokens[start..]);
        let (module, moved) = (planner.moved.parent_after(db, def), &planner.moved);
        let written = match form {
            _ if !moved.has(db, def) => Some(Scope::of(db, moved, visibility)),
            WrittenVisibility::Within(path) => match path.first() {
                Some(&(sym::SELF | sym::SUPER)) => path
                    .iter()
                    .filter(|it| **it == sym::SUPER)
                    .try_fold(module.clone(), |at, _| at.parent())
                    .map(Scope::Within),
                _ => Some(module.up_to(0).below(path.strip_prefix(&[sym::CRATE]).unwrap_or(&path)))
                    .filter(|it| it.contains(&module))
                    .map(Scope::Within),
            },
            _ => Some(Scope::Within(module.clone())),
        };
        let spot = Spot::of(db, name).at(lexed.tokens[start].start);
        let needed = written.clone().unwrap_or_else(|| Scope::Within(module.clone()));
        Some((
            spot.clone(),
            Declared { length: lexed.tokens.get(start + count)?.start - spot.offset, module, written, needed },
        ))
    }
}

/// The token at which a declaration's visibility starts, or would.
fn visibility_start(db: &dyn Db, lexed: &Lexed, entity: Entity, name: u32) -> Option<usize> {
    let edition = db.graph()[entity.item()?.krate].edition;
    let is_it =
        |item: &WrittenItem<'_>| item.anchor() == name || item.kind == ItemKind::Module && item.range().end == name + 1;
    if let Some(item) = WrittenItem::around(db, lexed.file, edition, name).pop().filter(is_it) {
        return lexed.token_at(item.base + item.head().first()?.start);
    }
    let at = lexed.token_at(name)?;
    let restriction = at.checked_sub(1).filter(|_| lexed.is_kind(at, -1, TokenKind::Close(Delimiter::Paren)));
    let after_keyword = restriction.and_then(|close| lexed.groups_around(close).next()).unwrap_or(at);
    Some(if lexed.word_beside(after_keyword, -1) == "pub" { after_keyword - 1 } else { at })
}

/// A variant, its fields, and the members of a trait or of its impls have none.
pub(super) fn own_visibility(db: &dyn Db, entity: Entity) -> Option<Visibility> {
    match entity {
        Entity::Field { owner, name } if !matches!(def_info(db, owner).kind, DefKind::Variant(_)) => {
            fields(db, owner).list.iter().find(|it| it.name == name).map(|it| it.visibility)
        }
        Entity::Def(def) => {
            let (info, parent) = (def_info(db, def), def_info(db, def_info(db, def).parent?));
            let has_one = parent.kind == DefKind::Module
                || parent.kind == DefKind::Impl && !parent.flags.contains(DefFlags::TRAIT_IMPL);
            (has_one && info.kind.is_nameable() && !matches!(info.kind, DefKind::Macro(_))).then_some(info.visibility)
        }
        _ => None,
    }
}

/// The types and traits that whoever sees a thing must see too.
fn interface(db: &dyn Db, entity: Entity) -> Vec<DefId> {
    let Some(def) = entity.item() else { return Vec::new() };
    let named = |def: DefId, is_wanted: &dyn Fn(NodeSpan) -> bool| {
        let signature = resolved_signature(db, def);
        let paths = signature.code.paths.iter().filter(|(_, path)| is_wanted(path.span));
        let is_type = |def: &DefId| {
            matches!(
                def_info(db, *def).kind,
                DefKind::Struct(_) | DefKind::Enum | DefKind::Union | DefKind::Trait | DefKind::TypeAlias
            )
        };
        paths.filter_map(|(id, _)| signature.path(id).segments.last()?.def()).filter(is_type).collect::<Vec<_>>()
    };
    let is_in =
        |part: NodeSpan, span: NodeSpan| part.expansion == span.expansion && part.range.contains(span.range.start);
    if let Entity::Field { owner, name } = entity {
        return field(db, owner, name)
            .map(|(_, field)| named(owner, &|span| is_in(field.span, span)))
            .unwrap_or_default();
    }
    let own_fields =
        if let Shape::Struct(fields) = &resolved_signature(db, def).code.shape { &fields.list[..] } else { &[] };
    let mut found = named(def, &|span| {
        own_fields.iter().all(|it| it.visibility != WrittenVisibility::Private || !is_in(it.span, span))
    });
    let holders = match def_info(db, def).kind {
        DefKind::Trait => vec![def],
        DefKind::Struct(_) | DefKind::Enum | DefKind::Union => impls_of_type(db, def.krate, def).list.clone(),
        _ => Vec::new(),
    };
    let inside = holders.iter().flat_map(|holder| &members(db, *holder).list);
    found.extend(
        inside.filter(|it| holders == [def] || it.kind == DefKind::TypeAlias).flat_map(|it| named(it.def, &|_| true)),
    );
    found
}

/// The moved declarations whose users have to be found, beside the targets: those that are visible in less than the
/// whole crate afterwards, and the members of a trait, which is used without being named.
pub(super) fn at_risk(context: Context<'_>, whole: &Move, moved: &Moved<'_>) -> Outcome<Vec<(Spot, Sought)>> {
    let (db, mut found) = (context.db, Vec::new());
    let is_local = |def: DefId| ancestors(db, def).any(|it| def_info(db, it).kind == DefKind::Block);
    let is_target = |entity: Entity| whole.targets.iter().any(|it| it.sought.subject.is(db, entity));
    for def in moved.defs.iter().copied().filter(|def| !is_local(*def)) {
        let own = matches!(def_info(db, def).kind, DefKind::Struct(_) | DefKind::Union).then(|| &fields(db, def).list);
        let entities =
            own.into_iter().flatten().map(|it| Entity::Field { owner: def, name: it.name }).chain([Entity::Def(def)]);
        for entity in entities.filter(|entity| !is_target(*entity)) {
            let leaves_crate = ModulePath::of(db, def).root != whole.destination.path.root;
            let is_at_risk = match own_visibility(db, entity) {
                Some(Visibility::Within(scope)) => {
                    !moved.has(db, scope) && (leaves_crate || !is_written_for_crate(db, entity))
                }
                Some(Visibility::Public) => false,
                None => def_info(db, def)
                    .parent
                    .is_some_and(|it| def_info(db, it).kind == DefKind::Trait && is_target(Entity::Def(it))),
            };
            if let Some(place) = entity.place(db).filter(|_| is_at_risk) {
                found.push((Spot::of(db, place), Sought::new(context, entity, false)?));
            }
        }
    }
    Ok(found)
}

/// Whether it says `pub(crate)`, which means the same in any module.
fn is_written_for_crate(db: &dyn Db, entity: Entity) -> bool {
    let written = match entity {
        Entity::Field { owner, name } => field(db, owner, name).map(|(_, field)| &field.visibility),
        _ => entity.item().and_then(|def| item_of(db, def)).map(|item| &item.outline(db).visibility),
    };
    matches!(written, Some(WrittenVisibility::Within(path)) if **path == [sym::CRATE])
}

/// Whether a name builds or matches a struct in a way that takes all its fields.
pub(super) fn takes_all_fields(db: &dyn Db, body: DefId, path: PathId, def: DefId) -> bool {
    let (code, is_tuple) =
        (&resolved_body(db, body).code, def_info(db, def).kind == DefKind::Struct(FieldStyle::Tuple));
    let in_expression = code.exprs.iter().any(|(_, expr)| match &expr.kind {
        ExprKind::Path(own) => *own == path && is_tuple,
        ExprKind::Record(record) => record.path == path && record.base.is_some(),
        _ => false,
    });
    in_expression
        || is_tuple
            && code.pats.iter().any(|(_, it)| matches!(it.kind, PatKind::TupleStruct { path: own, .. } if own == path))
}
