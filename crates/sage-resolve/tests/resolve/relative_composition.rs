//! Every span resolves to the bytes that it should, before and after its item or an earlier sibling moves.

use sage_ir::code::{ExprKind, NodeSpan, Shape, StatementKind};
use sage_ir::item::Placement;
use sage_resolve::*;

use crate::support::*;

/// Checks before and after text is put in above everything, and again at each `/*gap*/`.
fn before_and_after_moves(source: &str, check: impl Fn(&Database)) {
    let mut db = database(&format!("/*top*/{source}"));
    check(&db);
    edit(&mut db, "/*top*/", "// déplacé\nstruct Earlier;\n");
    check(&db);
    while main_text(&db).contains("/*gap*/") {
        edit(&mut db, "/*gap*/", "\n    const EARLIER: u8 = 0;\n    ");
        check(&db);
    }
}

fn texts(db: &Database, name: &str, spans: impl FnOnce(&Resolved) -> Vec<NodeSpan>) -> Vec<String> {
    let def = def(db, name);
    spans(resolved_body(db, def))
        .into_iter()
        .map(|span| text(db, node_span(db, def, span).unwrap()).to_owned())
        .collect()
}

fn exprs(resolved: &Resolved) -> Vec<NodeSpan> {
    resolved.code.exprs.iter().map(|(_, expr)| expr.span).collect()
}

#[test]
fn attributes() {
    before_and_after_moves("/// Docs.\n#[derive(Clone)]\npub struct Unit;", |db| {
        assert_eq!(text(db, item_span(db, def(db, "Unit")).unwrap()), "/// Docs.\n#[derive(Clone)]\npub struct Unit;");
        let calls = |resolved: &Resolved| resolved.code.macro_calls.iter().map(|(_, call)| call.span).collect();
        assert_eq!(texts(db, "Unit", calls), ["Clone"]);
    });
}

#[test]
fn signatures() {
    let source = "fn pick<T: Clone>(all: &[T], at: u8) -> Option<T> { None }\nenum Step { Up(u8), Down { by: i8 } }\nuse core::{clone, option as o};";
    before_and_after_moves(source, |db| {
        let types = |resolved: &Resolved| resolved.code.types.iter().map(|(_, ty)| ty.span).collect();
        assert_eq!(texts(db, "pick", types), ["T", "[T]", "&[T]", "u8", "T", "Option<T>"]);
        let parts = |resolved: &Resolved| match &resolved.code.shape {
            Shape::Function(function) => function.parameters.iter().map(|parameter| parameter.span).collect(),
            Shape::Enum(variants) => {
                variants.iter().flat_map(|variant| [variant.span, variant.fields.list[0].span]).collect()
            }
            Shape::Imports(imports) => imports.iter().map(|import| import.span).collect(),
            _ => Vec::new(),
        };
        assert_eq!(texts(db, "pick", parts), ["all: &[T]", "at: u8"]);
        assert_eq!(texts(db, "Step", parts), ["Up(u8)", "u8", "Down { by: i8 }", "by: i8"]);
        assert_eq!(texts(db, "", parts), ["clone", "option as o"]);
    });
}

#[test]
fn bodies() {
    before_and_after_moves("fn run() { let é = |x: u8| S { f: x }; match é { y if y => 1 } }", |db| {
        let parts = |resolved: &Resolved| {
            let parts = resolved.code.exprs.iter().flat_map(|(_, expr)| match &expr.kind {
                ExprKind::Record(record) => vec![record.fields[0].span],
                ExprKind::Closure(closure) => vec![closure.parameters[0].span],
                ExprKind::Match { arms, .. } => vec![arms[0].span, resolved.code[arms[0].pattern].span],
                ExprKind::Block(block) => vec![block.statements[0].span],
                _ => Vec::new(),
            });
            parts.collect()
        };
        assert_eq!(texts(db, "run", parts), ["f: x", "x: u8", "y if y => 1", "y", "let é = |x: u8| S { f: x };"]);
        let locals = |resolved: &Resolved| {
            let meanings = resolved.code.paths.iter().map(|(path, _)| resolved.path(path).segments[0]);
            meanings
                .filter_map(
                    |meaning| if let Meaning::Local(local) = meaning { Some(resolved.code[local].span) } else { None },
                )
                .collect()
        };
        assert_eq!(texts(db, "run", locals), ["x", "é", "y"]);
    });
}

