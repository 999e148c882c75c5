//! The types that items declare: of functions, fields, constants, aliases and impls.
//!
//! Each is lowered and stored with its lifetimes. The query of the shorter name erases them, for inference.

use rustc_hash::FxHashMap;
use sage_ir::code::{FieldStyle, PatKind, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Visibility, def_info, foreign_abi, resolve_visibility, resolved_signature};
use sage_syntax::{Symbol, sym};
use serde::{Deserialize, Serialize};

use super::deprecated::deprecated_parts;
use super::index::{FIELDS, SIGNATURES, TYPES, stored};
use super::{generics, query};
use crate::lower::{Lowerer, OpaqueType, abi_of};
use crate::region::{erased_predicates, identity_regions};
use crate::ty::{Flags, FunctionHeader, Head, Ty};

/// Of a function or a constructor, in terms of its generics, with nothing normalised.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub inputs: Box<[Ty]>,
    /// One for each input; `_` where that is a pattern.
    pub names: Box<[Symbol]>,
    /// For an `async fn`, its future.
    pub output: Ty,
    pub header: FunctionHeader,
    pub has_self: bool,
    pub is_async: bool,
    pub opaques: Box<[OpaqueType]>,
    /// With the parent's and those that the inputs leave out. Zero where lifetimes are erased.
    pub lifetime_count: usize,
    /// False if a macro that could not be run, or a syntax error, may make it differ.
    pub is_certain: bool,
}

/// Of a struct, a union or a variant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fields {
    pub list: Box<[Field]>,
    /// False if a macro that could not be run, or a syntax error, may make them differ.
    pub is_certain: bool,
    /// The positions in `list`, sorted by name. Empty where there are few enough to scan.
    by_name: Box<[u32]>,
}

impl Fields {
    const SCAN_LIMIT: usize = 64;

    fn new(list: Box<[Field]>, is_certain: bool) -> Fields {
        let mut by_name = Vec::new();
        if list.len() > Self::SCAN_LIMIT {
            by_name.extend(0..list.len() as u32);
            by_name.sort_by_cached_key(|&position| list[position as usize].name.as_str());
        }
        Fields { list, is_certain, by_name: by_name.into() }
    }

    /// Of the first field with this name.
    pub fn position(&self, name: Symbol) -> Option<usize> {
        if self.by_name.is_empty() {
            return self.list.iter().position(|field| field.name == name);
        }
        let first = self.by_name.partition_point(|&position| self.list[position as usize].name < name);
        Some(*self.by_name.get(first)? as usize).filter(|&position| self.list[position].name == name)
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: Symbol,
    pub ty: Ty,
    pub visibility: Visibility,
    /// Whether it has a `#[deprecated]` of its own.
    pub is_deprecated: bool,
}

query! {
    about("the signature of {}");
    pub fn signature(db, def) -> Signature {
        let mut signature = signature_with_lifetimes(db, def).clone();
        signature.inputs.iter_mut().chain([&mut signature.output]).for_each(|ty| *ty = ty.erased());
        for opaque in &mut signature.opaques {
            *opaque = OpaqueType { ty: opaque.ty.erased(), bounds: erased_predicates(&opaque.bounds) };
        }
        Signature { lifetime_count: 0, ..signature }
    }
}

query! {
    about("the signature of {}");
    pub fn signature_with_lifetimes(db, def) -> Signature {
        match def_info(db, def).kind {
            DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple) => constructor(db, def),
            _ => stored(db, SIGNATURES, def).unwrap_or_else(|| lower_signature(db, def)),
        }
    }
}

query! {
    about("the fields of {}");
    pub fn fields(db, def) -> Fields {
        let mut fields = fields_with_lifetimes(db, def).clone();
        fields.list.iter_mut().for_each(|field| field.ty = field.ty.erased());
        fields
    }
}

query! {
    about("the fields of {}");
    pub fn fields_with_lifetimes(db, def) -> Fields {
        match def_info(db, def).kind {
            DefKind::Enum => Fields::new(Box::default(), true),
            _ => stored(db, FIELDS, def).unwrap_or_else(|| lower_fields(db, def)),
        }
    }
}

query! {
    about("the type of {}");
    /// The type of a const or static, the value of an alias, the `Self` of an impl, or a struct, union or enum itself.
    pub fn declared_type(db, def) -> Ty {
        type_with_lifetimes(db, def).erased()
    }
}

