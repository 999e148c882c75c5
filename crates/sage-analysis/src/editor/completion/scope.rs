//! The names that can stand alone at a place.

use sage_ir::code::{ExprId, ExprKind, GenericParameterKind, NodeSpan, PatId, PatKind, Shape, StatementKind};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefKind, GenericId, Located, Lookup, Meaning, Namespace, Resolved, crate_defs, def_info, enclosing_scope,
    lookup_lexical, module_entries, resolved_signature, std_item,
};
use sage_syntax::Symbol;
use sage_types::{display, infer};

use super::Offer;
use crate::editor::hints::encloses;
use crate::names::entity::Entity;

const PRIMITIVES: &str = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
const PATH_KEYWORDS: &str = "crate self super";
const TYPE_KEYWORDS: &str = "dyn fn impl";
const VALUE_KEYWORDS: &str = "async break continue else false for if let loop match move return true unsafe while";
const ITEM_KEYWORDS: &str = "async const enum fn impl mod pub static struct trait type unsafe use";

#[derive(Copy, Clone, PartialEq)]
pub(super) enum Wanted {
    Anything,
    Value,
    Type,
    Pattern,
    /// The start of a `use` path.
    Import,
}

impl Wanted {
    /// A module or a type may be the start of a path to anything.
    pub fn admits(self, kind: DefKind) -> bool {
        match kind {
            DefKind::Function | DefKind::Static => matches!(self, Wanted::Anything | Wanted::Value),
            DefKind::Const | DefKind::Variant(_) => !matches!(self, Wanted::Type | Wanted::Import),
            DefKind::Macro(kind) => {
                kind == sage_ir::host::MacroKind::Bang && matches!(self, Wanted::Anything | Wanted::Value)
            }
            DefKind::Module | DefKind::Enum => true,
            _ => self != Wanted::Import,
        }
    }
}

/// The module or block in which names at the place are looked up first.
pub(super) fn innermost(db: &dyn Db, resolved: &Resolved, place: Located) -> DefId {
    if def_info(db, place.def).kind == DefKind::Module {
        return place.def;
    }
    let cursor = Cursor::new(resolved, place);
    let blocks = resolved.code.exprs.iter().filter_map(|(_, expr)| match &expr.kind {
        ExprKind::Block(block) => Some((cursor.nearness(expr.span)?, block.scope?)),
        _ => None,
    });
    blocks.min_by_key(|(nearness, _)| *nearness).map_or(resolved.scope, |(_, scope)| scope)
}

impl Offer<'_> {
    pub(super) fn in_scope(&mut self, wanted: Wanted) {
        if matches!(wanted, Wanted::Anything | Wanted::Value) {
            self.variables();
        }
        if wanted != Wanted::Import {
            self.generic_parameters();
        }
        self.items(wanted);
        let keywords: &[&str] = match wanted {
            Wanted::Anything => &[ITEM_KEYWORDS],
            Wanted::Value => &[VALUE_KEYWORDS, ITEM_KEYWORDS],
            Wanted::Type => &[TYPE_KEYWORDS],
            Wanted::Pattern | Wanted::Import => &[],
        };
        for keyword in keywords.iter().chain([&PATH_KEYWORDS]).flat_map(|list| list.split(' ')) {
            self.push(keyword.to_owned(), None);
        }
        if wanted != Wanted::Import {
            self.unimported_items(wanted);
        }
    }

    fn variables(&mut self) {
        let (db, body, code) = (self.context.db, self.place.def, &self.resolved.code);
        let patterns = Cursor::new(self.resolved, self.place).patterns();
        let all: Vec<_> = code.pats.iter().collect();
        // The last declared shadows the others.
        for (id, pattern) in all.into_iter().rev() {
            if let PatKind::Ident { name, .. } = pattern.kind
                && name.mark == sage_syntax::Mark::default()
                && self.resolved.bindings.get(&id).is_none_or(|meaning| matches!(meaning, Meaning::Local(_)))
                && patterns.iter().any(|outer| encloses(code[*outer].span, pattern.span))
            {
                self.add(name.symbol, Entity::Local { body, pattern: id }, display(db, body, infer(db, body).pat(id)));
            }
        }
    }

    fn generic_parameters(&mut self) {
        let (db, def) = (self.context.db, self.place.def);
        let has_self = |def: &DefId| matches!(def_info(db, *def).kind, DefKind::Impl | DefKind::Trait);
        for owner in [Some(def), def_info(db, def).parent.filter(has_self)].into_iter().flatten() {
            for (parameter, index) in resolved_signature(db, owner).code.generics.parameters.iter().zip(0..) {
                if !matches!(parameter.kind, GenericParameterKind::Lifetime) {
                    self.add(parameter.name.symbol, Entity::Generic(GenericId { owner, index }), String::new());
                }
            }
            if has_self(&owner) {
                self.push("Self".to_owned(), None);
            }
        }
    }

    /// Names are gathered from wherever they may come, and name resolution says what each means here.
    fn items(&mut self, wanted: Wanted) {
        let (db, krate) = (self.context.db, &self.context.db.graph()[self.scope.krate]);
        let is_block = |scope: &DefId| def_info(db, *scope).kind == DefKind::Block;
        let scopes =
            std::iter::successors(Some(self.scope), |scope| is_block(scope).then(|| enclosing_scope(db, *scope)));
        let library = [&["std", "prelude", "rust_2024"][..], &["core", "prelude", "rust_2024"], &["std"]];
        let sources = scopes.chain(library.into_iter().filter_map(|path| std_item(db, krate.id, path)));
        let entries = sources.flat_map(|source| module_entries(db, source).list).map(|(name, space, _)| (name, space));
        let crates = krate.dependencies.iter().map(|dependency| dependency.name);
        let others = crates.chain(PRIMITIVES.split(' ').map(Symbol::new)).map(|name| (name, Namespace::Type));
        for (name, namespace) in entries.chain(others) {
            let Lookup::Found(binding) = lookup_lexical(db, self.scope, name, namespace) else { continue };
            match binding.meaning {
                Meaning::Def(def) if wanted.admits(def_info(db, def).kind) => _ = self.add_def(name, def),
                Meaning::Primitive(primitive) if wanted != Wanted::Import => {
                    self.add(name, Entity::Primitive(primitive), String::new());
                }
                _ => {}
            }
        }
        // A `macro_rules!` is in no module's list. Those of modules are all offered, wherever their text stands.
        for &def in crate_defs(db, krate.id).iter() {
            let info = def_info(db, def);
            if matches!(info.kind, DefKind::Macro(_)) && wanted.admits(info.kind) {
                self.add_def(info.name, def);
            }
        }
    }
}

