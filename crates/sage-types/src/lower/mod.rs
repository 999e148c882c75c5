//! Types as written, to terms. Nothing is normalised here.

mod annotation;
mod arguments;
mod bounds;
mod declaration;
mod function;
mod lifetimes;
mod object;
mod origin;
mod path;
mod shorthand;

pub use annotation::{Annotations, PathAnnotation};
pub use declaration::{Declared, DeclaredKind, declaration};
pub use function::OpaqueType;
pub use origin::predicate_span;
pub(crate) use path::{Omitted, named_trait, whole_meaning};
use rustc_hash::FxHashMap;
use sage_ir::code::{Code, ExprId, ExprKind, NodeSpan, PathId, Shape, TypeId, TypeKind};
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, GenericId, Meaning, Resolved, def_info, resolved_signature};
use sage_syntax::{Symbol, sym};

use self::lifetimes::{Elision, Lifetimes};
use crate::body::Target;
use crate::instance::Instance;
use crate::item::{AnonymousConstant, Constants, Generics, declared_type, generics, type_with_lifetimes};
use crate::region::Region;
use crate::solve::Table;
use crate::ty::{Arguments, Head, Ty};

pub(crate) struct Lowerer<'a, 'db> {
    db: &'db dyn Db,
    def: DefId,
    resolved: &'db Resolved,
    pub code: &'db Code,
    /// Whether a constant that the short cut cannot evaluate goes to the interpreter.
    pub interprets: bool,
    generics: &'db Generics,
    /// In a body, where `_` and omitted arguments are inferred.
    table: Option<&'a mut Table>,
    notes: Option<&'a mut Notes>,
    /// While a function's output is lowered, each `impl Trait` in it.
    opaques: Option<Vec<OpaqueType>>,
    lifetimes: Lifetimes,
    /// The `T::Name` that are being looked up, since a bound of `T` may mention one again.
    shorthands: Vec<(Ty, Symbol)>,
    /// Whether one of them has needed itself.
    has_cyclic_shorthand: bool,
    /// The bounds that were lowered for them. Each may mention several more, which would multiply.
    shorthand_bounds: FxHashMap<(PathId, Ty), Ty>,
}

/// What lowering finds beside the type, which only a typed body keeps.
#[derive(Default)]
pub(crate) struct Notes {
    pub targets: Vec<(NodeSpan, Target)>,
    pub types: Vec<(TypeId, Ty)>,
    /// Expressions inside types, each with the type that it must have.
    pub constants: Vec<(ExprId, Ty)>,
    /// Only for a [`declaration`].
    bounds: Vec<Declared>,
    pub unevaluated: Vec<AnonymousConstant>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn abi_of(written: Option<Symbol>) -> Symbol {
    written.filter(|abi| abi.as_str() != "Rust").unwrap_or(sym::EMPTY)
}

impl<'a, 'db> Lowerer<'a, 'db> {
    pub fn of_signature(db: &'db dyn Db, def: DefId) -> Lowerer<'a, 'db> {
        Lowerer::of_item(db, def, resolved_signature(db, def))
    }

    fn of_item(db: &'db dyn Db, def: DefId, resolved: &'db Resolved) -> Lowerer<'a, 'db> {
        let mut lowerer = Lowerer::new(db, def, resolved, generics(db, def));
        match lowerer.code.shape {
            Shape::Constant { .. } => lowerer.lifetimes.elision = Elision::Fixed(Region::Static),
            Shape::Impl { .. } => lowerer.lifetimes.elision = Elision::NewParameter,
            _ => {}
        }
        // Std's signatures are lowered while its index is built, when no body can be inferred cheaply.
        let is_member_type = matches!(lowerer.code.shape, Shape::TypeAlias { .. }) && lowerer.generics.parent.is_some();
        lowerer.interprets = !is_member_type && !db.graph()[def.krate].is_std();
        lowerer
    }

    pub fn new(db: &'db dyn Db, def: DefId, resolved: &'db Resolved, generics: &'db Generics) -> Lowerer<'a, 'db> {
        let code = &resolved.code;
        Lowerer {
            db,
            def,
            resolved,
            code,
            interprets: true,
            generics,
            table: None,
            notes: None,
            opaques: None,
            lifetimes: Lifetimes::new(),
            shorthands: Vec::new(),
            has_cyclic_shorthand: false,
            shorthand_bounds: FxHashMap::default(),
        }
    }

    pub fn in_body(mut self, table: &'a mut Table, notes: &'a mut Notes) -> Lowerer<'a, 'db> {
        self.lifetimes.keeps_free = false;
        Lowerer { table: Some(table), notes: Some(notes), ..self }
    }

