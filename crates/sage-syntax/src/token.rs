//! Tokens. A token tree is a flat slice in which each opening delimiter knows the distance to its partner.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Symbol;
use crate::docs::DocId;

/// In a payload: the symbol is the token as written, which gives its width, and its name is made from that.
const RESPELLED: u32 = 1 << 31;

/// In the payload of a doc comment: the rest is a [`DocId`], and no symbol.
const HELD: u32 = 1 << 30;

const STABLE_BYTES: usize = 20;

/// One token, in 16 bytes.
///
/// Every slice of tokens that crosses a function's boundary is balanced, and its opening delimiters are [`link`]ed.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub kind: TokenKind,
    pub spacing: Spacing,
    /// The edition of the crate in which the token was written.
    pub edition: Edition,
    /// A symbol, a distance to the closing delimiter or a crate's number, as `kind` says.
    payload: u32,
    /// Where the token starts, in bytes from the start of what holds the slice: a source or an item.
    /// Between transcription and layout it holds the token's [`Origin`] instead.
    pub start: u32,
    pub mark: Mark,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TokenKind {
    /// An identifier, a keyword or `_`.
    Ident,
    /// `r#name`; the symbol is `name`.
    RawIdent,
    /// The symbol includes the quote.
    Lifetime,
    /// One ASCII character: `::` is two tokens, the first of them [`Spacing::Joint`].
    Punct(u8),
    /// The symbol is the literal as written.
    Literal(LiteralKind),
    Open(Delimiter),
    Close(Delimiter),
    /// A block doc comment, or a run of line doc comments with only white space between them, as written.
    Doc {
        inner: bool,
    },
    /// What `$crate` is transcribed to.
    DollarCrate,
    /// Text that is no token of Rust, or a closing delimiter that closes nothing.
    Unknown,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LiteralKind {
    Int,
    Float,
    Char,
    Byte,
    Str,
    ByteStr,
    CStr,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Delimiter {
    Paren,
    Bracket,
    Brace,
    /// Around a transcribed fragment. It has no width.
    Invisible(Fragment),
}

/// What an invisible group holds. `ident`, `lifetime` and `tt` fragments get no group.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fragment {
    Expr,
    Type,
    Pattern,
    Path,
    Block,
    Statement,
    Item,
    Meta,
    Visibility,
    Literal,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Spacing {
    Alone,
    /// Punctuation that is directly followed by more punctuation.
    Joint,
    /// A closing delimiter that is not in the text. It has no width.
    Missing,
    /// An opening brace that is known to be on the same line as its partner.
    OneLine,
    /// The start of an invisible group that has passed through a proc macro. rustc's parser no longer sees it.
    Dissolved,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Edition {
    E2015,
    E2018,
    E2021,
    E2024,
}

impl Edition {
    pub fn year(self) -> &'static str {
        match self {
            Edition::E2015 => "2015",
            Edition::E2018 => "2018",
            Edition::E2021 => "2021",
            Edition::E2024 => "2024",
        }
    }
}

/// Hygiene: the sum of the marks of the expansions whose macro definitions a token came through.
///
/// An expansion's mark is a hash of its identity, so no edit beside it changes a mark. A sum needs no table to undo.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark(pub u32);

impl Mark {
    /// The mark of what the user wrote.
    pub const ROOT: Mark = Mark(0);

    pub fn with(self, expansion: Mark) -> Mark {
        Mark(self.0.wrapping_add(expansion.0))
    }

    pub fn without(self, expansion: Mark) -> Mark {
        Mark(self.0.wrapping_sub(expansion.0))
    }
}

/// Where a generated token was copied from.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The token with this index in the macro's input.
    Input(u32),
    /// The token with this index in the macro's definition.
    Definition(u32),
    /// The macro made it up.
    Nowhere,
}

impl Origin {
    const DEFINITION: u32 = 1 << 31;

    /// The form in which [`Token::start`] holds it.
    pub fn encode(self) -> u32 {
        match self {
            Origin::Input(index) => index,
            Origin::Definition(index) => index | Origin::DEFINITION,
            Origin::Nowhere => u32::MAX,
        }
    }

    pub fn decode(bits: u32) -> Origin {
        match bits {
            u32::MAX => Origin::Nowhere,
            _ if bits & Origin::DEFINITION != 0 => Origin::Definition(bits & !Origin::DEFINITION),
            _ => Origin::Input(bits),
        }
    }
}

impl Token {
    /// `symbol` is ignored by the kinds that have none.
    pub fn new(kind: TokenKind, symbol: Symbol, edition: Edition, start: u32) -> Token {
        let payload = if kind.has_symbol() { symbol.0 } else { 0 };
        Token { kind, spacing: Spacing::Alone, edition, payload, start, mark: Mark::ROOT }
    }

    /// An identifier or a lifetime, which may be written otherwise than its name is: with `r#`, or not in NFC.
    pub fn word(kind: TokenKind, written: &str, edition: Edition, start: u32) -> Token {
        let token = Token::new(kind, Symbol::new(written), edition, start);
        let is_plain = !written.starts_with("'r#") && unicode_normalization::is_nfc(written);
        if is_plain { token } else { Token { payload: token.payload | RESPELLED, ..token } }
    }

    pub(crate) fn held_doc(inner: bool, id: DocId, edition: Edition, start: u32) -> Token {
        Token { payload: id.0 | HELD, ..Token::new(TokenKind::Doc { inner }, Symbol::default(), edition, start) }
    }

    pub fn dollar_crate(crate_number: u32, edition: Edition, start: u32) -> Token {
        Token { payload: crate_number, ..Token::new(TokenKind::DollarCrate, Symbol::default(), edition, start) }
    }

    /// The empty symbol for the kinds that have none, and for a doc comment, which has only a [text](Token::text).
    pub fn symbol(&self) -> Symbol {
        if matches!(self.kind, TokenKind::Doc { .. }) {
            return Symbol::default();
        }
        if self.payload & RESPELLED == 0 { self.written() } else { self.normalised() }
    }

    fn written(&self) -> Symbol {
        Symbol(if self.kind.has_symbol() { self.payload & !RESPELLED } else { 0 })
    }

    fn doc_id(&self) -> Option<DocId> {
        (matches!(self.kind, TokenKind::Doc { .. }) && self.payload & HELD != 0).then_some(DocId(self.payload & !HELD))
    }

    /// What its symbol spells, or its doc comment.
    fn with_written<T>(&self, read: impl FnOnce(&str) -> T) -> T {
        match self.doc_id() {
            Some(id) => read(id.text().as_deref().unwrap_or_default()),
            None => read(self.written().as_str()),
        }
    }

    #[cold]
    fn normalised(&self) -> Symbol {
        Symbol::new(&self.written().as_str().replacen("'r#", "'", 1).nfc().collect::<String>())
    }

    /// The crate that a `$crate` stands for.
    pub fn crate_number(&self) -> Option<u32> {
        (self.kind == TokenKind::DollarCrate).then_some(self.payload)
    }

    /// How many tokens the tree that starts here has, delimiters included.
    pub fn tree_len(&self) -> usize {
        if matches!(self.kind, TokenKind::Open(_)) { self.payload as usize + 1 } else { 1 }
    }

    /// Whether this is the given word, and not a raw identifier.
    pub fn is_word(&self, word: Symbol) -> bool {
        self.kind == TokenKind::Ident && self.payload == word.0
    }

    pub fn is_punct(&self, character: u8) -> bool {
        self.kind == TokenKind::Punct(character)
    }

    pub fn is_joint(&self) -> bool {
        self.spacing == Spacing::Joint
    }

    /// Whether this opens or closes an invisible group.
    pub fn is_invisible(&self) -> bool {
        matches!(self.kind, TokenKind::Open(Delimiter::Invisible(_)) | TokenKind::Close(Delimiter::Invisible(_)))
    }

    pub fn opens_block(&self) -> bool {
        matches!(self.kind, TokenKind::Open(Delimiter::Brace | Delimiter::Invisible(Fragment::Block)))
    }

    /// The name of an identifier or keyword, raw or not.
    pub fn ident(&self) -> Option<Symbol> {
        matches!(self.kind, TokenKind::Ident | TokenKind::RawIdent).then(|| self.symbol())
    }

    pub fn with_mark(self, mark: Mark) -> Token {
        Token { mark, ..self }
    }

    /// The token as it is written: [`Token::width`] bytes.
    pub fn text(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self.kind {
            TokenKind::Open(Delimiter::Invisible(_)) | TokenKind::Close(Delimiter::Invisible(_)) => "",
            TokenKind::Close(_) if self.spacing == Spacing::Missing => "",
            TokenKind::Open(Delimiter::Paren) => "(",
            TokenKind::Open(Delimiter::Bracket) => "[",
            TokenKind::Open(Delimiter::Brace) => "{",
            TokenKind::Close(Delimiter::Paren) => ")",
            TokenKind::Close(Delimiter::Bracket) => "]",
            TokenKind::Close(Delimiter::Brace) => "}",
            TokenKind::Punct(_) => crate::scan::operator(std::slice::from_ref(self)),
            TokenKind::DollarCrate => "$crate",
            TokenKind::RawIdent => return Cow::Owned(format!("r#{}", self.written())),
            TokenKind::Doc { .. } => return Cow::Owned(self.with_written(str::to_owned)),
            _ => self.written().as_str(),
        })
    }

    /// The token's width in its source's text, in bytes.
    pub fn width(&self) -> u32 {
        match self.kind {
            TokenKind::Open(Delimiter::Invisible(_)) | TokenKind::Close(Delimiter::Invisible(_)) => 0,
            TokenKind::Close(_) if self.spacing == Spacing::Missing => 0,
            TokenKind::Punct(_) | TokenKind::Open(_) | TokenKind::Close(_) => 1,
            TokenKind::DollarCrate => "$crate".len() as u32,
            TokenKind::RawIdent => self.written().as_str().len() as u32 + 2,
            _ => self.doc_id().map_or_else(|| self.written().as_str().len() as u32, DocId::width),
        }
    }

    pub fn end(&self) -> u32 {
        self.start.saturating_add(self.width())
    }

    /// Bytes that stand for it in every process. Serde takes several times as long.
    #[inline]
    fn stable_bytes(&self) -> [u8; STABLE_BYTES] {
        let content = match self.doc_id() {
            Some(id) => id.stable_hash(),
            None if self.kind.has_symbol() => self.written().stable_hash(),
            None => self.payload.into(),
        };
        let ([kind, detail], mut bytes) = (self.kind.numbers(), [0; STABLE_BYTES]);
        bytes[..4].copy_from_slice(&[kind, detail, self.spacing as u8, self.edition as u8]);
        bytes[4..8].copy_from_slice(&self.start.to_le_bytes());
        bytes[8..12].copy_from_slice(&self.mark.0.to_le_bytes());
        bytes[12..].copy_from_slice(&content.to_le_bytes());
        bytes
    }
}

