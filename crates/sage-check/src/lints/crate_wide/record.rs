//! Makes the [`Usage`] of one item.

use sage_ir::attribute::Attributes;
use sage_ir::code::{Fields, NodeSpan, Shape};
use sage_ir::diagnostic::{Faults, Reason};
use sage_ir::id::DefId;
use sage_ir::lint::LintLevel;
use sage_resolve::{
    Author, Db, DefFlags, DefKind, Lookup, Meaning, NameUses, Namespace, Problem, Visibility, crate_cfg, def_info,
    derived_impl, derived_impls, header_of, imports_from, imports_of_trait, item_of, lookup_lexical, members,
    name_uses, problems, proc_macro_for, resolved_body, traits_in_scope,
};
use sage_syntax::{Symbol, Token, sym};
use sage_types::{Head, declared_type, fields, implemented_trait, lang};

use super::edges::{Edges, add_uses, interface, is_in_trait_impl};
use super::usage::{Key, NameHash, Node, NodeFlags, NodeKind, Relation, Usage};
use super::{imports, macros};
use crate::Subject;
use crate::lints::levels::inner_attributes;
use crate::lints::{Lint, Reporter};

/// The attributes by which something outside the crate's code uses an item.
const ROOT_ATTRIBUTES: [&str; 7] =
    ["no_mangle", "export_name", "used", "linkage", "lang", "panic_handler", "global_allocator"];

pub(super) fn of_item(subject: Subject<'_>, reporter: &Reporter<'_>, faults: &Faults) -> Usage {
    let Subject { db, def, code, resolved, .. } = subject;
    let is_unseen = |id| matches!(resolved.path(id).segments.last(), Some(Meaning::Unknown(_)));
    let mut usage = Usage {
        has_errors: !faults.diagnostics.is_empty(),
        is_incomplete: !code.faults.is_empty()
            || has_failed_call(db, def)
            || code.paths.iter().any(|(id, _)| is_unseen(id))
            || faults.unchecked.iter().any(|it| matches!(it.reason, Reason::Name { .. } | Reason::MacroRules(_))),
        ..Usage::default()
    };
    let mut uses = name_uses(db, def);
    if def_info(db, def).kind == DefKind::Module {
        uses.add_calls_in(db, def, def, inner_attributes(db, def));
    }
    mark_names(db, def, uses, &mut usage);
    let kind = match def_info(db, def).kind {
        DefKind::Use => return imports::record(subject, reporter, usage),
        DefKind::ExternCrate => {
            usage.nodes.push(declared(db, def, NodeKind::Import));
            return usage;
        }
        DefKind::Module => NodeKind::Module,
        DefKind::Struct(_) | DefKind::Enum | DefKind::Union => NodeKind::Type,
        DefKind::Trait | DefKind::TraitAlias => NodeKind::Trait,
        DefKind::Impl if def_info(db, def).flags.contains(DefFlags::TRAIT_IMPL) => NodeKind::TraitImpl,
        DefKind::Impl => NodeKind::InherentImpl,
        DefKind::Function | DefKind::Const | DefKind::Static => NodeKind::Value,
        DefKind::TypeAlias => NodeKind::Alias,
        DefKind::Macro(_) => NodeKind::Macro,
        _ => return usage,
    };
    let (mut node, mut edges) = (declared(db, def, kind), Edges::new(db, def));
    let start = code.start();
    node.flags |= dead_code_flags(reporter, start, def_info(db, def).name) | root_flags(db, def);
    let unknown = add_uses(subject, &mut edges);
    mark_traits(subject, &unknown, &mut usage);
    if !matches!(kind, NodeKind::Module | NodeKind::Macro) {
        let is_private = node.visible_in == Some(sage_resolve::module_of(db, def).into());
        if !is_private || matches!(kind, NodeKind::InherentImpl | NodeKind::TraitImpl) {
            edges.add_types(Relation::Shows, interface(subject).concat());
        }
        add_structure(subject, &mut edges);
    }
    let parts = Parts { subject, reporter, has_foreign_head: reporter.author(start) == Author::ForeignMacro };
    parts.add(&mut edges, &mut usage);
    usage.nodes.push(Node { edges: edges.finish(), ..node });
    usage
}

