//! Syntax that a later edition no longer takes.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{Code, ExprKind, Function, NodeSpan, PatKind, PathId, PathRoot, Shape, SpellingKind, TypeKind};
use sage_ir::diagnostic::Edit;
use sage_ir::id::DefId;
use sage_ir::item::scan;
use sage_ir::tokens::{span_of, visible};
use sage_resolve::{DefKind, Meaning, def_info, header_of, members};
use sage_syntax::{Edition, sym};

use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Editions {
        BareObject => BareTraitObjects {
            message("trait objects without an explicit `dyn` are deprecated")
            fix(MachineApplicable, "if this is a dyn-compatible trait, use `dyn`")
        }
        Ellipsis => EllipsisInclusiveRangePatterns {
            message("`...` range patterns are deprecated")
            fix(MachineApplicable, "use `..=` for an inclusive range")
        }
        AnonymousParameter => AnonymousParameters {
            message("anonymous parameters are deprecated and will be removed in the next edition")
            fix(MachineApplicable, "try naming the parameter or explicitly ignoring it")
        }
        AbsolutePath => AbsolutePathsNotStartingWithCrate {
            message("absolute paths must start with `self`, `super`, `crate`, or an external crate name in the 2018 edition")
            fix(MachineApplicable, "use `crate`")
        }
    }
}

