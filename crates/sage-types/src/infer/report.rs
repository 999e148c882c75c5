//! Deciding whether an error is certain, and making the commonest ones.

use sage_ir::code::{Name, NodeSpan};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, FormError, IllFormed, Mismatch, Noun, Reason, Sought, TypeError};
use sage_ir::source::mark_of;
use sage_resolve::{DefKind, def_info, is_visible, members, nearest};
use sage_syntax::Symbol;

use super::Inferer;
use crate::body::Target;
use crate::display::display;
use crate::item::{Bucket, inherent_members_named};
use crate::lookup::members_of_type;
use crate::ty::{Flags, Head, Ty};
use crate::words::noun_of;

impl Inferer<'_> {
    /// Tells whether it was certain enough to report.
    pub(super) fn report(&mut self, diagnostic: Diagnostic) -> bool {
        if !self.is_in_doubt {
            self.notes.diagnostics.push(diagnostic);
        }
        !self.is_in_doubt
    }

    /// Reports an error that rests on these types, unless part of one is unknown.
    pub(super) fn report_about(&mut self, types: &[Ty], diagnostic: Diagnostic) -> bool {
        let doubt = types.iter().find_map(|&ty| self.doubt_about(ty));
        match doubt {
            Some(reason) => {
                types.iter().for_each(|&ty| self.poison(ty));
                self.skip(reason, diagnostic.span);
                false
            }
            None => {
                types.iter().for_each(|&ty| self.solver.table.poison_open(ty));
                self.report(diagnostic)
            }
        }
    }

    /// Why an error cannot rest on this type.
    fn doubt_about(&self, ty: Ty) -> Option<Reason> {
        let ty = self.solver.table.resolve(ty);
        if ty.has_unknown() {
            Some(Reason::UnknownType)
        } else {
            self.holds_hidden_type(ty).then_some(Reason::HiddenType)
        }
    }

    /// Whether the type holds the function's own `impl Trait`, or the function. Code that meets that type may tell what
    /// it stands for.
    pub(super) fn holds_hidden_type(&self, ty: Ty) -> bool {
        let has_opaque = self.solver.table.defining.is_some_and(|defining| defining.opaque_count > 0);
        let is_own =
            matches!(ty.head(), Head::Opaque { function, .. } | Head::Function(function) if function == self.def);
        has_opaque && (is_own || ty.arguments().iter().any(|&argument| self.holds_hidden_type(argument)))
    }

    /// A name from one of std's `macro`s is looked up where that is defined, which is not kept.
    pub(super) fn report_private(&mut self, name: Name, diagnostic: Diagnostic) -> bool {
        let mut calls = std::iter::successors(name.span.expansion, |call| self.code[*call].span.expansion)
            .map(|call| &self.code[call]);
        let writer = calls.find(|call| mark_of(self.def, call.key) == name.mark);
        let callee = writer.and_then(|call| self.resolved.path(call.path).segments.last()?.def());
        !callee.is_some_and(|callee| self.db.graph()[callee.krate].is_std()) && self.report(diagnostic)
    }

    /// The two must be equal, with no coercion.
    pub(super) fn demand(&mut self, span: NodeSpan, expected: Ty, found: Ty) {
        if !self.unify(expected, found) {
            self.report_mismatch(span, expected, found);
        }
    }

    pub(super) fn report_mismatch(&mut self, span: NodeSpan, expected: Ty, found: Ty) {
        let [left, right] = [expected, found].map(|ty| self.solver.table.resolve(ty));
        let holds_itself = |variable: Ty, value: Ty| {
            variable.is_open() && !value.has(Flags::CLOSURE) && value.any(Flags::VARIABLE, &mut |part| part == variable)
        };
        let diagnostic = match [(left, right), (right, left)].into_iter().find(|it| holds_itself(it.0, it.1)) {
            Some((_, value)) => Diagnostic::new(IllFormed::HoldsItself { ty: self.show(value) }, span),
            None if left.is_open() && matches!(right.head(), Head::Closure(_)) => {
                Diagnostic::new(FormError::ClosureInOwnSignature, span)
            }
            None => Diagnostic::new(TypeError::Mismatch(self.mismatch(expected, found)), span),
        };
        self.report_about(&[expected, found], diagnostic);
    }

    pub(super) fn mismatch(&self, expected: Ty, found: Ty) -> Mismatch {
        Mismatch { expected: self.show(expected), found: self.show(found) }
    }

    pub(super) fn show(&self, ty: Ty) -> String {
        display(self.db, self.def, self.solver.table.resolve(ty))
    }

    pub(super) fn report_no_member(&mut self, ty: Ty, name: Name, is_method: bool, has_unmet_bounds: bool) -> bool {
        let (db, symbol, shown) = (self.db, name.symbol, self.show(ty));
        let enumeration = ty.definition().filter(|&def| !is_method && def_info(db, def).kind == DefKind::Enum);
        if self.is_in_doubt || enumeration.is_some_and(|def| !members(db, def).complete) {
            return false;
        }
        let sought = match enumeration {
            _ if is_method => Sought::Method,
            Some(_) => Sought::VariantOrItem,
            None => Sought::Item,
        };
        let noun = match ty.head() {
            Head::Adt(def) => noun_of(db, def),
            Head::Reference { .. } => Noun::Reference,
            Head::Parameter { .. } => Noun::TypeParameter,
            _ => Noun::Type,
        };
        if has_unmet_bounds && self.has_inherent_member(ty, symbol) {
            let error = TypeError::MemberWithUnmetBounds { sought, name: symbol, noun, ty: shown };
            return self.report_about(&[ty], Diagnostic::new(error, name.span));
        }
        let diagnostic = Diagnostic::new(TypeError::NoMember { sought, name: symbol, noun, ty: shown }, name.span);
        let all = members_of_type(db, self.def, self.scope, self.solver.table.finish(ty)).list.into_iter();
        let usable = all.filter(|member| {
            matches!(member.target, Target::Item(_))
                && (member.follows_dot || !is_method)
                && is_visible(db, member.visibility, self.scope)
        });
        let variants = enumeration.into_iter().flat_map(|def| &members(db, def).list).map(|variant| variant.name);
        let names: Vec<Symbol> = usable.map(|member| member.name).chain(variants).collect();
        self.report_about(
            &[ty],
            with_nearest(diagnostic, name, if is_method { Noun::Method } else { Noun::Item }, names),
        )
    }

    fn has_inherent_member(&self, ty: Ty, name: Symbol) -> bool {
        let ty = ty.without_references();
        let named = |krate| inherent_members_named(self.db, krate, Bucket::of(ty), name);
        ty.definition().is_some_and(|def| !named(def.krate).list.is_empty())
    }
}

pub(super) fn with_nearest(
    diagnostic: Diagnostic,
    name: Name,
    what: Noun,
    names: impl IntoIterator<Item = Symbol>,
) -> Diagnostic {
    match nearest(name.symbol, names) {
        Some(near) => diagnostic.with_fix(FixKind::SimilarMember(what), Edit::replace(name.span, near.as_str())),
        None => diagnostic,
    }
}