/// A hash of all that the tokens are, places included, which is the same on every machine.
pub fn stable_hash(tokens: impl Iterator<Item = Token>) -> u64 {
    let (mut hash, mut block, mut filled) = (0, [[0; STABLE_BYTES]; 12], 0);
    for token in tokens {
        if filled == block.len() {
            (hash, filled) = (xxh3_64_with_seed(block.as_flattened(), hash), 0);
        }
        block[filled] = token.stable_bytes();
        filled += 1;
    }
    xxh3_64_with_seed(block[..filled].as_flattened(), hash)
}

impl TokenKind {
    fn numbers(self) -> [u8; 2] {
        let number = |delimiter| match delimiter {
            Delimiter::Paren => 0,
            Delimiter::Bracket => 1,
            Delimiter::Brace => 2,
            Delimiter::Invisible(fragment) => 3 + fragment as u8,
        };
        match self {
            TokenKind::Ident => [0, 0],
            TokenKind::RawIdent => [1, 0],
            TokenKind::Lifetime => [2, 0],
            TokenKind::Punct(character) => [3, character],
            TokenKind::Literal(kind) => [4, kind as u8],
            TokenKind::Open(delimiter) => [5, number(delimiter)],
            TokenKind::Close(delimiter) => [6, number(delimiter)],
            TokenKind::Doc { inner } => [7, inner.into()],
            TokenKind::DollarCrate => [8, 0],
            TokenKind::Unknown => [9, 0],
        }
    }

