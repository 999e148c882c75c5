//! A fingerprint of all that other items can learn from a file.
//!
//! It leaves out places, comments and the bodies of plain functions, so most edits do not change it. Whatever a macro
//! may read is in it whole.

use sage_syntax::{Edition, Token, TokenKind, lex, sym};
use xxhash_rust::xxh3::xxh3_128;

use super::escaping::{exported_macros, may_hold_outer_impl};
use super::{ItemKind, scan};
use crate::Db;
use crate::attribute::{Meta, each_attribute, meta_of, split_attributes};
use crate::source::ParsedFile;
use crate::tokens::{inside, split_commas};

/// Lists of members nested deeper than this are hashed whole.
const DEPTH_LIMIT: u32 = 64;

pub fn interface_of_text(text: &str, edition: Edition) -> u128 {
    let mut fingerprint = Fingerprint::default();
    fingerprint.list(&lex(text, edition).tokens, 0);
    xxh3_128(&fingerprint.0)
}

/// The same as [`interface_of_text`], for a file that need not be lexed again.
pub fn interface_of_file<'db>(db: &'db dyn Db, file: ParsedFile<'db>) -> u128 {
    let mut fingerprint = Fingerprint::default();
    fingerprint.tokens(file.preamble(db));
    file.items(db).iter().for_each(|item| fingerprint.items(&item.tokens(db), 0));
    xxh3_128(&fingerprint.0)
}

/// The bytes to hash: one call for all of them is several times faster than one for each token.
#[derive(Default)]
struct Fingerprint(Vec<u8>);

impl Fingerprint {
    fn list(&mut self, tokens: &[Token], depth: u32) {
        let (preamble, items) = split_attributes(tokens, true);
        self.tokens(preamble);
        self.items(items, depth);
    }

    fn items(&mut self, tokens: &[Token], depth: u32) {
        for item in scan(tokens) {
            let (header, body) = (item.header(), item.body());
            let inner_attributes = split_attributes(inside(body), true).0;
            let is_plain =
                !each_attribute(header).chain(each_attribute(inner_attributes)).filter_map(meta_of).any(may_be_macro);
            let is_const =
                header[item.head..item.keyword.min(header.len())].iter().any(|token| token.is_word(sym::CONST));
            let reaches_out = || may_hold_outer_impl(item.kind, body) || exported_macros(body).next().is_some();
            self.tokens(header);
            self.0.extend_from_slice(&[u8::from(body.is_empty())]);
            match item.kind {
                ItemKind::Function if is_plain && !is_const && !reaches_out() => self.tokens(inner_attributes),
                kind if is_plain && kind.has_members() && depth < DEPTH_LIMIT => self.list(inside(body), depth + 1),
                _ => self.tokens(body),
            }
            self.0.extend_from_slice(&[u8::MAX]);
        }
    }

    fn tokens(&mut self, tokens: &[Token]) {
        for token in tokens {
            let tag = match token.kind {
                TokenKind::Punct(character) => character,
                TokenKind::Open(_) => 1,
                TokenKind::Close(sage_syntax::Delimiter::Paren) => 2,
                TokenKind::Close(sage_syntax::Delimiter::Bracket) => 3,
                TokenKind::Close(_) => 4,
                TokenKind::RawIdent => 5,
                _ => 0,
            };
            self.0.extend_from_slice(&[tag, token.spacing as u8]);
            self.0.extend_from_slice(token.symbol().as_str().as_bytes());
        }
    }
}

/// `#[test]` may name a macro too, but what such a macro declares does not depend on the test's statements.
fn may_be_macro(meta: Meta<'_>) -> bool {
    match meta.name() {
        sym::CFG_ATTR => split_commas(meta.arguments())
            .skip(1)
            .map(Meta::of)
            .any(|inner| inner.name() == sym::CFG_ATTR || may_be_macro(inner)),
        name => name != sym::TEST && !meta.is_inert(),
    }
}
