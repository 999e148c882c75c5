//! Calls, and the arguments of calls and method calls.

use sage_ir::code::{ExprId, ExprKind, NodeSpan};
use sage_ir::diagnostic::{CallForm, Diagnostic, Noun, Role, Site, TraitError, TypeError};
use sage_resolve::DefFlags;

use super::{Expected, Inferer, Reason};
use crate::instance::Instance;
use crate::item::member_named;
use crate::solve::Evaluation;
use crate::ty::{Arguments, Flags, Head, Ty};
use crate::words::noun_of;

/// What is being called.
pub(super) struct Callee {
    /// The inputs that the arguments go to, then the output.
    pub parts: Arguments,
    /// A function, a function pointer, a closure or another type that is called through a trait.
    pub ty: Ty,
    /// What rustc marks when the arguments as a whole are wrong.
    pub span: NodeSpan,
}

impl Inferer<'_> {
    pub(super) fn call(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId], expected: Expected) -> Ty {
        let written = self.value(callee, Expected::Nothing);
        let span = self.code[callee].span;
        let written = self.known(written, span);
        if let Some(parts) = self.solver.callable_parts(written) {
            self.require_sized(parts.last().copied().unwrap_or_default(), self.code[id].span);
            return self.arguments(Callee { parts, ty: written, span }, arguments, expected);
        }
        let steps = self.solver.autoderef(written);
        let mut outcome = if steps.is_complete { Evaluation::Fails } else { Evaluation::Unknown };
        for (index, step) in steps.list.iter().enumerate().filter(|(_, step)| !step.ty.is_reference()) {
            let ty = self.known(step.ty, span);
            match self.solver.callable_parts(ty).map_or_else(|| self.overloaded_call(id, callee, ty), Ok) {
                Ok(parts) => {
                    self.note_steps(callee, &steps.list[..=index]);
                    return self.arguments(Callee { parts, ty, span }, arguments, expected);
                }
                Err(Evaluation::Fails) => {}
                Err(_) => outcome = Evaluation::Unknown,
            }
        }
        if outcome == Evaluation::Fails {
            self.report_about(&[written], Diagnostic::new(TraitError::NotCallable { ty: self.show(written) }, span));
        }
        self.unchecked(arguments);
        Ty::UNKNOWN
    }

    /// Infers the arguments and gives the output.
    pub(super) fn arguments(&mut self, callee: Callee, arguments: &[ExprId], expected: Expected) -> Ty {
        let Some((&output, inputs)) = callee.parts.split_last() else { return Ty::UNKNOWN };
        let (is_variadic, is_certain) = match callee.ty.head() {
            Head::Function(def) => {
                (self.solver.items.signature(def).header.is_variadic, self.solver.items.signature(def).is_certain)
            }
            Head::FunctionPointer(header) => (header.is_variadic, true),
            _ => (false, true),
        };
        let arguments = self.without_legacy_constants(callee.ty, arguments, inputs.len());
        let is_right_count = arguments.len() == inputs.len() || is_variadic && arguments.len() > inputs.len();
        if !is_certain || !is_right_count {
            if is_certain {
                self.report_count(&callee, arguments.len(), is_variadic);
            }
            self.unchecked(arguments);
            callee.parts.iter().for_each(|&part| self.poison(part));
            return if is_certain { output } else { Ty::UNKNOWN };
        }
        let wanted = self.expected_inputs(inputs, output, expected);
        let mut mismatches = Vec::new();
        // Closures come last, so that the other arguments can tell what they take.
        for closures in [false, true] {
            for (position, &argument) in arguments.iter().enumerate() {
                if self.is_closure(argument) != closures {
                    continue;
                }
                match inputs.get(position) {
                    Some(&input) => {
                        let wanted = wanted.get(position).copied().unwrap_or(input);
                        mismatches.extend(self.argument(argument, input, wanted).err());
                    }
                    None => _ = self.expr(argument, Expected::Nothing),
                }
            }
        }
        self.report_arguments(&callee, &mismatches);
        output
    }

    /// Processor intrinsics may be given their const arguments after the others, as before there were const generics.
    fn without_legacy_constants<'a>(&mut self, callee: Ty, arguments: &'a [ExprId], inputs: usize) -> &'a [ExprId] {
        let (Head::Function(def), Some((ordinary, constants @ [_, ..]))) =
            (callee.head(), arguments.split_at_checked(inputs))
        else {
            return arguments;
        };
        if !self.solver.items.info(def).flags.contains(DefFlags::LEGACY_CONST_GENERICS) {
            return arguments;
        }
        // A few of those that have several take one in the middle.
        if constants.len() > 1 {
            self.doubt();
        }
        for ((&constant, parameter), &variable) in
            constants.iter().zip(&self.solver.items.generics(def).parameters).zip(callee.arguments())
        {
            let value = self.lower(|lowerer| lowerer.constant(constant, parameter.constant.unwrap_or_default()));
            self.unify(variable, value);
        }
        ordinary
    }

    /// What the inputs would be if the output were as expected. Nothing is bound: the output may yet be coerced.
    fn expected_inputs(&mut self, inputs: &[Ty], output: Ty, expected: Expected) -> Arguments {
        let Some(expected) = expected.exact().filter(|_| output.has(Flags::VARIABLE) && !inputs.is_empty()) else {
            return Arguments::new();
        };
        let (output, expected) = (self.settled(output), self.solver.table.resolve(expected));
        if expected.is_open() || expected.has_unknown() {
            return Arguments::new();
        }
        self.solver.probe(|solver| match solver.table.unify(expected, output) {
            true => inputs.iter().map(|&input| solver.table.resolve(input)).collect(),
            false => Arguments::new(),
        })
    }

    /// The error is the argument, the type that was expected and the one that it has.
    fn argument(&mut self, argument: ExprId, input: Ty, wanted: Ty) -> Result<(), (ExprId, Ty, Ty)> {
        let expected = self.expect_unsizable(wanted);
        let ty = self.expr(argument, expected);
        let target = expected.exact().unwrap_or(input);
        if !self.coerce(argument, ty, target) {
            return Err((argument, target, ty));
        }
        self.require_sized(input, self.code[argument].span);
        if self.unify(input, target) { Ok(()) } else { Err((argument, input, ty)) }
    }

    fn is_closure(&self, expr: ExprId) -> bool {
        match self.code[expr].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.is_closure(inner),
            ExprKind::Closure(_) => true,
            _ => false,
        }
    }

    /// Through the first of the `Fn` traits that the type implements.
    fn overloaded_call(&mut self, id: ExprId, callee: ExprId, ty: Ty) -> Result<Arguments, Evaluation> {
        let lang = self.solver.lang;
        let traits = [
            (lang.call, "call", lang.call_output),
            (lang.call_mut, "call_mut", lang.call_output),
            (lang.call_once, "call_once", lang.call_output),
            (lang.async_call, "async_call", lang.async_call_mut_future),
            (lang.async_call_mut, "async_call_mut", lang.async_call_mut_future),
            (lang.async_call_once, "async_call_once", lang.async_call_future),
        ];
        let inputs = self.fresh();
        for (trait_, method, output) in traits {
            let goal = Ty::implements(trait_, &[ty, inputs]);
            match self.solver.evaluate(goal) {
                Evaluation::Fails => continue,
                Evaluation::Unknown => return Err(Evaluation::Unknown),
                Evaluation::Holds | Evaluation::Presumed | Evaluation::Stuck => {
                    self.require(goal, self.code[callee].span, Reason::Other)
                }
            }
            let inputs = self.settled(inputs);
            if inputs.head() != Head::Tuple {
                return Err(Evaluation::Unknown);
            }
            let method = member_named(self.db, trait_, method).ok_or(Evaluation::Unknown)?;
            self.note_call(callee, Some(method), &[ty, inputs]);
            self.body.callees.push((id, Instance::new(method, &[ty, inputs])));
            let output = self.solver.associated(output, &[ty, inputs]);
            return Ok(inputs.arguments().iter().copied().chain([output]).collect());
        }
        Err(Evaluation::Fails)
    }

    fn callee_noun(&self, callee: &Callee) -> Noun {
        if let Head::Function(def) = callee.ty.head() { noun_of(self.db, def) } else { Noun::Function }
    }

    fn report_count(&mut self, callee: &Callee, found: usize, is_variadic: bool) {
        let form = match callee.ty.head() {
            _ if is_variadic => CallForm::Variadic,
            Head::Function(_) | Head::FunctionPointer(_) => CallForm::Function,
            _ => CallForm::Overloaded,
        };
        let error = TypeError::ArgumentCount {
            callee: self.callee_noun(callee),
            form,
            expected: callee.parts.len() - 1,
            found,
        };
        self.report(at_call(error, callee));
    }

    fn report_arguments(&mut self, callee: &Callee, mismatches: &[(ExprId, Ty, Ty)]) {
        match *mismatches {
            [] => {}
            [(argument, expected, found)] => self.report_mismatch(self.code[argument].span, expected, found),
            _ => {
                let types: Vec<Ty> = mismatches.iter().flat_map(|&(_, expected, found)| [expected, found]).collect();
                let mismatches =
                    mismatches.iter().map(|&(_, expected, found)| self.mismatch(expected, found)).collect();
                let error = TypeError::Arguments { callee: self.callee_noun(callee), mismatches };
                self.report_about(&types, at_call(error, callee));
            }
        }
    }
}

fn at_call(error: TypeError, callee: &Callee) -> Diagnostic {
    let diagnostic = Diagnostic::new(error, callee.span);
    match callee.ty.head() {
        Head::Function(def) => diagnostic.with_label(Role::Definition, Site::NameOf(def)),
        _ => diagnostic,
    }
}
