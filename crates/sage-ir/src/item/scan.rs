//! Finds where items begin and end by looking only at top-level tokens, so that no body is read.

use std::borrow::Cow;

use sage_syntax::{Delimiter, Fragment, Symbol, Token, TokenKind, sym, trees};

use super::outline::{ItemKind, Qualifiers, read_visibility};
use crate::attribute::{attribute_len, split_attributes};
use crate::id::{hash_text, mix};
use crate::tokens::{ends_arrow, hash_tokens, inside, path_len};

/// One item's tokens, and the indices of its landmarks among them.
pub struct Scanned<'t> {
    pub tokens: &'t [Token],
    pub kind: ItemKind,
    pub qualifiers: Qualifiers,
    /// The first token after the attributes.
    pub head: usize,
    /// Its keyword, or the start of a macro call's path.
    pub keyword: usize,
    pub name: Option<usize>,
    pub body: usize,
}

impl<'t> Scanned<'t> {
    pub fn header(&self) -> &'t [Token] {
        &self.tokens[..self.body]
    }

    pub fn body(&self) -> &'t [Token] {
        &self.tokens[self.body..]
    }

    pub fn name(&self) -> Symbol {
        self.name.map(|index| self.tokens[index].symbol()).unwrap_or_default()
    }

    /// What its key is made from: its name or, where it has none, its header.
    // Gap in generated_identity: a new macro call above another with the same path gives that one a new identity.
    pub fn hash(&self) -> u64 {
        let identity = match self.name {
            Some(_) => hash_text(self.name().as_str()),
            None if self.kind == ItemKind::Error => 0,
            None => hash_tokens(&self.tokens[self.keyword..self.body]),
        };
        mix(self.kind as u64, identity)
    }
}

/// Takes the invisible delimiters off top-level `item` and `stmt` fragments: attributes before one belong to its item.
pub fn flatten_items(tokens: &[Token]) -> Cow<'_, [Token]> {
    let is_wrapper = |token: &Token| {
        matches!(token.kind, TokenKind::Open(Delimiter::Invisible(Fragment::Item | Fragment::Statement)))
    };
    if !trees(tokens).any(|(_, tree)| is_wrapper(&tree[0])) {
        return Cow::Borrowed(tokens);
    }
    let (mut flat, mut index) = (Vec::with_capacity(tokens.len()), 0);
    while let Some(token) = tokens.get(index) {
        if is_wrapper(token) || matches!(token.kind, TokenKind::Close(_)) {
            index += 1;
        } else {
            flat.extend_from_slice(&tokens[index..index + token.tree_len()]);
            index += token.tree_len();
        }
    }
    Cow::Owned(flat)
}

/// Every token ends up in exactly one item. What cannot start an item becomes an error item.
pub fn scan(mut tokens: &[Token]) -> impl Iterator<Item = Scanned<'_>> {
    std::iter::from_fn(move || {
        let scanned = (!tokens.is_empty()).then(|| scan_one(tokens))?;
        tokens = &tokens[scanned.tokens.len()..];
        Some(scanned)
    })
}

fn scan_one(tokens: &[Token]) -> Scanned<'_> {
    let head = split_attributes(tokens, false).0.len();
    let (qualifiers, keyword) = qualifiers(tokens, head + read_visibility(&tokens[head..]).1);
    let (kind, name) = classify(tokens, keyword, qualifiers);
    let name = name.filter(|&index| tokens.get(index).is_some_and(|name| name.ident().is_some()));
    let name = name.filter(|&index| !starts_item(tokens, index));
    let after = name.map_or(keyword + 1, |name| name + 1).min(tokens.len());
    let (body, end) = match kind {
        ItemKind::Function | ItemKind::Trait | ItemKind::Impl | ItemKind::Module => until_braces(tokens, after),
        ItemKind::ExternBlock => until_braces(tokens, keyword),
        ItemKind::Struct | ItemKind::Enum | ItemKind::Union => (usize::MAX, until_braces(tokens, after).1),
        ItemKind::Const | ItemKind::Static => until_semicolon(tokens, after),
        ItemKind::TypeAlias | ItemKind::Use | ItemKind::ExternCrate => (usize::MAX, until_semicolon(tokens, after).1),
        ItemKind::MacroRules => (after, after_token_tree(tokens, after)),
        ItemKind::MacroItem => (after, until_braces(tokens, after).1),
        ItemKind::MacroCall => {
            let group = keyword + path_len(&tokens[keyword..]) + 1;
            (group, after_token_tree(tokens, group))
        }
        ItemKind::Error => (usize::MAX, error_end(tokens, keyword)),
    };
    Scanned { tokens: &tokens[..end], kind, qualifiers, head, keyword, name, body: body.min(end) }
}

