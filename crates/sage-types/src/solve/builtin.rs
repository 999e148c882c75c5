//! The traits that the language implements.
//!
//! What a closure captures is known only after inference. Until then it is presumed to be `Copy`, and `Fn` unless a bound
//! gave it another kind. That picks the methods that rustc picks, since it too works out captures at the end of the body.

use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Primitive};

use super::{Evaluation, Solver};
use crate::body::ClosureKind;
use crate::item::{elaborate, fields, implied_bounds, lang_name, late_bound, signature_with_lifetimes, unsized_tail};
use crate::region::{BoundSet, Region, Regions};
use crate::ty::{Arguments, ClosureId, Flags, FunctionHeader, Head, Ty, VariableKind};

/// Whether a type's head alone makes it `Sized`. What is unknown gets the benefit of the doubt.
pub(crate) fn is_plainly_sized(ty: Ty) -> bool {
    match ty.head() {
        Head::Tuple => ty.arguments().last().is_none_or(|&last| is_plainly_sized(last)),
        Head::Primitive(Primitive::Str) | Head::Slice | Head::Dyn | Head::Adt(_) | Head::Parameter { .. } => false,
        Head::Projection(_) | Head::Opaque { .. } | Head::Variable(VariableKind::General, _) => false,
        _ => true,
    }
}

fn holds_if(condition: bool) -> Result<(), Evaluation> {
    if condition { Ok(()) } else { Err(Evaluation::Fails) }
}

