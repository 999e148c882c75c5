//! Small workspaces on disk, loaded with the real cargo and rustc. None needs the network.

mod agreement;
mod builds;
mod fixture;
mod flags;
mod graph;
#[cfg(target_os = "linux")]
mod macro_reads;
#[cfg(unix)]
mod macro_servers;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod macro_states;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod macro_variables;
mod macros;
mod reruns;
#[cfg(unix)]
mod reuse;
#[cfg(unix)]
mod setups;
mod stored;
mod watch;
