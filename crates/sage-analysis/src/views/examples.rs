//! A view in which the examples that spell some names are crates.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::{CrateId, hash_bytes, mix};
use sage_syntax::Symbol;

use super::{HOME, View, ViewId, Views};
use crate::answer::Outcome;
use crate::context::Context;
use crate::docs::crates::{ExampleCrates, program};
use crate::docs::markdown::{Expectation, examples};
use crate::docs::{doc_blocks, may_include_docs};
use crate::lexed::has_any_word;
use crate::lines::Lines;
use crate::traced::{Spot, TracedText};

pub(crate) struct ExampleFile {
    pub file: Arc<Path>,
    pub text: TracedText,
    /// Where its block starts on disk.
    pub anchor: Spot,
    /// The Rust file whose docs have it, or include it.
    pub source: Arc<Path>,
    pub library: CrateId,
    /// Whether `cargo test` fails unless it compiles.
    pub must_compile: bool,
}

impl Views<'_> {
    /// Of the examples in the docs of these files. None if there is none that spells a name.
    pub(super) fn of_examples(&mut self, files: &BTreeSet<PathBuf>, names: &[Symbol]) -> Outcome<Option<ViewId>> {
        let (found, variation) = self.run(HOME, |context| {
            let (mut found, mut crates) = (Vec::new(), ExampleCrates::new(context.workspace, "to edit"));
            for file in files_with_docs_about(context, files, names) {
                add_examples(context, file, names, &mut crates, &mut found);
            }
            Ok((found, crates.variation))
        })?;
        let has_them = |id: &ViewId| self[*id].examples.iter().map(|it| &it.file).eq(found.iter().map(|it| &it.file));
        if let Some(known) = self.ids().find(has_them) {
            return Ok(Some(known).filter(|_| !found.is_empty()));
        }
        let crates = variation.crates.keys().copied().collect();
        let view = View::new(Some(self.home.twin(variation)), self.next_id(), crates);
        self.add(View { examples: Arc::new(found), ..view }).map(Some)
    }
}

/// Those whose docs may spell a name: they do so themselves, or include another file.
pub(crate) fn files_with_docs_about<'f>(
    context: Context<'_>,
    files: &'f BTreeSet<PathBuf>,
    names: &[Symbol],
) -> Vec<&'f PathBuf> {
    let may_spell = |file: &&PathBuf| {
        let text = Lines::of(context.db, context.db.file(file)).text;
        has_any_word(text, names) || may_include_docs(text)
    };
    files.iter().filter(may_spell).collect()
}

fn add_examples(
    context: Context<'_>,
    file: &Path,
    names: &[Symbol],
    crates: &mut ExampleCrates<'_>,
    found: &mut Vec<ExampleFile>,
) {
    let Some(library) = library_beside(context, file) else { return };
    let is_tested = context.workspace.tested_crates().contains(&library.id)
        && library.root_file.parent().is_some_and(|folder| file.starts_with(folder));
    let blocks = doc_blocks(context, context.db.file(file));
    for block in blocks.iter().filter(|block| has_any_word(block.markdown.as_str(), names)) {
        for example in examples(&block.markdown).into_iter().filter(|it| has_any_word(it.code.as_str(), names)) {
            let Some(anchor) = example.anchor else { continue };
            let text = program(&example.code, library, example.edition);
            let id = mix(hash_bytes(anchor.file.as_os_str().as_encoded_bytes()), anchor.offset.into());
            let (_, path) = crates.add(library, id, text.as_str(), example.edition);
            let must_compile = is_tested && block.is_whole && example.expectation == Expectation::Compiles;
            found.push(ExampleFile {
                file: path,
                text,
                anchor,
                source: file.into(),
                library: library.id,
                must_compile,
            });
        }
    }
}

/// That of the package that the file is in.
fn library_beside<'db>(context: Context<'db>, file: &Path) -> Option<&'db Crate> {
    let folder = context.workspace.package_folder(file)?;
    let is_library =
        |krate: &&Crate| matches!(krate.kind, TargetKind::Library | TargetKind::ProcMacro) && !krate.is_test;
    context.members().chain(context.crates()).filter(is_library).find(|krate| krate.folder == folder)
}
