//! What is in scope inside a body, in the order in which it came into scope.

use rustc_hash::FxHashMap;
use sage_ir::code::{ExprId, Name, PatId};
use sage_ir::id::DefId;
use sage_syntax::{Mark, Symbol};
use smallvec::SmallVec;

/// One thing that came into scope.
#[derive(Copy, Clone)]
pub(super) enum Rib<'a> {
    Local(Symbol, Mark, PatId),
    Block(DefId),
    /// A macro was defined here; these are the marks of its expansions.
    Macro(&'a [Mark]),
    /// A loop, or a block with a label.
    Target {
        label: Option<&'a Name>,
        expr: ExprId,
        is_loop: bool,
    },
    /// No `break` leaves a closure or an `async` block.
    Barrier,
    /// An anonymous constant or a `const` block, which no jump leaves and no variable enters.
    Constant,
    /// The condition of a `while`.
    Condition,
    Lifetimes(&'a [Name]),
}

/// A stack with two kinds of chain through it, so that a look-up passes over the variables of other names: one chain for
/// each name, and one for all that is no variable.
#[derive(Default)]
pub(super) struct Ribs<'a> {
    /// Each with the position of the one before it in its chain.
    stack: Vec<(Rib<'a>, Option<usize>)>,
    last_local: FxHashMap<Symbol, Option<usize>>,
    last_other: Option<usize>,
    /// How many of them are [`Rib::Constant`].
    constants: usize,
}

impl<'a> Ribs<'a> {
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    pub fn push(&mut self, rib: Rib<'a>) {
        let position = self.stack.len();
        let before = self.chain_end(rib).replace(position);
        self.stack.push((rib, before));
        self.constants += usize::from(matches!(rib, Rib::Constant));
    }

    pub fn truncate(&mut self, depth: usize) {
        while self.stack.len() > depth
            && let Some((rib, before)) = self.stack.pop()
        {
            *self.chain_end(rib) = before;
            self.constants -= usize::from(matches!(rib, Rib::Constant));
        }
    }

    pub fn is_in_constant(&self) -> bool {
        self.constants > 0
    }

    /// Innermost first, as are the next two.
    pub fn all(&self) -> impl Iterator<Item = Rib<'a>> {
        self.stack.iter().rev().map(|(rib, _)| *rib)
    }

    pub fn without_locals(&self) -> impl Iterator<Item = Rib<'a>> {
        self.merged([None, self.last_other])
    }

    pub fn with_locals_named(&self, name: Symbol) -> impl Iterator<Item = Rib<'a>> {
        self.merged([self.last_local.get(&name).copied().flatten(), self.last_other])
    }

    fn merged(&self, mut ends: [Option<usize>; 2]) -> impl Iterator<Item = Rib<'a>> {
        std::iter::from_fn(move || {
            let end = ends.iter_mut().max()?;
            let (rib, before) = self.stack[(*end)?];
            *end = before;
            Some(rib)
        })
    }

    fn chain_end(&mut self, rib: Rib<'a>) -> &mut Option<usize> {
        match rib {
            Rib::Local(name, ..) => self.last_local.entry(name).or_default(),
            _ => &mut self.last_other,
        }
    }
}

impl<'a> Extend<Rib<'a>> for Ribs<'a> {
    fn extend<T: IntoIterator<Item = Rib<'a>>>(&mut self, ribs: T) {
        ribs.into_iter().for_each(|rib| self.push(rib));
    }
}

/// The variables of one pattern, which come into scope together.
#[derive(Default)]
pub(super) struct Fresh {
    variables: SmallVec<[(Symbol, Mark, PatId); 4]>,
    /// Those after the first [`Fresh::SCANNED`], so that only a wide pattern needs a hash table.
    later: FxHashMap<(Symbol, Mark), PatId>,
}

impl Fresh {
    const SCANNED: usize = 16;

    /// Gives the first pattern that binds the name, which in an or-pattern may be an earlier one.
    pub fn bind(&mut self, name: &Name, pattern: PatId) -> PatId {
        let key = (name.symbol, name.mark);
        let scanned = self.variables.iter().take(Self::SCANNED).find(|(symbol, mark, _)| (*symbol, *mark) == key);
        if let Some(first) = scanned.map(|(.., first)| first).or_else(|| self.later.get(&key)) {
            return *first;
        }
        if self.variables.len() >= Self::SCANNED {
            self.later.insert(key, pattern);
        }
        self.variables.push((name.symbol, name.mark, pattern));
        pattern
    }

    pub fn into_ribs<'a>(self) -> impl Iterator<Item = Rib<'a>> {
        self.variables.into_iter().map(|(symbol, mark, pattern)| Rib::Local(symbol, mark, pattern))
    }
}
