//! Every name in an item's code, and the part that it plays there. Listing them infers no types.

use sage_ir::code::{
    Bound, Code, ExprId, ExprKind, GenericArg, Name, NodeSpan, PatId, PatKind, PathId, Shape, TypeKind,
};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefKind, GenericId, LifetimeOrLabel, Resolved, def_info, item_span, name_span, proc_macro_for, resolved_body,
    resolved_signature,
};
use sage_syntax::sym;

use super::entity::Entity;

/// A name in `resolved_body(body)`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Occurrence {
    pub body: DefId,
    pub name: Name,
    pub role: Role,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Of an item, variant, field, generic parameter or label. A variable's is a `Binding`.
    Declaration(Entity),
    /// A use of a lifetime or a label, or any parameter in a `use<…>`.
    LifetimeOrLabel(LifetimeOrLabel),
    /// An identifier pattern: a new variable, or a constant.
    Binding(PatId),
    Segment {
        path: PathId,
        index: usize,
    },
    /// The name after `as`, in an import of this path.
    Alias(PathId),
    /// The `Item` of `Iterator<Item = T>`, among the arguments of this path's last segment.
    Constraint(PathId),
    /// The name in this method call.
    Method(ExprId),
    /// The name in this field access or `offset_of!`.
    Field(ExprId),
    /// A field's name in this record expression.
    FieldInit(ExprId),
    /// A field's name in this record pattern.
    FieldPattern(PatId),
}

/// In no order of position, but a shorthand field comes before the variable that shares its span.
pub(crate) fn occurrences(db: &dyn Db, body: DefId) -> Vec<Occurrence> {
    occurrences_where(db, body, &|_| true)
}

pub(crate) fn occurrences_where(db: &dyn Db, body: DefId, is_wanted: &dyn Fn(Name) -> bool) -> Vec<Occurrence> {
    let resolved = resolved_body(db, body);
    let mut list = List { body, is_wanted, found: Vec::new() };
    if !matches!(def_info(db, body).kind, DefKind::Use | DefKind::ExternCrate | DefKind::MacroCall | DefKind::Inactive)
    {
        list.proc_macro(db, &resolved.code);
        list.declarations(&resolved.code);
    }
    list.expressions(&resolved.code);
    list.patterns(&resolved.code);
    list.paths(&resolved.code);
    list.lifetimes_and_labels(resolved);
    list.captured_parameters(db, &resolved.code);
    list.found
}

/// The labels that the code declares.
pub(crate) fn labels(code: &Code) -> impl Iterator<Item = Name> {
    code.exprs.iter().filter_map(|(_, expr)| match &expr.kind {
        ExprKind::Loop { label, .. } | ExprKind::While { label, .. } | ExprKind::For { label, .. } => {
            label.as_deref().copied()
        }
        ExprKind::Block(block) => block.label,
        _ => None,
    })
}

struct List<'a> {
    body: DefId,
    is_wanted: &'a dyn Fn(Name) -> bool,
    found: Vec<Occurrence>,
}

