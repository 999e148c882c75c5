//! Running macros: from a call's tokens to generated ones. Finding the macro is for `collect` and `lookup`.

mod builtin;
mod definition;
mod input;
mod places;
mod procedural;

use std::sync::Arc;

use sage_ir::diagnostic::{DiagnosticKind, Fault, MacroError, Reason};
use sage_ir::host::{MacroKind, Site};
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::{Detail, Item, root_items};
use sage_ir::source::{CallSite, Expansion, mark_of};
use sage_ir::tokens::{SimplePath, inside};
use sage_syntax::{ExpandOptions, MacroErrorKind, Mark, Origin, Token, builtin_derive, has_faulty_rules, lay_out, sym};

pub(crate) use self::builtin::{builtin_kind, derivable_trait_module, optional_string, quote};
pub(crate) use self::definition::{Definition, Macro, macro_of, macro_of_callee, proc_macro_of};
pub use self::definition::{is_helper_of, malformed_rules};
pub(crate) use self::places::{Finder, find_in_code};
use crate::doubt::{Cause, Doubt};
use crate::facts::{crate_cfg, std_crate};
use crate::{Db, body, query};

/// A macro's output, laid out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Generated {
    pub tokens: Arc<[Token]>,
    /// An encoded [`Origin`] for each token. For a call in item position, the input is all of the item's tokens.
    pub origins: Arc<[u32]>,
}

impl Generated {
    pub fn new(mut tokens: Vec<Token>) -> Generated {
        Generated { origins: lay_out(&mut tokens).into(), tokens: tokens.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Failure {
    pub fault: Fault,
    /// Of the doubt that it casts on the names which the call might have declared.
    pub cause: Cause,
    /// Whether the same call might succeed another time.
    pub is_transient: bool,
    /// The input token that is to blame. Past the last, it is the end of the input.
    pub token: Option<u32>,
}

impl Failure {
    pub fn of(fault: Fault) -> Failure {
        Failure { fault, cause: Cause::Other, is_transient: false, token: None }
    }

    pub fn unknown(reason: impl Into<String>) -> Failure {
        Failure::of(Fault::Unchecked(Reason::Macro(reason.into())))
    }

    /// `what` is a clause that says how far the code goes.
    pub fn limit(what: String) -> Failure {
        Failure::of(Fault::Unchecked(Reason::Limit(format!("{what}, which is Sage's limit"))))
    }

    /// For where rustc would certainly reject the call too.
    pub fn error(error: impl Into<DiagnosticKind>) -> Failure {
        Failure::of(Fault::error(error))
    }

    pub fn doubt(&self) -> Doubt {
        Doubt { cause: self.cause, ..Doubt::new(&self.fault.to_string()) }
    }
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct GeneratedItems<'db> {
    pub items: Vec<Item<'db>>,
    /// In tokens. It is 0 for all but a very large output, and else a power of two, so that an edit leaves it equal.
    pub rough_size: usize,
}

query! {
    /// The items that a call in item position gives. Editing one of them leaves this list, and the others, equal.
    pub(crate) fn expansion_items<'db>(db, expansion: Expansion<'db>) -> Result<GeneratedItems<'db>, Failure> {
        const SMALL: usize = 1 << 13;
        let Generated { tokens, .. } = expand_macro(db, expansion).as_ref().map_err(Failure::clone)?;
        let rough_size = if tokens.len() < SMALL { 0 } else { 1 << tokens.len().ilog2() };
        Ok(GeneratedItems { items: root_items(db, expansion.source(db), tokens), rough_size })
    }
}

query! {
    pub(crate) fn expand_macro<'db>(db, expansion: Expansion<'db>) -> Result<Generated, Failure> {
        run_macro(db, expansion)
    }
}

