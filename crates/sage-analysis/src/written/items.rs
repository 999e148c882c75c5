//! An item as a run of tokens in a file, and the items inside it.

use std::ops::Range;

use sage_ir::attribute::{Meta, each_attribute, meta_of, split_attributes};
use sage_ir::item::{Item, ItemKind, Scanned, read_visibility, scan};
use sage_ir::tokens::{ends_arrow, inside};
use sage_resolve::{Db, SourceFile};
use sage_syntax::{Delimiter, Edition, Token, TokenKind, sym, trees};

#[derive(Copy, Clone)]
pub(crate) struct WrittenItem<'t> {
    pub kind: ItemKind,
    /// From its first attribute up to its body.
    pub header: &'t [Token],
    pub body: &'t [Token],
    /// The byte of the file that its tokens count from.
    pub base: u32,
}

impl<'t> WrittenItem<'t> {
    pub fn all_in(db: &'t dyn Db, file: SourceFile, edition: Edition) -> Vec<WrittenItem<'t>> {
        file.parsed(db, edition).items(db).iter().map(|item| WrittenItem::root(db, *item)).collect()
    }

    /// The items around a byte, outermost first.
    pub fn around(db: &'t dyn Db, file: SourceFile, edition: Edition, offset: u32) -> Vec<WrittenItem<'t>> {
        let items = file.parsed(db, edition).items(db);
        let root = items.get(items.partition_point(|item| item.span_in_holder(db).end <= offset));
        WrittenItem::holding(root.map(|item| WrittenItem::root(db, *item)).as_slice(), offset)
    }

    /// The items of a whole file.
    pub fn among(tokens: &'t [Token]) -> Vec<WrittenItem<'t>> {
        let item = |scanned: Scanned<'t>| WrittenItem {
            kind: scanned.kind,
            header: scanned.header(),
            body: scanned.body(),
            base: 0,
        };
        scan(split_attributes(tokens, true).1).map(item).collect()
    }

    /// The one of `items` that holds a byte, and those inside it that do, outermost first.
    pub fn holding(items: &[WrittenItem<'t>], offset: u32) -> Vec<WrittenItem<'t>> {
        let holds = |item: &WrittenItem<'t>| item.range().contains(&offset);
        let root = items.get(items.partition_point(|item| item.range().end <= offset)).copied().filter(holds);
        std::iter::successors(root, |outer| outer.inner(Some(offset)).into_iter().find(holds)).collect()
    }

    fn root(db: &'t dyn Db, item: Item<'t>) -> WrittenItem<'t> {
        let base = item.span_in_holder(db).start;
        WrittenItem { kind: item.outline(db).kind, header: item.header(db), body: item.body(db), base }
    }

    fn nested(&self, scanned: &Scanned<'t>) -> WrittenItem<'t> {
        WrittenItem { kind: scanned.kind, header: scanned.header(), body: scanned.body(), base: self.base }
    }

    pub fn range(&self) -> Range<u32> {
        let start = self.header.first().or(self.body.first()).map_or(0, |first| first.start);
        self.base + start..self.base + self.body.last().or(self.header.last()).map_or(start, Token::end)
    }

    /// The inner attributes and doc comments between its delimiters, and what follows them.
    pub fn contents(&self) -> (&'t [Token], &'t [Token]) {
        split_attributes(inside(self.body), true)
    }

    /// Its contents read as a list of items.
    pub fn members(&self) -> impl Iterator<Item = WrittenItem<'t>> + use<'t> {
        let this = *self;
        scan(self.contents().1).map(move |scanned| this.nested(&scanned))
    }

    /// Its members, or the items that stand anywhere in its code or in a macro's input. With an offset, those that do
    /// not hold it may be left out.
    pub fn inner(&self, offset: Option<u32>) -> Vec<WrittenItem<'t>> {
        let may_hold = |tokens: &[Token]| {
            let ends = tokens.first().zip(tokens.last());
            let holds =
                |at: u32| ends.is_some_and(|(first, last)| (first.start..last.end()).contains(&(at - self.base)));
            offset.is_none_or(holds)
        };
        if !may_hold(self.body) {
            return Vec::new();
        } else if self.kind.has_members() {
            return self.members().take_while(|member| offset.is_none_or(|at| member.range().start <= at)).collect();
        }
        let mut pending =
            Vec::from_iter((self.kind.has_code() || self.kind == ItemKind::MacroCall).then_some(self.body));
        let mut found = Vec::new();
        while let Some(list) = pending.pop() {
            let (mut rest, mut may_start) = (split_attributes(list, true).1, true);
            while let Some(first) = rest.first() {
                let item = may_start.then(|| statement_item(rest)).flatten();
                let (taken, after) = rest.split_at(item.as_ref().map_or(first.tree_len(), |item| item.tokens.len()));
                match item {
                    Some(item) => found.push(self.nested(&item)),
                    None => {
                        if taken.len() > 2 && may_hold(taken) {
                            pending.push(inside(taken));
                        }
                    }
                }
                let last = taken[taken.len() - 1];
                (rest, may_start) = (after, last.is_punct(b';') || last.kind == TokenKind::Close(Delimiter::Brace));
            }
        }
        found
    }

    /// The header without its attributes and doc comments.
    pub fn head(&self) -> &'t [Token] {
        split_attributes(self.header, false).1
    }

    pub fn attributes(&self) -> impl Iterator<Item = Meta<'t>> + use<'t> {
        each_attribute(self.header).filter_map(meta_of)
    }

    /// The header from its keyword on, or from the start of a macro call's path.
    pub fn declaration(&self) -> &'t [Token] {
        let head = self.head();
        let after_visibility = &head[read_visibility(head).1..];
        let is_keyword =
            |token: &Token| token.kind == TokenKind::Ident && token.symbol().as_str() == self.kind.keyword();
        &after_visibility[after_visibility.iter().position(is_keyword).filter(|at| *at < 5).unwrap_or(0)..]
    }

    pub fn name(&self) -> Option<&'t Token> {
        use ItemKind::*;
        if matches!(self.kind, Impl | Use | ExternCrate | ExternBlock | MacroCall | Error) {
            return None;
        }
        // Macros for lazy statics take `static ref NAME`.
        let is_filler = |token: &&Token| token.is_word(sym::MUT) || token.is_word(sym::REF) || token.is_punct(b'!');
        self.declaration().iter().skip(1).find(|token| !is_filler(token)).filter(|name| name.ident().is_some())
    }