impl List<'_> {
    fn push(&mut self, name: Name, role: Role) {
        if (self.is_wanted)(name) {
            self.found.push(Occurrence { body: self.body, name, role });
        }
    }

    /// It comes before its function, which often has the same token for a name.
    fn proc_macro(&mut self, db: &dyn Db, code: &Code) -> Option<()> {
        let (def, function) = (proc_macro_for(db, self.body)?, code.name?);
        let (name, item) = (name_span(db, def)?, item_span(db, self.body)?);
        let span = NodeSpan { range: (name.start - item.start..name.end - item.start).into(), ..function.span };
        self.push(Name { symbol: def_info(db, def).name, span, ..function }, Role::Declaration(Entity::Def(def)));
        Some(())
    }

    fn declarations(&mut self, code: &Code) {
        let owner = self.body;
        if let Some(name) = code.name {
            self.push(name, Role::Declaration(Entity::Def(owner)));
        }
        for (parameter, index) in code.generics.parameters.iter().zip(0..) {
            self.push(parameter.name, Role::Declaration(Entity::Generic(GenericId { owner, index })));
        }
        match &code.shape {
            Shape::Struct(fields) => self.fields(owner, fields),
            Shape::Enum(variants) => {
                for variant in variants {
                    self.push(variant.name, Role::Declaration(Entity::Def(owner.child(variant.key))));
                    self.fields(owner.child(variant.key), &variant.fields);
                }
            }
            _ => {}
        }
    }

    /// A tuple's fields have no names in the text.
    fn fields(&mut self, owner: DefId, fields: &sage_ir::code::Fields) {
        for field in fields.list.iter().filter(|_| fields.style == sage_ir::code::FieldStyle::Record) {
            self.push(field.name, Role::Declaration(Entity::Field { owner, name: field.name.symbol }));
        }
    }

    fn expressions(&mut self, code: &Code) {
        for (id, expr) in code.exprs.iter() {
            match &expr.kind {
                ExprKind::MethodCall(call) => self.push(call.name, Role::Method(id)),
                ExprKind::Field { name, .. } => self.push(*name, Role::Field(id)),
                ExprKind::Record(record) => {
                    record.fields.iter().for_each(|field| self.push(field.name, Role::FieldInit(id)));
                }
                ExprKind::OffsetOf { fields, .. } => fields.iter().for_each(|name| self.push(*name, Role::Field(id))),
                _ => {}
            }
        }
    }

    fn patterns(&mut self, code: &Code) {
        for (id, pattern) in code.pats.iter() {
            if let PatKind::Record { fields, .. } = &pattern.kind {
                fields.iter().for_each(|field| self.push(field.name, Role::FieldPattern(id)));
            }
        }
        for (id, pattern) in code.pats.iter() {
            if let PatKind::Ident { name, .. } = pattern.kind {
                self.push(name, Role::Binding(id));
            }
        }
    }

    fn paths(&mut self, code: &Code) {
        for (path, data) in code.paths.iter() {
            for (index, segment) in data.segments.iter().enumerate() {
                self.push(segment.name, Role::Segment { path, index });
                for args in segment.args.iter().filter(|args| !args.parenthesized) {
                    args.constraints.iter().for_each(|constraint| self.push(constraint.name, Role::Constraint(path)));
                }
            }
        }
        if let Shape::Imports(imports) = &code.shape {
            for import in imports {
                if let Some(alias) = import.alias.filter(|alias| alias.symbol != sym::UNDERSCORE) {
                    self.push(alias, Role::Alias(import.path));
                }
            }
        }
    }

    fn lifetimes_and_labels(&mut self, resolved: &Resolved) {
        let code = &resolved.code;
        for name in labels(code).chain(binders(code)) {
            self.push(
                name,
                Role::Declaration(Entity::LifetimeOrLabel { body: self.body, name: name.symbol, span: name.span }),
            );
        }
        resolved
            .lifetimes_and_labels
            .iter()
            .for_each(|(name, declared)| self.push(*name, Role::LifetimeOrLabel(*declared)));
    }

    fn captured_parameters(&mut self, db: &dyn Db, code: &Code) {
        let bounds =
            code.types.iter().filter_map(|(_, ty)| if let TypeKind::Impl(it) = &ty.kind { Some(it) } else { None });
        for bound in bounds.flatten() {
            let Bound::Captures(captures) = bound else { continue };
            for name in &captures.parameters {
                let declared_by = |owner: DefId| {
                    let parameters = &resolved_signature(db, owner).code.generics.parameters;
                    let index = parameters.iter().position(|it| it.name.symbol == name.symbol)?;
                    Some(GenericId { owner, index: index as u32 })
                };
                if let Some(id) = declared_by(self.body).or_else(|| declared_by(def_info(db, self.body).parent?)) {
                    self.push(*name, Role::LifetimeOrLabel(LifetimeOrLabel::Generic(id)));
                }
            }
        }
    }
}

/// The lifetimes that a `for<…>` declares.
fn binders(code: &Code) -> Vec<Name> {
    let mut names = Vec::new();
    let mut bounds: Vec<&Bound> = code.generics.parameters.iter().flat_map(|parameter| &parameter.bounds).collect();
    for predicate in code.generics.predicates.iter().filter(|each| matches!(each.subject, GenericArg::Type(_))) {
        names.extend(&predicate.binder);
        bounds.extend(&predicate.bounds);
    }
    if let Shape::Trait { supertraits: own } | Shape::TypeAlias { bounds: own, .. } = &code.shape {
        bounds.extend(own);
    }
    for (_, ty) in code.types.iter() {
        match &ty.kind {
            TypeKind::Function(function) => names.extend(&function.binder),
            TypeKind::Dyn(own) | TypeKind::Impl(own) => bounds.extend(own),
            _ => {}
        }
    }
    for (_, expr) in code.exprs.iter() {
        if let ExprKind::Closure(closure) = &expr.kind {
            names.extend(&closure.binder);
        }
    }
    for bound in bounds {
        if let Bound::Trait { binder, .. } = bound {
            names.extend(binder);
        }
    }
    names
}
