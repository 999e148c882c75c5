//! A name that the user gives to an item or a module.

use sage_syntax::{Edition, Symbol, TokenKind, lex, sym};

use crate::answer::{Miss, Outcome};
use crate::lexed::is_path_keyword;
use crate::names::entity::Kind;

/// A name as it is compared, and as it must be written in code.
#[derive(Clone)]
pub(crate) struct NewName {
    pub symbol: Symbol,
    pub written: String,
}

impl NewName {
    pub fn parse(name: &str, kind: Kind) -> Outcome<NewName> {
        let has_apostrophe = matches!(kind, Kind::Lifetime | Kind::Label);
        let bare = name.strip_prefix('\'').filter(|_| has_apostrophe).unwrap_or(name);
        let lexed = lex(bare, Edition::E2024);
        let token = match lexed.tokens[..] {
            [token] if lexed.errors.is_empty() && token.ident().is_some() && token.text() == bare => token,
            _ => return Err(Miss::none(format!("`{name}` is not an identifier"))),
        };
        let symbol = token.symbol();
        if is_path_keyword(symbol) || symbol == sym::UNDERSCORE || has_apostrophe && token.is_keyword() {
            return Err(Miss::none(format!("`{name}` is a keyword that cannot be used as a name")));
        }
        Ok(match token.kind {
            _ if has_apostrophe => {
                NewName { symbol: Symbol::new(&format!("'{symbol}")), written: format!("'{symbol}") }
            }
            TokenKind::Ident if token.is_keyword() => NewName { symbol, written: format!("r#{symbol}") },
            _ => NewName { symbol, written: bare.to_owned() },
        })
    }
}
