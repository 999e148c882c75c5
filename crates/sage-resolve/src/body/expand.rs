//! Lowers one item's code, expanding the macros in it and collecting the items of its blocks as it goes.

use std::sync::Arc;

use sage_ir::code::{Code, MacroCallId, NodeSpan};
use sage_ir::diagnostic::{Fault, Faults, SyntaxError};
use sage_ir::host::MacroKind;
use sage_ir::id::{CallKey, Counter, DefId, ItemKey, mix};
use sage_ir::item::{Item, ItemKind, Placement, Scanned};
use sage_ir::lower::{Call, Expander, MacroOutput, TextualScope, lower_item};
use sage_ir::source::{CallSite, Callee, Expansion, mark_of};
use sage_ir::span::{ParseSource, RelativeSpan};
use sage_ir::tokens::token_or_end;
use sage_syntax::{Lexed, Origin, Token, lex, string_literal, sym};

use crate::collect::{Collector, Link, Place, macro_or_failure, recursion_limit};
use crate::def::{DefFlags, DefInfo, DefKind, Visibility};
use crate::facts::{crate_cfg, enclosing_scope, entry};
use crate::items::item_header;
use crate::lookup::Resolutions;
use crate::macros::{BangCall, Failure, Generated, expand_bang, find_in_code, optional_string, quote};
use crate::map::{Container, DefMap, Home, Scope};
use crate::{Db, def_info, item_of};

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Expanded<'db> {
    pub code: Arc<Code>,
    /// The definitions in its blocks, if it has any.
    pub blocks: Option<Box<DefMap>>,
    /// The items that stand directly in those blocks.
    pub items: Vec<Item<'db>>,
    /// The calls in its code, in order. The item's own call and attributes are not among them.
    pub calls: Vec<Trace>,
    /// The calls that stand for format strings, one after another. What they call in turn has no trace.
    pub templates: Vec<Token>,
}

#[derive(PartialEq, Eq)]
pub(crate) struct Trace {
    pub id: MacroCallId,
    pub key: CallKey,
    pub path: Resolutions,
    /// The module or block in which it was looked up.
    pub scope: DefId,
    pub span: NodeSpan,
    /// In the coordinates of what holds the call.
    pub input: Box<[Token]>,
    pub output: Option<Generated>,
}

impl Trace {
    pub fn callee(&self) -> Option<DefId> {
        self.path.last()?.def()
    }
}

pub(super) fn expand(db: &dyn Db, owner: DefId, with_body: bool) -> Expanded<'_> {
    let reads_body = with_body || matches!(def_info(db, owner).kind, DefKind::MacroCall | DefKind::Inactive);
    let Some(item) = (if reads_body { item_of(db, owner) } else { *item_header(db, owner) }) else {
        return Expanded {
            code: Arc::default(),
            blocks: None,
            items: Vec::new(),
            calls: Vec::new(),
            templates: Vec::new(),
        };
    };
    let mut expander = CodeExpander {
        db,
        owner,
        item,
        scope: enclosing_scope(db, owner),
        collector: Collector::new(db, owner, Home::Code(owner), entry(db, owner).macro_scope),
        link: Link::OUTER,
        blocks: Vec::new(),
        keys: Counter::default(),
        items: Vec::new(),
        calls: Vec::new(),
        templates: Vec::new(),
        unknown_values: Faults::default(),
    };
    let outline = item.outline(db);
    // Reading the body is what makes an edit of it run this again, so a signature does not even look.
    let body = match outline.kind {
        kind if with_body || kind == ItemKind::MacroCall => Some(item.body(db)),
        kind if outline.has_body && (kind.has_code() || kind.has_members()) => None,
        _ => Some(&[][..]),
    };
    let mut code = lower_item(outline.kind, item.header(db), body, crate_cfg(db, owner.krate), &mut expander);
    code.faults.unchecked.append(&mut expander.unknown_values.unchecked);
    let blocks = Some(expander.collector.finish()).filter(|map| !map.order.is_empty()).map(Box::new);
    Expanded {
        code: Arc::new(code),
        blocks,
        items: expander.items,
        calls: expander.calls,
        templates: expander.templates,
    }
}

