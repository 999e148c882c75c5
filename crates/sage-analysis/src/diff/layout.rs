//! Hashes of tokens that no formatter changes.

use sage_ir::id::{hash_text, mix};
use sage_ir::tokens::{ends_arrow, inside};
use sage_syntax::{Delimiter, Symbol, Token, TokenKind, sym, trees};

use crate::address::with_plain_line_ends;

/// Groups nested deeper than this are hashed as they are written.
const DEPTH_LIMIT: u32 = 256;

/// Code and docs, hashed apart.
#[derive(Default)]
pub(super) struct Hashes {
    code: String,
    docs: String,
    /// A name that counts as any other.
    masked: Option<Symbol>,
}

/// What a list of tokens stands in.
#[derive(Copy, Clone, PartialEq)]
enum Group {
    /// Parentheses in which a last comma can make a tuple.
    Tuple,
    Braces,
    Other,
}

impl Hashes {
    pub fn of(tokens: &[Token]) -> Hashes {
        Hashes::default().with(tokens)
    }

    pub fn masking(name: Symbol) -> Hashes {
        Hashes { masked: Some(name), ..Hashes::default() }
    }

    pub fn with(mut self, tokens: &[Token]) -> Hashes {
        self.list(tokens, Group::Other, 0);
        self
    }

    pub fn code(&self) -> u64 {
        hash_text(&self.code)
    }

    pub fn docs(&self) -> u64 {
        hash_text(&self.docs)
    }

    pub fn code_within(&self, context: u64) -> u64 {
        mix(context, self.code())
    }

    fn list(&mut self, tokens: &[Token], group: Group, depth: u32) {
        let parts: Vec<(usize, &[Token])> = trees(tokens).collect();
        let is_arms = group == Group::Braces && parts.iter().any(|(at, _)| ends_fat_arrow(tokens, *at));
        let mut skipped = 0;
        for (nth, &(at, tree)) in parts.iter().enumerate() {
            let (token, before, after) = (&tree[0], &tokens[..at], &tokens[at + tree.len()..]);
            match token.kind {
                _ if at < skipped => {}
                TokenKind::Doc { .. } => self.doc(&token.text()),
                TokenKind::Punct(b'#') => skipped = at + self.attribute(&tokens[at..], depth),
                TokenKind::Punct(b',' | b';') if is_arms => {}
                TokenKind::Punct(b',') if is_needless_comma(&parts[..nth], after, group) => {}
                TokenKind::Punct(b';') if group == Group::Braces && is_needless_semicolon(&parts[..nth], after) => {}
                TokenKind::Open(_) if depth >= DEPTH_LIMIT => tree.iter().for_each(|token| self.word(&token.text())),
                TokenKind::Open(Delimiter::Brace) if has_needless_braces(before, tree, after) => {
                    self.list(inside(tree), Group::Braces, depth + 1);
                }
                TokenKind::Open(delimiter) => self.group(tree, delimiter, before, depth),
                // `a & &b` is not `a && b`. Nowhere else does the space between two marks count.
                TokenKind::Punct(mark @ (b'&' | b'|'))
                    if token.is_joint()
                        && after.first().is_some_and(|next| next.is_punct(mark))
                        && ends_operand(before) =>
                {
                    self.code += &token.text();
                }
                _ if token.ident().is_some() && token.ident() == self.masked => self.word("?"),
                _ => self.word(&with_plain_line_ends(&token.text())),
            }
        }
    }

    fn group(&mut self, tree: &[Token], delimiter: Delimiter, before: &[Token], depth: u32) {
        let is_macro_input = matches!(before, [.., name, bang] if bang.is_punct(b'!') && is_name(name));
        let is_call = ends_operand(before) && before[before.len() - 1].kind != TokenKind::Close(Delimiter::Brace)
            || before.last().is_some_and(|last| last.is_word(sym::FN))
            || before.last().is_some_and(|last| last.is_punct(b'>')) && !ends_arrow(before, before.len() - 1);
        let group = match delimiter {
            Delimiter::Brace => Group::Braces,
            Delimiter::Paren if !is_call && !is_macro_input => Group::Tuple,
            _ => Group::Other,
        };
        // A macro cannot tell which delimiters it was called with.
        self.word(&if is_macro_input { "(".into() } else { tree[0].text() });
        self.list(inside(tree), group, depth + 1);
        self.word(")");
    }

