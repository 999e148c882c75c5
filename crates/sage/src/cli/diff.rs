//! `sage diff`.

use std::io;

use clap::Args;
use sage_analysis::{Change, ChangeKind, Diff};

use super::output::{ASIDE, NAME, Output, PLACE};
use super::runner::Runner;

#[derive(Args)]
pub struct Since {
    /// A git revision
    #[arg(value_name = "REV", default_value = "HEAD")]
    pub revision: String,
}

#[derive(Args)]
pub struct DiffArguments {
    #[command(flatten)]
    since: Since,
    /// List the items that only moved, in place of counting them
    #[arg(long)]
    moved: bool,
}

pub fn run(runner: &mut Runner, arguments: &DiffArguments) -> io::Result<()> {
    let Some(diff) = runner.about_workspace(|session| session.diff(&arguments.since.revision)) else { return Ok(()) };
    if runner.out.json {
        return runner.out.object(&diff);
    }
    runner.out.record(&diff);
    let listed: Vec<&Change> = diff.changes.iter().chain(diff.moved.iter().filter(|_| arguments.moved)).collect();
    let out = &mut runner.out;
    out.limited(&listed).iter().try_for_each(|change| print(out, change))?;
    out.total(listed.len(), "changes")?;
    for file in out.limited(&diff.other_files) {
        out.styled(PLACE, file.display())?.line(": changed, and is not Rust")?;
    }
    out.total(diff.other_files.len(), "other files")?;
    out.line(summary(&diff, arguments))
}

fn print(out: &mut Output, change: &Change) -> io::Result<()> {
    let what = match change.change {
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Renamed => "renamed",
        ChangeKind::Moved => "moved",
        ChangeKind::Signature => "signature changed",
        ChangeKind::Body => "body changed",
        ChangeKind::Docs => "docs only",
        _ => "meaning changed",
    };
    out.styled(PLACE, &change.location)?
        .plain(format_args!(": {what}: {} ", change.kind))?
        .styled(NAME, &change.path)?;
    change.from.iter().try_for_each(|from| out.plain(format_args!(", from {from}")).map(drop))?;
    change.reason.iter().try_for_each(|reason| out.plain(format_args!(": {reason}")).map(drop))?;
    out.styled(ASIDE, if change.public_api { " [public API]" } else { "" })?.end()
}

fn summary(diff: &Diff, arguments: &DiffArguments) -> String {
    let mut summary = match diff.changes.len() {
        0 => "no change of meaning".to_owned(),
        1 => "1 change".to_owned(),
        count => format!("{count} changes"),
    };
    summary += &format!(" in Rust code since {}", arguments.since.revision);
    if let count @ 1.. = diff.changes.iter().filter(|change| change.public_api).count() {
        summary += &format!(", {count} in the public API");
    }
    if let count @ 1.. = diff.moved.len() {
        summary += &format!("; {count} only moved{}", if arguments.moved { "" } else { " (--moved lists them)" });
    }
    summary
}
