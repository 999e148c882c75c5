//! Tokens to and from the server's flat form.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use sage_ir::host::Obstacle;
use sage_syntax::{
    Delimiter, LiteralKind, Origin, Spacing, Symbol, Token, TokenKind, docs_to_attributes, lex, link, trees,
};
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::protocol::Expanded;
use super::spans::{CALL_SITE, Span, Spans};

const NO_SUFFIX: u32 = u32::MAX;

/// In tokens.
const OUTPUT_LIMIT: usize = 4_000_000;

/// The low bits of an entry of `token_tree`; the rest is a place in the table that they name.
const GROUP: u32 = 0;
const LITERAL: u32 = 1;
const PUNCT: u32 = 2;
const IDENT: u32 = 3;
const DOC_COMMENT: u32 = 4;

/// By the server's number for them, from 1; 0 is an invisible group.
const DELIMITERS: [Delimiter; 3] = [Delimiter::Paren, Delimiter::Brace, Delimiter::Bracket];

/// By the server's number for them, from 1: the kind, its prefix and its quote. The next byte counts the `#`s.
const LITERALS: [(LiteralKind, &str, &str); 10] = [
    (LiteralKind::Byte, "b", "'"),
    (LiteralKind::Char, "", "'"),
    (LiteralKind::Int, "", ""),
    (LiteralKind::Float, "", ""),
    (LiteralKind::Str, "", "\""),
    (LiteralKind::Str, "r", "\""),
    (LiteralKind::ByteStr, "b", "\""),
    (LiteralKind::ByteStr, "br", "\""),
    (LiteralKind::CStr, "c", "\""),
    (LiteralKind::CStr, "cr", "\""),
];

#[derive(Default)]
pub(super) struct FlatTree {
    pub tables: Tables,
    /// Three numbers each: span, text as written, style. Sage sends none, but a macro can parse one from a string.
    pub doc_comments: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tables {
    /// Five numbers each: the opening and closing span, the delimiter, and a range of `token_tree`.
    /// The first is the root, and every group comes before those inside it.
    subtree: Vec<u32>,
    /// Four each: span, text, kind, suffix.
    literal: Vec<u32>,
    /// Three each: span, character, whether it is joint.
    punct: Vec<u32>,
    /// Three each: span, text, whether it is raw.
    ident: Vec<u32>,
    token_tree: Vec<u32>,
    text: Vec<String>,
}

/// None if there is text among the tokens that is no token of Rust.
pub(super) fn flatten(tokens: &[Token], range: Range<usize>, tag_width: u32) -> Option<FlatTree> {
    let mut writer = Writer { tree: Tables::default(), texts: FxHashMap::default(), tag_width };
    writer.tree.subtree.extend([CALL_SITE, CALL_SITE, 0, 0, 0]);
    let mut pending = VecDeque::from([(0, range)]);
    while let Some((group, range)) = pending.pop_front() {
        writer.tree.subtree[group + 3] = writer.tree.token_tree.len() as u32;
        for (offset, tree) in trees(&tokens[range.clone()]) {
            let (first, last) = (range.start + offset, range.start + offset + tree.len() - 1);
            if let TokenKind::Open(delimiter) = tree[0].kind {
                let number = DELIMITERS.iter().position(|&known| known == delimiter).map_or(0, |place| place + 1);
                pending.push_back((writer.tree.subtree.len(), first + 1..last));
                writer.push(GROUP, [Spans::row_of_token(first), Spans::row_of_token(last), number as u32, 0, 0]);
            } else {
                writer.leaf(&tree[0], Spans::row_of_token(first))?;
            }
        }
        writer.tree.subtree[group + 4] = writer.tree.token_tree.len() as u32;
    }
    Some(FlatTree { tables: writer.tree, doc_comments: Vec::new() })
}

/// None if the tree is malformed.
pub(super) fn output(
    expanded: &Expanded,
    tag_width: u32,
    call: &Call,
    spans: &Spans,
) -> Option<Result<Vec<Token>, Obstacle>> {
    let tree = &expanded.tree.tables;
    if tree.token_tree.len() > OUTPUT_LIMIT {
        return Some(Err(Obstacle::SizeLimit { tokens: OUTPUT_LIMIT }));
    }
    let tokens = Vec::with_capacity(tree.token_tree.len());
    Reader { expanded, tree, tag_width, input: &call.tokens, spans, tokens }.read().map(Ok)
}

struct Writer {
    tree: Tables,
    texts: FxHashMap<&'static str, u32>,
    tag_width: u32,
}

impl Writer {
    fn leaf(&mut self, token: &Token, span: u32) -> Option<()> {
        let text = token.symbol().as_str();
        match token.kind {
            TokenKind::Ident | TokenKind::RawIdent => self.ident(span, text, token.kind == TokenKind::RawIdent),
            TokenKind::DollarCrate => self.ident(span, "$crate", false),
            TokenKind::Punct(character) => self.push(PUNCT, [span, character.into(), token.is_joint().into()]),
            TokenKind::Lifetime => {
                self.push(PUNCT, [span, b'\''.into(), 1]);
                let name = text.strip_prefix('\'')?;
                self.ident(span, name.trim_start_matches("r#"), name.starts_with("r#"));
            }
            TokenKind::Literal(kind) => self.literal(span, kind, text)?,
            TokenKind::Open(_) | TokenKind::Close(_) | TokenKind::Doc { .. } | TokenKind::Unknown => return None,
        }
        Some(())
    }

