//! `sage cache`, `sage doctor`, `sage completions` and `sage man`.

use std::io;
use std::path::Path;

use clap::CommandFactory;
use indicatif::HumanBytes;
use sage_analysis::Session;

use super::arguments::Arguments;
use super::output::NAME;
use super::progress;
use super::runner::{Exit, Runner};

pub fn cache_info(runner: &mut Runner) -> io::Result<()> {
    let (info, out) = (sage_analysis::cache_info(&runner.sessions.options), &mut runner.out);
    if out.json {
        return out.object(&info);
    }
    out.styled(NAME, info.folder.display())?.end()?;
    if let Some(spare) = &info.spare_folder {
        out.line(format_args!("and, for what could not be written there, {}", spare.display()))?;
    }
    for area in &info.areas {
        out.line(format_args!(
            "  {:<11}{:>12} in {} files",
            area.name,
            HumanBytes(area.bytes).to_string(),
            area.files
        ))?;
    }
    out.line(format_args!("The index is kept under {}.", HumanBytes(info.limit)))
}

pub fn cache_warm(runner: &mut Runner) -> io::Result<()> {
    match runner.about_workspace(Session::warm) {
        Some(count) if runner.out.json => runner.out.object(&serde_json::json!({ "indexed": count })),
        Some(count) => runner.out.line(format_args!("{count} crates are indexed.")),
        None => Ok(()),
    }
}

pub fn cache_clear(runner: &mut Runner) -> io::Result<()> {
    if let Err(error) = sage_analysis::clear_cache(&runner.sessions.options) {
        runner.fail(&error);
    }
    Ok(())
}

pub fn doctor(runner: &mut Runner) -> io::Result<()> {
    let options = &runner.sessions.options;
    let findings = sage_analysis::doctor(&options.folder, options);
    progress::clear(false);
    for finding in findings {
        if !finding.healthy {
            runner.raise(Exit::Unresolved);
        }
        let out = &mut runner.out;
        if out.json {
            out.object(&finding)?;
            continue;
        }
        out.plain(if finding.healthy { "ok    " } else { "FAULT " })?.styled(NAME, &finding.subject)?;
        out.line(format_args!(": {}", finding.detail))?;
        finding.advice.iter().try_for_each(|advice| out.line(format_args!("      {advice}")))?;
    }
    Ok(())
}

/// Generated into memory first, since the generator panics on a closed pipe.
pub fn completions(runner: &mut Runner, shell: clap_complete::Shell) -> io::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "sage", &mut script);
    runner.out.plain(String::from_utf8_lossy(&script)).map(|_| ())
}

pub fn man(runner: &mut Runner, folder: Option<&Path>) -> io::Result<()> {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Arguments::command()).render(&mut page)?;
        return runner.out.plain(String::from_utf8_lossy(&page)).map(|_| ());
    };
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Arguments::command(), folder));
    written.map_err(|error| io::Error::other(format!("cannot write in {}: {error}", folder.display())))
}
