//! The options that `cfg` tests, and its predicates.

use rustc_hash::FxHashSet;
use sage_syntax::{Delimiter, Fragment, Symbol, Token, TokenKind, string_value, stringify, sym};
use serde::{Deserialize, Serialize};

use crate::attribute::Meta;
use crate::diagnostic::{AttributeError, Fault, Flaw, Reason, SyntaxError};
use crate::tokens::{inside, path_len, split_commas, unwrapped, visible};

/// Predicates nested deeper than this are not evaluated.
const DEPTH_LIMIT: u32 = 256;

/// The options that are set in a crate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CfgSet(pub FxHashSet<CfgOption>);

impl CfgSet {
    /// Whether `name = "value"` is set.
    pub fn has_value(&self, name: &str, value: &str) -> bool {
        self.0.contains(&CfgOption { name: Symbol::new(name), value: Some(Symbol::new(value)) })
    }

    /// A malformed predicate does not hold.
    pub fn holds(&self, predicate: &[Token]) -> bool {
        split_commas(&visible(predicate)).all(|predicate| self.evaluate(predicate, 0))
    }

    fn evaluate(&self, predicate: &[Token], depth: u32) -> bool {
        let Some((name, rest)) = predicate.split_first() else { return false };
        let Some(name) = name.ident().filter(|_| depth < DEPTH_LIMIT) else { return false };
        match rest {
            [] => name == sym::TRUE || self.0.contains(&CfgOption { name, value: None }),
            [equals, value] if equals.is_punct(b'=') => string_value(value)
                .is_some_and(|value| self.0.contains(&CfgOption { name, value: Some(Symbol::new(&value)) })),
            _ => {
                let mut operands = split_commas(inside(rest)).map(|operand| self.evaluate(operand, depth + 1));
                match name {
                    sym::ALL_OF => operands.all(|holds| holds),
                    sym::ANY_OF => operands.any(|holds| holds),
                    sym::NOT => operands.next() == Some(false),
                    _ => false,
                }
            }
        }
    }
}

/// Why the tokens are not one predicate that [`CfgSet::holds`] can be trusted with.
pub fn predicate_fault(tokens: &[Token]) -> Option<Fault> {
    match split_commas(tokens).collect::<Vec<_>>()[..] {
        [predicate] => Some(Condition { name: sym::CFG, whole: tokens }.fault_in(predicate, 0)?.1),
        _ => Some(Fault::error(SyntaxError::MalformedCfg)),
    }
}

/// The same for a `cfg` or a `cfg_attr`, with the part to mark. `whole` is the attribute with its brackets.
pub(crate) fn condition_fault<'t>(meta: Meta<'t>, whole: &'t [Token]) -> Option<(&'t [Token], Fault)> {
    let condition = Condition { name: meta.name(), whole };
    let mut parts = split_commas(meta.arguments());
    match (meta.rest.first().map(|open| open.kind), parts.next(), condition.name == sym::CFG) {
        (Some(TokenKind::Open(Delimiter::Brace | Delimiter::Bracket)), ..) => {
            Some((meta.rest, Fault::error(AttributeError::WrongDelimiters)))
        }
        (Some(TokenKind::Open(_)), first, true) if first.is_none() || parts.next().is_some() => {
            condition.malformed(Flaw::NotOneArgument)
        }
        (_, Some(predicate), is_cfg) => condition.fault_in(predicate, 0).or_else(|| {
            let lacks_comma = !is_cfg && predicate.len() == meta.arguments().len();
            lacks_comma.then(|| (&predicate[predicate.len() - 1..], Fault::error(SyntaxError::MalformedCfg)))
        }),
        _ => condition.malformed(Flaw::Form),
    }
}

/// An attribute or a macro call that holds a predicate.
#[derive(Copy, Clone)]
struct Condition<'t> {
    name: Symbol,
    whole: &'t [Token],
}

impl<'t> Condition<'t> {
    fn malformed(self, flaw: Flaw) -> Option<(&'t [Token], Fault)> {
        Some((self.whole, Fault::error(AttributeError::Malformed { name: self.name, flaw })))
    }

    fn fault_in(self, written: &'t [Token], depth: u32) -> Option<(&'t [Token], Fault)> {
        let predicate = unwrapped(written);
        let is_boolean =
            matches!(predicate, [only] if matches!(only.ident().map(Symbol::as_str), Some("true" | "false")));
        if written.first()?.kind == TokenKind::Open(Delimiter::Invisible(Fragment::Expr)) && !is_boolean {
            return Some((&written[..1], Fault::error(AttributeError::FragmentInCfg)));
        }
        let (path, rest) = predicate.split_at(path_len(predicate));
        let name = match unwrapped(path) {
            [only] => {
                only.ident().filter(|name| !matches!(*name, sym::CRATE | sym::SELF | sym::SUPER | sym::SELF_TYPE))
            }
            _ => None,
        };
        let Some(name) = name else { return self.malformed(Flaw::Form) };
        match rest {
            _ if depth >= DEPTH_LIMIT => Some((self.whole, too_deep(DEPTH_LIMIT))),
            [] => None,
            [equals, value @ ..] if equals.is_punct(b'=') => match unwrapped(value) {
                [text] if string_value(text).is_some() => None,
                [Token { kind: TokenKind::Literal(_), .. }] => self.malformed(Flaw::Form),
                _ => Some((if value.is_empty() { rest } else { value }, Fault::error(AttributeError::ExpectedLiteral))),
            },
            [open, ..] if open.kind == TokenKind::Open(Delimiter::Paren) && open.tree_len() == rest.len() => {
                let operands = || split_commas(inside(rest));
                match name {
                    sym::NOT if operands().count() != 1 => self.malformed(Flaw::NotOneArgument),
                    sym::ALL_OF | sym::ANY_OF | sym::NOT => {
                        operands().find_map(|operand| self.fault_in(operand, depth + 1))
                    }
                    _ => {
                        let error = SyntaxError::UnknownCfgPredicate { name, predicate: stringify(predicate) };
                        Some((predicate, Fault::error(error)))
                    }
                }
            }
            _ => Some((rest, Fault::error(SyntaxError::MalformedCfg))),
        }
    }
}

pub(crate) fn too_deep(limit: u32) -> Fault {
    Fault::Unchecked(Reason::Limit(format!("this condition is nested more than {limit} deep, which is Sage's limit")))
}

/// `unix`, or `feature = "full"`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CfgOption {
    pub name: Symbol,
    pub value: Option<Symbol>,
}

impl CfgOption {
    /// Reads the form that rustc's `--cfg` takes and `--print cfg` prints.
    pub fn parse(text: &str) -> CfgOption {
        match text.split_once('=') {
            Some((name, value)) => {
                CfgOption { name: Symbol::new(name.trim()), value: Some(Symbol::new(value.trim().trim_matches('"'))) }
            }
            None => CfgOption { name: Symbol::new(text.trim()), value: None },
        }
    }
}
