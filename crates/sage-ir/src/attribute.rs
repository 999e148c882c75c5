//! Attributes, read straight from tokens.

use sage_syntax::{Delimiter, Symbol, Token, TokenKind, string_value, stringify, sym};
use smallvec::SmallVec;

use crate::cfg::{CfgSet, condition_fault, too_deep};
use crate::diagnostic::Fault;
use crate::host::MacroKind;
use crate::id::{CallKey, Counter, mix};
use crate::tokens::{hash_tokens, inside, path_len, split_commas, unwrapped};

/// `cfg_attr`s nested deeper than this are not looked into.
const DEPTH_LIMIT: u32 = 64;

/// What stands between an attribute's brackets.
#[derive(Copy, Clone, Debug)]
pub struct Meta<'t> {
    pub tokens: &'t [Token],
    pub path: &'t [Token],
    /// A group, `= value`, or nothing.
    pub rest: &'t [Token],
}

impl<'t> Meta<'t> {
    pub fn of(tokens: &'t [Token]) -> Meta<'t> {
        let mut tokens = unwrapped(tokens);
        if tokens.first().is_some_and(|first| first.is_word(sym::UNSAFE)) {
            tokens = unwrapped(inside(&tokens[1..]));
        }
        let (path, rest) = tokens.split_at(path_len(tokens));
        Meta { tokens, path, rest }
    }

    /// Empty for a path of several segments.
    pub fn name(&self) -> Symbol {
        match unwrapped(self.path) {
            [name] => name.symbol(),
            _ => sym::EMPTY,
        }
    }

    pub fn arguments(&self) -> &'t [Token] {
        inside(self.rest)
    }

    pub fn has_argument(&self, word: &str) -> bool {
        self.arguments().iter().any(|token| token.ident().is_some_and(|name| name.as_str() == word))
    }

    /// The `value` of `name = "value"`.
    pub fn string(&self) -> Option<String> {
        match unwrapped(self.rest.get(1..)?) {
            [value] => string_value(value),
            _ => None,
        }
    }

    /// Whether it is `derive`, by that name or by its path in std.
    pub fn is_derive(&self) -> bool {
        self.path.last().and_then(Token::ident) == Some(sym::DERIVE) || self.name().as_str() == "derive_const"
    }

    /// Whether the compiler or one of its tools knows it without any macro.
    pub fn is_inert(&self) -> bool {
        let first = self.path.iter().find_map(Token::ident).unwrap_or_default().as_str();
        match self.name() {
            sym::EMPTY => first.is_empty() || is_tool(first),
            _ => is_built_in_attribute(first),
        }
    }
}

/// Whether a lone name stands for something that no crate declares: a built-in attribute, or a tool such as `rustfmt`.
pub fn is_attribute_or_tool(name: &str) -> bool {
    is_tool(name) || is_built_in_attribute(name)
}

/// Whether the name may start the path of an attribute without being a module.
pub fn is_tool(name: &str) -> bool {
    matches!(name, "rustfmt" | "clippy" | "diagnostic" | "miri" | "rust_analyzer")
}

fn is_built_in_attribute(name: &str) -> bool {
    name.starts_with("rustc_") || is_meaningless(name) || is_built_in(name)
}

/// Built-in attributes that change nothing that Sage works out.
pub(crate) fn is_meaningless(name: &str) -> bool {
    matches!(
        name,
        "allow"
            | "warn"
            | "deny"
            | "forbid"
            | "expect"
            | "inline"
            | "cold"
            | "must_use"
            | "track_caller"
            | "stable"
            | "automatically_derived"
            | "rustc_const_stable"
            | "rustc_const_unstable"
            | "rustc_diagnostic_item"
            | "rustc_on_unimplemented"
            | "allow_internal_unstable"
            | "allow_internal_unsafe"
            | "link_name"
            | "feature"
    )
}

fn is_built_in(name: &str) -> bool {
    const NAMES: &str = "cfg cfg_attr doc path macro_use macro_escape macro_export repr non_exhaustive deprecated ignore \
        should_panic proc_macro proc_macro_derive proc_macro_attribute no_mangle export_name link link_section \
        link_ordinal no_link used naked target_feature instruction_set panic_handler no_std no_core no_main \
        no_implicit_prelude no_builtins crate_name crate_type recursion_limit type_length_limit windows_subsystem \
        collapse_debuginfo debugger_visualizer unstable unstable_feature_bound lang fundamental prelude_import \
        may_dangle marker const_trait thread_local linkage coverage optimize sanitize no_sanitize ffi_pure ffi_const \
        must_not_suspend needs_allocator needs_panic_runtime panic_runtime compiler_builtins default_lib_allocator \
        reexport_test_harness_main test_runner type_const cfi_encoding deprecated_safe register_tool";
    static SET: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
        std::sync::LazyLock::new(|| NAMES.split_whitespace().collect());
    SET.contains(name)
}

/// How many tokens the attribute or doc comment that starts the slice has, and whether it is an inner one.
///
/// None if the slice ends inside it, as a node does that the parser has closed after a syntax error.
pub fn attribute_len(tokens: &[Token]) -> Option<(usize, bool)> {
    let is_bracket = |token: &Token| token.kind == TokenKind::Open(Delimiter::Bracket);
    let (length, is_inner) = match tokens {
        [Token { kind: TokenKind::Doc { inner }, .. }, ..] => (1, *inner),
        [pound, group, ..] if pound.is_punct(b'#') && is_bracket(group) => (1 + group.tree_len(), false),
        [pound, bang, group, ..] if pound.is_punct(b'#') && bang.is_punct(b'!') && is_bracket(group) => {
            (2 + group.tree_len(), true)
        }
        _ => return None,
    };
    (length <= tokens.len()).then_some((length, is_inner))
}

