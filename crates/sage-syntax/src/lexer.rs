//! Text to balanced tokens.

use std::ops::Range;

use ra_ap_rustc_lexer::{self as raw, DocStyle, FrontmatterAllowed};

use crate::docs::HeldDocs;
use crate::{Delimiter, Edition, LiteralKind, Spacing, Symbol, Token, TokenKind, balance, sym};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lexed {
    /// Balanced and linked, whatever the text. Offsets are bytes of the text, a byte order mark included.
    pub tokens: Vec<Token>,
    pub errors: Vec<LexError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LexError {
    pub range: Range<u32>,
    pub kind: LexErrorKind,
    /// The delimiter that indentation shows to lack a partner. rustc marks only where the pairing fails.
    pub culprit: Option<Range<u32>>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum LexErrorKind {
    UnknownToken,
    UnterminatedComment,
    Unterminated(LiteralKind),
    UnterminatedRawString,
    /// In a doc comment.
    LoneCarriageReturn,
    /// It has neither a quote after its `#`s, nor at most 255 of them.
    MalformedRawString,
    UnexpectedCloser,
    MismatchedCloser,
    UnclosedDelimiter,
}

/// After so many errors an unterminated literal takes the rest of the file, since each has been read to its end.
const RECOVERY_LIMIT: usize = 100;

/// The texts of its doc comments are kept for ever, so it is for text that seldom changes.
pub fn lex(text: &str, edition: Edition) -> Lexed {
    lex_with(text, edition, None)
}

/// The texts of its doc comments are kept until the second value is dropped.
pub fn lex_file(text: &str, edition: Edition) -> (Lexed, HeldDocs) {
    let mut docs = HeldDocs::default();
    (lex_with(text, edition, Some(&mut docs)), docs)
}

/// For a caller that needs no errors, and of a doc comment only its place.
pub fn skim(text: &str, edition: Edition) -> Vec<Token> {
    lex_file(text, edition).0.tokens
}

fn lex_with(text: &str, edition: Edition, docs: Option<&mut HeldDocs>) -> Lexed {
    let mut lexer = Lexer { text, edition, lexed: Lexed::default(), docs };
    lexer.lexed.tokens.reserve(text.len() / 8);
    let mut offset = text.len() - without_prologue(text).len();
    loop {
        offset = lexer.plain_tokens(offset);
        let Some(token) = next_token(text, offset) else { break };
        offset = lexer.token(token.kind, offset..offset + token.len as usize);
    }
    let mut lexed = lexer.lexed;
    balance::balance(text, &mut lexed);
    mark_one_line_braces(text.as_bytes(), &mut lexed.tokens);
    lexed
}

fn mark_one_line_braces(text: &[u8], tokens: &mut [Token]) {
    let mut line_end = 0;
    for index in 0..tokens.len() {
        let open = tokens[index];
        if open.kind != TokenKind::Open(Delimiter::Brace) {
            continue;
        }
        let start = open.start as usize;
        if line_end <= start {
            let rest = text.get(start..).unwrap_or_default();
            line_end = start + memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        }
        if tokens.get(index + open.tree_len() - 1).is_some_and(|close| (close.start as usize) < line_end) {
            tokens[index].spacing = Spacing::OneLine;
        }
    }
}

/// The text after its byte order mark and its shebang line, if it has them.
pub fn without_prologue(text: &str) -> &str {
    let text = crate::without_byte_order_mark(text);
    &text[raw::strip_shebang(text).unwrap_or(0)..]
}

fn next_token(text: &str, offset: usize) -> Option<raw::Token> {
    raw::tokenize(&text[offset..], FrontmatterAllowed::No).next()
}

fn raw_string_error(text: &str) -> LexErrorKind {
    let hashes = text.trim_start_matches(['b', 'c', 'r']);
    let rest = hashes.trim_start_matches('#');
    let is_well_opened = rest.starts_with('"') && hashes.len() - rest.len() <= usize::from(u8::MAX);
    if is_well_opened { LexErrorKind::UnterminatedRawString } else { LexErrorKind::MalformedRawString }
}

struct Lexer<'text> {
    text: &'text str,
    edition: Edition,
    lexed: Lexed,
    docs: Option<&'text mut HeldDocs>,
}

/// The bytes of ASCII identifiers.
static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

impl Lexer<'_> {
    /// Adds the ASCII words, punctuation and line comments that most text consists of, up to anything else.
    fn plain_tokens(&mut self, mut offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(offset) {
            match byte {
                b' ' | b'\n' | b'\t' | b'\r' => {
                    offset += bytes[offset + 1..].iter().take_while(|byte| **byte == b' ').count();
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                    let end =
                        offset + bytes[offset..].iter().take_while(|byte| IS_IN_WORD[usize::from(**byte)]).count();
                    // It may go on, or be the prefix of a literal.
                    if matches!(bytes.get(end), Some(b'"' | b'\'' | b'#' | 0x80..)) {
                        break;
                    }
                    self.push(TokenKind::Ident, offset..end);
                    offset = end - 1;
                }
                b'(' => self.push_as(TokenKind::Open(Delimiter::Paren), sym::EMPTY, offset),
                b'[' => self.push_as(TokenKind::Open(Delimiter::Bracket), sym::EMPTY, offset),
                b'{' => self.push_as(TokenKind::Open(Delimiter::Brace), sym::EMPTY, offset),
                b')' => self.push_as(TokenKind::Close(Delimiter::Paren), sym::EMPTY, offset),
                b']' => self.push_as(TokenKind::Close(Delimiter::Bracket), sym::EMPTY, offset),
                b'}' => self.push_as(TokenKind::Close(Delimiter::Brace), sym::EMPTY, offset),
                b'/' if bytes.get(offset + 1) == Some(&b'/') => offset = self.line_comment(offset) - 1,
                b'/' if bytes.get(offset + 1) == Some(&b'*') => break,
                b'!' | b'#'..=b'&' | b'*'..=b'/' | b':'..=b'@' | b'^' | b'|' | b'~' => self.punct(offset),
                _ => break,
            }
            offset += 1;
        }
        offset
    }

    /// Returns the offset after the comment.
    fn line_comment(&mut self, start: usize) -> usize {
        let line = start..self.line_end(start);
        match self.text.as_bytes()[start + 2..] {
            [b'/', b'/', ..] => line.end,
            [b'/', ..] => self.doc_run(DocStyle::Outer, line),
            [b'!', ..] => self.doc_run(DocStyle::Inner, line),
            _ => line.end,
        }
    }

    fn line_end(&self, offset: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[offset..]).map_or(self.text.len(), |distance| offset + distance)
    }

    /// Adds the token, and returns the offset at which lexing goes on.
    fn token(&mut self, kind: raw::TokenKind, range: Range<usize>) -> usize {
        use raw::TokenKind as Raw;
        let (start, end) = (range.start, range.end);
        match kind {
            Raw::Whitespace | Raw::Eof => {}
            Raw::BlockComment { terminated: false, .. } => {
                self.error(start..start + 2, LexErrorKind::UnterminatedComment)
            }
            Raw::BlockComment { doc_style: None, .. } => {}
            Raw::BlockComment { doc_style: Some(style), .. } => self.push_doc(style, range),
            Raw::Ident | Raw::UnknownPrefix => self.push_word(TokenKind::Ident, range, start),
            Raw::RawIdent => self.push_word(TokenKind::RawIdent, start + 2..end, start),
            Raw::RawLifetime if self.edition < Edition::E2021 => {
                self.push(TokenKind::Lifetime, start..start + 2);
                return start + 2;
            }
            Raw::Lifetime { .. } | Raw::RawLifetime | Raw::UnknownPrefixLifetime => {
                self.push_word(TokenKind::Lifetime, range, start)
            }
            Raw::Literal { kind, .. } => return self.literal(kind, range),
            Raw::InvalidIdent | Raw::Unknown | Raw::Frontmatter { .. } => {
                self.error(range.clone(), LexErrorKind::UnknownToken);
                self.push(TokenKind::Unknown, range);
            }
            // `plain_tokens` has taken all punctuation, delimiters and line comments.
            _ => {}
        }
        end
    }

    fn punct(&mut self, start: usize) {
        if let Some(previous) = self.lexed.tokens.last_mut()
            && matches!(previous.kind, TokenKind::Punct(_))
            && previous.start as usize + 1 == start
        {
            previous.spacing = Spacing::Joint;
        }
        self.push_as(TokenKind::Punct(self.text.as_bytes()[start]), sym::EMPTY, start);
    }

    /// One token for a whole run of doc lines: they are more than half of the bytes of std and of tokio.
    fn doc_run(&mut self, style: DocStyle, first_line: Range<usize>) -> usize {
        let opener = if style == DocStyle::Inner { "//!" } else { "///" };
        let mut end = first_line.end;
        loop {
            let rest = self.text[end..].trim_ascii_start();
            if !rest.starts_with(opener) || rest.starts_with("////") {
                break;
            }
            end = self.line_end(self.text.len() - rest.len());
        }
        let run = &self.text[first_line.start..end];
        let run = run.strip_suffix('\r').unwrap_or(run);
        // As in a file whose lines end in CR alone, of which the first doc comment would take all the rest.
        if let Some(at) = memchr::memchr_iter(b'\r', run.as_bytes()).find(|at| !run[*at..].starts_with("\r\n")) {
            let at = first_line.start + at;
            self.error(at..at + 1, LexErrorKind::LoneCarriageReturn);
        }
        self.push_doc(style, first_line.start..first_line.start + run.len());
        end
    }

    fn push_doc(&mut self, style: DocStyle, range: Range<usize>) {
        let inner = style == DocStyle::Inner;
        let Some(docs) = &mut self.docs else { return self.push(TokenKind::Doc { inner }, range) };
        let id = docs.hold(&self.text[range.clone()]);
        self.lexed.tokens.push(Token::held_doc(inner, id, self.edition, range.start as u32));
    }

    fn literal(&mut self, kind: raw::LiteralKind, range: Range<usize>) -> usize {
        use raw::LiteralKind as Raw;
        let quoted = |kind, is_terminated: bool| (kind, (!is_terminated).then_some(LexErrorKind::Unterminated(kind)));
        let raw =
            |kind, hashes: Option<u8>| (kind, hashes.is_none().then(|| raw_string_error(&self.text[range.clone()])));
        let (kind, unterminated) = match kind {
            Raw::CStr { .. } | Raw::RawCStr { .. } if self.edition < Edition::E2021 => {
                self.push(TokenKind::Ident, range.start..range.start + 1);
                return range.start + 1;
            }
            Raw::Int { .. } => (LiteralKind::Int, None),
            Raw::Float { .. } => (LiteralKind::Float, None),
            Raw::Char { terminated } => quoted(LiteralKind::Char, terminated),
            Raw::Byte { terminated } => quoted(LiteralKind::Byte, terminated),
            Raw::Str { terminated } => quoted(LiteralKind::Str, terminated),
            Raw::ByteStr { terminated } => quoted(LiteralKind::ByteStr, terminated),
            Raw::CStr { terminated } => quoted(LiteralKind::CStr, terminated),
            Raw::RawStr { n_hashes } => raw(LiteralKind::Str, n_hashes),
            Raw::RawByteStr { n_hashes } => raw(LiteralKind::ByteStr, n_hashes),
            Raw::RawCStr { n_hashes } => raw(LiteralKind::CStr, n_hashes),
        };
        let mut end = range.end;
        if let Some(error) = unterminated {
            // End it with its line, so that the rest of the file is still analysed.
            let line_end = range.start + self.text[range.clone()].find(['\r', '\n']).unwrap_or(range.len());
            // rustc marks a byte literal from its quote.
            let is_byte = matches!(error, LexErrorKind::Unterminated(LiteralKind::Byte | LiteralKind::ByteStr));
            self.error(range.start + usize::from(is_byte)..line_end, error);
            end = if self.lexed.errors.len() < RECOVERY_LIMIT { line_end } else { end };
        }
        self.push(TokenKind::Literal(kind), range.start..end);
        end
    }

    fn push(&mut self, kind: TokenKind, range: Range<usize>) {
        self.push_as(kind, Symbol::new(&self.text[range.clone()]), range.start);
    }

    fn push_word(&mut self, kind: TokenKind, written: Range<usize>, start: usize) {
        self.lexed.tokens.push(Token::word(kind, &self.text[written], self.edition, start as u32));
    }

    fn push_as(&mut self, kind: TokenKind, symbol: Symbol, start: usize) {
        self.lexed.tokens.push(Token::new(kind, symbol, self.edition, start as u32));
    }

    fn error(&mut self, range: Range<usize>, kind: LexErrorKind) {
        self.lexed.errors.push(LexError { range: range.start as u32..range.end as u32, kind, culprit: None });
    }
}
