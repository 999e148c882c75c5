//! The string literals of the workspace that hold a phrase, such as a message that somebody has seen.

use std::path::Path;

use sage_ir::id::CrateId;
use sage_resolve::{Db, FileRange};
use sage_syntax::LiteralKind::{ByteStr, CStr, Str};
use sage_syntax::{Token, TokenKind};

use crate::answer::Outcome;
use crate::context::Context;
use crate::lexed::Lexed;
use crate::lines::Lines;
use crate::questions::symbols::in_docs::files_of;

/// The first place of the phrase in each literal, with libraries and programs before tests. The case of ASCII letters does not count.
pub(crate) fn find(context: Context<'_>, crates: &[CrateId], phrase: &str) -> Outcome<Vec<FileRange>> {
    let editable: Vec<CrateId> = crates.iter().copied().filter(|id| context.db.graph()[*id].is_editable()).collect();
    let (files, phrase) = (files_of(context.db, &editable), phrase.to_ascii_lowercase());
    let mut attempts = vec![phrase.replace('"', "\\\""), phrase.clone()];
    attempts.extend(longest_wording(&phrase));
    attempts.dedup();
    for attempt in attempts {
        let found = context.on_all_cores(&files, |context, (path, _)| in_file(context.db, path, &attempt))?.concat();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// The longest run of several plain words. What else a message has, such as a number or a path, was probably put in for a `{}`.
fn longest_wording(phrase: &str) -> Option<String> {
    let words: Vec<&str> = phrase.split(' ').collect();
    let runs = words.split(|word| !word.trim_end_matches([':', ',', ';']).chars().all(char::is_alphabetic));
    runs.filter(|run| run.len() > 1).map(|run| run.join(" ")).max_by_key(String::len)
}

fn in_file(db: &dyn Db, path: &Path, phrase: &str) -> Vec<FileRange> {
    let file = db.file(path);
    let text = Lines::of(db, file).text.to_ascii_lowercase();
    if !text.contains(phrase) {
        return Vec::new();
    }
    let strings =
        Lexed::of(db, file).tokens.into_iter().filter(|it| matches!(it.kind, TokenKind::Literal(Str | ByteStr | CStr)));
    let place = |literal: Token| {
        let start = literal.start + text.get(literal.start as usize..literal.end() as usize)?.find(phrase)? as u32;
        Some(FileRange { file, start, end: start + phrase.len() as u32 })
    };
    strings.filter_map(place).collect()
}
