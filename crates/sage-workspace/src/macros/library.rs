//! What a compiled proc-macro library is able to do, as far as its symbols tell.
//!
//! The linker drops every function that nothing calls, so a library without `std::env::var` reads no variable.

use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol};
use serde::{Deserialize, Serialize};

/// The functions of `std::env` that depend on variables.
const VARIABLE_READERS: [&str; 7] = ["var", "_var", "var_os", "vars", "vars_os", "temp_dir", "home_dir"];

/// What std's own backtrace printer, which every library holds, does not leave a symbol for.
const FILE_READERS: [&str; 21] = [
    "std::fs::File::open",
    "std::fs::OpenOptions::open",
    "std::fs::canonicalize",
    "std::fs::copy",
    "std::fs::exists",
    "std::fs::metadata",
    "std::fs::read",
    "std::fs::read_dir",
    "std::fs::read_link",
    "std::fs::read_to_string",
    "std::fs::symlink_metadata",
    "std::path::Path::canonicalize",
    "std::path::Path::exists",
    "std::path::Path::is_dir",
    "std::path::Path::is_file",
    "std::path::Path::is_symlink",
    "std::path::Path::metadata",
    "std::path::Path::read_dir",
    "std::path::Path::read_link",
    "std::path::Path::symlink_metadata",
    "std::path::Path::try_exists",
];

/// Their statics hold what they have found out about the processor and the compiler, and nothing of a call.
const RUNTIME_CRATES: [&str; 7] = ["std", "core", "alloc", "std_detect", "memchr", "proc_macro", "proc_macro2"];

/// Every library calls it, and an optimiser always inlines it.
const LEFT_BY_UNOPTIMISED_BUILDS: &str = "alloc::alloc::Global as core::alloc::Allocator::deallocate";

#[derive(Copy, Clone, Default, Serialize, Deserialize)]
pub(super) struct Abilities {
    /// It counts only where the macro cannot be watched doing so.
    pub reads_variables: bool,
    /// Whether it can get at variables without a call of `getenv` that the tracer would put down to it.
    pub lists_variables: bool,
    /// Or starts a program, or uses the network. It counts only where the macro cannot be watched doing so.
    pub reads_files: bool,
    /// Whether it has a static that one call could write and the next read.
    pub keeps_state: bool,
    pub positions: Positions,
}

/// Whether it asks where its tokens stand.
#[derive(Copy, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Positions {
    #[default]
    Unused,
    /// It calls only `Span::source_text`, which is allowed to give nothing, or it has no symbols.
    Wanted,
    Needed,
}

impl Abilities {
    const ALL: Abilities = Abilities {
        reads_variables: true,
        lists_variables: true,
        reads_files: true,
        keeps_state: true,
        positions: Positions::Wanted,
    };

    pub fn of(library: &Path) -> Abilities {
        let bytes = std::fs::read(library).unwrap_or_default();
        let Ok(file) = object::File::parse(&*bytes) else { return Abilities::ALL };
        Abilities { lists_variables: lists_variables(&file), ..from_symbols(&file).unwrap_or(Abilities::ALL) }
    }

    fn add_function(&mut self, path: &str) {
        let starts_programs = path.starts_with("std::process::Command::");
        self.reads_variables |=
            starts_programs || path.strip_prefix("std::env::").is_some_and(|name| VARIABLE_READERS.contains(&name));
        self.reads_files |= starts_programs || path.starts_with("std::net::") || FILE_READERS.contains(&path);
        self.positions = self.positions.max(match path.strip_prefix("proc_macro::Span::") {
            Some("line" | "column" | "file" | "local_file" | "byte_range") => Positions::Needed,
            Some("source_text") => Positions::Wanted,
            _ => Positions::Unused,
        });
    }
}

/// By its imports, which neither inlining nor stripping removes. Std needs `environ` only to list variables or to start
/// a program. A library that imports std's own functions may share them with the server.
fn lists_variables(file: &object::File<'_>) -> bool {
    let imports = file.dynamic_symbols().filter(|symbol| symbol.is_undefined());
    imports.filter_map(|symbol| symbol.name().ok()).any(|name| {
        matches!(name, "environ" | "_environ" | "__environ")
            || plain_path(name).is_some_and(|path| path.starts_with("std::"))
    })
}

/// None for a library that has been stripped.
fn from_symbols(file: &object::File<'_>) -> Option<Abilities> {
    let mut abilities = Abilities::default();
    let (mut has_private_symbols, mut is_optimised, mut links_var_os) = (false, true, false);
    for symbol in file.symbols() {
        let Some(path) = symbol.name().ok().and_then(plain_path) else { continue };
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        if section.is_some_and(|section| section.name().is_ok_and(is_writable)) {
            abilities.keeps_state |= !path.split("::").next().is_some_and(|krate| RUNTIME_CRATES.contains(&krate));
            continue;
        }
        abilities.add_function(&path);
        has_private_symbols |= path.starts_with("proc_macro::bridge::");
        is_optimised &= path != LEFT_BY_UNOPTIMISED_BUILDS;
        links_var_os |= path == "std::env::_var_os";
    }
    // Inlining leaves only the inner functions, which std itself calls too.
    if is_optimised {
        abilities.reads_files = true;
        abilities.reads_variables |= links_var_os;
    }
    has_private_symbols.then_some(abilities)
}

/// By the names of ELF and of Mach-O.
fn is_writable(section: &str) -> bool {
    matches!(section, ".data" | ".bss" | ".tdata" | ".tbss" | "__data" | "__bss" | "__common")
        || section.starts_with("__thread_")
}

/// `std::fs::File::open` for `<std::fs::File>::open::<&str>`. None for a symbol that is not Rust's.
fn plain_path(symbol: &str) -> Option<String> {
    let mut path = format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?);
    path.truncate(path.find("::<").unwrap_or(path.len()));
    path.retain(|character| !matches!(character, '<' | '>'));
    Some(path)
}