    fn has_symbol(self) -> bool {
        !matches!(self, TokenKind::Punct(_) | TokenKind::Open(_) | TokenKind::Close(_) | TokenKind::DollarCrate)
    }
}

/// Tells each opening delimiter of a balanced slice where its partner is.
pub fn link(tokens: &mut [Token]) {
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        match tokens[index].kind {
            TokenKind::Open(_) => open.push(index),
            TokenKind::Close(_) => {
                if let Some(partner) = open.pop() {
                    tokens[partner].payload = (index - partner) as u32;
                }
            }
            _ => {}
        }
    }
}

/// The top-level trees of a slice, each with the index of its first token.
pub fn trees(tokens: &[Token]) -> impl Iterator<Item = (usize, &[Token])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        next += tokens.get(start)?.tree_len();
        Some((start, tokens.get(start..next)?))
    })
}

/// A token without process-local numbers.
#[derive(Serialize, Deserialize)]
struct Portable<Text>(TokenKind, Spacing, Edition, Text, u32, u32, Mark);

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = if self.kind.has_symbol() { self.payload & RESPELLED } else { self.payload };
        self.with_written(|text| {
            Portable(self.kind, self.spacing, self.edition, text, number, self.start, self.mark).serialize(serializer)
        })
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Token, D::Error> {
        let Portable(kind, spacing, edition, symbol, number, start, mark) =
            Portable::<Symbol>::deserialize(deserializer)?;
        let payload = if kind.has_symbol() { symbol.0 | number & RESPELLED } else { number };
        Ok(Token { kind, spacing, edition, payload, start, mark })
    }
}
