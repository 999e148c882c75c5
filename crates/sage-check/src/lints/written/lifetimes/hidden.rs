//! Lifetimes that are left out where the reader cannot tell that there are any, or which they are.

use sage_ir::code::{Bound, GenericParameterKind, PathId, Shape, TypeKind};
use sage_resolve::{def_info, fact, resolved_signature};
use sage_types::TypedBody;

use crate::Subject;
use crate::lints::written::nodes::{Container, container, first_byte};
use crate::lints::{Finding, Lint, Reporter, family};
use crate::written::mentions::{Form, hidden, mentions, mentions_in_path};

family! {
    enum HiddenLifetimes {
        InPath => ElidedLifetimesInPaths {
            message("hidden lifetime parameters in types are deprecated")
            label("expected lifetime parameter")
            fix(MachineApplicable, "indicate the anonymous lifetime")
        }
        InConstant { is_underscore: bool } => ElidedLifetimesInAssociatedConstant {
            message("{} cannot be used here", if *is_underscore { "`'_`" } else { "`&` without an explicit lifetime name" })
            note("cannot automatically infer `'static` because of other lifetimes in scope")
            fix(MachineApplicable, "use the `'static` lifetime")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    in_associated_constant(subject, reporter);
    if !subject.code.types.is_empty() && reporter.wants(Lint::ElidedLifetimesInPaths) {
        in_paths(subject, reporter);
    }
}

fn in_paths(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let check = |path: PathId| {
        if let Some(hidden) = hidden(subject, path) {
            reporter.report(Finding::new(HiddenLifetimes::InPath, hidden.mark()).with_fix([hidden.spelled_as("'_")]));
        }
    };
    for (_, ty) in subject.code.types.iter() {
        match &ty.kind {
            TypeKind::Path(path) => check(*path),
            TypeKind::Dyn(bounds) | TypeKind::Impl(bounds) => {
                for bound in bounds {
                    if let Bound::Trait { path, .. } = bound {
                        check(*path);
                    }
                }
            }
            _ => {}
        }
    }
}

fn in_associated_constant(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let Shape::Constant { ty: Some(ty), .. } = subject.code.shape else { return };
    if !matches!(container(subject), Container::InherentImpl | Container::TraitImpl) {
        return;
    }
    for mention in mentions(subject, ty).iter().filter(|mention| !mention.is_in_signature) {
        let (span, is_underscore) = match mention.form {
            Form::Ampersand => (first_byte(mention.span), false),
            Form::Underscore => (mention.span, true),
            Form::Named(_) | Form::Hidden(_) => continue,
        };
        if def_info(subject.db, subject.def).parent.is_some_and(|parent| *impl_has_lifetimes(subject.db, parent)) {
            let finding = Finding::new(HiddenLifetimes::InConstant { is_underscore }, span);
            reporter.report(finding.with_fix([mention.spelled_as("'static")]));
        }
    }
}

fact! {
    about("whether {} has lifetime parameters", def);
    /// Each `&` and `'_` in its header declares one too.
    fn impl_has_lifetimes(db, def) -> bool {
        let resolved = resolved_signature(db, def);
        let subject = Subject { db, def, code: &resolved.code, resolved, typed: &TypedBody::default() };
        let Shape::Impl { trait_path, self_type, .. } = subject.code.shape else { return false };
        let in_trait = trait_path.into_iter().flat_map(|path| mentions_in_path(subject, path));
        subject.code.generics.parameters.iter().any(|parameter| parameter.kind == GenericParameterKind::Lifetime)
            || in_trait.chain(mentions(subject, self_type)).any(|it| it.name().is_none() && !it.is_in_signature)
    }
}
