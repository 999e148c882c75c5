//! What each query has read, so that a result can be stored with all that it rests on.
//!
//! salsa keeps its own edges to itself, so every query is declared with `sage_resolve::query!` or, if it is a *fact*,
//! with `sage_resolve::fact!`. A reader of a fact depends on the fact's value alone. A reader of any other query depends on all
//! that the query has read. What cannot change, such as a published crate, leaves no read.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// A kind of fact. It is a hash of the kind's name, and so the same in every process.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tag(u32);

/// One fact, as one database knows it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Read {
    pub tag: Tag,
    /// As a rule, the number of a salsa id.
    pub key: u32,
}

/// The facts that some work has read. Clones are cheap.
#[derive(Clone, Default)]
pub struct Reads(Shape);

#[derive(Clone, Default)]
enum Shape {
    #[default]
    Empty,
    One(Read),
    Many(Arc<Many>),
}

/// Reads that are too many to copy for each reader of the query that made them, such as those of a table.
#[derive(Clone)]
pub struct LargeReads(Arc<Many>);

/// Up to so many reads are copied. Few bodies have more.
const LARGE: u32 = 256;

struct Many {
    digest: u64,
    /// How many there are at most, where each large set among the nested ones counts as one.
    weight: u32,
    own: Box<[Read]>,
    /// Those of the queries that it asked, shared with all others that asked them.
    nested: Box<[Arc<Many>]>,
}

/// The reads of all the queries that are running on this thread, the innermost last.
struct Stack {
    /// That of the innermost query. No two on a thread have the same, and it is 0 while none is running.
    frame: u64,
    frames_begun: u64,
    own: Vec<Read>,
    nested: Vec<Arc<Many>>,
    /// What has been recorded lately, mixed with the frame that did. Most reads repeat one of these.
    recent: [u64; RECENT_SLOTS],
}

const RECENT_SLOTS: usize = 256;

thread_local! {
    static STACK: RefCell<Stack> = const {
        RefCell::new(Stack { frame: 0, frames_begun: 0, own: Vec::new(), nested: Vec::new(), recent: [0; RECENT_SLOTS] })
    };
}

/// Where one query's reads start on the stack. It takes them off again, after a panic too.
struct Frame {
    outer: u64,
    own: usize,
    nested: usize,
}

/// Runs `work`, and gives what it has read. The work around it does not get those reads.
pub fn trace<T>(work: impl FnOnce() -> T) -> (T, Reads) {
    let frame = STACK.with_borrow_mut(|stack| {
        stack.frames_begun += 1;
        let outer = std::mem::replace(&mut stack.frame, scramble(stack.frames_begun));
        Frame { outer, own: stack.own.len(), nested: stack.nested.len() }
    });
    let value = work();
    (value, STACK.with_borrow_mut(|stack| Reads::of(&mut stack.own[frame.own..], &mut stack.nested[frame.nested..])))
}

impl Drop for Frame {
    fn drop(&mut self) {
        STACK.with_borrow_mut(|stack| {
            stack.frame = self.outer;
            stack.own.truncate(self.own);
            stack.nested.truncate(self.nested);
        });
    }
}

impl Stack {
    /// Whether the running query may not have recorded this yet. `bits` are well mixed.
    #[inline]
    fn is_news(&mut self, bits: u64) -> bool {
        let stamp = bits ^ self.frame;
        self.frame != 0 && std::mem::replace(&mut self.recent[(bits >> 56) as usize % RECENT_SLOTS], stamp) != stamp
    }
}

