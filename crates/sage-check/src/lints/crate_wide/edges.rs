//! What an item's code uses, and what its signature shows.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::*;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Meaning, def_info};
use sage_syntax::Symbol;
use sage_types::{
    Head, Target, Ty, declared_type, fields, implemented_trait, predicates_with_lifetimes, signature_with_lifetimes,
};

use super::usage::{Key, NameHash, Relation};
use crate::Subject;

/// The edges of one node, while they are gathered.
pub(super) struct Edges<'db> {
    db: &'db dyn Db,
    owner: DefId,
    list: Vec<(Relation, Key)>,
}

impl<'db> Edges<'db> {
    pub fn new(db: &'db dyn Db, owner: DefId) -> Edges<'db> {
        Edges { db, owner, list: Vec::new() }
    }

    pub fn add(&mut self, relation: Relation, def: DefId) {
        if def.krate == self.owner.krate {
            self.list.push((relation, def.into()));
        } else if self.db.can_change(def.krate) && relation != Relation::Shows {
            self.list.push((Relation::Names(def.krate), def.into()));
        }
    }

    pub fn add_key(&mut self, relation: Relation, key: Key) {
        self.list.push((relation, key));
    }

    pub fn add_field(&mut self, owner: DefId, index: usize) {
        if owner.krate == self.owner.krate {
            self.list.push((Relation::Uses, Key::of_field(owner, index)));
        }
    }

    pub fn add_all_fields(&mut self, owner: DefId) {
        (0..fields(self.db, owner).list.len()).for_each(|index| self.add_field(owner, index));
    }

    /// The types and traits anywhere in the terms.
    pub fn add_types(&mut self, relation: Relation, types: impl IntoIterator<Item = Ty>) {
        own_definitions(self.db, self.owner, types).into_iter().for_each(|def| self.add(relation, def));
    }

    pub fn finish(mut self) -> Vec<(Relation, Key)> {
        self.list.sort_unstable();
        self.list.dedup();
        self.list
    }
}

/// Those of the crate of `owner`, in the order in which they first occur.
pub(super) fn own_definitions(db: &dyn Db, owner: DefId, types: impl IntoIterator<Item = Ty>) -> Vec<DefId> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<Ty> = types.into_iter().collect();
    pending.reverse();
    while let Some(ty) = pending.pop() {
        let def = match ty.head() {
            Head::Adt(def) | Head::Implements(def) => Some(def),
            Head::Projection(member) if member.krate == owner.krate => def_info(db, member).parent,
            _ => None,
        };
        found.extend(def.filter(|def| def.krate == owner.krate && !def.is_root()));
        pending.extend(ty.arguments().iter().rev().filter(|part| part.arguments().is_empty() || seen.insert(**part)));
    }
    found
}

/// The terms in an item's signature, without those of its fields: its types, and then its bounds.
pub(super) fn interface(Subject { db, def, code, resolved, typed }: Subject<'_>) -> [Vec<Ty>; 2] {
    let (mut types, mut bounds) = (Vec::new(), predicates_with_lifetimes(db, def).to_vec());
    for parameter in &code.generics.parameters {
        if let GenericParameterKind::Type { default: Some(default) } = parameter.kind {
            types.push(typed.written_type(default));
        }
    }
    let mut add_written = |written: &[Bound]| {
        for bound in written {
            let Bound::Trait { path, .. } = bound else { continue };
            let Some(trait_) = resolved.path(*path).segments.last().and_then(|last| last.def()) else { continue };
            let lists = code[*path].segments.iter().filter_map(|segment| segment.args.as_deref());
            let arguments = lists.flat_map(|list| {
                let types =
                    list.args.iter().filter_map(|it| if let GenericArg::Type(ty) = it { Some(*ty) } else { None });
                types.chain(list.constraints.iter().filter_map(|constraint| constraint.equals))
            });
            bounds.push(Ty::implements(trait_, &arguments.map(|ty| typed.written_type(ty)).collect::<Vec<_>>()));
        }
    };
    match &code.shape {
        Shape::Function(_) => {
            let signature = signature_with_lifetimes(db, def);
            types.extend(signature.inputs.iter().chain([&signature.output]));
            types.extend(signature.opaques.iter().flat_map(|opaque| &opaque.bounds));
        }
        Shape::Constant { .. } => types.push(*declared_type(db, def)),
        Shape::TypeAlias { bounds, ty } => {
            add_written(bounds);
            types.extend(ty.map(|_| *declared_type(db, def)));
        }
        Shape::Trait { supertraits } => add_written(supertraits),
        Shape::Impl { .. } => types.extend(implemented_trait(db, def).or(Some(*declared_type(db, def)))),
        _ => {}
    }
    [types, bounds]
}

