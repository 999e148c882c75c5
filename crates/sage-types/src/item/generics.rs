//! The generic parameters of an item, numbered after those of its parent.

use sage_ir::code::{
    Bound, Code, GenericArg, GenericArgs, GenericParameterKind, PathId, PathRoot, Shape, TypeId, TypeKind,
};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, resolved_signature};
use sage_syntax::{Symbol, sym};
use serde::{Deserialize, Serialize};

use super::constant::plain_type;
use super::index::{DEFAULTS, GENERICS, stored};
use super::query;
use crate::lower::Lowerer;
use crate::region::Region;
use crate::ty::{Arguments, Head, Ty};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generics {
    /// The impl or trait of a member, or the enum of a variant.
    pub parent: Option<DefId>,
    pub parent_count: u32,
    pub in_trait: bool,
    /// Its own types and constants: a trait's `Self`, those written, then each `impl Trait` argument.
    pub parameters: Box<[Parameter]>,
    /// How many lifetime parameters are written on it.
    pub lifetimes: u32,
    /// If not, nothing need ask for them.
    pub has_predicates: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Symbol,
    /// Its index among those written, lifetimes included. `Self` and `impl Trait` have none.
    pub written: Option<u32>,
    /// The type of a const parameter, where that is a plain name.
    pub constant: Option<Ty>,
    pub has_default: bool,
    /// The lifetime that it is declared to outlive, in an item without a parent. A `dyn` given for it does so too.
    pub outlives: Option<Region>,
}

query! {
    about("the generic parameters of {}");
    pub fn generics(db, def) -> Generics {
        stored(db, GENERICS, def).unwrap_or_else(|| lower_generics(db, def))
    }
}

query! {
    about("the generic parameters of {}");
    /// One for each of the item's own parameters; unknown where there is none.
    pub(crate) fn defaults(db, def) -> Box<[Ty]> {
        defaults_with_lifetimes(db, def).iter().map(|default| default.erased()).collect()
    }
}

query! {
    about("the generic parameters of {}");
    pub(crate) fn defaults_with_lifetimes(db, def) -> Box<[Ty]> {
        stored(db, DEFAULTS, def).unwrap_or_else(|| Lowerer::of_signature(db, def).defaults())
    }
}

impl Generics {
    pub fn count(&self) -> usize {
        self.parent_count as usize + self.parameters.len()
    }

    /// The item's own parameter at `position`, as a type.
    pub fn own(&self, position: usize) -> Ty {
        let Some(parameter) = self.parameters.get(position) else { return Ty::UNKNOWN };
        Ty::new(Head::Parameter { index: self.parent_count + position as u32, name: parameter.name }, &[])
    }

    pub fn position_of_written(&self, index: u32) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.written == Some(index))
    }

    /// Every parameter, as the item itself sees them.
    pub fn identity(&self, db: &dyn Db) -> Arguments {
        let mut all = self.parent.map(|parent| generics(db, parent).identity(db)).unwrap_or_default();
        all.extend((0..self.parameters.len()).map(|position| self.own(position)));
        all
    }
}

fn lower_generics(db: &dyn Db, def: DefId) -> Generics {
    let info = def_info(db, def);
    let parent_kind = info.parent.map(|parent| def_info(db, parent).kind);
    let parent = info.parent.filter(|_| matches!(parent_kind, Some(DefKind::Impl | DefKind::Trait | DefKind::Enum)));
    let inherited = Generics {
        parent,
        parent_count: parent.map_or(0, |parent| generics(db, parent).count() as u32),
        in_trait: parent_kind == Some(DefKind::Trait),
        ..Generics::default()
    };
    if let DefKind::Variant(_) = info.kind {
        return inherited;
    }
    let resolved = resolved_signature(db, def);
    let code = &resolved.code;
    let unwritten = |name| Parameter { name, written: None, constant: None, has_default: false, outlives: None };
    let is_type = parent.is_none() && info.kind != DefKind::Function;
    let outlives = |name, bounds| if is_type { declared_outlives(code, name, bounds) } else { None };
    let mut parameters = Vec::new();
    if matches!(info.kind, DefKind::Trait | DefKind::TraitAlias) {
        let supertraits = if let Shape::Trait { supertraits } = &code.shape { &supertraits[..] } else { &[] };
        parameters.push(Parameter { outlives: outlives(sym::SELF_TYPE, supertraits), ..unwritten(sym::SELF_TYPE) });
    }
    let mut lifetimes = 0;
    for (index, parameter) in code.generics.parameters.iter().enumerate() {
        let (constant, has_default) = match parameter.kind {
            GenericParameterKind::Lifetime => {
                lifetimes += 1;
                continue;
            }
            GenericParameterKind::Type { default } => (None, default.is_some()),
            GenericParameterKind::Const { ty, default } => {
                (Some(plain_type(db, resolved, ty).unwrap_or_default()), default.is_some())
            }
        };
        let (name, written) = (parameter.name.symbol, Some(index as u32));
        parameters.push(Parameter {
            name,
            written,
            constant,
            has_default,
            outlives: outlives(name, &parameter.bounds),
        });
    }
    parameters.extend(impl_trait_arguments(code).iter().map(|_| unwritten(sym::IMPL)));
    let has_predicates = !parameters.is_empty() || !code.generics.predicates.is_empty() || lifetimes > 0;
    Generics { parameters: parameters.into(), lifetimes, has_predicates, ..inherited }
}

