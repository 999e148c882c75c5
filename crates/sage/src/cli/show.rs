//! `sage show`.

use std::io;

use sage_analysis::{Member, MemberGroup, Members, Source};

use super::def::{heading, print_chain};
use super::hover::print_captures;
use super::output::{ASIDE, NAME, Output, PLACE};

pub fn print_source(out: &mut Output, source: &Source) -> io::Result<()> {
    let lines: Vec<&str> = source.text.lines().collect();
    heading(out, &source.definition)?;
    if let Some(first) = source.first_line {
        out.styled(ASIDE, format_args!(" (lines {first}-{})", first as usize + lines.len().saturating_sub(1)))?;
    }
    out.end()?;
    print_chain(out, &source.definition.generated)?;
    print_captures(out, &source.captures)?;
    for run in lines.chunk_by(|first, second| doc_marker(first) == doc_marker(second)) {
        let marker = doc_marker(run[0]);
        let kept = marker.map_or(run.len(), |marker| out.kept_doc_lines(run, |line| line.trim() == marker));
        run[..kept].iter().try_for_each(|line| out.line(line))?;
        if kept < run.len() {
            let indent = &run[0][..run[0].len() - run[0].trim_start().len()];
            out.styled(ASIDE, format_args!("{indent}// … {} more lines of docs with --full", run.len() - kept))?
                .end()?;
        }
    }
    Ok(())
}

fn doc_marker(line: &str) -> Option<&'static str> {
    ["///", "//!"].into_iter().find(|marker| line.trim_start().starts_with(marker))
}

/// A trait's members are the same for every type, so unless `--full` is given they are only named.
pub fn print_members(out: &mut Output, members: &Members) -> io::Result<()> {
    out.plain(format_args!("{} ", members.kind))?.styled(NAME, &members.path)?.end()?;
    let is_brief = |group: &MemberGroup| group.of_trait.is_some();
    // What can be called comes before the long tail of impls, which is where a limit cuts.
    let (blanket, mut groups): (Vec<_>, Vec<_>) = members.groups.iter().partition(|group| group.blanket && !out.full);
    groups.sort_by_key(|group| (is_brief(group), group.blanket));
    let mut entries = 0;
    for group in groups {
        let listed = if is_brief(group) && !out.full { &[][..] } else { &group.members };
        if entries < out.limit {
            print_group_heading(out, group, listed.is_empty())?;
            listed.iter().take(out.limit - entries).try_for_each(|member| print_member(out, member))?;
        }
        entries += listed.len().max(1);
    }
    let mut traits: Vec<&str> =
        blanket.iter().filter_map(|group| group.of_trait.as_ref()?.rsplit("::").next()).collect();
    traits.dedup();
    if !traits.is_empty() && entries < out.limit {
        out.styled(NAME, "blanket impls")?.line(format_args!(": {}", traits.join(", ")))?;
    }
    if !members.complete {
        out.styled(ASIDE, "There may be more: a macro that could add members was not expanded.")?.end()?;
    }
    out.total(entries, "entries")
}

fn print_group_heading(out: &mut Output, group: &MemberGroup, with_names: bool) -> io::Result<()> {
    if let Some(implementation) = &group.implementation {
        out.styled(PLACE, &implementation.location)?.plain(": ")?;
    }
    out.styled(NAME, &group.heading)?;
    if with_names && !group.members.is_empty() {
        let names: Vec<&str> = group.members.iter().map(|member| member.definition.name.as_str()).collect();
        out.plain(format_args!(" {{ {} }}", names.join(", ")))?;
    }
    if let Some(target) = &group.through_deref {
        out.styled(ASIDE, format_args!("  (through Deref to {target})"))?;
    }
    out.end()
}

fn print_member(out: &mut Output, member: &Member) -> io::Result<()> {
    let name = &member.definition.name;
    out.plain("  ")?.plain(&member.signature)?;
    if member.definition.path.rsplit("::").next() != Some(name) && !member.signature.contains(name) {
        out.styled(ASIDE, format_args!("  (as {name})"))?;
    }
    out.end()
}
