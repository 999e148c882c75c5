//! Samples changes of one kind, and makes each on top of the last, so that one run of cargo judges them all.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use serde_json::Value;

use super::Kind;
use super::project::Project;
use crate::measure::median_of;
use crate::uses::{names_in, text};

const CHANGES: usize = 30;
const RENAMES: usize = 100;
/// After so many draws in a row that suit no change, the crate is taken to have no more.
const MOST_DRAWS: usize = 400;
/// Digits suit a name of any case.
const SUFFIX: &str = "77";

pub struct Outcome {
    pub tried: usize,
    pub done: usize,
    pub milliseconds: f64,
}

struct Sampler<'p> {
    project: &'p Project<'p>,
    rng: Rng,
    /// The files and names of the items that have been drawn.
    drawn: BTreeSet<(String, String)>,
    /// The path of the function that last got a parameter.
    extended: Option<String>,
    /// How many draws the next change has taken so far.
    misses: usize,
}

/// Refusals are printed.
pub fn make(project: &Project<'_>, kind: Kind) -> Result<Outcome> {
    let mut sampler = Sampler { project, rng: Rng::with_seed(1), drawn: BTreeSet::new(), extended: None, misses: 0 };
    let (wanted, mut done, mut times) = (if kind == Kind::Rename { RENAMES } else { CHANGES }, 0, Vec::new());
    while times.len() < wanted {
        let Some(words) = (0..MOST_DRAWS).find_map(|_| sampler.command(kind, times.len())) else { break };
        sampler.misses = 0;
        let (start, shown) = (Instant::now(), words.join(" "));
        let output = project.bench.sage(&project.root, &[]).args(&words).arg("--write").output()?;
        let reason = String::from_utf8_lossy(&output.stderr);
        // The name of a member in an impl of a dependency's trait is not the workspace's.
        if reason.contains("is defined outside the workspace") {
            continue;
        }
        times.push(start.elapsed().as_secs_f64() * 1000.0);
        if output.status.success() {
            project.commit(&shown)?;
            done += 1;
        } else {
            sampler.extended.take_if(|_| words.iter().any(|word| word == "--add"));
            eprintln!("refused after {done}: {shown}");
            reason.lines().rev().take(3).for_each(|line| eprintln!("    {line}"));
        }
    }
    Ok(Outcome { tried: times.len(), done, milliseconds: median_of(times) })
}