pub(super) fn check(subject @ Subject { db, def, code, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    ellipses(code, reporter);
    let edition = db.graph()[def.krate].edition;
    if edition < Edition::E2021 {
        bare_objects(subject, reporter);
    }
    if edition == Edition::E2015 {
        if let Shape::Function(function) = &code.shape {
            anonymous_parameters(code, function, reporter);
        }
        if reporter.wants(Lint::AbsolutePathsNotStartingWithCrate) {
            absolute_paths(subject, reporter);
        }
    }
}

fn ellipses(code: &Code, reporter: &Reporter<'_>) {
    let is_ellipsis =
        |kind: &SpellingKind| matches!(kind, SpellingKind::Ellipsis(edition) if *edition < Edition::E2021);
    let mut all = code.spellings.iter().filter(|spelling| is_ellipsis(&spelling.kind)).peekable();
    if all.peek().is_none() {
        return;
    }
    // `&0..=1` is no pattern, so after a `&` the range needs parentheses too. These are found by the end of their starts.
    let mut behind_references = FxHashMap::default();
    for (_, pattern) in code.pats.iter() {
        if let PatKind::Reference { inner, .. } = pattern.kind
            && let PatKind::Range { start: Some(start), .. } = code[inner].kind
        {
            let ranges: &mut Vec<_> = behind_references.entry(pattern.span.expansion).or_default();
            ranges.push((code[start].span.range.end, pattern.span, code[inner].span));
        }
    }
    for dots in all.map(|spelling| spelling.span) {
        let ranges = behind_references.get(&dots.expansion).map_or(&[][..], Vec::as_slice);
        let last = ranges[..ranges.partition_point(|(offset, ..)| *offset <= dots.range.start)].last();
        let finding = match last.filter(|(.., range)| range.range.contains(dots.range.start)) {
            Some(&(_, whole, range)) => {
                Finding::new(Editions::Ellipsis, whole).with_fix([Edit::before(range, "("), Edit::after(range, ")")])
            }
            None => Finding::new(Editions::Ellipsis, dots),
        };
        reporter.report(finding.with_fix([Edit::replace(dots, "..=")]));
    }
}

fn bare_objects(Subject { db, code, resolved, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let report = |span: NodeSpan, before: &str, after: &str| {
        let closing = (!after.is_empty()).then(|| Edit::after(span, after));
        reporter
            .report(Finding::new(Editions::BareObject, span).with_fix([Edit::before(span, before)]).with_fix(closing));
    };
    for spelling in &code.spellings {
        if matches!(spelling.kind, SpellingKind::BareObject(edition) if edition < Edition::E2021) {
            report(spelling.span, "dyn ", "");
        }
    }
    let named_trait = |path: PathId| {
        let meanings = &resolved.path(path).segments;
        let def = meanings.last()?.def().filter(|def| def_info(db, *def).kind == DefKind::Trait)?;
        let (last, rest) = code[path].segments.get(meanings.len() - 1..)?.split_first()?;
        (last.name.edition < Edition::E2021).then_some((def, last, rest))
    };
    for (_, ty) in code.types.iter() {
        if let TypeKind::Path(path) = ty.kind
            && let Some((_, _, [])) = named_trait(path)
        {
            // In the 2015 edition `dyn ::a` is a path.
            if code[path].root == PathRoot::Global {
                report(ty.span, "dyn (", ")")
            } else {
                report(ty.span, "dyn ", "")
            }
        }
    }
    // `Trait::name` means `<dyn Trait>::name` where the trait has no such member.
    for (_, expr) in code.exprs.iter() {
        if let ExprKind::Path(path) = expr.kind
            && code[path].segments.len() > 1
            && let Some((def, last, [member])) = named_trait(path)
            && let known = members(db, def)
            && known.complete
            && !known.list.iter().any(|it| it.name == member.name.symbol)
        {
            let mut span = code[path].span;
            span.range.end = last.args.as_ref().map_or(last.name.span, |args| args.span).range.end;
            report(span, "<dyn ", ">");
        }
    }
}

fn anonymous_parameters(code: &Code, function: &Function, reporter: &Reporter<'_>) {
    for parameter in &function.parameters {
        // The parser is shown a `_` at the first token of such a type.
        let (pattern, ty) = (&code[parameter.pattern], code[parameter.ty].span);
        if pattern.kind == PatKind::Wildcard && pattern.span.range.start == ty.range.start {
            let finding = Finding::new(Editions::AnonymousParameter, ty).at_node(code.head);
            reporter.report(finding.with_fix([Edit::before(ty, "_: ")]));
        }
    }
}

fn absolute_paths(Subject { db, def, code, resolved, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    // A crate that `extern crate` has renamed is known by that name only in the root.
    let is_dependency = |name, target: DefId| {
        let mut dependencies = db.graph()[def.krate].dependencies.iter();
        target.is_root()
            && (db.graph()[target.krate].name == name
                || dependencies.any(|it| it.name == name && it.krate == target.krate))
    };
    let starts_in_crate = |path: PathId| {
        let (Some(first), Some(Meaning::Def(target))) =
            (code[path].segments.first(), resolved.path(path).segments.first())
        else {
            return false;
        };
        let name = first.name;
        name.edition == Edition::E2015
            && !matches!(name.symbol, sym::CRATE | sym::SELF | sym::SUPER)
            && !is_dependency(name.symbol, *target)
    };
    let report = |span: NodeSpan, is_global: bool| {
        let fix = Edit::before(span, if is_global { "crate" } else { "crate::" });
        reporter.report(Finding::new(Editions::AbsolutePath, span).with_fix([fix]));
    };
    if let Shape::Imports(imports) = &code.shape {
        let tokens = visible(header_of(db, def));
        let is_from_root = |path: PathId| matches!(code[path].root, PathRoot::Plain | PathRoot::Global);
        if def_info(db, def).kind == DefKind::Use
            && imports.iter().any(|import| is_from_root(import.path) && starts_in_crate(import.path))
            && let Some([_, tree @ .., _]) = scan(&tokens).next().and_then(|item| tokens.get(item.keyword..))
        {
            let is_global = tree.first().is_some_and(|first| first.is_punct(b':'));
            report(NodeSpan { expansion: None, range: span_of(tree) }, is_global);
        }
        return;
    }
    let of_macros: FxHashSet<PathId> = code.macro_calls.iter().map(|(_, call)| call.path).collect();
    for (id, path) in code.paths.iter() {
        if path.root == PathRoot::Global && starts_in_crate(id) && !of_macros.contains(&id) {
            report(path.span, true);
        }
    }
}
