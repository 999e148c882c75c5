//! The types that a body writes, with their lifetimes, for the borrow checker. What they leave to inference is unknown.

use sage_ir::code::{Closure, GenericArgs, MethodCall, Name, PathId, PathRoot, Segment, TypeId};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, def_info, resolved_body};

use super::lifetimes::written_lifetimes;
use super::{Lowerer, Omitted, whole_meaning};
use crate::item::generics;
use crate::region::Regions;
use crate::ty::{Arguments, Flags, Head, Ty};

pub struct Annotations<'db>(Lowerer<'db, 'db>);

/// What a path, or the name in a method call, says of the item that it names.
#[derive(Clone, Debug, Default)]
pub struct PathAnnotation {
    /// The type before the last segment, or the struct or enum that is constructed. Before a trait's member it may
    /// also be the trait, as a predicate.
    pub owner: Option<Ty>,
    /// The item's own types and constants.
    pub arguments: Arguments,
    /// The item's own lifetimes, as far as they are written.
    pub regions: Regions,
}

impl<'db> Annotations<'db> {
    pub fn of(db: &'db dyn Db, def: DefId) -> Annotations<'db> {
        let mut lowerer = Lowerer::new(db, def, resolved_body(db, def), generics(db, def));
        lowerer.lifetimes.is_in_item = false;
        Annotations(lowerer)
    }

    /// None if it can say nothing about lifetimes.
    pub fn ty(&mut self, id: TypeId) -> Option<Ty> {
        Some(self.0.ty(id)).filter(|&ty| is_telling(ty))
    }

    /// One for each parameter, then one for the output.
    pub fn closure(&mut self, closure: &Closure) -> Vec<Option<Ty>> {
        let written = self.0.closure_annotations(closure).into_iter();
        written.map(|ty| ty.map(Ty::without_escaping).filter(|&ty| is_telling(ty))).collect()
    }

    pub fn method(&mut self, call: &MethodCall, def: DefId) -> Option<PathAnnotation> {
        self.own_arguments(None, def, call.name, call.generic_args.as_ref())
    }

    /// `def` is the function, constant, struct or variant that the path names.
    pub fn path(&mut self, id: PathId, def: DefId) -> Option<PathAnnotation> {
        let (db, path, meanings) = (self.0.db, &self.0.code[id], &self.0.resolved.path(id).segments);
        let (last, before) = path.segments.split_last()?;
        let is_bare = path.segments.iter().all(|segment| segment.args.is_none());
        let meaning = whole_meaning(self.0.resolved, id);
        if is_bare && meaning == Some(Meaning::Def(def)) {
            return None;
        }
        let kind = def_info(db, def).kind;
        let owner = match (kind, path.root, meanings.last()) {
            (DefKind::Struct(_) | DefKind::Union, ..) => {
                Some(self.0.path_type(id, path.segments.len(), Omitted::Inferred))
            }
            (DefKind::Variant(_), ..) if meaning.is_some() => {
                let parent = def_info(db, def).parent?;
                let segment = before.last().filter(|_| last.args.is_none()).unwrap_or(last);
                Some(self.0.applied(Head::Adt(parent), parent, segment, &[], Omitted::Inferred))
            }
            _ if meaning.is_some() => None,
            (_, PathRoot::Qualified { ty, as_trait: Some(trait_) }, _) if before.is_empty() => {
                let subject = self.0.ty(ty);
                Some(self.0.trait_reference(trait_, subject))
            }
            (.., Some(&Meaning::Def(trait_))) if def_info(db, trait_).kind == DefKind::Trait => {
                let segment: &Segment = before.last()?;
                Some(self.0.applied(Head::Implements(trait_), trait_, segment, &[Ty::UNKNOWN], Omitted::Inferred))
            }
            _ => Some(self.0.path_type(id, before.len(), Omitted::Inferred)),
        };
        let written = last.args.as_deref().filter(|_| kind == DefKind::Function);
        self.own_arguments(owner.filter(|&owner| is_telling(owner)), def, last.name, written)
    }

    fn own_arguments(
        &mut self,
        owner: Option<Ty>,
        def: DefId,
        name: Name,
        written: Option<&GenericArgs>,
    ) -> Option<PathAnnotation> {
        let mut annotation = PathAnnotation { owner, ..PathAnnotation::default() };
        if written.is_some() {
            annotation.regions = written_lifetimes(written).map(|name| self.0.lifetime(Some(name))).collect();
            annotation.arguments = self.0.arguments(def, name, written, &[], Omitted::Inferred);
        }
        let tells =
            owner.is_some() || !annotation.regions.is_empty() || annotation.arguments.iter().any(|&it| is_telling(it));
        tells.then_some(annotation)
    }
}

/// An associated type may stand for one with lifetimes, and a parameter may be required to outlive one.
fn is_telling(ty: Ty) -> bool {
    ty.has(Flags::FREE_REGION | Flags::BOUND_REGION | Flags::ALIAS)
        || ty.has(Flags::PARAMETER) && !ty.arguments().is_empty()
}
