use sage_analysis::OutlineItem;

use crate::fixture::Fixture;

fn rows(items: &[OutlineItem], depth: usize) -> String {
    let row = |item: &OutlineItem| {
        let macros: String = item.generated.iter().map(|step| format!(" <- {step}")).collect();
        let inactive = if item.inactive.is_some() { " (inactive)" } else { "" };
        let children = rows(&item.children, depth + 1);
        format!(
            "{}{} {} {}{macros}{inactive}\n{children}",
            "  ".repeat(depth),
            item.location.line,
            item.kind,
            item.name
        )
    };
    items.iter().map(row).collect::<String>().replace("  <-", " <-").replace(" \n", "\n")
}

#[test]
fn items_nest_and_generated_ones_are_marked() {
    let fixture = Fixture::new(
        r#"
use std::fmt;
macro_rules! make { () => { fn made() {} }; }
#[derive(Clone)]
struct Point { x: u8 }
impl Point {
    fn length(&self) {}
}
make!();
#[cfg(feature = "extra")]
fn optional() {}"#,
    );
    let expected = "\
2 macro make
4 struct Point
  4 field x
3 impl <- #[derive(Clone)]
5 impl
  6 method length
8 function made <- make!
10 item optional (inactive)
";
    assert_eq!(rows(&fixture.open().outline("src/lib.rs".as_ref()).results, 0), expected);
}

#[test]
fn spans_compose_to_the_bytes_of_the_file() {
    let fixture = Fixture::new("// é\nimpl S {\n    fn get() -> u8 { 17 }\n}");
    let (text, nodes) = (fixture.read("src/lib.rs"), fixture.open().spans("src/lib.rs".as_ref()).results);
    let literal = nodes.iter().find(|node| &text[node.absolute.0 as usize..node.absolute.1 as usize] == "17").unwrap();
    let method = &nodes[literal.owner.unwrap()];
    let root = &nodes[method.owner.unwrap()];
    assert_eq!((method.kind.as_str(), method.name.as_deref(), root.owner), ("fn", Some("get"), None));
    assert_eq!(root.absolute.0 + method.relative.unwrap().0 + literal.relative.unwrap().0, literal.absolute.0);
}
