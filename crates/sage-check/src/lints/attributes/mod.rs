//! The lints about attributes and doc comments.

mod bearer;
mod cfgs;
mod docs;
mod errors;
mod expected_cfgs;
mod inputs;
mod leading_docs;
mod lint_names;
mod placement;
mod repeats;
mod root;
mod symbols;
mod targets;

use sage_ir::attribute::split_attributes;
use sage_ir::code::Shape;
use sage_ir::diagnostic::Faults;
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_resolve::{Db, DefFlags, DefKind, def_info, header_of, item_of, preamble_of};

use self::bearer::Bearer;
use self::leading_docs::{documented, leading_docs};
pub(crate) use self::root::unstable_features;
pub(super) use self::targets::PartTargets;
use self::targets::Target;
use super::levels::{inner_attributes, top_of_braces};
use super::{Reporter, families};
use crate::Subject;

families! {
    enum AttributeLint in Attributes {
        Cfgs(cfgs::Cfgs),
        Docs(docs::Docs),
        Inputs(inputs::Inputs),
        LintNames(lint_names::LintNames),
        Placement(placement::Placement),
        Repeats(repeats::Repeats),
        Root(root::Root),
        Symbols(symbols::Symbols),
    }
}

pub(super) fn check_item(subject: Subject<'_>, reporter: &Reporter<'_>, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let info = def_info(db, def);
    let body = if let Shape::Function(function) = &code.shape { function.body } else { None };
    let is_body = |node| body.is_some_and(|body| code[body].span == node);
    let inner = match info.kind {
        DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock => &inner_attributes(db, def)[..],
        _ => code.annotated.iter().find(|part| is_body(part.node)).map_or(&[][..], |part| &part.attributes),
    };
    let outer = split_attributes(header_of(db, def), false).0;
    if !outer.is_empty() || !inner.is_empty() {
        let item = Bearer::new(db, def, reporter, Target::of_item(db, def), None, &[outer, inner]);
        check_bearer(&item, faults);
        symbols::check_item(&item, code);
        errors::check_item(&item, code, faults);
        inputs::check_item(&item, subject, faults);
        if info.flags.contains(DefFlags::TEST) {
            inputs::check_test(&item);
        }
    }
    errors::check_foreign_main(subject, faults);
    let targets = PartTargets::new(code);
    let mut leading = leading_docs(db, def, code);
    for part in code.annotated.iter().filter(|part| !is_body(part.node)) {
        let is_written = part.node.expansion.is_none();
        let docs = is_written.then(|| leading.remove(&part.attributes[0].start)).flatten().unwrap_or_default();
        let bearer = Bearer::new(db, def, reporter, targets.of(part), Some(part.node), &[docs, &part.attributes]);
        check_bearer(&bearer, faults);
    }
    for (target, node, docs) in documented(code, &leading) {
        docs::check(&Bearer::new(db, def, reporter, target, Some(node), &[docs]));
    }
    cfgs::check_calls(subject, reporter);
    lint_names::check_rules(db, def, reporter, false, faults);
}

pub(super) fn check_unread_item(db: &dyn Db, def: DefId, reporter: &Reporter<'_>, faults: &mut Faults) {
    let Some(item) = item_of(db, def) else { return };
    let (kind, outer) = (item.outline(db).kind, split_attributes(item.header(db), false).0);
    let target = if kind == ItemKind::MacroCall { Target::MacroCall } else { Target::Other };
    let bearer = Bearer::new(db, def, reporter, target, None, &[outer, top_of_braces(db, def)]);
    cfgs::check(&bearer);
    if !bearer.is_active {
        return;
    }
    // No cfg turned it off, so it is a test in a crate that is compiled without them.
    if def_info(db, def).kind == DefKind::Inactive {
        inputs::check_test(&bearer);
        errors::check_unused_test(&bearer, kind, faults);
    } else if target == Target::MacroCall && bearer.metas().all(|(meta, _)| meta.is_inert()) {
        docs::check(&bearer);
        placement::check(&bearer);
        errors::check(&bearer, faults);
        cfgs::check_item_call(&bearer, item.header(db), item.body(db));
    }
}

pub(super) fn check_file(db: &dyn Db, module: DefId, reporter: &Reporter<'_>, faults: &mut Faults) {
    let target = if module.is_root() { Target::Crate } else { Target::Module };
    let bearer = Bearer::new(db, module, reporter, target, None, &[preamble_of(db, module)]);
    check_bearer(&bearer, faults);
    if bearer.is_active {
        lint_names::check_rules(db, module, reporter, module.is_root(), faults);
        if module.is_root() {
            root::check(&bearer);
        }
    }
}

fn check_bearer(bearer: &Bearer<'_>, faults: &mut Faults) {
    cfgs::check(bearer);
    if !bearer.is_active {
        return;
    }
    docs::check(bearer);
    placement::check(bearer);
    errors::check(bearer, faults);
    if bearer.target != Target::MacroCall {
        repeats::check(bearer);
        inputs::check(bearer);
        lint_names::check_forms(bearer, faults);
        symbols::check(bearer);
    }
}
