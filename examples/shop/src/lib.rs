//! A small crate to try Sage on.

mod cart;
mod money;

pub use cart::{Cart, Item};
pub use money::Cents;
