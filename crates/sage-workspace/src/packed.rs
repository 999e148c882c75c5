//! The stored form of a crate graph. Every command reads it, and most of it is repetition: the 150 test crates of
//! tokio differ in little but their names. So a crate that is much like the one before it is stored as the difference.

use std::collections::BTreeMap;
use std::path::PathBuf;

use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Compiler, Crate, CrateGraph};
use sage_ir::id::CrateId;
use sage_syntax::Symbol;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Default, Serialize, Deserialize)]
struct Packed {
    /// Each option once, since interning is most of what reading one costs.
    options: Vec<CfgOption>,
    families: Vec<Family>,
    compiler: Compiler,
}

/// Crates that differ only in which target of their package they are.
#[derive(Serialize, Deserialize)]
struct Family {
    /// Without its `cfg`.
    first: Crate,
    /// Places in `options`.
    cfg: Vec<usize>,
    others: Vec<Sibling>,
}

#[derive(Serialize, Deserialize)]
struct Sibling {
    id: CrateId,
    name: Symbol,
    target: String,
    root_file: PathBuf,
}

pub(crate) fn serialize<S: Serializer>(graph: &CrateGraph, serializer: S) -> Result<S::Ok, S::Error> {
    let mut packed = Packed { compiler: graph.compiler.clone(), ..Packed::default() };
    let mut places: BTreeMap<CfgOption, usize> = BTreeMap::new();
    let mut crates: Vec<&Crate> = graph.crates.values().collect();
    crates.sort_by_key(|krate| (&krate.folder, krate.kind, krate.is_test, &krate.incomplete));
    let mut first: Option<&Crate> = None;
    for krate in crates {
        let sibling = Sibling {
            id: krate.id,
            name: krate.name,
            target: krate.target.clone(),
            root_file: krate.root_file.clone(),
        };
        match packed.families.last_mut().filter(|_| first.is_some_and(|first| sibling.beside(first) == *krate)) {
            Some(family) => family.others.push(sibling),
            None => {
                let place = |&option: &CfgOption| {
                    *places.entry(option).or_insert_with(|| {
                        packed.options.push(option);
                        packed.options.len() - 1
                    })
                };
                let cfg = krate.cfg.iter().map(place).collect();
                packed.families.push(Family {
                    first: Crate { cfg: Vec::new(), ..krate.clone() },
                    cfg,
                    others: Vec::new(),
                });
                first = Some(krate);
            }
        }
    }
    packed.serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CrateGraph, D::Error> {
    let Packed { options, families, compiler } = Packed::deserialize(deserializer)?;
    let mut crates = Vec::new();
    for Family { mut first, cfg, others } in families {
        first.cfg = cfg.into_iter().filter_map(|place| options.get(place).copied()).collect();
        crates.extend(others.iter().map(|sibling| (sibling.id, sibling.beside(&first))));
        crates.push((first.id, first));
    }
    Ok(CrateGraph { crates: crates.into_iter().collect(), compiler })
}

impl Sibling {
    fn beside(&self, first: &Crate) -> Crate {
        let (name, target) = (self.name, self.target.clone());
        let env = first.env.changed(move |env| {
            for (variable, value) in [("CARGO_CRATE_NAME", name.as_str()), ("CARGO_BIN_NAME", &target)] {
                if let Some(known) = env.get_mut(variable) {
                    value.clone_into(known);
                }
            }
        });
        Crate {
            id: self.id,
            name,
            target: self.target.clone(),
            root_file: self.root_file.clone(),
            env,
            ..first.clone()
        }
    }
}
