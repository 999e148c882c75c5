//! What is checked of a file as a whole. Its spans count from the file's start.
//!
//! Nothing else in this crate reads a file's text or the places of its items, and no item's check calls this.

#![expect(clippy::disallowed_methods, reason = "any edit of a file checks what it has outside its items again")]

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, SyntaxError};
use sage_ir::id::DefId;
use sage_ir::source::{ParsedFile, SourceFile};
use sage_ir::tokens::span_of;
use sage_resolve::{Db, query};
use sage_syntax::{Edition, Token, file_mistakes};

use crate::entry::missing_main;
use crate::{Findings, attributes, lints};

query! {
    /// Those that count whatever is cfg'd off or expanded.
    pub fn syntax_errors<'db>(db, file: SourceFile, edition: Edition) -> Vec<Diagnostic> {
        let (parsed, mut errors) = (file.parsed(db, edition), Vec::new());
        for (mistake, range) in file_mistakes(text(db, file), &tokens(db, parsed), parsed.errors(db)) {
            let span = NodeSpan { expansion: None, range: range.into() };
            errors.push(Diagnostic::new(SyntaxError::Mistake(mistake), span));
        }
        errors
    }
}

/// Of the attributes at the top of a module's file, of its characters, and of a program without `main`.
pub fn file_findings(db: &dyn Db, module: DefId, file: SourceFile) -> Findings {
    let parsed = file.parsed(db, db.graph()[module.krate].edition);
    let faults = attributes::check_preamble(db, module, parsed.preamble(db));
    let mut found = Findings { faults, ..Findings::default() };
    if let Some(error) = missing_main(db, module) {
        found.faults.error(error, end(db, parsed));
    }
    let start = module.is_root().then(|| start(db, parsed));
    lints::check_file(db, module, text(db, file), start, &mut found);
    found
}

fn text(db: &dyn Db, file: SourceFile) -> &str {
    file.text(db).as_deref().unwrap_or_default()
}

/// As the lexer gave them. Putting them together again takes a tenth of the time of lexing.
fn tokens<'db>(db: &'db dyn Db, file: ParsedFile<'db>) -> Vec<Token> {
    let in_items: usize = file.items(db).iter().map(|item| item.header(db).len() + item.body(db).len()).sum();
    let mut tokens = Vec::with_capacity(file.preamble(db).len() + in_items);
    tokens.extend_from_slice(file.preamble(db));
    for item in file.items(db) {
        let (first, start) = (tokens.len(), item.absolute_span(db).start);
        tokens.extend_from_slice(item.header(db));
        tokens.extend_from_slice(item.body(db));
        tokens[first..].iter_mut().for_each(|token| token.start += start);
    }
    tokens
}

/// Before the first token, where rustc puts what it says of a whole crate.
fn start<'db>(db: &'db dyn Db, file: ParsedFile<'db>) -> NodeSpan {
    let first_item = || Some(file.items(db).first()?.absolute_span(db).start);
    empty_at(file.preamble(db).first().map(|first| first.start).or_else(first_item).unwrap_or_default())
}

/// After the last token.
fn end<'db>(db: &'db dyn Db, file: ParsedFile<'db>) -> NodeSpan {
    empty_at(file.items(db).last().map_or(span_of(file.preamble(db)).end, |item| item.absolute_span(db).end))
}

fn empty_at(offset: u32) -> NodeSpan {
    NodeSpan { expansion: None, range: (offset..offset).into() }
}
