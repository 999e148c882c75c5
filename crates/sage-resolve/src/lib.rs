//! Internal to Sage: modules, cfg, macro expansion, imports, scopes and resolved bodies.
//!
//! This crate knows nothing of types.

mod authors;
mod body;
mod collect;
mod database;
mod def;
mod doubt;
pub mod fact;
mod facts;
mod homes;
mod impls;
mod index;
mod input;
mod items;
mod lookup;
mod macros;
mod map;
mod position;
#[doc(hidden)]
pub mod query;
mod resolved;
mod structure;
mod summary;
pub mod testing;

pub use authors::{Author, Authors, place_in_code};
pub use body::{
    NameUses, attribute_values, generic_names, has_code, matched_rules, name_uses, nearest, out_of_scope_calls,
    path_imports, resolved_body, resolved_signature, scope_of,
};
pub use collect::recursion_limit;
pub use database::{Database, Db, DefKey, Execution, IndexPart, IndexProvider};
pub use def::*;
pub use facts::{
    ancestors, crate_cfg, crate_defs, def_info, defs_of_module_files, enclosing_scope, is_named_in, lang_item, members,
    module_of, problems, script_cfg, script_check_cfg,
};
pub use homes::StoredHomes;
pub use impls::{body_impls, crate_impls, derived_impl, has_unlisted_impl, module_file_impls};
pub use index::{stored_place, write_index};
pub use input::Input;
#[doc(hidden)]
pub use inventory;
pub use items::{
    bare_preamble_of, foreign_abi, generating_macros, header_of, holder_of, item_of, path_holding, preamble_of,
};
pub use lookup::{
    Binding, ImportKey, Lookup, PublicEntry, ScopeTraits, TraitGroup, clashing_names, exported_by, exported_macros,
    hides_trait, implied_crate, importable_in, imports_from, imports_in, imports_of_trait, inactive_entries,
    is_importable, is_visible, lookup_in, lookup_lexical, module_entries, modules_below, nameable_crates,
    nameable_modules, namespace_of, offered_traits, path_to, possible_names, public_entries, public_path,
    resolve_visibility, scope_traits, scopes_outwards, spell_path, std_item, traits_declared_in, traits_in_scope,
    traits_of_group, widest_globbed,
};
pub use macros::{is_helper_of, malformed_rules};
pub use map::{Problem, join, relative};
pub use position::{
    FileRange, Located, Step, Written, call_output, coordinate_at, coordinate_value, docs, fully_expanded,
    has_unread_docs, is_coordinate, item_span, locate, name_span, node_span, source_text, written,
};
pub use resolved::*;
pub use sage_ir::nodes::{Node, file_nodes};
pub use sage_ir::source::{Expansion, SourceFile};
pub use sage_ir::span::{AbsoluteSpan, ParseSource};
pub use structure::{
    block_defs, crate_files, crate_loaders, derived_impls, file_defs, file_inside_body, inactive_condition,
    inactive_file, loaded_defs, loaders, nested_defs, outer_defs, proc_macro_for, scope_defs,
};
pub use summary::{ImplShard, ImplSummary, Summary, write_patch, write_summary};
