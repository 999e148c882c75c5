//! Types that C has no counterpart of, in the signatures of `extern` functions and statics.

use rustc_hash::FxHashSet;
use sage_ir::code::{FieldStyle, Shape, TypeId, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Primitive, def_info, foreign_abi};
use sage_syntax::Symbol;
use sage_types::{Head, Ty, declared_type, fields, normalised, signature};

use super::body::Body;
use super::properties::TYPE_LIMIT;
use crate::lints::{family, is_member};

family! {
    enum Foreign {
        Declared { ty: String, reason: String } => ImproperCtypes {
            message("`extern` block uses type `{ty}`, which is not FFI-safe")
            label("not FFI-safe")
            note("{reason}")
        }
        Defined { ty: String, reason: String } => ImproperCtypesDefinitions {
            message("`extern` fn uses type `{ty}`, which is not FFI-safe")
            label("not FFI-safe")
            note("{reason}")
        }
    }
}

/// Where a written type stands.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Position {
    Parameter,
    Output,
    Value,
}

/// A part of a type that cannot be passed.
enum Flaw {
    /// With the reason.
    Unsafe(Ty, &'static str),
    /// Made only of `PhantomData`: fine as one field among others, but not alone.
    Phantom(Ty),
}

struct Walk<'a> {
    body: &'a Body<'a>,
    root: Ty,
    /// Whether the code is written here, and not in another language.
    is_definition: bool,
    /// Whether only Rust may look behind a thin pointer.
    trusts_pointers: bool,
    seen: FxHashSet<Ty>,
}

pub(super) fn check(body: &Body<'_>) {
    let Body { db, def, code, .. } = *body;
    let is_declaration = body.has_flag(def, DefFlags::FOREIGN);
    let has_foreign_abi = |written| is_foreign(if is_declaration { foreign_abi(db, def) } else { written });
    match &code.shape {
        Shape::Function(function) if function.body.is_none() && !is_declaration => {}
        Shape::Function(function) if has_foreign_abi(function.abi) => {
            let signature = signature(db, def);
            for (parameter, ty) in function.parameters.iter().zip(&signature.inputs) {
                check_type(body, parameter.ty, *ty, Position::Parameter);
            }
            function.output.iter().for_each(|written| check_type(body, *written, signature.output, Position::Output));
        }
        Shape::Constant { ty: Some(written), .. } if is_declaration && has_foreign_abi(None) => {
            check_type(body, *written, *declared_type(db, def), Position::Value);
        }
        _ => check_function_pointers(body),
    }
}

fn is_foreign(abi: Option<Symbol>) -> bool {
    abi.is_some_and(|abi| !matches!(abi.as_str(), "" | "Rust" | "rust-call" | "rust-cold"))
}

/// Those that are written in the item's signature or fields.
fn check_function_pointers(body: &Body<'_>) {
    let code = body.code;
    let is_foreign_pointer = |kind: &TypeKind| matches!(kind, TypeKind::Function(pointer) if is_foreign(pointer.abi));
    for (id, pointer) in code.types.iter().filter(|(_, ty)| is_foreign_pointer(&ty.kind)) {
        let holds = |outer: TypeId| body.is_within(pointer.span, code[outer].span);
        let is_checked = match &code.shape {
            Shape::Function(function) => function.parameters.iter().map(|it| it.ty).chain(function.output).any(holds),
            Shape::Struct(_) | Shape::Enum(_) => true,
            Shape::Constant { ty, .. } | Shape::TypeAlias { ty, .. } => {
                ty.is_some_and(holds) && !is_member(body.db, body.def)
            }
            _ => false,
        };
        if is_checked {
            check_type(body, id, body.typed.written_type(id), Position::Value);
        }
    }
}

fn check_type(body: &Body<'_>, written: TypeId, ty: Ty, position: Position) {
    let root = normalised(body.db, body.def, ty.erased());
    let is_definition = !body.has_flag(body.def, DefFlags::FOREIGN);
    let mut walk = Walk { body, root, is_definition, trusts_pointers: is_definition, seen: FxHashSet::default() };
    let (part, reason) = match root.head() {
        _ if root == Ty::UNIT && position == Position::Output => return,
        Head::Array if position != Position::Value => (root, "passing raw arrays by value is not FFI-safe"),
        _ => match walk.check(root) {
            Ok(()) => return,
            Err(Flaw::Unsafe(part, reason)) => (part, reason),
            Err(Flaw::Phantom(part)) => (part, "composed only of `PhantomData`"),
        },
    };
    let (ty, reason) = (body.show(part), reason.to_owned());
    let kind = if is_definition { Foreign::Defined { ty, reason } } else { Foreign::Declared { ty, reason } };
    body.report(kind, body.code[written].span);
}

