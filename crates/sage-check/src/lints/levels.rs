//! The level of each lint at each place: from the command line, and from the attributes around that place.

use std::borrow::Cow;

use sage_ir::attribute::{Attributes, Meta, split_attributes};
use sage_ir::code::{Code, MacroCallId, NodeSpan, Shape};
use sage_ir::graph::{Crate, KNOWN_RELEASE};
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::ItemKind;
use sage_ir::lint::LintLevel;
use sage_ir::tokens::{SimplePath, inside, span_of, split_commas};
use sage_resolve::{
    Db, DefKind, bare_preamble_of, crate_cfg, def_info, fact, header_of, holder_of, item_of, place_in_code,
    preamble_of, resolved_body,
};
use sage_syntax::{Edition, Symbol, Token};
use serde::{Deserialize, Serialize};

use super::attributes::PartTargets;
use super::table::{Lint, renamed};

/// A lint's level, and where it comes from.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub level: LintLevel,
    pub source: Source,
    /// The lint or the group that was named. Empty for a default.
    pub named: Symbol,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Default,
    Flag,
    Attribute(RuleId),
}

/// One name in one of an item's lint attributes. Only adding or removing an earlier one changes it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleId {
    pub item: DefId,
    /// Whether it stands at the top of the file of `item`, which is then a module.
    pub is_in_file: bool,
    pub index: u32,
}

/// One name in a lint attribute, such as `dead_code` in `#[allow(dead_code, unused_mut)]`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Rule {
    pub id: RuleId,
    pub level: LintLevel,
    pub name: Symbol,
    pub span: NodeSpan,
    /// The part of the item that it covers, if not all.
    pub part: Option<NodeSpan>,
}

/// The lints that do not have their default levels, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Levels(Vec<(Lint, Setting)>);

/// The levels throughout one item, or at the top of one file.
pub(crate) struct ItemLevels<'db> {
    krate: &'db Crate,
    /// By lint. Empty where the table of lints holds.
    compiler_levels: &'db [Option<LintLevel>],
    code: Option<&'db Code>,
    /// Before any of `rules`.
    pub around: &'db Levels,
    /// In the order of the text, so that outer ones come first.
    pub rules: Vec<Rule>,
    /// After the rules that cover the whole item.
    whole: Cow<'db, Levels>,
}

