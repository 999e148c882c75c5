//! What a crate shows to others: items without docs or without common traits, and a `pub` that has no effect.

use sage_ir::attribute::{Attributes, each_attribute};
use sage_ir::code::{Code, FieldStyle, Fields, NodeSpan, Shape};
use sage_ir::diagnostic::Edit;
use sage_ir::id::DefId;
use sage_ir::item::{read_visibility, scan};
use sage_ir::tokens::span_of;
use sage_resolve::{
    Db, DefFlags, DefKind, ImportKey, Visibility, bare_preamble_of, crate_cfg, def_info, fact, header_of, members,
    preamble_of, std_item,
};
use sage_syntax::{Token, sym};
use sage_types::{Head, all_fields, declared_type, implemented_trait, implements, impls_of_type, lang};

use super::edges::is_in_trait_impl;
use super::usage::{Condition, Key};
use super::words::noun;
use super::{Conditionals, imports};
use crate::Subject;
use crate::derives::without_attributes;
use crate::lints::levels::inner_attributes;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Exports {
        MissingDocs { what: String } => MissingDocs { message("missing documentation for {what}") }
        MissingDebug => MissingDebugImplementations {
            message("type does not implement `Debug`; consider adding `#[derive(Debug)]` or a manual implementation")
        }
        MissingCopy => MissingCopyImplementations { message("type could implement `Copy`; consider adding `impl Copy`") }
        UnreachablePub => UnreachablePub {
            message("unreachable `pub` item")
            fix(MachineApplicable, "restrict its visibility")
        }
        Unnameable { noun: String, name: String } => UnnameableTypes {
            message("{noun} `{name}` is reachable but unnameable")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, found: &mut Conditionals<'_, '_>) {
    let Subject { db, def, code, .. } = subject;
    let (info, reporter) = (def_info(db, def), found.reporter);
    if info.visibility != Visibility::Public
        || is_in_trait_impl(db, def)
        || matches!(info.kind, DefKind::Impl | DefKind::ExternBlock)
    {
        return;
    }
    if reporter.wants(Lint::MissingDocs) && info.kind.is_nameable() && !is_hidden(db, def) {
        missing_docs(subject, found);
    }
    if reporter.wants(Lint::UnreachablePub) {
        unreachable_pub(subject, found);
    }
    let is_type = matches!(info.kind, DefKind::Struct(_) | DefKind::Enum | DefKind::Union);
    if is_type && reporter.wants(Lint::MissingDebugImplementations) && lacks_debug(db, def) {
        found.add(Finding::new(Exports::MissingDebug, code.head), Condition::Reachable(def.into()));
    }
    if is_type && reporter.wants(Lint::MissingCopyImplementations) && could_be_copy(subject) {
        found.add(Finding::new(Exports::MissingCopy, code.head), Condition::Reachable(def.into()));
    }
    if reporter.wants(Lint::UnnameableTypes) && (is_type || info.kind == DefKind::Trait) {
        let kind = Exports::Unnameable { noun: noun(db, def).to_owned(), name: info.name.to_string() };
        found.add(Finding::new(kind, code.head), Condition::Unnameable(def.into()));
    }
}

pub(super) fn check_root(db: &dyn Db, root: DefId, start: NodeSpan, reporter: &Reporter<'_>) {
    if reporter.wants(Lint::MissingDocs) && !has_docs(db, root, preamble_of(db, root)) {
        reporter.report(Finding::new(Exports::MissingDocs { what: "the crate".to_owned() }, start));
    }
}

fn missing_docs(Subject { db, def, code, .. }: Subject<'_>, found: &mut Conditionals<'_, '_>) {
    let mut add = |what: String, span, key| {
        found.add(Finding::new(Exports::MissingDocs { what }, span), Condition::Exported(key))
    };
    let is_module = def_info(db, def).kind == DefKind::Module;
    let inside: [&[Token]; 2] = if is_module { [inner_attributes(db, def), preamble_of(db, def)] } else { [&[], &[]] };
    let body = code.annotated.iter().filter(
        |part| matches!(&code.shape, Shape::Function(it) if it.body.is_some_and(|body| code[body].span == part.node)),
    );
    if ![header_of(db, def)]
        .into_iter()
        .chain(inside)
        .chain(body.map(|it| &*it.attributes))
        .any(|it| has_docs(db, def, it))
    {
        let noun = noun(db, def);
        add(format!("{} {noun}", if noun.starts_with(['a', 'e']) { "an" } else { "a" }), code.head, def.into());
    }
    let add_fields = |owner: DefId, fields: &Fields, add: &mut dyn FnMut(String, NodeSpan, Key)| {
        for (index, field) in fields.list.iter().enumerate().filter(|_| fields.style == FieldStyle::Record) {
            if !has_docs(db, def, attributes_of(code, field.span)) {
                add("a struct field".to_owned(), without_attributes(db, def, field.span), Key::of_field(owner, index));
            }
        }
    };
    match &code.shape {
        Shape::Struct(fields) => add_fields(def, fields, &mut add),
        Shape::Enum(variants) => {
            for variant in
                variants.iter().filter(|it| !def_info(db, def.child(it.key)).flags.contains(DefFlags::DOC_HIDDEN))
            {
                if !has_docs(db, def, attributes_of(code, variant.span)) {
                    add("a variant".to_owned(), variant.name.span, def.child(variant.key).into());
                }
                add_fields(def.child(variant.key), &variant.fields, &mut add);
            }
        }
        _ => {}
    }
}

/// For a field or a variant. Those are noted in the order of the text.
fn attributes_of(code: &Code, node: NodeSpan) -> &[Token] {
    let position = code.annotated.partition_point(|part| part.node.range.start < node.range.start);
    code.annotated.get(position).filter(|part| part.node == node).map_or(&[], |part| &part.attributes)
}

/// `#[doc(hidden)]` will do too.
fn has_docs(db: &dyn Db, def: DefId, attributes: &[Token]) -> bool {
    let is_doc = |meta: &sage_ir::attribute::Meta<'_>| {
        meta.name() == sym::DOC
            && (meta.has_argument("hidden") || meta.rest.first().is_some_and(|it| it.is_punct(b'=')))
    };
    each_attribute(attributes).any(|it| it.len() == 1)
        || Attributes::of(attributes, crate_cfg(db, def.krate)).0.iter().any(is_doc)
}