/// Splits off the inner, or the outer, attributes and doc comments that start the slice.
pub fn split_attributes(tokens: &[Token], inner: bool) -> (&[Token], &[Token]) {
    let mut end = 0;
    while let Some((length, _)) = attribute_len(&tokens[end..]).filter(|&(_, is_inner)| is_inner == inner) {
        end += length;
    }
    tokens.split_at(end)
}

/// Each attribute and doc comment of the run that starts the slice.
pub fn each_attribute(mut tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    std::iter::from_fn(move || {
        let (attribute, rest) = tokens.split_at(attribute_len(tokens)?.0);
        tokens = rest;
        Some(attribute)
    })
}

/// None for a doc comment.
pub fn meta_of(attribute: &[Token]) -> Option<Meta<'_>> {
    let bracket = attribute.iter().position(|token| matches!(token.kind, TokenKind::Open(_)))?;
    Some(Meta::of(inside(&attribute[bracket..])))
}

/// The first `cfg` or `cfg_attr` that rustc would evaluate, of the attributes that start the slice, and that is malformed
/// or past a limit. Taking it to be false would leave out code unseen.
/// It comes with the tokens to mark.
pub fn cfg_fault<'t>(tokens: &'t [Token], cfg: &CfgSet) -> Option<(&'t [Token], Fault)> {
    let is_condition = |meta: &Meta<'_>| matches!(meta.name(), sym::CFG | sym::CFG_ATTR);
    let written = each_attribute(tokens).filter_map(|whole| Some((meta_of(whole).filter(is_condition)?, whole, 0)));
    let mut pending: Vec<_> = written.collect();
    pending.reverse();
    while let Some((meta, whole, depth)) = pending.pop() {
        let mut parts = split_commas(meta.arguments());
        let is_cfg = meta.name() == sym::CFG;
        let predicate = if is_cfg { meta.arguments() } else { parts.next().unwrap_or_default() };
        let fault = if !is_cfg && depth >= DEPTH_LIMIT {
            Some((whole, too_deep(DEPTH_LIMIT)))
        } else {
            condition_fault(meta, whole)
        };
        match (fault, is_cfg, cfg.holds(predicate)) {
            (Some(fault), ..) => return Some(fault),
            (None, true, false) => return None,
            (None, false, true) => {
                pending.extend(parts.map(Meta::of).filter(is_condition).map(|it| (it, it.tokens, depth + 1)))
            }
            _ => {}
        }
    }
    None
}

/// The attributes that start a slice, with each `cfg_attr` replaced by what it stands for.
#[derive(Default)]
pub struct Attributes<'t>(pub SmallVec<[Meta<'t>; 4]>);

/// A derive, or an attribute that may be a macro.
#[derive(Copy, Clone)]
pub struct AttributeCall<'t> {
    pub key: CallKey,
    pub kind: MacroKind,
    /// For a derive, its entry in the list.
    pub meta: Meta<'t>,
}

impl<'t> Attributes<'t> {
    pub fn of(tokens: &'t [Token], cfg: &CfgSet) -> Attributes<'t> {
        let mut attributes = Attributes::default();
        each_attribute(tokens).filter_map(meta_of).for_each(|meta| attributes.add(meta, cfg, 0));
        attributes
    }

    fn add(&mut self, meta: Meta<'t>, cfg: &CfgSet, depth: u32) {
        if meta.name() != sym::CFG_ATTR {
            return self.0.push(meta);
        }
        let mut parts = split_commas(meta.arguments());
        if depth < DEPTH_LIMIT && parts.next().is_some_and(|predicate| cfg.holds(predicate)) {
            parts.for_each(|part| self.add(Meta::of(part), cfg, depth + 1));
        }
    }

    pub fn get(&self, name: &str) -> Option<Meta<'t>> {
        self.0.iter().copied().find(|meta| meta.name().as_str() == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The first `cfg` that does not hold, as written.
    pub fn unmet_condition(&self, cfg: &CfgSet) -> Option<String> {
        let unmet = self.0.iter().find(|meta| meta.name() == sym::CFG && !cfg.holds(meta.arguments()))?;
        Some(stringify(unmet.arguments()))
    }

    pub fn calls(&self) -> Vec<AttributeCall<'t>> {
        let (mut calls, mut counter) = (Vec::new(), Counter::default());
        let mut add = |kind: MacroKind, meta: Meta<'t>| {
            let key = CallKey(counter.distinct(mix(kind as u64, hash_tokens(meta.path))));
            calls.push(AttributeCall { key, kind, meta });
        };
        for meta in &self.0 {
            if meta.is_derive() {
                let entries = split_commas(meta.arguments()).map(Meta::of).filter(|entry| !entry.path.is_empty());
                entries.for_each(|entry| add(MacroKind::Derive, entry));
            } else if !meta.is_inert() {
                add(MacroKind::Attribute, *meta);
            }
        }
        calls
    }
}