/// All that the code names. Gives the names of the methods and fields whose meaning could not be told.
pub(super) fn add_uses(subject: Subject<'_>, edges: &mut Edges<'_>) -> Vec<Symbol> {
    let Subject { db, def, code, resolved, typed } = subject;
    let is_variant =
        |def: DefId| def.krate == subject.def.krate && matches!(def_info(db, def).kind, DefKind::Variant(_));
    let mut unknown = Vec::new();
    for (id, path) in code.paths.iter() {
        let meanings = &resolved.path(id).segments;
        for (position, meaning) in meanings.iter().enumerate() {
            match *meaning {
                // A module, or the enum before a variant.
                Meaning::Def(named) if position + 1 < meanings.len() => edges.add(Relation::Mentions, named),
                Meaning::Def(named) if is_variant(named) => edges.add(Relation::Mentions, named),
                Meaning::Def(named) | Meaning::SelfType(named) => edges.add(Relation::Uses, named),
                _ => {}
            }
        }
        for segment in path.segments.iter().skip(meanings.len()) {
            match typed.target(segment.name.span) {
                Some(Target::Item(item)) if is_variant(item.def) => edges.add(Relation::Mentions, item.def),
                Some(Target::Item(item)) => edges.add(Relation::Uses, item.def),
                _ => unknown.push(segment.name.symbol),
            }
        }
    }
    if code.types.iter().any(|(_, ty)| ty.kind == TypeKind::ImplicitSelf) {
        def_info(db, def).parent.into_iter().for_each(|parent| edges.add(Relation::Uses, parent));
    }
    let guarded = std::cell::LazyCell::new(|| arms_by_variant(subject));
    for (id, expr) in code.exprs.iter() {
        let mut add_member = |name: Name| match typed.target(name.span) {
            Some(Target::Item(item)) => edges.add(Relation::Uses, item.def),
            Some(Target::Field(field)) => edges.add_field(field.owner, field.index as usize),
            Some(Target::TupleField) => {}
            Some(Target::Missing) | None => unknown.push(name.symbol),
        };
        let path = match &expr.kind {
            ExprKind::Path(path) => *path,
            ExprKind::Record(record) => {
                let is_union = typed.path(record.path).is_some_and(|owner| def_info(db, owner).kind == DefKind::Union);
                if is_union && typed.path(record.path).is_some_and(|owner| fields(db, owner).list.len() > 1) {
                    record.fields.iter().for_each(|field| add_member(field.name));
                }
                record.path
            }
            ExprKind::MethodCall(call) => {
                add_member(call.name);
                continue;
            }
            ExprKind::Assign { operator: None, target, .. } => {
                add_destructured(subject, *target, edges);
                continue;
            }
            ExprKind::Field { name, .. } => {
                add_member(*name);
                continue;
            }
            ExprKind::OffsetOf { fields, .. } => {
                fields.iter().copied().for_each(&mut add_member);
                continue;
            }
            _ => continue,
        };
        let named = typed.path(path).or_else(|| resolved.path(path).segments.last()?.def());
        if let Some(variant) = named.filter(|named| is_variant(*named)) {
            let is_guarded = guarded.get(&variant).is_some_and(|arms| {
                arms[..arms.partition_point(|arm| arm.start <= id.index())]
                    .last()
                    .is_some_and(|arm| arm.contains(&id.index()))
            });
            edges.add(Relation::Uses, def_info(db, variant).parent.filter(|_| is_guarded).unwrap_or(variant));
        }
    }
    code.pats.iter().for_each(|(id, _)| add_pattern(subject, id, edges, &mut unknown));
    if typed.unchecked.is_empty() && typed.diagnostics.is_empty() {
        unknown.clear();
    }
    unknown.iter().for_each(|name| edges.add_key(Relation::UsesName, NameHash::of(*name).key()));
    unknown
}

