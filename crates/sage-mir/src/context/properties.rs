//! Whether values of a type are copied, run code when dropped, or can change behind a shared reference.

use rustc_hash::FxHashSet;
use sage_ir::code::NodeSpan;
use sage_ir::id::DefId;
use sage_resolve::Db;
use sage_types::{DeclaredImpl, Flags, Head, Selection, Ty, all_fields};

use super::{Context, PART_LIMIT};

/// Whether dropping a value of a type in the code of `def` may run any code. False where that could not be told.
pub fn needs_drop(db: &dyn Db, def: DefId, ty: Ty) -> bool {
    matches!(ty.head(), Head::Future(_)) || Context::new(db, def).needs_drop(ty)
}

impl<'db> Context<'db> {
    /// Where it cannot be told, the value at `span` is taken to be copied.
    pub fn is_copy(&self, ty: Ty, span: NodeSpan) -> bool {
        match ty.head() {
            Head::Primitive(primitive) => primitive != sage_resolve::Primitive::Str,
            Head::Never | Head::Pointer { .. } | Head::Function(_) | Head::FunctionPointer(_) => true,
            Head::Reference { mutable } => !mutable,
            Head::Tuple => ty.arguments().iter().all(|&part| self.is_copy(part, span)),
            Head::Closure(id) => self.closure(id).is_none_or(|shape| self.is_copy(shape.captures, span)),
            _ if let Some(&known) = self.copies.borrow().get(&ty) => known,
            _ => {
                let is_copy = self.implements(ty, self.lang.copy).unwrap_or_else(|| {
                    self.note_doubt(span);
                    true
                });
                let is_copy = is_copy && self.are_closures_copy(ty, span);
                self.copies.borrow_mut().insert(ty, is_copy);
                is_copy
            }
        }
    }

    /// The solver presumes that they are.
    fn are_closures_copy(&self, ty: Ty, span: NodeSpan) -> bool {
        match ty.head() {
            _ if !ty.has(Flags::CLOSURE) => true,
            Head::Closure(_) => self.is_copy(ty, span),
            Head::Tuple | Head::Array => ty.arguments().iter().all(|&part| self.are_closures_copy(part, span)),
            Head::Adt(_) => match self.select(Ty::implements(self.lang.copy, &[ty])) {
                Selection::Impl(found, arguments) => {
                    let copied = found.predicates.iter().filter(|it| it.head() == Head::Implements(self.lang.copy));
                    copied
                        .map(|it| self.normalise(it.first().erased().substitute(arguments)))
                        .all(|it| self.is_copy(it, span))
                }
                _ => true,
            },
            _ => true,
        }
    }

    /// The impl of `Drop` for a struct, an enum or a union.
    pub fn destructor(&self, ty: Ty) -> Option<&'db DeclaredImpl> {
        let Head::Adt(_) = ty.head() else { return None };
        if let Selection::Impl(found, _) = self.select(Ty::implements(self.lang.drop, &[ty])) {
            Some(found)
        } else {
            None
        }
    }

    /// Whether dropping a value of it may run any code.
    pub fn needs_drop(&self, ty: Ty) -> bool {
        if let Some(&known) = self.drops.borrow().get(&ty) {
            return known;
        }
        let needs_drop = self.any_owned(ty, |part| match part.head() {
            Head::Adt(def) if def == self.lang.manually_drop => Some(false),
            Head::Adt(_) if self.destructor(part).is_some() => Some(true),
            Head::Adt(_) if self.is_union(part) => Some(false),
            Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. } => {
                Some(self.implements(part, self.lang.copy) == Some(false))
            }
            Head::Dyn => Some(true),
            _ => None,
        });
        self.drops.borrow_mut().insert(ty, needs_drop);
        needs_drop
    }

    /// Whether a value of it may be changed through a shared reference.
    pub fn has_interior_mutability(&self, ty: Ty) -> bool {
        self.any_owned(ty, |part| (part.head() == Head::Adt(self.lang.unsafe_cell)).then_some(true))
    }

    /// Whether `judge` says yes of the type, or of one that it holds by value. It looks inside where that says nothing.
    fn any_owned(&self, ty: Ty, judge: impl Fn(Ty) -> Option<bool>) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(part) = pending.pop() {
            if matches!(part.head(), Head::Primitive(_) | Head::Reference { .. }) || !seen.insert(part) {
                continue;
            }
            match (judge(part), part.head()) {
                (Some(true), _) => return true,
                (Some(false), _) => {}
                _ if seen.len() > PART_LIMIT => return false,
                (_, Head::Array) if part.argument(1).head() == Head::Integer(0) => {}
                (_, Head::Array | Head::Slice) => pending.push(part.first()),
                (_, Head::Tuple) => pending.extend(part.arguments()),
                (_, Head::Closure(id)) => pending.extend(self.closure(id).map(|shape| shape.captures)),
                (_, Head::Future(id)) => {
                    pending.extend(self.closure(id).into_iter().flat_map(|it| [it.captures, it.locals]))
                }
                (_, Head::Adt(def)) => {
                    for field in all_fields(self.db, def) {
                        // What std takes from its own dependencies is unknown. It holds the type's arguments.
                        if field.ty.has_unknown() {
                            pending.extend(part.arguments());
                        }
                        pending.push(self.normalise(field.ty.erased().substitute(part.arguments())));
                    }
                }
                _ => {}
            }
        }
        false
    }
}