#[test]
fn associated_and_nested_items() {
    let source =
        "mod outer { /*gap*/ struct S; impl S { /*gap*/ #[inline] fn method() { /*gap*/ fn inner() -> u8 { 17 } } } }";
    before_and_after_moves(source, |db| {
        assert_eq!(texts(db, "inner", exprs), ["17", "{ 17 }"]);
        assert!(text(db, item_span(db, def(db, "method")).unwrap()).starts_with("#[inline] fn method()"));
        let innermost = item_of(db, def(db, "inner")).unwrap();
        let owners = std::iter::successors(Some(innermost), |item| match item.placement(db) {
            Placement::Nested { owner, .. } => Some(owner),
            Placement::Root(_) => None,
        });
        assert_eq!(owners.map(|item| item.outline(db).kind.keyword()).collect::<Vec<_>>(), ["fn", "fn", "impl", "mod"]);
    });
}

#[test]
fn zero_width_and_error_nodes() {
    before_and_after_moves("fn broken() { let sum = 1 + }\n?? nonsense;\nfn after() { 2 }", |db| {
        let broken = def(db, "broken");
        let (_, missing) =
            resolved_body(db, broken).code.exprs.iter().find(|(_, expr)| expr.kind == ExprKind::Error).unwrap();
        let at = node_span(db, broken, missing.span).unwrap();
        assert_eq!((at.start, at.end), (main_text(db).find("+ }").unwrap() as u32 + 1, at.start));
        let error = all_defs(db).into_iter().find(|def| def_info(db, *def).kind == DefKind::Error).unwrap();
        assert_eq!(text(db, item_span(db, error).unwrap()), "?? nonsense;");
        assert_eq!(texts(db, "after", exprs), ["2", "{ 2 }"]);
    });
}

#[test]
fn generated_text() {
    let source = "macro_rules! twice { ($e:expr) => { $e + $e } }\nmacro_rules! make { ($name:ident) => { fn $name() { twice!(21); } } }\nmake!(made);";
    before_and_after_moves(source, |db| {
        let made = def(db, "made");
        assert!(matches!(item_span(db, made).unwrap().source, ParseSource::Bang(_)));
        assert_eq!(texts(db, "made", exprs)[..4], ["21", "21", "21 + 21", "twice!(21)"]);
        let name = written(db, name_span(db, made).unwrap()).unwrap();
        assert_eq!((name.range.start as usize, name.in_definition), (main_text(db).find("made").unwrap(), false));
        let literal = written(db, node_span(db, made, exprs(resolved_body(db, made))[0]).unwrap()).unwrap();
        assert_eq!((literal.range.start as usize, literal.generated.len()), (main_text(db).find("21").unwrap(), 2));
    });
}

#[test]
fn a_macro_in_statement_position_is_an_owner() {
    before_and_after_moves("macro_rules! bind { ($x:ident) => { let $x = 5; } }\nfn run() { bind!(five); }", |db| {
        let statements = |resolved: &Resolved| {
            let Some((_, block)) = resolved.code.exprs.iter().next_back() else { return Vec::new() };
            let ExprKind::Block(block) = &block.kind else { return Vec::new() };
            assert!(matches!(block.statements[0].kind, StatementKind::Let { .. }));
            assert_eq!(block.statements[0].span.range.start, 0);
            vec![block.statements[0].span]
        };
        assert_eq!(texts(db, "run", statements), ["let five = 5;"]);
    });
}
