//! The code that functions are made of. A hole stands between backticks: its kind, and for most kinds a type. `T` is
//! the same type throughout a template. `Closure<T>` and `Future<T>` name the types of closures and async blocks.
//!
//! | Hole | Is filled with |
//! |---|---|
//! | `value` | an expression |
//! | `read`, `write`, `assign`, `move`, `match` | a place that is likely to allow this |
//! | `same` | the last place again |
//! | `filled` | nothing; it notes that the last place has a value from here on |
//! | `type`, `lasting` | the type, with its lifetimes elided or named |
//! | `name`, `pattern`, `refutable` | new variables, which come into scope at `bind` and leave it after a `block` |
//! | `late` | a new variable without a value, which is in scope at once |
//! | `block` | statements, and a value if a type is given |
//! | `leave`, `await` | `break`, `continue` or `return`, and `await`, where they are allowed |
//! | `loop` | a label; the rest of the template is a loop |
//! | `closure`, `once`, `async` | perhaps `move`; the rest is a closure, one that is called once, or an async block |

pub const PRELUDE: &str = "\
use std::future::Future;
use std::mem::{replace, swap};
struct Pair<T> { left: T, right: T }
impl<T> Pair<T> {
    fn left(&self) -> &T { &self.left }
    fn right_mut(&mut self) -> &mut T { &mut self.right }
    fn set(&mut self, left: T) { self.left = left; }
}
struct View<'a> { text: &'a String, count: usize }
impl<'a> View<'a> { fn text(&self) -> &'a String { self.text } }
struct Guard<'a> { target: &'a mut String, name: String }
impl Drop for Guard<'_> { fn drop(&mut self) {} }
fn flag() -> bool { true }
fn look<T>(_: &T) {}
fn touch<T>(_: &mut T) {}
fn both<A, B>(_: A, _: B) {}
fn keep<T: 'static>(_: T) {}
fn leak<'a, T>(value: T) -> &'a mut T { Box::leak(Box::new(value)) }
fn either<T>(first: T, _: T) -> T { first }
fn first<'a, A, B>(first: &'a A, _: &B) -> &'a A { first }
fn call<T>(body: impl Fn() -> T) -> T { body() }
fn call_mut<T>(mut body: impl FnMut() -> T) -> T { body() }
fn call_once<T>(body: impl FnOnce() -> T) -> T { body() }
fn spawn<T>(_: impl FnOnce() -> T + 'static) {}
fn visit<T>(value: T, mut body: impl FnMut(&T)) { body(&value) }
fn wait<F: Future>(_: F) -> F::Output { loop {} }
";

/// For each shape, values that need no variable.
pub const CONSTRUCTORS: &[(&str, &str)] = &[
    ("bool", "flag()"),
    ("usize", "1usize"),
    ("String", "String::new()"),
    ("&T", "&*leak(`value T`)"),
    ("&mut T", "leak(`value T`)"),
    ("&[T]", "&leak(`value Vec<T>`)[..]"),
    ("&mut [T]", "&mut leak(`value Vec<T>`)[..]"),
    ("Box<T>", "Box::new(`value T`)"),
    ("Option<T>", "Some(`value T`)"),
    ("Option<T>", "None::<`type T`>"),
    ("Vec<T>", "vec![`value T`]"),
    ("Vec<T>", "Vec::<`type T`>::new()"),
    ("[T; 2]", "[`value T`, `value T`]"),
    ("[T; 3]", "[`value T`, `value T`, `value T`]"),
    ("(T, String)", "(`value T`, `value String`)"),
    ("Pair<T>", "(Pair { left: `value T`, right: `value T` })"),
    ("View<'_>", "(View { text: `value &String`, count: `value usize` })"),
    ("Guard<'_>", "(Guard { target: `value &mut String`, name: `value String` })"),
];

pub const EXPRESSIONS: &[(&str, &str)] = &[
    ("T", "(if flag() { `move T` } else { `value T` })"),
    ("T", "either(`move T`, `value T`)"),
    ("T", "replace(&mut `write T`, `value T`)"),
    ("T", "`move Option<T>`.unwrap()"),
    ("T", "`write Vec<T>`.remove(0)"),
    ("T", "`write Closure<T>`()"),
    ("T", "`move Future<T>`.`await`"),
    ("bool", "`read Option<T>`.is_some()"),
    ("bool", "(`read String` == `read String`)"),
    ("bool", "(flag() && `value usize` > 0)"),
    ("usize", "`read String`.len()"),
    ("usize", "`read Vec<T>`.len()"),
    ("usize", "(`read usize` + `value usize`)"),
    ("String", "(`read String`).clone()"),
    ("String", "format!(\"{}\", `read String`)"),
    ("&String", "`read View<'_>`.text()"),
    ("&T", "&`read T`"),
    ("&T", "&*`value &mut T`"),
    ("&T", "first(&`read T`, `value &String`)"),
    ("&T", "`read Pair<T>`.left()"),
    ("&T", "&`read Vec<T>`[`value usize`]"),
    ("&mut T", "&mut `write T`"),
    ("&mut T", "`write Pair<T>`.right_mut()"),
    ("&mut T", "&mut `write [T; 3]`[`value usize`]"),
    ("&[T]", "&`read Vec<T>`[1..]"),
    ("&mut [T]", "&mut `write Vec<T>`[..]"),
    ("Option<T>", "`write Option<T>`.take()"),
    ("Option<T>", "`write Vec<T>`.pop()"),
    ("Option<&T>", "(`read Option<T>`).as_ref()"),
    ("Option<&mut T>", "`write Vec<T>`.last_mut()"),
    ("Pair<T>", "(Pair { left: `value T`, ..`match Pair<T>` })"),
];

pub const STATEMENTS: &[&str] = &[
    "let `name T` = `value T`;`bind`",
    "let `name T`: `type T` = `value T`;`bind`",
    "let `name T` = `move T`;`bind`",
    "let `name &T` = &`read T`;`bind`",
    "let `name &T` = `value &T`;`bind`",
    "let `name &mut T` = &mut `write T`;`bind`",
    "let `name &mut T` = `value &mut T`;`bind`",
    "let `name &mut T`: `type &mut T` = `write &mut T`;`bind`",
    "let `name Vec<&T>` = vec![&`read T`];`bind`",
    "let `name Option<&mut T>` = Some(&mut `write T`);`bind`",
    "let `name View<'_>` = `value View<'_>`;`bind`",
    "let `name Guard<'_>` = `value Guard<'_>`;`bind`",
    "let `name T`: `lasting T` = `value T`;`bind`",
    "let `pattern T` = `match T`;`bind`",
    "let `pattern &mut T` = &mut `write T`;`bind`",
    "let `refutable Option<T>` = `match Option<T>` else { `leave` };`bind`",
    "let `name &mut T` = &mut (`value T`);`bind`",
    "let `name &T` = first(&(`value T`), &0);`bind`",
    "`assign &T` = &(`value T`);",
    "let _ = `read T`;",
    "let `name Closure<T>` = `closure`|| `value T`;`bind`",
    "let `name Closure<()>` = `closure`|| touch(&mut `write T`);`bind`",
    "let `name Closure<()>` = `closure`|| look(&`read T`);`bind`",
    "let `name Future<T>` = `async`{ `value T` };`bind`",
    "`assign T` = `value T`;",
    "`assign &T` = `value &T`;",
    "`write usize` += `value usize`;",
    "`write Vec<T>`[`value usize`] = `value T`;",
    "`write Vec<T>`.push(`value T`);",
    "`write String`.truncate(`same`.len());",
    "`write Vec<T>`.insert(`same`.len(), `value T`);",
    "`write String`.push_str(&`read String`);",
    "`write Pair<T>`.set(`value T`);",
    "swap(&mut `write T`, `value &mut T`);",
    "drop(`move T`);",
    "drop(`move T`);\n`same` = `value T`;`filled`",
    "look(&`read T`);",
    "touch(&mut `write T`);",
    "both(`value &T`, `value T`);",
    "`write Closure<()>`();",
    "`write Closure<T>`();",
    "call_once(`move Closure<T>`);",
    "wait(`move Future<T>`);",
    "call_mut(`closure`|| `value T`);",
    "if `value bool` { `leave`; }",
];

pub const COMPOUND_STATEMENTS: &[&str] = &[
    "{\n`block`\n}",
    "let `name T` = {\n`block T`\n};`bind`",
    "let `late T`: `type T`;\n{\n`block`\n}\n`same` = `value T`;`filled`",
    "let `late T`: `type T`;\nif `value bool` {\n`same` = `value T`;\n} else {\n`same` = `value T`;`filled`\n`block`\n}",
    "let `late T`: `type T`;\nif `value bool` {\n`same` = `value T`;`filled`\n} else {\n`block`\n`leave`;\n}",
    "let `late T`: `type T`;\nif `value bool` {\n`same` = `value T`;`filled`\n`block`\n}",
    "let `late T`: `type T`;\n`loop`loop {\n`same` = `value T`;`filled`\n`block`\nbreak;\n}",
    "let `late &T`: `type &T`;\n{\nlet `name T` = `value T`;`bind`\n`same` = `value &T`;`filled`\n`block`\n}",
    "if `value bool` {\n`block`\n} else {\n`block`\n}",
    "if `value bool` {\n`block`\n`leave`;\n}",
    "if let `refutable T` = `match T` {`bind`\n`block`\n}",
    "if let `refutable Option<T>` = `value Option<T>` {`bind`\n`block`\n} else {\n`block`\n}",
    "if let `refutable &mut [T]` = &mut `write Vec<T>`[..] {`bind`\n`block`\n}",
    "if let [`pattern T`, ..] = `read Vec<T>`[..] {`bind`\n`block`\n}",
    "match `match T` {\n`refutable T``bind` if `value bool` => {\n`block`\n}\n`pattern T` => {`bind`\n`block`\n}\n}",
    "match `match Option<T>` {\nSome(`pattern T`) => {`bind`\n`block`\n}\nNone => {\n`block`\n}\n}",
    "match &`read T` {\n`refutable &T` => {`bind`\n`block`\n}\n_ => {}\n}",
    "match `write Option<T>` {\n`refutable Option<T>` if {\n`same` = None;\nflag()\n} => {}\n_ => {}\n}",
    "match `match Option<T>` {\nSome(`pattern T`)`bind` if {\n`block bool`\n} => {}\n_ => {}\n}",
    "`loop`loop {\n`block`\nif `value bool` { break; }\n}",
    "`loop`while flag() {\n`block`\n}",
    "`loop`while let Some(`pattern T`) = `write Vec<T>`.pop() {`bind`\n`block`\n}",
    "`loop`for `pattern &T` in &`read Vec<T>` {`bind`\n`block`\n}",
    "`loop`for `pattern &mut T` in `write Vec<T>`.iter_mut() {`bind`\n`block`\n}",
    "`loop`for `pattern T` in `value Vec<T>` {`bind`\n`block`\n}",
    "let `name Closure<()>` = `closure`|| {\n`block`\n};`bind`",
    "let `name Closure<T>` = `once`|| {\n`block T`\n};`bind`",
    "let `name Future<T>` = `async`{\n`block T`\n};`bind`",
    "call(`closure`|| {\n`block`\n});",
    "call_mut(`closure`|| {\n`block`\n});",
    "let `name T` = call_once(`once`|| {\n`block T`\n});`bind`",
    "visit(`value T`, `closure`|`name &T`| {`bind`\n`block`\n});",
    "both(`closure`|| touch(&mut `write T`), || touch(&mut `write T`));",
    "spawn(`once`|| look(&`read T`));",
    "let unique = &mut `write T`;\nlet `name Closure<()>` = || touch(unique);`bind`\ncall_mut(|| touch(unique));",
    "let unique = &mut `write T`;\nlet `name Closure<()>` = || touch(unique);`bind`\nlook(unique);",
    "keep(`value T`);",
    "let `name &T` = &`read T`;`bind`\n`same` = `value T`;",
    "let `name Closure<()>` = `closure`|| touch(&mut `write T`);`bind`\nlook(&`same`);",
    "let `name &T` = &`write T`;`bind`\ncall_mut(`closure`|| `same` = `value T`);",
];
