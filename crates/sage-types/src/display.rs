//! Types and signatures as a person would write them: short names, no default arguments, `'_` for an erased lifetime.

use std::fmt::Write;

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, generic_names};
use sage_syntax::{Symbol, sym};

use crate::instance::{Instance, solver_in};
use crate::item::{
    defaults, generics, is_static_trait, lang_name, lifetime_count, predicates, signature_with_lifetimes,
};
use crate::region::{BoundSet, Region};
use crate::solve::Solver;
use crate::ty::{Flags, FunctionHeader, Head, Ty, VariableKind};

/// Past this many bytes, and this many levels, the rest of a type is `…`.
const LENGTH_LIMIT: usize = 2000;
const DEPTH_LIMIT: u32 = 24;

/// `context` is the item in whose code the type occurs. A predicate is written as in a where-clause.
pub fn display(db: &dyn Db, context: DefId, ty: Ty) -> String {
    let mut printer = Printer::new(db, context);
    printer.ty(ty);
    printer.text
}

/// The trait of a predicate, with its arguments: `From<u8>`.
pub fn display_trait(db: &dyn Db, context: DefId, predicate: Ty) -> String {
    let mut printer = Printer::new(db, context);
    printer.bound(predicate, &[]);
    printer.text
}

/// A function's or a constructor's signature with its generic arguments filled in: `fn push(&mut self, value: u8)`.
pub fn display_signature(db: &dyn Db, context: DefId, instance: Instance) -> String {
    let (signature, mut solver) = (signature_with_lifetimes(db, instance.def), solver_in(db, context));
    let mut filled = |template: Ty| {
        let ty = template.substitute(instance.arguments());
        normalised_where_needed(&mut solver, ty)
    };
    let mut printer = Printer { lifetimes_of: instance.def, ..Printer::new(db, context) };
    printer.put(if signature.is_async { "async " } else { "" });
    printer.header(signature.header);
    printer.put(" ");
    printer.put(def_info(db, instance.def).name.as_str());
    printer.put("(");
    for (position, (&input, name)) in signature.inputs.iter().zip(&signature.names).enumerate() {
        printer.put(if position > 0 { ", " } else { "" });
        match receiver_shorthand(db, instance.def, input.erased()).filter(|_| position == 0 && signature.has_self) {
            Some(Receiver::Value) => printer.put("self"),
            Some(Receiver::Reference) => {
                printer.reference(input);
                printer.put("self");
            }
            None => {
                if def_info(db, instance.def).kind == DefKind::Function {
                    _ = write!(printer.text, "{name}: ");
                }
                printer.ty(filled(input));
            }
        }
    }
    printer.put(if signature.header.is_variadic { ", ...)" } else { ")" });
    let future = signature.opaques.last().filter(|_| signature.is_async);
    let awaited = future.and_then(|future| future.bounds.iter().find(|bound| bound.head() == Head::Equals));
    printer.output(filled(awaited.map_or(signature.output, |bound| bound.argument(1))));
    printer.text
}

/// The name of each lifetime parameter of an item, its parent's first. One that a header leaves out has none.
pub fn lifetime_names(db: &dyn Db, def: DefId) -> Vec<Option<Symbol>> {
    let own = generics(db, def);
    let mut names = own.parent.map(|parent| lifetime_names(db, parent)).unwrap_or_default();
    if own.lifetimes > 0 {
        names.extend(generic_names(db, def).iter().take(own.lifetimes as usize).map(|it| Some(it.name)));
    }
    names.resize(*lifetime_count(db, def), None);
    names
}

/// Only the associated types in it lose their lifetimes. One that cannot be normalised stays.
fn normalised_where_needed(solver: &mut Solver<'_>, ty: Ty) -> Ty {
    match ty.head() {
        _ if !ty.has(Flags::ALIAS) => ty,
        Head::Equals => ty.first().equals(normalised_where_needed(solver, ty.argument(1))),
        _ if ty.is_alias() => Some(solver.normalise_fully(ty.erased())).filter(|it| !it.has_unknown()).unwrap_or(ty),
        _ => ty.map(|part| normalised_where_needed(solver, part)),
    }
}

/// A `self` that is written without a type.
enum Receiver {
    Value,
    Reference,
}