impl<'db> ItemLevels<'db> {
    /// Without `code` the item's own attributes do not count either: it is inactive, or a macro call.
    pub fn of_item(db: &'db dyn Db, def: DefId, code: Option<&'db Code>) -> ItemLevels<'db> {
        let mut rules = Vec::new();
        if let Some(code) = code {
            rules = own_rules(db, def);
            let body = if let Shape::Function(function) = &code.shape { function.body } else { None };
            let is_body = |node| body.is_some_and(|body| code[body].span == node);
            let targets = PartTargets::new(code);
            let parts = code.annotated.iter().filter(|part| part.is_active && !is_body(part.node));
            // The attributes of a macro call go with the call when it is expanded.
            for part in parts.filter(|part| !targets.is_macro_call(part)) {
                add_rules(db, def, &part.attributes, Some(part.node), &mut rules);
            }
        }
        let mut levels = ItemLevels::new(db, def, code, levels_around(db, def), rules);
        // The top of a module's file speaks of the module too.
        if code.is_some() && def_info(db, def).kind == DefKind::Module {
            levels.whole = Cow::Borrowed(levels_inside(db, def));
        }
        levels
    }

    pub fn of_file(db: &'db dyn Db, module: DefId) -> ItemLevels<'db> {
        ItemLevels::new(
            db,
            module,
            None,
            levels_before_file(db, module),
            file_rules(db, module, preamble_of(db, module)),
        )
    }

    fn new(db: &'db dyn Db, def: DefId, code: Option<&'db Code>, around: &'db Levels, rules: Vec<Rule>) -> Self {
        let mut whole = Cow::Borrowed(around);
        rules.iter().filter(|rule| rule.part.is_none()).for_each(|rule| whole.to_mut().apply(rule));
        let is_known = db.graph().compiler.minor == Some(KNOWN_RELEASE);
        let compiler_levels = if is_known { &[] } else { &levels_of_compiler(db, def.krate)[..] };
        ItemLevels { krate: &db.graph()[def.krate], compiler_levels, code, around, rules, whole }
    }

    /// Whether the lint may be other than allowed somewhere in the item.
    pub fn wants(&self, lint: Lint) -> bool {
        let is_named = |rule: &Rule| rule.level != LintLevel::Allow && lints_named(rule.name.as_str()).contains(&lint);
        let is_set = || self.whole.set(lint).map(|it| it.level).or(self.default_level(lint)) > Some(LintLevel::Allow);
        if self.rules.iter().all(|rule| rule.part.is_none()) {
            return self.effective(&self.whole, lint).level != LintLevel::Allow;
        }
        is_set() || self.rules.iter().any(is_named)
    }

    /// With the group `warnings` and the cap applied.
    pub fn at(&self, lint: Lint, node: NodeSpan) -> Setting {
        self.effective(&self.levels_at(node), lint)
    }

    pub fn levels_at(&self, node: NodeSpan) -> Cow<'_, Levels> {
        let mut levels = Cow::Borrowed(&*self.whole);
        let covering = self.rules.iter().filter(|rule| rule.part.is_some_and(|part| self.covers(part, node)));
        covering.for_each(|rule| levels.to_mut().apply(rule));
        levels
    }

    /// Whether the node is in the part, or comes out of a macro call that is.
    pub fn covers(&self, part: NodeSpan, node: NodeSpan) -> bool {
        let call_of = |call: MacroCallId| Some(self.code?[call].span);
        let mut outwards = std::iter::successors(Some(node), |node| call_of(node.expansion?));
        outwards.any(|it| {
            it.expansion == part.expansion && part.range.contains(it.range.start) && it.range.end <= part.range.end
        })
    }

    pub fn effective(&self, levels: &Levels, lint: Lint) -> Setting {
        let default = |level| Setting { level, source: Source::Default, named: Symbol::default() };
        let Some(level) = self.default_level(lint) else { return default(LintLevel::Allow) };
        let mut setting = levels.set(lint).unwrap_or(default(level));
        if setting.level == LintLevel::Warn
            && lint != Lint::ForbiddenLintGroups
            && let Some(all) = levels.set(Lint::Warnings).filter(|all| all.level != LintLevel::Warn)
        {
            setting = all;
        }
        match self.krate.lints.cap {
            Some(cap) if setting.level != LintLevel::ForceWarn => Setting { level: setting.level.min(cap), ..setting },
            _ => setting,
        }
    }

    /// None if the workspace's rustc does not have the lint.
    fn default_level(&self, lint: Lint) -> Option<LintLevel> {
        let known = lint.default_level(self.krate.edition);
        match self.compiler_levels.get(lint as usize) {
            Some(level) if *level != Some(lint.default_level(Edition::E2015)) => *level,
            _ => Some(known),
        }
    }
}

impl Levels {
    pub fn set(&self, lint: Lint) -> Option<Setting> {
        Some(self.0[self.0.binary_search_by_key(&lint, |(lint, _)| *lint).ok()?].1)
    }

    pub fn apply(&mut self, rule: &Rule) {
        self.insert(Setting { level: rule.level, source: Source::Attribute(rule.id), named: rule.name });
    }

    fn insert(&mut self, setting: Setting) {
        for &lint in lints_named(setting.named.as_str()).iter() {
            match self.0.binary_search_by_key(&lint, |(lint, _)| *lint) {
                Ok(position) if self.0[position].1.outlasts(setting) => {}
                Ok(position) => self.0[position].1 = setting,
                Err(position) => self.0.insert(position, (lint, setting)),
            }
        }
    }
}

impl Setting {
    /// What was forbidden only as one of a group can still be allowed, with a warning.
    fn outlasts(self, later: Setting) -> bool {
        match self.level {
            LintLevel::ForceWarn => true,
            LintLevel::Forbid => later.source == Source::Flag || later.level == LintLevel::Deny || !self.is_by_group(),
            _ => false,
        }
    }

    /// The `#[expect]` that a finding at this level meets.
    pub(crate) fn expectation(self) -> Option<RuleId> {
        if let (LintLevel::Expect, Source::Attribute(rule)) = (self.level, self.source) { Some(rule) } else { None }
    }

    pub(crate) fn is_by_group(self) -> bool {
        Lint::group(self.named.as_str()).is_some() || self.named.as_str() == "warnings"
    }
}

/// None for the lint of a tool, or a name that rustc does not know.
pub(crate) fn lints_named(name: &str) -> Cow<'static, [Lint]> {
    match Lint::group(name) {
        Some(lints) => Cow::Borrowed(lints),
        None => Lint::named(name).or_else(|| renamed(name)).into_iter().collect(),
    }
}

