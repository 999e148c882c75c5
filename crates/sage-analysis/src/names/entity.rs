//! Whatever a name can stand for, and where it is declared.

use sage_ir::code::{Field, GenericParameter, GenericParameterKind, Name, NodeSpan, PatId, PatKind, Shape, Variant};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::span::AbsoluteSpan;
use sage_resolve::{
    Db, DefFlags, DefKind, FileRange, GenericId, Primitive, def_info, name_span, node_span, resolved_body,
    resolved_signature, written,
};
use sage_syntax::Symbol;
use serde::Serialize;

/// A library and the same library under `cfg(test)` have entities of their own: compare [`Entity::place`]s across crates.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entity {
    Def(DefId),
    /// Of a struct, union or variant.
    Field {
        owner: DefId,
        name: Symbol,
    },
    /// By the pattern that declares it, in `resolved_body(body)`.
    Local {
        body: DefId,
        pattern: PatId,
    },
    Generic(GenericId),
    /// A label, or a lifetime of a `for<…>`, by its declaration in `resolved_body(body)`.
    LifetimeOrLabel {
        body: DefId,
        name: Symbol,
        span: NodeSpan,
    },
    Primitive(Primitive),
}

/// What sort of thing a name stands for.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    Crate,
    Module,
    Struct,
    Union,
    Enum,
    Variant,
    Field,
    Trait,
    Impl,
    Function,
    /// A function that takes `self`.
    Method,
    Const,
    Static,
    TypeAlias,
    Macro,
    Derive,
    Attribute,
    Local,
    Parameter,
    TypeParameter,
    ConstParameter,
    Lifetime,
    Label,
    Primitive,
    Import,
    MacroCall,
    Expression,
    /// An item of no other kind, or one that a cfg turned off.
    Item,
}

impl Entity {
    pub fn name(self, db: &dyn Db) -> Symbol {
        match self {
            Entity::Def(def) if def.is_root() => db.graph()[def.krate].name,
            Entity::Def(def) => def_info(db, def).name,
            Entity::Field { name, .. } | Entity::LifetimeOrLabel { name, .. } => name,
            Entity::Local { body, pattern } => {
                local_name(db, body, pattern).map(|name| name.symbol).unwrap_or_default()
            }
            Entity::Generic(id) => generic(db, id).map(|parameter| parameter.name.symbol).unwrap_or_default(),
            Entity::Primitive(primitive) => Symbol::new(primitive.name()),
        }
    }

    /// The definition that it is, or that declares it.
    pub fn item(self) -> Option<DefId> {
        match self {
            Entity::Def(def) | Entity::Field { owner: def, .. } => Some(def),
            Entity::Local { body, .. } | Entity::LifetimeOrLabel { body, .. } => Some(body),
            Entity::Generic(id) => Some(id.owner),
            Entity::Primitive(_) => None,
        }
    }

    /// Its declared name, perhaps in generated text.
    pub fn name_span(self, db: &dyn Db) -> Option<AbsoluteSpan<'_>> {
        match self {
            Entity::Def(def) => name_span(db, def),
            Entity::Field { owner, name } => {
                let (holder, field) = field(db, owner, name)?;
                node_span(db, holder, field.name.span)
            }
            Entity::Local { body, pattern } => node_span(db, body, local_name(db, body, pattern)?.span),
            Entity::Generic(id) => node_span(db, id.owner, generic(db, id)?.name.span),
            Entity::LifetimeOrLabel { body, span, .. } => node_span(db, body, span),
            Entity::Primitive(_) => None,
        }
    }

    /// Where somebody wrote its name.
    pub fn place(self, db: &dyn Db) -> Option<FileRange> {
        Some(written(db, self.name_span(db)?)?.range)
    }

    pub fn kind(self, db: &dyn Db) -> Kind {
        match self {
            Entity::Def(def) => def_kind(db, def),
            Entity::Field { .. } => Kind::Field,
            Entity::Local { body, pattern } => match &resolved_body(db, body).code.shape {
                Shape::Function(function) if function.parameters.iter().any(|each| each.pattern == pattern) => {
                    Kind::Parameter
                }
                _ => Kind::Local,
            },
            Entity::Generic(id) => match generic(db, id).map(|parameter| &parameter.kind) {
                Some(GenericParameterKind::Lifetime) => Kind::Lifetime,
                Some(GenericParameterKind::Const { .. }) => Kind::ConstParameter,
                _ => Kind::TypeParameter,
            },
            Entity::LifetimeOrLabel { body, span, .. } => {
                let mut labels = super::occurrence::labels(&resolved_body(db, body).code);
                if labels.any(|label| label.span == span) { Kind::Label } else { Kind::Lifetime }
            }
            Entity::Primitive(_) => Kind::Primitive,
        }
    }
}

