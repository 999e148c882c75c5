//! What can follow a dot or a `::`, and the fields of a record.

use sage_ir::code::{ExprId, ExprKind, Name, PatId, PatKind, PathId, PathRoot, Shape, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info, is_visible, members, module_entries};
use sage_types::{
    Head, Target, Ty, TypeMember, declared_type, display, display_signature, field_type, fields, generics, infer,
    members_of_type,
};

use super::Offer;
use super::scope::Wanted;
use crate::answer::{Miss, Outcome};
use crate::editor::signature::displayable;
use crate::names::entity::{Entity, Kind, generic};

impl Offer<'_> {
    pub(super) fn after_dot(&mut self, expr: ExprId) -> Outcome<()> {
        let receiver = match &self.resolved.code[expr].kind {
            ExprKind::MethodCall(call) => call.receiver,
            ExprKind::Field { base, .. } => *base,
            _ => return Ok(()),
        };
        let ty = infer(self.context.db, self.place.def).expr(receiver);
        if ty.without_references().is_unknown() {
            return Err(Miss::unknown("the type before the dot is not known"));
        }
        if matches!(ty.head(), Head::Future(_) | Head::Opaque { .. }) {
            self.push("await".to_owned(), None);
        }
        self.members_of(ty, |member| member.follows_dot);
        self.unimported_methods(ty);
        Ok(())
    }

    pub(super) fn segment(&mut self, path: PathId, index: usize) -> Outcome<()> {
        let (db, code) = (self.context.db, &self.resolved.code);
        let is_import = matches!(code.shape, Shape::Imports(_));
        let before = match (index.checked_sub(1), code[path].root) {
            (Some(previous), _) => self.resolved.path(path).segments.get(previous).copied(),
            (None, PathRoot::Qualified { as_trait: Some(path), .. }) => {
                self.resolved.path(path).segments.last().copied()
            }
            (None, PathRoot::Qualified { ty, .. }) => {
                self.associated(infer(db, self.place.def).written_type(ty));
                return Ok(());
            }
            (None, _) => {
                let is_type = code.types.iter().any(|(_, ty)| ty.kind == TypeKind::Path(path));
                let is_value = code.exprs.iter().any(|(_, expr)| expr.kind == ExprKind::Path(path));
                self.in_scope(match () {
                    () if is_import => Wanted::Import,
                    () if is_value => Wanted::Value,
                    () if is_type || code[path].segments.len() > 1 => Wanted::Type,
                    () => Wanted::Anything,
                });
                return Ok(());
            }
        };
        match before {
            Some(Meaning::Def(def) | Meaning::SelfType(def)) => self.inside(def, is_import),
            Some(Meaning::Primitive(primitive)) => self.associated(Ty::primitive(primitive)),
            Some(Meaning::Generic(id)) => {
                let name = generic(db, id).map(|parameter| parameter.name.symbol);
                let is_it = |ty: &Ty| matches!(ty.head(), Head::Parameter { name: own, .. } if Some(own) == name);
                generics(db, id.owner).identity(db).into_iter().filter(is_it).for_each(|ty| self.associated(ty));
            }
            Some(Meaning::Missing | Meaning::Local(_)) => {}
            Some(Meaning::Unknown(reason)) => return Err(Miss::unknown(reason.as_str())),
            None => return Err(Miss::unknown("the type before the `::` is not known")),
        }
        Ok(())
    }

    pub(super) fn record_expression(&mut self, expr: ExprId) {
        if let ExprKind::Record(record) = &self.resolved.code[expr].kind {
            let ty = infer(self.context.db, self.place.def).expr(expr);
            self.unused_fields(ty, record.path, record.fields.iter().map(|field| field.name).collect());
        }
    }

    pub(super) fn record_pattern(&mut self, pattern: PatId) {
        if let PatKind::Record { path, fields, .. } = &self.resolved.code[pattern].kind {
            let ty = infer(self.context.db, self.place.def).pat(pattern);
            self.unused_fields(ty, *path, fields.iter().map(|field| field.name).collect());
        }
    }

    fn unused_fields(&mut self, ty: Ty, path: PathId, used: Vec<Name>) {
        let (db, Head::Adt(adt)) = (self.context.db, ty.head()) else { return };
        let last = self.resolved.code[path].segments.last().map(|segment| segment.name.symbol);
        let variants = if def_info(db, adt).kind == DefKind::Enum { &members(db, adt).list[..] } else { &[] };
        let owner = variants.iter().find(|variant| Some(variant.name) == last).map_or(adt, |variant| variant.def);
        for (index, field) in fields(db, owner).list.iter().enumerate() {
            if is_visible(db, field.visibility, self.module()) && used.iter().all(|name| name.symbol != field.name) {
                let detail = display(db, self.place.def, field_type(db, self.place.def, ty, owner, index));
                self.add(field.name, Entity::Field { owner, name: field.name }, detail);
            }
        }
    }

    fn inside(&mut self, def: DefId, is_import: bool) {
        let db = self.context.db;
        match def_info(db, def).kind {
            DefKind::Module => self.entries(def),
            DefKind::Enum if is_import => self.entries(def),
            _ if is_import => {}
            DefKind::Trait => members(db, def).list.iter().for_each(|member| _ = self.add_def(member.name, member.def)),
            _ => self.associated(*declared_type(db, def)),
        }
    }

    fn entries(&mut self, module: DefId) {
        for (name, _, binding) in module_entries(self.context.db, module).list {
            if let Meaning::Def(def) = binding.meaning
                && is_visible(self.context.db, binding.visibility, self.module())
            {
                self.add_def(name, def);
            }
        }
    }

    fn associated(&mut self, ty: Ty) {
        if let Head::Adt(def) = ty.head()
            && def_info(self.context.db, def).kind == DefKind::Enum
        {
            self.entries(def);
        }
        self.members_of(ty, |member| member.owner.head() == ty.head() && matches!(member.target, Target::Item(_)));
    }

    fn members_of(&mut self, ty: Ty, is_wanted: impl Fn(&TypeMember) -> bool) {
        let (db, body, module) = (self.context.db, self.place.def, self.module());
        let all = members_of_type(db, body, self.scope, ty).list;
        for member in all.iter().filter(|member| is_wanted(member) && is_visible(db, member.visibility, module)) {
            match member.target {
                Target::Field(field) => {
                    let ty = field_type(db, body, member.owner, field.owner, field.index as usize);
                    self.add(field.name, Entity::Field { owner: field.owner, name: field.name }, display(db, body, ty))
                }
                Target::Item(item) if def_info(db, item.def).kind == DefKind::Function => {
                    let detail = display_signature(db, body, displayable(db, item.def, item.arguments()));
                    self.add(member.name, Entity::Def(item.def), detail)
                }
                Target::Item(item) => self.add_def(member.name, item.def),
                Target::TupleField | Target::Missing => self.push(member.name.to_string(), Some(Kind::Field)),
            };
        }
    }
}
