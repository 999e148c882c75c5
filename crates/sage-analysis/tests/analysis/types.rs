//! The rules of inference and of method look-up, against the real std. rustc accepts every fixture.

use crate::fixture::{Fixture, target};

/// Each line `let name = …; //: Type` says what that variable must be shown as.
#[track_caller]
fn check_types(source: &str) {
    let fixture = Fixture::new(source);
    let (session, text) = (fixture.open(), fixture.read("src/lib.rs"));
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    for (index, line) in text.lines().enumerate() {
        let Some((code, ty)) = line.split_once("//: ") else { continue };
        let pattern = code.split_once("let ").unwrap().1.trim_start_matches("mut ");
        let column = code.len() - pattern.len() + 1;
        let hover = session.hover(&target(&format!("src/lib.rs:{}:{column}", index + 1)));
        found.push((code.trim(), hover.results[0].ty.clone().unwrap_or_default()));
        expected.push((code.trim(), ty.to_owned()));
    }
    assert!(!expected.is_empty(), "the fixture states no type");
    assert_eq!(found, expected);
}

#[test]
fn literals_operators_and_fallback() {
    check_types(
        r#"
const WIDTH: usize = 1 << 2;
fn run(byte: &u8, text: String) {
    let free = 7; //: i32
    let later = 7; //: u64
    let _: u64 = later;
    let float = -1.5 * 2.0; //: f64
    let shifted = 1u16 << 2u8; //: u16
    let sum = byte + 1; //: u8
    let cast = 1; //: i32
    let _ = cast as u8;
    let bytes = b"a\n\x00"; //: &[u8; 3]
    let sized = [0.0f32; WIDTH * 2 + u8::BITS as usize]; //: [f32; 16]
    let joined = text.clone() + &text; //: String
    let scaled = std::time::Duration::ZERO * 2; //: Duration
    let slice = &text[1..]; //: &str
    let mut diverging = None; //: Option<()>
    if false { diverging = Some(return); }
}"#,
    );
}

#[test]
fn coercions() {
    check_types(
        r#"
use std::{fmt::Debug, rc::Rc, sync::Mutex};
fn one(_: u8) {}
fn two(_: u8) {}
fn run(flag: bool, text: &String) {
    let either = if flag { text } else { "a" }; //: &str
    let functions = [one, two]; //: [fn(u8); 2]
    let closures = match flag { true => |a: u8| a, false => |a| a + 1 }; //: fn(u8) -> u8
    let looped = loop { if flag { break 1u8 } else { panic!() } }; //: u8
    let shared: Rc<Mutex<dyn Debug>> = Rc::new(Mutex::new(1u8));
    let guard = shared.lock().unwrap(); //: MutexGuard<'_, dyn Debug>
    let element = 1; //: u8
    let _: &[u8] = &[element];
    let boxes: Vec<Box<dyn Fn(u8) -> u8 + Send>> = vec![Box::new(|a| a.pow(2)), Box::new(|a| a)];
    let called = boxes[0](1); //: u8
    let first = &boxes[0]; //: &Box<dyn Fn(u8) -> u8 + Send>
}"#,
    );
}

#[test]
fn closures_and_iterators() {
    check_types(
        r#"
use std::collections::HashMap;
fn apply<A, R>(work: impl FnOnce(A) -> R, value: A) -> R { work(value) }
fn run(words: &[&str]) -> Option<()> {
    let last = apply(|word| word.len(), "closures come last"); //: usize
    let lengths = words.iter().map(|word| (*word, word.len())).collect::<HashMap<_, _>>(); //: HashMap<&str, usize>
    let parsed = words.iter().map(|it| it.parse::<u8>()).collect::<Result<Vec<_>, _>>().ok()?; //: Vec<u8>
    let total = (0..9).filter(|n| n % 2 == 0).flat_map(|n| 0..n).zip(&parsed).map(|(a, b)| a + b).max()?; //: u8
    let closure = |a: u8| a > 1; //: impl Fn(u8) -> bool
    for (word, length) in &lengths {
        let pair = (word, length); //: (&&str, &usize)
    }
    None
}"#,
    );
}

#[test]
fn patterns_and_assignments() {
    check_types(
        r#"
struct Pair<T> { left: T, right: Option<T> }
fn run(pair: &mut Pair<u8>, row: &[i8; 4], text: &&str) {
    let Pair { left, right: Some(right) } = pair else { return };
    let both = (left, right); //: (&mut u8, &mut u8)
    let [first, rest @ ..] = row;
    let parts = (first, rest); //: (&i8, &[i8; 3])
    let (&copied, ref borrowed) = (first, 'a');
    let modes = (copied, borrowed); //: (i8, &char)
    let matched = match *text { "a" | "b" => 1, _ => 2u8 }; //: u8
    let (a, b);
    (a, .., b) = (1u8, (), 'b');
    let assigned = (a, b); //: (u8, char)
}"#,
    );
}

