//! Fast answers about Rust code.
//!
//! Open a [`Session`] on a Cargo workspace or a lone file, and ask it about a [`Target`]. Every [`Answer`] is owned and
//! serialisable, and tells "there is none" from "could not tell".
//!
//! ```
//! use sage_analysis::{Options, Session, Status};
//!
//! // The example in Sage's repository. Paths in targets and answers count from this folder.
//! let mut options = Options::default();
//! options.folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop");
//! # options.cache_folder = Some("../../target/tmp/sage-cache".into());
//! let mut session = Session::open(".".as_ref(), &options)?;
//!
//! let answer = session.definition(&"Cart::total".parse()?);
//! assert_eq!(answer.status, Status::Found);
//! assert_eq!((answer.results[0].path.as_str(), answer.results[0].location.line), ("shop::Cart::total", 24));
//!
//! // An edit need not be saved to be checked.
//! session.set_overlay("src/lib.rs".as_ref(), Some("pub fn count() -> u8 { \"three\" }".to_owned()));
//! let errors = session.diagnostics("src/lib.rs".as_ref()).results;
//! assert_eq!(errors[0].code.as_deref(), Some("E0308"));
//!
//! // Before the next question, if files on disk may have changed:
//! session.refresh();
//! # Ok::<(), sage_analysis::Error>(())
//! ```

mod address;
mod answer;
mod check;
mod context;
mod delete;
mod diff;
mod docs;
mod edit;
mod editor;
mod fix;
pub(crate) mod lexed;
mod lines;
mod location;
mod memo;
mod mend;
mod names;
mod questions;
mod reach;
mod relocate;
mod rename;
mod session;
mod signature;
mod target;
mod traced;
mod trial;
mod unused;
mod upkeep;
mod uses;
mod views;
mod written;

pub use crate::names::definition::Definition;
pub use crate::questions::calls::{Call, CallOptions, Calls};
pub use crate::questions::implementations::{Implementation, Implementations};
pub use crate::questions::references::{Reference, ReferenceOptions, References};
pub use crate::questions::symbols::{SearchOptions, Symbols, TextMatch};
pub use crate::uses::uncertain::Uncertain;
pub use answer::{Answer, Error, Status};
pub use check::{
    Applicability, CheckedTarget, Diagnostic, GeneratedCode, Label, Level, Report, RestReport, Span, SuggestedEdit,
    Suggestion, Unchecked, Verdict, lints,
};
pub use delete::DeleteOptions;
pub use diff::{Change, ChangeKind, Diff, EarlierPlace, SignatureDiff};
pub use docs::markdown::docs_for_display;
pub use edit::patch::{Edit, FileEdit, FileMove, Patch, WholeFile};
pub use edit::refactoring::{EditOptions, Refactoring};
pub use editor::completion::Completion;
pub use editor::files::Replacement;
pub use editor::folds::{Fold, FoldKind};
pub use editor::highlights::Highlight;
pub use editor::hints::{Hint, HintKind};
pub use editor::positions::{Encoding, Position};
pub use editor::signature::SignatureHelp;
pub use lines::shortened;
pub use location::{ExpansionKind, Generated, Location};
pub use memo::Memo;
pub use names::entity::Kind;
pub use questions::expand::Expansion;
pub use questions::hover::{Capture, CaptureMode, Hover};
pub use questions::map::{Map, MapModule, MapPackage, ModuleSize};
pub use questions::members::{InactiveMember, Member, MemberGroup, Members};
pub use questions::outline::OutlineItem;
pub use questions::show::Source;
pub use questions::spans::Node;
pub use questions::untyped::{Untyped, UntypedExpression};
pub use reach::{Runnable, Test, TestOptions, Tests};
pub use rename::{OnUncertain, Rename, RenameOptions};
pub use sage_engine::{Interrupt, Progress, ProgressListener};
pub use sage_workspace::{GIT_VARIABLES, TargetFilter, find_root, stop_helpers};
pub use session::Session;
pub use session::options::Options;
pub use session::stats::Stats;
pub use session::with_large_stack;
pub use signature::{NewParameter, SignatureChange};
pub use target::Target;
pub use unused::{Standing, Unused, UnusedDependency, UnusedItem};
pub use upkeep::{CacheArea, CacheInfo, Finding, cache_info, clear_cache, doctor};
pub use uses::roles::UseKind;
