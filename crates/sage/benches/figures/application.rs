//! A real application with many dependencies, from an empty cache on.

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::client::Client;
use crate::corpus::Pinned;
use crate::edits::time_command;
use crate::measure::{median, milliseconds, output, print_heading, print_row};
use crate::race::{FIGURES, Served, serve};

/// Its lock file has 418 packages.
const STARSHIP: Pinned = Pinned { name: "starship", version: "1.27.0", call: ("src/modules/directory.rs", 122, 60) };

pub fn run(bench: &Bench) -> Result<()> {
    let (root, call) = (STARSHIP.checkout(bench, STARSHIP.name)?, STARSHIP.call());
    let sage = |arguments: &[&str]| bench.sage(&root, arguments);
    let start = || Client::start(sage(&["lsp"]), &Value::Null);
    output(&mut sage(&["cache", "clear"]))?;
    print_heading(&[&format!("{} {}, ms", STARSHIP.name, STARSHIP.version), "Sage"]);
    print_row("first answer of all, with builds", &[start()?.first_answer(&call)?]);
    print_row("first `sage check` of all, with builds", &[milliseconds(|| output(&mut sage(&["check"])))?]);

    let restart = median(1, 3, || start()?.first_answer(&call))?;
    let one_shot = time_command(&mut sage(&["def", &call.one_line_down().to_string()]), &call)?;
    let check = time_command(&mut sage(&["check"]), &call)?;
    serve(&mut start()?, &call)?;
    let Served { edits: [comment, import, statement], tour, peak, .. } = serve(&mut start()?, &call)?;
    std::fs::remove_dir_all(bench.cache.join("index"))?;
    let no_index = start()?.first_answer(&call)?;
    let figures = [restart, one_shot, no_index, comment, import, statement, tour, peak, check];
    FIGURES.iter().zip(figures).for_each(|(name, figure)| print_row(name, &[figure]));
    Ok(())
}