fn word(tokens: &[Token], index: usize) -> Symbol {
    tokens.get(index).filter(|token| token.kind == TokenKind::Ident).map(Token::symbol).unwrap_or_default()
}

fn is_punct(tokens: &[Token], index: usize, character: u8) -> bool {
    tokens.get(index).is_some_and(|token| token.is_punct(character))
}

fn qualifiers(tokens: &[Token], mut index: usize) -> (Qualifiers, usize) {
    use sym::{ASYNC, AUTO, CONST, CRATE, DEFAULT, EXTERN, FINAL, FN, GEN, IMPL, SAFE, TRAIT, UNSAFE};
    let mut found = Qualifiers::default();
    loop {
        match (word(tokens, index), word(tokens, index + 1)) {
            (UNSAFE, _) => found.is_unsafe = true,
            (EXTERN, CRATE) => return (found, index),
            (EXTERN, _) => {
                found.is_extern = true;
                let is_abi = |token: &&Token| {
                    matches!(token.kind, TokenKind::Literal(_) | TokenKind::Open(Delimiter::Invisible(_)))
                };
                index += tokens.get(index + 1).filter(is_abi).map_or(0, Token::tree_len);
            }
            (_, sym::EMPTY) => return (found, index),
            (SAFE, _) => found.is_safe = true,
            (DEFAULT, _) => found.is_default = true,
            (AUTO, TRAIT) => found.is_auto = true,
            (CONST, FN | UNSAFE | ASYNC | EXTERN | TRAIT | IMPL) => found.is_const = true,
            (ASYNC | GEN | FINAL, _) => {}
            _ => return (found, index),
        }
        index += 1;
    }
}

/// The kind of item, and where its name should be.
fn classify(tokens: &[Token], keyword: usize, qualifiers: Qualifiers) -> (ItemKind, Option<usize>) {
    let next = keyword + 1;
    let named = |kind| (kind, Some(next));
    match word(tokens, keyword) {
        sym::FN => named(ItemKind::Function),
        sym::STRUCT => named(ItemKind::Struct),
        sym::ENUM => named(ItemKind::Enum),
        sym::UNION if tokens.get(next).and_then(Token::ident).is_some() => named(ItemKind::Union),
        sym::TRAIT => named(ItemKind::Trait),
        sym::TYPE => named(ItemKind::TypeAlias),
        sym::MOD => named(ItemKind::Module),
        sym::CONST => named(ItemKind::Const),
        sym::MACRO => named(ItemKind::MacroItem),
        sym::STATIC => (ItemKind::Static, Some(next + usize::from(word(tokens, next) == sym::MUT))),
        sym::IMPL => (ItemKind::Impl, None),
        sym::USE => (ItemKind::Use, None),
        sym::EXTERN => (ItemKind::ExternCrate, None),
        sym::MACRO_RULES if is_punct(tokens, next, b'!') && tokens.get(next + 1).and_then(Token::ident).is_some() => {
            (ItemKind::MacroRules, Some(next + 1))
        }
        _ if qualifiers.is_extern && tokens.get(keyword).is_some_and(Token::opens_block) => {
            (ItemKind::ExternBlock, None)
        }
        _ if starts_macro_call(&tokens[keyword..]) => (ItemKind::MacroCall, None),
        _ => (ItemKind::Error, None),
    }
}

fn starts_macro_call(tokens: &[Token]) -> bool {
    let bang = path_len(tokens);
    bang > 0 && is_punct(tokens, bang, b'!') && tokens.get(bang + 1).is_some_and(|open| open.tree_len() > 1)
}

