//! The table of an editable crate's impls, put together from stored results about each of its module files.

use std::sync::Arc;

use sage_index::{IndexFile, IndexWriter, Key};
use sage_ir::id::DefId;
use sage_resolve::{Db, ImplSummary};
use sage_types::{PlacedImpls, placed_impls, write_impl_summary};

use crate::files::Generation;
use crate::results::{Purpose, ResultKind, Results};
use crate::stores::LiveCrate;

const OF_FILE: ResultKind<PlacedImpls> = ResultKind::naming_defs("impls of a file");
/// The key of the table's file.
const TABLE: ResultKind<Key> = ResultKind::new("table of impls");

/// The last table, with its key and the last generation in which it was found to hold.
#[derive(Default)]
pub(crate) struct ImplSlot(Option<(Generation, Key, Arc<ImplSummary>)>);

impl LiveCrate<'_> {
    pub fn impl_summary(self) -> Option<Arc<ImplSummary>> {
        let (mut slot, now) = (self.slots.impls.lock(), self.stores.files.generation());
        if let Some((_, _, table)) = slot.0.as_ref().filter(|(generation, ..)| *generation == now) {
            return Some(table.clone());
        }
        let (results, mut written) = (Results::new(self.stores, Purpose::Impls), None);
        let key = results.get(self.db, TABLE, DefId::root(self.krate.id), || {
            let bytes = written.insert(self.write_table(&results));
            self.stores.store.hasher("impls").with(&Key::of(bytes)).finish()
        });
        let known = slot.0.take().filter(|(_, known, _)| *known == key).map(|(.., table)| table);
        let table = known.or_else(|| {
            let file = self.results().file(key).or_else(|| {
                let bytes = written.unwrap_or_else(|| self.write_table(&results));
                if self.stores.are_healthy() {
                    self.results().put_file(key, bytes)
                } else {
                    IndexFile::from_bytes(bytes)
                }
            });
            ImplSummary::new(self.stores.watched(file?)).map(Arc::new)
        });
        results.keep(self.db);
        slot.0 = table.clone().map(|table| (now, key, table));
        table
    }

    fn write_table(self, results: &Results<'_>) -> Vec<u8> {
        let (db, mut writer) = (self.db, IndexWriter::default());
        let modules = db.summary(self.krate.id).map_or(&[][..], |summary| summary.module_files(db, self.krate.id));
        let files: Vec<PlacedImpls> =
            modules.iter().map(|&module| results.get(db, OF_FILE, module, || placed_impls(db, module))).collect();
        write_impl_summary(db, &files, &mut writer);
        writer.finish()
    }
}
