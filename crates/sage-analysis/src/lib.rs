//! Fast answers about Rust code.
