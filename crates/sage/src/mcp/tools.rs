//! The tools, and the command line that each call stands for.

use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Map, Value, json};

use super::parameters::Shape::{Kinds, Number, OneOf, Switch, Text, Texts};
use super::parameters::{Given, Parameter, optional, required};

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    parameters: &'static [Parameter],
    pub spell: fn(&Given) -> Spelling,
}

/// A command with its fixed flags, the arguments that are flags of the same name, and those that are its operands.
/// An argument that means nothing to the command is left out.
type Spelling = (&'static [&'static str], &'static [&'static str], &'static [&'static str]);

const TARGETS: Parameter = required(
    "targets",
    Texts,
    "Each is any ending of a path (`Db::get`, `Frame::Display::fmt`), a word or operator on a line (`src/db.rs:126:lock`), \
     the item around a line (`src/db.rs:126`), or a place (`src/db.rs:126:39`).",
);
const REVISION: Parameter = optional("revision", Text, "A git revision. Default: HEAD.");
const FULL: Parameter = optional("full", Switch, "Do not cut docs to their first paragraph.");

const LINE_NUMBERS: Parameter = optional("line_numbers", Switch, "Number the lines of source.");

const FILES: Parameter = optional("files", Texts, "Only these files. Default: what `cargo check` would compile.");
const PACKAGES: Parameter = optional("packages", Texts, "As cargo's `-p`.");
const ALL_TARGETS: Parameter = optional("all_targets", Switch, "Tests, examples and benchmarks too.");
const SYMBOL: Parameter =
    required("symbol", Text, "A path (`Db::get`) or a word on a line (`src/db.rs:126:lock`), with one meaning.");
const SYMBOLS: Parameter = required("symbols", Texts, "Paths (`db::Entry`) or words on lines, each with one meaning.");
const WRITE: Parameter =
    optional("write", Switch, "Change the files, all or none. Among git worktrees it needs `workspace`.");
const SKIP: Parameter = optional("uncertain", OneOf(&["skip"]), "Go on despite uncertain matches.");

