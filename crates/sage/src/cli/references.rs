//! `sage refs`, `impls`, `callers`, `callees` and `search`.

use std::io;

use clap::{Args, ValueEnum};
use sage_analysis::{
    Call, Calls, Implementations, ReferenceOptions, References, SearchOptions, Symbols, Uncertain, UseKind,
};

use super::arguments::Targets;
use super::def::heading;
use super::output::{ASIDE, NAME, Output, PLACE};
use super::runner::Runner;

#[derive(Args)]
pub struct RefsArguments {
    #[command(flatten)]
    targets: Targets,
    /// Only uses of these kinds, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "KIND")]
    kind: Vec<KindFlag>,
}

#[derive(Copy, Clone, ValueEnum)]
enum KindFlag {
    Call,
    Construct,
    Match,
    Write,
    Import,
    Read,
}

#[derive(Args)]
pub struct CallArguments {
    #[command(flatten)]
    targets: Targets,
    /// How many levels of the tree to show
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: u32,
}

#[derive(Args)]
pub struct SearchArguments {
    /// Letters of a name, in order; `a::b` wants `a` in the path too
    query: String,
    /// Add the public items of direct dependencies and std
    #[arg(long)]
    deps: bool,
}

pub fn refs(runner: &mut Runner, arguments: &RefsArguments) -> io::Result<()> {
    let mut options = ReferenceOptions::default();
    options.kinds.extend(arguments.kind.iter().map(|kind| match kind {
        KindFlag::Call => UseKind::Call,
        KindFlag::Construct => UseKind::Construct,
        KindFlag::Match => UseKind::Match,
        KindFlag::Write => UseKind::Write,
        KindFlag::Import => UseKind::Import,
        KindFlag::Read => UseKind::Read,
    }));
    runner.each_target(&arguments.targets, |session, target| session.references(target, &options), print_references)
}

pub fn callers(runner: &mut Runner, CallArguments { targets, depth }: &CallArguments) -> io::Result<()> {
    runner.each_target(targets, |session, it| session.callers(it, *depth), |out, it| print_calls(out, it, "caller"))
}

pub fn callees(runner: &mut Runner, CallArguments { targets, depth }: &CallArguments) -> io::Result<()> {
    runner.each_target(targets, |session, it| session.callees(it, *depth), |out, it| print_calls(out, it, "callee"))
}

pub fn search(runner: &mut Runner, arguments: &SearchArguments) -> io::Result<()> {
    let mut options = SearchOptions::default();
    (options.dependencies, options.limit) = (arguments.deps, Some(runner.out.limit));
    let answer = runner.ask(None, |session| session.search(&arguments.query, &options));
    for Symbols { symbols, total, .. } in &answer.results {
        let out = &mut runner.out;
        symbols.iter().for_each(|symbol| out.record(symbol));
        symbols
            .iter()
            .try_for_each(|symbol| if out.json { out.object(symbol) } else { heading(out, symbol)?.end() })?;
        out.total(*total, "symbols")?;
    }
    runner.report_miss(&arguments.query, &answer)
}

fn print_references(out: &mut Output, found: &References) -> io::Result<()> {
    heading(out, &found.definition)?.line(format_args!(": {}", counted(found.references.len(), "reference")))?;
    for other in out.limited(&found.declarations).iter().filter(|other| **other != found.definition.location) {
        if found.declarations.len() > 1 {
            out.styled(PLACE, other)?.line(": declaration")?;
        }
    }
    for reference in out.limited(&found.references) {
        out.styled(PLACE, &reference.location)?.plain(": ")?.styled(ASIDE, reference.kind)?;
        out.line(format_args!(": {}", reference.text))?;
    }
    out.total(found.references.len(), "references")?;
    print_uncertain(out, &found.uncertain)
}

pub fn print_implementations(out: &mut Output, found: &Implementations) -> io::Result<()> {
    heading(out, &found.definition)?.line(format_args!(": {}", counted(found.implementations.len(), "impl")))?;
    for each in out.limited(&found.implementations) {
        out.styled(PLACE, &each.definition.location)?.line(format_args!(": {}", each.header))?;
    }
    out.total(found.implementations.len(), "impls")?;
    print_uncertain(out, &found.uncertain)
}

fn print_calls(out: &mut Output, found: &Calls, what: &str) -> io::Result<()> {
    heading(out, &found.definition)?.line(format_args!(": {}", counted(found.calls.len(), what)))?;
    let (mut lines, mut pending) =
        (Vec::<(usize, &Call)>::new(), Vec::from_iter(found.calls.iter().rev().map(|it| (1, it))));
    while let Some((depth, call)) = pending.pop() {
        lines.push((depth, call));
        pending.extend(call.calls.iter().rev().map(|inner| (depth + 1, inner)));
    }
    for (depth, call) in out.limited(&lines) {
        out.plain("  ".repeat(*depth))?
            .styled(PLACE, &call.sites[0])?
            .plain(": ")?
            .styled(NAME, &call.definition.path)?;
        let more = (call.sites.len() > 1).then(|| format!("{} times", call.sites.len()));
        let doubt = call.uncertain.as_ref().map(|reason| format!("uncertain: {reason}"));
        let asides: Vec<String> =
            more.into_iter().chain(doubt).chain(call.repeated.then(|| "shown elsewhere".into())).collect();
        if !asides.is_empty() {
            out.styled(ASIDE, format_args!(" ({})", asides.join("; ")))?;
        }
        out.end()?;
    }
    out.total(lines.len(), "calls")?;
    print_uncertain(out, &found.uncertain)
}

/// Neighbours that have one reason share its line.
fn print_uncertain(out: &mut Output, uncertain: &[Uncertain]) -> io::Result<()> {
    for group in out.limited(uncertain).chunk_by(|first, second| first.reason == second.reason) {
        out.styled(NAME, "uncertain")?.line(format_args!(", because {}", group[0].reason))?;
        group
            .iter()
            .try_for_each(|it| out.plain("  ")?.styled(PLACE, &it.location)?.line(format_args!(": {}", it.text)))?;
    }
    out.total(uncertain.len(), "uncertain matches")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