/// Whether a token in the middle of an item can only be the start of the next one, so that this one is unfinished.
fn starts_item(tokens: &[Token], index: usize) -> bool {
    let next_is_name = || tokens.get(index + 1).and_then(Token::ident).is_some();
    match word(tokens, index) {
        sym::PUB | sym::STRUCT | sym::ENUM | sym::TRAIT | sym::MOD | sym::TYPE => true,
        sym::FN | sym::USE => next_is_name(),
        sym::CONST | sym::STATIC => {
            let follows_punctuation =
                index > 0 && matches!(tokens[index - 1].kind, TokenKind::Punct(b'<' | b',' | b'*'));
            let follows_attribute = index > 0 && tokens[index - 1].kind == TokenKind::Close(Delimiter::Bracket);
            let has_type = is_punct(tokens, index + 2, b':') && !is_punct(tokens, index + 3, b':');
            next_is_name() && has_type && !follows_punctuation && !follows_attribute
        }
        sym::IMPL => index > 0 && ends_phrase(&tokens[index - 1]),
        _ => index > 0 && attribute_len(&tokens[index..]).is_some() && ends_phrase(&tokens[index - 1]),
    }
}

fn ends_phrase(token: &Token) -> bool {
    match token.kind {
        TokenKind::Ident => !matches!(token.symbol(), sym::MUT | sym::CONST | sym::FOR | sym::AS | sym::WHERE),
        kind => matches!(kind, TokenKind::Close(Delimiter::Paren | Delimiter::Brace) | TokenKind::Literal(_)),
    }
}

/// The start of the body and the end of an item that ends with braces or, lacking them, a semicolon.
fn until_braces(tokens: &[Token], from: usize) -> (usize, usize) {
    let mut angles = 0_u32;
    for (offset, tree) in trees(&tokens[from..]) {
        let index = from + offset;
        match tree[0].kind {
            TokenKind::Punct(b';') => return (index + 1, index + 1),
            TokenKind::Punct(b'<') => angles += 1,
            TokenKind::Punct(b'>') if !ends_arrow(tokens, index) => angles = angles.saturating_sub(1),
            _ if tree[0].opens_block() => {
                let before = tokens[index - 1].kind;
                let is_const_argument = angles > 0 && matches!(before, TokenKind::Punct(b'<' | b',' | b'='));
                let is_macro_input = before == TokenKind::Punct(b'!')
                    && !tokens[index - 2].is_keyword()
                    && tokens[index - 2].ident().is_some();
                if !is_const_argument && !is_macro_input {
                    return (index, index + tree.len());
                }
            }
            // A macro may pass a function's block as an expression.
            TokenKind::Open(Delimiter::Invisible(Fragment::Expr))
                if angles == 0 && inside(tree).first().is_some_and(Token::opens_block) =>
            {
                return (index, index + tree.len());
            }
            _ if starts_item(tokens, index) => return (index, index),
            _ => {}
        }
    }
    (tokens.len(), tokens.len())
}

/// The start of the `= value` and the end of an item that ends with a semicolon.
fn until_semicolon(tokens: &[Token], from: usize) -> (usize, usize) {
    let (mut angles, mut value) = (0_u32, usize::MAX);
    for (offset, tree) in trees(&tokens[from..]) {
        let index = from + offset;
        match tree[0].kind {
            TokenKind::Punct(b';') => return (value, index + 1),
            TokenKind::Punct(b'<') => angles += 1,
            TokenKind::Punct(b'>') if !ends_arrow(tokens, index) => angles = angles.saturating_sub(1),
            TokenKind::Punct(b'=') if angles == 0 => value = value.min(index),
            _ if starts_item(tokens, index) => return (value, index),
            _ => {}
        }
    }
    (value, tokens.len())
}

fn after_token_tree(tokens: &[Token], group: usize) -> usize {
    let Some(open) = tokens.get(group).filter(|open| open.tree_len() > 1) else { return group };
    let end = group + open.tree_len();
    end + usize::from(!open.opens_block() && is_punct(tokens, end, b';'))
}

fn error_end(tokens: &[Token], from: usize) -> usize {
    for (offset, tree) in trees(&tokens[from..]) {
        let index = from + offset;
        let is_next_item = || {
            attribute_len(&tokens[index..]).is_some_and(|(_, inner)| !inner)
                || word(tokens, index) == sym::IMPL
                || starts_item(tokens, index)
                || starts_macro_call(&tokens[index..tokens.len().min(index + 64)])
        };
        if index > 0 && is_next_item() {
            return index;
        }
        if tree[0].is_punct(b';') || tree[0].opens_block() {
            return index + tree.len();
        }
    }
    tokens.len()
}
