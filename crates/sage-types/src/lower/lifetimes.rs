//! What each lifetime stands for, written or left out: binders, elision and the default of a `dyn`.

use sage_ir::code::{GenericArg, GenericArgs, GenericParameterKind, Name};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, generic_names};
use sage_syntax::{Symbol, sym};

use super::Lowerer;
use crate::item::{generics, is_static_trait, lifetime_count, without_aliases};
use crate::region::{BoundSet, Region, Regions, identity_regions};
use crate::ty::Ty;

pub(super) struct Lifetimes {
    /// False for inference, which sees only bound regions.
    pub keeps_free: bool,
    pub elision: Elision,
    /// What a `dyn` outlives if it does not say, where the type directly around it decides that.
    pub object_default: Option<Region>,
    /// Whether a `dyn` with no default is `'static`. In a body it is inferred.
    pub is_in_item: bool,
    /// How many lifetimes that the item's header leaves out have become parameters.
    pub anonymous: u16,
    binders: Vec<Binder>,
    /// The distinct lifetimes met so far in the innermost list of inputs.
    seen: Regions,
}

/// What a lifetime that is left out stands for.
#[derive(Copy, Clone)]
pub(super) enum Elision {
    Fixed(Region),
    NewParameter,
    /// A new one of the binder at this depth.
    NewBound(usize),
}

#[derive(Default)]
struct Binder {
    names: Vec<(Symbol, Region)>,
    declared: BoundSet,
}

impl Lifetimes {
    pub fn new() -> Lifetimes {
        Lifetimes {
            keeps_free: true,
            elision: Elision::Fixed(Region::Erased),
            object_default: None,
            is_in_item: true,
            anonymous: 0,
            binders: Vec::new(),
            seen: Regions::new(),
        }
    }

    /// What the open binders declare.
    pub fn in_scope(&self) -> BoundSet {
        self.binders.iter().fold(BoundSet::EMPTY, |all, binder| all.union(binder.declared))
    }

    pub fn innermost_declared(&self) -> BoundSet {
        self.binders.last().map_or(BoundSet::EMPTY, |binder| binder.declared)
    }

    pub fn innermost_binder(&self) -> Elision {
        Elision::NewBound(self.binders.len().saturating_sub(1))
    }

    fn declare(&mut self, depth: usize) -> Region {
        let (Some(region), Some(binder)) = (self.in_scope().first_absent(), self.binders.get_mut(depth)) else {
            return Region::Erased;
        };
        binder.declared = binder.declared.union(BoundSet::of(region));
        Region::Bound(region)
    }
}

impl Lowerer<'_, '_> {
    pub(crate) fn under_binder<T>(&mut self, names: &[Name], lower: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.lifetimes.binders.len();
        self.lifetimes.binders.push(Binder::default());
        for name in names {
            let region = self.lifetimes.declare(depth);
            self.lifetimes.binders[depth].names.push((name.symbol, region));
        }
        let lowered = lower(self);
        self.lifetimes.binders.pop();
        lowered
    }

