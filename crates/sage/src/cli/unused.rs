//! `sage unused`.

use std::io;

use sage_analysis::{Standing, Unused, UnusedItem};

use super::output::{ASIDE, NAME, Output, PLACE};
use super::runner::{Exit, Runner};

/// How many of the places that name an item are printed.
const NAMERS_SHOWN: usize = 3;

pub fn run(runner: &mut Runner, packages: &[String]) -> io::Result<()> {
    let Some(unused) = runner.about_workspace(|session| session.unused(packages)) else { return Ok(()) };
    if !unused.gaps.is_empty() {
        runner.raise(Exit::CouldNotTell);
    }
    runner.out.record(&unused);
    if runner.out.json { runner.out.object(&unused) } else { print(&mut runner.out, &unused) }
}

fn print(out: &mut Output, unused: &Unused) -> io::Result<()> {
    let groups = [
        (Standing::Unused, false, "Unused"),
        (Standing::Unused, true, "Used only by tests"),
        (Standing::PublicApi, false, "Public API that the workspace does not use"),
        (Standing::PublicApi, true, "Public API that only tests use"),
        (Standing::Spelled, false, "Unused, unless code that is not analysed means it"),
        (Standing::Spelled, true, "Used only by tests, unless code that is not analysed means it"),
    ];
    for (standing, used_by_tests, title) in groups {
        let group = (standing, used_by_tests);
        let dependencies: Vec<_> =
            unused.dependencies.iter().filter(|it| (it.standing, it.used_by_tests) == group).collect();
        let items: Vec<_> = unused.items.iter().filter(|it| (it.standing, it.used_by_tests) == group).collect();
        if dependencies.is_empty() && items.is_empty() {
            continue;
        }
        out.line(format_args!("{title}:"))?;
        for dependency in dependencies {
            out.plain("  ")?.styled(PLACE, dependency.manifest.display())?.plain(": dependency ")?;
            out.styled(NAME, &dependency.name)?.end()?;
        }
        out.limited(&items).iter().try_for_each(|item| print_item(out, item))?;
        out.total(items.len(), "items")?;
    }
    unused.gaps.iter().try_for_each(|gap| out.line(format_args!("could not tell: {gap}")))?;
    if unused.items.is_empty() && unused.dependencies.is_empty() && unused.gaps.is_empty() {
        out.line("nothing is unused")?;
    }
    Ok(())
}

fn print_item(out: &mut Output, item: &UnusedItem) -> io::Result<()> {
    out.plain("  ")?.styled(PLACE, &item.location)?.plain(format_args!(": {} ", item.kind.as_str()))?;
    out.styled(NAME, &item.path)?;
    if !item.named_by.is_empty() {
        let places = item.named_by.iter().take(NAMERS_SHOWN).map(|it| format!("{}:{}", it.file.display(), it.line));
        let more = item.named_by.len().saturating_sub(NAMERS_SHOWN);
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        out.styled(ASIDE, format_args!("  [named at {}{more}]", places.collect::<Vec<_>>().join(", ")))?;
    }
    out.end()
}