fn receiver_shorthand(db: &dyn Db, method: DefId, input: Ty) -> Option<Receiver> {
    let method = generics(db, method);
    let owner = method.parent?;
    let self_type = if method.in_trait { generics(db, owner).own(0) } else { *crate::item::declared_type(db, owner) };
    match input {
        _ if input == self_type => Some(Receiver::Value),
        _ if input.is_reference() && input.first() == self_type => Some(Receiver::Reference),
        _ => None,
    }
}

struct Printer<'a> {
    db: &'a dyn Db,
    context: DefId,
    /// The item whose lifetime parameters the types mention.
    lifetimes_of: DefId,
    /// The bound regions that are written out, since elision would give others.
    named: BoundSet,
    text: String,
    depth: u32,
}

impl<'a> Printer<'a> {
    fn new(db: &'a dyn Db, context: DefId) -> Printer<'a> {
        Printer { db, context, lifetimes_of: context, named: BoundSet::EMPTY, text: String::new(), depth: 0 }
    }

    /// None for one that is left out.
    fn region(&self, region: Option<&Region>) -> Option<String> {
        match *region? {
            Region::Static => Some("'static".to_owned()),
            Region::Parameter(index) => {
                let name = lifetime_names(self.db, self.lifetimes_of).get(usize::from(index)).copied()??;
                Some(name.to_string())
            }
            Region::Bound(bound) if self.named.contains(bound) => Some(format!("'r{}", bound.index())),
            Region::Bound(_) | Region::Erased => None,
        }
    }

    /// Up to the referent.
    fn reference(&mut self, ty: Ty) {
        self.put("&");
        if let Some(name) = self.region(ty.regions().first()) {
            _ = write!(self.text, "{name} ");
        }
        self.put(if ty.head() == (Head::Reference { mutable: true }) { "mut " } else { "" });
    }

    /// Writes `for<…>` before inputs and an output that elision does not describe.
    fn binder(&mut self, inputs: &[Ty], output: Ty) {
        let (mut all, mut uses) = (Ty::tuple(inputs).escaping().without(self.named), 0);
        Ty::tuple(inputs).any(Flags::BOUND_REGION, &mut |part| {
            uses += part.regions().iter().filter(|it| matches!(it, Region::Bound(it) if all.contains(*it))).count();
            false
        });
        all = all.union(output.escaping().without(self.named));
        if uses != all.iter().count() || uses > 1 && !output.escaping().is_empty() {
            self.named = self.named.union(all);
            let names: Vec<String> = all.iter().filter_map(|bound| self.region(Some(&Region::Bound(bound)))).collect();
            _ = write!(self.text, "for<{}> ", names.join(", "));
        }
    }

    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn ty(&mut self, ty: Ty) {
        if self.text.len() > LENGTH_LIMIT || self.depth > DEPTH_LIMIT {
            return self.put("…");
        }
        self.depth += 1;
        match ty.head() {
            Head::Primitive(primitive) => self.put(primitive.name()),
            Head::Never => self.put("!"),
            Head::Adt(def) => self.named(def, ty, 0, &[]),
            Head::Tuple => self.list("(", ty.arguments(), if ty.arguments().len() == 1 { ",)" } else { ")" }),
            Head::Reference { .. } => {
                self.reference(ty);
                self.pointee(ty.first(), ty.regions().first());
            }
            Head::Pointer { mutable } => {
                self.put(if mutable { "*mut " } else { "*const " });
                self.pointee(ty.first(), Some(&Region::Static));
            }
            Head::Slice => self.list("[", ty.arguments(), "]"),
            Head::Array => {
                self.list("[", &[ty.first()], "; ");
                self.list("", &[ty.argument(1)], "]");
            }
            Head::Function(def) => {
                self.put(&display_signature(self.db, self.context, Instance::new(def, ty.arguments())))
            }
            Head::FunctionPointer(header) => {
                let (outer, (output, inputs)) = (self.named, ty.arguments().split_last().unwrap_or((&Ty::UNIT, &[])));
                self.binder(inputs, *output);
                self.header(header);
                self.callable(ty.arguments());
                self.named = outer;
            }
            Head::Closure(_) => {
                self.put("impl Fn");
                self.callable(ty.signature_parts());
            }
            Head::Future(_) => self.list("impl Future<Output = ", &[ty.first()], ">"),
            Head::Dyn => self.object(ty, Some(&Region::Static)),
            Head::Parameter { name: sym::IMPL, .. } => {
                self.bounds("impl ", ty, predicates(self.db, self.context, generics(self.db, self.context)));
            }
            Head::Parameter { name, .. } => self.put(name.as_str()),
            Head::Projection(associated) => self.projection(associated, ty),
            Head::Opaque { function, index, .. } => self.opaque(ty, function, index),
            Head::Integer(value) => _ = write!(self.text, "{value}"),
            Head::Bool(value) => _ = write!(self.text, "{value}"),
            Head::Char(value) => _ = write!(self.text, "{value:?}"),
            Head::Variable(VariableKind::Integer, _) => self.put("{integer}"),
            Head::Variable(VariableKind::Float, _) => self.put("{float}"),
            Head::Variable(..) | Head::Unevaluated(_) => self.put("_"),
            Head::Erased => self.put("Self"),
            Head::Unknown => self.put("{unknown}"),
            Head::Implements(_) => {
                self.list("", &[ty.first()], ": ");
                self.bound(ty, &[]);
            }
            Head::Outlives => {
                let mut names = ty.regions().iter().map(|it| self.region(Some(it)).unwrap_or("'_".to_owned()));
                let (shorter, longer) = (names.next_back().unwrap_or_default(), names.next().unwrap_or_default());
                self.list(&longer, ty.arguments(), &format!(": {shorter}"));
            }
            Head::Equals => {
                self.list("", &[ty.first()], " == ");
                self.ty(ty.argument(1));
            }
        }
        self.depth -= 1;
    }

    fn list(&mut self, open: &str, types: &[Ty], close: &str) {
        self.put(open);
        for (position, &ty) in types.iter().enumerate() {
            self.put(if position > 0 { ", " } else { "" });
            self.ty(ty);
        }
        self.put(close);
    }

    /// `default` is what a `dyn` there outlives if it does not say.
    fn pointee(&mut self, ty: Ty, default: Option<&Region>) {
        if ty.head() != Head::Dyn {
            return self.ty(ty);
        }
        let is_sum = ty.arguments().iter().filter(|it| it.head() != Head::Equals).count() > 1
            || self.object_lifetime(ty, default).is_some();
        self.put(if is_sum { "(" } else { "" });
        self.object(ty, default);
        self.put(if is_sum { ")" } else { "" });
    }

    fn object(&mut self, ty: Ty, default: Option<&Region>) {
        self.bounds("dyn ", ty.first().subject(), ty.arguments());
        if let Some(name) = self.object_lifetime(ty, default) {
            _ = write!(self.text, " + {name}");
        }
    }

    fn object_lifetime(&self, ty: Ty, default: Option<&Region>) -> Option<String> {
        let region = ty.regions().first().filter(|&region| Some(region) != default)?;
        let is_implied = *region == Region::Static && ty.definition().is_some_and(|it| *is_static_trait(self.db, it));
        if is_implied { None } else { self.region(Some(region)) }
    }

    fn header(&mut self, header: FunctionHeader) {
        self.put(if header.is_unsafe { "unsafe " } else { "" });
        if header.abi != sym::EMPTY {
            _ = write!(self.text, "extern \"{}\" ", header.abi);
        }
        self.put("fn");
    }

    fn callable(&mut self, parts: &[Ty]) {
        if let Some((&output, inputs)) = parts.split_last() {
            self.list("(", inputs, ")");
            self.output(output);
        }
    }

    fn output(&mut self, output: Ty) {
        if output != Ty::UNIT {
            self.list(" -> ", &[output], "");
        }
    }

    /// `Name<'_, A, Item = B>`, leaving out the first `skipped` of its own arguments and trailing defaults.
    fn named(&mut self, def: DefId, ty: Ty, skipped: usize, constraints: &[Ty]) {
        let (db, generics, all) = (self.db, generics(self.db, def), ty.arguments());
        self.put(def_info(db, def).name.as_str());
        let own = all.get(generics.parent_count as usize..generics.count()).unwrap_or_default();
        let is_default = |position: usize| {
            generics.parameters.get(position).is_some_and(|parameter| parameter.has_default)
                && defaults(db, def)
                    .get(position)
                    .is_some_and(|default| default.substitute(all).erased() == own[position].erased())
        };
        let end = (skipped..own.len()).rfind(|&position| !is_default(position)).map_or(skipped, |last| last + 1);
        let mut separator = "<";
        for position in 0..generics.lifetimes as usize {
            let inherited = generics.parent.map_or(0, |parent| *lifetime_count(db, parent));
            self.put(std::mem::replace(&mut separator, ", "));
            self.put(&self.region(ty.regions().get(inherited + position)).unwrap_or("'_".to_owned()));
        }
        for &argument in own.get(skipped..end).unwrap_or_default() {
            self.list(std::mem::replace(&mut separator, ", "), &[argument], "");
        }
        for constraint in constraints {
            let Head::Projection(associated) = constraint.first().head() else { continue };
            self.put(std::mem::replace(&mut separator, ", "));
            self.put(def_info(db, associated).name.as_str());
            self.list(" = ", &[constraint.argument(1)], "");
        }
        self.put(if separator == "<" { "" } else { ">" });
    }

    fn projection(&mut self, associated: DefId, ty: Ty) {
        let generics = generics(self.db, associated);
        match (generics.parent, ty.arguments()) {
            (_, [subject, ..]) if matches!(subject.head(), Head::Parameter { name, .. } if name != sym::IMPL) => {
                self.ty(*subject);
            }
            (Some(trait_), [subject, ..]) => {
                self.list("<", &[*subject], " as ");
                self.named(trait_, ty, 1, &[]);
                self.put(">");
            }
            _ => self.put("_"),
        }
        self.put("::");
        self.named(associated, ty, 0, &[]);
    }

    fn opaque(&mut self, ty: Ty, function: DefId, index: u16) {
        let declared = signature_with_lifetimes(self.db, function).opaques.get(index as usize);
        let mut solver = solver_in(self.db, self.context);
        let filled = |bound: &Ty| {
            let bound = bound.with_subject(Ty::UNIT).substitute_all(ty.arguments(), ty.regions());
            normalised_where_needed(&mut solver, bound).with_subject(Ty::UNIT)
        };
        let declared =
            declared.into_iter().flat_map(|opaque| opaque.bounds.iter().filter(|it| it.subject() == opaque.ty));
        let (outlived, bounds): (Vec<Ty>, Vec<Ty>) = declared.map(filled).partition(|it| it.head() == Head::Outlives);
        self.bounds("impl ", Ty::UNIT, &bounds);
        for bound in outlived {
            if let Some(name) = self.region(bound.regions().first()) {
                _ = write!(self.text, " + {name}");
            }
        }
    }

    /// Each trait that is about `subject`, with the constraints that follow it.
    fn bounds(&mut self, keyword: &str, subject: Ty, predicates: &[Ty]) {
        let db = self.db;
        let is_sized = |bound: &Ty| bound.definition().is_some_and(|trait_| lang_name(db, trait_) == "sized");
        let about: Vec<Ty> = predicates.iter().copied().filter(|it| it.subject() == subject && !is_sized(it)).collect();
        self.put(keyword);
        self.put(if about.is_empty() { "Sized" } else { "" });
        for (position, group) in about.chunk_by(|_, next| next.head() == Head::Equals).enumerate() {
            self.put(if position > 0 { " + " } else { "" });
            self.bound(group[0], &group[1..]);
        }
    }

    fn bound(&mut self, bound: Ty, constraints: &[Ty]) {
        let Some(trait_) = bound.definition().filter(|trait_| !trait_.is_root()) else { return self.put("{unknown}") };
        let is_callable =
            matches!(lang_name(self.db, trait_).trim_start_matches("async_"), "fn" | "fn_mut" | "fn_once");
        if is_callable && bound.argument(1).head() == Head::Tuple {
            let (outer, output) = (self.named, constraints.first().map_or(Ty::UNIT, |it| it.argument(1)));
            self.binder(bound.argument(1).arguments(), output);
            self.put(def_info(self.db, trait_).name.as_str());
            self.list("(", bound.argument(1).arguments(), ")");
            self.output(output);
            self.named = outer;
        } else {
            self.named(trait_, bound, 1, constraints);
        }
    }
}
