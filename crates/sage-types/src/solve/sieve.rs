//! An index over many templates, such as the headers of thousands of `From` impls for one type.
//!
//! Each part of a template is filed under its path from the root and its head. A type is then compared only with the
//! templates that agree with it in its most telling part.

use sage_ir::id::mix;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::ty::{Head, Ty, VariableKind};

/// Up to so many templates, testing each is as quick.
pub(crate) const FEW_TEMPLATES: usize = 64;
/// Any further parts of a template are filed as if they fitted everything.
const PARTS_FILED: u32 = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sieve {
    /// Sorted.
    entries: Box<[Entry]>,
    /// The positions of the templates that hold an unknown type.
    unknown: Box<[u32]>,
}

/// A part, and the position of a template that has it.
type Entry = (Part, u32);

/// A hash of a path from the root, with the heads along it. A collision only lets more templates through.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Part(u64);

/// The templates with a given head at one path, and those with a wildcard there or on the way.
type Runs<'a> = SmallVec<[&'a [Entry]; 4]>;

impl Sieve {
    pub fn new(templates: impl Iterator<Item = Ty>) -> Sieve {
        let (mut entries, mut unknown) = (Vec::new(), Vec::new());
        for (template, position) in templates.zip(0..) {
            file(template, Part::ROOT, &mut 0, &mut |part| entries.push((part, position)));
            if template.has_unknown() {
                unknown.push(position);
            }
        }
        entries.sort_unstable();
        Sieve { entries: entries.into(), unknown: unknown.into() }
    }

    /// The position of each template for which [`may_match`](super::may_match) holds, and of some others, each once.
    /// None if the type tells nothing.
    pub fn candidates(&self, ty: Ty) -> Option<impl Iterator<Item = usize> + Clone + use<'_>> {
        let mut best = None;
        self.narrow(ty, Part::ROOT, &mut Runs::new(), &mut best);
        Some(best?.into_iter().flatten().map(|(_, position)| *position as usize))
    }

    pub fn with_unknown(&self) -> impl Iterator<Item = usize> {
        self.unknown.iter().map(|position| *position as usize)
    }

    fn narrow<'a>(&'a self, ty: Ty, path: Part, wildcards: &mut Runs<'a>, best: &mut Option<Runs<'a>>) {
        if ty.is_open() || matches!(ty.head(), Head::Unknown | Head::Unevaluated(_)) {
            return;
        }
        let part = path.with_head(ty);
        let exact = self.run(part);
        wildcards.push(self.run(path));
        let count = |runs: &Runs<'_>| runs.iter().map(|run| run.len()).sum::<usize>();
        if best.as_ref().is_none_or(|best| exact.len() + count(wildcards) < count(best)) {
            *best = Some(std::iter::once(exact).chain(wildcards.iter().copied()).collect());
        }
        if !exact.is_empty() {
            for (index, &argument) in ty.arguments().iter().enumerate() {
                self.narrow(argument, part.argument(index), wildcards, best);
            }
        }
        wildcards.pop();
    }

    fn run(&self, part: Part) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|(other, _)| *other < part)..];
        &rest[..rest.partition_point(|(other, _)| *other == part)]
    }
}

/// A wildcard is filed under its path alone.
fn file(template: Ty, path: Part, filed: &mut u32, add: &mut impl FnMut(Part)) {
    let is_wildcard = matches!(template.head(), Head::Parameter { .. } | Head::Unknown | Head::Unevaluated(_));
    if is_wildcard || template.is_alias() || *filed >= PARTS_FILED {
        return add(path);
    }
    *filed += 1;
    let part = path.with_head(template);
    add(part);
    for (index, &argument) in template.arguments().iter().enumerate() {
        file(argument, part.argument(index), filed, add);
    }
}

impl Part {
    const ROOT: Part = Part(1);

    fn argument(self, index: usize) -> Part {
        Part(mix(self.0, index as u64))
    }

    /// Heads that may match have the same code: all integer types have that of an integer variable.
    fn with_head(self, ty: Ty) -> Part {
        let (kind, detail) = match ty.head() {
            Head::Variable(VariableKind::Integer, _) => (1, 0),
            Head::Variable(VariableKind::Float, _) => (2, 0),
            _ if ty.is_integer() => (1, 0),
            _ if ty.is_float() => (2, 0),
            Head::Primitive(primitive) => (3, primitive as u64),
            Head::Adt(def) | Head::Implements(def) => (4, def.hash),
            Head::Integer(value) => (5, value as u64),
            Head::Char(value) => (6, value.into()),
            Head::Reference { mutable } => (7, mutable.into()),
            _ => (8, ty.arguments().len() as u64),
        };
        Part(mix(mix(self.0, kind), detail))
    }
}

#[cfg(test)]
mod tests {
    use sage_resolve::Primitive;

    use super::*;
    use crate::solve::may_match;

    /// The leaves, and two levels of references and pairs over them.
    fn types(leaves: &[Ty]) -> Vec<Ty> {
        let grow = |inner: &[Ty]| {
            let pairs = inner.iter().flat_map(|&left| leaves.iter().map(move |&right| Ty::tuple(&[left, right])));
            leaves.iter().copied().chain(inner.iter().map(|ty| ty.reference(false))).chain(pairs).collect::<Vec<_>>()
        };
        grow(&grow(leaves))
    }

    #[test]
    fn no_template_that_may_match_is_lost() {
        let [byte, float] = [Primitive::U8, Primitive::F32].map(Ty::primitive);
        let parameter = Ty::new(Head::Parameter { index: 0, name: Default::default() }, &[]);
        let long = |last| Ty::tuple(&[vec![byte; 100], vec![last]].concat());
        let variable = |kind| Ty::new(Head::Variable(kind, 0), &[]);
        let variables = [VariableKind::General, VariableKind::Integer, VariableKind::Float].map(variable);
        let templates = types(&[byte, float, parameter, Ty::UNKNOWN, long(byte), long(float)]);
        let sieve = Sieve::new(templates.iter().copied());
        for ty in types(&[&[byte, Ty::bool(), parameter, long(float)], &variables[..]].concat()) {
            let Some(candidates) = sieve.candidates(ty) else { continue };
            let fits = |position: &usize| may_match(templates[*position], ty);
            let mut found: Vec<usize> = candidates.filter(fits).collect();
            found.sort_unstable();
            assert_eq!(found, (0..templates.len()).filter(fits).collect::<Vec<_>>(), "{ty:?}");
        }
    }

    #[test]
    fn a_part_at_any_depth_leaves_one_of_thousands() {
        let template = |length| Ty::tuple(&[Ty::bool(), Ty::tuple(&[Ty::length(length)]).reference(false)]);
        let sieve = Sieve::new((0..5000).map(template));
        assert_eq!(sieve.candidates(template(1234)).unwrap().collect::<Vec<_>>(), [1234]);
    }
}
