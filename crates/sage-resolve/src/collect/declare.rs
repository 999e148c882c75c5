//! What each kind of item declares.

use sage_ir::attribute::Attributes;
use sage_ir::code::{FieldStyle, WrittenVisibility};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::item::{Detail, ImportOutline, Item, ItemKind, Outline, VariantOutline};
use sage_syntax::{Symbol, Token, sym};

use super::attributes::{flags_of, has_unknown_condition};
use super::{Collector, Link, LoneImport, Place};
use crate::def::{DefFlags, DefInfo, DefKind, Namespace, Visibility};
use crate::doubt::Doubt;
use crate::facts::build_output;
use crate::lookup::{narrower, restricted_to};
use crate::macros::{builtin_kind, proc_macro_of};
use crate::map::{Container, Declared, Home, PROC_MACRO, Problem, Scope, ScopeImport};

impl<'db> Collector<'db> {
    /// Declares an active item that no attribute macro replaces. Returns the textual scope after it.
    pub(super) fn declare(
        &mut self,
        place: &Place,
        def: DefId,
        item: Item<'db>,
        attributes: &Attributes<'_>,
        link: Link,
    ) -> Link {
        let outline = item.outline(self.db);
        let (kind, visibility) = (kind_of(outline, attributes), self.item_visibility(place, outline));
        let (flags, lang) = (flags_of(outline, attributes, place.flags), lang_of(attributes));
        self.update(def, |info| *info = DefInfo { kind, visibility, flags: info.flags | flags, lang, ..*info });
        if outline.exports_macros && self.home == Home::Crate {
            let inner = Place { container: Container::Exports(def), ..place.clone() };
            self.items(&inner, item.exported_macros(self.db), link);
        }
        match outline.kind {
            ItemKind::Function if self.proc_macro(place, def, item, attributes, link) => {}
            ItemKind::Function | ItemKind::Const | ItemKind::Static => {
                self.bind_value(place, outline.name, def, visibility)
            }
            ItemKind::Union | ItemKind::Trait | ItemKind::TypeAlias => {
                self.bind(place.scope, outline.name, Declared::Def(Namespace::Type, def, visibility));
            }
            ItemKind::Struct => self.structure(place, def, outline, flags, visibility),
            ItemKind::Enum => self.enumeration(place, def, outline, visibility, link),
            ItemKind::Module => return self.module(place, def, item, attributes, link),
            ItemKind::Use => self.imports(place, def, outline, attributes, visibility, link),
            ItemKind::ExternCrate => self.extern_crate(place, outline, attributes, visibility),
            ItemKind::ExternBlock => {
                let inner = Place {
                    container: Container::Inside(def),
                    flags: place.flags | DefFlags::FOREIGN,
                    ..place.clone()
                };
                return self.items(&inner, item.members(self.db), link);
            }
            ItemKind::MacroRules | ItemKind::MacroItem => {
                return self.macro_definition(place, def, item, attributes, link);
            }
            ItemKind::MacroCall => return self.macro_call(place, def, item, link),
            ItemKind::Error => {
                self.map.gaps.push(def);
                self.doubt(place, Doubt::new("there is a syntax error among the module's items"));
            }
            ItemKind::Impl => {}
        }
        link
    }

    /// Does nothing for a list of members, whose scope is not one of this collection's.
    pub(super) fn bind(&mut self, scope: DefId, name: Symbol, declared: Declared) {
        if let Some(scope) = self.map.scopes.get_mut(&scope).filter(|_| name != sym::EMPTY) {
            scope.names.entry(name).or_default().push(declared);
            self.glob_tables.note_declaration(name);
        }
    }

    fn bind_value(&mut self, place: &Place, name: Symbol, def: DefId, visibility: Visibility) {
        if name != sym::UNDERSCORE {
            self.bind(place.scope, name, Declared::Def(Namespace::Value, def, visibility));
        }
    }

    fn item_visibility(&self, place: &Place, outline: &Outline) -> Visibility {
        match self.info(place.parent) {
            parent if parent.kind == DefKind::Trait => parent.visibility,
            parent if parent.flags.contains(DefFlags::TRAIT_IMPL) => Visibility::Public,
            _ => self.visibility(place.scope, &outline.visibility),
        }
    }

    fn visibility(&self, scope: DefId, written: &WrittenVisibility) -> Visibility {
        restricted_to(&|def| self.info(def), scope, written)
    }