impl Walk<'_> {
    fn check(&mut self, ty: Ty) -> Result<(), Flaw> {
        if !self.seen.insert(ty) || self.seen.len() > TYPE_LIMIT {
            return Ok(());
        }
        let reason = match ty.head() {
            Head::Primitive(Primitive::Char) => "the `char` type has no C equivalent",
            Head::Primitive(Primitive::Str) => "string slices have no C equivalent",
            Head::Slice => "slices have no C equivalent",
            Head::Dyn => "trait objects have no C equivalent",
            Head::Opaque { .. } => "opaque types have no C equivalent",
            Head::Tuple => "tuples have unspecified layout",
            Head::Pointer { .. } if ty.first() == Ty::UNIT => return Ok(()),
            Head::Pointer { .. } | Head::Reference { .. } if self.trusts_pointers && self.is_thin(ty) => return Ok(()),
            Head::Pointer { .. } | Head::Reference { .. } | Head::Array => return self.check(ty.first()),
            Head::FunctionPointer(header) if is_foreign(Some(header.abi)) => {
                return self.check_signature(ty.arguments());
            }
            Head::FunctionPointer(_) => "this function pointer has Rust-specific calling convention",
            Head::Adt(adt) => return self.check_adt(ty, adt),
            _ => return Ok(()),
        };
        Err(Flaw::Unsafe(ty, reason))
    }

    fn is_thin(&self, pointer: Ty) -> bool {
        self.body.is_sized(pointer.first()) != Some(false)
    }

    fn check_signature(&mut self, parts: &[Ty]) -> Result<(), Flaw> {
        let trusted_before = std::mem::replace(&mut self.trusts_pointers, true);
        let parts = parts.strip_suffix(&[Ty::UNIT]).unwrap_or(parts);
        let result = parts.iter().try_for_each(|part| self.check(part.erased().without_escaping()));
        self.trusts_pointers = trusted_before;
        result
    }

    fn check_adt(&mut self, ty: Ty, adt: DefId) -> Result<(), Flaw> {
        let body = self.body;
        let is_mutable =
            matches!(self.root.head(), Head::Pointer { mutable: true } | Head::Reference { mutable: true });
        let reason = match body.lang_name(ty) {
            "owned_box" if self.is_definition && self.is_thin(ty) => return Ok(()),
            "owned_box" if self.is_definition => "box cannot be represented as a single pointer",
            "phantom_data" => return Err(Flaw::Phantom(ty)),
            _ if body.is_kind(ty, DefKind::Enum) => return self.check_enum(ty, adt),
            _ if matches!(body.known_as(ty), "cstr_type" | "cstring_type") && !is_mutable => {
                "`CStr`/`CString` do not have a guaranteed layout"
            }
            _ if !body.has_flag(adt, DefFlags::REPR_C | DefFlags::REPR_TRANSPARENT) => {
                "this type has unspecified layout: consider `#[repr(C)]` or `#[repr(transparent)]`"
            }
            _ if body.may_grow(adt) => "this type is non-exhaustive",
            _ if fields(body.db, adt).list.is_empty() => "this type has no fields",
            _ => return self.check_fields(ty, adt, adt),
        };
        Err(Flaw::Unsafe(ty, reason))
    }

    fn check_enum(&mut self, ty: Ty, adt: DefId) -> Result<(), Flaw> {
        let (body, variants) = (self.body, self.body.variants(adt));
        let has_hint = body.has_flag(adt, DefFlags::REPR_C | DefFlags::REPR_TRANSPARENT | DefFlags::REPR_INTEGER);
        if !has_hint && !variants.is_empty() {
            let passed = self.payload(ty, &variants).and_then(|payload| self.with_null(payload));
            return self.check(passed.ok_or(Flaw::Unsafe(ty, "enum has no representation hint"))?);
        }
        variants.into_iter().try_for_each(|variant| {
            let has_fields = def_info(body.db, variant).kind != DefKind::Variant(FieldStyle::Unit);
            if body.may_grow(variant) || has_fields && body.may_grow(adt) {
                return Err(Flaw::Unsafe(ty, "this enum is non-exhaustive"));
            }
            self.check_fields(ty, adt, variant)
        })
    }

    fn check_fields(&mut self, ty: Ty, adt: DefId, owner: DefId) -> Result<(), Flaw> {
        let is_transparent = self.body.has_flag(adt, DefFlags::REPR_TRANSPARENT);
        let wrapped = if is_transparent { self.wrapped(ty, owner) } else { None };
        match wrapped.map(|field| self.check(field)) {
            Some(Err(Flaw::Unsafe(part, _))) if part == Ty::UNIT => {}
            Some(result) => return result,
            None => {}
        }
        let (types, mut phantoms) = (self.body.field_types(ty, owner), 0);
        let count = types.len();
        for field in types {
            match self.check(field) {
                Err(Flaw::Phantom(_)) => phantoms += 1,
                Err(Flaw::Unsafe(part, _)) if part == Ty::UNIT => {}
                result => result?,
            }
        }
        if count > 0 && phantoms == count {
            Err(Flaw::Phantom(ty))
        } else if is_transparent && wrapped.is_none() {
            Err(Flaw::Unsafe(ty, "this struct contains only zero-sized fields"))
        } else {
            Ok(())
        }
    }

    /// The field that a transparent type is passed as.
    fn wrapped(&self, ty: Ty, owner: DefId) -> Option<Ty> {
        let is_empty = |ty| self.body.layout(ty).is_some_and(|layout| layout.is_trivial());
        let mut types =
            fields(self.body.db, owner).list.iter().map(|field| field.ty).zip(self.body.field_types(ty, owner));
        // A parameter may be of any size, but an associated type may be known to have none.
        let holds_nothing =
            |declared: Ty, actual| is_empty(if let Head::Projection(_) = declared.head() { actual } else { declared });
        types.find(|(declared, actual)| !holds_nothing(*declared, *actual)).map(|(_, actual)| actual)
    }

    /// The one field that holds anything, in an enum that is shaped like `Option`.
    fn payload(&self, ty: Ty, variants: &[DefId]) -> Option<Ty> {
        let is_nothing = |ty: Ty| match ty.head() {
            Head::Adt(adt) if self.body.has_flag(adt, DefFlags::NON_EXHAUSTIVE) => false,
            Head::Adt(adt) if self.body.is_kind(ty, DefKind::Enum) => self.body.variants(adt).is_empty(),
            Head::Adt(adt) => fields(self.body.db, adt).list.is_empty(),
            _ => ty == Ty::UNIT,
        };
        let &[first, second] = variants else { return None };
        let [first, second] = [first, second].map(|variant| self.body.field_types(ty, variant).collect::<Vec<_>>());
        match (&first[..], &second[..]) {
            ([], &[only]) | (&[only], []) => Some(only),
            (&[nothing], &[other]) | (&[other], &[nothing]) if is_nothing(nothing) => Some(other),
            _ => None,
        }
    }

    /// For a type that is never zero, what it is passed as once zero stands for the other variant.
    fn with_null(&self, mut ty: Ty) -> Option<Ty> {
        let body = self.body;
        for _ in 0..TYPE_LIMIT {
            ty = match ty.head() {
                Head::FunctionPointer(_) | Head::Unknown => return Some(ty),
                _ if ty.is_reference() || body.is_box(ty) || body.known_as(ty) == "NonNull" => {
                    return self.is_thin(ty).then(|| Ty::new(Head::Pointer { mutable: false }, &[ty.first()]));
                }
                Head::Adt(adt) if body.has_flag(adt, DefFlags::NULLABLE) => return Some(ty),
                Head::Adt(_) if body.is_kind(ty, DefKind::Union) || body.lang_name(ty) == "unsafe_cell" => break,
                Head::Adt(adt) if body.has_flag(adt, DefFlags::REPR_TRANSPARENT) => {
                    self.wrapped(ty, *body.variants(adt).first()?)?
                }
                _ => break,
            };
        }
        None
    }
}