    fn ident(&mut self, span: u32, name: &'static str, is_raw: bool) {
        let name = self.text(name);
        self.push(IDENT, [span, name, is_raw.into()]);
    }

    /// A number keeps its suffix in its text: a macro can only ever see the two together.
    fn literal(&mut self, span: u32, kind: LiteralKind, written: &'static str) -> Option<()> {
        let (place, (hashes, text, suffix)) =
            LITERALS.iter().enumerate().find_map(|(place, &(known, prefix, quote))| {
                let quoted = written.strip_prefix(prefix).filter(|_| known == kind)?;
                if quote.is_empty() {
                    return Some((place, (0, quoted, "")));
                }
                let hashes = quoted.len() - quoted.trim_start_matches('#').len();
                let (text, rest) = quoted[hashes..].strip_prefix(quote)?.rsplit_once(quote)?;
                Some((place, (hashes, text, rest.get(hashes..)?)))
            })?;
        let (text, suffix) = (self.text(text), if suffix.is_empty() { NO_SUFFIX } else { self.text(suffix) });
        self.push(LITERAL, [span, text, (place + 1) as u32 | (hashes as u32) << 8, suffix]);
        Some(())
    }

    fn push<const SIZE: usize>(&mut self, tag: u32, numbers: [u32; SIZE]) {
        let Tables { subtree, literal, punct, ident, token_tree, .. } = &mut self.tree;
        let table = &mut [subtree, literal, punct, ident][tag as usize];
        token_tree.push(((table.len() / SIZE) as u32) << self.tag_width | tag);
        table.extend(numbers);
    }

    /// Rustc reads CRLF as LF before any macro sees it.
    fn text(&mut self, text: &'static str) -> u32 {
        *self.texts.entry(text).or_insert_with(|| {
            self.tree.text.push(text.replace("\r\n", "\n"));
            self.tree.text.len() as u32 - 1
        })
    }
}

struct Reader<'a> {
    expanded: &'a Expanded,
    tree: &'a Tables,
    tag_width: u32,
    input: &'a [Token],
    spans: &'a Spans,
    tokens: Vec<Token>,
}

/// A group that is being read: what is left of it, and the token that will close it.
type OpenGroup = (Range<u32>, Option<Token>);

impl<'a> Reader<'a> {
    fn read(mut self) -> Option<Vec<Token>> {
        let mut open = vec![self.open(0)?];
        while let Some((entries, closing)) = open.last_mut() {
            let Some(entry) = entries.next() else {
                self.tokens.extend(*closing);
                open.pop();
                continue;
            };
            let entry = *self.tree.token_tree.get(entry as usize)?;
            let place = entry >> self.tag_width;
            match entry & ((1 << self.tag_width) - 1) {
                GROUP if open.len() < self.tree.subtree.len() => open.push(self.open(place)?),
                LITERAL => self.literal(row(&self.tree.literal, place)?)?,
                PUNCT => self.punct(row(&self.tree.punct, place)?)?,
                IDENT => self.ident(row(&self.tree.ident, place)?)?,
                DOC_COMMENT => self.doc_comment(row(&self.expanded.tree.doc_comments, place)?)?,
                _ => return None,
            }
        }
        for index in 0..self.tokens.len() {
            if !self.tokens.get(index + 1).is_some_and(|next| matches!(next.kind, TokenKind::Punct(_))) {
                self.tokens[index].spacing = Spacing::Alone;
            }
            if let TokenKind::Open(Delimiter::Invisible(_)) = self.tokens[index].kind {
                self.tokens[index].spacing = Spacing::Dissolved;
            }
        }
        link(&mut self.tokens);
        Some(self.tokens)
    }

