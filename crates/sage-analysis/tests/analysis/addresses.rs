//! Locations that outlive edits.

use sage_analysis::{Answer, Definition, Location, ReferenceOptions, Session, Status};

use crate::fixture::{Fixture, target};

const LIBRARY: &str = "
pub mod store;
pub struct Db;
impl Db {
    /// Docs.
    pub fn get(&self, /*@key*/key: u8) -> u8 {
        fn /*@local*/twice(n: u8) -> u8 { n * 2 }
        twice(key)
    }
}
impl From<u8> for Db { fn /*@from*/from(_: u8) -> Db { Db } }
macro_rules! wrap { ($($item:item)*) => { $($item)* } }
wrap! { pub fn /*@wrapped*/wrapped() {} }
//- src/store/mod.rs
pub struct /*@shelf*/Shelf;
//- tests/two words/main.rs
fn /*@spaced*/helper() {}";

fn location(session: &Session, of: &str) -> Location {
    let mut answer = session.definition(&target(of));
    assert_eq!(answer.results.len(), 1, "{of}: {answer:?}");
    answer.results.remove(0).location
}

fn after_edit(old: &str, new: &str, of: &str) -> (Answer<Definition>, Session, Fixture) {
    let fixture = Fixture::new(LIBRARY);
    let address = location(&fixture.open(), fixture.place(of)).address;
    let text = fixture.read("src/lib.rs");
    assert!(text.contains(old));
    fixture.write("src/lib.rs", &text.replace(old, new));
    let session = fixture.open();
    (session.definition(&target(&address)), session, fixture)
}

/// Users have stored these. If this fails, mend the code and leave the test alone.
// Checks addresses: the format, on literal examples.
#[test]
fn the_format_is_fixed() {
    let fixture = Fixture::new(LIBRARY);
    let session = fixture.open();
    let pinned = [
        (fixture.place("key"), "fixture::Db::get+32@f06298"),
        (fixture.place("local"), "fixture::Db::get::twice+3@b7fa3f"),
        (fixture.place("from"), "fixture::Db::From::from+3@a3ce491908"),
        (fixture.place("wrapped"), "fixture::wrapped+7@c5dd763e22"),
        (fixture.place("shelf"), "fixture::store::Shelf+11@a71101"),
        (fixture.place("spaced"), "fixture::tests::two%20words::helper+3@4f0b9b5ee5"),
        ("src/store/mod.rs", "fixture::store+0@d394c2"),
    ];
    let made = pinned.map(|(place, _)| location(&session, place).address);
    assert_eq!(made, pinned.map(|(_, address)| address));
    for (place, address) in pinned {
        assert_eq!(location(&session, address), location(&session, place));
    }
}

// Checks addresses: another checkout, with CRLF line ends and a byte order mark, gives and takes the same ones.
#[test]
fn line_ends_and_the_checkout_do_not_count() {
    let (plain, other) = (Fixture::new(LIBRARY), Fixture::new(&format!("\u{feff}{}", &LIBRARY[1..])));
    other.write("src/lib.rs", &other.read("src/lib.rs").replace('\n', "\r\n"));
    let address = location(&plain.open(), plain.place("key")).address;
    let found = location(&other.open(), &address);
    assert_eq!((found.to_string().as_str(), found.address), (other.place("key"), address));
}

// Checks addresses: a place in std, an impl and an expression can each be asked about.
#[test]
fn every_kind_of_location_is_a_target() {
    let fixture = Fixture::new(LIBRARY);
    let session = fixture.open();
    for path in ["std::sync::Mutex::lock", "Option::map", "std::fs", "src/lib.rs:10"] {
        let place = location(&session, path);
        assert_eq!(location(&session, &place.address), place);
    }
    let literal = session.hover(&target("src/lib.rs:6:37")).results.remove(0).location.unwrap();
    assert_eq!(session.hover(&target(&literal.address)).results[0].location.as_ref(), Some(&literal));
    let call = &session.definition(&fixture.at("wrapped")).results[0].generated[0].call;
    assert_eq!(session.expand(&target(&call.address)).results[0].text, "pub fn wrapped() {}");
}

// Checks addresses: a changed item is never passed off as the old one.
#[test]
fn a_changed_item_gives_its_new_place() {
    let (answer, session, _fixture) = after_edit("twice(key)", "twice(key) + 1", "key");
    assert_eq!((answer.status, answer.results.len()), (Status::Unknown, 0));
    let reason = "`fixture::Db::get` has changed since this address was made; it is now at src/lib.rs:5:12";
    assert_eq!(answer.reason.unwrap(), reason);
    assert_eq!(location(&session, &answer.candidates[0]).to_string(), "src/lib.rs:5:12");
}

