//! Lifetime parameters that are never used, or used once where they could be left out.

use rustc_hash::FxHashMap;
use sage_ir::code::{Code, GenericParameterKind, Name, NodeSpan, Shape, SpellingKind, TypeId, TypeKind};
use sage_ir::diagnostic::{Edit, Site};
use sage_resolve::{GenericId, LifetimeOrLabel, fact, item_of};
use sage_syntax::{Symbol, TokenKind};

use crate::Subject;
use crate::lints::written::nodes::beside;
use crate::lints::{Finding, Lint, Reporter, family};
use crate::written::mentions::{Mention, Role, mentions, mentions_in_path};

family! {
    enum LifetimeUses {
        Never { name: Symbol } => UnusedLifetimes {
            message("lifetime parameter `{name}` never used")
            fix(MachineApplicable, "elide the unused lifetime")
        }
        Once { name: Symbol } => SingleUseLifetimes {
            message("lifetime parameter `{name}` only used once")
            related("it is used only here")
            fix(MachineApplicable, "elide the single-use lifetime")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let code = subject.code;
    let binders = || code.spellings.iter().filter(|spelling| matches!(spelling.kind, SpellingKind::Binder(_)));
    let has_lifetimes = code.generics.parameters.first().is_some_and(|it| it.kind == GenericParameterKind::Lifetime);
    if !has_lifetimes && binders().next().is_none()
        || !reporter.wants(Lint::UnusedLifetimes) && !reporter.wants(Lint::SingleUseLifetimes)
    {
        return;
    }
    let mut checker = Checker { subject, reporter, uses: FxHashMap::default() };
    subject
        .resolved
        .lifetimes_and_labels
        .iter()
        .for_each(|(name, declared)| checker.uses.entry(*declared).or_default().push(name.span));
    checker.own_parameters();
    let lists: FxHashMap<NodeSpan, NodeSpan> = binders()
        .filter_map(|binder| match &binder.kind {
            SpellingKind::Binder(names) => Some((names.first()?.span, binder.span)),
            _ => None,
        })
        .collect();
    // rustc passes over the binders of bounds and closures.
    code.generics.predicates.iter().for_each(|predicate| checker.binder(&predicate.binder, &lists, &[]));
    for (_, ty) in code.types.iter() {
        if let TypeKind::Function(function) = &ty.kind {
            checker.binder(&function.binder, &lists, &function.parameters);
        }
    }
}

struct Checker<'a> {
    subject: Subject<'a>,
    reporter: &'a Reporter<'a>,
    uses: FxHashMap<LifetimeOrLabel, Vec<NodeSpan>>,
}

impl Checker<'_> {
    fn own_parameters(&self) {
        let subject @ Subject { db, def, code, .. } = self.subject;
        let (inputs, used_by_members): (Vec<Mention<'_>>, &[Symbol]) = match &code.shape {
            Shape::Function(function) => {
                (function.parameters.iter().flat_map(|it| mentions(subject, it.ty)).collect(), &[])
            }
            Shape::Impl { trait_path, self_type, .. } => {
                let in_trait = trait_path.iter().flat_map(|path| mentions_in_path(subject, *path));
                (in_trait.chain(mentions(subject, *self_type)).collect(), lifetimes_in_members(db, def))
            }
            _ => return,
        };
        for (index, parameter) in code.generics.parameters.iter().enumerate() {
            if parameter.kind == GenericParameterKind::Lifetime && !used_by_members.contains(&parameter.name.symbol) {
                let declared = LifetimeOrLabel::Generic(GenericId { owner: def, index: index as u32 });
                let removal = parameter_removal(code, index).filter(|_| parameter.bounds.is_empty());
                self.declaration(&parameter.name, declared, &inputs, removal);
            }
        }
    }

    /// `lists` has the span of each `for<…>`, by that of its first name.
    fn binder(&self, names: &[Name], lists: &FxHashMap<NodeSpan, NodeSpan>, inputs: &[TypeId]) {
        let Some(first) = names.first() else { return };
        let inputs: Vec<Mention<'_>> = inputs.iter().flat_map(|ty| mentions(self.subject, *ty)).collect();
        for (index, name) in names.iter().enumerate() {
            let removal = removal(lists.get(&first.span).copied(), |at| Some(names.get(at)?.span), index);
            self.declaration(name, LifetimeOrLabel::Here(name.span), &inputs, removal);
        }
    }

    /// `inputs` are those of what declares it: there a lifetime that is left out becomes a new parameter.
    fn declaration(&self, name: &Name, declared: LifetimeOrLabel, inputs: &[Mention<'_>], removal: Option<Edit>) {
        match self.uses.get(&declared).map(Vec::as_slice) {
            None => {
                let finding = Finding::new(LifetimeUses::Never { name: name.symbol }, name.span);
                self.reporter.report(finding.with_fix(removal));
            }
            Some(&[only]) => {
                let can_be_left_out = |it: &&Mention<'_>| it.span == only && !it.is_in_signature;
                let Some(mention) = inputs.iter().find(can_be_left_out) else { return };
                // Stable Rust needs a name for a lifetime among the bounds of such a parameter.
                let removal = removal.filter(|_| !mention.is_in_impl_trait);
                let elision = Edit::replace(only, if mention.role == Role::Reference { "" } else { "'_" });
                let finding = Finding::new(LifetimeUses::Once { name: name.symbol }, name.span)
                    .with_related([Site::Here(only)])
                    .with_fix(removal.map(|removal| [removal, elision]).into_iter().flatten());
                self.reporter.report(finding);
            }
            Some(_) => {}
        }
    }
}

fn parameter_removal(code: &Code, index: usize) -> Option<Edit> {
    removal(code.generics.brackets, |at| Some(code.generics.parameters.get(at)?.span), index)
}

/// Takes an element out of a list with one of its commas, or the whole list if there is no other.
fn removal(list: Option<NodeSpan>, element: impl Fn(usize) -> Option<NodeSpan>, index: usize) -> Option<Edit> {
    let own = element(index)?;
    let span = match (index.checked_sub(1).and_then(&element), element(index + 1)) {
        (Some(previous), _) => beside(own, previous.range.end..own.range.end),
        (None, Some(next)) => beside(own, own.range.start..next.range.start),
        (None, None) => list?,
    };
    Some(Edit::replace(span, ""))
}

fact! {
    about("the lifetimes written in {}", def);
    /// In the braces of an impl. Its members cannot declare one of its lifetimes again, so the name is enough.
    fn lifetimes_in_members(db, def) -> Vec<Symbol> {
        let tokens = item_of(db, def).map(|item| item.body(db)).unwrap_or_default();
        let lifetimes = tokens.iter().filter(|token| token.kind == TokenKind::Lifetime);
        let mut names: Vec<Symbol> = lifetimes.map(|token| token.symbol()).collect();
        names.sort_unstable_by_key(|name| name.as_str());
        names.dedup();
        names
    }
}
