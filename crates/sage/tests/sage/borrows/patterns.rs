//! Patterns of a given type, and the variables that they bind.

use super::generator::Generator;
use super::places::Place;
use super::types::argument;

/// A shape, and a pattern for it. Between backticks stands the type of an inner pattern, `rest` and the type of a
/// binding, or `same` for the inner pattern before.
const IRREFUTABLE: &[(&str, &str)] = &[
    ("(T, String)", "(`T`, `String`)"),
    ("Pair<T>", "Pair { left: `T`, right: `T` }"),
    ("Pair<T>", "Pair { left: `T`, .. }"),
    ("Pair<T>", "(Pair { left: `T`, .. } | Pair { right: `same`, .. })"),
    ("View<'_>", "View { text: `&String`, count: `usize` }"),
    ("Guard<'_>", "Guard { name: `String`, .. }"),
    ("[T; 3]", "[`T`, ..]"),
    ("[T; 3]", "[_, `T`, `T`]"),
    ("[T; 3]", "[`rest [T; 2]` @ .., `T`]"),
];
const REFUTABLE: &[(&str, &str)] = &[
    ("usize", "(0 | 1)"),
    ("Option<T>", "Some(`T`)"),
    ("[T]", "[`T`, `rest [T]` @ ..]"),
    ("[T]", "[`T`, .., `T`]"),
    ("[T]", "([`T`] | [_, `same`])"),
];

pub struct PatternWriter<'a> {
    pub generator: &'a mut Generator,
    pub bound: &'a mut Vec<Place>,
    pub may_fail: bool,
}

impl PatternWriter<'_> {
    /// `mode` is the default binding mode, as what it puts before a binding's type: nothing, `&` or `&mut `.
    pub fn pattern(&mut self, type_name: &str, mode: &str) -> String {
        let random = &mut self.generator.random;
        // Edition 2024 allows `&`, `ref` and `mut` only where the default is to move.
        for (shape, sign) in [("&T", "&"), ("&mut T", "&mut ")] {
            if let Some(inner) = argument(shape, type_name)
                && mode.is_empty()
                && random.u8(..10) == 0
            {
                return format!("{sign}({})", self.pattern(inner, mode));
            }
        }
        let (mut inner_type, mut inner_mode) = (type_name, mode);
        while let Some(target) = inner_type.strip_prefix('&') {
            inner_mode = if target.starts_with("mut ") && inner_mode != "&" { "&mut " } else { "&" };
            inner_type = target.trim_start_matches("mut ");
        }
        let forms = IRREFUTABLE.iter().chain(if self.may_fail { REFUTABLE } else { &[] });
        let forms = forms.filter_map(|(shape, form)| Some((*form, argument(shape, inner_type)?)));
        match (random.choice(forms.collect::<Vec<_>>()), random.u8(..10)) {
            (_, 0) => "_".to_owned(),
            (Some((form, inner)), 2..) => self.fill(&form.replace('T', inner), inner_mode),
            _ => self.binding(type_name, mode),
        }
    }

    fn fill(&mut self, form: &str, mode: &str) -> String {
        let (mut text, mut last) = (String::new(), String::new());
        for (index, part) in form.split('`').enumerate() {
            if index % 2 == 0 {
                text += part;
                continue;
            }
            if let Some(type_name) = part.strip_prefix("rest ") {
                last = self.binding(type_name, mode);
            } else if part != "same" {
                last = self.pattern(part, mode);
            }
            text += &last;
        }
        text
    }

    fn binding(&mut self, type_name: &str, mode: &str) -> String {
        let explicit = [("", ""), ("mut ", ""), ("mut ", ""), ("ref ", "&"), ("ref mut ", "&mut ")];
        let (words, sign) = if mode.is_empty() { self.generator.random.choice(explicit).unwrap() } else { ("", mode) };
        let variable = self.generator.variable(&format!("{sign}{type_name}"), words == "mut ");
        let text = format!("{words}{}", variable.text);
        self.bound.push(variable);
        text
    }
}