/// The left side of an assignment may take a value apart, and then reads the fields that it does not pass over.
fn add_destructured(subject @ Subject { db, code, typed, .. }: Subject<'_>, target: ExprId, edges: &mut Edges<'_>) {
    match &code[target].kind {
        ExprKind::Record(record) if let Some(owner) = typed.path(record.path) => {
            let read = record.fields.iter().filter(|field| code[field.value].kind != ExprKind::Underscore);
            read.filter_map(|field| fields(db, owner).position(field.name.symbol))
                .for_each(|it| edges.add_field(owner, it));
        }
        ExprKind::Call { callee, .. } if let Head::Function(owner) = typed.expr(*callee).head() => {
            edges.add_all_fields(owner)
        }
        ExprKind::Paren(_) | ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::Macro { .. } => {}
        _ => return,
    }
    code[target].kind.for_each_child(|part| add_destructured(subject, part, edges));
}

/// A pattern uses the type and the fields that it looks at, and a constant that it names, but no variant.
fn add_pattern(subject: Subject<'_>, id: PatId, edges: &mut Edges<'_>, unknown: &mut Vec<Symbol>) {
    let Subject { db, code, resolved, typed, .. } = subject;
    let is_read = |pattern: PatId| !matches!(code[pattern].kind, PatKind::Wildcard | PatKind::Rest);
    match &code[id].kind {
        PatKind::Ident { .. } => match resolved.bindings.get(&id) {
            Some(&Meaning::Def(named)) if matches!(def_info(db, named).kind, DefKind::Variant(_)) => {
                edges.add(Relation::Mentions, named)
            }
            Some(&Meaning::Def(named)) => edges.add(Relation::Uses, named),
            _ => return,
        },
        PatKind::Path(_) => {}
        PatKind::TupleStruct { path, fields: written } => {
            let Some(owner) = typed.path(*path) else {
                return unknown.extend((0..written.len()).map(|index| Symbol::new(&index.to_string())));
            };
            let (count, rest) = (fields(db, owner).list.len(), code.rest_position(written).unwrap_or(written.len()));
            for (position, _) in written.iter().enumerate().filter(|(_, field)| is_read(**field)) {
                edges.add_field(
                    owner,
                    if position < rest { position } else { (count + position).saturating_sub(written.len()) },
                );
            }
        }
        PatKind::Record { path, fields: written, .. } => {
            for field in written.iter().filter(|field| is_read(field.pattern)) {
                let position = |owner| Some((owner, fields(db, owner).position(field.name.symbol)?));
                match typed.path(*path).and_then(position) {
                    Some((owner, index)) => edges.add_field(owner, index),
                    None => unknown.push(field.name.symbol),
                }
            }
        }
        _ => return,
    }
    if let Head::Adt(adt) = typed.pat(id).head() {
        edges.add(Relation::Uses, adt);
    }
}

/// For each variant, the indices of the expressions in the arms whose patterns need it. The ranges are sorted and
/// apart. A variant that is built only there can never have been built for the first time.
fn arms_by_variant(Subject { db, code, resolved, .. }: Subject<'_>) -> FxHashMap<DefId, Vec<std::ops::Range<usize>>> {
    let mut found = FxHashMap::<DefId, Vec<std::ops::Range<usize>>>::default();
    for (_, expr) in code.exprs.iter() {
        let ExprKind::Match { scrutinee, arms } = &expr.kind else { continue };
        // An expression is stored after all that is in it.
        let mut start = scrutinee.index() + 1;
        for arm in arms {
            let (mut pending, end) = (vec![arm.pattern], arm.body.index() + 1);
            while let Some(id) = pending.pop() {
                let named = match &code[id].kind {
                    PatKind::Or(_) => continue,
                    PatKind::Path(path) | PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } => {
                        resolved.path(*path).segments.last()
                    }
                    _ => resolved.bindings.get(&id),
                };
                if let Some(&Meaning::Def(variant)) = named
                    && matches!(def_info(db, variant).kind, DefKind::Variant(_))
                {
                    found.entry(variant).or_default().push(start..end);
                }
                code[id].kind.for_each_child(|inner| pending.push(inner));
            }
            start = end;
        }
    }
    for arms in found.values_mut() {
        arms.sort_unstable_by_key(|arm| (arm.start, std::cmp::Reverse(arm.end)));
        arms.dedup_by(|inner, outer| inner.end <= outer.end);
    }
    found
}

/// Whether the item is a member of an impl of a trait.
pub(super) fn is_in_trait_impl(db: &dyn Db, def: DefId) -> bool {
    def_info(db, def).parent.is_some_and(|parent| def_info(db, parent).flags.contains(DefFlags::TRAIT_IMPL))
}
