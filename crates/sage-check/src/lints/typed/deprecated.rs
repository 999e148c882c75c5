//! Uses of what is marked `#[deprecated]`, or stands inside something that is.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use sage_ir::code::{ExprKind, FieldStyle, Name, NodeSpan, PatId, PatKind, Path, PathId, PathRoot, Shape, TypeKind};
use sage_ir::diagnostic::Edit;
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Deprecation, Meaning, def_info, deprecation, generating_macros};
use sage_syntax::sym;
use sage_types::{Target, field_deprecation, fields};

use super::body::{Body, stretch};
use crate::lints::{Finding, Lint, family};

/// The minor version of the release whose lints these are. What std deprecates from a later one on is not yet so.
const RELEASE: u32 = 95;

family! {
    enum Deprecated {
        /// `note` is empty, or starts with a colon.
        Now { what: String, note: String } => Deprecated {
            message("use of deprecated {what}{note}")
            fix(MachineApplicable, "replace the use of the deprecated {what}")
        }
        Later { what: String, when: String, note: String } => DeprecatedInFuture {
            message("use of {what} that will be deprecated in {when}{note}")
            fix(MachineApplicable, "replace the use of the deprecated {what}")
        }
    }
}

/// A place that names a definition.
#[derive(Copy, Clone)]
struct Mention {
    /// What is marked.
    span: NodeSpan,
    /// The path or the expression. Nothing is reported if a derive wrote a part of it.
    whole: NodeSpan,
    is_value: bool,
}

pub(super) fn check(body: &Body<'_>) {
    if !body.reporter.wants(Lint::Deprecated) && !body.reporter.wants(Lint::DeprecatedInFuture) {
        return;
    }
    check_paths(body);
    for (id, expr) in body.code.exprs.iter() {
        match &expr.kind {
            ExprKind::MethodCall(call) => check_member(body, call.name, Mention::value(call.name.span)),
            ExprKind::Field { name, .. } => check_named_field(body, *name, || body.span(id)),
            // rustc passes over the fields that a variant is built with.
            ExprKind::Record(record) if !body.is_kind(body.ty(id), DefKind::Enum) => {
                for field in &record.fields {
                    check_named_field(body, field.name, || {
                        stretch(field.span, field.name.span.range.start, field.span.range.end)
                    });
                }
            }
            _ => {}
        }
    }
    for (id, pattern) in body.code.pats.iter() {
        match &pattern.kind {
            PatKind::Ident { name, .. } => {
                if let Some(Meaning::Def(def)) = body.resolved.bindings.get(&id) {
                    check_item(body, *def, Mention::value(name.span));
                }
            }
            PatKind::Record { fields, .. } => fields.iter().for_each(|it| check_named_field(body, it.name, || it.span)),
            PatKind::TupleStruct { path, fields } => check_positional_fields(body, *path, fields),
            _ => {}
        }
    }
}

impl Mention {
    fn value(span: NodeSpan) -> Mention {
        Mention { span, whole: span, is_value: true }
    }
}

fn check_paths(body: &Body<'_>) {
    let Body { db, code, resolved, .. } = *body;
    // In `<T as Trait>::name` only the member counts.
    let qualifying = LazyCell::new(|| {
        let trait_of = |path: &Path| if let PathRoot::Qualified { as_trait, .. } = path.root { as_trait } else { None };
        code.paths.iter().filter_map(|(_, path)| trait_of(path)).collect::<FxHashSet<_>>()
    });
    let types = LazyCell::new(|| {
        let path_of = |kind: &TypeKind| if let TypeKind::Path(path) = kind { Some(*path) } else { None };
        code.types.iter().filter_map(|(_, ty)| path_of(&ty.kind)).collect::<FxHashSet<_>>()
    });
    for (id, path) in code.paths.iter() {
        let resolution = resolved.path(id);
        let count = resolution.segments.len().min(path.segments.len());
        let is_whole = count == path.segments.len();
        if let Some(Meaning::Def(def)) = resolution.segments.last().copied()
            && let Some(last) = path.segments[..count].iter().rfind(|it| it.name.symbol != sym::SELF)
        {
            let info = def_info(db, def);
            if matches!(info.kind, DefKind::Macro(_)) && !matches!(code.shape, Shape::Imports(_)) {
                check_macro(body, def, path.span);
            } else if deprecation(db, def).is_some()
                && (info.kind != DefKind::Trait || is_whole && !qualifying.contains(&id))
            {
                let is_value = is_whole && !types.contains(&id);
                let span = if def_info(db, body.def).kind == DefKind::ExternCrate { code.head } else { last.name.span };
                check_item(body, def, Mention { span, whole: path.span, is_value });
            } else if info.flags.contains(DefFlags::HAS_OLD_PATH) {
                check_old_path(body, def, &resolution.segments, last.name.span);
            }
            resolution.also.iter().for_each(|other| check_item(body, *other, Mention::value(last.name.span)));
        }
        for (index, segment) in path.segments.iter().enumerate() {
            if index >= count {
                check_relative_segment(body, path, index);
            }
            for constraint in segment.args.iter().flat_map(|args| &args.constraints) {
                let name = constraint.name.span;
                let end = constraint.equals.map_or(name, |value| code[value].span).range.end;
                check_member(
                    body,
                    constraint.name,
                    Mention { span: stretch(name, name.range.start, end), whole: name, is_value: false },
                );
            }
        }
    }
}

