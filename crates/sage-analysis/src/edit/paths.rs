//! Leads a written path another way, in code or in an import.

use sage_resolve::Db;

use super::draft::{Draft, Layer, Part};
use crate::lexed::Lexed;
use crate::traced::Spot;

impl Draft {
    /// Puts `prefix` in the place of all that comes before a segment. It is empty, or a path without a `::` at its end.
    pub fn reroute(&mut self, db: &dyn Db, lexed: &Lexed, segment: usize, prefix: &str) {
        let (start, name) = (lexed.path_start(segment), lexed.tokens[segment].start);
        let spot = Spot { file: lexed.file.path(db).into(), offset: lexed.tokens[start].start };
        if lexed.import_list_around(start).is_some() {
            return self.imports.reroute(&spot.at(name), prefix, false);
        }
        let parts = vec![Part::Text(if prefix.is_empty() { String::new() } else { format!("{prefix}::") })];
        self.add(&spot.file, spot.offset..name, if start == segment { Layer::Attached } else { Layer::Plain }, parts);
    }
}
