//! The built-in macros whose arguments are expanded first, down to a string.

use sage_ir::diagnostic::{Blank, Fault, MacroError, SyntaxError};
use sage_ir::host::MacroKind;
use sage_ir::tokens::{SimplePath, inside, path_len, span_of, split_commas, unwrapped};
use sage_syntax::{LiteralKind, Mark, Token, TokenKind, literal_mistake, literal_text, stringify, sym};

use super::{Collector, Link, Place};
use crate::macros::{BangCall, Failure, expand_bang};

const CONCAT_LIMIT: usize = 1 << 24;

/// A string but for the values of its `line!()` and `column!()`, which would tie the code to its place.
#[derive(Default)]
pub(crate) struct Eager {
    text: String,
    blanks: Vec<Blank>,
}

impl From<String> for Eager {
    fn from(text: String) -> Eager {
        Eager { text, blanks: Vec::new() }
    }
}

impl Eager {
    /// With a 0 for each blank, for where only the type counts.
    pub fn with_stand_ins(self) -> String {
        self.blanks.iter().rfold(self.text, |mut text, blank| {
            text.insert(blank.index, '0');
            text
        })
    }

    /// A number outside the braces of a placeholder changes nothing that is checked.
    pub fn into_format_string(self) -> Result<String, Failure> {
        let is_in_placeholder = |blank: &Blank| {
            let before = self.text[..blank.index].replace("{{", "");
            before.rfind('{') > before.rfind('}')
        };
        if self.blanks.iter().any(is_in_placeholder) { self.into_exact() } else { Ok(self.with_stand_ins()) }
    }

    pub(super) fn into_exact(self) -> Result<String, Failure> {
        if self.blanks.is_empty() {
            return Ok(self.text);
        }
        Err(Failure::unknown("a file's name, a variable's name or a placeholder is made of `line!()` or `column!()`"))
    }
}

/// Fails if a built-in macro with this name is given too many, or a literal that is no string.
fn check_arguments(name: &str, input: &[Token]) -> Result<(), Failure> {
    let most = match name {
        "file" | "module_path" | "line" | "column" => 0,
        "compile_error" | "include" | "include_bytes" | "include_str" | "option_env" => 1,
        "env" => 2,
        _ => return Ok(()),
    };
    let is_other_literal = |argument| matches!(unwrapped(argument), [Token { kind: TokenKind::Literal(kind), .. }] if *kind != LiteralKind::Str);
    if split_commas(input).count() > most || split_commas(input).any(is_other_literal) {
        return Err(Failure::error(MacroError::WrongArguments { path: name.to_owned() }));
    }
    Ok(())
}