    fn structure(&mut self, place: &Place, def: DefId, outline: &Outline, flags: DefFlags, visibility: Visibility) {
        self.bind(place.scope, outline.name, Declared::Def(Namespace::Type, def, visibility));
        if let Detail::Struct(FieldStyle::Tuple | FieldStyle::Unit, fields) = &outline.detail {
            let in_crate =
                flags.contains(DefFlags::NON_EXHAUSTIVE).then_some(Visibility::Within(DefId::root(def.krate)));
            let limits = fields.iter().map(|field| self.visibility(place.scope, field)).chain(in_crate);
            let constructor = limits.fold(visibility, |so_far, limit| narrower(&|def| self.info(def), so_far, limit));
            self.bind_value(place, outline.name, def, constructor);
        }
    }

    fn enumeration(&mut self, place: &Place, def: DefId, outline: &Outline, visibility: Visibility, link: Link) {
        self.bind(place.scope, outline.name, Declared::Def(Namespace::Type, def, visibility));
        self.map.scopes.insert(def, Scope::default());
        let Detail::Enum(variants) = &outline.detail else { return };
        for VariantOutline { key, name, style, attributes } in variants {
            let (variant, attributes) = (def.child(*key), Attributes::of(attributes, self.cfg));
            let condition = attributes.unmet_condition(self.cfg);
            let kind = if condition.is_some() { DefKind::Inactive } else { DefKind::Variant(*style) };
            let flags = place.flags | super::attributes::attribute_flags(&attributes);
            self.add(
                variant,
                DefInfo { kind, name: *name, parent: Some(def), visibility, flags, lang: lang_of(&attributes) },
                None,
                link,
            );
            if let Some(condition) = condition {
                self.update_extras(variant, |extras| extras.problems.push(Problem::Inactive(condition)));
                self.bind(def, *name, Declared::Inactive(variant));
                continue;
            }
            self.bind(def, *name, Declared::Def(Namespace::Type, variant, visibility));
            if *style != FieldStyle::Record {
                self.bind(def, *name, Declared::Def(Namespace::Value, variant, visibility));
            }
        }
    }

    fn imports(
        &mut self,
        place: &Place,
        def: DefId,
        outline: &Outline,
        attributes: &Attributes<'_>,
        visibility: Visibility,
        link: Link,
    ) {
        for written in imports_of(outline) {
            let mut import = scope_import(written, visibility);
            import.is_generated = place.flags.contains(DefFlags::GENERATED);
            if attributes.has("prelude_import") {
                self.map.header.prelude = Some(import.path);
            } else if written.is_glob {
                self.names_of(place).into_iter().for_each(|scope| scope.globs.push(import.clone()));
            } else {
                let name = imported_name(written);
                if let Some(lone) = written.path.lone_name() {
                    import.textual = self.textual.find(self.db, link, lone);
                    self.lone_imports.entry(def).or_default().push(LoneImport { scope: place.scope, name, link });
                }
                self.bind(place.scope, name, Declared::Import(Box::new(import)));
            }
        }
    }

    fn extern_crate(&mut self, place: &Place, outline: &Outline, attributes: &Attributes<'_>, visibility: Visibility) {
        let Some(written) = imports_of(outline).first() else { return };
        let (name, wanted) = (imported_name(written), written.path.lone_name().unwrap_or_default());
        let found = if wanted == sym::SELF {
            Some(self.krate.id)
        } else {
            self.krate.dependency(wanted).map(|found| found.krate)
        };
        let Some(krate) = found else {
            let reason = format!("the crate `{wanted}` was not found");
            // Where dependencies are known to be lacking, any name of a crate is in doubt already.
            if self.krate.incomplete.is_none() || attributes.has("macro_use") {
                self.doubt(place, Doubt::new(&reason));
            }
            return self.bind(place.scope, name, Declared::Doubtful(Symbol::new(&reason)));
        };
        self.bind(place.scope, name, Declared::Def(Namespace::Type, DefId::root(krate), visibility));
        if place.scope.is_root() {
            self.map.header.extern_crates.push((name, krate));
            if let Some(meta) = attributes.get("macro_use") {
                self.map.header.macro_use.push((krate, meta.arguments().iter().filter_map(Token::ident).collect()));
            }
        }
    }

    fn macro_definition(
        &mut self,
        place: &Place,
        def: DefId,
        item: Item<'db>,
        attributes: &Attributes<'_>,
        link: Link,
    ) -> Link {
        let outline = item.outline(self.db);
        self.macros.insert(def, item);
        if outline.kind == ItemKind::MacroItem {
            self.bind(place.scope, outline.name, Declared::Def(Namespace::Macro, def, self.info(def).visibility));
            return link;
        }
        let root = DefId::root(def.krate);
        let is_exported = attributes.has("macro_export");
        self.update(def, |info| {
            info.visibility = if is_exported { Visibility::Public } else { Visibility::Within(root) }
        });
        if is_exported {
            self.bind(root, outline.name, Declared::Def(Namespace::Macro, def, Visibility::Public));
        }
        self.textual.declare(outline.name, def, link)
    }