/// A place in an item's code, and for one in a macro's output the place of each call around it.
struct Cursor<'db> {
    resolved: &'db Resolved,
    places: Vec<Located>,
}

impl<'db> Cursor<'db> {
    fn new(resolved: &'db Resolved, place: Located) -> Cursor<'db> {
        let call = |place: &Located| {
            let span = resolved.code[place.expansion?].span;
            Some(Located { expansion: span.expansion, offset: span.range.start, ..*place })
        };
        Cursor { resolved, places: std::iter::successors(Some(place), call).collect() }
    }

    /// Of two spans around the cursor, the inner has the smaller.
    fn nearness(&self, span: NodeSpan) -> Option<(usize, u32)> {
        let depth = self.places.iter().position(|place| crate::names::position::holds(span, *place))?;
        Some((depth, span.range.width()))
    }

    fn is_in(&self, span: NodeSpan) -> bool {
        self.nearness(span).is_some()
    }

    fn is_after(&self, span: NodeSpan) -> bool {
        self.places.iter().any(|place| place.expansion == span.expansion && span.range.end <= place.offset)
    }

    /// The patterns whose variables are in scope.
    fn patterns(&self) -> Vec<PatId> {
        let (code, mut patterns) = (&self.resolved.code, Vec::new());
        if let Shape::Function(function) = &code.shape {
            patterns.extend(function.parameters.iter().map(|parameter| parameter.pattern));
        }
        let is_in = |expr: ExprId| self.is_in(code[expr].span);
        for (_, expr) in code.exprs.iter().filter(|(id, _)| is_in(*id)) {
            match &expr.kind {
                ExprKind::Block(block) => {
                    let earlier = block.statements.iter().filter(|statement| self.is_after(statement.span));
                    patterns.extend(earlier.filter_map(|statement| match statement.kind {
                        StatementKind::Let { pattern, .. } => Some(pattern),
                        _ => None,
                    }));
                }
                ExprKind::Match { arms, .. } => {
                    for arm in arms.iter().filter(|arm| self.is_in(arm.span)) {
                        patterns.push(arm.pattern);
                        arm.guard.into_iter().for_each(|guard| self.conditions(guard, &mut patterns));
                    }
                }
                ExprKind::Closure(closure) => patterns.extend(closure.parameters.iter().map(|each| each.pattern)),
                ExprKind::For { pattern, body, .. } if is_in(*body) => patterns.push(*pattern),
                ExprKind::If { condition, otherwise, .. } if !otherwise.is_some_and(is_in) => {
                    self.conditions(*condition, &mut patterns);
                }
                ExprKind::While { condition, .. } => self.conditions(*condition, &mut patterns),
                _ => {}
            }
        }
        patterns
    }

    fn conditions(&self, condition: ExprId, patterns: &mut Vec<PatId>) {
        let condition = &self.resolved.code[condition];
        match condition.kind {
            ExprKind::Let { pattern, .. } if self.is_after(condition.span) => patterns.push(pattern),
            ExprKind::Binary { left, right, .. } => {
                [left, right].into_iter().for_each(|side| self.conditions(side, patterns))
            }
            _ => {}
        }
    }
}
