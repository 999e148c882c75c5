//! Half-written code: every question is asked in files that are cut short or have lost a token.
//!
//! `SAGE_SWEEP` names a package to sweep in the place of the example, and `SAGE_SWEEP_ROUNDS` how many damaged files to
//! try. The damage is only ever in memory. The questions about a revision need the package to be in a git repository.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fastrand::Rng;
use sage_analysis::{Options, Session, Target};

use crate::fixture::shared_cache;

const POSITIONS_A_ROUND: usize = 4;

/// Where Sage has panicked. It catches every panic, and some cost no answer.
static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn note_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // The hook is the whole process's, and the other tests fail by panics of their own.
        let is_of_a_test = |file: &str| Path::new(file).iter().any(|folder| folder == "tests");
        PANICS.lock().unwrap().extend(panic.location().filter(|it| !is_of_a_test(it.file())).map(ToString::to_string));
        report(panic);
    }));
}

#[test]
fn no_question_fails_in_a_damaged_file() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop");
    let package = std::env::var_os("SAGE_SWEEP").map_or(example, PathBuf::from);
    let rounds = std::env::var("SAGE_SWEEP_ROUNDS").map_or(16, |rounds| rounds.parse().unwrap());
    let mut options = Options::default();
    (options.folder, options.cache_folder) = (package.clone(), Some(shared_cache()));
    let open = || Session::open(&package, &options).unwrap();

    note_panics();
    let (files, mut session, mut sweep) = (sources(&package), open(), Sweep::default());
    for round in 0..rounds {
        let mut random = Rng::with_seed(round);
        let file = &files[random.usize(..files.len())];
        let (text, place) = damaged(&std::fs::read_to_string(file).unwrap(), &mut random);
        sweep.case = format!("round {round}, byte {place} of {}", file.display());
        session.set_overlay(file, Some(text.clone()));
        sweep.ask_about_file(&session, file);
        for _ in 0..POSITIONS_A_ROUND {
            sweep.ask_about_target(&mut session, &position_near(file, &text, place, &mut random));
        }
        if round % 4 == 0 {
            let mut fresh = open();
            fresh.set_overlay(file, Some(text));
            assert_eq!(session.diagnostics(file), fresh.diagnostics(file), "{}", sweep.case);
            assert_eq!(session.check(&[]), fresh.check(&[]), "{}", sweep.case);
        }
        session.set_overlay(file, None);
    }
    println!("{} questions; the slowest took {:?}: {}", sweep.questions, sweep.slowest.0, sweep.slowest.1);
    assert_eq!(sweep.failures, [""; 0]);
}

#[derive(Default)]
struct Sweep {
    case: String,
    questions: usize,
    slowest: (Duration, String),
    failures: Vec<String>,
}

impl Sweep {
    fn ask_about_file(&mut self, session: &Session, file: &Path) {
        self.ask("diagnostics", || session.diagnostics(file));
        self.ask("check", || session.check(&[file.to_owned()]));
        self.ask("check", || session.check(&[]));
        self.ask("check the rest", || session.check_the_rest());
        self.ask("unused", || session.unused(&[]));
        self.ask("fix", || session.fix(&[file.to_owned()]));
        self.ask("untyped", || session.untyped(&[file.to_owned()]));
        self.ask("outline", || session.outline(file));
        self.ask("spans", || session.spans(file));
        self.ask("hints", || session.hints(file, 1..=u32::MAX));
        self.ask("diff", || session.diff("HEAD"));
        self.ask("affected", || session.affected("HEAD", &Default::default()));
        self.ask("check since", || session.check_since(&[file.to_owned()], "HEAD"));
        self.ask("search", || session.search("new", &Default::default()));
    }

    fn ask_about_target(&mut self, session: &mut Session, target: &Target) {
        let at = |question: &str| format!("{question} {target}");
        self.ask(&at("def"), || session.definition(target));
        self.ask(&at("type def"), || session.type_definition(target));
        self.ask(&at("hover"), || session.hover(target));
        self.ask(&at("show"), || session.show(target));
        self.ask(&at("members"), || session.members(target));
        self.ask(&at("expand"), || session.expand_all(target));
        self.ask(&at("refs"), || session.references(target, &Default::default()));
        self.ask(&at("impls"), || session.implementations(target));
        self.ask(&at("callers"), || session.callers(target, 1));
        self.ask(&at("callees"), || session.callees(target, 2));
        self.ask(&at("tests"), || session.tests(std::slice::from_ref(target), &Default::default()));
        self.ask(&at("rename"), || session.rename(target, "renamed", &Default::default()));
        let targets = std::slice::from_ref(target);
        self.ask(&at("delete"), || session.delete(targets, &Default::default()));
        self.ask(&at("move"), || session.move_items(targets, "crate", &Default::default()));
        self.ask(&at("signature"), || session.signature_help(target));
        self.ask(&at("complete"), || session.complete(target));
    }

    fn ask<T>(&mut self, question: &str, ask: impl FnOnce() -> T) {
        let (start, case) = (Instant::now(), format!("{question} in {}", self.case));
        ask();
        self.failures.extend(PANICS.lock().unwrap().drain(..).map(|place| format!("{case}: {place}")));
        self.slowest = std::mem::take(&mut self.slowest).max((start.elapsed(), case));
        self.questions += 1;
    }
}

fn sources(package: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(package).sort_by_file_name().into_iter();
    let paths = walk.filter_entry(|entry| entry.file_name() != "target").map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// With the offset of the damage.
fn damaged(text: &str, random: &mut Rng) -> (String, usize) {
    let tokens = sage_syntax::lex(text, sage_syntax::Edition::E2021).tokens;
    let Some(token) = random.choice(&tokens) else { return (String::new(), 0) };
    let (start, end) = (token.start as usize, token.end() as usize);
    match random.u8(..4) {
        0 => (text[..text.floor_char_boundary(random.usize(start..=end))].to_owned(), start),
        _ => (format!("{}{}", &text[..start], &text[end..]), start),
    }
}

fn position_near(file: &Path, text: &str, place: usize, random: &mut Rng) -> Target {
    let before = &text[..text.floor_char_boundary(random.usize(place.saturating_sub(60)..=place + 30))];
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    Target::position(file, before.split('\n').count() as u32, column as u32)
}