/// A macro call uses its macro. One that failed may have used anything.
pub(super) fn of_unread_item(db: &dyn Db, def: DefId) -> Usage {
    let mut usage = Usage { is_incomplete: has_failed_call(db, def), ..Usage::default() };
    // Outside a test build, `#[test]` is resolved and then takes its item away.
    if def_info(db, def).kind == DefKind::Inactive {
        let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
        if attributes.unmet_condition(crate_cfg(db, def.krate)).is_some() || attributes.calls().is_empty() {
            return usage;
        }
    }
    let uses = name_uses(db, def);
    let resolved = resolved_body(db, def);
    let callee =
        resolved.code.macro_calls.iter().next_back().and_then(|(_, it)| resolved.path(it.path).segments.last()?.def());
    if callee.is_some_and(|callee| def_info(db, callee).name.as_str() == "global_asm") {
        usage.nodes.push(assembly(db, def, &mut usage.marks));
    }
    mark_names(db, def, uses, &mut usage);
    usage
}

pub(super) fn of_file(db: &dyn Db, module: DefId, faults: &Faults) -> Usage {
    let (mut usage, mut uses) =
        (Usage { has_errors: !faults.diagnostics.is_empty(), ..Usage::default() }, NameUses::default());
    uses.add_calls_in(db, module, module, sage_resolve::preamble_of(db, module));
    usage
        .marks
        .extend(uses.imports.into_iter().map(Key::from).chain(uses.macro_names.into_iter().map(Key::of_macro_name)));
    if module.is_root() {
        let (mut root, mut edges) = (declared(db, module, NodeKind::Module), Edges::new(db, module));
        if db.graph()[module.krate].is_program || db.graph()[module.krate].is_test {
            add_named(db, module, "main".into(), &mut edges, &mut usage.marks);
        }
        (root.flags, root.visible_in, root.edges) = (NodeFlags::ROOT, None, edges.finish());
        usage.nodes.push(root);
    }
    usage
}

fn has_failed_call(db: &dyn Db, def: DefId) -> bool {
    problems(db, def).iter().any(|problem| matches!(problem, Problem::Call { .. } | Problem::Unread(_)))
}

/// Without edges.
pub(super) fn declared(db: &dyn Db, def: DefId, kind: NodeKind) -> Node {
    let info = def_info(db, def);
    let is_block = |def: &DefId| def_info(db, *def).kind == DefKind::Block;
    let parent = std::iter::successors(info.parent, |def| def_info(db, *def).parent).find(|def| !is_block(def));
    let mut flags = NodeFlags::empty();
    flags.set(NodeFlags::IN_BLOCK, info.parent != parent);
    flags.set(NodeFlags::EXPORTED, kind == NodeKind::Macro && info.visibility == Visibility::Public);
    Node {
        key: def.into(),
        kind,
        parent: parent.map_or(Key::ROOT, Key::from),
        visible_in: Key::of_visibility(info.visibility),
        name: NameHash::of(info.name),
        flags,
        edges: Vec::new(),
    }
}

pub(super) fn dead_code_flags(reporter: &Reporter<'_>, node: NodeSpan, name: Symbol) -> NodeFlags {
    let (level, mut flags) = (reporter.levels.at(Lint::DeadCode, node).level, NodeFlags::empty());
    flags.set(NodeFlags::ALLOWED, level <= LintLevel::Expect);
    let is_silent =
        level == LintLevel::Allow || name.as_str().starts_with('_') || reporter.author(node) == Author::ForeignMacro;
    flags.set(NodeFlags::SILENT, is_silent);
    flags
}

fn root_flags(db: &dyn Db, def: DefId) -> NodeFlags {
    let info = def_info(db, def);
    let has_attribute = || {
        let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
        attributes.0.iter().any(|meta| ROOT_ATTRIBUTES.contains(&meta.name().as_str()))
    };
    let is_root = match info.kind {
        DefKind::Const => info.name == sym::UNDERSCORE,
        DefKind::Function | DefKind::Static => {
            info.flags.contains(DefFlags::TEST) || proc_macro_for(db, def).is_some() || has_attribute()
        }
        _ => false,
    };
    if is_root { NodeFlags::ROOT } else { NodeFlags::empty() }
}