query! {
    about("the type of {}");
    pub fn type_with_lifetimes(db, def) -> Ty {
        let info = def_info(db, def);
        match (info.kind, info.parent) {
            (DefKind::Struct(_) | DefKind::Union | DefKind::Enum, _) => {
                let generics = generics(db, def);
                Ty::with_regions(Head::Adt(def), &generics.identity(db), &identity_regions(generics.lifetimes as usize))
            }
            (DefKind::Variant(_), Some(parent)) => *self::type_with_lifetimes(db, parent),
            _ => stored(db, TYPES, def).unwrap_or_else(|| lower_declared_type(db, def)),
        }
    }
}

sage_resolve::fact! {
    about("the trait of {}", def);
    on_cycle = Some(Ty::UNKNOWN);
    /// What an impl implements, as a predicate.
    pub fn implemented_trait(db, def) -> Option<Ty> {
        trait_with_lifetimes(db, def).map(Ty::erased)
    }
}

sage_resolve::fact! {
    about("the trait of {}", def);
    // With none, the impl would be taken not to exist.
    on_cycle = Some(Ty::UNKNOWN);
    pub fn trait_with_lifetimes(db, def) -> Option<Ty> {
        let mut lowerer = Lowerer::of_signature(db, def);
        let Shape::Impl { trait_path: Some(path), .. } = lowerer.code.shape else { return None };
        let subject = *type_with_lifetimes(db, def);
        lowerer.after_self_type(subject);
        Some(crate::limit::with_room(|| lowerer.trait_reference(path, subject)))
    }
}

query! {
    about("the lifetime parameters of {}");
    /// With the parent's, and those that the header of a function or an impl leaves out.
    pub fn lifetime_count(db, def) -> usize {
        let (info, generics) = (def_info(db, def), generics(db, def));
        let mut count = generics.lifetimes as usize;
        match info.kind {
            DefKind::Function => return signature_with_lifetimes(db, def).lifetime_count,
            DefKind::Impl => {
                let header = info.flags.contains(DefFlags::TRAIT_IMPL).then(|| *trait_with_lifetimes(db, def)).flatten();
                let header = header.unwrap_or_else(|| *type_with_lifetimes(db, def));
                header.for_each_lifetime(&mut |index| count = count.max(usize::from(index) + 1));
            }
            _ => count += generics.parent.map_or(0, |parent| *self::lifetime_count(db, parent)),
        }
        count
    }
}

query! {
    about("the lifetime parameters of {}");
    /// For each lifetime of a function, whether every call chooses it anew. The others are part of the function's type.
    pub fn late_bound(db, def) -> Box<[bool]> {
        let signature = signature_with_lifetimes(db, def);
        let mut is_late = vec![def_info(db, def).kind == DefKind::Function; signature.lifetime_count];
        let inherited = generics(db, def).parent.map_or(0, |parent| *lifetime_count(db, parent));
        let mut set = |ty: Ty, value: bool| {
            ty.for_each_lifetime(&mut |index| is_late.get_mut(usize::from(index)).into_iter().for_each(|it| *it = value));
        };
        if def_info(db, def).kind == DefKind::Function && signature.lifetime_count > inherited {
            set(signature.output, false);
            signature.inputs.iter().for_each(|&input| set(without_aliases(input), true));
            super::predicates_with_lifetimes(db, def).iter().for_each(|&predicate| set(predicate, false));
        }
        is_late.iter_mut().take(inherited).for_each(|it| *it = false);
        is_late.into()
    }
}

/// An argument does not tell the lifetimes that occur only inside an associated type.
pub(crate) fn without_aliases(ty: Ty) -> Ty {
    match ty {
        _ if ty.is_alias() => Ty::UNIT,
        _ if ty.has(Flags::ALIAS) => ty.map(without_aliases),
        _ => ty,
    }
}

query! {
    about("the last field of {}");
    /// The type, in terms of a struct's generics, that is unsized exactly when the struct is. None if it never is.
    pub(crate) fn unsized_tail(db, def) -> Option<Ty> {
        let DefKind::Struct(_) = def_info(db, def).kind else { return None };
        let mut tail = fields(db, def).list.last()?.ty;
        loop {
            tail = match tail.head() {
                Head::Adt(inner) => self::unsized_tail(db, inner).as_ref()?.substitute(tail.arguments()),
                Head::Tuple => *tail.arguments().last()?,
                Head::Parameter { .. } if super::is_declared_sized(db, def, tail) => return None,
                Head::Parameter { .. } | Head::Projection(_) | Head::Slice | Head::Dyn => return Some(tail),
                Head::Primitive(sage_resolve::Primitive::Str) => return Some(tail),
                _ => return None,
            };
        }
    }
}