fn def_kind(db: &dyn Db, def: DefId) -> Kind {
    let info = def_info(db, def);
    match info.kind {
        DefKind::Module if def.is_root() => Kind::Crate,
        DefKind::Module => Kind::Module,
        DefKind::Struct(_) => Kind::Struct,
        DefKind::Union => Kind::Union,
        DefKind::Enum => Kind::Enum,
        DefKind::Variant(_) => Kind::Variant,
        DefKind::Trait | DefKind::TraitAlias => Kind::Trait,
        DefKind::Impl => Kind::Impl,
        DefKind::Function if info.flags.contains(DefFlags::HAS_SELF) => Kind::Method,
        DefKind::Function => Kind::Function,
        DefKind::Const => Kind::Const,
        DefKind::Static => Kind::Static,
        DefKind::TypeAlias => Kind::TypeAlias,
        DefKind::Macro(MacroKind::Bang) => Kind::Macro,
        DefKind::Macro(MacroKind::Derive) => Kind::Derive,
        DefKind::Macro(MacroKind::Attribute) => Kind::Attribute,
        DefKind::Use | DefKind::ExternCrate => Kind::Import,
        DefKind::MacroCall => Kind::MacroCall,
        DefKind::Block | DefKind::ExternBlock | DefKind::Inactive | DefKind::Error => Kind::Item,
    }
}

/// A variant as written, with the enum whose code holds it.
pub(crate) fn variant(db: &dyn Db, def: DefId) -> Option<(DefId, &Variant)> {
    let info = def_info(db, def);
    let parent = info.parent.filter(|_| matches!(info.kind, DefKind::Variant(_)))?;
    let Shape::Enum(variants) = &resolved_body(db, parent).code.shape else { return None };
    Some((parent, variants.iter().find(|variant| parent.child(variant.key) == def)?))
}

/// The fields of a struct, union or variant as written, with the item whose code holds them.
pub(crate) fn fields(db: &dyn Db, owner: DefId) -> (DefId, &[Field]) {
    if let Some((holder, variant)) = variant(db, owner) {
        return (holder, &variant.fields.list);
    }
    if matches!(def_info(db, owner).kind, DefKind::Struct(_) | DefKind::Union)
        && let Shape::Struct(fields) = &resolved_body(db, owner).code.shape
    {
        return (owner, &fields.list);
    }
    (owner, &[])
}

pub(crate) fn field(db: &dyn Db, owner: DefId, name: Symbol) -> Option<(DefId, &Field)> {
    let (holder, fields) = fields(db, owner);
    Some((holder, fields.iter().find(|field| field.name.symbol == name)?))
}

pub(crate) fn generic(db: &dyn Db, id: GenericId) -> Option<&GenericParameter> {
    resolved_signature(db, id.owner).code.generics.parameters.get(id.index as usize)
}

fn local_name(db: &dyn Db, body: DefId, pattern: PatId) -> Option<Name> {
    match resolved_body(db, body).code[pattern].kind {
        PatKind::Ident { name, .. } => Some(name),
        _ => None,
    }
}

impl Kind {
    /// The word for it in text and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Kind::Crate => "crate",
            Kind::Module => "module",
            Kind::Struct => "struct",
            Kind::Union => "union",
            Kind::Enum => "enum",
            Kind::Variant => "variant",
            Kind::Field => "field",
            Kind::Trait => "trait",
            Kind::Impl => "impl",
            Kind::Function => "function",
            Kind::Method => "method",
            Kind::Const => "const",
            Kind::Static => "static",
            Kind::TypeAlias => "type",
            Kind::Macro => "macro",
            Kind::Derive => "derive",
            Kind::Attribute => "attribute",
            Kind::Local => "local",
            Kind::Parameter => "parameter",
            Kind::TypeParameter => "type-parameter",
            Kind::ConstParameter => "const-parameter",
            Kind::Lifetime => "lifetime",
            Kind::Label => "label",
            Kind::Primitive => "primitive",
            Kind::Import => "import",
            Kind::MacroCall => "macro-call",
            Kind::Expression => "expression",
            Kind::Item => "item",
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for Kind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