fn mark_names(db: &dyn Db, def: DefId, mut uses: NameUses, usage: &mut Usage) {
    uses.macros.sort_unstable();
    uses.macros.dedup();
    uses.macros
        .iter()
        .filter(|it| it.krate == def.krate)
        .for_each(|it| usage.marks.extend(macros::rules_taken(db, def, *it)));
    let of_macro =
        |callee: DefId| if callee.krate == def.krate { callee.into() } else { Key::of_foreign_macro(callee.into()) };
    usage.marks.extend(uses.imports.into_iter().map(Key::from).chain(uses.macros.into_iter().map(of_macro)));
    usage.marks.extend(uses.macro_names.into_iter().map(Key::of_macro_name));
    usage.marks.extend(
        uses.crates.into_iter().filter(|krate| !db.graph()[*krate].is_std() && *krate != def.krate).map(Key::of_crate),
    );
}

/// The imports of the traits whose methods it calls, or may call.
fn mark_traits(Subject { db, def, code, resolved, typed }: Subject<'_>, unknown: &[Symbol], usage: &mut Usage) {
    let parent = def_info(db, def).parent.filter(|_| is_in_trait_impl(db, def));
    let implemented = parent.and_then(|parent| implemented_trait(db, parent).as_ref()?.definition());
    let mut traits: Vec<(DefId, DefId)> =
        typed.extensions.iter().filter_map(|(scope, member)| Some((*scope, def_info(db, *member).parent?))).collect();
    if !unknown.is_empty() {
        let blocks = code.exprs.iter().filter_map(|(_, expr)| match &expr.kind {
            sage_ir::code::ExprKind::Block(block) => block.scope,
            _ => None,
        });
        let has_member = |trait_: &DefId| members(db, *trait_).list.iter().any(|member| unknown.contains(&member.name));
        for scope in blocks.chain([resolved.scope]) {
            traits.extend(traits_in_scope(db, scope).list.into_iter().filter(has_member).map(|trait_| (scope, trait_)));
        }
    }
    traits.sort_unstable();
    traits.dedup();
    for (scope, trait_) in traits.into_iter().filter(|(_, trait_)| Some(*trait_) != implemented) {
        usage.marks.extend(imports_of_trait(db, scope, trait_).iter().copied().map(Key::from));
    }
}

/// What ties an impl, a trait and their members together.
fn add_structure(Subject { db, def, .. }: Subject<'_>, edges: &mut Edges<'_>) {
    let info = def_info(db, def);
    let parent = info.parent.map(|parent| (parent, def_info(db, parent).kind));
    match (info.kind, parent) {
        (DefKind::Impl, _) => {
            let (subject, header) = (*declared_type(db, def), *implemented_trait(db, def));
            subject.definition().into_iter().for_each(|it| edges.add(Relation::SelfType, it));
            header.and_then(|it| it.definition()).into_iter().for_each(|it| edges.add(Relation::Implements, it));
            edges.add_types(Relation::Header, [header.unwrap_or(subject)]);
        }
        (_, Some((parent, DefKind::Impl))) => match implemented_trait(db, parent).and_then(|it| it.definition()) {
            Some(trait_) if db.can_change(trait_.krate) => {
                let declared = members(db, trait_).list.iter().find(|it| it.name == info.name && it.kind == info.kind);
                declared.into_iter().for_each(|member| edges.add(Relation::Implements, member.def));
            }
            Some(_) => {}
            None => declared_type(db, parent).definition().into_iter().for_each(|it| edges.add(Relation::Uses, it)),
        },
        (_, Some((parent, DefKind::Trait))) => edges.add(Relation::Uses, parent),
        _ => {}
    }
}

/// `global_asm!` may name any function or static by `sym`.
fn assembly(db: &dyn Db, def: DefId, marks: &mut Vec<Key>) -> Node {
    let (mut edges, scope) = (Edges::new(db, def), resolved_body(db, def).scope);
    for name in item_of(db, def).into_iter().flat_map(|item| item.body(db)).filter_map(Token::ident) {
        edges.add_key(Relation::UsesName, NameHash::of(name).key());
        add_named(db, scope, name, &mut edges, marks);
    }
    Node { flags: NodeFlags::ROOT, edges: edges.finish(), ..declared(db, def, NodeKind::Value) }
}

