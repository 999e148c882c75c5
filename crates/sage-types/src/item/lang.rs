//! The items of `core` that the language itself relies on.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, def_info, lang_item, members, query, std_item};
use sage_syntax::Symbol;

use crate::ty::{Head, Ty};

macro_rules! lang_items {
    (marked { $($field:ident $name:literal)* } parents { $($parent:ident $child:literal)* }
     members { $($member:ident $owner:ident $member_name:literal)* }) => {
        /// One that is missing, as when std's sources are, is a crate's root, of which nothing is ever concluded.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Lang {
            $(pub $field: DefId,)*
            $(pub $parent: DefId,)*
            $(pub $member: DefId,)*
        }

        fn find_all(db: &dyn Db, krate: CrateId) -> Lang {
            let missing = DefId::root(krate);
            $(let $field = lang_item(db, krate, $name).unwrap_or(missing);)*
            $(let $parent = lang_item(db, krate, $child).and_then(|it| def_info(db, it).parent).unwrap_or(missing);)*
            $(let $member = member_named(db, $owner, $member_name).unwrap_or(missing);)*
            Lang { $($field,)* $($parent,)* $($member,)* }
        }
    };
}

lang_items! {
    marked {
        sized "sized" copy "copy" unsize "unsize" coerce_unsized "coerce_unsized" deref "deref" index "index"
        deref_mut "deref_mut" index_mut "index_mut" drop "drop"
        manually_drop "manually_drop" phantom_data "phantom_data" unsafe_cell "unsafe_cell"
        call "fn" call_mut "fn_mut" call_once "fn_once"
        async_call "async_fn" async_call_mut "async_fn_mut" async_call_once "async_fn_once"
        future "future_trait" try_ "Try" iterator "iterator"
    }
    parents { into_future "into_future" into_iterator "into_iter" from_residual "from_residual" }
    members {
        deref_method deref "deref" index_method index "index" branch try_ "branch" poll future "poll"
        deref_mut_method deref_mut "deref_mut" index_mut_method index_mut "index_mut"
        call_mut_method call_mut "call_mut"
        from_residual_method from_residual "from_residual" into_future_method into_future "into_future"
        into_iter into_iterator "into_iter" next iterator "next"
        deref_target deref "Target" index_output index "Output" call_output call_once "Output"
        async_call_output async_call_once "Output" async_call_future async_call_once "CallOnceFuture"
        async_call_mut_future async_call_mut "CallRefFuture"
        future_output future "Output" into_future_output into_future "Output" into_future_future into_future "IntoFuture"
        iterator_item into_iterator "Item" iterator_type into_iterator "IntoIter"
        try_output try_ "Output" try_residual try_ "Residual"
    }
}

query! {
    pub fn lang(db, krate: CrateId) -> Lang {
        find_all(db, krate)
    }
}

/// A struct or an enum that is marked `#[lang = name]`, with these arguments.
pub(crate) fn lang_type(db: &dyn Db, krate: CrateId, name: &str, arguments: &[Ty]) -> Ty {
    lang_item(db, krate, name).map_or(Ty::UNKNOWN, |def| Ty::new(Head::Adt(def), arguments))
}

/// The `#[lang = "…"]` of a definition, or nothing.
pub fn lang_name(db: &dyn Db, def: DefId) -> &'static str {
    def_info(db, def).lang.map_or("", Symbol::as_str)
}

pub fn member_named(db: &dyn Db, owner: DefId, name: &str) -> Option<DefId> {
    if owner.is_root() {
        return None;
    }
    let name = Symbol::new(name);
    members(db, owner).list.iter().find(|member| member.name == name).map(|member| member.def)
}

query! {
    /// A trait of `core::fmt`, and its method.
    pub(crate) fn format_trait(db, krate: CrateId, name: Symbol) -> Option<(DefId, DefId)> {
        let trait_ = std_item(db, krate, &["core", "fmt", name.as_str()])?;
        Some((trait_, member_named(db, trait_, "fmt")?))
    }
}

query! {
    /// The trait of an operator, its method, and its `Output` if it has one.
    pub(crate) fn operator_trait(db, krate: CrateId, name: &'static str, method: &'static str) -> Option<(DefId, DefId, Option<DefId>)> {
        let trait_ = lang_item(db, krate, name)?;
        Some((trait_, member_named(db, trait_, method)?, member_named(db, trait_, "Output")))
    }
}
