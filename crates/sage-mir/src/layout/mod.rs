//! Sizes, alignments, offsets and tags. rustc's own calculator arranges the fields, so the answers are rustc's.

mod adt;
mod target;
mod transmute;

use ra_ap_rustc_abi::{
    AddressSpace, Float, Integer, LayoutCalculator, LayoutCalculatorError, LayoutData, ReprOptions, Scalar, Size,
    StructKind, TagEncoding, TargetDataLayout, Variants, WrappingRange,
};
use ra_ap_rustc_index::IndexVec;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Primitive, def_info, query};
use sage_types::{
    Flags, Head, IntegerType, Ty, discriminant_type, field_type, fields, hidden_types, implements, lang, lang_name,
    normalised, with_room,
};

pub(crate) use self::adt::packing;
pub(crate) use self::target::target;
pub use self::transmute::check_transmutes;
use crate::closures::closures;
use crate::context::PART_LIMIT;

type Data = LayoutData<usize, usize>;
type Kind = ra_ap_rustc_abi::Primitive;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    data: Data,
    /// Whether it holds a type that std takes from its own dependencies, such as a hash table.
    pub(crate) has_hidden_part: bool,
    /// False if the size of such a type is not known.
    pub is_exact: bool,
    /// Whether it has no `UnsafeCell`.
    pub(crate) is_frozen: bool,
    pub(crate) tag: Option<Tag>,
    /// One for each variant of an enum.
    pub(crate) discriminants: Vec<i128>,
    /// For such types as `NonNull`, the values that their first scalar may have, and its size.
    pub(crate) restriction: Option<(WrappingRange, u64)>,
}

/// Where an enum with several variants says which it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub offset: u64,
    pub size: u64,
    pub encoding: TagEncoding<usize>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum NoLayout {
    Generic,
    TooLarge,
    Unknown,
}

/// `context` is the item in whose code the type occurs.
pub fn layout(db: &dyn Db, context: DefId, ty: Ty) -> Result<&Layout, NoLayout> {
    // All the items of a crate share one answer, unless it needs an impl that only their own body sees.
    if !ty.has(Flags::PARAMETER) {
        match layout_in(db, DefId::root(context.krate), ty) {
            Err(NoLayout::Unknown) => {}
            shared => return shared.as_ref().map_err(|why| *why),
        }
    }
    layout_in(db, context, ty).as_ref().map_err(|why| *why)
}

query! {
    on_cycle = Err(NoLayout::Unknown);
    fn layout_in(db, context: DefId, ty: Ty) -> Result<Layout, NoLayout> {
        let target = target(db, context.krate).as_ref().ok_or(NoLayout::Unknown)?;
        with_room(|| Calculator { db, context, target }.calculate(ty))
    }
}

impl Layout {
    /// In bytes, as is the alignment. For an unsized type, without its tail.
    pub fn size(&self) -> u64 {
        self.data.size.bytes()
    }

    pub fn align(&self) -> u64 {
        self.data.align.abi.bytes()
    }

    /// Whether a field of it changes no layout.
    pub fn is_trivial(&self) -> bool {
        self.data.is_1zst()
    }

    pub fn is_sized(&self) -> bool {
        self.data.is_sized()
    }

    /// For an enum with a tag of its own, what each variant takes beside that.
    pub fn variant_sizes(&self) -> Option<Vec<u64>> {
        let tag = self.tag.as_ref().filter(|tag| tag.encoding == TagEncoding::Direct)?;
        let Variants::Multiple { variants, .. } = &self.data.variants else { return None };
        Some(variants.iter().map(|variant| variant.size.bytes().saturating_sub(tag.size)).collect())
    }

    pub(crate) fn is_uninhabited(&self) -> bool {
        self.data.uninhabited
    }

    /// For a type without a tag.
    pub(crate) fn only_variant(&self) -> Option<usize> {
        if let Variants::Single { index } = self.data.variants { Some(index) } else { None }
    }

    /// A variant that has no values may have no room for its fields.
    pub(crate) fn offset(&self, variant: usize, field: usize) -> u64 {
        let fields = match &self.data.variants {
            Variants::Multiple { variants, .. } => variants.get(variant).map(|variant| &variant.fields),
            _ => Some(&self.data.fields).filter(|_| self.only_variant() == Some(variant)),
        };
        fields.filter(|fields| field < fields.count()).map_or(0, |fields| fields.offset(field).bytes())
    }

