//! Interned text: identifiers, literals and doc comments.

use std::cell::Cell;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

/// A string that compares and hashes as a number.
///
/// The number belongs to one process and depends on the order of interning. So a symbol is serialised and ordered as
/// its text, and the iteration order of a hash map with symbols for keys must never reach an answer.
#[derive(Copy, Clone, PartialEq, Eq, Hash, Default)]
pub struct Symbol(pub(crate) u32);

struct Interner {
    numbers: DashMap<&'static str, u32, FxBuildHasher>,
    /// Each with its [stable hash](Symbol::stable_hash).
    texts: boxcar::Vec<(&'static str, u64)>,
}

static INTERNER: LazyLock<Interner> = LazyLock::new(|| Interner {
    numbers: sym::ALL.iter().copied().zip(0..).collect(),
    texts: sym::ALL.iter().map(|text| (*text, xxh3_64(text.as_bytes()))).collect(),
});

thread_local! {
    /// The short words that this thread met last, by [`short_key`]. A hit takes no lock and follows no pointer.
    static RECENT: Box<[Cell<(ShortKey, Symbol)>]> = vec![Cell::default(); RECENT_LEN].into();
}

const RECENT_LEN: usize = 2048;

/// The length and every byte of a text of at most 16 bytes.
type ShortKey = (u64, u64, u32);

/// Reads both ends, which may overlap, so that no copy of variable length is needed.
fn short_key(text: &[u8]) -> Option<ShortKey> {
    let (head, tail) = match text.len() {
        0 => (0, 0),
        1..4 => (u64::from(text[0]) << 8 | u64::from(text[text.len() / 2]), u64::from(text[text.len() - 1])),
        4..8 => (u32::from_le_bytes(*text.first_chunk()?).into(), u32::from_le_bytes(*text.last_chunk()?).into()),
        8..=16 => (u64::from_le_bytes(*text.first_chunk()?), u64::from_le_bytes(*text.last_chunk()?)),
        _ => return None,
    };
    Some((head, tail, text.len() as u32))
}

impl Symbol {
    pub fn new(text: &str) -> Symbol {
        let Some(key) = short_key(text.as_bytes()) else { return Symbol::intern(text) };
        let slot = FxBuildHasher.hash_one(key) as usize % RECENT_LEN;
        RECENT.with(|recent| match recent[slot].get() {
            (known, symbol) if known == key => symbol,
            _ => {
                let symbol = Symbol::intern(text);
                recent[slot].set((key, symbol));
                symbol
            }
        })
    }

    fn intern(text: &str) -> Symbol {
        let interner = &*INTERNER;
        if let Some(number) = interner.numbers.get(text) {
            return Symbol(*number);
        }
        let text: &'static str = Box::leak(text.into());
        Symbol(
            *interner
                .numbers
                .entry(text)
                .or_insert_with(|| interner.texts.push((text, xxh3_64(text.as_bytes()))) as u32),
        )
    }

    pub fn as_str(self) -> &'static str {
        INTERNER.texts[self.0 as usize].0
    }

    /// A hash of its text, which is the same on every machine.
    pub fn stable_hash(self) -> u64 {
        INTERNER.texts[self.0 as usize].1
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Symbol {
        Symbol::new(text)
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> std::cmp::Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{self}`")
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Symbol, D::Error> {
        struct Text;
        impl serde::de::Visitor<'_> for Text {
            type Value = Symbol;
            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string")
            }
            fn visit_str<E>(self, text: &str) -> Result<Symbol, E> {
                Ok(Symbol::new(text))
            }
        }
        deserializer.deserialize_str(Text)
    }
}

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        /// Symbols that are constants, and so can be patterns. For any other, match on [`Symbol::as_str`].
        pub mod sym {
            use super::Symbol;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Number { $($name),* }

            $(pub const $name: Symbol = Symbol(Number::$name as u32);)*
            pub(crate) const ALL: &[&str] = &[$($text),*];
        }
    };
}

// Every word that the parser treats as a keyword, in any edition or context, must be here.
known_symbols! {
    EMPTY "" UNDERSCORE "_" SELF_TYPE "Self" ABSTRACT "abstract" AS "as" ASYNC "async" AUTO "auto" AWAIT "await"
    BECOME "become" BOX "box" BREAK "break" BUILTIN "builtin" OFFSET_OF "offset_of" CONST "const" CONTINUE "continue" CRATE "crate" DEFAULT "default" DO "do"
    DYN "dyn" ELSE "else" ENUM "enum" EXTERN "extern" FALSE "false" FINAL "final" FN "fn" FOR "for" GEN "gen" IF "if"
    IMPL "impl" IN "in" LET "let" LOOP "loop" MACRO "macro" MACRO_RULES "macro_rules" MATCH "match" MOD "mod"
    MOVE "move" MUT "mut" OVERRIDE "override" PRIV "priv" PUB "pub" RAW "raw" REF "ref" RETURN "return" SAFE "safe"
    SELF "self" STATIC "static" STRUCT "struct" SUPER "super" TRAIT "trait" TRUE "true" TRY "try" TYPE "type"
    TYPEOF "typeof" UNION "union" UNSAFE "unsafe" UNSIZED "unsized" USE "use" VIRTUAL "virtual" WHERE "where"
    WHILE "while" YEET "yeet" YIELD "yield"

    ALL_OF "all" ANY_OF "any" NOT "not" CFG "cfg" CFG_ATTR "cfg_attr" DERIVE "derive" DOC "doc" FEATURE "feature"
    MACRO_EXPORT "macro_export" MACRO_USE "macro_use" PATH "path" TEST "test" STD "std" CORE "core" ALLOC "alloc"
    STATIC_LIFETIME "'static" ELIDED_LIFETIME "'_"
}
