//! Interned text: identifiers, literals and doc comments.

use std::fmt;
use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A string that compares and hashes as a number.
///
/// The number belongs to one process and depends on the order of interning. So a symbol is serialised and ordered as
/// its text, and the iteration order of a hash map with symbols for keys must never reach an answer.
#[derive(Copy, Clone, PartialEq, Eq, Hash, Default)]
pub struct Symbol(pub(crate) u32);

struct Interner {
    numbers: DashMap<&'static str, u32, FxBuildHasher>,
    texts: boxcar::Vec<&'static str>,
}

static INTERNER: LazyLock<Interner> = LazyLock::new(|| Interner {
    numbers: sym::ALL.iter().copied().zip(0..).collect(),
    texts: sym::ALL.iter().copied().collect(),
});

impl Symbol {
    pub fn new(text: &str) -> Symbol {
        let interner = &*INTERNER;
        if let Some(number) = interner.numbers.get(text) {
            return Symbol(*number);
        }
        let text: &'static str = Box::leak(text.into());
        Symbol(*interner.numbers.entry(text).or_insert_with(|| interner.texts.push(text) as u32))
    }

    pub fn as_str(self) -> &'static str {
        INTERNER.texts[self.0 as usize]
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
    BECOME "become" BOX "box" BREAK "break" CONST "const" CONTINUE "continue" CRATE "crate" DEFAULT "default" DO "do"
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