    /// The byte by which an answer points at it.
    pub fn anchor(&self) -> u32 {
        self.name().or(self.head().first()).map_or(self.range().start, |token| self.base + token.start)
    }

    /// What it adds to the path of its owner.
    pub fn segments(&self) -> Vec<&'static str> {
        let word = |token: &Token| token.ident().map(|name| name.as_str());
        match self.kind {
            ItemKind::Impl => impl_segments(self.declaration()),
            ItemKind::MacroCall => {
                let first = inside(self.body).first().filter(|first| !first.is_keyword()).and_then(word);
                self.head().iter().rev().find_map(word).into_iter().chain(first).collect()
            }
            _ => vec![self.name().and_then(word).unwrap_or(self.kind.keyword())],
        }
    }

    /// What it adds to the paths of the items inside it.
    pub fn segments_as_owner(&self) -> Vec<&'static str> {
        if matches!(self.kind, ItemKind::MacroCall | ItemKind::ExternBlock) { Vec::new() } else { self.segments() }
    }
}

/// The item that starts here, where statements or a macro's own syntax may stand as well.
fn statement_item(tokens: &[Token]) -> Option<Scanned<'_>> {
    use sym::{
        ASYNC, CONST, ENUM, EXTERN, FN, IMPL, MACRO_RULES, MOD, PUB, STATIC, STRUCT, TRAIT, TYPE, UNION, UNSAFE, USE,
    };
    let (first, rest) = split_attributes(tokens, false).1.split_first()?;
    let keywords = [PUB, FN, STRUCT, ENUM, UNION, TRAIT, IMPL, MOD, TYPE, CONST, STATIC, USE, EXTERN, MACRO_RULES];
    let is_keyword = |token: &Token| keywords.iter().any(|word| token.is_word(*word));
    let is_qualifier = |token: &Token| token.is_word(UNSAFE) || token.is_word(ASYNC);
    let is_qualified = is_qualifier(first) && rest.first().is_some_and(|next| is_keyword(next) || is_qualifier(next));
    let scanned = (is_keyword(first) || is_qualified).then(|| scan(tokens).next())??;
    let last = scanned.tokens.last()?;
    let is_whole = last.is_punct(b';') || last.kind == TokenKind::Close(Delimiter::Brace);
    let is_item = match scanned.kind {
        ItemKind::Impl | ItemKind::Use | ItemKind::ExternCrate | ItemKind::ExternBlock => true,
        _ => scanned.name.is_some(),
    };
    (is_whole && is_item).then_some(scanned)
}

/// The last name of the type's path, then that of the trait's.
fn impl_segments(declaration: &[Token]) -> Vec<&'static str> {
    let (mut names, mut angles, mut has_ended) = (vec!["_"], 0_u32, false);
    for (index, tree) in trees(declaration).skip(1) {
        let is_binder = || declaration.get(index + 2).is_some_and(|next| next.kind == TokenKind::Lifetime);
        match tree[0].kind {
            TokenKind::Punct(b'<') => angles += 1,
            TokenKind::Punct(b'>') if !ends_arrow(declaration, index) => angles = angles.saturating_sub(1),
            _ if angles > 0 => {}
            _ if tree[0].is_word(sym::WHERE) => break,
            _ if tree[0].is_word(sym::FOR) && (names == ["_"] && is_binder() || names.len() > 1) => {}
            _ if tree[0].is_word(sym::FOR) => (names, has_ended) = (vec!["_", names[0]], false),
            _ if has_ended => {}
            TokenKind::Punct(b'+' | b'-') => has_ended = true,
            TokenKind::Open(Delimiter::Bracket) => names[0] = "slice",
            TokenKind::Open(_) if ["_", "mut", "const"].contains(&names[0]) => names[0] = "tuple",
            _ => names[0] = tree[0].ident().map_or(names[0], |name| name.as_str()),
        }
    }
    names
}