fn run_macro<'db>(db: &'db dyn Db, expansion: Expansion<'db>) -> Result<Generated, Failure> {
    let (owner, key, kind, callee) = (expansion.owner(db), expansion.key(db), expansion.kind(db), expansion.callee(db));
    let CallSite::Item(item) = expansion.site(db) else {
        let trace = body::expanded(db, owner).calls.iter().find(|trace| trace.key == key);
        return trace.and_then(|trace| trace.output.clone()).ok_or_else(|| Failure::unknown("the call is gone"));
    };
    let (definition, mark) = (macro_of_callee(db, callee), mark_of(owner, key));
    if let (MacroKind::Bang, Detail::MacroCall(path)) = (kind, &item.outline(db).detail) {
        let site_mark = item.header(db).last().map_or(Mark::ROOT, |bang| bang.mark);
        let first = item.header(db).len() as u32 + 1;
        let find = &|site| match site {
            Site::Call => places::find_item_call(db, item),
            Site::Token(index) => places::find_in_item(db, item, first + index..=first + index),
        };
        let input = inside(item.body(db));
        let call = BangCall { caller: owner.krate, callee: callee.def, input, mark, site_mark, path, find };
        return Ok(Generated::new(renumber(expand_bang(db, definition, &call)?, |index| first + index)));
    }
    let input = input::attributed(&item.tokens(db), crate_cfg(db, owner.krate), key, kind);
    let output = match &definition.definition {
        Definition::Proc(exported) => procedural::expand_attached(db, expansion, item, exported.name, &input)?,
        _ => std_crate(db, owner.krate, sym::CORE)
            .and_then(|core| builtin_derive(definition.builtin(), &input.tokens, core.0, mark))
            .ok_or_else(|| Failure::unknown("the item is not one that the derive understands"))?,
    };
    Ok(Generated::new(renumber(output, |index| input.tokens[index as usize].start)))
}

pub(crate) struct BangCall<'a> {
    pub caller: CrateId,
    pub callee: DefId,
    pub input: &'a [Token],
    /// The mark of this expansion.
    pub mark: Mark,
    /// The mark of the call's own tokens, which a proc macro's new tokens share.
    pub site_mark: Mark,
    pub path: &'a SimplePath,
    pub find: Finder<'a>,
}

/// The tokens hold their origins, and are not laid out yet.
pub(crate) fn expand_bang(db: &dyn Db, callee: &Macro, call: &BangCall<'_>) -> Result<Vec<Token>, Failure> {
    match (&callee.definition, &callee.rules) {
        (Definition::Rules { local_inner_macros, tokens, is_macro_item }, Some(rules)) => {
            let options = ExpandOptions {
                mark: call.mark,
                crate_number: call.callee.krate.0,
                local_inner_macros: *local_inner_macros,
            };
            rules.expand(call.input, &options).map_err(|error| match error.kind {
                // The definition has the error.
                _ if !is_macro_item && has_faulty_rules(tokens) => Failure::of(Fault::Unchecked(Reason::Unread)),
                MacroErrorKind::NoRule { token } => {
                    Failure { token: Some(token), ..Failure::error(MacroError::NoRule { complaint: error.message }) }
                }
                MacroErrorKind::Transcription { token } => Failure::error(MacroError::Transcription {
                    complaint: error.message,
                    definition: call.callee,
                    token,
                }),
                MacroErrorKind::Limit => Failure::of(Fault::Unchecked(Reason::Limit(error.message))),
                MacroErrorKind::Malformed => {
                    Failure::unknown(format!("`{}!` could not be expanded: {error}", call.path))
                }
            })
        }
        (Definition::Proc(exported), _) => procedural::expand_bang(db, exported.name, call),
        _ => builtin::expand(db, callee.builtin(), call),
    }
}

/// Changes the indices of the tokens that came from the input.
fn renumber(mut tokens: Vec<Token>, index_of: impl Fn(u32) -> u32) -> Vec<Token> {
    for token in &mut tokens {
        if let Origin::Input(index) = Origin::decode(token.start) {
            token.start = Origin::Input(index_of(index)).encode();
        }
    }
    tokens
}
