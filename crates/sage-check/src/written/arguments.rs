//! Generic arguments on a segment that takes none, or none of that form.

use sage_ir::code::{GenericArg, GenericArgs, Name, NodeSpan, PathId};
use sage_ir::diagnostic::{ArgumentKind, Noun, WrittenError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info};
use sage_types::{ClosureKind, Target, generics, lang, late_bound, lifetime_count};

use super::Checker;
use super::walk::Position;

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum PathUse {
    /// In an expression or a pattern.
    Value,
    Type,
    Bound,
    /// Of an impl, or after `as`.
    Trait,
}

impl<'db> Checker<'_, 'db> {
    pub(super) fn path_arguments(&mut self, id: PathId, usage: PathUse, position: Position<'db>) {
        let Checker { subject, .. } = *self;
        let (path, meanings) = (&subject.code[id], &subject.resolved.path(id).segments);
        if usage == PathUse::Bound
            && let Some(last) = path.segments.last().filter(|last| last.args.is_none())
            && meanings.last().and_then(|meaning| meaning.def()).is_some_and(|def| self.is_callable(def))
        {
            self.report(WrittenError::AngleBracketsOnFn, last.name.span);
        }
        for (index, segment) in path.segments.iter().enumerate() {
            let Some(written) = segment.args.as_deref() else { continue };
            let meaning = meanings.get(index).copied().or_else(|| self.target(segment.name).map(Meaning::Def));
            let def = meaning.and_then(Meaning::def);
            let kind = def.map(|def| def_info(subject.db, def).kind);
            let takes_none = match (meaning, kind) {
                (None | Some(Meaning::Missing | Meaning::Unknown(_)), _) => continue,
                (_, Some(DefKind::Variant(_))) => !self.may_stand_for_enum(id, index),
                // rustc takes what stands before a variant for its enum.
                (_, Some(DefKind::Module)) => !meanings.get(index + 1).is_some_and(|&next| self.is_variant(next)),
                _ => def.is_none(),
            };
            if let Some(first) = written.args.first().filter(|_| takes_none && !written.parenthesized) {
                let error = WrittenError::ArgumentsNotAllowed { kind: kind_of(first), name: segment.name.symbol };
                self.report(error, subject.code.span_of_argument(first));
            }
            match (def, kind) {
                (Some(trait_), Some(DefKind::Trait | DefKind::TraitAlias)) => {
                    let is_bound = matches!(usage, PathUse::Bound | PathUse::Type) && index + 1 == path.segments.len();
                    self.trait_arguments(trait_, segment.name, written, is_bound);
                }
                (Some(function), Some(DefKind::Function)) if usage == PathUse::Value => {
                    self.function_lifetimes(function, segment.name, written, false);
                    self.plain_arguments(segment.name, written);
                }
                _ => self.plain_arguments(segment.name, written),
            }
            if let Some(def) = def.filter(|_| position.is_signature) {
                self.object_defaults(def, written);
            }
        }
    }

    pub(super) fn method_arguments(&mut self, name: Name, written: &GenericArgs) {
        self.plain_arguments(name, written);
        if let Some(method) = self.target(name) {
            self.function_lifetimes(method, name, written, true);
        }
    }

    /// Of anything but a trait.
    pub(super) fn plain_arguments(&mut self, name: Name, written: &GenericArgs) {
        if written.parenthesized {
            self.report(WrittenError::ParenthesesOnType, up_to(name.span, written.span));
        } else if let Some(constraint) = written.constraints.first() {
            self.report(WrittenError::ConstraintNotAllowed, constraint.name.span);
        }
    }

    fn trait_arguments(&mut self, trait_: DefId, name: Name, written: &GenericArgs, is_bound: bool) {
        let whole = up_to(name.span, written.span);
        match (written.parenthesized, self.is_callable(trait_)) {
            (true, false) => self.report(WrittenError::ParenthesesOnOtherTrait, whole),
            (false, true) if is_bound => self.report(WrittenError::AngleBracketsOnFn, whole),
            _ => {}
        }
        if let Some(constraint) = written.constraints.first().filter(|_| !is_bound) {
            let span = if written.parenthesized { whole } else { constraint.name.span };
            self.report(WrittenError::ConstraintNotAllowed, span);
        }
    }

    /// Only those that are not late bound can be written. What a method call says beside such ones is a lint.
    fn function_lifetimes(&mut self, function: DefId, name: Name, written: &GenericArgs, is_method: bool) {
        let db = self.subject.db;
        let Some(GenericArg::Lifetime(first)) = written.args.first() else { return };
        let inherited = generics(db, function).parent.map_or(0, |parent| *lifetime_count(db, parent));
        let own = late_bound(db, function).get(inherited..).unwrap_or_default();
        let expected = own.iter().filter(|is_late| !**is_late).count();
        let found = written.args.iter().filter(|argument| matches!(argument, GenericArg::Lifetime(_))).count();
        if found != expected && expected == own.len() {
            let noun = if is_method { Noun::Method } else { Noun::Function };
            self.report(WrittenError::LifetimeCount { noun, name: name.symbol, expected, found }, name.span);
        } else if found != expected && !is_method {
            self.report(WrittenError::LateBoundArguments, first.span);
        }
    }

    /// Whether the variant at `index` may have its enum's arguments: the enum is named, and has none of its own.
    fn may_stand_for_enum(&self, id: PathId, index: usize) -> bool {
        let Checker { subject, .. } = *self;
        let meanings = &subject.resolved.path(id).segments;
        let Some(before) = index.checked_sub(1) else { return true };
        index < meanings.len() && subject.code[id].segments[before].args.is_none()
    }

    fn is_callable(&self, trait_: DefId) -> bool {
        ClosureKind::of_trait(lang(self.subject.db, self.subject.def.krate), trait_).is_some()
    }

    fn is_variant(&self, meaning: Meaning) -> bool {
        meaning.def().is_some_and(|def| matches!(def_info(self.subject.db, def).kind, DefKind::Variant(_)))
    }

    fn target(&self, name: Name) -> Option<DefId> {
        if let Target::Item(instance) = self.subject.typed.target(name.span)? { Some(instance.def) } else { None }
    }
}

fn kind_of(argument: &GenericArg) -> ArgumentKind {
    match argument {
        GenericArg::Lifetime(_) => ArgumentKind::Lifetime,
        GenericArg::Type(_) => ArgumentKind::Type,
        GenericArg::Const(_) => ArgumentKind::Constant,
    }
}

fn up_to(start: NodeSpan, end: NodeSpan) -> NodeSpan {
    NodeSpan { range: (start.range.start..end.range.end.max(start.range.end)).into(), ..start }
}
