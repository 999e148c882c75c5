//! The command line. Each command has a file that says what it asks, and `listing` lays its answers out.

mod arguments;
mod cargo_flags;
mod check;
mod diff;
mod edits;
mod embedded;
mod logging;
mod output;
mod progress;
mod references;
mod rename;
mod runner;
mod sessions;
mod show;
mod signals;
mod spans;
mod tests;
mod untyped;
mod unused;
mod upkeep;

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use arguments::{Arguments, CacheCommand, Command};
pub use cargo_flags::cargo_flags;
pub use embedded::{Embedded, Order, Transcript};
pub use references::SEARCHED_KINDS;
use runner::{Exit, Runner};
use sage_analysis::{Options, Session};
pub use signals::uninterrupted;

use crate::listing::items;

pub fn run() -> ExitCode {
    let Arguments { command, output, workspace } = Arguments::of_process();
    logging::start();
    signals::listen();
    set_panic_hook();
    if let Command::Hook { worker } = &command {
        return hook(worker.as_deref(), workspace.options());
    }
    let exit = sage_analysis::with_large_stack(|| {
        let mut options = workspace.options();
        if let Command::Check { cargo, .. } = &command {
            cargo.apply(&mut options);
        }
        // Plain text shows none, and each costs a pass over its item.
        options.addresses = output.json || matches!(command, Command::Check { .. } | Command::Mcp { .. });
        let mut runner = Runner::new(output, options);
        match execute(command, &mut runner).and_then(|()| runner.out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => runner.fail(&error),
            _ => {}
        }
        runner.finish()
    });
    let exit = exit.unwrap_or_else(|error| {
        output::to_stderr(format_args!("error: {error}"));
        Exit::CouldNotRun
    });
    end(exit.status())
}

/// The library catches every panic, and reports it in the answer that it cost, if any.
fn set_panic_hook() {
    if std::env::var_os("SAGE_ABORT_ON_PANIC").is_some() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            std::process::abort();
        }));
    } else if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
}

/// Passes over the allocator's handler, which would give the memory back a page at a time.
#[cfg(unix)]
fn end(status: u8) -> ExitCode {
    _ = io::Write::flush(&mut io::stdout());
    signal_hook::low_level::exit(status.into())
}

#[cfg(not(unix))]
fn end(status: u8) -> ExitCode {
    status.into()
}

/// It never ends with status 2, which a client takes for an order to hold its agent.
fn hook(worker: Option<&Path>, options: Options) -> ExitCode {
    let finished = sage_analysis::with_large_stack(|| match worker {
        Some(root) => crate::hook::work(root, options),
        None => crate::hook::run(&options),
    });
    match finished.unwrap_or_else(|panic| Err(panic.to_string())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::to_stderr(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command, runner: &mut Runner) -> io::Result<()> {
    match command {
        Command::Def(targets) => runner.each_target(&targets, Session::definition, items::definition),
        Command::Hover(targets) => runner.each_target(&targets, Session::hover, items::hover),
        Command::Show(arguments) => show::show(runner, &arguments),
        Command::Map { path } => show::map(runner, path.as_deref()),
        Command::Expand { targets, all: false } => runner.each_target(&targets, Session::expand, items::expansion),
        Command::Expand { targets, all: true } => runner.each_target(&targets, Session::expand_all, items::expansion),
        Command::Outline(files) => files.files.iter().try_for_each(|file| show::outline(runner, file)),
        Command::Check { flags, .. } => check::run(runner, &flags),
        Command::Spans { file } => spans::run(runner, &file),
        Command::Refs(arguments) => references::refs(runner, &arguments),
        Command::Impls(arguments) => references::impls(runner, &arguments),
        Command::Callers(arguments) => references::callers(runner, &arguments),
        Command::Callees(arguments) => references::callees(runner, &arguments),
        Command::Search(arguments) => references::search(runner, &arguments),
        Command::Rename(arguments) => rename::run(runner, &arguments),
        Command::Move(arguments) => edits::move_items(runner, &arguments),
        Command::Signature(arguments) => edits::signature(runner, &arguments),
        Command::Delete(arguments) => edits::delete(runner, &arguments),
        Command::Tests { targets, flags } => tests::tests(runner, &targets, &flags),
        Command::Diff(arguments) => diff::run(runner, &arguments),
        Command::Affected { since, flags } => tests::affected(runner, &since.revision, &flags),
        Command::Unused { names } => unused::run(runner, &names),
        Command::Untyped { files } => untyped::run(runner, &files),
        Command::Cache(CacheCommand::Info) => upkeep::cache_info(runner),
        Command::Cache(CacheCommand::Warm) => upkeep::cache_warm(runner),
        Command::Cache(CacheCommand::Clear) => upkeep::cache_clear(runner),
        Command::Lsp(flags) => crate::lsp::run(runner.sessions.options.clone(), flags.patience()),
        Command::Mcp { flags, idle, all_fields } => {
            let settings =
                crate::mcp::Settings { patience: flags.patience(), idle: Duration::from_secs(idle), all_fields };
            crate::mcp::run(runner.sessions.options.clone(), settings)
        }
        Command::Hook { .. } => Err(io::Error::other("a hook cannot run inside another command")),
        Command::Doctor => upkeep::doctor(runner),
        Command::Completions { shell } => upkeep::completions(runner, shell),
        Command::Man { into } => upkeep::man(runner, into.as_deref()),
    }
}
