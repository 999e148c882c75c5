//! The members that a type, a trait or a module would have if a feature or another cfg were on.

use std::path::PathBuf;

use sage_ir::attribute::{Meta, each_attribute, meta_of, split_attributes};
use sage_ir::code::{ExprKind, PatKind, PathId, PathRoot};
use sage_ir::id::DefId;
use sage_ir::item::{ItemKind, read_visibility};
use sage_ir::tokens::split_commas;
use sage_resolve::{
    Db, DefKind, FileRange, Lookup, Namespace, ParseSource, SourceFile, crate_files, def_info, inactive_condition,
    inactive_entries, inactive_file, item_of, item_span, locate, lookup_lexical, module_of, nested_defs, node_span,
    resolved_body, source_text, written,
};
use sage_syntax::{Edition, Symbol, Token, lex, stringify, sym};
use sage_types::{Head, deref_chain, infer};
use sage_workspace::files::files_below;

use super::declaration::{inactive_signature, text, without_attributes};
use super::entity::Entity;
use super::file_items::home_of;
use super::impls::{Reach, impls_of};
use super::inactive::{can_be_met, explain};
use super::occurrence::{Occurrence, Role};
use super::position::condition_at;
use crate::answer::{Miss, distinct_by};
use crate::context::Context;
use crate::lexed::has_any_word;
use crate::lines::{Lines, excerpt, one_line};
use crate::written::items::WrittenItem;

/// Of folders below a crate's root, and of modules and macro calls in a file.
const DEPTH_LIMIT: usize = 8;

/// A member, or the impl of a trait, that is turned off.
pub(crate) struct Gated {
    /// For an impl, its trait's.
    pub name: Symbol,
    pub range: FileRange,
    pub signature: String,
    /// The condition, and the flags that meet it.
    pub reason: String,
}

impl Gated {
    pub fn miss(&self, context: Context<'_>) -> Miss {
        Miss::unknown(self.explanation(context))
    }

    pub fn explanation(&self, context: Context<'_>) -> String {
        format!("`{}` is declared at {}, but {}", self.name, context.location(self.range), self.reason)
    }
}

/// Those that some flags would turn on, and that the workspace could then use. An active twin may have the same name.
pub(crate) fn members_of(context: Context<'_>, owner: DefId, only: Option<Symbol>) -> Vec<Gated> {
    let db = context.db;
    if db.graph()[owner.krate].is_std() {
        return Vec::new();
    }
    let mut search = Search { context, owner, only, found: Vec::new() };
    match def_info(db, owner).kind {
        DefKind::Module => {
            inactive_entries(db, owner).into_iter().for_each(|(name, def)| _ = search.add_item(name, def))
        }
        DefKind::Trait | DefKind::Impl => search.add_nested(),
        DefKind::Struct(_) | DefKind::Union | DefKind::Enum => {
            search.add_parts();
            search.add_derives();
            search.add_impls();
        }
        _ => {}
    }
    distinct_by(search.found, |gated| gated.name)
}

/// What a name that stands for nothing would stand for.
pub(crate) fn sought(context: Context<'_>, occurrence: Occurrence) -> Option<Gated> {
    let mut owners = owners(context.db, occurrence);
    let impls = owners.iter().flat_map(|owner| impls_of(context, Entity::Def(*owner), Reach::Near));
    owners.extend(Vec::from_iter(impls.filter_map(|it| it.of_trait)));
    owners.into_iter().find_map(|owner| members_of(context, owner, Some(occurrence.name.symbol)).pop())
}

