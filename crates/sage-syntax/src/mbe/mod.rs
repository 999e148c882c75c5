//! Macros by example: `macro_rules!` and `macro` items.

mod bindings;
mod matcher;
mod pattern;
mod repetition;
mod specifier;
mod template;
mod transcribe;

use std::fmt;

use self::matcher::Refusal;
pub(crate) use self::specifier::Specifier;
use crate::scan::Scanner;
use crate::{Delimiter, Mark, Token, TokenKind};

/// The most tokens that one expansion may have.
pub const OUTPUT_LIMIT: usize = 1 << 21;

/// A parsed definition. It holds no position, so moving or reformatting the definition leaves it equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MacroRules {
    rules: Vec<Rule>,
    error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Rule {
    pattern: pattern::Pattern,
    template: template::Template,
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct ExpandOptions {
    /// Added to the mark of each token that comes from the definition.
    pub mark: Mark,
    /// What `$crate` stands for.
    pub crate_number: u32,
    pub local_inner_macros: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroError {
    pub message: String,
    pub kind: MacroErrorKind,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum MacroErrorKind {
    /// `token` is the index in the input at which matching got furthest, or failed for good. It may be the input's length.
    NoRule {
        token: u32,
    },
    /// The right side of the rule does not fit what was matched. `token` is an index into the definition.
    Transcription {
        token: u32,
    },
    /// The definition is at fault.
    Malformed,
    Limit,
}

impl MacroRules {
    /// `body` is what stands inside the outer delimiters.
    pub fn parse(body: &[Token]) -> MacroRules {
        let mut rules = MacroRules::default();
        rules.error = rules.add_rules(body, 0).err();
        rules
    }

    /// `tokens` is all that follows the name of a `macro` item: `(..) {..}` or `{ rules }`.
    pub fn parse_macro_item(tokens: &[Token]) -> MacroRules {
        let mut rules = MacroRules::default();
        let start = Scanner::new(tokens, 0);
        let outcome = if start.at(TokenKind::Open(Delimiter::Brace)) {
            rules.add_rules(tokens, 1)
        } else {
            rules.add_rule(tokens, start, start.next())
        };
        rules.error = outcome.err();
        rules
    }

    /// Why the definition is malformed. The rules before the faulty one still work.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// `input` is what stands inside the call's delimiters. Each output token holds its [`crate::Origin`] in `start`.
    pub fn expand(&self, input: &[Token], options: &ExpandOptions) -> Result<Vec<Token>, MacroError> {
        let mut matcher = matcher::Matcher::new(input);
        for rule in &self.rules {
            if let Some(bindings) = matcher.run(&rule.pattern) {
                return transcribe::transcribe(&rule.template, &bindings, options);
            }
            if let Some((refusal, token)) = matcher.refusal() {
                let found = input.get(token..).filter(|rest| !rest.is_empty());
                let found = found.map_or("the end of the macro's arguments".to_owned(), describe);
                let message = match refusal {
                    Refusal::Ambiguous => format!("local ambiguity: the rule can go on in several ways at {found}"),
                    Refusal::BadFragment => format!("the fragment that the rule needs cannot go on with {found}"),
                };
                return Err(MacroError { message, kind: MacroErrorKind::NoRule { token: token as u32 } });
            }
        }
        if let Some(error) = &self.error {
            return Err(MacroError { message: error.clone(), kind: MacroErrorKind::Malformed });
        }
        let furthest = matcher.furthest();
        let message = match input.get(furthest) {
            Some(_) => format!("no rules expected {}", describe(&input[furthest..])),
            None => "unexpected end of macro invocation".to_owned(),
        };
        Err(MacroError { message, kind: MacroErrorKind::NoRule { token: furthest as u32 } })
    }

    /// The position of the rule that a call takes.
    pub fn matching_rule(&self, input: &[Token]) -> Option<usize> {
        let mut matcher = matcher::Matcher::new(input);
        self.rules.iter().position(|rule| matcher.run(&rule.pattern).is_some())
    }

    fn add_rules(&mut self, tokens: &[Token], start: usize) -> Result<(), String> {
        let mut scanner = Scanner::new(tokens, start);
        scanner.peek().ok_or("macros must contain at least one rule")?;
        while scanner.peek().is_some() {
            scanner.eat_word(crate::sym::UNSAFE);
            let is_for_attributes = matches!(scanner.word().as_str(), "attr" | "derive");
            if is_for_attributes {
                scanner = scanner.next().next();
            }
            let pattern = scanner;
            scanner.bump();
            if !scanner.eat_operator("=>") {
                return Err("expected `=>` after the matcher of a rule".to_owned());
            }
            if !is_for_attributes {
                self.add_rule(tokens, pattern, scanner)?;
            }
            scanner.bump();
            if !scanner.eat_operator(";") && !scanner.eat_operator(",") && scanner.peek().is_some() {
                return Err("expected `;` after a rule".to_owned());
            }
        }
        Ok(())
    }

    fn add_rule(&mut self, tokens: &[Token], pattern: Scanner<'_>, template: Scanner<'_>) -> Result<(), String> {
        let inside = |group: Scanner<'_>| match group.kind() {
            Some(TokenKind::Open(_)) => Ok(group.position + 1..group.next().position - 1),
            _ => Err("both sides of a rule must be in delimiters"),
        };
        let (pattern, template) = (inside(pattern)?, inside(template)?);
        let (pattern, names) = pattern::parse(tokens, pattern, &template::iterated_names(&tokens[template.clone()]))?;
        let template = template::parse(tokens, template, &pattern, &names)?;
        self.rules.push(Rule { pattern, template });
        Ok(())
    }
}

fn describe(tokens: &[Token]) -> String {
    match tokens[0].kind {
        TokenKind::Punct(_) => format!("`{}`", crate::scan::operator(tokens)),
        TokenKind::Doc { .. } => "a doc comment".to_owned(),
        _ if tokens[0].is_invisible() => "this fragment".to_owned(),
        _ => format!("`{}`", tokens[0].text()),
    }
}

impl fmt::Display for MacroError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for MacroError {}
