//! Questions about types that several lints ask.

use sage_ir::id::DefId;
use sage_mir::{Layout, layout};
use sage_resolve::{DefFlags, DefKind, def_info, is_visible, members};
use sage_types::{Head, IntegerType, Ty, field_type, fields, implements, lang, lang_name};

use super::body::Body;

/// How many types one question looks at. Only a type that holds ever more different ones has more.
pub(super) const TYPE_LIMIT: usize = 2000;

impl Body<'_> {
    /// The variants of an enum, or else the struct or the union itself.
    pub fn variants(&self, adt: DefId) -> Vec<DefId> {
        match def_info(self.db, adt).kind {
            DefKind::Enum => members(self.db, adt).list.iter().map(|variant| variant.def).collect(),
            _ => vec![adt],
        }
    }

    /// `owner` is the struct or the union `ty`, or one of its variants.
    pub fn field_types(&self, ty: Ty, owner: DefId) -> impl ExactSizeIterator<Item = Ty> {
        (0..fields(self.db, owner).list.len()).map(move |index| field_type(self.db, self.def, ty, owner, index))
    }

    pub fn has_flag(&self, def: DefId, flags: DefFlags) -> bool {
        def_info(self.db, def).flags.intersects(flags)
    }

    /// Whether it is another crate's, and may gain variants or fields.
    pub fn may_grow(&self, def: DefId) -> bool {
        def.krate != self.def.krate && self.has_flag(def, DefFlags::NON_EXHAUSTIVE)
    }

    /// The `#[lang]` of a struct or an enum, or nothing.
    pub fn lang_name(&self, ty: Ty) -> &'static str {
        if let Head::Adt(def) = ty.head() { lang_name(self.db, def) } else { "" }
    }

    pub fn is_box(&self, ty: Ty) -> bool {
        self.lang_name(ty) == "owned_box"
    }

    pub fn is_sized(&self, ty: Ty) -> Option<bool> {
        implements(self.db, self.def, ty, lang(self.db, self.def.krate).sized)
    }

    pub fn is_copy(&self, ty: Ty) -> Option<bool> {
        implements(self.db, self.def, ty, lang(self.db, self.def.krate).copy)
    }

    /// Whether this item can see that the type has no value.
    pub fn is_uninhabited(&self, ty: Ty) -> bool {
        self.is_empty_within(ty, &mut { TYPE_LIMIT })
    }

    fn is_empty_within(&self, ty: Ty, budget: &mut usize) -> bool {
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        match ty.head() {
            Head::Never => true,
            Head::Tuple => ty.arguments().iter().any(|element| self.is_empty_within(*element, budget)),
            Head::Array => {
                matches!(ty.argument(1).head(), Head::Integer(1..)) && self.is_empty_within(ty.first(), budget)
            }
            Head::Adt(_) if self.is_kind(ty, DefKind::Union) => false,
            Head::Adt(adt) if self.is_kind(ty, DefKind::Enum) && self.may_grow(adt) => false,
            Head::Adt(adt) => self.variants(adt).into_iter().all(|owner| {
                fields(self.db, owner).list.iter().enumerate().any(|(index, field)| {
                    is_visible(self.db, field.visibility, self.def)
                        && self.is_empty_within(field_type(self.db, self.def, ty, owner, index), budget)
                })
            }),
            _ => false,
        }
    }

    /// False where that could not be told.
    pub fn needs_drop(&self, ty: Ty) -> bool {
        sage_mir::needs_drop(self.db, self.def, ty)
    }

    /// None for a generic or unsized type.
    pub fn layout(&self, ty: Ty) -> Option<&Layout> {
        layout(self.db, self.def, ty).ok().filter(|layout| layout.is_exact && layout.is_sized())
    }
}

pub(super) fn greatest(integers: IntegerType) -> u128 {
    u128::MAX >> (128 - integers.bits) >> u32::from(integers.is_signed)
}

pub(super) fn is_function(ty: Ty) -> bool {
    matches!(ty.head(), Head::Function(_) | Head::FunctionPointer(_))
}

pub(super) fn is_pointer(ty: Ty) -> bool {
    matches!(ty.head(), Head::Pointer { .. })
}
