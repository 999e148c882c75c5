//! The two ways to declare a query. Each notes what the query reads, which a bare `#[salsa::tracked]` would not.
//!
//! A query takes one definition, as in `fn fields(db, def)`, or any arguments that are `Copy`, each with its type.
//! It returns its value by reference, and calls itself as `self::name`.
//! `on_cycle` gives the value for where it needs itself, which only wrong code does.

use sage_ir::reads::{Read, Reads, Tag, trace};

#[doc(hidden)]
pub use crate::database::keys::{def_key, key};

/// The value of a [`query!`](crate::query). Its readers hold its reads, so they must run again when those change.
#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub struct Traced<T> {
    value: T,
    reads: Reads,
}

/// The value of a [`fact!`](crate::fact). Its readers hold only its key, so a change to its reads alone is no change.
#[derive(salsa::SalsaValue)]
pub struct Evaluated<T> {
    pub value: T,
    pub reads: Reads,
}

impl<T> Traced<T> {
    pub fn new(work: impl FnOnce() -> T) -> Traced<T> {
        let (value, reads) = trace(work);
        Traced { value, reads }
    }

    /// What led to the cycle is not known, so nothing may be taken to keep it.
    pub fn on_cycle(value: T) -> Traced<T> {
        Traced { value, reads: Reads::volatile() }
    }

    #[inline]
    pub fn read(&self) -> &T {
        self.reads.record();
        &self.value
    }
}

impl<T> Evaluated<T> {
    pub fn new(work: impl FnOnce() -> T) -> Evaluated<T> {
        let (value, reads) = trace(work);
        Evaluated { value, reads }
    }

    pub fn on_cycle(value: T) -> Evaluated<T> {
        Evaluated { value, reads: Reads::volatile() }
    }