    fn of<'a>(data: Data, parts: impl IntoIterator<Item = &'a Layout>) -> Layout {
        let mut whole = Layout {
            data,
            has_hidden_part: false,
            is_exact: true,
            is_frozen: true,
            tag: None,
            discriminants: Vec::new(),
            restriction: None,
        };
        for part in parts {
            whole.has_hidden_part |= part.has_hidden_part;
            whole.is_exact &= part.is_exact;
            whole.is_frozen &= part.is_frozen;
        }
        whole
    }
}

/// The type of a field of `owner`, which is the struct or union `ty` or a variant of the enum `ty`.
pub(crate) fn part_type(db: &dyn Db, context: DefId, ty: Ty, owner: DefId, index: usize) -> Ty {
    let declared = fields(db, owner).list.get(index).map_or(Ty::UNKNOWN, |field| field.ty.substitute(ty.arguments()));
    let normalise = || if declared.has(Flags::ALIAS) { field_type(db, context, ty, owner, index) } else { declared };
    discriminant_kind(db, declared).unwrap_or_else(normalise)
}

/// The integer behind `<T as DiscriminantKind>::Discriminant`, which the solver leaves open. None for any other type.
fn discriminant_kind(db: &dyn Db, ty: Ty) -> Option<Ty> {
    let Head::Projection(member) = ty.head() else { return None };
    if lang_name(db, member) != "discriminant_type" || ty.has(Flags::PARAMETER) || ty.first().is_alias() {
        return None;
    }
    Some(Ty::primitive(match ty.first().head() {
        Head::Adt(def) if def_info(db, def).kind == DefKind::Enum => discriminant_type(db, def),
        _ => Primitive::U8,
    }))
}

/// The type of the last field of a struct or a tuple.
pub(crate) fn last_part(db: &dyn Db, context: DefId, ty: Ty) -> Option<Ty> {
    match ty.head() {
        Head::Adt(def) if matches!(def_info(db, def).kind, DefKind::Struct(_)) => {
            Some(part_type(db, context, ty, def, fields(db, def).list.len().checked_sub(1)?))
        }
        Head::Tuple => ty.arguments().last().copied(),
        _ => None,
    }
}

/// The innermost last field, which decides what a pointer to the type holds beside an address.
pub(crate) fn tail(db: &dyn Db, context: DefId, ty: Ty) -> Ty {
    std::iter::successors(Some(ty), |&ty| last_part(db, context, ty)).take(PART_LIMIT).last().unwrap_or(ty)
}

/// The types of what a closure holds.
pub(crate) fn captured_types(db: &dyn Db, context: DefId, ty: Ty) -> Option<Vec<Ty>> {
    let Head::Closure(id) = ty.head() else { return None };
    let captures = &closures(db, id.owner).get(id.index as usize)?.as_ref()?.captures;
    Some(captures.iter().map(|it| normalised(db, context, it.ty.substitute(ty.argument(1).arguments()))).collect())
}

/// The type behind an `impl Trait`. Any other is itself.
pub(crate) fn revealed(db: &dyn Db, context: DefId, ty: Ty) -> Ty {
    let Head::Opaque { function, index, in_trait: false } = ty.head() else { return ty };
    let hidden = hidden_types(db, function).get(usize::from(index));
    hidden.map_or(Ty::UNKNOWN, |hidden| normalised(db, context, hidden.substitute(ty.arguments())))
}

struct Calculator<'db> {
    db: &'db dyn Db,
    context: DefId,
    target: &'db TargetDataLayout,
}

