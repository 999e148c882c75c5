//! Threads on which analysis can run: the parser and the queries recurse as deeply as the code nests.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Builder, JoinHandle};
use std::time::{Duration, Instant};

use sage_resolve::Database;
use sage_workspace::address_space;

use crate::Error;

/// Address space only: a page costs memory once it is touched.
const STACK_BYTES: usize = 256 << 20;
/// Where address space is limited, as by `ulimit -v`. Code that is nested right up to the limits still fits.
const LEAST_STACK_BYTES: usize = 64 << 20;

/// A thread costs some tenths of a millisecond, mostly for the first pages of its stack and its heap.
const TIME_WORTH_A_THREAD: Duration = Duration::from_millis(8);

thread_local! {
    static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with the stack that analysis needs. A panic becomes the error.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    if HAS_LARGE_STACK.get() {
        return caught(work);
    }
    // On Windows a stack that is not a thread's own is committed whole.
    if cfg!(windows) {
        return on_new_thread(work);
    }
    let outcome = caught(|| stacker::grow(stack_bytes(), marked(work)));
    HAS_LARGE_STACK.set(false);
    outcome
}

/// For short work in a scratch database, from inside a query of another.
pub(crate) fn in_scratch<T>(scratch: &Database, work: impl FnOnce() -> T) -> Result<T, Error> {
    caught(|| salsa::attach_allow_change(scratch, work))
}

/// For long work in a scratch database, which gets a stack of its own.
pub(crate) fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let thread = builder().spawn_scoped(scope, marked(work));
        thread.map_err(|error| Error(format!("cannot start a thread: {error}")))?.join().map_err(panic_error)
    })
}

/// For work that nobody waits for, and that may as well not be done.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    start_thread(work);
}

/// None if the system refuses one.
pub(crate) fn start_thread(work: impl FnOnce() + Send + 'static) -> Option<JoinHandle<()>> {
    builder().spawn(marked(work)).ok()
}

/// Maps `jobs` in order on every core, this thread's included. Each thread has a state of its own, such as a clone of the
/// database.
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
    let threads = if jobs.len() > 1 { cores().min(jobs.len()) } else { 1 };
    let parts = thread::scope(|scope| {
        // Where a thread cannot be started, the others take its share.
        let start = |state| builder().spawn_scoped(scope, marked(|| worker(state))).ok();
        let others: Vec<_> = std::iter::repeat_with(&mut new_state).take(threads - 1).filter_map(start).collect();
        let state = new_state();
        let mut parts = vec![with_large_stack(|| worker(state))];
        parts.extend(others.into_iter().map(|thread| thread.join().map_err(panic_error)));
        parts
    });
    let mut results = Vec::with_capacity(jobs.len());
    for part in parts {
        results.extend(part?);
    }
    results.sort_unstable_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// The same for jobs that are often all short. They start on this thread alone.
pub fn in_parallel_if_slow<J: Sync, S: Send, T: Send>(
    jobs: &[J],
    mut new_state: impl FnMut() -> S,
    work: impl Fn(&mut S, &J) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let (start, mut state) = (Instant::now(), new_state());
    let (early, work) = (jobs.iter().take_while(|_| start.elapsed() < TIME_WORTH_A_THREAD), &work);
    let mut results: Vec<T> = with_large_stack(move || early.map(|job| work(&mut state, job)).collect())?;
    if results.len() < jobs.len() {
        results.extend(in_parallel(&jobs[results.len()..], new_state, work)?);
    }
    Ok(results)
}

pub(crate) fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| {
        // Each thread reserves a stack, and those that it waits for reserve theirs.
        let affordable = address_space().map_or(usize::MAX, |all| (all / (16 * LEAST_STACK_BYTES)).max(1));
        thread::available_parallelism().map_or(1, usize::from).min(affordable)
    });
    *CORES
}

fn builder() -> Builder {
    Builder::new().name("sage".to_owned()).stack_size(stack_bytes())
}

fn stack_bytes() -> usize {
    address_space().map_or(STACK_BYTES, |_| LEAST_STACK_BYTES)
}

fn caught<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panic_error)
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
