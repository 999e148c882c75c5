//! A module with many globs is searched through a table, and its traits are listed in groups. Neither changes an answer.

use sage_resolve::*;
use sage_syntax::Symbol;

use crate::support::*;

const MODULES: [&str; 6] = ["a", "a::b", "a::b::c", "a::d", "e", "e::f"];
const VISIBILITIES: [&str; 5] = ["", "pub", "pub", "pub(crate)", "pub(super)"];

/// Modules that import from one another at random. Module `n` declares the trait `Tn`.
/// If `is_padded`, about half of them also have many globs that bring nothing.
fn source(seed: u64, is_padded: bool) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let [a, b, c, d, e, f] = std::array::from_fn(|index| {
        let mut text = format!("{} trait T{index} {{}}", random.choice(VISIBILITIES).unwrap());
        for _ in 0..random.u8(..4) {
            let (visibility, module) = (random.choice(VISIBILITIES).unwrap(), random.choice(MODULES).unwrap());
            text += &format!(" {visibility} use crate::{module}::*;");
        }
        if random.u8(..12) == 0 {
            text += " pub use lost::*;";
        }
        if random.bool() && is_padded {
            text += &" pub use crate::empty::*;".repeat(40);
        }
        text
    });
    format!(
        "mod empty {{}}\npub mod a {{ {a}\npub mod b {{ {b}\npub mod c {{ {c} }} }}\npub mod d {{ {d} }} }}\n\
         pub mod e {{ {e}\npub mod f {{ {f} }} }}"
    )
}

/// What each trait's name means in each module.
fn lookups(db: &Database) -> Vec<(&'static str, Symbol, Lookup)> {
    let names = || (0..MODULES.len()).map(|index| Symbol::new(&format!("T{index}")));
    let in_module = |path: &'static str| {
        let module = path.rsplit("::").next().unwrap();
        names().map(move |name| (module, name, lookup_in(db, def(db, module), name, Namespace::Type)))
    };
    MODULES.into_iter().flat_map(in_module).collect()
}

#[test]
fn globs_that_bring_nothing_change_no_name() {
    for seed in 0..200 {
        let (plain, padded) = (database(&source(seed, false)), database(&source(seed, true)));
        for (plain, padded) in lookups(&plain).into_iter().zip(lookups(&padded)) {
            assert_eq!(plain, padded, "seed {seed}:\n{}", source(seed, false));
        }
    }
}

#[test]
fn a_trait_that_a_module_can_name_is_in_its_scope() {
    for (seed, is_padded) in (0..200).flat_map(|seed| [(seed, false), (seed, true)]) {
        let db = database(&source(seed, is_padded));
        for (module, name, lookup) in lookups(&db) {
            let Lookup::Found(Binding { meaning: Meaning::Def(named), .. }) = lookup else { continue };
            let is_in_scope = traits_in_scope(&db, def(&db, module)).list.contains(&named);
            assert!(is_in_scope, "{name} in {module}, seed {seed}, padded {is_padded}:\n{}", source(seed, false));
        }
    }
}

#[test]
fn a_macro_is_found_that_is_declared_after_many_searches_through_many_globs() {
    let modules: String = (0..40).map(|index| format!("pub use m{index}::*; mod m{index} {{}}")).collect();
    let searches: String = (0..40).map(|index| format!("mod user{index} {{ crate::nothing!(); }}")).collect();
    let db = database(&format!(
        "{modules} pub use early::*; pub use late::*;
        mod early {{ pub macro nothing() {{}} pub macro define($name:ident, $made:ident) {{ pub macro $name() {{ struct $made; }} }} }}
        {searches}
        mod late {{ crate::define!(make, Made); }}
        mod last {{ crate::make!(); }}"
    ));
    assert!(matches!(lookup_in(&db, def(&db, "last"), Symbol::new("Made"), Namespace::Type), Lookup::Found(_)));
}