impl<'db> Calculator<'db> {
    fn calculate(&self, ty: Ty) -> Result<Layout, NoLayout> {
        let (db, context) = (self.db, self.context);
        let leaf = |data| Ok(Layout::of(data, []));
        match ty.head() {
            Head::Primitive(Primitive::Str) => self.sequence(Ty::primitive(Primitive::U8), None),
            Head::Primitive(primitive) => leaf(Data::scalar(self.target, self.primitive(primitive)?)),
            Head::Never => leaf(Data::never_type(self.target)),
            Head::Function(_) => leaf(Data::unit(self.target, true)),
            Head::FunctionPointer(_) => leaf(Data::scalar(self.target, self.address(true))),
            Head::Reference { .. } | Head::Pointer { .. } => leaf(self.pointer(ty)?),
            Head::Dyn => Ok(Layout { is_frozen: false, ..Layout::of(Data::unit(self.target, false), []) }),
            Head::Slice => self.sequence(ty.first(), None),
            Head::Array => match ty.argument(1).head() {
                Head::Integer(length) => self.sequence(ty.first(), Some(length as u64)),
                Head::Parameter { .. } => Err(NoLayout::Generic),
                _ => Err(NoLayout::Unknown),
            },
            Head::Tuple if ty != Ty::UNIT => self.record(ty.arguments(), StructKind::MaybeUnsized),
            Head::Tuple => self.record(&[], StructKind::AlwaysSized),
            Head::Closure(_) => {
                self.record(&captured_types(db, context, ty).ok_or(NoLayout::Unknown)?, StructKind::AlwaysSized)
            }
            Head::Adt(def) => self.adt(ty, def),
            Head::Opaque { in_trait: false, .. } => self.part(revealed(db, context, ty)).cloned(),
            Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. } if ty.has(Flags::PARAMETER) => {
                Err(NoLayout::Generic)
            }
            _ => Err(NoLayout::Unknown),
        }
    }

    fn part(&self, ty: Ty) -> Result<&'db Layout, NoLayout> {
        layout(self.db, self.context, ty)
    }

    fn calculator(&self) -> LayoutCalculator<&'db TargetDataLayout> {
        LayoutCalculator::new(self.target)
    }

    fn scalar(&self, value: Kind) -> Scalar {
        Scalar::Initialized { value, valid_range: WrappingRange::full(value.size(self.target)) }
    }

    fn address(&self, is_never_null: bool) -> Scalar {
        let mut address = self.scalar(Kind::Pointer(AddressSpace::ZERO));
        address.valid_range_mut().start = is_never_null.into();
        address
    }

    fn integer(&self, primitive: Primitive) -> Result<(Integer, bool), NoLayout> {
        let integers = IntegerType::of(self.db, self.context.krate, primitive).ok_or(NoLayout::Unknown)?;
        let integer = Integer::from_size(Size::from_bits(integers.bits)).map_err(|_| NoLayout::Unknown)?;
        Ok((integer, integers.is_signed))
    }

    fn primitive(&self, primitive: Primitive) -> Result<Scalar, NoLayout> {
        let up_to = |integer, end| Scalar::Initialized {
            value: Kind::Int(integer, false),
            valid_range: WrappingRange { start: 0, end },
        };
        Ok(match primitive {
            Primitive::Bool => up_to(Integer::I8, 1),
            Primitive::Char => up_to(Integer::I32, char::MAX.into()),
            Primitive::F16 => self.scalar(Kind::Float(Float::F16)),
            Primitive::F32 => self.scalar(Kind::Float(Float::F32)),
            Primitive::F64 => self.scalar(Kind::Float(Float::F64)),
            Primitive::F128 => self.scalar(Kind::Float(Float::F128)),
            _ => self.integer(primitive).map(|(integer, is_signed)| self.scalar(Kind::Int(integer, is_signed)))?,
        })
    }

    fn pointer(&self, ty: Ty) -> Result<Data, NoLayout> {
        let (db, context, address) = (self.db, self.context, self.address(ty.is_reference()));
        if implements(db, context, ty.first(), lang(db, context.krate).sized) == Some(true) {
            return Ok(Data::scalar(self.target, address));
        }
        let tail = tail(db, context, ty.first());
        let metadata = match tail.head() {
            Head::Slice | Head::Primitive(Primitive::Str) => self.primitive(Primitive::Usize)?,
            Head::Dyn => self.address(true),
            Head::Parameter { .. } | Head::Projection(_) if tail.has(Flags::PARAMETER) => {
                return Err(NoLayout::Generic);
            }
            Head::Unknown | Head::Projection(_) | Head::Opaque { .. } => return Err(NoLayout::Unknown),
            _ => return Ok(Data::scalar(self.target, address)),
        };
        Ok(Data::scalar_pair(self.target, address, metadata))
    }

    fn sequence(&self, element: Ty, length: Option<u64>) -> Result<Layout, NoLayout> {
        let element = Some(self.part(element)?).filter(|element| element.is_sized()).ok_or(NoLayout::Unknown)?;
        let data = self.calculator().array_like::<_, _, ()>(&element.data, length).map_err(no_layout)?;
        Ok(Layout::of(data, [element]))
    }

    fn record(&self, types: &[Ty], kind: StructKind) -> Result<Layout, NoLayout> {
        let parts: Vec<&Layout> = types.iter().map(|&ty| self.part(ty)).collect::<Result<_, _>>()?;
        let data: Vec<&Data> = parts.iter().map(|part| &part.data).collect();
        let fields: IndexVec<usize, _> = data.iter().collect();
        Ok(Layout::of(self.calculator().univariant(&fields, &ReprOptions::default(), kind).map_err(no_layout)?, parts))
    }
}

fn no_layout<F>(error: LayoutCalculatorError<F>) -> NoLayout {
    if matches!(error, LayoutCalculatorError::SizeOverflow) { NoLayout::TooLarge } else { NoLayout::Unknown }
}