/// Whether it, something around it, or the type that it is a member of is hidden from the docs.
fn is_hidden(db: &dyn Db, def: DefId) -> bool {
    let parent = def_info(db, def).parent.filter(|parent| def_info(db, *parent).kind == DefKind::Impl);
    let ty = parent.and_then(|parent| declared_type(db, parent).definition());
    let is_marked = |def: DefId| {
        let info = def_info(db, def);
        info.flags.contains(DefFlags::DOC_HIDDEN) || info.kind == DefKind::Module && *is_file_hidden(db, def)
    };
    std::iter::successors(Some(def), |def| def_info(db, *def).parent).chain(ty).any(is_marked)
}

fact! {
    about("whether the file of {} is hidden from the docs", def);
    fn is_file_hidden(db, def) -> bool {
        let preamble = Attributes::of(bare_preamble_of(db, def), crate_cfg(db, def.krate));
        preamble.0.iter().any(|it| it.name() == sym::DOC && it.has_argument("hidden"))
    }
}

fn unreachable_pub(Subject { db, def, code, resolved, .. }: Subject<'_>, found: &mut Conditionals<'_, '_>) {
    let header = header_of(db, def);
    let Some(start) = scan(header).next().map(|item| item.head) else { return };
    let written = &header[start..start + read_visibility(&header[start..]).1];
    if written.is_empty() {
        return;
    }
    let fix = Edit::replace(NodeSpan { expansion: None, range: span_of(written) }, "pub(crate)");
    let mut add = |span, key| {
        found.add(Finding::new(Exports::UnreachablePub, span).with_fix([fix.clone()]), Condition::Unreachable(key))
    };
    match &code.shape {
        Shape::Imports(leaves) if def_info(db, def).kind == DefKind::Use => {
            for (leaf, outline) in leaves.iter().zip(imports::outlines(db, def)) {
                add(leaf.span, ImportKey::of_leaf(resolved.scope, outline).into());
            }
        }
        _ => add(code.head, def.into()),
    }
}

fn lacks_debug(db: &dyn Db, def: DefId) -> bool {
    let Some(debug) = std_item(db, def.krate, &["core", "fmt", "Debug"]) else { return false };
    let impls = impls_of_type(db, def.krate, def);
    let is_of_debug = |it: &DefId| implemented_trait(db, *it).is_some_and(|header| header.definition() == Some(debug));
    impls.complete && !impls.list.iter().any(is_of_debug)
}

/// Rustc leaves alone what looks like a handle or an iterator, and what may get other fields.
fn could_be_copy(Subject { db, def, code, .. }: Subject<'_>) -> bool {
    /// Rustc passes over types of more than 256 bytes. Few with no array and no more fields than this are so large.
    const FIELD_LIMIT: usize = 16;
    let (ty, lang) = (*declared_type(db, def), lang(db, def.krate));
    let is_open = |def: DefId| def_info(db, def).flags.contains(DefFlags::NON_EXHAUSTIVE);
    let is_plain = |ty: sage_types::Ty| {
        let is_long = ty.head() == Head::Array && !matches!(ty.argument(1).head(), Head::Integer(0..=32));
        !is_long && !matches!(ty.head(), Head::Pointer { .. }) && implements(db, def, ty, lang.copy) == Some(true)
    };
    code.generics.parameters.is_empty()
        && !is_open(def)
        && !members(db, def).list.iter().any(|variant| is_open(variant.def))
        && [lang.copy, lang.drop, lang.iterator]
            .into_iter()
            .all(|trait_| implements(db, def, ty, trait_) == Some(false))
        && all_fields(db, def).count() <= FIELD_LIMIT
        && all_fields(db, def).all(|field| is_plain(field.ty))
}