/// The first lifetime among the bounds of the parameter `name`: those `beside` it, and those in the where-clause.
fn declared_outlives(code: &Code, name: Symbol, beside: &[Bound]) -> Option<Region> {
    let is_parameter = |subject: &GenericArg| {
        matches!(subject, GenericArg::Type(ty) if matches!(code[*ty].kind, TypeKind::Path(path)
            if matches!(&code[path].segments[..], [only] if only.name.symbol == name)))
    };
    let clauses = code.generics.predicates.iter().filter(|clause| is_parameter(&clause.subject));
    beside.iter().chain(clauses.flat_map(|clause| &clause.bounds)).find_map(|bound| match bound {
        Bound::Lifetime(lifetime) if lifetime.symbol == sym::STATIC_LIFETIME => Some(Region::Static),
        Bound::Lifetime(lifetime) => {
            let index = code.generics.parameters.iter().position(|it| it.name.symbol == lifetime.symbol)?;
            Some(Region::Parameter(index as u16))
        }
        _ => None,
    })
}

/// Each `impl Trait` in a function's inputs or a parameter's bounds, in an order that is the same with and without its body.
pub fn impl_trait_arguments(code: &Code) -> Vec<TypeId> {
    let mut search = ImplTraitSearch { code, found: Vec::new() };
    if matches!(code.shape, Shape::Function(_) | Shape::Impl { .. }) {
        code.generics.parameters.iter().for_each(|parameter| search.bounds(&parameter.bounds));
    }
    if let Shape::Function(function) = &code.shape {
        function.parameters.iter().for_each(|parameter| search.ty(parameter.ty));
    }
    search.found
}

struct ImplTraitSearch<'a> {
    code: &'a Code,
    found: Vec<TypeId>,
}

impl ImplTraitSearch<'_> {
    fn ty(&mut self, id: TypeId) {
        match &self.code[id].kind {
            TypeKind::Impl(bounds) => {
                self.found.push(id);
                self.bounds(bounds);
            }
            TypeKind::Dyn(bounds) => self.bounds(bounds),
            TypeKind::Path(path) => self.path(*path),
            TypeKind::Tuple(elements) => elements.iter().for_each(|&element| self.ty(element)),
            TypeKind::Reference { inner, .. }
            | TypeKind::Pointer { inner, .. }
            | TypeKind::Slice(inner)
            | TypeKind::Array { element: inner, .. }
            | TypeKind::Macro { output: Some(inner), .. } => self.ty(*inner),
            _ => {}
        }
    }

    fn bounds(&mut self, bounds: &[Bound]) {
        for bound in bounds {
            if let Bound::Trait { path, .. } = bound {
                self.path(*path);
            }
        }
    }

    fn path(&mut self, id: PathId) {
        let path = &self.code[id];
        if let PathRoot::Qualified { ty, .. } = path.root {
            self.ty(ty);
        }
        path.segments.iter().filter_map(|segment| segment.args.as_deref()).for_each(|written| self.arguments(written));
    }

    fn arguments(&mut self, written: &GenericArgs) {
        for argument in &written.args {
            if let GenericArg::Type(ty) = argument {
                self.ty(*ty);
            }
        }
        for constraint in &written.constraints {
            constraint.equals.into_iter().for_each(|ty| self.ty(ty));
            self.bounds(&constraint.bounds);
        }
    }
}
