//! The cfg conditions under which a piece of code exists. Whatever is added for its sake must have the same.

use std::collections::BTreeSet;

use sage_ir::attribute::{each_attribute, meta_of};
use sage_ir::code::NodeSpan;
use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, ancestors, def_info, item_of, preamble_of, resolved_body};
use sage_syntax::{Token, TokenKind, sym};

/// Predicates, all of which must hold.
pub(crate) type Gates = BTreeSet<String>;

/// A condition that lists more alternatives than this says nothing to a reader.
const MOST_ALTERNATIVES: usize = 3;

/// Those of the item, and of all that is around it.
pub(crate) fn gates_of(db: &dyn Db, def: DefId) -> Gates {
    // Such a target is only ever built for tests.
    let is_test_target = matches!(db.graph()[def.krate].kind, TargetKind::Test | TargetKind::Bench);
    ancestors(db, def).flat_map(|def| own_gates(db, def)).filter(|gate| !is_test_target || gate != "test").collect()
}

/// The same for a node of the item's code.
pub(crate) fn gates_at(db: &dyn Db, def: DefId, node: NodeSpan) -> Gates {
    let (code, mut gates) = (&resolved_body(db, def).code, gates_of(db, def));
    for span in std::iter::successors(Some(node), |span| Some(code[span.expansion?].span)) {
        let is_around = |part: NodeSpan| part.expansion == span.expansion && part.range.contains(span.range.start);
        let parts = code.annotated.iter().filter(|part| is_around(part.node));
        gates.extend(parts.flat_map(|part| gates_among(&part.attributes)));
    }
    gates
}

pub(crate) fn own_gates(db: &dyn Db, def: DefId) -> Gates {
    let mut gates = item_of(db, def).map(|item| gates_among(&item.outline(db).attributes)).unwrap_or_default();
    gates.extend(gates_among(preamble_of(db, def)));
    if def_info(db, def).flags.contains(DefFlags::TEST) {
        gates.insert("test".to_owned());
    }
    gates
}

/// Of the attributes that start the slice.
pub(crate) fn gates_among(attributes: &[Token]) -> Gates {
    let conditions = each_attribute(attributes).filter_map(meta_of).filter(|meta| meta.name() == sym::CFG);
    conditions.map(|meta| spelled(meta.arguments())).collect()
}

/// What must hold for any of several users to exist.
pub(crate) fn either(users: &BTreeSet<Gates>) -> Gates {
    let common = users.iter().cloned().reduce(|all, next| &all & &next).unwrap_or_default();
    if !common.is_empty() || users.len() > MOST_ALTERNATIVES || users.is_empty() || users.iter().any(Gates::is_empty) {
        return common;
    }
    let alternatives: Vec<String> = users.iter().map(|gates| joined("all", Vec::from_iter(gates.clone()))).collect();
    Gates::from([joined("any", alternatives)])
}

/// One attribute for all of them, if there are any.
pub(crate) fn attribute(gates: &Gates) -> Option<String> {
    (!gates.is_empty()).then(|| format!("#[cfg({})]", joined("all", Vec::from_iter(gates.clone()))))
}

fn joined(operator: &str, predicates: Vec<String>) -> String {
    if let [only] = &predicates[..] { only.clone() } else { format!("{operator}({})", predicates.join(", ")) }
}

/// As rustfmt would lay it out, so that equal predicates are equal text.
fn spelled(predicate: &[Token]) -> String {
    let word = |token: &Token| match token.kind {
        TokenKind::Punct(b',') => ", ".into(),
        TokenKind::Punct(b'=') => " = ".into(),
        _ => token.text(),
    };
    predicate.iter().map(word).collect::<String>().replace(", )", ")").trim_end_matches(", ").to_owned()
}
