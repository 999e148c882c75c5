//! How tightly operators bind.

/// From the loosest to the tightest.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Lowest,
    /// Closures and `return` take as much as an assignment does.
    Assignment,
    Range,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Postfix,
}

impl Precedence {
    pub fn of_binary(operator: &str) -> Option<Precedence> {
        Some(match operator {
            ".." | "..=" => Precedence::Range,
            "||" => Precedence::Or,
            "&&" => Precedence::And,
            "==" | "!=" | "<" | ">" | "<=" | ">=" => Precedence::Comparison,
            "|" => Precedence::BitOr,
            "^" => Precedence::BitXor,
            "&" => Precedence::BitAnd,
            "<<" | ">>" => Precedence::Shift,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "%" => Precedence::Product,
            _ if operator.ends_with('=') => Precedence::Assignment,
            _ => return None,
        })
    }
}