/// Of the attributes before an item, and of those at the top of its braces.
fn own_rules(db: &dyn Db, def: DefId) -> Vec<Rule> {
    let mut rules = Vec::new();
    add_rules(db, def, header_of(db, def), None, &mut rules);
    let add_inner = |rules: &mut Vec<Rule>, inner: &[Token]| add_rules(db, def, inner, None, rules);
    match def_info(db, def).kind {
        DefKind::Function => add_inner(&mut rules, top_of_braces(db, def)),
        DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock => {
            add_inner(&mut rules, inner_attributes(db, def))
        }
        _ => {}
    }
    rules
}

fact! {
    about("the inner attributes of {}", def);
    /// Of a module, an impl, a trait or an extern block. Whoever reads them does not depend on its members.
    pub(crate) fn inner_attributes(db, def) -> Vec<Token> {
        top_of_braces(db, def).to_vec()
    }
}

fact! {
    about("whether {} has the attribute {}", krate, name);
    pub(crate) fn crate_has_attribute(db, krate: sage_ir::id::CrateId, name: Symbol) -> bool {
        Attributes::of(bare_preamble_of(db, DefId::root(krate)), crate_cfg(db, krate)).has(name.as_str())
    }
}

pub(super) fn top_of_braces(db: &dyn Db, def: DefId) -> &[Token] {
    let has_braces = |kind: ItemKind| kind == ItemKind::Function || kind.has_members();
    let item = item_of(db, def).filter(|item| has_braces(item.outline(db).kind));
    item.map_or(&[], |item| split_attributes(inside(item.body(db)), true).0)
}

fn file_rules(db: &dyn Db, module: DefId, preamble: &[Token]) -> Vec<Rule> {
    let mut rules = Vec::new();
    add_rules(db, module, preamble, None, &mut rules);
    rules.iter_mut().for_each(|rule| rule.id.is_in_file = true);
    rules
}

fn add_rules(db: &dyn Db, item: DefId, attributes: &[Token], part: Option<NodeSpan>, rules: &mut Vec<Rule>) {
    for meta in Attributes::of(attributes, crate_cfg(db, item.krate)).0 {
        let Some(level) = LintLevel::of_attribute(meta.name().as_str()) else { continue };
        for entry in split_commas(meta.arguments()).map(Meta::of).filter(|entry| entry.rest.is_empty()) {
            let Some(name) = SimplePath::of(entry.path).lone_name() else { continue };
            let id = RuleId { item, is_in_file: false, index: rules.len() as u32 };
            let span = NodeSpan { expansion: part.and_then(|part| part.expansion), range: span_of(entry.path) };
            rules.push(Rule { id, level, name, span, part });
        }
    }
}

/// Before the item's own attributes.
fn levels_around(db: &dyn Db, def: DefId) -> &Levels {
    match holder_of(db, def) {
        None => levels_of_flags(db, def.krate),
        Some((holder, item)) => match def_info(db, holder).kind {
            DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock => levels_inside(db, holder),
            _ => levels_in_block(db, holder, item),
        },
    }
}

fact! {
    about("the lint levels in {}", def);
    fn levels_inside(db, def) -> Levels {
        let mut levels = levels_before_file(db, def).clone();
        file_rules(db, def, bare_preamble_of(db, def)).iter().for_each(|rule| levels.apply(rule));
        levels
    }
}

fact! {
    about("the lint levels of {}", def);
    fn levels_before_file(db, def) -> Levels {
        let mut levels = levels_around(db, def).clone();
        own_rules(db, def).iter().for_each(|rule| levels.apply(rule));
        levels
    }
}

fact! {
    about("the lint levels around {}", item);
    fn levels_in_block(db, owner: DefId, item: DefId) -> Levels {
        let levels = ItemLevels::of_item(db, owner, Some(&resolved_body(db, owner).code));
        place_in_code(db, item).map_or(levels.whole.clone(), |place| levels.levels_at(place)).into_owned()
    }
}

sage_resolve::query! {
    fn levels_of_flags(db, krate: CrateId) -> Levels {
        let mut levels = Levels::default();
        for (level, name) in &db.graph()[krate].lints.levels {
            levels.insert(Setting { level: *level, source: Source::Flag, named: Symbol::new(name) });
        }
        levels
    }
}

sage_resolve::query! {
    fn levels_of_compiler(db, _krate: CrateId) -> Vec<Option<LintLevel>> {
        let listed = &db.graph().compiler.lints;
        let level = |lint: Lint| listed.iter().find(|(name, _)| name == lint.name()).map(|(_, level)| *level);
        if listed.is_empty() { Vec::new() } else { Lint::all().map(level).collect() }
    }
}