    /// The server does not know what an invisible group holds, so one that is not the input's own is dissolved.
    fn open(&mut self, group: u32) -> Option<OpenGroup> {
        let [opening, closing, number, start, end] = row(&self.tree.subtree, group)?;
        let (opening, mut closing) = (self.span(opening)?, self.span(closing)?);
        let source = if let Origin::Input(index) = opening.first { Some(index) } else { None };
        let source = source.and_then(|index| Some((index, self.input.get(index as usize)?)));
        let delimiter = match (number, source.map(|(_, token)| token.kind)) {
            (0, Some(TokenKind::Open(invisible @ Delimiter::Invisible(_)))) => invisible,
            (0, _) => return Some((start..end, None)),
            _ => *DELIMITERS.get(number as usize - 1)?,
        };
        self.tokens.push(token(TokenKind::Open(delimiter), Symbol::default(), opening));
        // A group that a macro has rebuilt has one span at both ends.
        closing.first = match source.filter(|(_, token)| token.kind == TokenKind::Open(delimiter)) {
            Some((index, token)) => Origin::Input(index + token.tree_len() as u32 - 1),
            None => closing.last,
        };
        Some((start..end, Some(token(TokenKind::Close(delimiter), Symbol::default(), closing))))
    }

    fn punct(&mut self, [span, character, joint]: [u32; 3]) -> Option<()> {
        let mut token = token(TokenKind::Punct(character.try_into().ok()?), Symbol::default(), self.span(span)?);
        token.spacing = if joint == 1 { Spacing::Joint } else { Spacing::Alone };
        self.tokens.push(token);
        Some(())
    }

    fn ident(&mut self, [span, text, raw]: [u32; 3]) -> Option<()> {
        let (text, span) = (self.text(text)?, self.span(span)?);
        let token = if self.tokens.pop_if(|last| last.is_punct(b'\'')).is_some() {
            token(TokenKind::Lifetime, Symbol::new(&format!("'{}{text}", if raw == 1 { "r#" } else { "" })), span)
        } else if text == "$crate" {
            let krate = span.context.krate.or_else(|| self.input.iter().find_map(Token::crate_number))?;
            Token::dollar_crate(krate, span.context.edition, span.first.encode()).with_mark(span.context.mark)
        } else {
            token(if raw == 1 { TokenKind::RawIdent } else { TokenKind::Ident }, Symbol::new(text), span)
        };
        self.tokens.push(token);
        Some(())
    }

    /// As the attribute that it stands for, which is what older servers give.
    fn doc_comment(&mut self, [span, text, _]: [u32; 3]) -> Option<()> {
        let span = self.span(span)?;
        let comment = *lex(self.text(text)?, span.context.edition).tokens.first()?;
        self.tokens.extend(docs_to_attributes(&[token(comment.kind, Symbol::new(&comment.text()), span)]).0);
        Some(())
    }

    fn literal(&mut self, [span, text, number, suffix]: [u32; 4]) -> Option<()> {
        let (mut text, suffix) = (self.text(text)?, self.text(suffix).unwrap_or_default());
        let known = (number as u8).checked_sub(1).and_then(|place| LITERALS.get(usize::from(place)));
        let (prefix, quote) = known.map_or(("", ""), |&(_, prefix, quote)| (prefix, quote));
        if quote.is_empty()
            && let Some(magnitude) = text.strip_prefix('-')
        {
            self.punct([span, b'-'.into(), 0])?;
            text = magnitude;
        }
        let hashes = "#".repeat(usize::from((number >> 8) as u8));
        let written = format!("{prefix}{hashes}{quote}{text}{quote}{hashes}{suffix}");
        let span = self.span(span)?;
        let lexed = || lex(&written, span.context.edition).tokens.first().map(|token| token.kind);
        let kind = known
            .map(|&(kind, ..)| TokenKind::Literal(kind))
            .or_else(lexed)
            .filter(|it| matches!(it, TokenKind::Literal(_)));
        self.tokens.push(token(kind.unwrap_or(TokenKind::Unknown), Symbol::new(&written), span));
        Some(())
    }

    fn span(&self, row: u32) -> Option<Span> {
        self.spans.read(&self.expanded.span_table, row)
    }

    fn text(&self, place: u32) -> Option<&'a str> {
        self.tree.text.get(place as usize).map(String::as_str)
    }
}

/// A span carries hygiene and edition.
fn token(kind: TokenKind, symbol: Symbol, span: Span) -> Token {
    Token::new(kind, symbol, span.context.edition, span.first.encode()).with_mark(span.context.mark)
}

fn row<const SIZE: usize>(table: &[u32], place: u32) -> Option<[u32; SIZE]> {
    table.as_chunks().0.get(place as usize).copied()
}
