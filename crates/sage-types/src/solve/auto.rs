//! Auto traits, which a type has if all that it is made of has them.
//!
//! During inference a closure or an async block is presumed to be `Send` and so on. That picks the methods that rustc
//! picks, since it too learns this only after the body. It does look into an `impl Trait` at once, so there the answer
//! is [`Evaluation::Presumed`]. Afterwards, a [`Reveal`](super::Reveal) tells what each of them holds.

use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, members};

use super::{Evaluation, Solver, Source};
use crate::item::{fields, lang_name};
use crate::ty::{Arguments, Head, Ty};

impl<'db> Solver<'db> {
    pub fn is_auto_trait(&self, goal: Ty) -> bool {
        goal.definition().is_some_and(|trait_| self.items.info(trait_).flags.contains(DefFlags::AUTO))
    }

    /// For a goal that no impl fits.
    pub(super) fn without_impl(&mut self, goal: Ty, trait_: DefId) -> Result<Source<'db>, Evaluation> {
        let subject = goal.first();
        let parts: Arguments = match subject.head() {
            _ if !self.is_auto_trait(goal) => return Err(Evaluation::Fails),
            Head::Parameter { .. } | Head::Projection(_) | Head::Dyn => return Err(Evaluation::Fails),
            Head::Opaque { .. } if self.has_only_its_bounds(subject) => return Err(Evaluation::Fails),
            _ if self.is_async_body(subject) && lang_name(self.db, trait_) == "unpin" => return Err(Evaluation::Fails),
            Head::Opaque { .. } if self.revealer.is_none() => return Err(Evaluation::Presumed),
            Head::Opaque { .. } | Head::Closure(_) | Head::Future(_) => {
                return self.require_of_contents(goal).map(|()| Source::Builtin);
            }
            Head::Adt(def) if lang_name(self.db, def) == "phantom_data" => subject.arguments().into(),
            Head::Adt(def) => self.field_types(goal, def)?,
            Head::Tuple => subject.arguments().into(),
            Head::Reference { .. } | Head::Pointer { .. } | Head::Slice | Head::Array => [subject.first()][..].into(),
            _ => Arguments::new(),
        };
        self.require_of_each(goal, &parts).map(|()| Source::Builtin)
    }

    /// Whether it is what a trait's function returns where the impl is not known. Its own default body can see more.
    fn has_only_its_bounds(&mut self, opaque: Ty) -> bool {
        let Head::Opaque { function, in_trait: true, .. } = opaque.head() else { return false };
        let goal = self.trait_of(opaque);
        self.table.defining.is_none_or(|defining| defining.function != function)
            && self.probe(|solver| matches!(solver.select(goal), Ok(Source::Bound)))
    }

    fn is_async_body(&self, ty: Ty) -> bool {
        match ty.head() {
            Head::Future(_) => true,
            Head::Opaque { function, index, .. } => {
                let signature = self.items.signature(function);
                signature.is_async && usize::from(index) + 1 == signature.opaques.len()
            }
            _ => false,
        }
    }

    /// Of all the variants of the goal's subject, which is the struct, union or enum `def`.
    fn field_types(&mut self, goal: Ty, def: DefId) -> Result<Arguments, Evaluation> {
        let (db, arguments) = (self.db, goal.first().arguments());
        let is_enum = self.items.info(def).kind == DefKind::Enum;
        let owners = if is_enum { members(db, def).list.iter().map(|it| it.def).collect() } else { vec![def] };
        let (mut types, mut has_hidden_field) = (Arguments::new(), false);
        for field in owners.into_iter().flat_map(|owner| &fields(db, owner).list) {
            if field.ty.has_unknown() && db.graph()[def.krate].is_std() {
                has_hidden_field = true;
            } else {
                types.push(self.instantiate(field.ty, arguments));
            }
        }
        // Std's dependencies are not loaded. What it takes from them, such as the table inside a `HashMap`, holds plain
        // data and the type's arguments. It may hold those by reference, so one that fails proves nothing.
        if has_hidden_field {
            for &argument in arguments {
                match self.evaluate(goal.with_subject(argument)) {
                    Evaluation::Holds | Evaluation::Presumed => types.push(argument),
                    _ => return Err(Evaluation::Unknown),
                }
            }
        }
        Ok(types)
    }
}
