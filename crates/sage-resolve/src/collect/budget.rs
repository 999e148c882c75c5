//! How much macros may still generate, so that one that never ends costs one item and little time.

use sage_ir::attribute::Attributes;
use sage_ir::diagnostic::{Fault, MacroError, Reason};
use sage_ir::id::{CrateId, DefId};
use sage_syntax::string_value;

use crate::body::expanded;
use crate::def::{DefFlags, DefKind};
use crate::facts::{ancestors, crate_cfg};
use crate::macros::Failure;
use crate::{Db, def_info, fact, members};

/// How deep macro calls may nest. rustc's default is 128, and crates that raise it seldom come near this.
const DEPTH_LIMIT: u32 = 1024;
/// Most calls stand in fewer expansions than this. They are spared reading a `recursion_limit`, which is never so low.
const SHALLOW: u32 = 4;
/// How many expansions and modules one crate's items, or one body, may have.
const COUNT_LIMIT: u32 = 200_000;
/// How many tokens the macros of one item's code, or one call among items, may generate in all.
const TOKEN_LIMIT: usize = 8_000_000;
/// How many generated bodies may lie around an item, however many others they hold. serde's derives need three.
const FREE_BODIES: usize = 3;
/// Past those, a limit on the product of the numbers of items in each.
const CROWD_LIMIT: usize = 4096;

pub(crate) struct Budget {
    calls_left: u32,
    tokens_left: usize,
    /// Set from when a call nests too deep until the outermost one is left: its siblings would too, exponentially many.
    is_unwinding: bool,
    is_crowded: bool,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { calls_left: COUNT_LIMIT, tokens_left: TOKEN_LIMIT, is_unwinding: false, is_crowded: false }
    }
}

impl Budget {
    /// Each body starts afresh, so a macro that calls itself in a body that it generates needs a limit of its own.
    pub fn for_code(db: &dyn Db, owner: DefId) -> Budget {
        let is_deep = generated_bodies_around(db, owner).nth(FREE_BODIES).is_some();
        Budget { is_crowded: is_deep && *is_crowded(db, owner), ..Budget::default() }
    }

    /// For a call that stands in `depth` expansions.
    pub fn admit_call(&mut self, depth: u32, recursion_limit: impl FnOnce() -> u32) -> Result<(), Failure> {
        let was_unwinding = self.is_unwinding && depth > 0;
        let passed = (depth >= SHALLOW).then(recursion_limit).filter(|limit| depth >= *limit);
        self.is_unwinding = was_unwinding || passed.is_some() || depth >= DEPTH_LIMIT;
        if was_unwinding {
            Err(Failure::of(Fault::Unchecked(Reason::Unread)))
        } else if let Some(limit) = passed {
            Err(Failure::error(MacroError::RecursionLimit { limit }))
        } else if self.is_unwinding {
            Err(Failure::limit(format!("macro calls are nested more than {DEPTH_LIMIT} deep")))
        } else if self.is_crowded {
            Err(Failure::limit(format!("macros generate bodies within bodies for more than {CROWD_LIMIT} items")))
        } else if !self.spend_call() {
            Err(Failure::limit(format!("there are more than {COUNT_LIMIT} macro calls here")))
        } else {
            self.spend_tokens(0)
        }
    }

    pub fn spend_call(&mut self) -> bool {
        self.calls_left = self.calls_left.saturating_sub(1);
        self.calls_left > 0
    }

    pub fn spend_tokens(&mut self, count: usize) -> Result<(), Failure> {
        self.tokens_left = self.tokens_left.saturating_sub(count);
        match self.tokens_left {
            0 => Err(Failure::limit(format!("the macros here give more than {TOKEN_LIMIT} tokens"))),
            _ => Ok(()),
        }
    }

    pub fn renew_tokens(&mut self) {
        self.tokens_left = TOKEN_LIMIT;
    }
}

/// How deep rustc lets macro calls nest, and the calls of a constant. A crate that is known to compile has no limit.
pub fn recursion_limit(db: &dyn Db, krate: CrateId) -> u32 {
    if db.graph()[krate].is_editable() { *written_recursion_limit(db, DefId::root(krate)) } else { u32::MAX }
}

fact! {
    about("the recursion limit of {}", def);
    fn written_recursion_limit(db, def) -> u32 {
        let krate = &db.graph()[def.krate];
        let preamble = crate::items::parsed_file(db, krate.id, &krate.root_file).preamble(db);
        let attributes = Attributes::of(preamble, crate_cfg(db, krate.id));
        let Some(meta) = attributes.get("recursion_limit") else { return 128 };
        meta.tokens.last().and_then(string_value).and_then(|limit| limit.parse().ok()).unwrap_or(u32::MAX)
    }
}

fact! {
    about("the generated code around {}", def);
    /// In front of the bodies around an item, which change with every edit.
    fn is_crowded(db, def) -> bool {
        let in_bodies = generated_bodies_around(db, def)
            .map(|owner| expanded(db, owner).blocks.as_ref().map_or(1, |map| map.order.len()));
        let in_lists = generated_ancestors(db, def)
            .filter(|def| matches!(def_info(db, *def).kind, DefKind::Impl | DefKind::Trait))
            .map(|def| members(db, def).list.len().max(1));
        in_bodies.chain(in_lists).fold(1, usize::saturating_mul) > CROWD_LIMIT
    }
}

/// The generated items in whose code `def` lies.
fn generated_bodies_around(db: &dyn Db, def: DefId) -> impl Iterator<Item = DefId> {
    let is_block = move |def: &DefId| def_info(db, *def).kind == DefKind::Block;
    let holders = generated_ancestors(db, def).filter(is_block).filter_map(|block| def_info(db, block).parent);
    holders.filter(move |holder| def_info(db, *holder).flags.contains(DefFlags::GENERATED))
}

fn generated_ancestors(db: &dyn Db, def: DefId) -> impl Iterator<Item = DefId> {
    ancestors(db, def).take_while(|def| {
        let info = def_info(db, *def);
        info.kind == DefKind::Block || info.flags.contains(DefFlags::GENERATED)
    })
}