fn add_named(db: &dyn Db, scope: DefId, name: Symbol, edges: &mut Edges<'_>, marks: &mut Vec<Key>) {
    for namespace in [Namespace::Value, Namespace::Type] {
        if let Lookup::Found(binding) = lookup_lexical(db, scope, name, namespace)
            && let Some(named) = binding.meaning.def()
        {
            edges.add(Relation::Uses, named);
            marks.extend(imports_from(db, scope, name, named).iter().copied().map(Key::from));
        }
    }
}

/// The variants and the fields of a type.
struct Parts<'a, 'db> {
    subject: Subject<'db>,
    reporter: &'a Reporter<'db>,
    has_foreign_head: bool,
}

impl Parts<'_, '_> {
    /// `edges` are the type's own.
    fn add(&self, edges: &mut Edges<'_>, usage: &mut Usage) {
        let Subject { db, def, code, .. } = self.subject;
        let derives = |names: &[&str]| {
            let mut traits = derived_impls(db, def).into_iter().filter_map(|it| derived_impl(db, it));
            traits.any(|(trait_, _)| names.contains(&def_info(db, trait_).name.as_str()))
        };
        // Deriving `Clone` or `Debug` does not count as reading a field.
        let reads_fields = || derives(&["PartialEq", "PartialOrd", "Ord", "Hash"]);
        match &code.shape {
            Shape::Struct(written) => {
                let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
                let mut layouts = attributes.0.iter().filter(|meta| meta.name().as_str() == "repr");
                if layouts.any(|meta| meta.has_argument("C") || meta.has_argument("transparent")) || reads_fields() {
                    edges.add_all_fields(def);
                }
                self.add_fields(def, written, usage);
            }
            Shape::Enum(variants) => {
                let reads_fields = reads_fields();
                let defaults = code.attributes.iter().filter(|(path, _)| path.lone_name() == Some(sym::DEFAULT));
                let defaults: Vec<NodeSpan> = defaults.map(|(_, span)| *span).collect();
                for variant in variants {
                    let (id, mut own) = (def.child(variant.key), Edges::new(db, def));
                    if reads_fields {
                        edges.add_all_fields(id);
                    }
                    if defaults.iter().any(|default| variant.span.range.contains(default.range.start)) {
                        edges.add(Relation::Uses, id);
                    }
                    own.add(Relation::Uses, def);
                    let flags = self.flags(variant.name.span, variant.name.symbol);
                    usage.nodes.push(Node { flags, edges: own.finish(), ..declared(db, id, NodeKind::Variant) });
                    self.add_fields(id, &variant.fields, usage);
                }
            }
            _ => {}
        }
    }

    fn add_fields(&self, owner: DefId, written: &Fields, usage: &mut Usage) {
        let db = self.subject.db;
        for (index, (field, written)) in fields(db, owner).list.iter().zip(&written.list).enumerate() {
            let (mut flags, mut edges) = (self.flags(written.name.span, field.name), Edges::new(db, owner));
            if field.ty.head() == Head::Adt(lang(db, owner.krate).phantom_data) {
                flags |= NodeFlags::SILENT;
            }
            edges.add_types(Relation::Shows, [field.ty]);
            usage.nodes.push(Node {
                key: Key::of_field(owner, index),
                kind: NodeKind::Field,
                parent: owner.into(),
                visible_in: Key::of_visibility(field.visibility),
                name: NameHash::of(field.name),
                flags,
                edges: edges.finish(),
            });
        }
    }

    /// Allowing dead code on a part keeps nothing live.
    fn flags(&self, node: NodeSpan, name: Symbol) -> NodeFlags {
        let is_silent = self.has_foreign_head || dead_code_flags(self.reporter, node, name).contains(NodeFlags::SILENT);
        if is_silent { NodeFlags::SILENT } else { NodeFlags::empty() }
    }
}
