use sage_syntax::{
    FormatArgument, display, doc_text, docs_to_attributes, format_pieces, lay_out, literal_text, string_value, text_of,
};

use crate::{expand, tokens};

#[test]
fn layout_reads_like_formatted_code() {
    let text = "\
/// Docs
#[inline]
pub fn f<T: Into<Vec<u8>>>(a: &mut T) -> Option<u8> {
    let b = a.g::<u8>(|x, y| -x * y)?;
    match b {
        A { c } => m!(c < 1),
        _ => {}
    }
}
struct S;
";
    let mut output = tokens(text);
    lay_out(&mut output);
    assert_eq!(text_of(&output), text);
    assert_eq!(output, tokens(text));
}

#[test]
fn display_adds_only_the_parentheses_that_matter() {
    let output = expand("($e:expr) => { f($e, $e * 2, $e - 2, 2 - $e, $e.g()) }", &tokens("a + b"));
    assert_eq!(display(&output), "f(a + b, (a + b) * 2, a + b - 2, 2 - (a + b), (a + b).g())");
}

#[test]
fn words_literals_and_comments_are_told_apart() {
    let texts: Vec<_> = tokens("a\u{e9} r#b b'c' //// d\n/=/* e */#\"f\"").iter().map(|token| token.text()).collect();
    assert_eq!(texts, ["a\u{e9}", "r#b", "b'c'", "/", "=", "#", "\"f\""]);
}

#[test]
fn values_of_literals_and_docs() {
    let values: Vec<_> = tokens("\"a\\n\r\n\\\r\n  b\" r#\"\\\r\n\"#").iter().filter_map(string_value).collect();
    assert_eq!(values, ["a\n\nb", "\\\n"]);
    let texts: Vec<_> = tokens("0x1f_u8 1.5f32 '\\'' true b'a'").iter().filter_map(literal_text).collect();
    assert_eq!(texts, ["31", "1.5", "'", "true"]);
    let docs = tokens("/// a\r\n  /// b\r\nc");
    assert_eq!(doc_text(&docs[0]), " a\n b");
    assert_eq!(docs_to_attributes(&docs).1, [vec![0; 12], vec![1]].concat());
}

#[test]
fn format_strings() {
    use FormatArgument::{Index, Name};
    let uses = format_pieces(&tokens("\"\\u{41}{{\r\n{a:>w$x} {:.*?} {0}\"")[0]).unwrap();
    let uses: Vec<_> = uses.into_iter().map(|each| (each.argument, each.format_trait, each.range)).collect();
    let expected = [
        (Name("a".into()), Some("LowerHex"), 12..13),
        (Name("w".into()), None, 15..16),
        (Index(1), Some("Debug"), 20..26),
        (Index(0), None, 20..26),
        (Index(0), Some("Display"), 27..30),
    ];
    assert_eq!(uses, expected);
    assert!(format_pieces(&tokens("\"{a\"")[0]).is_err());
}

#[test]
fn the_text_of_a_doc_comment_is_kept_while_a_file_has_it() {
    let lexed = || sage_syntax::lex_file("/// Words that no other test has.\nstruct A;", sage_syntax::Edition::E2021);
    let ((first, held_first), (second, held_second)) = (lexed(), lexed());
    assert_eq!(first, second);
    drop(held_first);
    assert_eq!(first.tokens[0].text(), "/// Words that no other test has.");
    drop(held_second);
    assert_eq!((&*first.tokens[0].text(), first.tokens[0].end()), ("", 33));
    assert_ne!(lexed().0, first);
}