query! {
    /// Searching the variants for each of them would take quadratic time.
    pub(super) fn variant_positions(db, def) -> FxHashMap<DefId, usize> {
        let Shape::Enum(variants) = &resolved_signature(db, def).code.shape else { return FxHashMap::default() };
        variants.iter().map(|variant| def.child(variant.key)).zip(0..).collect()
    }
}

/// Whether the item is what it seems: no attribute macro on it or its owner is left unexpanded.
pub(crate) fn is_as_written(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    let unexpanded = |flags: DefFlags| flags.contains(DefFlags::UNEXPANDED_ATTRIBUTE);
    !unexpanded(info.flags) && !info.parent.is_some_and(|parent| unexpanded(def_info(db, parent).flags))
}

fn constructor(db: &dyn Db, def: DefId) -> Signature {
    let fields = fields_with_lifetimes(db, def);
    Signature {
        inputs: fields.list.iter().map(|field| field.ty).collect(),
        names: fields.list.iter().map(|_| sym::UNDERSCORE).collect(),
        output: *type_with_lifetimes(db, def),
        lifetime_count: *lifetime_count(db, def),
        is_certain: fields.is_certain,
        ..Signature::default()
    }
}

fn lower_signature(db: &dyn Db, def: DefId) -> Signature {
    let mut lowerer = Lowerer::of_signature(db, def);
    let code = lowerer.code;
    let Shape::Function(function) = &code.shape else { return Signature::default() };
    let lowered = lowerer.header(function);
    let names = function.parameters.iter().map(|parameter| match code[parameter.pattern].kind {
        PatKind::Ident { name, .. } => name.symbol,
        _ => sym::UNDERSCORE,
    });
    let flags = def_info(db, def).flags;
    let header = FunctionHeader {
        is_unsafe: flags.contains(DefFlags::UNSAFE),
        is_variadic: function.is_variadic,
        abi: abi_of(if flags.contains(DefFlags::FOREIGN) { foreign_abi(db, def) } else { function.abi }),
    };
    Signature {
        inputs: lowered.inputs,
        names: names.collect(),
        output: lowered.output,
        header,
        has_self: function.has_self,
        is_async: function.is_async,
        opaques: lowered.opaques,
        lifetime_count: lowered.lifetime_count,
        is_certain: code.is_sound() && is_as_written(db, def),
    }
}

/// With the item whose code holds them.
pub(super) fn written_fields(db: &dyn Db, def: DefId) -> Option<(DefId, &sage_ir::code::Fields)> {
    let info = def_info(db, def);
    let owner = if let DefKind::Variant(_) = info.kind { info.parent.unwrap_or(def) } else { def };
    match &resolved_signature(db, owner).code.shape {
        Shape::Struct(fields) => Some((owner, fields)),
        Shape::Enum(variants) => Some((owner, &variants[*variant_positions(db, owner).get(&def)?].fields)),
        _ => None,
    }
}

fn lower_fields(db: &dyn Db, def: DefId) -> Fields {
    let Some((owner, written)) = written_fields(db, def) else { return Fields::default() };
    let mut lowerer = Lowerer::of_signature(db, owner);
    let code = lowerer.code;
    let deprecated = if code.annotated.is_empty() { &FxHashMap::default() } else { deprecated_parts(db, owner) };
    let list = written.list.iter().map(|field| Field {
        name: field.name.symbol,
        ty: lowerer.ty(field.ty),
        visibility: if owner == def { resolve_visibility(db, def, &field.visibility) } else { Visibility::Public },
        is_deprecated: deprecated.contains_key(&field.span),
    });
    Fields::new(list.collect(), code.is_sound() && is_as_written(db, def))
}

fn lower_declared_type(db: &dyn Db, def: DefId) -> Ty {
    match resolved_signature(db, def).code.shape {
        Shape::Constant { ty: Some(ty), .. }
        | Shape::TypeAlias { ty: Some(ty), .. }
        | Shape::Impl { self_type: ty, .. } => Lowerer::of_signature(db, def).ty(ty),
        _ => Ty::UNKNOWN,
    }
}