/// A segment that only types can resolve. Where it is a type, rustc marks the path from its start.
fn check_relative_segment(body: &Body<'_>, path: &Path, index: usize) {
    let name = path.segments[index].name;
    let Some(Target::Item(member)) = body.typed.target(name.span) else { return };
    let is_type =
        matches!(def_info(body.db, member.def).kind, DefKind::TypeAlias | DefKind::Variant(FieldStyle::Record));
    let has_trait = index == 0 && matches!(path.root, PathRoot::Qualified { as_trait: Some(_), .. });
    let span = if is_type && !has_trait { path.span } else { name.span };
    check_item(body, member.def, Mention { span, whole: path.span, is_value: !is_type });
}

fn check_member(body: &Body<'_>, name: Name, mention: Mention) {
    if let Some(Target::Item(member)) = body.typed.target(name.span) {
        check_item(body, member.def, mention);
    }
}

fn check_item(body: &Body<'_>, def: DefId, mention: Mention) {
    if let Some(found) = seen_from_here(body, def) {
        report(body, def, found, mention, || {
            format!("{} `{}`", body.noun_of(def, mention.is_value), body.path_of(def))
        });
    }
}

/// A macro inherits nothing, and a call of it is reported in deprecated code too.
fn check_macro(body: &Body<'_>, def: DefId, path: NodeSpan) {
    if body.has_flag(def, DefFlags::DEPRECATED)
        && let Some((_, found)) = deprecation(body.db, def)
    {
        report(body, def, found, Mention::value(path), || format!("macro `{}`", def_info(body.db, def).name));
    }
}

/// A few stable functions can still be reached through `intrinsics`.
fn check_old_path(body: &Body<'_>, function: DefId, segments: &[Meaning], name: NodeSpan) {
    let name_of = |def| def_info(body.db, def).name.as_str();
    if let [.., Meaning::Def(module), _] = *segments
        && name_of(module) == "intrinsics"
    {
        let home = if name_of(function) == "transmute" { "mem" } else { "ptr" };
        let note = format!(": import this function via `std::{home}` instead");
        body.report(Deprecated::Now { what: "module `std::intrinsics`".to_owned(), note }, name);
    }
}

fn check_named_field(body: &Body<'_>, name: Name, span: impl FnOnce() -> NodeSpan) {
    if let Some(Target::Field(field)) = body.typed.target(name.span) {
        check_field(body, field.owner, field.index as usize, span);
    }
}

fn check_positional_fields(body: &Body<'_>, path: PathId, patterns: &[PatId]) {
    let Some(owner) = body.typed.path(path) else { return };
    let (rest, count) = (body.code.rest_position(patterns), fields(body.db, owner).list.len());
    for (position, pattern) in patterns.iter().enumerate().filter(|(position, _)| Some(*position) != rest) {
        let is_after_rest = rest.is_some_and(|rest| position > rest);
        let index = if is_after_rest { (count + position).saturating_sub(patterns.len()) } else { position };
        check_field(body, owner, index, || body.code[*pattern].span);
    }
}

fn check_field(body: &Body<'_>, owner: DefId, index: usize, span: impl FnOnce() -> NodeSpan) {
    let Some(field) = fields(body.db, owner).list.get(index) else { return };
    let found = if field.is_deprecated {
        *field_deprecation(body.db, owner, index as u32)
    } else {
        seen_from_here(body, owner)
    };
    if let Some(found) = found {
        report(body, owner, found, Mention::value(span()), || {
            format!("field `{}::{}`", body.path_of(owner), field.name)
        });
    }
}

/// Code that an attribute covers may use all else that the same attribute covers.
fn seen_from_here(body: &Body<'_>, def: DefId) -> Option<Deprecation> {
    let (origin, found) = deprecation(body.db, def)?;
    let is_shared = deprecation(body.db, body.def).is_some_and(|(own, _)| own == origin);
    if is_shared { None } else { Some(found) }
}

fn report(body: &Body<'_>, def: DefId, found: Deprecation, mention: Mention, what: impl FnOnce() -> String) {
    let later = later_release(body, def, found);
    let is_derive = |callee| def_info(body.db, callee).kind == DefKind::Macro(MacroKind::Derive);
    if !body.reporter.wants(if later.is_some() { Lint::DeprecatedInFuture } else { Lint::Deprecated })
        || body.reporter.is_from_macro(mention.whole) && generating_macros(body.db, body.def).into_iter().any(is_derive)
    {
        return;
    }
    let (what, note) = (what(), found.note.map(|note| format!(": {note}")).unwrap_or_default());
    let kind = match later {
        Some(when) => Deprecated::Later { what, when, note },
        None => Deprecated::Now { what, note },
    };
    let is_expression = mention.is_value && !matches!(body.code.shape, Shape::Imports(_));
    let fix = found.suggestion.filter(|_| is_expression).map(|text| Edit::replace(mention.span, text.as_str()));
    body.reporter.report(Finding::new(kind, mention.span).with_fix(fix));
}

/// None if the deprecation is in force. Outside std, `since` is no version of Rust.
fn later_release(body: &Body<'_>, def: DefId, found: Deprecation) -> Option<String> {
    let since = found.since?.as_str();
    if since == "TBD" {
        return Some("a future Rust version".to_owned());
    }
    let minor: u32 = since.split('.').nth(1)?.parse().ok()?;
    (minor > RELEASE && body.db.graph()[def.krate].is_std()).then(|| format!("future version {since}"))
}
