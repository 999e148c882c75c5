use sage_syntax::SyntaxKind::{self, *};
use sage_syntax::{Edition, Entry, NESTING_LIMIT, Node, Token, lex, parse, stringify};

use crate::{expand, on_large_stack, tokens};

fn descendants(node: Node<'_>) -> Vec<Node<'_>> {
    std::iter::once(node).chain(node.children().flat_map(descendants)).collect()
}

/// Checks the text of each node of one kind, outermost first.
#[track_caller]
fn check(tokens: &[Token], kind: SyntaxKind, expected: &[&str]) {
    let tree = parse(tokens, Entry::Statements);
    assert_eq!(tree.errors(), []);
    let nodes = descendants(tree.root()).into_iter().filter(|node| node.kind() == kind);
    assert_eq!(nodes.map(|node| stringify(node.tokens())).collect::<Vec<_>>(), expected);
}

#[test]
fn items_start_at_their_docs_and_token_trees_are_flat() {
    let source = tokens("/// a\n#[b(c(d))] fn f() { m!(x (y)) }");
    check(&source, FN, &["#[doc = \" a\"] #[b(c(d))] fn f() { m!(x(y)) }"]);
    check(&source, TOKEN_TREE, &["(c(d))", "(x(y))"]);
}

#[test]
fn a_float_is_split_into_tuple_indices() {
    let source = tokens("x.0.12");
    let tree = parse(&source, Entry::Expr);
    let fields = descendants(tree.root()).into_iter().filter(|node| node.kind() == FIELD_EXPR);
    let names: Vec<_> = fields.map(|field| (field.field_name().unwrap(), field.range())).collect();
    assert_eq!(names, [(("12".into(), 4..6), 0..6), (("0".into(), 2..3), 0..3)]);
}

#[test]
fn fragments_keep_their_precedence() {
    let substitute = |rules, input| expand(rules, &tokens(input));
    check(&substitute("($e:expr) => { $e * 3 }", "1 + 2"), BIN_EXPR, &["1 + 2 * 3", "1 + 2"]);
    check(&substitute("($l:literal) => { $l.abs() }", "-1"), PREFIX_EXPR, &["-1"]);
    check(&substitute("($t:ty) => { 1 as $t < 2 }", "u8"), CAST_EXPR, &["1 as u8"]);
    check(&substitute("($p:pat) => { let x @ $p = 1; }", "1 | 2"), OR_PAT, &["1 | 2"]);
}

#[test]
fn path_fragments_become_paths() {
    let output = expand("($p:path) => { $p(1); $p::new(); let $p = 1; }", &tokens("A<T>"));
    check(&output, PATH, &["A<T>", "T", "A<T>::new", "A<T>", "T", "A<T>", "T"]);
    check(&output, PATH_PAT, &["A<T>"]);
}

#[test]
fn fragments_end_statements() {
    let output = expand("($s:stmt, $e:expr) => { { $s $e x } }", &tokens("let a = 1, if a {} else {}"));
    check(&output, LET_STMT, &["let a = 1"]);
    check(&output, EXPR_STMT, &["if a {} else {}"]);
}

#[test]
fn an_item_made_of_fragments_is_balanced() {
    let output = expand("($v:vis f $b:block $i:item) => { $v fn f() $b #[a] $i }", &tokens("pub f {} struct S;"));
    let tree = parse(&output, Entry::Items);
    let ranges: Vec<_> = tree.root().children().map(Node::token_range).collect();
    assert_eq!(ranges, [0..11, 11..20]);
}

#[test]
fn edition_2015_has_fewer_keywords_and_anonymous_parameters() {
    let source = lex("trait T { fn async(&self, a: A<B, C>, D, &E); }", Edition::E2015).tokens;
    check(&source, PATH_TYPE, &["A<B, C>", "B", "C", "D", "E"]);
}

#[test]
fn an_error_lies_where_something_is_missing() {
    let source = tokens("fn f() { let a = 1 \n let b; }");
    let tree = parse(&source, Entry::Items);
    assert_eq!((tree.errors()[0].message.as_str(), tree.errors()[0].range.clone()), ("expected `;`", 18..18));
}

#[test]
fn an_attribute_before_no_expression_is_an_error_in_a_tree_with_one_root() {
    let source = tokens("#[a]");
    let tree = parse(&source, Entry::Expr);
    assert!(!tree.errors().is_empty() && tree.root().token_range() == (0..4));
}

#[test]
fn nesting_is_limited_but_chains_are_not() {
    on_large_stack(|| {
        for unit in
            ["(", "{", "-", "&", "<", "|a, b| ", "return ", "a = ", "if a {} else if ", "a::<b, ", "..", "|| ", "|a|"]
        {
            let source = tokens(&unit.repeat(NESTING_LIMIT * 4));
            assert!(parse(&source, Entry::Expr).errors()[0].is_limit, "{unit}");
        }
        for unit in ["if a < b {} else ", "if let A = -b {} else "] {
            let source = tokens(&format!("{} {{}}", unit.repeat(NESTING_LIMIT * 4)));
            assert!(parse(&source, Entry::Expr).errors().is_empty(), "{unit}");
        }
        for unit in [".f()", " + -a", " || a << 1 == b"] {
            let source = tokens(&format!("a{}", unit.repeat(NESTING_LIMIT * 2)));
            let tree = parse(&source, Entry::Expr);
            let depth = std::iter::successors(Some(tree.root()), |node| node.children().next()).count();
            assert!(tree.errors().is_empty() && depth > NESTING_LIMIT, "{unit}");
        }
    });
}
