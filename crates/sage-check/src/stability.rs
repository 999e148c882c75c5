//! Uses of the unstable items of std, in a crate that has not turned their feature on.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, StabilityError};
use sage_ir::id::DefId;
use sage_resolve::{Author, Authors, DefFlags, DefKind, Meaning, Primitive, def_info, unstable_feature};
use sage_syntax::Symbol;
use sage_types::{Target, declared_member};

use crate::lints::unstable_features;
use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, resolved, typed } = subject;
    let is_unstable = |used: &DefId| {
        used.krate != def.krate
            && def_info(db, *used).flags.contains(DefFlags::UNSTABLE)
            && db.graph()[used.krate].is_std()
    };
    if let Some(declared) = declared_member(db, def).filter(is_unstable)
        && !def_info(db, def).flags.contains(DefFlags::DERIVED)
    {
        report(subject, declared, code.head, errors);
    }
    for (id, path) in code.paths.iter() {
        let resolution = resolved.path(id);
        if let [Meaning::Primitive(primitive @ (Primitive::F16 | Primitive::F128))] = resolution.segments[..] {
            report_feature(subject, Symbol::new(primitive.name()), path.span, errors);
        }
        // An import of a name that is stable in another namespace is left alone.
        let named = || resolution.segments.iter().rev().filter_map(|segment| segment.def());
        if let Some(used) = named().find(is_unstable)
            && resolution.also.iter().all(is_unstable)
            && !named().any(|it| def_info(db, it).flags.contains(DefFlags::HAS_OLD_PATH))
        {
            let span = if def_info(db, def).kind == DefKind::ExternCrate { code.head } else { path.span };
            report(subject, used, span, errors);
        }
    }
    for (name, target) in typed.targets() {
        // The `Output` that `AsyncFn()` stands for is not written.
        if let Target::Item(member) = target
            && name.range.width() > 0
            && is_unstable(&member.def)
        {
            let path =
                code.paths.iter().find(|(_, path)| path.segments.last().is_some_and(|last| last.name.span == *name));
            // The `-> T` of `AsyncFn() -> T` stands for an associated type that is unstable by name.
            if path.is_some() || def_info(db, member.def).kind != DefKind::TypeAlias {
                report(subject, member.def, path.map_or(*name, |(_, path)| path.span), errors);
            }
        }
    }
}

fn report(subject: Subject<'_>, used: DefId, span: NodeSpan, errors: &mut Errors) {
    if let Some(feature) = *unstable_feature(subject.db, used) {
        report_feature(subject, feature, span, errors);
    }
}

fn report_feature(Subject { db, def, .. }: Subject<'_>, feature: Symbol, span: NodeSpan, errors: &mut Errors) {
    // std's macros may use what is unstable.
    if Authors::new(db, def).of(span) == Author::ForeignMacro {
        return;
    }
    if !unstable_features(db, DefId::root(def.krate)).contains(&feature) {
        let error = Diagnostic::new(StabilityError::LibraryFeature { feature }, span);
        let is_same = |earlier: &Diagnostic| earlier.kind == error.kind && earlier.span.range.start == span.range.start;
        if !errors.last().is_some_and(is_same) {
            errors.push(error);
        }
    }
}