/// Spreads each bit over all. No two numbers give the same, and only 0 gives 0.
#[inline]
fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Tag {
    /// The items of a file.
    pub const ITEMS: Tag = Tag::of("items of a file");
    /// The text of a file, or the place of something in it.
    pub const TEXT: Tag = Tag::of("text of a file");

    /// FNV-1a, which is simple enough for a constant.
    pub const fn of(name: &str) -> Tag {
        let (mut hash, mut index) = (0x811c_9dc5_u32, 0);
        while index < name.len() {
            hash = (hash ^ name.as_bytes()[index] as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        Tag(hash)
    }

    pub const fn number(self) -> u32 {
        self.0
    }
}

impl Read {
    /// Something that no fact can vouch for, such as a macro that ran out of time. Its reader is always run again.
    pub const VOLATILE: Read = Read { tag: Tag::of("volatile"), key: 0 };

    /// The id must be of a kind that salsa never reuses: an input's, or that of an interned value that is kept for ever.
    pub fn new(tag: Tag, id: salsa::Id) -> Read {
        Read { tag, key: id.as_bits() as u32 }
    }

    pub fn id(self) -> salsa::Id {
        salsa::Id::from_bits(self.key.into())
    }

    /// Adds it to the reads of the work that is running.
    #[inline]
    pub fn record(self) {
        STACK.with_borrow_mut(|stack| {
            if stack.is_news(scramble(self.bits())) {
                stack.own.push(self);
            }
        });
    }

    fn bits(self) -> u64 {
        u64::from(self.tag.0) << 32 | u64::from(self.key)
    }
}

impl Reads {
    pub fn volatile() -> Reads {
        Reads(Shape::One(Read::VOLATILE))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.0, Shape::Empty)
    }

    /// Each once, sorted.
    pub fn to_vec(&self) -> Vec<Read> {
        self.gather(|_| false).0
    }

    /// The same, but with the large sets that other queries have made left whole.
    pub fn split(&self) -> (Vec<Read>, Vec<LargeReads>) {
        self.gather(Many::is_large)
    }

    fn gather(&self, is_left_whole: impl Fn(&Many) -> bool) -> (Vec<Read>, Vec<LargeReads>) {
        let mut pending = match &self.0 {
            Shape::Empty => return (Vec::new(), Vec::new()),
            Shape::One(read) => return (vec![*read], Vec::new()),
            Shape::Many(many) => vec![many],
        };
        let (mut all, mut large, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        while let Some(many) = pending.pop() {
            all.extend_from_slice(&many.own);
            for nested in many.nested.iter().filter(|nested| seen.insert(nested.digest)) {
                if is_left_whole(nested) {
                    large.push(LargeReads(nested.clone()));
                } else {
                    pending.push(nested);
                }
            }
        }
        all.sort_unstable_by_key(|read| read.bits());
        all.dedup();
        (all, large)
    }

    fn of(own: &mut [Read], nested: &mut [Arc<Many>]) -> Reads {
        own.sort_unstable_by_key(|read| read.bits());
        nested.sort_unstable_by_key(|many| many.digest);
        Reads(match (&*own, &*nested) {
            ([], []) => Shape::Empty,
            ([first, rest @ ..], []) if rest.last().is_none_or(|last| last == first) => Shape::One(*first),
            _ => {
                let own: Box<[Read]> = own.chunk_by(Read::eq).map(|equal| equal[0]).collect();
                let nested: Box<[Arc<Many>]> =
                    nested.chunk_by(|first, second| first.digest == second.digest).map(|it| it[0].clone()).collect();
                let parts = own.iter().map(|read| read.bits()).chain(nested.iter().map(|many| many.digest));
                let weights = nested.iter().map(|many| if many.is_large() { 1 } else { many.weight });
                let weight = weights.fold(own.len() as u32, u32::saturating_add);
                Shape::Many(Arc::new(Many {
                    digest: parts.fold(1, |digest, part| scramble(scramble(digest) ^ part)),
                    weight,
                    own,
                    nested,
                }))
            }
        })
    }

    /// Adds them to the reads of the work that is running.
    #[inline]
    pub fn record(&self) {
        match &self.0 {
            Shape::Empty => {}
            Shape::One(read) => read.record(),
            Shape::Many(many) => STACK.with_borrow_mut(|stack| {
                if stack.is_news(many.digest) {
                    stack.nested.push(many.clone());
                }
            }),
        }
    }
}

impl Many {
    fn is_large(&self) -> bool {
        self.weight > LARGE
    }
}

impl LargeReads {
    /// The same for equal sets of one database.
    pub fn digest(&self) -> u64 {
        self.0.digest
    }

    pub fn reads(self) -> Reads {
        Reads(Shape::Many(self.0))
    }
}

impl PartialEq for Reads {
    fn eq(&self, other: &Reads) -> bool {
        match (&self.0, &other.0) {
            (Shape::Empty, Shape::Empty) => true,
            (Shape::One(first), Shape::One(second)) => first == second,
            (Shape::Many(first), Shape::Many(second)) => first.digest == second.digest,
            _ => false,
        }
    }
}

impl Eq for Reads {}
