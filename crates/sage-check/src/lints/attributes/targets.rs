//! The kinds of thing that an attribute can stand on.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use sage_ir::code::{Annotated, Code, ExprKind, MacroCallId};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info};
use sage_syntax::SyntaxKind;
use serde::{Deserialize, Serialize};

macro_rules! targets {
    ($($variant:ident $plural:literal,)*) => {
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Target {
            $($variant),*
        }

        impl Target {
            pub fn plural(self) -> &'static str {
                match self {
                    $(Target::$variant => $plural),*
                }
            }
        }
    };
}

targets! {
    Crate "crates",
    Module "modules",
    Function "functions",
    InherentMethod "inherent methods",
    RequiredMethod "required trait methods",
    ProvidedMethod "provided trait methods",
    ImplMethod "trait methods in impl blocks",
    ForeignFunction "foreign functions",
    Struct "structs",
    Enum "enums",
    Union "unions",
    Trait "traits",
    TypeAlias "type aliases",
    AssociatedType "associated types",
    ImplType "associated types in impl blocks",
    Const "constants",
    AssociatedConst "associated consts",
    ImplConst "associated consts in impl blocks",
    Static "statics",
    ForeignStatic "foreign statics",
    Use "use statements",
    ExternCrate "extern crates",
    ExternBlock "extern blocks",
    InherentImpl "inherent impl blocks",
    TraitImpl "trait impl blocks",
    Macro "macro defs",
    MacroCall "macro calls",
    Field "struct fields",
    Variant "enum variants",
    GenericParameter "generic parameters",
    Parameter "function params",
    Let "statements",
    Arm "match arms",
    Closure "closures",
    Expression "expressions",
    ExpressionField "expression fields",
    PatternField "pattern fields",
    Other "this",
}

impl Target {
    pub(super) fn of_item(db: &dyn Db, def: DefId) -> Target {
        let info = def_info(db, def);
        let is_foreign = info.flags.contains(DefFlags::FOREIGN);
        let by_owner = |[free, of_trait, inherent, of_trait_impl]: [Target; 4]| match info
            .parent
            .map(|parent| def_info(db, parent))
        {
            Some(owner) if owner.kind == DefKind::Trait => of_trait,
            Some(owner) if owner.flags.contains(DefFlags::TRAIT_IMPL) => of_trait_impl,
            Some(owner) if owner.kind == DefKind::Impl => inherent,
            _ => free,
        };
        use Target::*;
        match info.kind {
            DefKind::Function if is_foreign => ForeignFunction,
            DefKind::Function => {
                let of_trait = if info.flags.contains(DefFlags::HAS_BODY) { ProvidedMethod } else { RequiredMethod };
                by_owner([Function, of_trait, InherentMethod, ImplMethod])
            }
            DefKind::Const => by_owner([Const, AssociatedConst, AssociatedConst, ImplConst]),
            DefKind::TypeAlias => by_owner([TypeAlias, AssociatedType, AssociatedType, ImplType]),
            DefKind::Static if is_foreign => ForeignStatic,
            DefKind::Static => Static,
            DefKind::Impl if info.flags.contains(DefFlags::TRAIT_IMPL) => TraitImpl,
            DefKind::Impl => InherentImpl,
            DefKind::Module => Module,
            DefKind::Struct(_) => Struct,
            DefKind::Enum => Enum,
            DefKind::Union => Union,
            DefKind::Trait => Trait,
            DefKind::Use => Use,
            DefKind::ExternCrate => ExternCrate,
            DefKind::ExternBlock => ExternBlock,
            DefKind::Macro(_) => Macro,
            _ => Other,
        }
    }
}

/// For the parts of one item.
pub(crate) struct PartTargets<'a> {
    code: &'a Code,
    /// By expansion and offset, whether all the expressions that end there are one macro call.
    ends: OnceCell<FxHashMap<(Option<MacroCallId>, u32), bool>>,
}

impl<'a> PartTargets<'a> {
    pub fn new(code: &'a Code) -> PartTargets<'a> {
        PartTargets { code, ends: OnceCell::new() }
    }

    pub fn is_macro_call(&self, part: &Annotated) -> bool {
        self.of(part) == Target::MacroCall
    }

    pub(super) fn of(&self, part: &Annotated) -> Target {
        use SyntaxKind::*;
        match part.kind {
            RECORD_FIELD | TUPLE_FIELD => Target::Field,
            VARIANT => Target::Variant,
            TYPE_PARAM | CONST_PARAM | LIFETIME_PARAM => Target::GenericParameter,
            PARAM | SELF_PARAM => Target::Parameter,
            LET_STMT => Target::Let,
            MATCH_ARM => Target::Arm,
            RECORD_EXPR_FIELD => Target::ExpressionField,
            RECORD_PAT_FIELD => Target::PatternField,
            REST_PAT => Target::Other,
            CLOSURE_EXPR => Target::Closure,
            MACRO_EXPR => Target::MacroCall,
            EXPR_STMT if self.is_lone_call(part) => Target::MacroCall,
            _ => Target::Expression,
        }
    }

    /// Whether the statement is a macro call and no more. Its last expression ends where it does, or before its `;`.
    fn is_lone_call(&self, statement: &Annotated) -> bool {
        let (ends, end) = (self.ends.get_or_init(|| self.find_ends()), statement.node.range.end);
        let last = [end, end.saturating_sub(1)].into_iter().find_map(|end| ends.get(&(statement.node.expansion, end)));
        last == Some(&true)
    }

    fn find_ends(&self) -> FxHashMap<(Option<MacroCallId>, u32), bool> {
        let calls = self.code.macro_calls.iter().filter(|(_, call)| call.kind == MacroKind::Bang);
        let calls: FxHashMap<_, _> =
            calls.map(|(_, call)| ((call.span.expansion, call.span.range.end), call.span)).collect();
        let mut ends: FxHashMap<_, _> = calls.keys().map(|end| (*end, true)).collect();
        for (_, expr) in self.code.exprs.iter().filter(|(_, expr)| !matches!(expr.kind, ExprKind::Macro { .. })) {
            let end = (expr.span.expansion, expr.span.range.end);
            // What `format_args!` and `asm!` stand for has the span of the call.
            if calls.get(&end) != Some(&expr.span) {
                ends.insert(end, false);
            }
        }
        ends
    }
}
