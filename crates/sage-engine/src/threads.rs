//! Threads on which analysis can run: the parser and the queries recurse as deeply as the code nests.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Builder};

use crate::Error;

/// Address space only: a page costs memory once it is touched.
const STACK_BYTES: usize = 256 << 20;
/// Where address space is limited, as by `ulimit -v`. Code that is nested right up to the limits still fits.
const LEAST_STACK_BYTES: usize = 64 << 20;

thread_local! {
    static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a thread that has the stack that analysis needs: this one if it has, else a new one.
///
/// A panic becomes the error.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    if HAS_LARGE_STACK.get() { catch_unwind(AssertUnwindSafe(work)).map_err(panic_error) } else { on_new_thread(work) }
}

/// For a scratch database: salsa allows one database a thread.
pub(crate) fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let thread = builder().spawn_scoped(scope, marked(work));
        thread.map_err(|error| Error(format!("cannot start a thread: {error}")))?.join().map_err(panic_error)
    })
}

/// For work that nobody waits for, and that may as well not be done.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    _ = builder().spawn(marked(work));
}

/// Maps `jobs` in order on every core. Each thread has a state of its own, such as a clone of the database.
pub fn in_parallel<J: Sync, S: Send, T: Send>(
    jobs: &[J],
    mut new_state: impl FnMut() -> S,
    work: impl Fn(&mut S, &J) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let next = AtomicUsize::new(0);
    let worker = |mut state: S| {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.map_while(|index| Some((index, work(&mut state, jobs.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let start = |state| builder().spawn_scoped(scope, marked(|| worker(state)));
        let threads: Vec<_> = std::iter::repeat_with(&mut new_state).take(cores().min(jobs.len())).map(start).collect();
        let join = |thread: std::io::Result<thread::ScopedJoinHandle<'_, _>>| {
            thread.map_err(|error| Error(format!("cannot start a thread: {error}")))?.join().map_err(panic_error)
        };
        threads.into_iter().map(join).collect::<Vec<Result<Vec<_>, Error>>>().into_iter().collect::<Result<Vec<_>, _>>()
    })?
    .into_iter()
    .flatten()
    .collect::<Vec<_>>();
    results.sort_unstable_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

pub(crate) fn cores() -> usize {
    // Each thread reserves a stack, and those that it waits for reserve theirs.
    let affordable = sage_workspace::address_space().map_or(usize::MAX, |all| (all / (16 * LEAST_STACK_BYTES)).max(1));
    thread::available_parallelism().map_or(1, usize::from).min(affordable)
}

fn builder() -> Builder {
    let bytes = sage_workspace::address_space().map_or(STACK_BYTES, |_| LEAST_STACK_BYTES);
    Builder::new().name("sage".to_owned()).stack_size(bytes)
}

fn marked<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    || {
        HAS_LARGE_STACK.set(true);
        work()
    }
}

fn panic_error(payload: Box<dyn Any + Send>) -> Error {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    let message = message.and_then(|text| text.lines().next()).unwrap_or("the analysis was interrupted");
    Error(format!("a bug in Sage (RUST_BACKTRACE=1 shows where): {message}"))
}
