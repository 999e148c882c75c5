//! The names and values that a crate's cfgs may test, from all the `--check-cfg` that rustc would have.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::attribute::Meta;
use sage_ir::id::CrateId;
use sage_ir::tokens::split_commas;
use sage_resolve::{query, script_check_cfg};
use sage_syntax::{Edition, Symbol, Token, lex, string_value};

#[derive(Default, PartialEq, Eq)]
pub(super) struct Expected {
    pub names: FxHashMap<Symbol, Values>,
    /// `cfg(any())`.
    pub takes_any_name: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Values {
    /// None stands for the name alone.
    pub listed: FxHashSet<Option<Symbol>>,
    /// `values(any())`.
    pub takes_any: bool,
}

query! {
    /// None if rustc checks no cfg in the crate, or if a part of the list is not known. All of it is in the crate's key.
    ///
    /// With `only`, it may lack what rustc expects of other names, which is hundreds of values.
    pub(super) fn expected_cfgs(db, krate: CrateId, only: Option<Symbol>) -> Option<Expected> {
        let (well_known, krate) = (&db.graph().compiler.well_known_cfg, &db.graph()[krate]);
        let of_script = script_check_cfg(db, krate.id)?;
        if well_known.is_empty() || krate.lints.check_cfg.is_empty() {
            return None;
        }
        let mut expected = Expected::default();
        let is_wanted = |text: &&String| only.is_none_or(|name| text.contains(name.as_str()));
        for text in well_known.iter().filter(is_wanted).chain(krate.lints.check_cfg.iter()).chain(of_script) {
            expected.add(&lex(text, Edition::E2021).tokens)?;
        }
        // A target that a JSON file describes may have values that no built-in one has.
        for option in krate.cfg.iter().filter(|option| option.name.as_str().starts_with("target_")) {
            if let Some(values) = expected.names.get_mut(&option.name) {
                values.listed.insert(option.value);
            }
        }
        Some(expected)
    }
}

impl Expected {
    /// Takes in `cfg(a, b, values("x", none()))`. None if it is malformed.
    fn add(&mut self, tokens: &[Token]) -> Option<()> {
        let whole = Some(Meta::of(tokens)).filter(|meta| meta.name().as_str() == "cfg")?;
        let (mut names, mut values) = (Vec::new(), None);
        for entry in split_commas(whole.arguments()).map(Meta::of) {
            match entry.name().as_str() {
                _ if entry.rest.is_empty() => names.push(entry.name()),
                "any" => self.takes_any_name = true,
                "values" => values = Some(Values::of(entry.arguments())?),
                _ => return None,
            }
        }
        let values = values.unwrap_or_else(|| Values { listed: [None].into_iter().collect(), takes_any: false });
        for name in names {
            let known = self.names.entry(name).or_default();
            known.listed.extend(&values.listed);
            known.takes_any |= values.takes_any;
        }
        Some(())
    }
}

impl Values {
    fn of(list: &[Token]) -> Option<Values> {
        let mut values = Values::default();
        for entry in split_commas(list) {
            match Meta::of(entry).name().as_str() {
                "any" => values.takes_any = true,
                "none" => _ = values.listed.insert(None),
                _ => _ = values.listed.insert(Some(Symbol::new(&string_value(entry.first()?)?))),
            }
        }
        Some(values)
    }
}