    /// `tokens` start with a `#`. Returns how many of them it has dealt with.
    fn attribute(&mut self, tokens: &[Token], depth: u32) -> usize {
        let bracket = 1 + usize::from(tokens.get(1).is_some_and(|bang| bang.is_punct(b'!')));
        let group = tokens.get(bracket).filter(|open| open.kind == TokenKind::Open(Delimiter::Bracket));
        match group.map_or(&[][..], |_| inside(&tokens[bracket..])) {
            [name, equals, text @ ..] if name.is_word(sym::DOC) && equals.is_punct(b'=') => {
                text.iter().for_each(|token| self.doc(&token.text()));
            }
            // Two derives are the same as one of both.
            [name, list @ ..] if name.is_word(sym::DERIVE) && list.len() >= 2 && list[0].tree_len() == list.len() => {
                for derive in inside(list).split(|token| token.is_punct(b',')).filter(|path| !path.is_empty()) {
                    self.word("derive");
                    self.list(derive, Group::Other, depth + 1);
                }
            }
            _ => {
                self.word("#");
                return 1;
            }
        }
        bracket + tokens[bracket].tree_len()
    }

    fn word(&mut self, word: &str) {
        self.code.extend([word, " "]);
    }

    fn doc(&mut self, text: &str) {
        text.lines().for_each(|line| self.docs.extend([line.trim(), "\n"]));
    }
}

fn is_name(token: &Token) -> bool {
    token.ident().is_some()
        && (!token.is_keyword() || matches!(token.symbol(), sym::SELF | sym::SELF_TYPE | sym::AWAIT))
}

fn ends_operand(before: &[Token]) -> bool {
    before.last().is_some_and(|last| {
        is_name(last) || matches!(last.kind, TokenKind::Literal(_) | TokenKind::Close(_) | TokenKind::Punct(b'?'))
    })
}

fn ends_fat_arrow(tokens: &[Token], at: usize) -> bool {
    tokens[at].is_punct(b'>') && at > 0 && tokens[at - 1].is_punct(b'=') && tokens[at - 1].is_joint()
}

/// The last comma of a list, of generic arguments or of a `where` clause.
fn is_needless_comma(before: &[(usize, &[Token])], after: &[Token], group: Group) -> bool {
    let Some(next) = after.first() else {
        let mut angles = 0;
        let separates = |(nth, (_, tree)): (usize, &(usize, &[Token]))| {
            let closes = |(_, later): &(usize, &[Token])| later[0].is_punct(b'>');
            angles += i32::from(tree[0].is_punct(b'<') && before[nth..].iter().any(closes));
            angles -= i32::from(tree[0].is_punct(b'>') && angles > 0);
            tree[0].is_punct(b',') && angles == 0
        };
        return group != Group::Tuple || before.iter().enumerate().any(separates);
    };
    let ends_clause = || before.iter().rev().take(512).any(|(_, tree)| tree[0].is_word(sym::WHERE));
    matches!(next.kind, TokenKind::Punct(b'>' | b';' | b'='))
        || next.kind == TokenKind::Open(Delimiter::Brace) && ends_clause()
}

/// After a jump at the end of a block, after a loop, or after nothing.
fn is_needless_semicolon(before: &[(usize, &[Token])], after: &[Token]) -> bool {
    let mut statement = before.iter().rev().map(|(_, tree)| &tree[0]).take_while(|token| !token.is_punct(b';'));
    match after {
        [] => statement.any(|token| [sym::RETURN, sym::BREAK, sym::CONTINUE].iter().any(|jump| token.is_word(*jump))),
        _ => {
            let is_block = |token: &Token| token.kind == TokenKind::Open(Delimiter::Brace);
            let Some(last) = statement.next() else { return true };
            let first = statement.take_while(|token| !is_block(token)).last();
            is_block(last)
                && first.is_some_and(|first| [sym::FOR, sym::WHILE, sym::LOOP].iter().any(|it| first.is_word(*it)))
        }
    }
}

/// Around the one expression of a match arm or a closure.
fn has_needless_braces(before: &[Token], block: &[Token], after: &[Token]) -> bool {
    let is_arm = !before.is_empty() && ends_fat_arrow(before, before.len() - 1);
    let is_closure = before.last().is_some_and(|bar| bar.is_punct(b'|'))
        && after.first().is_none_or(|next| matches!(next.kind, TokenKind::Punct(b',' | b';')));
    let parts: Vec<_> = trees(inside(block)).take_while(|_| is_arm || is_closure).collect();
    let ends_statement = |(nth, (at, tree)): (usize, &(usize, &[Token]))| {
        tree[0].is_punct(b';') && !(at + 3 == block.len() && is_needless_semicolon(&parts[..nth], &[]))
    };
    !parts.is_empty() && !parts.iter().enumerate().any(ends_statement)
}
