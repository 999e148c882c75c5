//! What a path means where no compiler reads it: in a doc link, or in code that a cfg turned off.

use sage_ir::id::DefId;
use sage_resolve::{DefKind, Lookup, Meaning, Namespace, def_info, enclosing_scope, lookup_lexical, module_of};
use sage_syntax::{Delimiter, Symbol, TokenKind, sym};

use super::text::Lexed;
use crate::context::Context;
use crate::lines::is_word_character;
use crate::names::entity::Entity;
use crate::names::path::impl_head;
use crate::target::walk::step;

/// The declaration whose braces hold a token directly.
pub(crate) enum Braces {
    Impl {
        of_trait: Option<Symbol>,
        self_type: Symbol,
    },
    /// Of a struct, enum, union or trait; or of a record, in an expression or a pattern.
    Named(Symbol),
    Other,
}

/// In every namespace. `item` is where the path stands, and `scope` the module or block to start from.
pub(crate) fn resolve(context: Context<'_>, scope: DefId, item: DefId, path: &[Symbol]) -> Vec<Entity> {
    let db = context.db;
    let Some((&first, rest)) = path.split_first() else { return Vec::new() };
    let outer = |module: DefId| Entity::Def(module_of(db, enclosing_scope(db, module_of(db, module))));
    let start = match first {
        sym::CRATE => vec![Entity::Def(DefId::root(scope.krate))],
        sym::SELF => vec![Entity::Def(module_of(db, scope))],
        sym::SUPER => vec![outer(scope)],
        sym::SELF_TYPE => self_types(context, item),
        _ => [Namespace::Type, Namespace::Value, Namespace::Macro]
            .into_iter()
            .filter_map(|namespace| match lookup_lexical(db, scope, first, namespace) {
                Lookup::Found(sage_resolve::Binding { meaning: Meaning::Def(def), .. }) => Some(Entity::Def(def)),
                _ => None,
            })
            .collect(),
    };
    rest.iter().enumerate().fold(start, |found, (index, &name)| {
        let next = |from: Entity| match (name, from) {
            (sym::SUPER, Entity::Def(module)) => vec![outer(module)],
            _ => step(context, from, name, index + 1 == rest.len()),
        };
        found.into_iter().flat_map(next).collect()
    })
}

fn self_types(context: Context<'_>, item: DefId) -> Vec<Entity> {
    let db = context.db;
    let mut around = std::iter::successors(Some(item), |def| def_info(db, *def).parent);
    let found = around.find_map(|def| match def_info(db, def).kind {
        DefKind::Impl => impl_head(db, def)?.self_type,
        DefKind::Struct(_) | DefKind::Enum | DefKind::Union | DefKind::Trait => Some(Entity::Def(def)),
        _ => None,
    });
    found.into_iter().collect()
}

/// The path up to and with the word at `word`, if that stands in the target or the label of a Markdown link.
pub(crate) fn link_at(docs: &str, word: std::ops::Range<usize>) -> Option<Vec<Symbol>> {
    let is_path = |character: char| is_word_character(character) || matches!(character, ':' | '#');
    let before = docs[..word.start].trim_end_matches(is_path);
    let opening = before.strip_suffix('@').map_or(before, |text| text.trim_end_matches(char::is_alphabetic));
    let opening = opening.trim_end_matches('&').trim_end_matches('`');
    let after = docs[word.end..].trim_start_matches(is_path).trim_start_matches("()").trim_start_matches('!');
    let after = after.strip_prefix('<').and_then(|rest| rest.split_once('>')).map_or(after, |(_, rest)| rest);
    let closing = after.trim_start_matches('`');
    let is_link = opening.ends_with('[') && !opening.ends_with("#[") && closing.starts_with(']')
        || opening.ends_with("](") && closing.starts_with(')')
        || opening.trim_end_matches(' ').ends_with("]:") && !closing.starts_with(['.', '/', '-']);
    let segments = docs[before.len()..word.end].split("::").filter(|segment| !segment.is_empty());
    is_link.then(|| segments.map(|segment| Symbol::new(segment.trim_start_matches("r#"))).collect())
}

/// Whether the text before a place in a doc comment leaves a code block open.
pub(crate) fn is_in_example(before: &str) -> bool {
    let fences = before.lines().filter(|line| line.trim_start_matches([' ', '\t', '/', '!', '*']).starts_with("```"));
    fences.count() % 2 == 1
}

impl Lexed {
    /// What the braces that open at this token belong to.
    pub fn braces(&self, open: usize) -> Braces {
        if self.tokens[open].kind != TokenKind::Open(Delimiter::Brace) {
            return Braces::Other;
        }
        let is_boundary = |at: &usize| {
            let kind = self.tokens[*at].kind;
            matches!(
                kind,
                TokenKind::Punct(b';') | TokenKind::Open(Delimiter::Brace) | TokenKind::Close(Delimiter::Brace)
            )
        };
        let start = (0..open).rfind(is_boundary).map_or(0, |at| at + 1);
        let mut angles = 0;
        let outside_angles = (start..open).filter(|at| {
            angles += i32::from(self.is_punct(*at, 0, b'<'));
            angles -= i32::from(self.is_punct(*at, 0, b'>') && !self.is_punct(*at, -1, b'-'));
            angles == 0
        });
        let words: Vec<Symbol> = outside_angles.filter_map(|at| self.tokens[at].ident()).collect();
        let words = words.split(|word| word.as_str() == "where").next().unwrap_or_default();
        let position = |keywords: &[&str]| words.iter().position(|word| keywords.contains(&word.as_str()));
        match (position(&["fn"]), position(&["impl"]), position(&["struct", "enum", "union", "trait"]), words.last()) {
            (Some(_), ..) => Braces::Other,
            (_, Some(_), _, Some(&self_type)) => {
                let of_trait = position(&["for"]).and_then(|at| words.get(at.checked_sub(1)?)).copied();
                Braces::Impl { of_trait, self_type }
            }
            (_, _, Some(keyword), _) => words.get(keyword + 1).map_or(Braces::Other, |name| Braces::Named(*name)),
            _ => match self.beside(open, -1).and_then(|token| token.ident()) {
                Some(name) if name.as_str().starts_with(char::is_uppercase) => Braces::Named(name),
                _ => Braces::Other,
            },
        }
    }

    /// The type of the innermost impl around a token.
    pub fn self_type_around(&self, index: usize) -> Option<Symbol> {
        self.groups_around(index).find_map(|open| match self.braces(open) {
            Braces::Impl { self_type, .. } => Some(self_type),
            _ => None,
        })
    }
}