impl Collector<'_> {
    /// The value of the first argument in `tokens`: a literal, or a call that yields one.
    pub(crate) fn eager(&mut self, place: &Place, link: Link, tokens: &[Token]) -> Result<Eager, Failure> {
        let tokens = unwrapped(split_commas(tokens).next().unwrap_or_default());
        let (path, rest) = tokens.split_at(path_len(tokens));
        match (tokens, rest) {
            ([word], _) if word.is_word(sym::TRUE) || word.is_word(sym::FALSE) => Ok(word.symbol().to_string().into()),
            ([minus, number @ ..], _) if minus.is_punct(b'-') && unwrapped(number).len() == 1 => {
                Ok(format!("-{}", self.eager(place, link, number)?.text).into())
            }
            (_, [bang, group @ ..])
                if bang.is_punct(b'!') && group.first().map(Token::tree_len) == Some(group.len()) =>
            {
                self.eager_call(place, link, tokens, &SimplePath::of(path), bang.mark, inside(group))
            }
            ([literal], _) if let Some(mistake) = literal_mistake(literal) => {
                Err(Failure::error(SyntaxError::Mistake(mistake)))
            }
            ([literal], _) if let Some(text) = literal_text(literal) => Ok(text.into()),
            // A macro may put attributes on a literal, or give more than one fragment.
            _ if tokens.iter().any(|token| token.is_invisible() || token.is_punct(b'#') || token.is_punct(b';')) => {
                Err(Failure::unknown("a built-in macro's argument is not a literal"))
            }
            _ => Err(Failure::error(MacroError::ExpectedLiteral)),
        }
    }

    /// One that has only strings without placeholders, and options, is right whatever the strings say.
    pub(super) fn global_assembly(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<(), Failure> {
        let is_word = |token: &Token, word: &str| token.ident().is_some_and(|name| name.as_str() == word);
        let (options, templates): (Vec<_>, Vec<_>) = split_commas(input).partition(|it| is_word(&it[0], "options"));
        let options: Vec<&[Token]> = options.into_iter().flat_map(|list| split_commas(inside(&list[1..]))).collect();
        let is_raw = options.iter().any(|option| is_word(&option[0], "raw"));
        let mut is_plain = !templates.is_empty()
            && options.iter().all(|option| is_word(&option[0], "raw") || is_word(&option[0], "att_syntax"));
        for template in templates {
            let has_braces = |text: &str| text.replace("{{", "").replace("}}", "").contains(['{', '}']);
            is_plain &= self.eager(place, link, template).is_ok_and(|string| is_raw || !has_braces(&string.text));
        }
        if is_plain {
            return Ok(());
        }
        Err(Failure {
            is_transient: self.reads_outside,
            ..Failure::unknown("Sage does not read the operands of `global_asm!`")
        })
    }

    fn eager_call(
        &mut self,
        place: &Place,
        link: Link,
        whole: &[Token],
        path: &SimplePath,
        site_mark: Mark,
        input: &[Token],
    ) -> Result<Eager, Failure> {
        self.admit_call(place)?;
        let callee = self.find_macro(place.scope, link, path, MacroKind::Bang)?;
        let inner = Place { depth: place.depth + 1, ..place.clone() };
        let definition = self.definition(callee);
        if let Some(coordinate) = definition.coordinate() {
            let blank = Blank { index: 0, coordinate, call: Some(span_of(whole)) };
            return Ok(Eager { text: String::new(), blanks: vec![blank] });
        }
        if let Some(value) = self.string_macro(&inner, link, definition.builtin(), input) {
            return value.map_err(|it| Failure { token: None, ..it });
        }
        let call =
            BangCall { caller: self.krate.id, callee, input, mark: Mark::ROOT, site_mark, path, find: &|_| None };
        // The index of a token to blame would be one into this call's input, and not into the outermost.
        let output = expand_bang(self.db, definition, &call).map_err(|it| Failure { token: None, ..it })?;
        self.budget.spend_tokens(output.len())?;
        let mut value = self.eager(&inner, link, &output)?;
        value.blanks.iter_mut().for_each(|blank| blank.call = None);
        Ok(value)
    }

    /// None unless `name` is a built-in macro that yields a string, or fails in the place of one.
    pub(crate) fn string_macro(
        &mut self,
        place: &Place,
        link: Link,
        name: &str,
        input: &[Token],
    ) -> Option<Result<Eager, Failure>> {
        if let Err(failure) = check_arguments(name, input) {
            return Some(Err(failure));
        }
        let text = match name {
            "concat" => return Some(self.concat(place, link, input)),
            "compile_error" => Err(self.compile_error(place, link, input)),
            "stringify" => Ok(stringify(input)),
            "env" => self.required_variable(place, link, input),
            "include_str" => self.included_text(place, link, input).map(str::to_owned),
            "file" => Ok(self.file_name(place)),
            "module_path" => Ok(self.module_path(place)),
            _ => return None,
        };
        Some(text.map(Eager::from))
    }

    pub(super) fn compile_error(&mut self, place: &Place, link: Link, input: &[Token]) -> Failure {
        match self.eager(place, link, input) {
            Ok(Eager { text, blanks }) => {
                Failure { is_transient: !blanks.is_empty(), ..Failure::error(MacroError::Reported { text, blanks }) }
            }
            Err(failure) => failure,
        }
    }

    fn concat(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<Eager, Failure> {
        let mut joined = Eager::default();
        for part in split_commas(input) {
            let blamed = |failure: Failure| {
                let token = input.iter().position(|token| part.first().is_some_and(|first| std::ptr::eq(token, first)));
                let is_about_part = failure.fault == Fault::error(MacroError::ExpectedLiteral);
                Failure { token: token.filter(|_| is_about_part).map(|index| index as u32), ..failure }
            };
            let Eager { text, blanks } = self.eager(place, link, part).map_err(blamed)?;
            joined.blanks.extend(blanks.into_iter().map(|it| Blank { index: joined.text.len() + it.index, ..it }));
            joined.text += &text;
            if joined.text.len() + joined.blanks.len() > CONCAT_LIMIT {
                return Err(Failure::limit(format!("`concat!` gives more than {CONCAT_LIMIT} bytes")));
            }
        }
        Ok(joined)
    }

    /// Cargo names a file below the workspace's root by its path from there, and any other in full.
    #[expect(clippy::disallowed_methods, reason = "`file!()` counts from the workspace's root")]
    fn file_name(&self, place: &Place) -> String {
        let (file, root) = (&self.directory(place).file, self.db.host().workspace_root());
        let is_below = self.krate.is_editable() && self.krate.root_file.starts_with(root);
        file.strip_prefix(root).ok().filter(|_| is_below).unwrap_or(file).display().to_string()
    }

    fn module_path(&self, place: &Place) -> String {
        let scopes = std::iter::successors(Some(self.info(place.scope)), |info| Some(self.info(info.parent?)));
        let modules = scopes.filter(|info| info.kind == crate::DefKind::Module);
        let mut names: Vec<&str> = modules.map(|info| info.name.as_str()).collect();
        names.reverse();
        names.join("::")
    }
}
