//! Parts of an item's declaration that have no effect, or that are on their way out of the language.

use sage_ir::attribute::{Attributes, split_attributes};
use sage_ir::code::{Function, GenericParameterKind, NodeSpan, PatKind, Shape, TypeId};
use sage_ir::diagnostic::{Edit, Site};
use sage_ir::tokens::span_of;
use sage_resolve::{DefKind, crate_cfg, def_info, header_of};
use sage_syntax::{Symbol, stringify};

use super::crate_level;
use super::nodes::{Container, at, beside, bound_span, container};
use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Declarations {
        MutWithoutBody => PatternsInFnsWithoutBody {
            message("patterns aren't allowed in functions without bodies")
            fix(MachineApplicable, "remove `mut` from the parameter")
        }
        MisplacedDefault => InvalidTypeParamDefault { message("defaults for generic parameters are not allowed here") }
        EarlyWhereClause => DeprecatedWhereClauseLocation {
            message("where clause not allowed here")
            fix(MachineApplicable, "move it to the end of the type declaration")
        }
        AliasWhereClause => TypeAliasBounds {
            message("where clauses on type aliases are not enforced")
            label("will not be checked at usage sites of the type alias")
            fix(MaybeIncorrect, "remove this where clause")
        }
        AliasBounds => TypeAliasBounds {
            message("bounds on generic parameters in type aliases are not enforced")
            label("will not be checked at usage sites of the type alias")
            fix(MaybeIncorrect, "remove the bounds")
        }
        RootAsModule { name: Symbol } => SpecialModuleName {
            message("found module declaration for {name}.rs")
            note("{name}.rs is the root of a crate of its own, and is not meant to be loaded as a module")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    match &subject.code.shape {
        Shape::Function(function) => {
            defaults(subject, reporter);
            if function.body.is_none() && container(subject) == Container::Trait {
                mutable_parameters(subject, function, reporter);
            }
        }
        Shape::Impl { .. } => defaults(subject, reporter),
        Shape::TypeAlias { ty: Some(_), .. } if container(subject) == Container::Scope => {
            alias_bounds(subject, reporter)
        }
        Shape::TypeAlias { ty: Some(ty), .. } => early_where_clause(subject, *ty, reporter),
        Shape::Other => root_as_module(subject, reporter),
        _ => {}
    }
}

fn defaults(subject: Subject<'_>, reporter: &Reporter<'_>) {
    for parameter in &subject.code.generics.parameters {
        if let GenericParameterKind::Type { default: Some(_) } = parameter.kind
            && container(subject) != Container::ExternBlock
        {
            let span = beside(parameter.span, parameter.name.span.range.start..parameter.span.range.end);
            reporter.report(Finding::new(Declarations::MisplacedDefault, span));
        }
    }
}

fn mutable_parameters(Subject { code, .. }: Subject<'_>, function: &Function, reporter: &Reporter<'_>) {
    for (position, parameter) in function.parameters.iter().enumerate() {
        let pattern = &code[parameter.pattern];
        if let PatKind::Ident { name, mutable: true, by_reference: false, subpattern: None } = pattern.kind {
            // The pattern of a receiver is its name alone.
            let first = if function.has_self && position == 0 { parameter.span } else { pattern.span };
            let span = beside(first, first.range.start..name.span.range.end);
            let fix = Edit::replace(beside(span, span.range.start..name.span.range.start), "");
            reporter.report(Finding::new(Declarations::MutWithoutBody, span).at_node(code.head).with_fix([fix]));
        }
    }
}

fn alias_bounds(Subject { code, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let report = |kind, spans: Vec<NodeSpan>, removed: Vec<NodeSpan>| {
        let Some((first, rest)) = spans.split_first() else { return };
        let finding = Finding::new(kind, *first).at_node(code.head).with_more(rest.iter().copied().map(Site::Here));
        reporter.report(finding.with_fix(removed.into_iter().map(|span| Edit::replace(span, ""))));
    };
    let predicates = code.generics.predicates.iter().map(|predicate| predicate.span).collect();
    report(Declarations::AliasWhereClause, predicates, Vec::from_iter(code.generics.where_clause));
    let (mut spans, mut removed) = (Vec::new(), Vec::new());
    for parameter in code.generics.parameters.iter().filter(|parameter| !parameter.bounds.is_empty()) {
        spans.extend(parameter.bounds.iter().filter_map(|bound| bound_span(code, bound)));
        removed.extend(spans.last().map(|last| beside(*last, parameter.name.span.range.end..last.range.end)));
    }
    report(Declarations::AliasBounds, spans, removed);
}

fn early_where_clause(Subject { db, def, code, .. }: Subject<'_>, ty: TypeId, reporter: &Reporter<'_>) {
    let Some(clause) = code.generics.where_clause.filter(|it| it.range.start < code[ty].span.range.start) else {
        return;
    };
    let mut finding = Finding::new(Declarations::EarlyWhereClause, clause);
    let has_second = code.generics.predicates.last().is_some_and(|last| last.span.range.start > clause.range.end);
    let header = header_of(db, def);
    let from = |offset| header.partition_point(|token| token.start < offset);
    if let (Some(before), Some(semicolon)) = (header[..from(clause.range.start)].last(), header.last())
        && semicolon.is_punct(b';')
        && !has_second
    {
        let text = stringify(&header[from(clause.range.start)..from(clause.range.end)]);
        let removal = Edit::replace(at(before.end()..clause.range.end), "");
        finding = finding.with_fix([removal, Edit::insert(clause, semicolon.start, format!(" {text}"))]);
    }
    reporter.report(finding);
}

fn root_as_module(Subject { db, def, code, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let Some(name) = code.name.map(|name| name.symbol).filter(|name| matches!(name.as_str(), "lib" | "main")) else {
        return;
    };
    let (info, header) = (def_info(db, def), header_of(db, def));
    if info.kind == DefKind::Module
        && info.parent.is_some_and(|parent| parent.is_root())
        && header.last().is_some_and(|last| last.is_punct(b';'))
        && !Attributes::of(header, crate_cfg(db, def.krate)).has("path")
    {
        let span = NodeSpan { expansion: None, range: span_of(split_attributes(header, false).1) };
        crate_level::report(db, def.krate, reporter, Finding::new(Declarations::RootAsModule { name }, span));
    }
}
