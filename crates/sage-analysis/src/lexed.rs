//! A file as bare tokens: where it spells a word, and what stands around that.

use std::ops::Range;
use std::sync::OnceLock;

use sage_ir::attribute::attribute_len;
use sage_ir::span::ParseSource;
use sage_resolve::{Db, FileRange, SourceFile, source_text};
use sage_syntax::{Delimiter, Edition, LiteralKind, Symbol, Token, TokenKind, skim, sym};

use crate::lines::find_word;

/// A file as tokens, none of them interpreted.
pub(crate) struct Lexed {
    pub file: SourceFile,
    pub tokens: Vec<Token>,
    /// For each token, the delimiter that opens the group around it.
    openers: OnceLock<Vec<Option<u32>>>,
}

/// One place where a word is spelled.
#[derive(Copy, Clone)]
pub(crate) struct Match {
    pub word: Symbol,
    /// The index of the token that is the word, or the string that holds it.
    pub token: usize,
    pub range: FileRange,
}

impl Lexed {
    /// None unless the file's text holds one of the words.
    pub fn if_holding(db: &dyn Db, file: SourceFile, words: &[Symbol]) -> Option<Lexed> {
        has_any_word(source_text(db, ParseSource::File(file)), words).then(|| Lexed::of(db, file))
    }

    pub fn of(db: &dyn Db, file: SourceFile) -> Lexed {
        let tokens = skim(source_text(db, ParseSource::File(file)), Edition::E2021);
        Lexed { file, tokens, openers: OnceLock::new() }
    }

    /// The bytes of the group that a token opens, with its delimiters.
    pub fn group_bytes(&self, open: usize) -> Option<Range<u32>> {
        Some(self.tokens[open].start..self.tokens.get(open + self.tokens[open].tree_len() - 1)?.end())
    }

    /// The index of the token that holds a byte.
    pub fn token_at(&self, offset: u32) -> Option<usize> {
        let index = self.tokens.partition_point(|token| token.end() <= offset);
        self.tokens.get(index).filter(|token| token.start <= offset).map(|_| index)
    }

