//! What only types can tell of a name: which method, field or associated item it is, and its type where it stands.

use sage_ir::code::{ExprKind, PatId, PatKind, PathId, Shape, StatementKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, resolved_body};
use sage_types::{
    Annotations, Head, Instance, Target, Ty, display, display_signature, fields_with_lifetimes, infer,
    signature_with_lifetimes, type_with_lifetimes,
};

use super::entity::Entity;
use super::meaning::Named;
use super::occurrence::{Occurrence, Role};
use crate::answer::{Miss, Outcome};

/// A type, with the item whose generics it may mention.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Typed {
    pub ty: Ty,
    pub within: DefId,
}

impl Typed {
    pub fn shown(self, db: &dyn Db) -> String {
        let text = display(db, self.within, self.ty);
        match (self.closure(db), text.strip_prefix("impl Fn(")) {
            (Some(closure), Some(rest)) => format!("impl {}({rest}", closure.kind.name()),
            _ => text,
        }
    }

    /// None unless it is a closure or an async block whose captures are known.
    pub fn closure(self, db: &dyn Db) -> Option<&sage_mir::Closure> {
        let (Head::Closure(id) | Head::Future(id)) = self.ty.head() else { return None };
        sage_mir::closures(db, id.owner).get(id.index as usize)?.as_ref()
    }
}

pub(super) fn meaning(db: &dyn Db, occurrence: Occurrence) -> Outcome<Vec<Entity>> {
    let (body, name) = (occurrence.body, occurrence.name.symbol);
    match infer(db, body).target(occurrence.name.span) {
        Some(Target::Item(instance)) => Ok(instance.definitions(db, body).into_iter().map(Entity::Def).collect()),
        Some(Target::Field(field)) => Ok(vec![Entity::Field { owner: field.owner, name: field.name }]),
        Some(Target::TupleField) => Err(Miss::none("a tuple's field has no declaration")),
        Some(Target::Missing) => Err(Miss::none(match receiver(db, occurrence) {
            Some(receiver) => format!("`{}` has no `{name}` that can be used here", receiver.shown(db)),
            None => format!("`{name}` is not defined here"),
        })),
        None => Err(Miss::unknown(match (infer(db, body).limit, receiver(db, occurrence)) {
            (Some(limit), _) => format!("could not tell what `{name}` means: in this item, {limit}"),
            (_, Some(receiver)) if receiver.ty.is_unknown() => format!("the type before `.{name}` is not known"),
            (_, Some(receiver)) => format!("could not tell what `{name}` means on `{}`", receiver.shown(db)),
            (_, None) => format!("could not tell what `{name}` means: it depends on a type that is not known"),
        })),
    }
}

/// Whether the name is that of a trait's member, and the types settle which impl is used.
pub(crate) fn has_chosen_impl(db: &dyn Db, Occurrence { body, name, role }: Occurrence) -> bool {
    !matches!(role, Role::Declaration(_))
        && matches!(infer(db, body).target(name.span), Some(Target::Item(it)) if it.chosen_impl(db, body).is_some())
}

fn receiver(db: &dyn Db, occurrence: Occurrence) -> Option<Typed> {
    let (Role::Method(expr) | Role::Field(expr)) = occurrence.role else { return None };
    let receiver = match &resolved_body(db, occurrence.body).code[expr].kind {
        ExprKind::MethodCall(call) => call.receiver,
        ExprKind::Field { base, .. } => *base,
        _ => return None,
    };
    Some(Typed { ty: infer(db, occurrence.body).expr(receiver), within: occurrence.body })
}

/// Of a variable, a field, a constant or a static: where it is used, if the target reached it by a use.
pub(crate) fn type_of_value(db: &dyn Db, named: Named) -> Option<Typed> {
    let declared = match named.entity {
        Entity::Local { body, pattern } => {
            let ty = written_type(db, body, pattern).unwrap_or_else(|| infer(db, body).pat(pattern));
            return Some(Typed { ty, within: body });
        }
        Entity::Field { owner, name } => Typed {
            ty: fields_with_lifetimes(db, owner).list.iter().find(|field| field.name == name)?.ty,
            within: owner,
        },
        Entity::Def(def) if matches!(def_info(db, def).kind, DefKind::Const | DefKind::Static) => {
            Typed { ty: *type_with_lifetimes(db, def), within: def }
        }
        _ => return None,
    };
    let used =
        named.occurrence.and_then(|occurrence| Some(Typed { ty: type_at(db, occurrence)?, within: occurrence.body }));
    Some(used.filter(|used| !used.ty.is_unknown() && used.ty != declared.ty.erased()).unwrap_or(declared))
}

/// The type that a parameter or a `let` gives its variable, where that differs from the inferred one in lifetimes alone.
fn written_type(db: &dyn Db, body: DefId, variable: PatId) -> Option<Ty> {
    let code = &resolved_body(db, body).code;
    let parameters = if let Shape::Function(function) = &code.shape { &function.parameters[..] } else { &[] };
    let written = match parameters.iter().position(|parameter| parameter.pattern == variable) {
        Some(position) => *signature_with_lifetimes(db, body).inputs.get(position)?,
        None => {
            let blocks = code
                .exprs
                .iter()
                .filter_map(|(_, it)| if let ExprKind::Block(block) = &it.kind { Some(block) } else { None });
            let ty = blocks.flat_map(|block| &block.statements).find_map(|statement| match statement.kind {
                StatementKind::Let { pattern, ty, .. } if pattern == variable => ty,
                _ => None,
            });
            Annotations::of(db, body).ty(ty?)?
        }
    };
    Some(written).filter(|written| written.erased() == infer(db, body).pat(variable))
}

/// A function's or a constructor's signature where it is used, if it has generic arguments to fill in.
pub(crate) fn instance(db: &dyn Db, named: Named) -> Option<String> {
    let (Entity::Def(def), Some(occurrence)) = (named.entity, named.occurrence) else { return None };
    if !matches!(def_info(db, def).kind, DefKind::Function | DefKind::Struct(_) | DefKind::Variant(_)) {
        return None;
    }
    let instance = match occurrence.role {
        Role::Method(_) => match infer(db, occurrence.body).target(occurrence.name.span)? {
            Target::Item(instance) => instance,
            _ => return None,
        },
        _ => Instance::of_function(type_at(db, occurrence)?)?,
    };
    (!instance.arguments().is_empty()).then(|| display_signature(db, occurrence.body, instance))
}

/// The type of the expression or pattern that the name ends, or that it gives to a field.
fn type_at(db: &dyn Db, Occurrence { body, name, role }: Occurrence) -> Option<Ty> {
    let code = &resolved_body(db, body).code;
    let path_expression = |path: PathId| code.exprs.iter().find(|(_, expr)| expr.kind == ExprKind::Path(path));
    Some(match role {
        Role::Field(expr) => infer(db, body).expr(expr),
        Role::Segment { path, index } if index + 1 == code[path].segments.len() => {
            let (expr, _) = path_expression(path)?;
            infer(db, body).expr(expr)
        }
        Role::FieldInit(expr) => {
            let ExprKind::Record(record) = &code[expr].kind else { return None };
            infer(db, body).adjusted_expr(record.fields.iter().find(|field| field.name == name)?.value)
        }
        Role::Binding(pattern) if matches!(code[pattern].kind, PatKind::Ident { .. }) => infer(db, body).pat(pattern),
        _ => return None,
    })
}
