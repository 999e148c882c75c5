//! The members that an impl lacks, and those that its trait does not have.

use sage_ir::attribute::split_attributes;
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, MemberError, Noun};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Member, def_info, header_of, item_of, members, nearest};
use sage_syntax::{Token, stringify};
use sage_types::{Head, Ty, elaborate_with_lifetimes, implements, lang, predicates_with_lifetimes};

use super::Header;
use crate::Subject;

pub(super) fn missing_members(subject: Subject<'_>, header: Header) -> Option<Diagnostic> {
    let Subject { db, def, .. } = subject;
    let (own, declared) = (members(db, def), members(db, header.trait_));
    if !own.complete || !declared.complete || def_info(db, def).flags.contains(DefFlags::DEFAULT) {
        return None;
    }
    let is_missing = |member: &&Member| {
        !own.list.iter().any(|it| it.name == member.name && it.kind == member.kind)
            && !def_info(db, member.def).flags.intersects(DefFlags::HAS_BODY | DefFlags::UNEXPANDED_ATTRIBUTE)
            && !is_unusable(subject, member.def, header.predicate.first())
    };
    let missing: Vec<Member> = declared.list.iter().filter(is_missing).copied().collect();
    (!missing.is_empty()).then(|| lacks_members(subject, &missing))
}

/// A type that never has a size may leave out the members that need one.
fn is_unusable(Subject { db, def, .. }: Subject<'_>, member: DefId, ty: Ty) -> bool {
    let sized = lang(db, def.krate).sized;
    let needs_size = |predicate: &Ty| {
        predicate.head() == Head::Implements(sized)
            && matches!(predicate.first().head(), Head::Parameter { index: 0, .. })
    };
    !matches!(ty.head(), Head::Parameter { .. })
        && implements(db, def, ty, sized) != Some(true)
        && elaborate_with_lifetimes(db, predicates_with_lifetimes(db, member)).iter().any(needs_size)
}

fn lacks_members(Subject { db, def, code, .. }: Subject<'_>, missing: &[Member]) -> Diagnostic {
    let error = Diagnostic::new(MemberError::Missing { names: missing.iter().map(|it| it.name).collect() }, code.head);
    let Some(open) = item_of(db, def).and_then(|item| item.body(db).first()) else { return error };
    let stubs: String = missing.iter().filter_map(|member| stub(db, member)).map(|it| format!("\n    {it}")).collect();
    error.with_fix(FixKind::AddMembers, Edit::insert(code.head, open.end(), stubs + "\n"))
}

fn stub(db: &dyn Db, member: &Member) -> Option<String> {
    let header = split_attributes(header_of(db, member.def), false).1;
    let declaration: &[Token] = header.split_last().filter(|(last, _)| last.is_punct(b';')).map_or(header, |it| it.1);
    Some(match member.kind {
        DefKind::Function => format!("{} {{ todo!() }}", stringify(declaration)),
        DefKind::Const => format!("{} = todo!();", stringify(declaration)),
        _ => format!("type {} = ();", member.name),
    })
}

pub(super) fn stray_member(Subject { db, def, code, .. }: Subject<'_>, trait_: DefId) -> Option<Diagnostic> {
    let (info, name, trait_name) = (def_info(db, def), code.name?, def_info(db, trait_).name);
    let noun = match info.kind {
        DefKind::Function => Noun::Method,
        DefKind::TypeAlias => Noun::Type,
        DefKind::Const => Noun::Constant,
        _ => return None,
    };
    if members(db, trait_).list.iter().any(|member| member.name == info.name) {
        return Some(Diagnostic::new(
            MemberError::OtherKind { noun, name: name.symbol, trait_: trait_name },
            code.head,
        ));
    }
    let error = Diagnostic::new(MemberError::Stray { noun, name: name.symbol, trait_: trait_name }, code.head);
    let alike = members(db, trait_).list.iter().filter(|member| member.kind == info.kind).map(|member| member.name);
    Some(match nearest(name.symbol, alike) {
        Some(nearest) => error.with_fix(FixKind::SimilarTraitMember, Edit::replace(name.span, nearest.as_str())),
        None => error,
    })
}
