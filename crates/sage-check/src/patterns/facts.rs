//! Patterns that are no error but do not do what they seem to, and the quick tests that spare most from the analysis.

use ra_ap_rustc_pattern_analysis::usefulness::{PlaceValidity, Usefulness, UsefulnessReport};
use rustc_hash::FxHashSet;
use sage_ir::code::{ExprId, ExprKind, FieldStyle, Literal, NodeSpan, PatId, PatKind, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info, members};
use sage_syntax::{LiteralKind, Symbol, character_value, integer_value};
use sage_types::{Head, Ty};

use super::types::Types;
use super::{Case, is_catch_all};
use crate::Subject;

/// A `u8` has no more values than this, so that this many literals may leave nothing to a `_`.
const FEWEST_INTEGERS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PatternFact {
    /// With nothing in `covered_by`, its type has no values.
    Unreachable {
        pattern: PatId,
        covered_by: Vec<PatId>,
    },
    Irrefutable {
        span: NodeSpan,
        place: LetPlace,
    },
    /// A range begins at the value with which earlier ones end, or the reverse.
    Overlap {
        range: PatId,
        with: Vec<PatId>,
    },
    /// Nothing matches the end of an exclusive range, which is the type's largest value if no ranges follow.
    Gap {
        range: PatId,
        followed_by: Vec<PatId>,
    },
}

/// Where a `let` stands that is expected to fail at times.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum LetPlace {
    If,
    While,
    Guard,
    Else,
}

/// What sets a pattern apart from all with another key.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Key {
    Variant(DefId),
    Integer(u128),
    Text(Symbol),
}

pub(super) fn unreachable(report: &UsefulnessReport<'_, Types<'_>>, validity: PlaceValidity) -> Vec<PatternFact> {
    let mut facts = Vec::new();
    for (arm, usefulness) in &report.arm_usefulness {
        let redundant: Vec<_> = match usefulness {
            Usefulness::Redundant(why) => vec![(arm.pat, why)],
            Usefulness::Useful(parts) => parts.iter().map(|(part, why)| (*part, why)).collect(),
        };
        for (part, why) in redundant {
            // Behind a pointer there may be a value even of an empty type.
            if validity == PlaceValidity::ValidOnly || !why.covered_by.is_empty() {
                let covered_by = why.covered_by.iter().map(|it| *it.data()).collect();
                facts.push(PatternFact::Unreachable { pattern: *part.data(), covered_by });
            }
        }
    }
    facts
}

/// Whether the value is surely one of its type, which it need not be behind a pointer or in a union.
pub(super) fn validity(Subject { db, code, typed, .. }: Subject<'_>, mut value: ExprId) -> PlaceValidity {
    loop {
        value = match code[value].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => inner,
            ExprKind::Unary { operator: UnaryOperator::Deref, .. } => return PlaceValidity::MaybeInvalid,
            ExprKind::Field { base, .. } | ExprKind::Index { base, .. } => {
                let is_union =
                    typed.expr(base).definition().is_some_and(|def| def_info(db, def).kind == DefKind::Union);
                if is_union || typed.adjustments(base).next().is_some() || typed.callee(value).is_some() {
                    return PlaceValidity::MaybeInvalid;
                }
                base
            }
            _ => return PlaceValidity::ValidOnly,
        };
    }
}

impl Types<'_> {
    /// For cases of which one matches everything: true if that is the last, and the others name different variants or
    /// literals and leave one to it.
    pub fn are_plainly_reachable(&self, ty: Ty, cases: &[Case]) -> bool {
        let Some((_, others)) = cases.split_last() else { return true };
        let mut taken = FxHashSet::default();
        for case in others {
            let alternatives = match &self.subject.code[case.pattern].kind {
                PatKind::Or(all) => &all[..],
                _ => std::slice::from_ref(&case.pattern),
            };
            if case.has_guard && is_catch_all(self.subject, case.pattern) {
                continue;
            }
            let own: Option<Vec<Key>> = alternatives.iter().map(|&pattern| self.key(pattern)).collect();
            let Some(own) = own.filter(|own| own.iter().all(|&key| taken.insert(key))) else { return false };
            if case.has_guard {
                own.iter().for_each(|key| _ = taken.remove(key));
            }
        }
        match ty.without_references().head() {
            Head::Adt(def) if def_info(self.subject.db, def).kind == DefKind::Enum => {
                taken.len() < members(self.subject.db, def).list.len()
            }
            _ => taken.len() < FEWEST_INTEGERS || !ty.without_references().is_integer(),
        }
    }

    /// True for a literal, and for a variant of which another surely has values.
    pub fn is_plainly_refutable(&self, pattern: PatId) -> bool {
        let (db, ty) = (self.subject.db, self.subject.typed.pat(pattern).without_references());
        match (self.key(pattern), ty.head()) {
            (Some(Key::Variant(own)), Head::Adt(def)) => {
                let mut others = members(db, def).list.iter().filter(|variant| variant.def != own);
                others.clone().any(|variant| variant.kind == DefKind::Variant(FieldStyle::Unit))
                    || others.any(|variant| !self.has_empty_field(ty, variant.def, 0))
            }
            (key, _) => key.is_some(),
        }
    }

    /// None also for a pattern with alternatives in it, since one of those may be needless.
    fn key(&self, id: PatId) -> Option<Key> {
        let Subject { db, code, resolved, .. } = self.subject;
        let named = match code[id].kind {
            PatKind::Ident { subpattern: Some(inner), .. } | PatKind::Reference { inner, .. } => {
                return self.key(inner);
            }
            PatKind::Ident { .. } => resolved.bindings.get(&id).copied().and_then(Meaning::def),
            PatKind::Path(path) | PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } => self.named(path),
            PatKind::Value(value) => return literal_key(&code[value].kind, self.subject.typed.pat(id)),
            _ => None,
        };
        let is_variant = |def: &DefId| matches!(def_info(db, *def).kind, DefKind::Variant(_));
        named.filter(|def| is_variant(def) && !self.has_alternatives(id)).map(Key::Variant)
    }

    fn has_alternatives(&self, id: PatId) -> bool {
        let kind = &self.subject.code[id].kind;
        let mut found = matches!(kind, PatKind::Or(_));
        kind.for_each_child(|inner| found = found || self.has_alternatives(inner));
        found
    }
}

fn literal_key(value: &ExprKind, ty: Ty) -> Option<Key> {
    let ExprKind::Literal(Literal::Token(kind, text)) = *value else { return None };
    match kind {
        LiteralKind::Int => Some(Key::Integer(integer_value(text.as_str())? & super::Integers::of(ty)?.mask())),
        LiteralKind::Char | LiteralKind::Byte => character_value(text.as_str()).map(|it| Key::Integer(it.into())),
        LiteralKind::Str => super::endless::string_of(text).map(Key::Text),
        LiteralKind::ByteStr if ty.first().head() == Head::Slice => {
            Some(Key::Text(Symbol::new(&sage_syntax::string_bytes(text.as_str())?.escape_ascii().to_string())))
        }
        _ => None,
    }
}