struct CodeExpander<'db> {
    db: &'db dyn Db,
    owner: DefId,
    item: Item<'db>,
    /// The one around the item.
    scope: DefId,
    collector: Collector<'db>,
    link: Link,
    /// Those that are open, outermost first.
    blocks: Vec<OpenBlock>,
    keys: Counter,
    items: Vec<Item<'db>>,
    calls: Vec<Trace>,
    templates: Vec<Token>,
    /// The calls that were given a stand-in for their string.
    unknown_values: Faults,
}

struct OpenBlock {
    /// Made with its first item, and named after it.
    def: Option<DefId>,
    /// Blocks inside it that were made before it.
    orphans: Vec<DefId>,
    link_before: Link,
}

impl<'db> CodeExpander<'db> {
    fn innermost_block(&self) -> Option<DefId> {
        self.blocks.iter().rev().find_map(|block| block.def)
    }

    fn place(&self) -> Place {
        Place::new(self.db, self.owner, self.innermost_block().unwrap_or(self.scope), Container::Code(self.owner))
    }

    fn make_block(&mut self, first_item: ItemKey) {
        let parent = Some(self.innermost_block().unwrap_or(self.owner));
        let Some(block) = self.blocks.last_mut().filter(|block| block.def.is_none()) else { return };
        let def = *block.def.insert(self.owner.child(ItemKey(mix(first_item.0, 0))));
        let (kind, flags) = (DefKind::Block, DefFlags::empty());
        self.collector.add(
            def,
            DefInfo { kind, name: sym::EMPTY, parent, visibility: Visibility::Public, flags, lang: None },
            None,
            self.link,
        );
        self.collector.map.scopes.insert(def, Scope::default());
        for orphan in std::mem::take(&mut block.orphans) {
            self.collector.update(orphan, |info| info.parent = Some(def));
        }
    }

    fn run(&mut self, call: &Call<'_>, callee: DefId) -> Result<Vec<Token>, Failure> {
        self.collector.budget.admit_call(call.depth, || recursion_limit(self.db, self.owner.krate))?;
        let (definition, place) = (self.collector.definition(callee), self.place());

        if let Some(value) = self.collector.string_macro(&place, self.link, definition.builtin(), call.input) {
            let text = match value {
                // Where the value is not known, its type still is.
                Err(failure @ Failure { fault: Fault::Unchecked(_), .. })
                    if definition.builtin() != "compile_error" =>
                {
                    self.unknown_values.add(failure.fault, call.span);
                    String::new()
                }
                value => value?.with_stand_ins(),
            };
            return Ok(quote(string_literal(&text).as_str()));
        }
        match definition.builtin() {
            "include" => self.include(&place, call),
            "include_bytes" => {
                let size = self.collector.included_size(&place, self.link, call.input)?;
                Ok(quote(&format!("&[0u8; {size}]")))
            }
            "option_env" => {
                let value = self.collector.optional_variable(&place, self.link, call.input)?;
                self.with_bang_call(call, callee, |bang| optional_string(value.as_deref(), bang))
            }
            _ => self.with_bang_call(call, callee, |bang| expand_bang(self.db, definition, bang)),
        }
    }

    fn with_bang_call<T>(&self, call: &Call<'_>, callee: DefId, work: impl FnOnce(&BangCall<'_>) -> T) -> T {
        let callee_of = |def| self.collector.callee(def);
        work(&BangCall {
            caller: self.owner.krate,
            callee,
            input: call.input,
            mark: mark_of(self.owner, call.key),
            site_mark: call.mark,
            path: &call.path,
            find: &|site| find_in_code(self.db, self.item, &self.calls, &callee_of, call, site),
        })
    }

    fn include(&mut self, place: &Place, call: &Call<'_>) -> Result<Vec<Token>, Failure> {
        let path = self.collector.included_path(place, self.link, call.input)?;
        let Lexed { mut tokens, errors } = lex(self.collector.read(place, &path)?, call.path.edition);
        if let Some(error) = errors.first() {
            return Err(Failure::error(SyntaxError::Lexical(error.kind)));
        }
        tokens.iter_mut().for_each(|token| (token.start, token.mark) = (Origin::Nowhere.encode(), call.mark));
        Ok(tokens)
    }

    fn generate(&mut self, call: &Call<'_>, callee: DefId) -> Result<Generated, Failure> {
        let tokens = self.run(call, callee)?;
        self.collector.budget.spend_tokens(tokens.len())?;
        Ok(Generated::new(tokens))
    }
}