    /// In identifiers, tuple indices and strings; not in comments, nor in a macro's variable.
    pub fn matches(&self, words: &[Symbol]) -> Vec<Match> {
        let mut found = Vec::new();
        for (index, token) in self.tokens.iter().enumerate() {
            let mut add = |word, start, end| {
                found.push(Match { word, token: index, range: FileRange { file: self.file, start, end } })
            };
            match token.kind {
                TokenKind::Ident | TokenKind::RawIdent | TokenKind::Lifetime
                    if words.contains(&token.symbol()) && !self.is_macro_variable(index) =>
                {
                    add(token.symbol(), token.start, token.end());
                }
                TokenKind::Literal(kind) if kind == LiteralKind::Str || self.may_be_index(index) => {
                    for word in words {
                        for start in find_word(token.symbol().as_str(), word.as_str()) {
                            let start = token.start + start;
                            add(*word, start, start + word.as_str().len() as u32);
                        }
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// The `name` or the `expr` of `$name:expr`.
    fn is_macro_variable(&self, index: usize) -> bool {
        let is_kind = self.is_punct(index, -1, b':') && self.is_punct(index, -3, b'$');
        self.is_punct(index, -1, b'$') || is_kind && self.tokens[index - 1].end() == self.tokens[index].start
    }

    fn may_be_index(&self, index: usize) -> bool {
        self.is_punct(index, -1, b'.') || self.is_punct(index, 1, b':')
    }

    pub fn beside(&self, index: usize, step: isize) -> Option<&Token> {
        self.tokens.get(index.checked_add_signed(step)?)
    }

    pub fn is_punct(&self, index: usize, step: isize, character: u8) -> bool {
        self.beside(index, step).is_some_and(|token| token.is_punct(character))
    }

    pub fn is_kind(&self, index: usize, step: isize, kind: TokenKind) -> bool {
        self.beside(index, step).is_some_and(|token| token.kind == kind)
    }

    pub fn word_beside(&self, index: usize, step: isize) -> &'static str {
        self.beside(index, step).filter(|token| token.kind == TokenKind::Ident).map_or("", |it| it.symbol().as_str())
    }

    pub fn follows_separator(&self, index: usize) -> bool {
        self.is_punct(index, -1, b':') && self.is_punct(index, -2, b':')
    }

    pub fn precedes_separator(&self, index: usize) -> bool {
        self.is_punct(index, 1, b':') && self.is_punct(index, 2, b':')
    }

    /// After the dot of a field or a method, and not after those of a range.
    pub fn follows_dot(&self, index: usize) -> bool {
        self.is_punct(index, -1, b'.') && !self.is_punct(index, -2, b'.')
    }

    /// The indices of the delimiters that are open at a token, innermost first.
    pub fn groups_around(&self, index: usize) -> impl Iterator<Item = usize> {
        let openers = self.openers.get_or_init(|| {
            let (mut openers, mut open) = (Vec::with_capacity(self.tokens.len()), Vec::new());
            for (token, index) in self.tokens.iter().zip(0..) {
                openers.push(open.last().copied());
                match token.kind {
                    TokenKind::Open(_) => open.push(index),
                    TokenKind::Close(_) => _ = open.pop(),
                    _ => {}
                }
            }
            openers
        });
        std::iter::successors(openers[index], |open| openers[*open as usize]).map(|open| open as usize)
    }

    /// The name of the outermost `macro_rules!` whose rules hold the token.
    pub fn macro_defined_around(&self, index: usize) -> Option<Symbol> {
        let is_rules = |open: &usize| self.is_punct(*open, -2, b'!') && self.word_beside(*open, -3) == "macro_rules";
        self.groups_around(index).filter(is_rules).last().and_then(|open| self.tokens[open - 1].ident())
    }

    /// The tokens of the attribute that holds the token.
    pub fn attribute_around(&self, index: usize) -> Option<&[Token]> {
        self.groups_around(index).find_map(|open| {
            let start = open.checked_sub(1 + usize::from(self.is_punct(open, -1, b'!')))?;
            let (length, _) = attribute_len(&self.tokens[start..]).filter(|_| self.tokens[start].is_punct(b'#'))?;
            Some(&self.tokens[start..start + length]).filter(|_| start + length > index)
        })
    }

    pub fn is_in_import(&self, index: usize) -> bool {
        let is_part = |token: &&Token| {
            token.ident().is_some()
                || matches!(
                    token.kind,
                    TokenKind::Punct(b':' | b',' | b'*' | b'$')
                        | TokenKind::Open(Delimiter::Brace)
                        | TokenKind::Close(Delimiter::Brace)
                )
        };
        self.tokens[..index].iter().rev().take_while(is_part).any(|token| token.is_word(sym::USE))
            || self.word_beside(index, -2) == "extern"
    }

    /// The name that `word as alias` or `word::{self as alias}` gives.
    pub fn alias_at(&self, index: usize) -> Option<Symbol> {
        let alias = |at: usize| (self.word_beside(at, 1) == "as").then(|| self.beside(at, 2)?.ident()).flatten();
        let of_self = || {
            let group = self.beside(index, 3).filter(|_| self.precedes_separator(index))?;
            (index + 3..index + 3 + group.tree_len()).filter(|at| self.tokens[*at].is_word(sym::SELF)).find_map(alias)
        };
        alias(index).or_else(of_self).filter(|alias| *alias != sym::UNDERSCORE && self.is_in_import(index))
    }

    /// The name that `type Alias = … word …;` gives.
    pub fn type_alias_around(&self, index: usize) -> Option<Symbol> {
        let is_boundary = |token: &Token| token.is_punct(b';') || token.kind == TokenKind::Close(Delimiter::Brace);
        let before = (0..index).rev().take_while(|at| !is_boundary(&self.tokens[*at]));
        before.filter(|at| self.tokens[*at].is_word(sym::TYPE)).find_map(|at| self.tokens[at + 1].ident())
    }

    /// The segments of the path that ends at the token, with the prefixes of the `use` trees around it. None if it starts
    /// with a `<T>` or with a macro's variable.
    pub fn path_ending_at(&self, index: usize) -> Option<Vec<Symbol>> {
        let (mut segments, mut at) = (vec![self.tokens[index].ident()?], index);
        loop {
            if !self.follows_separator(at) {
                let Some(open) = self.import_list_around(at) else { break };
                at = open;
            }
            match self.segment_before(at) {
                Some(before) => at = before,
                None if self.is_punct(at, -3, b'>') => return None,
                None => break,
            }
            let name = self.tokens[at].symbol();
            segments.push(Some(name).filter(|_| name == sym::CRATE || !self.is_punct(at, -1, b'$'))?);
        }
        segments.reverse();
        Some(segments)
    }

    /// The path of a `pub(in path)`, up to this token of it.
    pub fn restriction_ending_at(&self, at: usize) -> Option<Vec<Symbol>> {
        let is_restriction = |open: &usize| self.word_beside(*open, -1) == "pub" && self.word_beside(*open, 1) == "in";
        self.groups_around(at).next().filter(is_restriction).and_then(|_| self.path_ending_at(at))
    }

    /// The first token of the path that leads up to a segment, without leaving the braces that it is in.
    pub fn path_start(&self, mut index: usize) -> usize {
        while self.follows_separator(index) {
            let Some(before) = self.segment_before(index) else { return index - 2 };
            index = before;
        }
        index - usize::from(self.is_punct(index, -1, b'$'))
    }

    /// The `{` of the `a::{…}` that the token is directly in.
    pub fn import_list_around(&self, index: usize) -> Option<usize> {
        let open = self.groups_around(index).next()?;
        (self.follows_separator(open) && self.tokens[open].kind == TokenKind::Open(Delimiter::Brace)).then_some(open)
    }

    /// For a token after a `::`, the name before that, and before any generic arguments.
    fn segment_before(&self, index: usize) -> Option<usize> {
        let mut at = index.checked_sub(3)?;
        if self.tokens[at].is_punct(b'>') {
            let mut depth = 0;
            let mut before = (0..=at).rev().take_while(|at| !self.tokens[*at].is_punct(b';'));
            let open = before.find(|at| {
                depth += i32::from(self.is_punct(*at, 0, b'>') && !self.is_punct(*at, -1, b'-'));
                depth -= i32::from(self.is_punct(*at, 0, b'<'));
                depth == 0
            })?;
            at = open.checked_sub(if self.follows_separator(open) { 3 } else { 1 })?;
        }
        let token = &self.tokens[at];
        (token.ident().is_some() && (is_path_keyword(token.symbol()) || !token.is_keyword())).then_some(at)
    }
}

/// Whether a token is one of the words, or a string that holds one.
pub(crate) fn spells(tokens: &[Token], words: &[Symbol]) -> bool {
    tokens.iter().any(|token| match token.kind {
        TokenKind::Literal(LiteralKind::Str | LiteralKind::Float) => {
            words.iter().any(|word| find_word(token.symbol().as_str(), word.as_str()).next().is_some())
        }
        _ => words.contains(&token.symbol()),
    })
}

pub(crate) fn text_at(db: &dyn Db, range: FileRange) -> &str {
    source_text(db, ParseSource::File(range.file)).get(bytes(range)).unwrap_or_default()
}

pub(crate) fn bytes(range: FileRange) -> Range<usize> {
    range.start as usize..range.end as usize
}

pub(crate) fn covers(outer: FileRange, inner: FileRange) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

/// Whether the text there is the name, raw or not. It is not where a macro has made the name up.
pub(crate) fn is_spelled_at(db: &dyn Db, range: FileRange, name: Symbol) -> bool {
    text_at(db, range).trim_start_matches("r#") == name.as_str()
}

pub(crate) fn is_path_keyword(word: Symbol) -> bool {
    [sym::SELF, sym::SELF_TYPE, sym::SUPER, sym::CRATE].contains(&word)
}

pub(crate) fn has_any_word(text: &str, words: &[Symbol]) -> bool {
    words.iter().any(|word| text.contains(word.as_str()) && find_word(text, word.as_str()).next().is_some())
}