    /// If the function is a proc macro, declares both: the macro for other crates, the function for its own.
    fn proc_macro(
        &mut self,
        place: &Place,
        function: DefId,
        item: Item<'db>,
        attributes: &Attributes<'_>,
        link: Link,
    ) -> bool {
        let outline = item.outline(self.db);
        let Some(exported) = proc_macro_of(outline.name, attributes) else { return false };
        let (def, name) = (function.child(PROC_MACRO), exported.name);
        let info = DefInfo {
            kind: DefKind::Macro(exported.kind),
            name,
            visibility: Visibility::Public,
            ..*self.info(function)
        };
        self.add(def, info, Some((place.container, item.key(self.db))), link);
        self.macros.insert(def, item);
        self.bind(place.scope, name, Declared::Def(Namespace::Macro, def, Visibility::Public));
        self.bind_value(place, outline.name, function, Visibility::Within(DefId::root(def.krate)));
        true
    }

    /// Notes an item that a cfg turns off, so that a question about its names can give the condition.
    pub(super) fn deactivate(
        &mut self,
        place: &Place,
        def: DefId,
        outline: &Outline,
        attributes: &Attributes<'_>,
        condition: String,
    ) {
        self.update(def, |info| info.kind = DefKind::Inactive);
        self.update_extras(def, |extras| extras.problems.push(Problem::Inactive(condition)));
        if outline.kind == ItemKind::Module {
            self.note_inactive_module(place, def, outline, attributes);
        }
        // The option may be one that the build script would have set.
        let failure = build_output(self.db, def.krate).failure.as_deref().filter(|_| has_unknown_condition(attributes));
        let declared = failure.map_or(Declared::Inactive(def), |failure| Declared::Doubtful(Symbol::new(failure)));
        if let Some(failure) = failure {
            self.map.gaps.push(def);
            self.doubt(place, Doubt::new(failure));
        }
        let imported = imports_of(outline).iter().filter(|import| !import.is_glob).map(imported_name);
        imported.chain([outline.name]).for_each(|name| self.bind(place.scope, name, declared.clone()));
    }
}

fn imports_of(outline: &Outline) -> &[ImportOutline] {
    if let Detail::Imports(imports) = &outline.detail { imports } else { &[] }
}

pub(crate) fn scope_import(written: &ImportOutline, visibility: Visibility) -> ScopeImport {
    let mut path = written.path.clone();
    let only_type = path.segments.len() > 1 && path.segments.last() == Some(&sym::SELF);
    path.segments.truncate(path.segments.len() - usize::from(only_type));
    ScopeImport { path, visibility, only_type, textual: None, is_generated: false }
}

pub(crate) fn imported_name(import: &ImportOutline) -> Symbol {
    import.alias.or_else(|| import.path.segments.iter().copied().rfind(|name| *name != sym::SELF)).unwrap_or_default()
}

fn lang_of(attributes: &Attributes<'_>) -> Option<Symbol> {
    Some(Symbol::new(&attributes.get("lang")?.string()?))
}

fn kind_of(outline: &Outline, attributes: &Attributes<'_>) -> DefKind {
    match (outline.kind, &outline.detail) {
        (ItemKind::Struct, Detail::Struct(style, _)) => DefKind::Struct(*style),
        (ItemKind::Function, _) => DefKind::Function,
        (ItemKind::Enum, _) => DefKind::Enum,
        (ItemKind::Union, _) => DefKind::Union,
        (ItemKind::Trait, _) if outline.has_body => DefKind::Trait,
        (ItemKind::Trait, _) => DefKind::TraitAlias,
        (ItemKind::Impl, _) => DefKind::Impl,
        (ItemKind::TypeAlias, _) => DefKind::TypeAlias,
        (ItemKind::Const, _) => DefKind::Const,
        (ItemKind::Static, _) => DefKind::Static,
        (ItemKind::Module, _) => DefKind::Module,
        (ItemKind::Use, _) => DefKind::Use,
        (ItemKind::ExternCrate, _) => DefKind::ExternCrate,
        (ItemKind::ExternBlock, _) => DefKind::ExternBlock,
        (ItemKind::MacroItem, _) if attributes.has("rustc_builtin_macro") => DefKind::Macro(builtin_kind(outline.name)),
        (ItemKind::MacroRules | ItemKind::MacroItem, _) => DefKind::Macro(MacroKind::Bang),
        (ItemKind::MacroCall, _) => DefKind::MacroCall,
        (ItemKind::Struct | ItemKind::Error, _) => DefKind::Error,
    }
}