impl Sampler<'_> {
    /// None if the draw does not suit the kind.
    fn command(&mut self, kind: Kind, nth: usize) -> Option<Vec<String>> {
        let file = self.rng.choice(self.project.source_files())?;
        self.misses += 1;
        match kind {
            Kind::Move => self.relocation(&file, nth),
            Kind::Signature => self.signature(&file, nth),
            Kind::Delete => self.deletion(&file, nth).or_else(|| {
                // A small crate runs out of unused items.
                let file = self.rng.choice(self.project.files_in("tests")).filter(|_| self.misses > MOST_DRAWS / 4)?;
                self.deletion(&file, nth)
            }),
            Kind::Rename => self.rename(&file),
        }
    }

    /// An item of a file's module. Every third goes to a new module, and the others to another file of its folder.
    fn relocation(&mut self, file: &str, nth: usize) -> Option<Vec<String>> {
        let kinds = ["function", "struct", "enum", "trait", "const", "static", "type_alias"];
        let item = self.draw(self.project.ask(&["outline", file]), |it| kinds.contains(&text(&it["kind"])))?;
        let mut destination = format!("self::moved{nth}");
        if !nth.is_multiple_of(3) {
            let mut others = self.project.source_files();
            others.retain(|other| other != file && Path::new(other).parent() == Path::new(file).parent());
            destination = self.rng.choice(others)?;
            let neighbour = self.project.ask(&["outline", &destination]).into_iter().find(is_written)?;
            let krate = |item: &Value| {
                Some(text(&self.project.definition(&place(item))?["path"]).split("::").next()?.to_owned())
            };
            if krate(&neighbour) != krate(&item) || file.contains("/bin/") {
                return None;
            }
        }
        Some(vec!["move".to_owned(), place(&item), destination])
    }

    /// A function that has calls gets a first parameter, has its first two swapped, or loses the one that it got.
    fn signature(&mut self, file: &str, nth: usize) -> Option<Vec<String>> {
        let words = |target: String, flags: &[&str]| {
            Some(["signature", &target].iter().chain(flags).map(|word| (*word).to_owned()).collect())
        };
        if let Some(target) = self.extended.take_if(|_| nth % 3 == 2) {
            return words(target, &["--remove", "extra77"]);
        }
        let swaps = nth % 3 == 1;
        let is_suitable = |item: &Value| {
            let parameters = text(&item["signature"]).split_once('(').unwrap_or_default().1;
            let parameters = parameters.split(" where ").next().unwrap_or_default();
            ["function", "method"].contains(&text(&item["kind"])) && (!swaps || parameters.matches(": ").count() > 1)
        };
        let item = self.draw(self.items_and_members(file), is_suitable)?;
        let uses = self.uses(&item).filter(|uses| uses["references"] != Value::Array(Vec::new()))?;
        if swaps {
            return words(place(&item), &["--order", "2"]);
        }
        self.extended = Some(text(&uses["path"]).to_owned());
        words(place(&item), &["--add", "extra77: u8 = 7", "--order", "extra77"])
    }

    /// An item that no code and no other item's docs name. Every second that is no test takes along what only it used.
    fn deletion(&mut self, file: &str, nth: usize) -> Option<Vec<String>> {
        let is_item = |it: &Value| !["module", "impl", "field", "variant", "macro_call"].contains(&text(&it["kind"]));
        // What is used now may be unused after the next deletion.
        self.drawn.clear();
        let item = self.draw(self.items_and_members(file), is_item)?;
        self.uses(&item).filter(|uses| ["references", "uncertain"].iter().all(|list| uses[list][0].is_null()))?;
        if self.is_in_docs(&item) {
            return None;
        }
        let cascade = (nth.is_multiple_of(2) && !file.starts_with("tests/")).then(|| "--cascade".to_owned());
        Some(["delete".to_owned(), place(&item)].into_iter().chain(cascade).collect())
    }

    /// Any name in the code that the workspace declares.
    fn rename(&mut self, file: &str) -> Option<Vec<String>> {
        let site = self.rng.choice(names_in(&self.project.root, file).ok()?)?.to_string();
        let definition = self.project.definition(&site)?;
        let (name, is_crate) = (text(&definition["name"]), !text(&definition["path"]).contains("::"));
        if Path::new(text(&definition["file"])).is_absolute()
            || name.ends_with(SUFFIX)
            || is_crate
            || name.parse::<u8>().is_ok()
        {
            return None;
        }
        Some(vec!["rename".to_owned(), site, format!("{name}{SUFFIX}")])
    }

    fn draw(&mut self, mut items: Vec<Value>, is_suitable: impl Fn(&Value) -> bool) -> Option<Value> {
        let key = |item: &Value| (text(&item["file"]).to_owned(), text(&item["name"]).to_owned());
        items.retain(|it| is_written(it) && it["name"] != "main" && is_suitable(it) && !self.drawn.contains(&key(it)));
        self.rng.choice(items).inspect(|item| _ = self.drawn.insert(key(item)))
    }

    /// Without those in an impl of a trait, which are the trait's to change.
    fn items_and_members(&self, file: &str) -> Vec<Value> {
        let mut items = self.project.ask(&["outline", file]);
        let holders = items.iter().filter(|it| it["kind"] != "impl" || !text(&it["signature"]).contains(" for "));
        let members: Vec<Value> = holders.flat_map(|it| it["children"].as_array()).flatten().cloned().collect();
        items.extend(members);
        items
    }

    /// Whether a comment has its name in a call, a path or a link, other than those right above it.
    fn is_in_docs(&self, item: &Value) -> bool {
        self.project.source_files().iter().any(|file| {
            let source = std::fs::read_to_string(self.project.root.join(file)).unwrap_or_default();
            let mut lines = Vec::from_iter(source.lines().map(str::trim));
            if let Some(line) = item["line"].as_u64().filter(|_| item["file"] == **file) {
                let above = lines[..line as usize - 1].iter_mut().rev();
                above.take_while(|line| line.starts_with(['/', '#'])).for_each(|line| *line = "");
            }
            let name = text(&item["name"]);
            let forms = [format!("{name}("), format!("::{name}"), format!("{name}::"), format!("[`{name}")];
            lines.iter().any(|line| line.starts_with("//") && forms.iter().any(|form| line.contains(form)))
        })
    }

    fn uses(&self, item: &Value) -> Option<Value> {
        self.project.ask(&["refs", &place(item)]).pop()?["targets"].get(0).cloned()
    }
}

/// Whether it has a name, is active, and comes from no macro but the attribute of a test.
fn is_written(item: &Value) -> bool {
    let is_test = text(&item["file"]).starts_with("tests/") && item["generated"][0]["kind"] == "attribute";
    !["", "_"].contains(&text(&item["name"]))
        && (item["generated"][0].is_null() || is_test)
        && item["inactive"].is_null()
}

fn place(item: &Value) -> String {
    format!("{}:{}:{}", text(&item["file"]), item["line"], item["column"])
}
