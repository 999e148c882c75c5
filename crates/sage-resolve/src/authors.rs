//! Who wrote each token of an item: the user or a macro. No place in a file is read, so moving code changes nothing.

use std::cell::OnceCell;

use sage_ir::code::{MacroCallId, NodeSpan};
use sage_ir::id::DefId;
use sage_ir::item::Placement;
use sage_ir::span::RelativeSpan;
use sage_syntax::{Origin, Token};
use serde::Serialize;

use crate::body::{Expanded, expanded};
use crate::facts::entry;
use crate::items::item_expansion;
use crate::macros::{Generated, expand_macro};
use crate::map::Container;
use crate::{Db, DefFlags, def_info, fact, item_of, query};

/// What a macro only hands on from its input keeps its author.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Author {
    User,
    /// A `macro_rules!` of the same crate.
    LocalMacro,
    /// Any macro of another crate, std's and proc macros included.
    ForeignMacro,
}

/// For the nodes of one item's code.
pub struct Authors<'db> {
    db: &'db dyn Db,
    def: DefId,
    /// By macro call.
    expansions: OnceCell<Vec<OnceCell<Runs>>>,
}

/// The offsets at which the author changes. Before the first it is the user.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
struct Runs(Vec<(u32, Author)>);

impl<'db> Authors<'db> {
    pub fn new(db: &'db dyn Db, def: DefId) -> Authors<'db> {
        Authors { db, def, expansions: OnceCell::new() }
    }

    /// Of the authors of its tokens, the one that is furthest from the user.
    pub fn of(&self, node: NodeSpan) -> Author {
        self.runs(node.expansion).map_or(Author::User, |runs| runs.within(node.range))
    }

    fn runs(&self, expansion: Option<MacroCallId>) -> Option<&Runs> {
        let Some(call) = expansion else { return item_runs(self.db, self.def) };
        let code = expanded(self.db, self.def);
        let all = self.expansions.get_or_init(|| vec![OnceCell::new(); code.code.macro_calls.len()]);
        Some(all.get(call.index())?.get_or_init(|| self.of_call(code, call).unwrap_or_default()))
    }

    fn of_call(&self, code: &Expanded<'_>, call: MacroCallId) -> Option<Runs> {
        let trace = &code.calls[code.calls.binary_search_by_key(&call.index(), |trace| trace.id.index()).ok()?];
        let callee = macro_author(self.db, self.def, trace.callee()?);
        Some(Runs::of_output(trace.output.as_ref()?, callee, &trace.input, self.runs(trace.span.expansion)))
    }
}

/// Where an item that stands in a block is in the code of its owner.
#[expect(clippy::disallowed_methods, reason = "only an edit of the owner's code moves the item there")]
pub fn place_in_code(db: &dyn Db, def: DefId) -> Option<NodeSpan> {
    let (Container::Code(owner), _) = entry(db, def).item? else { return None };
    let item = item_of(db, def)?;
    let expansion = match item.placement(db) {
        Placement::Nested { .. } => None,
        Placement::Root(span) => {
            let key = span.source.expansion()?.key(db);
            Some(expanded(db, owner).calls.iter().find(|trace| trace.key == key)?.id)
        }
    };
    Some(NodeSpan { expansion, range: item.span_in_holder(db) })
}

fn item_runs(db: &dyn Db, def: DefId) -> Option<&Runs> {
    def_info(db, def).flags.contains(DefFlags::GENERATED).then(|| generated_item_runs(db, def))
}

fact! {
    about("who wrote {}", def);
    /// They count from the item's start, so an edit to another item of the same macro call leaves them equal.
    fn generated_item_runs(db, def) -> Runs {
        find_item_runs(db, def).unwrap_or_default()
    }
}

#[expect(clippy::disallowed_methods, reason = "only an edit of the macro call moves what it generated")]
fn find_item_runs(db: &dyn Db, def: DefId) -> Option<Runs> {
    let span = || Some(item_of(db, def)?.span_in_holder(db));
    match entry(db, def).item?.0 {
        Container::File(_) => None,
        Container::Inside(owner) | Container::Exports(owner) => Some(item_runs(db, owner)?.part(span()?)),
        Container::Output(owner, key) => Some(output_runs(db, owner, key).as_ref()?.part(span()?)),
        Container::Code(owner) => {
            let place = place_in_code(db, def)?;
            Some(Authors::new(db, owner).runs(place.expansion)?.part(place.range))
        }
    }
}

query! {
    fn output_runs(db, owner: DefId, key: sage_ir::id::CallKey) -> Option<Runs> {
        let expansion = item_expansion(db, owner, key)?;
        let (output, callee) = (expand_macro(db, expansion).as_ref().ok()?, expansion.callee(db).def);
        let input = item_of(db, owner)?.tokens(db);
        Some(Runs::of_output(output, macro_author(db, owner, callee), &input, item_runs(db, owner)))
    }
}

fn macro_author(db: &dyn Db, caller: DefId, callee: DefId) -> Author {
    let is_include = || db.graph()[callee.krate].is_std() && def_info(db, callee).name.as_str() == "include";
    if callee.krate == caller.krate {
        Author::LocalMacro
    } else if is_include() {
        Author::User
    } else {
        Author::ForeignMacro
    }
}

impl Runs {
    fn of_output(output: &Generated, callee: Author, input: &[Token], input_runs: Option<&Runs>) -> Runs {
        let mut runs = Runs::default();
        for (token, origin) in output.tokens.iter().zip(&*output.origins).filter(|(token, _)| token.width() > 0) {
            let author = match Origin::decode(*origin) {
                // A proc macro may give a token of its own the place of another, and keep its own hygiene.
                Origin::Input(index)
                    if let Some(copied) = input.get(index as usize).filter(|it| it.mark == token.mark) =>
                {
                    input_runs.map_or(Author::User, |runs| runs.at(copied.start))
                }
                _ => callee,
            };
            runs.push(token.start, author);
        }
        runs
    }

    fn push(&mut self, offset: u32, author: Author) {
        if self.0.last().map_or(Author::User, |(_, last)| *last) != author {
            self.0.push((offset, author));
        }
    }

    fn at(&self, offset: u32) -> Author {
        self.0[..self.0.partition_point(|(start, _)| *start <= offset)].last().map_or(Author::User, |(_, it)| *it)
    }

    /// The author at the start of the span, and then each change inside it.
    fn changes(&self, span: RelativeSpan) -> impl Iterator<Item = (u32, Author)> {
        let later = &self.0[self.0.partition_point(|(start, _)| *start <= span.start)..];
        let inside = later.iter().copied().take_while(move |(start, _)| *start < span.end);
        [(span.start, self.at(span.start))].into_iter().chain(inside)
    }

    fn within(&self, span: RelativeSpan) -> Author {
        self.changes(span).map(|(_, author)| author).max().unwrap_or(Author::User)
    }

    /// Counted from the start of the span.
    fn part(&self, span: RelativeSpan) -> Runs {
        let mut part = Runs::default();
        self.changes(span).for_each(|(offset, author)| part.push(offset - span.start, author));
        part
    }
}
