//! The parts of an item outside its body.

use sage_ir::code::{Field, Function, GenericParameterKind, NodeSpan, Shape, TypeKind};
use sage_ir::diagnostic::{DiagnosticKind, IllFormed};
use sage_resolve::{DefFlags, DefKind, Primitive, def_info};
use sage_types::{
    Declared, DeclaredKind, Flags, Head, Oracle, Selection, Ty, display, generics, global_consequences,
    impl_obligations, implemented_trait, predicates_with_lifetimes, projected_trait,
};

use super::{Checker, contains, unmet};
use crate::Subject;
use crate::derives::without_attributes;

impl Checker<'_, '_> {
    pub(super) fn declaration(&mut self, declared: &[Declared]) {
        let Subject { db, def, code, .. } = self.subject;
        if let Some(projection) = self.projection_of_own_header(declared) {
            return self.report_overflow(projection, code.head);
        }
        for part in declared {
            self.part(*part, declared);
        }
        self.const_parameters();
        match &code.shape {
            Shape::Struct(fields) if def_info(db, def).kind == DefKind::Union => {
                self.sized_fields(&fields.list);
                if let Some(field) = fields.list.iter().find(|field| self.may_need_drop(field)) {
                    self.report(IllFormed::UnionField, without_attributes(db, def, field.span));
                }
            }
            Shape::Struct(fields) if let Some((last, others)) = fields.list.split_last() => {
                // To be dropped, the field of a packed struct is moved.
                let is_moved = def_info(db, def).flags.contains(DefFlags::PACKED)
                    && matches!(self.subject.typed.written_type(last.ty).head(), Head::Parameter { .. } | Head::Dyn);
                self.sized_fields(if is_moved { &fields.list } else { others });
            }
            Shape::Enum(variants) => variants.iter().for_each(|variant| self.sized_fields(&variant.fields.list)),
            Shape::Function(function) => self.function(function, declared),
            Shape::Constant { ty: Some(ty), value } if value.is_some() || def_info(db, def).kind == DefKind::Static => {
                self.require_size(
                    self.subject.typed.written_type(*ty),
                    if def_info(db, def).kind == DefKind::Static { code.head } else { code[*ty].span },
                );
            }
            Shape::TypeAlias { ty: Some(ty), .. } if generics(db, def).parent.is_some() => {
                self.associated_value(self.subject.typed.written_type(*ty), code[*ty].span);
            }
            _ => {}
        }
    }

    /// In `impl Trait for S where Self::Item: Copy`, the clause cannot be read before it is known to hold.
    fn projection_of_own_header(&mut self, declared: &[Declared]) -> Option<Ty> {
        let header = declared.iter().find(|part| part.kind == DeclaredKind::Header)?.term.erased();
        let clauses = declared.iter().filter(|part| matches!(part.kind, DeclaredKind::Clause { .. }));
        let mut parts =
            clauses.flat_map(|clause| &clause.term.arguments()[usize::from(clause.term.head() == Head::Equals)..]);
        let found = parts.find_map(|&part| self.projection_of(header, part, |_| true))?;
        matches!(self.oracle.select(header), Selection::Impl(chosen, _) if chosen.def == self.subject.def)
            .then_some(found)
    }

    /// An associated type in `term` whose trait is `header`.
    fn projection_of(&self, header: Ty, term: Ty, is_wanted: impl Fn(Ty) -> bool) -> Option<Ty> {
        let mut found = None;
        term.any(Flags::ALIAS, &mut |part| {
            let owner = projected_trait(self.subject.db, part).map(|owner| owner.erased().without_escaping());
            found = Some(part).filter(|_| owner == Some(header) && is_wanted(part));
            found.is_some()
        });
        found
    }

    fn associated_value(&mut self, value: Ty, span: NodeSpan) {
        let Subject { db, def, .. } = self.subject;
        let (own, value) = (def_info(db, def), self.normal(value));
        let is_itself = |part: Ty| matches!(part.head(), Head::Projection(it) if def_info(db, it).name == own.name);
        if value.has(Flags::ALIAS)
            && let Some(header) = own.parent.and_then(|owner| *implemented_trait(db, owner))
            && let Some(itself) = self.projection_of(header, value, is_itself)
            && matches!(self.oracle.select(header), Selection::Impl(..))
        {
            return self.report_overflow(itself, span);
        }
        impl_obligations(db, def).into_iter().for_each(|obligation| _ = self.require(obligation.predicate, span));
    }

    fn part(&mut self, Declared { kind, term, span }: Declared, declared: &[Declared]) {
        match kind {
            DeclaredKind::SelfType if declared.iter().any(|it| it.kind == DeclaredKind::Header) => {}
            DeclaredKind::Output if matches!(&self.subject.code.shape, Shape::Function(it) if it.is_async) => {
                self.whole_type(term, span);
            }
            DeclaredKind::Type | DeclaredKind::Input | DeclaredKind::Output | DeclaredKind::SelfType => {
                self.declared_type(term, span);
            }
            DeclaredKind::Header => self.header(term, span),
            DeclaredKind::Default(index) => self.default(index, term, span, declared),
            DeclaredKind::Clause { .. } | DeclaredKind::Bound => {
                if !kind.is_taken_on_trust(self.subject.code)
                    && let Some(goal) = self.fault_of_term(term.erased(), span)
                {
                    self.report_unmet(goal, span);
                }
                if kind == (DeclaredKind::Clause { is_quantified: false }) {
                    self.global_clause(term, span);
                }
            }
        }
    }