    pub fn ty(&mut self, id: TypeId) -> Ty {
        let object_default = self.lifetimes.object_default.take();
        let ty = match &self.code[id].kind {
            TypeKind::Error | TypeKind::Macro { output: None, .. } => Ty::UNKNOWN,
            TypeKind::Infer => self.inferred(),
            TypeKind::Never => Ty::NEVER,
            TypeKind::Path(path) => match self.bare_trait(*path) {
                Some(bound) => self.dyn_type(&[bound], object_default, self.code[id].span),
                None => self.path_type(*path, self.code[*path].segments.len(), Omitted::Default),
            },
            TypeKind::ImplicitSelf => self.generics.parent.map_or(Ty::UNKNOWN, |owner| self.self_type(owner)),
            TypeKind::Tuple(elements) => Ty::tuple(&elements.iter().map(|&it| self.ty(it)).collect::<Arguments>()),
            TypeKind::Reference { lifetime, mutable, inner } => {
                let region = self.lifetime(*lifetime);
                Ty::with_regions(
                    Head::Reference { mutable: *mutable },
                    &[self.ty_within(*inner, Some(region))],
                    &[region],
                )
            }
            TypeKind::Pointer { mutable, inner } => Ty::new(Head::Pointer { mutable: *mutable }, &[self.ty(*inner)]),
            TypeKind::Slice(element) => Ty::new(Head::Slice, &[self.ty(*element)]),
            TypeKind::Array { element, length } => Ty::new(
                Head::Array,
                &[self.ty(*element), self.constant_in(*length, Ty::usize(), Some(self.code[id].span))],
            ),
            TypeKind::Function(function) => self.function_pointer(function),
            TypeKind::Dyn(bounds) => self.dyn_type(bounds, object_default, self.code[id].span),
            TypeKind::Impl(bounds) => self.impl_trait(id, bounds),
            TypeKind::Macro { output: Some(output), .. } => self.ty_within(*output, object_default),
        };
        if let Some(notes) = &mut self.notes {
            notes.types.push((id, ty.without_escaping()));
        }
        ty
    }

    /// `object_default` is what it outlives if it is a `dyn` that does not say.
    fn ty_within(&mut self, id: TypeId, object_default: Option<Region>) -> Ty {
        self.lifetimes.object_default = object_default;
        self.ty(id)
    }

    /// An array's length or a const argument.
    pub fn constant(&mut self, id: ExprId, ty: Ty) -> Ty {
        self.constant_in(id, ty, Some(self.code[id].span))
    }

    /// The same. A parameter of another type is reported at `user`, the type or the name that it is given to.
    fn constant_in(&mut self, id: ExprId, ty: Ty, user: Option<NodeSpan>) -> Ty {
        let inner = self.constants().unwrapped(id);
        if self.code[inner].kind == ExprKind::Underscore {
            return self.inferred();
        }
        let parameter = if let ExprKind::Path(path) = self.code[inner].kind
            && let Some(Meaning::Generic(generic)) = whole_meaning(self.resolved, path)
        {
            Some(self.parameter(generic))
        } else {
            None
        };
        let own_type = parameter.and_then(|parameter| self.type_of_parameter(parameter));
        if let Some(notes) = &mut self.notes {
            notes.constants.push((id, own_type.unwrap_or(ty)));
        }
        if let Some(parameter) = parameter {
            return user.map_or(parameter, |user| self.constant_of_type(parameter, ty, user));
        }
        let term = self.constants().of_expression(inner, ty, self.interprets);
        if let Some(notes) = self.notes.as_mut().filter(|_| matches!(term.head(), Head::Unevaluated(_))) {
            notes.unevaluated.push(AnonymousConstant { owner: self.def, expr: inner, ty });
        }
        term
    }

    /// A const argument that was parsed as a type, as a lone name is.
    fn constant_written_as_type(&mut self, id: TypeId) -> Ty {
        match self.code[id].kind {
            TypeKind::Infer => self.inferred(),
            TypeKind::Macro { output: Some(output), .. } => self.constant_written_as_type(output),
            TypeKind::Path(path) => match whole_meaning(self.resolved, path) {
                Some(Meaning::Generic(generic)) => self.parameter(generic),
                _ => self.constants().of_path(path, self.interprets),
            },
            _ => Ty::UNKNOWN,
        }
    }

    fn constants(&self) -> Constants<'db> {
        Constants { db: self.db, def: self.def, resolved: self.resolved }
    }

    pub fn parameter(&self, generic: GenericId) -> Ty {
        let owner = match generic.owner {
            owner if owner == self.def => self.generics,
            owner if Some(owner) == self.generics.parent => generics(self.db, owner),
            _ => return Ty::UNKNOWN,
        };
        owner.position_of_written(generic.index).map_or(Ty::UNKNOWN, |position| owner.own(position))
    }

    pub fn self_type(&self, owner: DefId) -> Ty {
        match def_info(self.db, owner).kind {
            DefKind::Trait | DefKind::TraitAlias => Ty::new(Head::Parameter { index: 0, name: sym::SELF_TYPE }, &[]),
            _ if self.lifetimes.keeps_free => *type_with_lifetimes(self.db, owner),
            _ => *declared_type(self.db, owner),
        }
    }

    fn inferred(&mut self) -> Ty {
        self.table.as_mut().map_or(Ty::UNKNOWN, |table| table.fresh())
    }

    fn note_item(&mut self, span: NodeSpan, def: DefId, arguments: &[Ty]) {
        if let Some(notes) = &mut self.notes {
            notes.targets.push((span, Target::Item(Instance::new(def, arguments))));
        }
    }

    /// Only an item's own inference looks for faults. Nothing that a signature needs waits for it, so it may ask anything.
    fn is_reporting(&self) -> bool {
        self.notes.is_some()
    }

    fn error_count(&self) -> usize {
        self.notes.as_ref().map_or(0, |notes| notes.diagnostics.len())
    }

    fn error(&mut self, kind: impl Into<DiagnosticKind>, span: NodeSpan) {
        if let Some(notes) = &mut self.notes {
            notes.diagnostics.push(Diagnostic::new(kind, span));
        }
    }
}