const COMMON: [Parameter; 8] = [
    optional("workspace", Text, "The folder of the package or worktree. Default: where the server started."),
    optional("features", Texts, "Cargo features to turn on."),
    optional("all_features", Switch, "As in cargo."),
    optional("no_default_features", Switch, "As in cargo."),
    optional("target", Text, "A target triple, to analyse for another platform."),
    optional("offset", Number, "Where to go on in an answer that was cut."),
    optional("limit", Number, "Lines in one answer. Default 80."),
    optional("all_fields", Switch, "Give addresses that outlive edits, and JSON objects. Much longer."),
];

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "map",
        description: "Start here in Rust code that you do not know: the workspace's packages and their dependencies, \
            or the modules in a folder, each with its size, its main items and its first line of docs.",
        parameters: &[
            optional("path", Text, "A folder, a package or a module. Default: the workspace."),
            optional("full", Switch, "Do not cut lists of names short."),
        ],
        spell: |_| (&["map"], &["full"], &["path"]),
    },
    Tool {
        name: "definition",
        description: "Where a Rust name is defined, through imports, macros, method calls, operators, dependencies and std.",
        parameters: &[TARGETS],
        spell: |_| (&["def"], &[], &["targets"]),
    },
    Tool {
        name: "hover",
        description: "What a Rust name is: its kind, path, signature or inferred type, and docs.",
        parameters: &[TARGETS, FULL],
        spell: |_| (&["hover"], &["full"], &["targets"]),
    },
    Tool {
        name: "show",
        description: "Read Rust code by item instead of by file, in the workspace, a dependency or std.",
        parameters: &[
            TARGETS,
            optional(
                "view",
                OneOf(&["source", "members", "outline", "expansion", "full_expansion"]),
                "source (default): the item's text. members: a type's fields, methods and impls, or a module's \
                 exports. outline: the items of the files given as targets. expansion: what a macro call, derive or \
                 attribute generates; full_expansion: recursively.",
            ),
            optional("filter", Text, "Only the members whose name, or whose trait's, holds this."),
            LINE_NUMBERS,
            FULL,
        ],
        spell: |given| match (given.text("view"), given.text("filter")) {
            (Some("members"), _) | (None, Some(_)) => (&["show", "--members"], &["full", "filter"], &["targets"]),
            (Some("outline"), _) => (&["outline"], &[], &["targets"]),
            (Some("expansion"), _) => (&["expand"], &[], &["targets"]),
            (Some("full_expansion"), _) => (&["expand", "--all"], &[], &["targets"]),
            _ => (&["show"], &["full", "line_numbers"], &["targets"]),
        },
    },
    Tool {
        name: "references",
        description: "What uses, implements or calls a Rust item across the workspace, macro output included. \
            Matches that could not be confirmed, as in inactive code, are listed apart as uncertain.",
        parameters: &[
            TARGETS,
            optional("relation", OneOf(&["uses", "implementations", "callers", "callees"]), "Default: uses."),
            optional(
                "kind",
                OneOf(&["call", "construct", "match", "write", "import", "read"]),
                "For uses, only those of this kind.",
            ),
            optional("depth", Number, "For callers and callees, the levels of the tree. Default 1."),
            optional("source", Switch, "For callers and callees, add the source of each: one call reads a feature."),
            LINE_NUMBERS,
            optional("deps", Switch, "For implementations, look in every dependency too."),
        ],
        spell: |given| match given.text("relation") {
            Some("implementations") => (&["impls"], &["deps"], &["targets"]),
            Some("callers") => (&["callers"], &["depth", "source", "line_numbers"], &["targets"]),
            Some("callees") => (&["callees"], &["depth", "source", "line_numbers"], &["targets"]),
            _ => (&["refs"], &["kind"], &["targets"]),
        },
    },
    Tool {
        name: "search",
        description: "Find Rust items by fuzzy name, by words of their docs, or by text in their strings, such as an error message.",
        parameters: &[
            required("query", Text, "Letters of a name, in order, or words; `a::b` wants `a` in the path too."),
            optional("kind", Kinds, "Only items of these kinds."),
            optional("crate", Texts, "Only in these crates, be they members or dependencies."),
            optional("deps", Switch, "Add the public items of direct dependencies and std."),
        ],
        spell: |_| (&["search"], &["deps", "kind", "crate"], &["query"]),
    },
    Tool {
        name: "rename",
        description: "Rename a Rust item, field or variable everywhere. It gives the diff and changes nothing, unless \
            `write` is true. A name that would collide or capture is refused with the reason.",
        parameters: &[
            SYMBOL,
            required("name", Text, "The new name."),
            WRITE,
            optional(
                "uncertain",
                OneOf(&["include", "skip"]),
                "What to do with uncertain matches. Default: write nothing.",
            ),
        ],
        spell: |_| (&["rename"], &["uncertain"], &["symbol", "name"]),
    },
    Tool {
        name: "move",
        description: "Move Rust items, with their docs and impls, to another module or crate. Paths, imports and \
            visibility are mended, and the result is checked first. It gives the diff, unless `write` is true.",
        parameters: &[
            SYMBOLS,
            required("module", Text, "A path (`crate::store`) or a file. It may be new."),
            WRITE,
            SKIP,
        ],
        spell: |_| (&["move"], &["uncertain"], &["symbols", "module"]),
    },
    Tool {
        name: "signature",
        description: "Add, remove and reorder a Rust function's parameters, in its trait, its impls and every call. \
            The result is checked first. It gives the diff, unless `write` is true.",
        parameters: &[
            SYMBOL,
            optional("add", Texts, "Each is `NAME: TYPE = VALUE`, with the value that calls get."),
            optional("remove", Texts, "Names of parameters."),
            optional("order", Texts, "The parameters that come first."),
            WRITE,
            SKIP,
        ],
        spell: |_| (&["signature"], &["add", "remove", "order", "uncertain"], &["symbol"]),
    },
    Tool {
        name: "delete",
        description: "Delete Rust items that nothing uses, with the imports that they leave unused, or list the uses \
            that are left. It gives the diff, unless `write` is true.",
        parameters: &[SYMBOLS, optional("cascade", Switch, "Also delete what only they used."), WRITE, SKIP],
        spell: |_| (&["delete"], &["cascade", "uncertain"], &["symbols"]),
    },
    Tool {
        name: "fix",
        description: "Mend what is certain in Rust code: a missing import, the path of an item that has moved, a missing \
            `mut` or `move`, unused imports. It gives the diff; with `write`, what is still wrong afterwards.",
        parameters: &[FILES, PACKAGES, ALL_TARGETS, WRITE],
        spell: |_| (&["check", "--fix"], &[], &["files"]),
    },
    Tool {
        name: "check",
        description: "The errors and then the warnings in Rust code, with rustc's codes, far sooner than `cargo check`. \
            It lists what it could not check. It leaves out some rare errors and lints, so run cargo before you finish.",
        parameters: &[
            FILES,
            PACKAGES,
            ALL_TARGETS,
            optional("since", Text, "A git revision: only the errors and warnings that it did not have."),
            optional("no_warnings", Switch, "Leave out warnings."),
        ],
        spell: |_| (&["check"], &["since", "no_warnings"], &["files"]),
    },
    Tool {
        name: "unused",
        description: "The Rust items that nothing in the whole workspace reaches, public ones too, and the dependencies \
            that nothing names. What only tests use, and the public API of published crates, are listed apart.",
        parameters: &[optional("members", Texts, "Only what these packages have. Default: all.")],
        spell: |_| (&["unused"], &[], &["members"]),
    },
    Tool {
        name: "diff",
        description: "What has changed in meaning in Rust code since a git revision, item by item. Formatting, comments \
            and moves are no change, and what touches the public API is marked.",
        parameters: &[REVISION, optional("moved", Switch, "List the items that only moved too.")],
        spell: |_| (&["diff"], &["moved"], &["revision"]),
    },
    Tool {
        name: "tests",
        description: "The Rust tests that can reach what has changed since a git revision, or else the targets given, \
            and the cargo commands that run just those. It runs nothing.",
        parameters: &[
            REVISION,
            optional("targets", Texts, "Items, as for the other tools, in place of a revision."),
            optional("nextest", Switch, "Give `cargo nextest` commands."),
        ],
        spell: |given| {
            if given.texts("targets").is_empty() {
                (&["affected"], &["nextest"], &["revision"])
            } else {
                (&["tests"], &["nextest"], &["targets"])
            }
        },
    },
];

impl Tool {
    /// Any tool may run a build script or have cargo write a lock file, unless `touches_nothing`.
    pub fn describe(&self, touches_nothing: bool) -> rmcp::model::Tool {
        let all = self.all_parameters();
        let properties: Map<_, _> = all.iter().map(|each| (each.name.to_owned(), each.schema())).collect();
        let required: Value = all.iter().filter(|each| each.is_required).map(|each| each.name).collect();
        let schema = [("type", json!("object")), ("properties", properties.into()), ("required", required)];
        let schema: JsonObject = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let edits = all.iter().any(|each| each.name == "write");
        let marks = ToolAnnotations::new().read_only(touches_nothing && !edits).destructive(edits).idempotent(!edits);
        rmcp::model::Tool::new(self.name, self.description, schema).annotate(marks.open_world(false))
    }

    pub fn all_parameters(&self) -> Vec<&Parameter> {
        self.parameters.iter().chain(&COMMON).collect()
    }
}