    fn header(&mut self, header: Ty, span: NodeSpan) {
        let Subject { db, def, code, .. } = self.subject;
        let Shape::Impl { self_type, is_negative: false, .. } = code.shape else { return };
        // Like rustc, ask nothing more of an impl that may not exist.
        if self.faults.diagnostics.iter().any(|error| matches!(error.kind, DiagnosticKind::Coherence(_))) {
            return;
        }
        let span_of = |subject: Ty| if subject == header.first() { code[self_type].span } else { span };
        for (position, &argument) in header.arguments().iter().enumerate() {
            self.whole_type(argument, if position == 0 { code[self_type].span } else { span });
        }
        for obligation in impl_obligations(db, def) {
            self.require(obligation.predicate, span_of(obligation.predicate.subject()));
        }
    }

    /// A default that mentions no parameter must meet each bound that mentions no other.
    fn default(&mut self, index: u32, default: Ty, span: NodeSpan, declared: &[Declared]) {
        let Subject { db, def, code, .. } = self.subject;
        let mut is_generic = default.has(Flags::PARAMETER);
        default.for_each_lifetime(&mut |_| is_generic = true);
        if is_generic || generics(db, def).parent.is_some() || !self.whole_type(default, span) {
            return;
        }
        let span = code.generics.parameters.iter().map(|it| it.span).find(|&it| contains(it, span)).unwrap_or(span);
        let mut arguments = generics(db, def).identity(db);
        let parameter = std::mem::replace(&mut arguments[index as usize], default);
        let clauses = predicates_with_lifetimes(db, def);
        for &clause in clauses.iter().filter(|it| it.any(Flags::PARAMETER, &mut |part| part == parameter)) {
            let goal = clause.substitute(&arguments);
            if !goal.has(Flags::PARAMETER) && !clause.has(Flags::FREE_REGION | Flags::BOUND_REGION) {
                self.require(goal, declared.iter().find(|it| it.term == clause).map_or(span, |it| it.span));
            }
        }
    }

    /// A where-clause without parameters is no assumption: it must be true.
    fn global_clause(&mut self, clause: Ty, span: NodeSpan) {
        let Subject { db, def, code, .. } = self.subject;
        for goal in global_consequences(db, clause).into_iter().filter(|goal| goal.head() != Head::Outlives) {
            let mut oracle = Oracle::without_assumptions(db, def);
            let goal = oracle.normalise(goal.erased());
            if !goal.has_unknown() && oracle.holds(goal) == Some(false) {
                let whole = code.generics.predicates.iter().map(|it| it.span).find(|&whole| contains(whole, span));
                return self.report(unmet(self.subject, &oracle.culprits(goal)), whole.unwrap_or(span));
            }
        }
    }

    fn const_parameters(&mut self) {
        let Subject { db, def, code, typed, .. } = self.subject;
        for parameter in &code.generics.parameters {
            let GenericParameterKind::Const { ty: id, .. } = parameter.kind else { continue };
            let ty = self.normal(typed.written_type(id));
            let is_allowed = ty.is_integer() || matches!(ty.head(), Head::Primitive(Primitive::Bool | Primitive::Char));
            if !is_allowed && !ty.has(Flags::UNKNOWN | Flags::PARAMETER) {
                self.report(IllFormed::ConstParameterType { ty: display(db, def, ty) }, code[id].span);
            }
        }
    }

    fn sized_fields(&mut self, fields: &[Field]) {
        let Subject { code, typed, .. } = self.subject;
        fields.iter().for_each(|field| _ = self.require_size(typed.written_type(field.ty), code[field.ty].span));
    }

    /// By the rule for the fields of a union, which does not look for destructors.
    fn may_need_drop(&mut self, field: &Field) -> bool {
        let mut pending = vec![self.normal(self.subject.typed.written_type(field.ty))];
        while let Some(ty) = pending.pop() {
            match ty.head() {
                Head::Reference { .. } => {}
                Head::Adt(adt) if adt == self.lang.manually_drop => {}
                Head::Tuple => pending.extend(ty.arguments()),
                Head::Array => pending.push(ty.first()),
                _ if self.fails(Ty::implements(self.lang.copy, &[ty]), field.span) => return true,
                _ => {}
            }
        }
        false
    }

    fn function(&mut self, function: &Function, declared: &[Declared]) {
        let code = self.subject.code;
        if let Some(receiver) = declared.first().filter(|it| function.has_self && it.kind == DeclaredKind::Input) {
            self.receiver(receiver.term, receiver.span);
        }
        if function.body.is_none() {
            return;
        }
        let returns_dyn = function.output.is_some_and(|id| matches!(code[id].kind, TypeKind::Dyn(_)));
        for part in declared {
            match part.kind {
                DeclaredKind::Output if returns_dyn && !function.is_async => {
                    self.report(IllFormed::ReturnsDyn, part.span)
                }
                DeclaredKind::Input | DeclaredKind::Output => _ = self.require_size(part.term, part.span),
                _ => {}
            }
        }
    }
}
