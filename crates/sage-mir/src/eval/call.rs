//! Calls: which code a function stands for, and running it.

use std::rc::Rc;

use sage_ir::diagnostic::Failure;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, diagnostic_name, members, recursion_limit};
use sage_types::{Flags, Instance, Selection, Ty, generics, lang_name, signature};

use super::machine::{Frame, Machine};
use super::memory::{Byte, Bytes};
use super::program::Program;
use super::{EvalResult, Stop};
use crate::graph::Operand;
use crate::layout::revealed;

/// rustc's default `recursion_limit`.
pub(super) const FRAME_LIMIT: usize = 128;

/// A crate may raise its limit past what Sage has room for.
const OWN_FRAME_LIMIT: usize = 10_000;

#[derive(Clone)]
pub(super) enum Callee<'db> {
    /// With a tuple of its generic arguments.
    Function(Rc<Program<'db>>, Ty),
    Intrinsic(&'static str),
    Constructor,
    Panic,
    /// It makes one of the types that std takes from its own dependencies, such as an empty hash table.
    Hidden,
}

impl<'db> Machine<'_, 'db> {
    /// `output` is the type of the result.
    pub fn call(&mut self, frame: &mut Frame<'_>, operands: &[Operand], output: Ty) -> EvalResult<Bytes> {
        let (callee, operands) = operands.split_first().ok_or_else(Stop::unsupported)?;
        let callee = Instance::of_function(self.operand_type(frame, callee).without_references());
        let values = operands.iter().map(|operand| self.operand(frame, operand)).collect::<EvalResult<_>>()?;
        self.invoke(callee.ok_or_else(Stop::unsupported)?, values, output)
    }

    pub fn invoke(&mut self, instance: Instance, values: Vec<Bytes>, output: Ty) -> EvalResult<Bytes> {
        let callee = match self.callees.get(&instance) {
            Some(known) => known.clone(),
            None => {
                let found = self.callee(instance, output)?;
                self.callees.entry(instance).or_insert(found).clone()
            }
        };
        match callee {
            // `Vec::new` asks for the size of its element, which may be one of std's types that Sage cannot see into.
            // Such a constructor changes nothing else, so its value can stay unseen.
            Callee::Function(program, arguments)
                if values.is_empty() && self.db.graph()[instance.def.krate].is_std() =>
            {
                let depth = self.depth;
                match self.enter(&program, arguments, values) {
                    Err(Stop::Opaque) => {
                        self.depth = depth;
                        self.filled(Byte::Opaque, output)
                    }
                    outcome => outcome,
                }
            }
            Callee::Function(program, arguments) => self.enter(&program, arguments, values),
            Callee::Intrinsic(name) => self.intrinsic(name, instance, values, output),
            Callee::Constructor => self.record(
                output,
                self.variant_index(output, instance.def),
                values.iter().map(|it| &it[..]).enumerate(),
            ),
            Callee::Panic => Err(Failure::Panic(self.message(instance, &values)).into()),
            Callee::Hidden => self.filled(Byte::Opaque, output),
        }
    }

    pub fn enter(&mut self, program: &Program<'_>, arguments: Ty, values: Vec<Bytes>) -> EvalResult<Bytes> {
        self.count_jump()?;
        if self.depth >= FRAME_LIMIT && self.depth >= recursion_limit(self.db, self.context.def.krate) as usize {
            return Err(Failure::TooManyFrames.into());
        }
        if self.depth >= OWN_FRAME_LIMIT {
            return Err(Stop::Unknown(format!("it is past Sage's limit of {OWN_FRAME_LIMIT} nested calls")));
        }
        self.run(program, arguments, values)
    }

    fn callee(&mut self, instance: Instance, output: Ty) -> EvalResult<Callee<'db>> {
        let (db, info) = (self.db, def_info(self.db, instance.def));
        let is_std = db.graph()[instance.def.krate].is_std();
        if info.kind != DefKind::Function {
            return Ok(Callee::Constructor);
        }
        if is_std {
            let module = info.parent.map_or("", |parent| def_info(db, parent).name.as_str());
            match (module, diagnostic_name(db, instance.def)) {
                ("intrinsics", _) => return Ok(Callee::Intrinsic(info.name.as_str())),
                ("panicking", _) if signature(db, instance.def).output == Ty::NEVER => return Ok(Callee::Panic),
                // These are common, and their source need not be read.
                (_, "mem_size_of") => return Ok(Callee::Intrinsic("size_of")),
                (_, "mem_discriminant") => return Ok(Callee::Intrinsic("discriminant_value")),
                (_, "mem_align_of") => return Ok(Callee::Intrinsic("align_of")),
                (_, "str_len" | "slice_len_fn") => return Ok(Callee::Intrinsic("ptr_metadata")),
                _ => {}
            }
        }
        let chosen = self.implementation(instance)?;
        // Std's own `const` impls are not marked on their members.
        let may_be_const = is_std || info.flags.contains(DefFlags::CONST);
        match may_be_const.then(|| Program::of_item(db, chosen.def)).flatten() {
            Some(program) => Ok(Callee::Function(Rc::new(program), Ty::tuple(chosen.arguments()))),
            None if is_std && self.layout(output)?.has_hidden_part => Ok(Callee::Hidden),
            None => Err(self.unreadable(chosen.def)),
        }
    }

    /// For a member of a trait, that of the impl. Any other item is itself.
    pub fn implementation(&self, instance: Instance) -> EvalResult<Instance> {
        let own = generics(self.db, instance.def);
        let Some(trait_) = own.parent.filter(|_| own.in_trait) else { return Ok(instance) };
        let (of_trait, of_member) =
            instance.arguments().split_at_checked(own.parent_count as usize).ok_or_else(Stop::unsupported)?;
        let of_trait: Vec<Ty> = of_trait.iter().map(|&ty| revealed(self.db, self.context.environment, ty)).collect();
        let goal = Ty::implements(trait_, &of_trait);
        let Selection::Impl(found, arguments) = self.context.select(goal) else {
            return Err(if goal.has(Flags::PARAMETER) { Stop::Generic } else { self.unreadable(instance.def) });
        };
        let (info, all) = (def_info(self.db, instance.def), members(self.db, found.def));
        match all.list.iter().find(|member| member.name == info.name && member.kind == info.kind) {
            Some(member) => Ok(Instance::new(member.def, &[arguments, of_member].concat())),
            None if all.complete => Ok(instance),
            None => Err(self.unreadable(instance.def)),
        }
    }

    pub fn unreadable(&self, def: DefId) -> Stop {
        Stop::Unknown(format!("the code of `{}` could not be run", def_info(self.db, def).name))
    }

    /// That of a panic, where it is one string.
    fn message(&mut self, function: Instance, values: &[Bytes]) -> Option<String> {
        let text = Ty::primitive(sage_resolve::Primitive::Str);
        let pointer = match lang_name(self.db, function.def) {
            "panic" | "begin_panic" | "panic_nounwind" => values.first()?.clone(),
            "panic_display" => {
                self.pointee(values.first()?, text.reference(false)).and_then(|it| self.read(it)).ok()?
            }
            _ => return None,
        };
        self.pointee(&pointer, text).and_then(|place| self.text(place)).ok()
    }
}
