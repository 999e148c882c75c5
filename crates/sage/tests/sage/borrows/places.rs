//! The places in scope, and a rough idea of which may be used. Loans are known only within one
//! statement, so those of different statements conflict by chance.

use fastrand::Rng;

use super::types::{argument, is_copy};

/// How often a place is chosen without regard to moves and mutability.
const SLIP_RATE: f32 = 0.03;

/// The shape of a place, the text of a part with `_` for the whole, the part's type, and whether it can be moved out.
const PARTS: &[(&str, &str, &str, bool)] = &[
    ("&T", "*_", "T", false),
    ("&mut T", "*_", "T", false),
    ("&[T]", "_[0]", "T", false),
    ("&mut [T]", "_[0]", "T", false),
    ("Box<T>", "*_", "T", true),
    ("Vec<T>", "_[0]", "T", false),
    ("[T; 2]", "_[0]", "T", false),
    ("[T; 3]", "_[0]", "T", false),
    ("[T; 3]", "_[2]", "T", false),
    ("(T, String)", "_.0", "T", true),
    ("(T, String)", "_.1", "String", true),
    ("Pair<T>", "_.left", "T", true),
    ("Pair<T>", "_.right", "T", true),
    ("View<'_>", "_.text", "&String", true),
    ("View<'_>", "_.count", "usize", true),
    ("Guard<'_>", "_.target", "&mut String", false),
    ("Guard<'_>", "_.name", "String", false),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Assign,
    Move,
}

#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub type_name: String,
    /// The variable's number, then indices into `PARTS`.
    path: Vec<usize>,
    is_mutable: bool,
    is_movable: bool,
    is_behind_shared: bool,
    is_behind_reference: bool,
}

impl Place {
    pub fn variable(number: usize, type_name: &str, is_mutable: bool) -> Place {
        let (text, type_name) = (format!("v{number}"), type_name.to_owned());
        Place {
            text,
            type_name,
            path: vec![number],
            is_mutable,
            is_movable: true,
            is_behind_shared: false,
            is_behind_reference: false,
        }
    }

    fn overlaps(&self, path: &[usize]) -> bool {
        self.path.starts_with(path) || path.starts_with(&self.path)
    }

    fn collect_with_parts(self, places: &mut Vec<Place>, random: &mut Rng) {
        for (index, &(shape, text, type_name, is_movable)) in PARTS.iter().enumerate() {
            let Some(inner) = argument(shape, &self.type_name) else { continue };
            let whole = if text.starts_with('*') { self.text.clone() } else { receiver(&self.text, random) };
            let is_unique = shape.starts_with("&mut ");
            let is_behind_shared = self.is_behind_shared || (shape.starts_with('&') && !is_unique);
            let part = Place {
                text: text.replace('_', &whole),
                type_name: type_name.replace('T', inner),
                path: [&self.path[..], &[index]].concat(),
                is_mutable: (self.is_mutable || is_unique) && !is_behind_shared,
                is_movable: self.is_movable && is_movable,
                is_behind_shared,
                is_behind_reference: self.is_behind_reference || shape.starts_with('&'),
            };
            part.collect_with_parts(places, random);
        }
        places.push(self);
    }
}

/// A place as it stands before `.` or `[`, where a dereference needs parentheses or can be left out.
pub fn receiver(text: &str, random: &mut Rng) -> String {
    if text.starts_with('*') && random.bool() { format!("({text})") } else { text.trim_start_matches('*').to_owned() }
}

/// What the surrounding code asks of a place.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    /// The number of the first variable inside the innermost loop, or closure that may be called again.
    pub first_movable: usize,
    /// Whether the value leaves its block, and so should borrow from no variable.
    pub is_escaping: bool,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Place>,
    /// The paths that were moved or left uninitialised earlier in the text, on whichever branch.
    empty: Vec<Vec<usize>>,
    /// The paths that the current statement uses.
    in_use: Vec<(Vec<usize>, Access)>,
}

impl Scope {
    pub fn places(&self, random: &mut Rng) -> Vec<Place> {
        let mut places = Vec::new();
        for variable in &self.variables {
            variable.clone().collect_with_parts(&mut places, random);
        }
        places
    }

    pub fn choose(&mut self, type_name: &str, access: Access, demands: Demands, random: &mut Rng) -> Option<Place> {
        let mut places = self.places(random);
        let is_slip = random.f32() < SLIP_RATE;
        places.retain(|place| place.type_name == type_name && (is_slip || self.allows(place, access, demands)));
        let place = random.choice(places)?;
        self.in_use.push((place.path.clone(), access));
        Some(place)
    }

    fn allows(&self, place: &Place, access: Access, demands: Demands) -> bool {
        let mut uses = self.in_use.iter().filter(|(path, _)| place.overlaps(path));
        let conflicts = uses.any(|(_, earlier)| (*earlier, access) != (Access::Read, Access::Read));
        if conflicts || (demands.is_escaping && access != Access::Move && !place.is_behind_reference) {
            return false;
        }
        let is_in_empty = self.empty.iter().any(|path| place.path.starts_with(path) && place.path != *path);
        let is_full = self.is_full(place);
        let is_movable = place.is_movable && place.path[0] >= demands.first_movable;
        match access {
            Access::Read => is_full,
            Access::Write => is_full && place.is_mutable,
            Access::Assign => !is_in_empty && place.is_mutable,
            Access::Move => is_full && (is_movable || is_copy(&place.type_name)),
        }
    }

    pub fn is_full(&self, place: &Place) -> bool {
        !self.empty.iter().any(|path| place.overlaps(path))
    }

    pub fn start_statement(&mut self) {
        self.in_use.clear();
    }

    pub fn mark_empty(&mut self, place: &Place) {
        self.empty.push(place.path.clone());
    }

    pub fn mark_full(&mut self, place: &Place) {
        self.empty.retain(|path| !path.starts_with(&place.path));
    }
}