    #[inline]
    pub fn read(&self, tag: Tag, key: salsa::Id) -> &T {
        if !self.reads.is_empty() {
            Read::new(tag, key).record();
        }
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Evaluated<T> {
    fn eq(&self, other: &Evaluated<T>) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Evaluated<T> {}

/// Declares a query whose readers depend on all that it has read. It suits a value that is large, or that has spans.
#[macro_export]
macro_rules! query {
    (@ [$($fallback:expr)?] $(#[$doc:meta])*
     $visibility:vis fn $name:ident<$lifetime:lifetime>($db:ident, $($key:tt)+) -> $value:ty $body:block
    ) => {
        $crate::keyed! {
            [$(#[$doc])* $visibility fn $name] $lifetime $db key ($($key)+) -> $value {
                $crate::memoised!(Traced $name $lifetime $db key ($($key)+) $value, $body, $($fallback)?);
                $name($db, key).read()
            }
        }
    };
    (@ [$($fallback:expr)?] $(#[$doc:meta])*
     $visibility:vis fn $name:ident($db:ident, $($key:tt)+) -> $value:ty $body:block
    ) => {
        $crate::query! { @ [$($fallback)?] $(#[$doc])* $visibility fn $name<'db>($db, $($key)+) -> $value $body }
    };
    (on_cycle = $fallback:expr; $($function:tt)+) => { $crate::query! { @ [$fallback] $($function)+ } };
    ($($function:tt)+) => { $crate::query! { @ [] $($function)+ } };
}

/// Declares a [fact](crate::fact): a query whose readers depend on its value alone.
///
/// `about` gives its description, and `fingerprint` a function for a value that serde should not hash.
#[macro_export]
macro_rules! fact {
    (@ ($phrase:literal $(, $named:expr)*) $fingerprint:path, [$($fallback:expr)?]
     $(#[$doc:meta])* $visibility:vis fn $name:ident<$lifetime:lifetime>($db:ident, $($key:tt)+) -> $value:ty $body:block
    ) => {
        $crate::keyed! {
            [$(#[$doc])* $visibility fn $name] $lifetime $db key ($($key)+) -> $value {
                const TAG: sage_ir::reads::Tag = sage_ir::reads::Tag::of(stringify!($name));
                $crate::memoised!(Evaluated $name $lifetime $db key ($($key)+) $value, $body, $($fallback)?);
                $crate::inventory::submit!($crate::fact::FactKind {
                    tag: TAG,
                    key: |$db, id| {
                        let key = <Key<'_> as salsa::plumbing::FromId>::from_id(id);
                        $crate::fact::to_bytes(&$crate::arguments!(of key $db $($key)+))
                    },
                    id: |$db, bytes| {
                        let $crate::arguments!(names $($key)+): $crate::arguments!(types $($key)+) =
                            $crate::fact::from_bytes(bytes)?;
                        Some(salsa::plumbing::AsId::as_id(&$crate::arguments!(key $db $($key)+)))
                    },
                    evaluate: |$db, id| {
                        let fact = $name($db, <Key<'_> as salsa::plumbing::FromId>::from_id(id));
                        ($fingerprint($db, &fact.value), fact.reads.clone())
                    },
                    #[allow(unused_variables)]
                    describe: |$db, bytes| {
                        let $crate::arguments!(names $($key)+): $crate::arguments!(types $($key)+) =
                            $crate::fact::from_bytes(bytes)?;
                        Some(std::fmt::format(format_args!($phrase $(, $crate::fact::Describe::describe(&$named, $db))*)))
                    },
                });
                $name($db, key).read(TAG, salsa::plumbing::AsId::as_id(&key))
            }
        }
    };
    (@ $about:tt $fingerprint:path, [$($fallback:expr)?]
     $(#[$doc:meta])* $visibility:vis fn $name:ident($db:ident, $($key:tt)+) -> $value:ty $body:block
    ) => {
        $crate::fact! {
            @ $about $fingerprint, [$($fallback)?]
            $(#[$doc])* $visibility fn $name<'db>($db, $($key)+) -> $value $body
        }
    };
    (about $about:tt; fingerprint = $fingerprint:path; $($function:tt)+) => {
        $crate::fact! { @ $about $fingerprint, [] $($function)+ }
    };
    (about $about:tt; on_cycle = $fallback:expr; $($function:tt)+) => {
        $crate::fact! { @ $about $crate::fact::serialised, [$fallback] $($function)+ }
    };
    (about $about:tt; $($function:tt)+) => { $crate::fact! { @ $about $crate::fact::serialised, [] $($function)+ } };
}

/// The function that callers see. It interns its arguments as a `Key`, under the name `$key`.
#[doc(hidden)]
#[macro_export]
macro_rules! keyed {
    ([$($head:tt)+] $lifetime:lifetime $db:ident $key:ident ($def:ident) -> $value:ty { $($body:tt)+ }) => {
        #[allow(clippy::needless_lifetimes)]
        $($head)+<$lifetime>($db: &$lifetime dyn $crate::Db, $def: sage_ir::id::DefId) -> &$lifetime $value {
            use $crate::DefKey as Key;
            let $key: Key<'_> = $crate::query::def_key($db, $def);
            $($body)+
        }
    };
    ([$($head:tt)+] $lifetime:lifetime $db:ident $key:ident ($($name:ident: $type:ty),+) -> $value:ty { $($body:tt)+ }) => {
        #[allow(clippy::needless_lifetimes)]
        $($head)+<$lifetime>($db: &$lifetime dyn $crate::Db, $($name: $type),+) -> &$lifetime $value {
            #[salsa::interned(revisions = usize::MAX)]
            struct Key<$lifetime> {
                $(#[returns(copy)] $name: $type),+
            }
            const KIND: sage_ir::reads::Tag = sage_ir::reads::Tag::of(concat!(module_path!(), stringify!($($head)+)));
            let is_it = |key: Key<$lifetime>| $(key.$name($db) == $name)&&+;
            let $key = $crate::query::key($db, KIND, ($($name,)+), is_it, || Key::new($db, $($name),+));
            $($body)+
        }
    };
}

/// The salsa query behind it.
#[doc(hidden)]
#[macro_export]
macro_rules! memoised {
    ($memo:ident $name:ident $lifetime:lifetime $db:ident $key:ident $arguments:tt $value:ty, $body:block,) => {
        $crate::memoised!(@ [] $memo $name $lifetime $db $key $arguments $value, $body);
    };
    ($memo:ident $name:ident $lifetime:lifetime $db:ident $key:ident $arguments:tt $value:ty, $body:block, $fallback:expr) => {
        fn on_cycle<$lifetime>(_: &$lifetime dyn $crate::Db, _: salsa::Id, _: Key<$lifetime>) -> $crate::query::$memo<$value> {
            $crate::query::$memo::on_cycle($fallback)
        }
        $crate::memoised!(@ [cycle_result = on_cycle] $memo $name $lifetime $db $key $arguments $value, $body);
    };
    (@ [$($option:tt)*] $memo:ident $name:ident $lifetime:lifetime $db:ident $key:ident ($($arguments:tt)+) $value:ty, $body:block) => {
        #[salsa::tracked(returns(ref), $($option)*)]
        fn $name<$lifetime>($db: &$lifetime dyn $crate::Db, $key: Key<$lifetime>) -> $crate::query::$memo<$value> {
            $db.note_execution(stringify!($name), salsa::plumbing::AsId::as_id(&$key));
            let $crate::arguments!(names $($arguments)+) = $crate::arguments!(of $key $db $($arguments)+);
            $crate::query::$memo::new(|| -> $value { $body })
        }
    };
}

/// A query's arguments as a tuple: of names, of types, out of a key, or put into one.
#[doc(hidden)]
#[macro_export]
macro_rules! arguments {
    (names $($name:ident $(: $type:ty)?),+) => { ($($name,)+) };
    (types $def:ident) => { (sage_ir::id::DefId,) };
    (types $($name:ident: $type:ty),+) => { ($($type,)+) };
    (of $key:ident $db:ident $def:ident) => { ($key.id($db),) };
    (of $key:ident $db:ident $($name:ident: $type:ty),+) => { ($($key.$name($db),)+) };
    (key $db:ident $($name:ident $(: $type:ty)?),+) => { Key::new($db, $($name),+) };
}