// Checks addresses: the match is offered for an item that moved or was renamed.
#[test]
fn a_moved_or_renamed_item_is_offered() {
    let offered = |old, new, of| {
        let (answer, session, _fixture) = after_edit(old, new, of);
        assert_eq!(answer.status, Status::Unknown);
        (answer.reason.unwrap(), session.definition(&target(&answer.candidates[0])).results.remove(0).name)
    };
    let (reason, name) = offered("wrap! { pub fn wrapped() {} }", "mod inner { pub fn wrapped() {} }", "wrapped");
    assert!(reason.contains("has moved") && name == "wrapped", "{reason} {name}");
    let (reason, name) = offered("fn get", "fn look_up", "key");
    assert!(reason.contains("has been renamed") && name == "key", "{reason} {name}");
    let gone = after_edit("pub fn wrapped() {}", "", "wrapped").0;
    assert!(gone.reason.unwrap().contains("is gone") && gone.candidates.is_empty());
}

/// Each names `Unit` once or twice. The methods of the `Twin` impls are equal to the byte.
const ITEMS: [&str; 9] = [
    "pub fn plain(é: Unit) -> Unit { é }",
    "impl Twin<u8> for Holder { fn same(&self) -> Unit { todo!() } }",
    "impl Twin<u16> for Holder { fn same(&self) -> Unit { todo!() } }",
    "impl Holder {\n    /// Docs.\n    fn first(_: Unit) {}\n}",
    "impl Holder { fn second() { fn inner(_: Unit) {} } }",
    "mod nested { use super::Unit; pub struct Inner { pub field: Unit } }",
    "wrap! { const WRAPPED: Unit = Unit; }",
    "#[derive(Clone)] enum Choice { One(Unit) }",
    "type Alias = Vec<Unit>;",
];

// Checks addresses: seeded moves, insertions and deletions of other items leave every address on its bytes.
#[test]
fn addresses_outlive_edits_of_other_items() {
    let start = "macro_rules! wrap { ($($item:item)*) => { $($item)* } }\n\
        #[derive(Clone)] pub struct Unit; pub struct Holder; trait Twin<T> { fn same(&self) -> Unit; }\n";
    let fixture = Fixture::new(&(start.to_owned() + &ITEMS.join("\n")));
    let (mut session, text) = (fixture.open(), fixture.read("src/lib.rs"));
    let uses =
        session.references(&target("src/lib.rs:2:29"), &ReferenceOptions::default()).results.remove(0).references;
    let mut marks = Vec::new();
    for (item, location) in ITEMS.iter().flat_map(|item| uses.iter().map(move |it| (*item, &it.location))) {
        let offset = (location.bytes.start as usize).checked_sub(text.find(item).unwrap());
        marks.extend(offset.filter(|at| *at < item.len()).map(|at| (item, at, location.address.clone())));
    }
    assert_eq!(marks.len(), 12);
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..40 {
        let mut items: Vec<String> = ITEMS.iter().filter(|_| random.u8(..4) > 0).map(|it| it.to_string()).collect();
        items.extend((0..random.u8(..4)).map(|number| match random.u8(..4) {
            0 => format!("// ünïcode {round}\n"),
            1 => format!("wrap! {{ fn added{number}() {{}} }}"),
            2 => format!("impl Twin<[u8; {number}]> for Holder {{ fn same(&self) -> Unit {{ todo!() }} }}"),
            _ => format!("pub use nested::Inner as Exported{number};"),
        }));
        random.shuffle(&mut items);
        let text = start.to_owned() + &items.join(["\n", " ", "\n\n"][round % 3]);
        fixture.write("src/lib.rs", &text);
        session.refresh();
        let now = session.references(&target("src/lib.rs:2:29"), &ReferenceOptions::default()).results.remove(0);
        for (item, offset, address) in &marks {
            let Some(byte) = text.find(item).map(|start| start + offset) else { continue };
            let there = now.references.iter().find(|it| it.location.bytes.start as usize == byte).unwrap();
            assert_eq!(there.location.address, *address, "in round {round}");
            // The item around the name tells where the address led.
            let led = |to: &str| session.hover(&target(to)).results.into_iter().map(|it| it.item).collect::<Vec<_>>();
            assert_eq!(led(address), led(&there.location.to_string()), "{address} in round {round}");
            assert_eq!(session.definition(&target(address)).results[0].name, "Unit");
        }
    }
}
