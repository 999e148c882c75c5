//! Fast answers about Rust code.
//!
//! Open a [`Session`] on a Cargo workspace or a lone file, and ask it about a [`Target`]. Every [`Answer`] is owned and
//! serialisable, and tells "there is none" from "could not tell".
//!
//! ```no_run
//! use sage_analysis::{Options, Session};
//!
//! let mut session = Session::open("examples/shop".as_ref(), &Options::default())?;
//! for definition in session.definition(&"Cart::total".parse()?).results {
//!     println!("{}: {} {}", definition.location, definition.kind, definition.path);
//! }
//! // After files may have changed:
//! session.refresh();
//! # Ok::<(), sage_analysis::Error>(())
//! ```

mod answer;
mod check;
mod context;
mod editor;
mod lines;
mod location;
mod names;
mod questions;
mod reach;
mod rename;
mod session;
mod target;
mod upkeep;
mod uses;

pub use answer::{Answer, Error, Status};
pub use check::{CheckedTarget, Diagnostic, GeneratedCode, Report, Span, Suggestion};
pub use editor::completion::Completion;
pub use editor::files::Replacement;
pub use editor::hints::{Hint, HintKind};
pub use editor::positions::{Encoding, Position};
pub use editor::signature::SignatureHelp;
pub use location::{ExpansionKind, Generated, Location};
pub use names::entity::Kind;
pub use questions::definition::Definition;
pub use questions::expand::Expansion;
pub use questions::hover::Hover;
pub use questions::members::{Member, MemberGroup, Members};
pub use questions::outline::OutlineItem;
pub use questions::show::Source;
pub use questions::spans::Node;
pub use questions::untyped::{Untyped, UntypedExpression};
pub use reach::{Test, TestOptions, Tests};
pub use rename::{Edit, FileEdit, FileMove, OnUncertain, Rename, RenameOptions};
pub use sage_workspace::stop_helpers;
pub use session::Session;
pub use session::interrupt::Interrupt;
pub use session::options::Options;
pub use session::progress::{Progress, ProgressListener};
pub use session::stats::Stats;
pub use session::threads::with_large_stack;
pub use target::Target;
pub use upkeep::{CacheArea, CacheInfo, Finding, cache_info, clear_cache, doctor};
pub use uses::calls::{Call, Calls};
pub use uses::implementations::{Implementation, Implementations};
pub use uses::references::{Reference, ReferenceOptions, References, Uncertain};
pub use uses::roles::UseKind;
pub use uses::symbols::{SearchOptions, Symbols};