#[test]
fn associated_and_opaque_types() {
    check_types(
        r#"
use std::future::Future;
trait Lend { type Item<'a, T> where Self: 'a; fn lend<T>(&self, _: T) -> Self::Item<'_, T>; }
impl Lend for u8 { type Item<'a, T> = (&'a u8, T); fn lend<T>(&self, value: T) -> (&u8, T) { (self, value) } }
trait Store { async fn load(&self) -> u8; fn keys(&self) -> impl Iterator<Item = char>; }
impl Store for () { async fn load(&self) -> u8 { 0 } fn keys(&self) -> std::str::Chars<'static> { "".chars() } }
fn evens() -> impl Iterator<Item = u32> + Clone { (0..).step_by(2) }
async fn run<S: Store, I: IntoIterator<Item: Into<u64>>>(store: S, all: I, work: impl AsyncFn(u8) -> bool) {
    let lent = 1u8.lend('a'); //: (&u8, char)
    let loaded = store.load().await; //: u8
    let key = store.keys().next(); //: Option<char>
    let refined = ().keys(); //: Chars<'_>
    let opaque = evens().clone(); //: impl Iterator<Item = u32> + Clone
    let rigid = all.into_iter().next().unwrap(); //: I::Item
    let nested = rigid.into(); //: u64
    let worked = work(1).await; //: bool
    let block = async { 1u8 }; //: impl Future<Output = u8>
    let closure = (async |a: u8| a)(1).await; //: u8
}"#,
    );
}

#[test]
fn const_generics() {
    check_types(
        "
struct Grid<const W: usize, const WRAPS: bool = false>;
impl Grid<3> { const SIDE: usize = 3; }
fn grid<const N: usize>(_: [u8; N]) -> Grid<N> { Grid }
fn run<const M: usize>(row: [u8; M]) {
    let inferred = grid([1, 2]); //: Grid<2>
    let passed = grid(row); //: Grid<M>
    let computed = Grid::<{ Grid::SIDE - 1 }, true>; //: Grid<2, true>
}",
    );
}

#[test]
fn an_impl_in_a_crate_that_the_goal_does_not_name() {
    check_types(
        r#"
fn run() {
    let factor = 2u8 * other::Length; //: char
    let converted = other::Length == 1u8; //: bool
    let compared = Some(1u8).map(|byte| byte == other::Length); //: Option<bool>
}
//- Cargo.toml
[package]
name = "fixture"
edition = "2021"
[dependencies]
other = { path = "other" }
//- other/Cargo.toml
[package]
name = "other"
edition = "2021"
//- other/src/lib.rs
pub struct Length;
impl std::ops::Mul<Length> for u8 { type Output = char; fn mul(self, _: Length) -> char { 'a' } }
impl PartialEq<u8> for Length { fn eq(&self, _: &u8) -> bool { true } }
impl PartialEq<Length> for u8 { fn eq(&self, _: &Length) -> bool { true } }"#,
    );
}

#[test]
fn arrays_are_iterated_by_reference_before_the_2021_edition() {
    for (edition, item) in [("2018", "&u8"), ("2021", "u8")] {
        check_types(&format!(
            "fn run() {{\n    let item = [1u8].into_iter().next().unwrap(); //: {item}\n}}\n\
             //- Cargo.toml\n[package]\nname = \"fixture\"\nedition = \"{edition}\""
        ));
    }
}

#[test]
fn methods_are_found_in_rustcs_order() {
    Fixture::new(
        "
use std::{ops::Deref, pin::Pin, rc::Rc};
mod hidden {
    pub struct Shell { size: u8, pub core: super::Core }
    impl Shell { fn open(&self) {} }
}
pub struct Core { pub /*@size*/size: u8 }
impl Core {
    fn /*@open*/open(&self) {}
    fn /*@pinned*/pinned(self: Pin<&mut Self>) {}
    fn take(&self) {}
}
impl Deref for hidden::Shell { type Target = Core; fn deref(&self) -> &Core { &self.core } }
trait Take: Sized { fn /*@default*/take(self) {} fn /*@declared*/give(&self); }
impl Take for Core { fn /*@give*/give(&self) {} }
struct Only<T>(T);
impl<T: Copy> Only<T> { fn /*@bounded*/give(&self) {} }
impl<T> Take for Only<T> { fn /*@fallback*/give(&self) {} }
trait Spaced: Iterator + Sized { fn /*@stable*/intersperse(self, _: u8) {} }
impl<I: Iterator> Spaced for I {}
fn run(shell: Rc<hidden::Shell>, core: Core, pinned: Pin<&mut Core>, any: impl Take) {
    shell./*>open*/open();
    shell./*>size*/size;
    shell./*>give*/give();
    pinned./*>pinned*/pinned();
    any./*>declared*/give();
    Only(1)./*>bounded*/give();
    Only(String::new())./*>fallback*/give();
    Take::/*>give*/give(&core);
    core./*>default*/take();
    (0..1)./*>stable*/intersperse(0);
}",
    )
    .check_definitions();
}

#[test]
fn names_after_types() {
    Fixture::new(
        "
trait Source { type /*@item*/Item; const /*@limit*/LIMIT: u8; }
trait Sorted: Source { fn first() -> Self::/*>item*/Item; }
enum State { /*@idle*/Idle, /*@busy*/Busy { /*@job*/job: u8 } }
type Alias = State;
impl Source for State { type Item = u8; const LIMIT: u8 = 1; }
impl State {
    fn run<T: Sorted</*>item*/Item = u8>>(self, _: T::/*>item*/Item) -> Self {
        let Self::/*>busy*/Busy { /*>job*/job: _ } = self else { return Alias::/*>idle*/Idle };
        Self::Busy { /*>job*/job: Self::/*>limit*/LIMIT }
    }
}
fn local() {
    #[derive(Clone)]
    struct Inner { /*@inner*/inner: u8 }
    (&Inner { inner: 0 }).clone()./*>inner*/inner;
}",
    )
    .check_definitions();
}