    pub(super) fn eliding<T>(&mut self, elision: Elision, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.lifetimes.elision, elision);
        let seen = std::mem::take(&mut self.lifetimes.seen);
        let lowered = lower(self);
        (self.lifetimes.elision, self.lifetimes.seen) = (outer, seen);
        lowered
    }

    /// Lowers a list of inputs. Also gives what a lifetime that the output leaves out is: the inputs' only one.
    pub(super) fn inputs<T>(&mut self, elision: Elision, lower: impl FnOnce(&mut Self) -> T) -> (T, Elision) {
        self.eliding(elision, |this| {
            let lowered = lower(this);
            let only = if let [only] = this.lifetimes.seen[..] { only } else { Region::Erased };
            (lowered, Elision::Fixed(only))
        })
    }

    pub(super) fn lifetime(&mut self, written: Option<Name>) -> Region {
        let region = match written.map(|name| name.symbol) {
            None | Some(sym::ELIDED_LIFETIME) => self.elided(),
            Some(sym::STATIC_LIFETIME) => self.free(Region::Static),
            Some(name) => self.named_lifetime(name),
        };
        if !self.lifetimes.seen.contains(&region) {
            self.lifetimes.seen.push(region);
        }
        region
    }

    /// The lifetime arguments of `def`: those `given` for its parent, then those written or left out.
    pub(super) fn lifetime_arguments(
        &mut self,
        def: DefId,
        written: Option<&GenericArgs>,
        given: &[Region],
    ) -> Regions {
        let own = generics(self.db, def);
        let mut all = Regions::from_slice(given);
        if own.lifetimes > 0 {
            all.resize(own.parent.map_or(0, |parent| *lifetime_count(self.db, parent)), Region::Erased);
            let mut names = written_lifetimes(written);
            all.extend((0..own.lifetimes).map(|_| self.lifetime(names.next())));
        }
        all
    }

    /// Every lifetime parameter that has been declared so far, the parent's first.
    pub(super) fn own_lifetimes(&self) -> Regions {
        if self.lifetimes.keeps_free { identity_regions(self.next_parameter().into()) } else { Regions::new() }
    }

    /// Those of the enclosing trait or impl.
    pub(super) fn lifetimes_of(&self, owner: DefId) -> Regions {
        if self.lifetimes.keeps_free { identity_regions(*lifetime_count(self.db, owner)) } else { Regions::new() }
    }

    /// What a `dyn` with these predicates outlives if it does not say. A bound of its trait comes first.
    pub(super) fn object_lifetime(&self, predicates: &[Ty], default: Option<Region>) -> Region {
        if !self.lifetimes.keeps_free && !matches!(default, Some(Region::Bound(_))) {
            return default.unwrap_or(Region::Erased);
        }
        let declared = predicates.iter().find_map(|predicate| {
            let trait_ = predicate.definition()?;
            match generics(self.db, trait_).parameters.first()?.outlives {
                _ if *is_static_trait(self.db, trait_) => Some(Region::Static),
                Some(Region::Parameter(index)) => predicate.regions().get(usize::from(index)).copied(),
                _ => None,
            }
        });
        let declared = declared.filter(|region| !matches!(region, Region::Bound(_)));
        declared.map(|region| self.free(region)).or(default).unwrap_or(if self.lifetimes.is_in_item {
            Region::Static
        } else {
            Region::Erased
        })
    }

    /// Goes on after the lifetimes that an impl's `Self` leaves out, for the rest of its header.
    pub(crate) fn after_self_type(&mut self, self_type: Ty) {
        let mut count = self.next_parameter();
        self_type.for_each_lifetime(&mut |index| count = count.max(index + 1));
        self.lifetimes.anonymous += count - self.next_parameter();
    }

    fn elided(&mut self) -> Region {
        match self.lifetimes.elision {
            Elision::Fixed(region) => region,
            Elision::NewBound(depth) => self.lifetimes.declare(depth),
            Elision::NewParameter => {
                let region = Region::Parameter(self.next_parameter());
                self.lifetimes.anonymous = self.lifetimes.anonymous.saturating_add(1);
                self.free(region)
            }
        }
    }

    fn named_lifetime(&self, name: Symbol) -> Region {
        let mut bound = self.lifetimes.binders.iter().rev().flat_map(|binder| &binder.names);
        if let Some((_, region)) = bound.find(|(declared, _)| *declared == name) {
            return *region;
        }
        if !self.lifetimes.keeps_free {
            return Region::Erased;
        }
        let own = self.code.generics.parameters.iter().filter(|it| it.kind == GenericParameterKind::Lifetime);
        let own = own.map(|parameter| parameter.name.symbol).position(|declared| declared == name);
        // Lifetimes are declared before the other parameters.
        let inherited = || generic_names(self.db, self.generics.parent?).iter().position(|it| it.name == name);
        let index = own.map(|index| usize::from(self.inherited_count()) + index).or_else(inherited);
        index.map_or(Region::Erased, |index| Region::Parameter(index as u16))
    }

    fn free(&self, region: Region) -> Region {
        if self.lifetimes.keeps_free { region } else { Region::Erased }
    }

    fn inherited_count(&self) -> u16 {
        let parent = self.generics.parent.filter(|&parent| def_info(self.db, parent).kind != DefKind::Enum);
        parent.map_or(0, |parent| *lifetime_count(self.db, parent) as u16)
    }

    fn next_parameter(&self) -> u16 {
        self.inherited_count().saturating_add(self.generics.lifetimes as u16).saturating_add(self.lifetimes.anonymous)
    }
}

pub(super) fn written_lifetimes(written: Option<&GenericArgs>) -> impl Iterator<Item = Name> {
    written.into_iter().flat_map(|written| &written.args).filter_map(|argument| match argument {
        GenericArg::Lifetime(name) => Some(*name),
        _ => None,
    })
}

/// Whether `output` mentions one of the `declared` lifetimes that `inputs` do not determine.
pub(super) fn is_unconstrained(output: Ty, inputs: &[Ty], declared: BoundSet) -> bool {
    let mentioned = output.escaping().without(output.escaping().without(declared));
    if mentioned.is_empty() || inputs.iter().any(|input| input.has_unknown()) {
        return false;
    }
    !inputs.iter().fold(mentioned, |rest, &input| rest.without(without_aliases(input).escaping())).is_empty()
}
