//! Examples as the crates that rustdoc would make of them, in files that are on no disk.

use std::path::Path;
use std::sync::Arc;

use sage_ir::attribute::split_attributes;
use sage_ir::graph::{Crate, Dependency, TargetKind};
use sage_ir::id::{CrateId, hash_text, mix};
use sage_ir::item::{ItemKind, scan};
use sage_ir::lint::LintFlags;
use sage_syntax::{Edition, Symbol, Token, lex, sym};
use sage_workspace::{Variation, Workspace};

use crate::traced::TracedText;

/// Below a package's folder.
const FOLDER: &str = ".examples in docs";

/// What a workspace must have added, for some examples to be analysed in it.
pub(crate) struct ExampleCrates<'a> {
    workspace: &'a Workspace,
    /// Sets of examples that are stored apart have different purposes.
    purpose: &'a str,
    pub variation: Variation,
}

impl<'a> ExampleCrates<'a> {
    pub fn new(workspace: &'a Workspace, purpose: &'a str) -> ExampleCrates<'a> {
        ExampleCrates { workspace, purpose, variation: Variation::default() }
    }

    /// Gives the example's crate and file. `id` tells it from the library's other examples.
    ///
    /// Most are modules of one crate, which is far cheaper to store. One that speaks of its crate gets one of its own.
    pub fn add(&mut self, library: &Crate, id: u64, program: &str, edition: Option<Edition>) -> (CrateId, Arc<Path>) {
        let edition = edition.unwrap_or(library.edition);
        let speaks_of_crate = || lex(program, edition).tokens.iter().any(|token| token.is_word(sym::CRATE));
        let is_alone = edition != library.edition || edition == Edition::E2015 || speaks_of_crate();
        let name = if is_alone { format!("example_{id:x}") } else { "examples".to_owned() };
        let root_file = library.folder.join(FOLDER).join(&name).join("main.rs");
        let seed = mix(mix(library.id.0.into(), hash_text(self.purpose)), hash_text(&name));
        let krate = CrateId(seed as u32);
        if !self.variation.crates.contains_key(&krate) {
            let made = Crate {
                id: krate,
                name: Symbol::new(&name),
                target: name,
                kind: TargetKind::Example,
                edition,
                root_file: root_file.clone(),
                dependencies: self.dependencies(library),
                has_build_script: false,
                lints: LintFlags::silenced(),
                ..library.clone()
            };
            self.variation.crates.insert(krate, made);
        }
        let file = if is_alone { root_file.clone() } else { root_file.with_file_name(format!("example_{id:x}.rs")) };
        let is_new = self.variation.files.insert(file.clone(), program.to_owned()).is_none();
        if is_new && !is_alone {
            *self.variation.files.entry(root_file).or_default() += &format!("mod example_{id:x};\n");
        }
        (krate, file.into())
    }

    /// The library, and all that its tests have.
    fn dependencies(&self, library: &Crate) -> Vec<Dependency> {
        let mut members = self.workspace.member_crates().iter().map(|id| &self.workspace.graph()[*id]);
        let tested = members.find(|krate| krate.is_test && krate.root_file == library.root_file).unwrap_or(library);
        let mut all = vec![Dependency { name: library.name, krate: library.id, in_prelude: true }];
        all.extend(tested.dependencies.iter().filter(|dependency| dependency.name != library.name));
        all.sort_by_key(|dependency| dependency.name);
        all
    }
}

/// The example as a whole file: in a `fn main` unless it has one, with what only a crate's root can have left outside.
pub(crate) fn program(code: &TracedText, library: &Crate, edition: Option<Edition>) -> TracedText {
    let edition = edition.unwrap_or(library.edition);
    let tokens = lex(code.as_str(), edition).tokens;
    let (attributes, rest) = split_attributes(&tokens, true);
    let crates: Vec<_> = scan(rest).take_while(|item| item.kind == ItemKind::ExternCrate).collect();
    let outside = crates.last().map_or(attributes, |item| item.tokens).last().map_or(0, Token::end);
    let mut text = TracedText::default();
    text.push_copy(code, 0..outside);
    if edition == Edition::E2015 && !crates.iter().flat_map(|it| it.tokens).any(|it| it.is_word(library.name)) {
        text.push_new(&format!("\nextern crate {};\n", library.name));
    }
    let has_main = scan(rest).any(|item| item.kind == ItemKind::Function && item.name().as_str() == "main");
    if !has_main {
        let returns_result = code.as_str().trim_end().ends_with("(())");
        text.push_new(if returns_result { "\nfn main() -> Result<(), impl Sized> {\n" } else { "\nfn main() {\n" });
    }
    text.push_copy(code, outside..code.end());
    text.push_new(if has_main { "" } else { "\n}\n" });
    text
}