/// The modules and types in which a name was looked for.
fn owners(db: &dyn Db, Occurrence { body, role, .. }: Occurrence) -> Vec<DefId> {
    let resolved = resolved_body(db, body);
    let before = |path: PathId, index: usize| {
        let def = resolved.path(path).segments.get(index.checked_sub(1)?)?.def()?;
        match def_info(db, def).kind {
            DefKind::TypeAlias => sage_types::declared_type(db, def).definition(),
            _ => Some(def),
        }
    };
    let named = |path: PathId| Vec::from_iter(before(path, resolved.code[path].segments.len()));
    match role {
        Role::Segment { path, index: 0 } => match resolved.code[path].root {
            PathRoot::Qualified { as_trait, .. } => as_trait.map(named).unwrap_or_default(),
            _ => vec![module_of(db, body)],
        },
        Role::Segment { path, index } => Vec::from_iter(before(path, index)),
        Role::FieldPattern(pattern) => match resolved.code[pattern].kind {
            PatKind::Record { path, .. } => named(path),
            _ => Vec::new(),
        },
        Role::Method(expr) | Role::Field(expr) | Role::FieldInit(expr) => {
            let receiver = match &resolved.code[expr].kind {
                ExprKind::MethodCall(call) => call.receiver,
                ExprKind::Field { base, .. } => *base,
                ExprKind::Record(written) => return named(written.path),
                _ => return Vec::new(),
            };
            let steps = deref_chain(db, body, infer(db, body).expr(receiver)).list.into_iter();
            steps.filter_map(|ty| if let Head::Adt(def) = ty.head() { Some(def) } else { None }).collect()
        }
        _ => Vec::new(),
    }
}

struct Search<'db> {
    context: Context<'db>,
    owner: DefId,
    only: Option<Symbol>,
    found: Vec<Gated>,
}

