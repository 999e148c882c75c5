//! The built-in macros whose arguments are expanded first, down to a string.

use sage_ir::host::MacroKind;
use sage_ir::tokens::{SimplePath, inside, path_len, split_commas, unwrapped};
use sage_syntax::{Mark, Token, literal_text, stringify};

use super::{Collector, Link, Place};
use crate::facts::build_output;
use crate::macros::{BangCall, Failure, expand_bang};

const CONCAT_LIMIT: usize = 1 << 24;

impl Collector<'_> {
    /// The value of the first argument in `tokens`: a literal, or a call that yields one.
    pub(crate) fn eager_string(&mut self, place: &Place, link: Link, tokens: &[Token]) -> Result<String, Failure> {
        let tokens = unwrapped(split_commas(tokens).next().unwrap_or_default());
        let not_a_literal = || Failure::unknown("a built-in macro's argument is not a literal");
        let (path, rest) = tokens.split_at(path_len(tokens));
        match (tokens, rest) {
            ([literal], _) => {
                literal_text(literal).or(literal.ident().map(|word| word.to_string())).ok_or_else(not_a_literal)
            }
            ([minus, number @ ..], _) if minus.is_punct(b'-') && unwrapped(number).len() == 1 => {
                Ok(format!("-{}", self.eager_string(place, link, number)?))
            }
            (_, [bang, group @ ..]) if bang.is_punct(b'!') => {
                self.admit_call(place)?;
                let path = SimplePath::of(path);
                let callee = self.find_macro(place.scope, link, &path, MacroKind::Bang)?;
                let inner = Place { depth: place.depth + 1, ..place.clone() };
                let definition = self.definition(callee);
                if let Some(value) = self.string_macro(&inner, link, definition.builtin(), inside(group)) {
                    return value;
                }
                let call = BangCall {
                    caller: self.krate.id,
                    callee,
                    input: inside(group),
                    mark: Mark::ROOT,
                    site_mark: bang.mark,
                    path: &path,
                };
                let output = expand_bang(self.db, definition, &call)?;
                self.budget.spend_tokens(output.len())?;
                self.eager_string(&inner, link, &output)
            }
            _ => Err(not_a_literal()),
        }
    }

    /// None unless `name` is a built-in macro that yields a string.
    pub(crate) fn string_macro(
        &mut self,
        place: &Place,
        link: Link,
        name: &str,
        input: &[Token],
    ) -> Option<Result<String, Failure>> {
        Some(match name {
            "concat" => self.concat(place, link, input),
            "stringify" => Ok(stringify(input)),
            "env" => self.eager_string(place, link, input).and_then(|name| self.variable(&name)),
            "file" => {
                let file = &self.directory(place).file;
                Ok(file.strip_prefix(&self.krate.folder).unwrap_or(file).display().to_string())
            }
            "module_path" => {
                let modules = std::iter::successors(Some(self.info(place.scope)), |info| Some(self.info(info.parent?)));
                let mut names: Vec<&str> =
                    modules.filter(|info| info.kind == crate::DefKind::Module).map(|info| info.name.as_str()).collect();
                names.reverse();
                Ok(names.join("::"))
            }
            _ => return None,
        })
    }

    fn concat(&mut self, place: &Place, link: Link, input: &[Token]) -> Result<String, Failure> {
        let mut joined = String::new();
        for part in split_commas(input) {
            joined += &self.eager_string(place, link, part)?;
            if joined.len() > CONCAT_LIMIT {
                let reason = format!("`concat!` gives more than {CONCAT_LIMIT} bytes, which is Sage's limit");
                return Err(Failure::unknown(reason));
            }
        }
        Ok(joined)
    }

    fn variable(&self, name: &str) -> Result<String, Failure> {
        let built = build_output(self.db, self.krate.id);
        built.env.get(name).or(self.krate.env.get(name)).cloned().ok_or_else(|| match &built.failure {
            Some(failure) => {
                Failure { is_transient: true, ..Failure::unknown(format!("`{name}` is not known: {failure}")) }
            }
            None => Failure::unknown(format!("cargo does not set `{name}`")),
        })
    }
}
