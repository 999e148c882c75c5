//! Items whose definitions need themselves.

use rustc_hash::FxHashMap;
use sage_ir::code::{BlockKind, ExprId, ExprKind, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, def_info, fact, has_code, resolved_body, resolved_signature};

use super::signature::variant_positions;
use super::{all_fields, direct_supertraits, generics, query};
use crate::body::Target;
use crate::infer::infer;
use crate::limit::with_room;
use crate::lower::whole_meaning;
use crate::ty::{Head, Ty};

/// A shortest chain of definitions that starts with `def`, in which each needs the next and the last needs `def`.
///
/// A struct, enum or union needs those that it holds by value, a trait its supertraits, an alias the aliases in it, and a
/// const or a variant the consts and variants in its value.
pub fn cycle_through(db: &dyn Db, def: DefId) -> Option<Vec<DefId>> {
    if !needed(db, def).iter().any(|&next| *leads_to_cycle(db, next)) {
        return None;
    }
    let (mut found, mut before, mut next) = (vec![def], FxHashMap::default(), 0);
    while let Some(&last) = found.get(next) {
        next += 1;
        for &other in needed(db, last) {
            if other == def {
                let mut cycle: Vec<DefId> = std::iter::successors(Some(last), |it| before.get(it).copied()).collect();
                cycle.reverse();
                return Some(cycle);
            }
            before.entry(other).or_insert_with(|| {
                found.push(other);
                last
            });
        }
    }
    None
}

fact! {
    about("whether {} leads to a cycle", def);
    on_cycle = true;
    /// It spares each item of a long chain a search along all of it.
    fn leads_to_cycle(db, def) -> bool {
        with_room(|| needed(db, def).iter().any(|&next| *self::leads_to_cycle(db, next)))
    }
}

query! {
    about("what {} is defined by");
    /// Only those of its own crate, since no other can lead back.
    fn needed(db, def) -> Box<[DefId]> {
        let mut all = Vec::new();
        match def_info(db, def).kind {
            DefKind::Struct(_) | DefKind::Enum | DefKind::Union => {
                let mut note = |ty: Ty| all.extend(ty.definition().filter(|_| ty.head() != Head::Dyn));
                all_fields(db, def).for_each(|field| for_each_held(db, field.ty, &mut note));
            }
            DefKind::Trait => all.extend(&direct_supertraits(db, def).list),
            DefKind::TypeAlias => all = aliases_in(db, def),
            DefKind::Const | DefKind::Variant(_) => all = values_in(db, def).unwrap_or_default(),
            _ => {}
        }
        all.retain(|other| other.krate == def.krate);
        all.sort_unstable();
        all.dedup();
        all.into()
    }
}

query! {
    about("the fields of {}");
    /// The indices of the parameters that a struct, enum or union holds by value.
    fn held_parameters(db, def) -> Box<[u32]> {
        let mut held = Vec::new();
        let mut note = |ty: Ty| {
            if let Head::Parameter { index, .. } = ty.head() {
                held.push(index);
            }
        };
        all_fields(db, def).filter(|it| it.ty.has(crate::ty::Flags::PARAMETER)).for_each(|it| for_each_held(db, it.ty, &mut note));
        held.sort_unstable();
        held.dedup();
        held.into()
    }
}

/// Visits the type, and those of its arguments that a value of it holds without a pointer.
fn for_each_held(db: &dyn Db, ty: Ty, visit: &mut impl FnMut(Ty)) {
    visit(ty);
    match ty.head() {
        Head::Tuple | Head::Array => ty.arguments().iter().for_each(|&part| for_each_held(db, part, visit)),
        Head::Adt(def) if !ty.arguments().is_empty() => {
            held_parameters(db, def).iter().for_each(|&index| for_each_held(db, ty.argument(index as usize), visit));
        }
        _ => {}
    }
}

fn aliases_in(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let resolved = resolved_signature(db, def);
    let Shape::TypeAlias { ty: Some(ty), .. } = resolved.code.shape else { return Vec::new() };
    let whole = resolved.code[ty].span;
    let inside = resolved.code.paths.iter().filter(|(_, path)| {
        path.span.expansion != whole.expansion
            || whole.range.start <= path.span.range.start && path.span.range.end <= whole.range.end
    });
    let named = inside.filter_map(|(id, _)| resolved.path(id).segments.last()?.def());
    named.filter(|&it| def_info(db, it).kind == DefKind::TypeAlias && generics(db, it).parent.is_none()).collect()
}

/// The consts and variants that the value of a const, or the discriminant of a variant, names outside closures.
fn values_in(db: &dyn Db, def: DefId) -> Option<Vec<DefId>> {
    let resolved = resolved_body(db, def);
    let (owner, value): (DefId, ExprId) = match &resolved.code.shape {
        Shape::Constant { value, .. } if has_code(db, def) => (def, (*value)?),
        Shape::Enum(variants) => {
            let owner = def_info(db, def).parent?;
            let position = *variant_positions(db, owner).get(&def)?;
            let Some(value) = variants[position].discriminant else {
                return Some(vec![owner.child(variants[position.checked_sub(1)?].key)]);
            };
            (owner, value)
        }
        _ => return None,
    };
    let (code, mut pending, mut named) = (&resolved.code, vec![(value, false)], Vec::new());
    while let Some((id, is_cast)) = pending.pop() {
        match &code[id].kind {
            ExprKind::Closure(_) => {}
            ExprKind::Block(block) if block.kind == BlockKind::Async => {}
            ExprKind::Cast { operand, .. } => pending.push((code.unwrapped(*operand), true)),
            ExprKind::Path(path) => {
                let found = match whole_meaning(resolved, *path) {
                    Some(meaning @ Meaning::Def(_)) => meaning.def(),
                    Some(_) => None,
                    None => chosen_member(db, owner, code[*path].segments.last()?.name.span),
                };
                named.extend(found.filter(|&it| match def_info(db, it).kind {
                    DefKind::Variant(_) => is_cast,
                    kind => kind == DefKind::Const,
                }));
            }
            kind => kind.for_each_child(|child| pending.push((child, false))),
        }
    }
    Some(named)
}

/// What a name after a type means, unless that depends on a parameter.
fn chosen_member(db: &dyn Db, owner: DefId, name: sage_ir::code::NodeSpan) -> Option<DefId> {
    let Target::Item(instance) = infer(db, owner).target(name)? else { return None };
    let found = if generics(db, instance.def).in_trait { instance.implementation(db, owner)? } else { instance.def };
    (generics(db, found).count() == 0).then_some(found)
}