impl Search<'_> {
    fn wants(&self, name: Symbol) -> bool {
        self.only.is_none_or(|only| only == name)
    }

    fn add(&mut self, name: Symbol, range: FileRange, signature: String, is_public: bool, condition: &str) {
        let krate = &self.context.db.graph()[self.owner.krate];
        if self.wants(name) && (is_public || krate.is_editable()) && can_be_met(krate, condition) {
            self.found.push(Gated { name, range, signature, reason: explain(krate, condition) });
        }
    }

    fn add_item(&mut self, name: Symbol, def: DefId) -> Option<()> {
        let db = self.context.db;
        let range = self.wants(name).then(|| home_of(db, def))??;
        let signature = inactive_signature(db, item_span(db, def)?);
        let item = item_of(db, def)?;
        let is_public =
            def_info(db, self.owner).kind != DefKind::Module || is_public(split_attributes(item.header(db), false).1);
        // What a module imports for itself is no member of it.
        if self.only.is_none() && !is_public && matches!(item.outline(db).kind, ItemKind::Use | ItemKind::ExternCrate) {
            return None;
        }
        self.add(name, range, signature, is_public, &inactive_condition(db, def)?);
        Some(())
    }

    fn add_nested(&mut self) {
        let db = self.context.db;
        for def in nested_defs(db, self.owner).into_iter().filter(|def| def_info(db, *def).kind == DefKind::Inactive) {
            self.add_item(def_info(db, def).name, def);
        }
    }

    /// A struct's fields, or an enum's variants.
    fn add_parts(&mut self) {
        let db = self.context.db;
        let is_enum = def_info(db, self.owner).kind == DefKind::Enum;
        for (node, condition) in &resolved_body(db, self.owner).code.inactive {
            let Some(span) = node_span(db, self.owner, *node) else { continue };
            let signature = one_line(&without_attributes(&text(db, span)));
            let tokens = lex(&signature, Edition::E2021).tokens;
            let name = match &tokens[read_visibility(&tokens).1..] {
                // An enum's inactive parts include the fields of its active variants.
                [name, ..] if is_enum => {
                    name.ident().filter(|name| inactive_entries(db, self.owner).iter().any(|it| it.0 == *name))
                }
                [name, colon, ..] if colon.is_punct(b':') && !colon.is_joint() => name.ident(),
                _ => None,
            };
            if let Some((name, written)) = name.zip(written(db, span)) {
                self.add(name, written.range, signature, is_enum || is_public(&tokens), condition);
            }
        }
    }

    /// Those of a `#[cfg_attr(feature = "serde", derive(Serialize))]`.
    fn add_derives(&mut self) -> Option<()> {
        let db = self.context.db;
        let (header, range) = (item_of(db, self.owner)?.header(db), home_of(db, self.owner)?);
        for attribute in each_attribute(header).filter_map(meta_of).filter(|meta| meta.name() == sym::CFG_ATTR) {
            let mut parts = split_commas(attribute.arguments());
            let condition = stringify(parts.next()?);
            let paths = parts.map(Meta::of).filter(Meta::is_derive).flat_map(|derive| split_commas(derive.arguments()));
            for (path, of_trait) in paths.filter_map(|path| Some((path, path.last()?.ident()?))) {
                // The one method of most traits that are derived has the trait's name, as `clone` has.
                let name = self.only.filter(|only| only.as_str().eq_ignore_ascii_case(of_trait.as_str()));
                self.add(name.unwrap_or(of_trait), range, format!("#[derive({})]", stringify(path)), true, &condition);
            }
        }
        Some(())
    }

    /// No table has an inactive impl, nor any item of an inactive file, so the files that name the type are read.
    fn add_impls(&mut self) {
        let (db, krate) = (self.context.db, &self.context.db.graph()[self.owner.krate]);
        let words = [Some(def_info(db, self.owner).name), self.only];
        let mut paths: Vec<PathBuf> = crate_files(db, krate.id).iter().map(|(path, _)| path.clone()).collect();
        let beside = krate.root_file.parent().into_iter().flat_map(|folder| files_below(folder, DEPTH_LIMIT));
        paths.extend(
            beside.filter(|it| it.extension() == Some("rs".as_ref()) && inactive_file(db, krate.id, it).is_some()),
        );
        for file in distinct_by(paths, PathBuf::clone).iter().map(|path| db.file(path)) {
            if words.iter().flatten().all(|word| has_any_word(source_text(db, ParseSource::File(file)), &[*word])) {
                self.add_impls_among(file, WrittenItem::all_in(db, file, krate.edition), 0);
            }
        }
    }

    fn add_impls_among(&mut self, file: SourceFile, items: Vec<WrittenItem<'_>>, depth: usize) {
        let type_name = def_info(self.context.db, self.owner).name;
        let has_namesake = items.iter().any(|item| item.name().is_some_and(|name| name.symbol() == type_name));
        for item in items {
            match (item.kind, &item.segments()[..]) {
                (ItemKind::Module | ItemKind::MacroCall, _) if depth < DEPTH_LIMIT => {
                    self.add_impls_among(file, item.members().collect(), depth + 1);
                }
                (ItemKind::Impl, [ty, ..])
                    if *ty != type_name.as_str() || !self.is_for_owner(file, item, has_namesake) => {}
                (ItemKind::Impl, [_, of_trait]) if self.only.is_none() => {
                    self.add_written(file, item, Symbol::new(of_trait), true)
                }
                (ItemKind::Impl, segments) => self.add_members(file, item, segments.len() > 1, depth),
                _ => {}
            }
        }
    }

    fn add_members(&mut self, file: SourceFile, holder: WrittenItem<'_>, is_of_trait: bool, depth: usize) {
        for member in holder.members() {
            match member.name() {
                Some(name) => self.add_written(file, member, name.symbol(), is_of_trait),
                None if depth < DEPTH_LIMIT => self.add_members(file, member, is_of_trait, depth + 1),
                None => {}
            }
        }
    }

    fn add_written(&mut self, file: SourceFile, item: WrittenItem<'_>, name: Symbol, is_of_trait: bool) {
        let (db, krate, start) = (self.context.db, self.owner.krate, item.anchor());
        if !self.wants(name) {
            return;
        }
        let condition = match &locate(db, krate, file, start)[..] {
            [] => inactive_file(db, krate, file.path(db)),
            places => places.iter().find_map(|place| condition_at(db, *place)),
        };
        if let Some((condition, (first, last))) = condition.zip(item.head().first().zip(item.head().last())) {
            let head = excerpt(Lines::of(db, file).text, item.base + first.start..item.base + last.end());
            let is_public = is_public(item.head()) || is_of_trait;
            self.add(name, FileRange { file, start, end: start }, one_line(&head), is_public, &condition);
        }
    }

    /// Whether the type's name does not mean another type there. In an inactive file only a declaration can show that.
    fn is_for_owner(&self, file: SourceFile, item: WrittenItem<'_>, has_namesake: bool) -> bool {
        let db = self.context.db;
        let Some(place) = locate(db, self.owner.krate, file, item.anchor()).pop() else { return !has_namesake };
        match lookup_lexical(db, module_of(db, place.def), def_info(db, self.owner).name, Namespace::Type) {
            Lookup::Found(binding) => binding.meaning.def() == Some(self.owner),
            _ => !has_namesake,
        }
    }
}

/// `head` is a declaration without its attributes.
fn is_public(head: &[Token]) -> bool {
    read_visibility(head).1 == 1
}
