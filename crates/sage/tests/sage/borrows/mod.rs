//! `sage check` against rustc, on generated functions that are well-typed but may break the rules of moves and borrows.
//!
//! A longer run: `SAGE_BORROW_FUNCTIONS=10000 cargo test --test sage borrows -- --nocapture`. `SAGE_BORROW_SEED` is the
//! seed of the first function, and `SAGE` the absolute path of another program to test.

mod generator;
mod patterns;
mod places;
mod templates;
mod types;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};

use verdicts::Case;

const EDITIONS: [&str; 3] = ["2018", "2021", "2024"];
const FUNCTIONS_IN_A_CRATE: usize = 500;
const DISAGREEMENTS_SHOWN: usize = 20;

#[test]
fn generated_functions_get_the_verdict_of_rustc() {
    let (first, count) = (setting("SAGE_BORROW_SEED", 0), setting("SAGE_BORROW_FUNCTIONS", 600));
    let mut cases = Vec::new();
    for (index, edition) in EDITIONS.into_iter().enumerate() {
        // The seed alone decides the edition, so that one function can be run again by itself.
        let seeds: Vec<usize> = (first..first + count).filter(|seed| seed % EDITIONS.len() == index).collect();
        for batch in seeds.chunks(FUNCTIONS_IN_A_CRATE) {
            cases.extend(verdicts::judge(batch, edition));
        }
    }
    cases.sort_by_key(|case| case.text.len());
    let accepted = cases.iter().filter(|case| case.rustc.is_empty()).count();
    eprintln!("rustc accepts {accepted} of {count} functions. Functions with each error: {:?}", histogram(&cases));

    assert_none(&cases, Case::is_ill_formed, "have an error that the generator must not make");
    // A generator that drifts towards one verdict would test little.
    assert!(count < 100 || (count / 3..count * 2 / 3).contains(&accepted), "about half should be accepted");
    assert_none(&cases, Case::is_disagreement, "get different verdicts");
}

fn setting(name: &str, by_default: usize) -> usize {
    std::env::var(name).map_or(by_default, |value| value.parse().unwrap())
}

fn histogram(cases: &[Case]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for case in cases {
        for kind in case.rustc.iter().map(|error| error.kind()).collect::<BTreeSet<_>>() {
            *counts.entry(kind).or_default() += 1;
        }
    }
    counts
}

#[track_caller]
fn assert_none(cases: &[Case], is_wrong: fn(&Case) -> bool, complaint: &str) {
    let wrong: Vec<&Case> = cases.iter().filter(|case| is_wrong(case)).collect();
    for case in wrong.iter().take(DISAGREEMENTS_SHOWN) {
        eprintln!("\n{case}");
    }
    assert!(wrong.is_empty(), "{} of {} functions {complaint}; the shortest are above", wrong.len(), cases.len());
}
