//! What the user asks of a signature.

use std::str::FromStr;

use sage_ir::tokens::{ends_arrow, span_of};
use sage_syntax::{Edition, Entry, Symbol, SyntaxKind, Token, lex, parse, trees};

use super::Slot;
use crate::answer::{Error, Miss, Outcome};

/// A parameter is given by its name, or by its position from 1, not counting `self`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SignatureChange {
    /// They go last, unless `order` has them.
    pub add: Vec<NewParameter>,
    pub remove: Vec<String>,
    /// These come first, and the others keep their order after them.
    pub order: Vec<String>,
}

/// Parse one from `NAME: TYPE = VALUE`. The value is what each call gets, and a function without calls needs none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewParameter {
    pub(super) name: String,
    /// `NAME: TYPE`
    pub(super) declaration: String,
    pub(super) value: Option<String>,
}

impl FromStr for NewParameter {
    type Err = Error;

    fn from_str(text: &str) -> Result<NewParameter, Error> {
        let wrong = |what: &str| Error(format!("`{text}` is not `NAME: TYPE = VALUE`: {what}"));
        let lexed = lex(text, Edition::E2024);
        let [name, colon, rest @ ..] = &lexed.tokens[..] else { return Err(wrong("it has no type")) };
        if !lexed.errors.is_empty()
            || name.ident().is_none()
            || name.is_keyword() && name.text() != "_"
            || !colon.is_punct(b':')
        {
            return Err(wrong("it does not start with a name and a `:`"));
        }
        let mut angles = 0;
        let equals = trees(rest).find(|&(at, tree)| {
            angles += i32::from(tree[0].is_punct(b'<')) - i32::from(tree[0].is_punct(b'>') && !ends_arrow(rest, at));
            angles == 0 && tree[0].is_punct(b'=')
        });
        let (ty, value) = equals.map_or((rest, None), |(at, _)| (&rest[..at], Some(&rest[at + 1..])));
        let code = |tokens: &[Token], entry, what| {
            let tree = parse(tokens, entry);
            let is_sound = !tokens.is_empty() && tree.errors().is_empty() && tree.root().kind() != SyntaxKind::ERROR;
            is_sound
                .then(|| text[span_of(tokens).start as usize..span_of(tokens).end as usize].to_owned())
                .ok_or_else(|| wrong(what))
        };
        Ok(NewParameter {
            name: name.symbol().to_string(),
            declaration: format!("{}: {}", name.text(), code(ty, Entry::Type, "the type is not one type")?),
            value: value.map(|value| code(value, Entry::Expr, "the value is not one expression")).transpose()?,
        })
    }
}

impl SignatureChange {
    pub(super) fn slots(&self, old: &[Option<Symbol>]) -> Outcome<Vec<Slot<'_>>> {
        let is_called = |slot: &Slot<'_>, word: &str| match *slot {
            Slot::Old(at) => {
                old[at].is_some_and(|name| name.as_str() == word.trim_start_matches("r#")) || word.parse() == Ok(at + 1)
            }
            Slot::New(parameter) => parameter.name == word,
        };
        let take = |slots: &mut Vec<_>, word: &String| match slots.iter().position(|slot| is_called(slot, word.trim()))
        {
            Some(at) => Ok(slots.remove(at)),
            None => {
                let names: Vec<&str> = old.iter().map(|name| name.map_or("_", Symbol::as_str)).collect();
                Err(Miss::none(format!(
                    "there is no parameter `{word}`, or it is given twice: it has ({})",
                    names.join(", ")
                )))
            }
        };
        let mut rest: Vec<Slot<'_>> = (0..old.len()).map(Slot::Old).collect();
        self.remove.iter().try_for_each(|word| take(&mut rest, word).map(drop))?;
        rest.extend(self.add.iter().map(Slot::New));
        let mut slots: Vec<Slot<'_>> = self.order.iter().map(|word| take(&mut rest, word)).collect::<Outcome<_>>()?;
        slots.extend(rest);
        let is_unchanged = slots.len() == old.len()
            && slots.iter().enumerate().all(|(at, it)| matches!(it, Slot::Old(own) if *own == at));
        if is_unchanged {
            Err(Miss::none("that would change nothing: add, remove or reorder a parameter"))
        } else {
            Ok(slots)
        }
    }
}