impl Expander for CodeExpander<'_> {
    fn expand(&mut self, call: &Call<'_>) -> MacroOutput {
        let scope = self.innermost_block().unwrap_or(self.scope);
        let path = self.collector.macro_path(scope, self.link, &call.path, MacroKind::Bang);
        let callee = macro_or_failure(&path, &call.path, MacroKind::Bang);
        let mut trace =
            Trace { id: call.id, key: call.key, path, scope, span: call.span, input: Box::default(), output: None };
        let output = callee.and_then(|callee| match self.collector.definition(callee).builtin() {
            "format_args" | "const_format_args" | "format_args_nl" => Ok(MacroOutput::FormatArgs),
            name @ ("asm" | "naked_asm") => Ok(MacroOutput::Assembly { is_naked: name == "naked_asm" }),
            _ => {
                let tokens = Arc::clone(&trace.output.insert(self.generate(call, callee)?).tokens);
                trace.input = call.input.into();
                Ok(MacroOutput::Tokens { tokens, callee, mark: mark_of(self.owner, call.key) })
            }
        });
        self.calls.push(trace);
        output.unwrap_or_else(|failure| {
            self.collector.map.is_degraded |= failure.is_transient;
            let blamed = failure.token.and_then(|index| token_or_end(call.input, index));
            let span = NodeSpan { range: blamed.unwrap_or(call.span.range), ..call.span };
            MacroOutput::Failed { fault: failure.fault, span }
        })
    }

    fn format_string(&mut self, call: &[Token]) -> Result<String, Fault> {
        self.templates.extend(call);
        let value = self.collector.eager(&self.place(), self.link, call);
        value.and_then(|value| value.into_format_string()).map_err(|failure| failure.fault)
    }

    fn enter_block(&mut self) {
        self.blocks.push(OpenBlock { def: None, orphans: Vec::new(), link_before: self.link });
    }

    fn leave_block(&mut self) -> Option<DefId> {
        let block = self.blocks.pop()?;
        self.link = block.link_before;
        if let Some(outer) = self.blocks.last_mut().filter(|outer| outer.def.is_none()) {
            outer.orphans.extend(block.def.into_iter().chain(block.orphans));
        }
        block.def
    }

    fn declare(&mut self, scanned: &Scanned<'_>, within: Option<MacroCallId>) -> DefId {
        let call = within.and_then(|id| self.calls.iter().rfind(|trace| trace.id == id));
        let source = call.and_then(|call| Some(code_expansion(self.db, self.owner, call.key, call.callee()?)));
        let key = ItemKey(self.keys.distinct(mix(call.map_or(0, |call| call.key.0), scanned.hash())));
        let item = Item::from_scanned(self.db, scanned, key, |span: RelativeSpan| match source {
            Some(source) => Placement::Root(source.start().resolve(span)),
            None => Placement::Nested { owner: self.item, span },
        });
        self.items.push(item);
        self.make_block(key);
        let place = if source.is_some() { self.place().generated() } else { self.place() };
        self.link = self.collector.item(&place, item, self.link);
        self.collector.settle(false);
        self.owner.child(key)
    }

    fn textual_scope(&self) -> TextualScope {
        TextualScope(self.link.0)
    }

    fn restore_textual_scope(&mut self, scope: TextualScope) {
        self.link = Link(scope.0);
    }

    fn reach(&mut self, def: DefId) {
        self.link = self.collector.reach(def, self.link);
    }
}

/// The source that a call in an item's code generates.
pub(crate) fn code_expansion(db: &dyn Db, owner: DefId, key: CallKey, callee: DefId) -> ParseSource<'_> {
    Expansion::new(db, owner, CallSite::Code, key, MacroKind::Bang, Callee { def: callee, item: None }).source(db)
}