impl Solver<'_> {
    /// The inputs and then the output of a function, a function pointer or a closure.
    pub fn callable_parts(&mut self, callee: Ty) -> Option<Arguments> {
        match callee.head() {
            Head::Closure(_) | Head::FunctionPointer(_) => {
                Some(callee.signature_parts().iter().map(|part| part.without_escaping()).collect())
            }
            Head::Function(def) => {
                let signature = self.items.signature(def);
                let parts = signature.inputs.iter().chain([&signature.output]);
                Some(parts.map(|&part| self.instantiate(part, callee.arguments())).collect())
            }
            _ => None,
        }
    }

    /// The pointer that a function or a closure coerces to, which binds what each call chooses anew.
    pub fn pointer_to(&mut self, callee: Ty, header: FunctionHeader) -> Ty {
        let head = Head::FunctionPointer(header);
        let Head::Function(def) = callee.head() else {
            return Ty::function_pointer(head, callee.signature_parts(), BoundSet::EMPTY);
        };
        let (signature, mut bound) = (signature_with_lifetimes(self.db, def), BoundSet::EMPTY);
        let regions = late_bound(self.db, def).iter().map(|&is_late| match bound.first_absent() {
            Some(region) if is_late => {
                bound = bound.union(BoundSet::of(region));
                Region::Bound(region)
            }
            _ => Region::Erased,
        });
        let regions: Regions = regions.collect();
        let parts = signature.inputs.iter().chain([&signature.output]);
        let parts = parts.map(|part| self.normalise(part.substitute_all(callee.arguments(), &regions).erased()));
        Ty::function_pointer(head, &parts.collect::<Arguments>(), BoundSet::EMPTY)
    }

    pub fn header_of(&self, callee: Ty) -> Option<FunctionHeader> {
        match callee.head() {
            Head::Function(def) => Some(self.items.signature(def).header),
            Head::FunctionPointer(header) => Some(header),
            Head::Closure(_) => Some(FunctionHeader::default()),
            _ => None,
        }
    }

    /// Whether it is a function with `#[target_feature]`, which is safe to call only from some places.
    pub fn needs_features(&self, callee: Ty) -> bool {
        matches!(callee.head(), Head::Function(def) if self.items.info(def).flags.contains(DefFlags::TARGET_FEATURE)
            && !sage_resolve::crate_cfg(self.db, def.krate).has_value("target_family", "wasm"))
    }

    /// None leaves the goal to impls.
    pub(super) fn builtin(&mut self, goal: Ty, trait_: DefId) -> Option<Result<(), Evaluation>> {
        let (info, subject) = (self.items.info(trait_), goal.first());
        if info.kind == DefKind::TraitAlias {
            self.require(implied_bounds(self.db, trait_), goal.arguments());
            return Some(Ok(()));
        }
        if info.flags.contains(DefFlags::AUTO) {
            // An auto trait never tells what a variable is, and waiting keeps recursive types finite.
            return goal.has(Flags::VARIABLE).then_some(Err(Evaluation::Stuck));
        }
        Some(match (info.lang?.as_str(), subject.head()) {
            ("sized", _) => self.sized(goal),
            ("copy" | "clone", Head::Tuple) => self.require_of_each(goal, subject.arguments()),
            ("copy" | "clone", Head::Function(_) | Head::FunctionPointer(_)) => Ok(()),
            ("copy" | "clone", Head::Closure(_)) => self.require_of_contents(goal),
            ("copy" | "clone", Head::Variable(..)) => Ok(()),
            ("fn" | "async_fn", Head::Closure(id)) if !self.can_be_called_as(id, ClosureKind::Fn) => {
                Err(Evaluation::Fails)
            }
            ("fn_mut" | "async_fn_mut", Head::Closure(id)) if !self.can_be_called_as(id, ClosureKind::FnMut) => {
                Err(Evaluation::Fails)
            }
            ("fn" | "fn_mut" | "fn_once", _) => self.call(goal)?.map(|_| ()),
            ("async_fn" | "async_fn_mut" | "async_fn_once", _) => {
                self.call(goal)?.map(|output| self.queue.push(Ty::implements(self.lang.future, &[output])))
            }
            ("future_trait", Head::Future(_)) => Ok(()),
            ("unsize", _) => self.unsize(subject, goal.argument(1)),
            ("tuple_trait", head) => holds_if(head == Head::Tuple),
            ("fn_ptr_trait", head) => holds_if(matches!(head, Head::FunctionPointer(_))),
            ("meta_sized" | "pointee_sized" | "destruct" | "discriminant_kind" | "pointee_trait", _) => Ok(()),
            ("transmute_trait" | "coroutine" | "trivial_clone", _) => Err(Evaluation::Unknown),
            _ => return None,
        })
    }

    pub(super) fn builtin_projection(&mut self, alias: Ty) -> Result<Ty, Evaluation> {
        let (lang, subject) = (self.lang, alias.first());
        let Head::Projection(associated) = alias.head() else { return Err(Evaluation::Unknown) };
        if associated == lang.future_output {
            return Ok(subject.first());
        }
        if lang_name(self.db, associated) == "metadata_type" {
            return match subject.head() {
                Head::Slice | Head::Primitive(Primitive::Str) => Ok(Ty::usize()),
                _ if self.evaluate(Ty::implements(lang.sized, &[subject])) == Evaluation::Holds => Ok(Ty::UNIT),
                _ if subject.has(Flags::VARIABLE) => Err(Evaluation::Stuck),
                Head::Parameter { .. } => Ok(alias),
                _ => Err(Evaluation::Unknown),
            };
        }
        let output = self.callable_parts(subject).and_then(|parts| parts.last().copied()).ok_or(Evaluation::Unknown)?;
        if associated == lang.async_call_output {
            return Ok(self.associated(lang.future_output, &[output]));
        }
        let is_output = [lang.call_output, lang.async_call_future, lang.async_call_mut_future].contains(&associated);
        if is_output { Ok(output) } else { Err(Evaluation::Unknown) }
    }

    pub(super) fn require_of_each(&mut self, goal: Ty, parts: &[Ty]) -> Result<(), Evaluation> {
        self.queue.extend(parts.iter().map(|&part| goal.with_subject(part)));
        Ok(())
    }

    /// Requires a goal of all that its subject holds, which is a closure, a future or an opaque type.
    pub(super) fn require_of_contents(&mut self, goal: Ty) -> Result<(), Evaluation> {
        let Some(revealer) = self.revealer else {
            self.presumptions += 1;
            return Ok(());
        };
        let contents = revealer.contents(goal.first()).ok_or(Evaluation::Unknown)?;
        let contents: Arguments = contents.into_iter().map(|part| self.normalise(part)).collect();
        self.require_of_each(goal, &contents)
    }

    fn can_be_called_as(&mut self, closure: ClosureId, wanted: ClosureKind) -> bool {
        let kind = self.closure_kinds.get(&closure).copied().or_else(|| self.revealer?.kind(closure));
        self.presumptions += u32::from(kind.is_none());
        kind.is_none_or(|kind| kind <= wanted)
    }

    fn sized(&mut self, goal: Ty) -> Result<(), Evaluation> {
        let subject = goal.first();
        let tail = match subject.head() {
            Head::Tuple => subject.arguments().last().copied(),
            Head::Adt(def) => unsized_tail(self.db, def).map(|tail| self.instantiate(tail, subject.arguments())),
            _ => return holds_if(is_plainly_sized(subject)),
        };
        self.require_of_each(goal, tail.as_slice())
    }

    /// Unifies the goal's tuple of arguments with the callee's inputs, and gives its output.
    fn call(&mut self, goal: Ty) -> Option<Result<Ty, Evaluation>> {
        if matches!(goal.first().head(), Head::Function(def) if !self.items.signature(def).is_certain) {
            return Some(Err(Evaluation::Unknown));
        }
        let header = self.header_of(goal.first())?;
        if header != FunctionHeader::default() || self.needs_features(goal.first()) {
            return Some(Err(Evaluation::Fails));
        }
        let parts = self.callable_parts(goal.first())?;
        let (&output, inputs) = parts.split_last()?;
        Some(holds_if(self.table.unify(Ty::tuple(inputs), goal.argument(1))).map(|()| output))
    }

    fn unsize(&mut self, source: Ty, target: Ty) -> Result<(), Evaluation> {
        match (source.head(), target.head()) {
            _ if target.is_open() => Err(Evaluation::Stuck),
            (_, Head::Unknown) => Err(Evaluation::Unknown),
            (Head::Array, Head::Slice) => holds_if(self.table.unify(source.first(), target.first())),
            (Head::Dyn, Head::Dyn) => {
                let offered = elaborate(self.db, source.arguments().iter().map(|bound| bound.with_subject(source)));
                for wanted in target.arguments().iter().map(|bound| bound.with_subject(source)) {
                    holds_if(
                        offered.contains(&wanted)
                            || offered.iter().any(|&bound| {
                                bound.head() == wanted.head() && {
                                    let bound = self.normalise(bound);
                                    self.table.unify(bound, wanted)
                                }
                            }),
                    )?;
                }
                Ok(())
            }
            (_, Head::Dyn) => {
                self.queue.extend(target.arguments().iter().map(|bound| bound.with_subject(source)));
                self.queue.push(Ty::implements(self.lang.sized, &[source]));
                Ok(())
            }
            (Head::Adt(def), Head::Adt(other)) if def == other && unsized_tail(self.db, def).is_some() => {
                let (last, others) = fields(self.db, def).list.split_last().ok_or(Evaluation::Fails)?;
                let last = last.ty;
                // Only the arguments that no field but the last depends on may change.
                for (position, (&left, &right)) in source.arguments().iter().zip(target.arguments()).enumerate() {
                    let mut is_it =
                        |part: Ty| matches!(part.head(), Head::Parameter { index, .. } if index as usize == position);
                    let may_change = last.any(Flags::PARAMETER, &mut is_it)
                        && !others.iter().any(|field| field.ty.any(Flags::PARAMETER, &mut is_it));
                    holds_if(may_change || self.table.unify(left, right))?;
                }
                let ends = [self.instantiate(last, source.arguments()), self.instantiate(last, target.arguments())];
                self.queue.push(Ty::implements(self.lang.unsize, &ends));
                Ok(())
            }
            _ => Err(Evaluation::Fails),
        }
    }
}
