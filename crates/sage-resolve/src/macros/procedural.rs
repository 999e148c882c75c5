//! Calls of proc macros, which the host runs.

use sage_ir::diagnostic::MacroError;
use sage_ir::host::{MacroKind, ProcMacroCall, ProcMacroError, Site, SourcePlace};
use sage_ir::id::CrateId;
use sage_ir::item::{Item, ItemKind, Scanned, scan};
use sage_ir::source::{Expansion, mark_of};
use sage_ir::tokens::inside;
use sage_syntax::{Mark, Symbol, Token, docs_to_attributes, string_value};

use super::input::Input;
use super::places::{Finder, find_in_item};
use super::{BangCall, Failure, renumber};
use crate::Db;
use crate::facts::note_outside;

pub(super) fn expand_bang(db: &dyn Db, name: Symbol, call: &BangCall<'_>) -> Result<Vec<Token>, Failure> {
    let &BangCall { caller, callee, mark, site_mark, find, .. } = call;
    ProcCall { caller, provider: callee.krate, name, kind: MacroKind::Bang, mark, site_mark, find }
        .run(db, call.input, 0)
}

/// A derive or an attribute macro.
pub(super) fn expand_attached<'db>(
    db: &'db dyn Db,
    expansion: Expansion<'db>,
    item: Item<'db>,
    name: Symbol,
    input: &Input,
) -> Result<Vec<Token>, Failure> {
    let find = |site| match site {
        Site::Call => find_in_item(db, item, input.site.clone()),
        Site::Token(index) => {
            let in_item = input.tokens.get(index as usize)?.start;
            find_in_item(db, item, in_item..=in_item)
        }
    };
    let call = ProcCall {
        caller: expansion.owner(db).krate,
        provider: expansion.callee(db).def.krate,
        name,
        kind: expansion.kind(db),
        mark: mark_of(expansion.owner(db), expansion.key(db)),
        site_mark: input.site_mark,
        find: &find,
    };
    reject_lone_error(call.run(db, &input.tokens, input.argument_count)?)
}

struct ProcCall<'a> {
    caller: CrateId,
    provider: CrateId,
    name: Symbol,
    kind: MacroKind,
    mark: Mark,
    site_mark: Mark,
    find: Finder<'a>,
}

impl ProcCall<'_> {
    #[expect(clippy::disallowed_methods, reason = "the host runs proc macros, and what they read is noted")]
    fn run(&self, db: &dyn Db, input: &[Token], argument_count: usize) -> Result<Vec<Token>, Failure> {
        let (mut tokens, indices) = docs_to_attributes(input);
        tokens.iter_mut().for_each(|token| token.start = 0);
        let locate = |site| {
            let found = (self.find)(match site {
                Site::Call => Site::Call,
                Site::Token(index) => Site::Token(*indices.get(index as usize)?),
            })?;
            let text = found.file.text(db).as_deref().ok()?;
            Some(SourcePlace { path: found.file.path(db), text, range: found.start..found.end })
        };
        let call = ProcMacroCall {
            provider: &db.graph()[self.provider],
            caller: &db.graph()[self.caller],
            name: self.name,
            kind: self.kind,
            tokens: &tokens,
            argument_count: indices.partition_point(|index| (*index as usize) < argument_count),
            mark: self.mark,
            site_mark: self.site_mark,
            locate: &locate,
        };
        let (output, reads) = db.host().expand(&call);
        reads.into_iter().for_each(|read| note_outside(db, self.caller, read));
        let output = output.map_err(|error| self.failure(&error))?;
        Ok(renumber(output, |index| indices.get(index as usize).copied().unwrap_or_default()))
    }

    fn failure(&self, error: &ProcMacroError) -> Failure {
        let kind = self.kind;
        let failure = match error {
            ProcMacroError::Panicked { message } => {
                Failure::error(MacroError::Panicked { kind, text: message.clone() })
            }
            ProcMacroError::EndedProcess { status } => {
                Failure::error(MacroError::EndedProcess { kind, status: status.to_string() })
            }
            ProcMacroError::NotRun(obstacle) => {
                Failure::unknown(format!("the macro `{}` could not be run: {obstacle}", self.name))
            }
        };
        Failure { is_transient: error.is_transient(), ..failure }
    }
}

/// A proc macro that does not like its input answers with `compile_error!` in place of the item. While an item is half
/// typed, the item as written is worth more. Any other output is collected as it is, with its errors.
fn reject_lone_error(output: Vec<Token>) -> Result<Vec<Token>, Failure> {
    let messages: Option<Vec<String>> = scan(&output).map(|item| error_message(&item)).collect();
    match messages.and_then(|messages| messages.into_iter().next()) {
        Some(text) => Err(Failure::error(MacroError::Reported { text, blanks: Vec::new() })),
        None => Ok(output),
    }
}

/// Of a `compile_error!("…")` without attributes, one of which could be a `cfg` that turns it off.
fn error_message(item: &Scanned<'_>) -> Option<String> {
    let name = item.header().iter().rev().find_map(Token::ident)?;
    let is_error = item.kind == ItemKind::MacroCall && item.head == 0 && name.as_str() == "compile_error";
    match inside(item.body()) {
        [message] if is_error => string_value(message),
        _ => None,
    }
}
