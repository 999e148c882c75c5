//! Which words are keywords, by each token's own edition.

use std::sync::LazyLock;

use crate::{Edition, SyntaxKind, Token, TokenKind, sym};

/// For each known symbol and edition: the kind of the token, and the keyword that it may be in context.
static KINDS: LazyLock<Vec<[(SyntaxKind, SyntaxKind); 4]>> = LazyLock::new(|| {
    let kinds = |word: &str, edition| {
        let contextual = match word {
            // These would have the parser read the arguments of an attribute, which it is not given.
            "cfg" | "cfg_attr" => None,
            _ => SyntaxKind::from_contextual_keyword(word, edition),
        };
        let strict = if word == "_" { Some(SyntaxKind::UNDERSCORE) } else { SyntaxKind::from_keyword(word, edition) };
        (strict.unwrap_or(SyntaxKind::IDENT), contextual.unwrap_or(SyntaxKind::IDENT))
    };
    sym::ALL.iter().map(|word| EDITIONS.map(|edition| kinds(word, edition))).collect()
});

const EDITIONS: [ra_ap_parser::Edition; 4] = {
    use ra_ap_parser::Edition::{Edition2015, Edition2018, Edition2021, Edition2024};
    [Edition2015, Edition2018, Edition2021, Edition2024]
};

pub(crate) fn parser_edition(edition: Edition) -> ra_ap_parser::Edition {
    EDITIONS[edition as usize]
}

/// The strict and the contextual kind of a word.
pub(crate) fn word_kinds(token: &Token) -> (SyntaxKind, SyntaxKind) {
    let known = KINDS.get(token.symbol().0 as usize);
    known.map_or((SyntaxKind::IDENT, SyntaxKind::IDENT), |kinds| kinds[token.edition as usize])
}

impl Token {
    /// Whether this is `_`, or a word that its edition reserves.
    pub fn is_keyword(&self) -> bool {
        self.kind == TokenKind::Ident && word_kinds(self).0 != SyntaxKind::IDENT
    }
}
