//! Internal to Sage: what must hold for any input. Each function panics where it does not.

#![expect(clippy::disallowed_methods, reason = "it looks at positions, and writes a package")]

mod check;

use std::path::{Path, PathBuf};

use sage_analysis::{Target, with_large_stack};
use sage_index::{IndexFile, IndexWriter, Section};
use sage_ir::Db as _;
use sage_resolve::testing::{Fixture, crate_id};
use sage_resolve::{
    AbsoluteSpan, Database, docs, file_defs, file_nodes, fully_expanded, item_span, locate, name_span, nested_defs,
    node_span, resolved_body, source_text, written,
};
use sage_syntax::{Edition, Entry, ExpandOptions, MacroRules, display, lay_out, lex, parse, text_of, trees};

pub use self::check::check;

const ROOT: &str = "/main/lib.rs";

/// Any text can be lowered, resolved, inferred and checked, and each span that results lies in its source.
pub fn lowering(text: &str) {
    let mut fixture = Fixture::new(&format!("{}//- {ROOT}\n", include_str!("small_std.txt")));
    fixture.files.insert(PathBuf::from(ROOT), text.to_owned());
    with_large_stack(|| {
        let db = fixture.database();
        let (krate, file) = (crate_id("main"), db.file(Path::new(ROOT)));
        for node in file_nodes(&db, file, Edition::E2024) {
            assert!(text.get(node.absolute.0 as usize..node.absolute.1 as usize).is_some(), "{node:?}");
        }
        let mut pending = file_defs(&db, krate, file);
        while let Some(def) = pending.pop() {
            pending.extend(nested_defs(&db, def));
            docs(&db, def);
            let errors =
                sage_check::findings(&db, def).faults.diagnostics.iter().map(|error| node_span(&db, def, error.span));
            errors.chain([item_span(&db, def), name_span(&db, def)]).flatten().for_each(|it| check_span(&db, it));
            for (call, _) in resolved_body(&db, def).code.macro_calls.iter().take(2) {
                fully_expanded(&db, def, call);
            }
        }
        locate(&db, krate, file, text.floor_char_boundary(text.len() / 2) as u32);
    })
    .unwrap();
}

fn check_span<'db>(db: &'db Database, span: AbsoluteSpan<'db>) {
    let range = span.start as usize..span.end as usize;
    assert!(source_text(db, span.source).get(range.clone()).is_some(), "{range:?} is not in its source");
    written(db, span);
}

/// The text is a macro's rules, then `%%`, then its input. What comes out is balanced, and can be laid out and parsed.
pub fn macros(text: &str) {
    let (rules, input) = text.split_once("%%").unwrap_or((text, ""));
    let edition = if text.len().is_multiple_of(4) { Edition::E2015 } else { Edition::E2024 };
    with_large_stack(|| {
        let [rules, input] = [rules, input].map(|text| lex(text, edition).tokens);
        for rules in [MacroRules::parse(&rules), MacroRules::parse_macro_item(&rules)] {
            let Ok(mut output) = rules.expand(&input, &ExpandOptions::default()) else { continue };
            assert_eq!(trees(&output).map(|(_, tree)| tree.len()).sum::<usize>(), output.len());
            // Only an output has opaque fragments to match.
            _ = rules.expand(&output, &ExpandOptions::default());
            lay_out(&mut output);
            let laid_out = text_of(&output);
            output
                .iter()
                .for_each(|token| assert_eq!(laid_out[token.start as usize..token.end() as usize], token.text()));
            display(&output);
            for entry in [Entry::Items, Entry::Statements, Entry::Expr, Entry::Type, Entry::Pattern] {
                parse(&output, entry);
            }
        }
    })
    .unwrap();
}

/// Any bytes can be opened as an index. One that is damaged gives the record that was written, or says that it is damaged.
///
/// The bytes up to the first 0xff are the records, between zeros. Each three after it flip bits at an offset.
pub fn index(bytes: &[u8]) {
    const SECTION: Section = Section("records");
    IndexFile::from_bytes(bytes.to_vec()).map(|file| file.get::<Vec<String>>(SECTION, 0));

    let (content, damage) = bytes.split_at(bytes.iter().position(|byte| *byte == 0xff).unwrap_or(bytes.len()));
    let records: Vec<&[u8]> = content.split(|byte| *byte == 0).collect();
    let mut writer = IndexWriter::default();
    (0..).zip(&records).for_each(|(key, record)| writer.put(SECTION, key, record));
    let mut stored = writer.finish();
    let flips = damage.get(1..).unwrap_or_default().as_chunks::<3>().0;
    for &[low, high, bits] in flips {
        let offset = usize::from(u16::from_le_bytes([low, high])) % stored.len();
        stored[offset] ^= bits;
    }
    let Some(file) = IndexFile::from_bytes(stored) else { return assert!(!flips.is_empty()) };
    for key in 0..=records.len() {
        let read = file.get::<Vec<u8>>(SECTION, key as u64);
        assert!(read.as_deref() == records.get(key).copied() || read.is_none() && file.is_damaged());
    }
    assert!(!flips.is_empty() || !file.is_damaged());
    // As a build with another idea of the record would read it.
    file.get::<Vec<(String, Option<u64>)>>(SECTION, 0);
}

/// Any text is a target or an error, and a target's own text means the same.
pub fn target(text: &str) {
    if let Ok(target) = text.parse::<Target>() {
        assert_eq!(target.to_string().parse(), Ok(target));
    }
}
