//! What a macro is, without its spans.

use sage_ir::attribute::Attributes;
use sage_ir::diagnostic::Coordinate;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::{Item, ItemKind};
use sage_ir::source::Callee;
use sage_ir::tokens::{inside, placeless};
use sage_syntax::{MacroRules, Symbol, Token, sym};
use serde::{Deserialize, Serialize};

use crate::facts::{crate_cfg, indexed};
use crate::items::item_rules;
use crate::{Db, index, query};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Macro {
    pub definition: Definition,
    pub rules: Option<MacroRules>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Definition {
    /// The tokens are those inside the braces of a `macro_rules!`, or all after the name of a `macro` item.
    Rules {
        tokens: Vec<Token>,
        is_macro_item: bool,
        local_inner_macros: bool,
    },
    Builtin(Symbol),
    Proc(ProcMacro),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProcMacro {
    pub name: Symbol,
    pub kind: MacroKind,
    pub helpers: Vec<Symbol>,
}

impl Macro {
    fn new(definition: Definition) -> Macro {
        let rules = match &definition {
            Definition::Rules { tokens, is_macro_item: true, .. } => Some(MacroRules::parse_macro_item(tokens)),
            Definition::Rules { tokens, .. } => Some(MacroRules::parse(tokens)),
            _ => None,
        };
        Macro { definition, rules }
    }

    /// The compiler's name for it; empty if it is not built in.
    pub fn builtin(&self) -> &'static str {
        if let Definition::Builtin(name) = self.definition { name.as_str() } else { "" }
    }

    /// Which of the two it gives, if it is `line!` or `column!`.
    pub fn coordinate(&self) -> Option<Coordinate> {
        match self.builtin() {
            "line" => Some(Coordinate::Line),
            "column" => Some(Coordinate::Column),
            _ => None,
        }
    }

    pub fn has_helper(&self, name: Symbol) -> bool {
        match &self.definition {
            Definition::Proc(exported) => exported.helpers.contains(&name),
            _ => (self.builtin(), name.as_str()) == ("Default", "default"),
        }
    }
}

/// Whether the derive declares an attribute of this name.
pub fn is_helper_of(db: &dyn Db, derive: DefId, name: Symbol) -> bool {
    macro_of(db, derive).has_helper(name)
}

/// Why Sage could not read all the rules of a `macro_rules!`.
pub fn malformed_rules(db: &dyn Db, def: DefId) -> Option<&str> {
    macro_of(db, def).rules.as_ref()?.error()
}

pub(crate) fn macro_of_callee<'db>(db: &'db dyn Db, callee: Callee<'db>) -> &'db Macro {
    match callee.item {
        Some(item) => macro_of_item(db, item, callee.def.krate),
        None => macro_of(db, callee.def),
    }
}

pub(crate) fn macro_of(db: &dyn Db, def: DefId) -> &Macro {
    static GONE: Macro = Macro { definition: Definition::Builtin(sym::UNDERSCORE), rules: None };
    let live = || Some(macro_of_item(db, (*item_rules(db, def))?, def.krate));
    indexed_macro(db, def).as_ref().or_else(live).unwrap_or(&GONE)
}

query! {
    fn indexed_macro(db, def) -> Option<Macro> {
        indexed(db, index::MACROS, def).map(Macro::new)
    }
}

query! {
    fn macro_of_item<'db>(db, item: Item<'db>, krate: CrateId) -> Macro {
        read_macro(db, item, krate)
    }
}

fn read_macro<'db>(db: &'db dyn Db, item: Item<'db>, krate: CrateId) -> Macro {
    let outline = item.outline(db);
    let attributes = Attributes::of(&outline.attributes, crate_cfg(db, krate));
    Macro::new(if let Some(meta) = attributes.get("rustc_builtin_macro") {
        Definition::Builtin(meta.arguments().first().and_then(Token::ident).unwrap_or(outline.name))
    } else if let Some(exported) = proc_macro_of(outline.name, &attributes) {
        Definition::Proc(exported)
    } else {
        let is_macro_item = outline.kind == ItemKind::MacroItem;
        let tokens = placeless(if is_macro_item { item.body(db) } else { inside(item.body(db)) }).collect();
        let local_inner_macros =
            attributes.get("macro_export").is_some_and(|meta| meta.has_argument("local_inner_macros"));
        Definition::Rules { tokens, is_macro_item, local_inner_macros }
    })
}

/// The macro that a function with these attributes is.
pub(crate) fn proc_macro_of(function: Symbol, attributes: &Attributes<'_>) -> Option<ProcMacro> {
    attributes.0.iter().find_map(|meta| {
        // `#[proc_macro_derive(Name, attributes(helper, …))]`
        let mut words = meta.arguments().iter().filter_map(Token::ident);
        let (name, kind) = match meta.name().as_str() {
            "proc_macro" => (function, MacroKind::Bang),
            "proc_macro_attribute" => (function, MacroKind::Attribute),
            "proc_macro_derive" => (words.next()?, MacroKind::Derive),
            _ => return None,
        };
        Some(ProcMacro { name, kind, helpers: words.skip(1).collect() })
    })
}
