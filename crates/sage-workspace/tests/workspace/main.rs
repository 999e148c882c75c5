//! Small workspaces on disk, loaded with the real cargo and rustc. None needs the network.

mod agreement;
mod builds;
mod fixture;
mod graph;
mod macros;
#[cfg(unix)]
mod setups;
mod stored;
mod watch;
