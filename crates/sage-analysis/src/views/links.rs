//! The links in docs that lead to the subject of a survey.

use sage_resolve::FileRange;

use super::examples::files_with_docs_about;
use super::survey::Survey;
use super::{HOME, ViewId, Views};
use crate::answer::Outcome;
use crate::context::Context;
use crate::docs::markdown::Word;
use crate::names::entity::Entity;
use crate::names::links::{LinkedDocs, follow};
use crate::names::position::module_in;
use crate::traced::Spot;

/// Each word of a link's path or label that names the subject, with its length.
type Words = Vec<(Spot, u32)>;

impl Survey {
    /// The docs of an inactive item are read in a view that has it.
    pub fn links(&self, views: &mut Views<'_>) -> Outcome<Words> {
        let sought = &self.sought;
        if !matches!(sought.subject.entity, Entity::Def(_) | Entity::Field { .. }) {
            return Ok(Vec::new());
        }
        let items: Vec<Spot> = views.run(HOME, |context| {
            let mut items = Vec::new();
            for path in files_with_docs_about(context, &sought.corpus.files, &[sought.name]) {
                let spells =
                    |docs: &&LinkedDocs| docs.links.iter().flat_map(|it| &it.path).any(|it| it.name == sought.name);
                let docs = LinkedDocs::in_file(context, context.db.file(path));
                items.extend(
                    docs.iter().filter(spells).map(|it| Spot { file: path.as_path().into(), offset: it.block.start }),
                );
            }
            Ok(items)
        })?;
        let mut words = Vec::new();
        for in_file in items.chunk_by(|first, second| first.file == second.file) {
            let mut placed: Vec<(ViewId, u32)> = Vec::new();
            for item in in_file {
                placed.push((views.turning_on(HOME, item)?.unwrap_or(HOME), item.offset));
            }
            placed.sort();
            for in_view in placed.chunk_by(|first, second| first.0 == second.0) {
                let starts: Vec<u32> = in_view.iter().map(|(_, start)| *start).collect();
                words.extend(views.run(in_view[0].0, |context| Ok(self.links_at(context, &in_file[0], &starts)))?);
            }
        }
        Ok(words)
    }

    /// In the docs that start at these bytes of a file.
    fn links_at(&self, context: Context<'_>, file: &Spot, starts: &[u32]) -> Words {
        let (db, mut words) = (context.db, Vec::new());
        let FileRange { file, .. } = file.range(db, 0);
        let Ok(module) = module_in(context, file) else { return words };
        for docs in LinkedDocs::in_file(context, file).iter().filter(|docs| starts.contains(&docs.block.start)) {
            let scopes = docs.scopes(context, module.krate);
            for link in &docs.links {
                for (at, word) in link.path.iter().enumerate().filter(|(_, word)| word.name == self.sought.name) {
                    if !follow(context, &scopes, &link.path[..=at]).iter().any(|it| self.sought.subject.is(db, *it)) {
                        continue;
                    }
                    let labels = link.labels.iter().filter_map(|label| label.iter().nth_back(link.path.len() - at - 1));
                    let alike = labels.filter(|other: &&Word| other.name == word.name);
                    words.extend([word].into_iter().chain(alike).filter_map(|word| docs.place(word)));
                }
            }
        }
        words
    }
}
