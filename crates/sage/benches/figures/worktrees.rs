//! Several checkouts of tokio on one cache.

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::client::Client;
use crate::corpus::{TOKIO, files_below};
use crate::measure::{Memory, median, print_heading, print_row};
use crate::race::{serve, start_peer};

const SERVERS: usize = 8;

pub fn run(bench: &Bench) -> Result<()> {
    let (first, call) = (TOKIO.checkout(bench, TOKIO.name)?, TOKIO.call());
    let start = |root: &_| Client::start(bench.sage(root, &["lsp"]), &Value::Null);
    // Each server checks every target after an edit. Some of tokio's tests have errors, so the status is of no use.
    bench.sage(&first, &["check", "--all-targets"]).output()?;
    serve(&mut start(&first)?, &call)?;
    let warm = median(1, 7, || start(&first)?.first_answer(&call))?;

    // A folder that an earlier run has used would not be new to the cache.
    let folder = format!("worktrees-{}", std::process::id());
    let (before, mut servers) = (index_megabytes(bench), Vec::new());
    let new = median(0, SERVERS, || {
        let mut server = start(&TOKIO.checkout(bench, &format!("{folder}/{}", servers.len()))?)?;
        let time = server.first_answer(&call);
        servers.push(server);
        time
    })?;
    servers.iter_mut().try_for_each(|server| serve(server, &call).map(drop))?;
    let together: f64 = servers.iter().map(|server| server.memory(Memory::Proportional)).sum();
    drop(servers);
    std::fs::remove_dir_all(bench.home.join(folder))?;

    print_heading(&["Worktrees of tokio", "Figure"]);
    print_row("first answer in a known worktree, ms", &[warm]);
    print_row("first answer in a new worktree, ms", &[new]);
    print_row("`index/` before, MB", &[before]);
    print_row("`index/` after eight new worktrees, MB", &[index_megabytes(bench)]);
    print_row("eight servers after the race's work, MB (PSS)", &[together]);
    if let Some(mut peer) = start_peer(bench, &first, false)? {
        serve(&mut peer, &call)?;
        print_row("one rust-analyzer after the same, MB (PSS)", &[peer.memory(Memory::Proportional)]);
    }
    Ok(())
}

fn index_megabytes(bench: &Bench) -> f64 {
    let index = bench.cache.join("index");
    let bytes: u64 = files_below(&index).iter().flat_map(|file| index.join(file).metadata()).map(|it| it.len()).sum();
    bytes as f64 / f64::from(1 << 20)
}
