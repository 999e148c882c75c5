//! Internal to Sage: cargo, the toolchain, files on disk and the proc-macro process.
