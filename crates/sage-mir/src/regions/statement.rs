//! The constraints of each statement.

use sage_ir::code::Shape;
use sage_ir::id::DefId;
use sage_types::{Head, Ty, fields_with_lifetimes, type_with_lifetimes};

use super::opaque::Member;
use super::types::{Slot, Slots, Substitution, Type};
use super::universal::Header;
use super::{Category, Cause, Prover, RegionId, Requirements, Subject};
use crate::graph::*;
use crate::loans::Loan;

pub(super) struct Typed<'a> {
    pub locals: Vec<Type<'a>>,
    pub loans: Vec<Loan>,
    pub members: Vec<Member>,
}

struct Statements<'s, 'a, 'db> {
    prover: &'s mut Prover<'a, 'db>,
    body: &'s Body,
    requirements: &'s Requirements,
    locals: Vec<Type<'a>>,
    places: Vec<Option<Type<'a>>>,
    loans: Vec<Loan>,
}

pub(super) fn relate_all<'a>(
    prover: &mut Prover<'a, '_>,
    body: &Body,
    header: Header<'a>,
    requirements: &Requirements,
) -> Typed<'a> {
    let db = prover.context.db;
    let local_type = |local: &Local| match local.kind {
        LocalKind::Return if let Some(output) = header.output => output,
        LocalKind::Capture(index) if let Some(&ty) = header.captures.get(index) => ty,
        LocalKind::Static(def) => {
            prover.instantiate(*type_with_lifetimes(db, def), Substitution { types: Some(&[]), regions: &[] })
        }
        LocalKind::Outer(_) => prover.fresh(Ty::UNIT),
        _ => prover.fresh(local.ty),
    };
    let mut locals: Vec<Type<'a>> = body.locals.iter().map(local_type).collect();
    body.parameters.iter().zip(&header.inputs).for_each(|(parameter, &ty)| locals[parameter.index()] = ty);
    let places = vec![None; body.places.count()];
    let mut statements = Statements { prover, body, requirements, locals, places, loans: Vec::new() };
    for (point, statement) in body.points() {
        statements.prover.cause = Cause::new(statement.span, Category::Plain);
        statements.statement(point, statement);
    }
    let Statements { locals, loans, .. } = statements;
    let output = body.places.of_local(LocalId::RETURN);
    let returned =
        body.statements.iter().find(|it| matches!(it.kind, StatementKind::Assign(place, _) if place == output));
    // An `async fn` returns its whole body.
    let is_async = matches!(&prover.context.code.shape, Shape::Function(function) if function.is_async);
    let span = returned.filter(|_| !is_async).map_or(body.local(LocalId::RETURN).span, |statement| statement.span);
    prover.cause = Cause::new(span, Category::Predicate);
    Typed { locals, loans, members: prover.require_of_hidden(&header.hidden) }
}

impl<'a> Statements<'_, 'a, '_> {
    fn statement(&mut self, point: Point, statement: &Statement) {
        match &statement.kind {
            StatementKind::Assign(place, value) => {
                let target = self.place(*place);
                let cause = Cause::new(statement.span, self.category(*place, statement));
                if let Some(ty) = self.value(point, value, target) {
                    self.prover.because(cause, |prover| prover.subtype(ty, target));
                }
            }
            StatementKind::Ascribe(place, variance, ascription) => {
                let actual = self.place(*place);
                self.prover.cause.category = Category::Annotation;
                match &**ascription {
                    Ascription::Written(written) => self.prover.relate_written(actual, *written, *variance),
                    Ascription::Path(path) => {
                        path.owner.into_iter().for_each(|it| self.prover.relate_written(actual, it, *variance))
                    }
                    Ascription::Place(other) => {
                        let other = self.place(*other);
                        self.prover.relate(actual, other, *variance);
                    }
                }
            }
            _ => {}
        }
    }

    /// Of an assignment to the place.
    fn category(&self, place: PlaceId, statement: &Statement) -> Category {
        match self.body.root(place).kind {
            LocalKind::Return if self.body.kind == BodyKind::Constant => Category::Constant,
            LocalKind::Return if statement.origin == Origin::AsyncBody => Category::ImpliedReturn,
            LocalKind::Return => Category::Return,
            _ if statement.origin == Origin::Sugar => Category::Plain,
            LocalKind::Variable(_) => Category::Assignment,
            _ if self.body.places.is_local(place) && statement.origin != Origin::Assignment => Category::Plain,
            _ => Category::Assignment,
        }
    }

    fn place(&mut self, place: PlaceId) -> Type<'a> {
        let Some((base, projection)) = self.body.places.step(place) else {
            return self.locals[self.body.places.local(place).index()];
        };
        if let Some(known) =
            self.places[place.index()].or_else(|| self.prover.plain.get(&self.body.places.ty(place)).copied())
        {
            return known;
        }
        let base = self.place(base);
        let ty = match projection {
            Projection::Field { owner: Some(owner), index } => self.field(base, owner, index),
            Projection::Field { owner: None, index } => base.argument(index as usize),
            Projection::Deref | Projection::Index | Projection::Element { .. } => base.first(),
            Projection::Subslice { .. } => {
                let erased = self.body.places.ty(place);
                let length = erased.arguments().get(1).map(|&length| self.prover.fresh(length));
                self.prover.make(erased.head(), &[base.first()].into_iter().chain(length).collect::<Vec<_>>(), &[])
            }
        };
        self.places[place.index()] = Some(ty);
        ty
    }

    fn field(&mut self, ty: Type<'a>, owner: DefId, index: u32) -> Type<'a> {
        let declared = fields_with_lifetimes(self.prover.context.db, owner).list.get(index as usize);
        self.prover.instantiate(declared.map_or(Ty::UNKNOWN, |field| field.ty), ty.substitution())
    }

    /// None for a literal.
    fn operand(&mut self, operand: &Operand) -> Option<Type<'a>> {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => Some(self.place(*place)),
            Operand::Literal(_) => None,
            Operand::Item(item) => Some(self.prover.item(item)),
        }
    }

    fn pass(&mut self, operand: &Operand, target: Type<'a>) {
        if let Some(ty) = self.operand(operand) {
            self.prover.subtype(ty, target);
        }
    }

    /// The type of a value that goes into a place of the type `target`. None if nothing flows there.
    fn value(&mut self, point: Point, value: &Rvalue, target: Type<'a>) -> Option<Type<'a>> {
        match value {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Borrow(kind, place) => Some(self.borrow(point, *kind, *place)),
            Rvalue::Address { place, .. } => {
                let pointee = self.place(*place);
                Some(self.prover.make(target.head(), &[pointee], &[]))
            }
            Rvalue::Aggregate(aggregate, operands) => {
                let ty = self.prover.fresh(target.erased);
                self.aggregate(aggregate, operands, ty);
                Some(ty)
            }
            Rvalue::Compute(_, operands) => {
                operands.iter().for_each(|operand| _ = self.operand(operand));
                None
            }
            Rvalue::Unsize(operand) | Rvalue::Reify(operand) => {
                let (source, ty) = (self.operand(operand)?, self.prover.fresh(target.erased));
                let is_object =
                    matches!(ty.head(), Head::Adt(_)) && ty.arguments.iter().any(|it| it.head() == Head::Dyn);
                self.prover.cause.category = if is_object { Category::Object } else { Category::Usage };
                if let Rvalue::Unsize(_) = value {
                    self.prover.unsize(source, ty);
                } else {
                    self.prover.reify(source, ty);
                }
                Some(ty)
            }
            Rvalue::Call(operands) => self.call(operands, self.body.at(point).origin),
            Rvalue::Output(future) => {
                let future = self.operand(future)?.first();
                Some(self.prover.output_of(future))
            }
        }
    }

    fn borrow(&mut self, point: Point, kind: BorrowKind, place: PlaceId) -> Type<'a> {
        let (body, referent, region) = (self.body, self.place(place), self.prover.new_region());
        let is_capture = body.capture_of(place).is_some_and(|capture| capture.inner == place);
        let cause =
            Cause { category: if is_capture { Category::Capture } else { Category::Plain }, ..self.prover.cause };
        // What is reborrowed stays borrowed, back to the first pointer that could have been copied.
        for (pointer, _) in body.places.steps_back(place).filter(|(_, step)| *step == Projection::Deref) {
            if let Some(longer) = self.place(pointer).region().filter(|_| body.places.ty(pointer).is_reference()) {
                self.prover.because(cause, |prover| prover.outlive(longer, region));
            }
            if matches!(body.places.ty(pointer).head(), Head::Reference { mutable: false } | Head::Pointer { .. }) {
                break;
            }
        }
        let can_end = !matches!(body.root(place).kind, LocalKind::Static(_) | LocalKind::Promoted | LocalKind::Operand);
        if can_end && !body.is_behind_shared_pointer(place) {
            self.loans.push(Loan { point, kind, place, region });
        }
        self.prover.reference(region, kind.is_mutable(), referent)
    }

    fn aggregate(&mut self, aggregate: &Aggregate, operands: &[Operand], ty: Type<'a>) {
        for (position, operand) in operands.iter().enumerate() {
            let target = match aggregate {
                Aggregate::Tuple => ty.argument(position),
                Aggregate::Array | Aggregate::Range => ty.first(),
                Aggregate::Record { owner, fields, .. } => {
                    let (field, whole) = (self.field(ty, *owner, fields[position]), self.prover.cause);
                    if let Operand::Move(place) = *operand
                        && self.body.places.is_local(place)
                    {
                        self.prover.cause = Cause::new(self.body.root(place).span, Category::Usage);
                    }
                    self.pass(operand, field);
                    self.prover.cause = whole;
                    continue;
                }
                Aggregate::Closure(_) => ty.captures().get(position).copied().unwrap_or(ty),
                Aggregate::Format => {
                    if let (Some(argument), Some(shorter)) = (self.operand(operand), ty.region()) {
                        argument.for_each_region(&mut |longer| self.prover.outlive(longer, shorter));
                    }
                    continue;
                }
            };
            self.pass(operand, target);
        }
        match aggregate {
            Aggregate::Record { owner, annotation, .. } => {
                if let Some(written) = annotation.as_ref().and_then(|annotation| annotation.owner) {
                    self.prover.cause.category = Category::GenericArgument;
                    self.prover.relate_written(ty, written, sage_types::Variance::Invariant);
                }
                self.prover.cause.category = Category::Predicate;
                self.prover.require_bounds(*owner, ty);
                ty.arguments.iter().for_each(|&argument| self.prover.well_formed(argument));
            }
            Aggregate::Closure(id) => self.apply(self.requirements.get(id).map_or(&[], Vec::as_slice), ty),
            _ => {}
        }
    }

    /// Takes over what a closure of the type `ty` needs.
    fn apply(&mut self, requirements: &[super::Requirement], ty: Type<'a>) {
        if requirements.is_empty() {
            return;
        }
        let mut regions: Vec<RegionId> = (0..=self.prover.lifetimes.len()).map(RegionId::new).collect();
        ty.for_each_region(&mut |region| {
            if region != RegionId::STATIC {
                regions.push(region);
            }
        });
        let slots: Slots = regions.into_iter().map(Slot::Free).collect();
        let own = |region: RegionId| slots.get(region.index())?.free();
        for requirement in requirements {
            let cause = Cause { is_from_closure: true, ..requirement.cause };
            let Some(shorter) = own(requirement.shorter) else { continue };
            self.prover.because(cause, |prover| match requirement.longer {
                Subject::Region(longer) => own(longer).into_iter().for_each(|longer| prover.outlive(longer, shorter)),
                Subject::Type(ty) => {
                    let ty = prover.instantiate(ty, Substitution { types: None, regions: &slots });
                    prover.type_outlives(ty, shorter);
                }
            });
        }
    }

    fn call(&mut self, operands: &[Operand], origin: Origin) -> Option<Type<'a>> {
        let (callee, arguments) = operands.split_first()?;
        let callee = self.operand(callee)?;
        let Some(mut parts) = self.prover.checked_signature(callee) else {
            self.prover.note_doubt();
            return None;
        };
        let output = parts.pop();
        self.prover.cause.category = if origin == Origin::Sugar { Category::Plain } else { Category::Argument };
        arguments.iter().zip(&parts).for_each(|(argument, &input)| self.pass(argument, input));
        output.map(|output| self.lent_future(callee, &parts, output))
    }

    /// The future of each call of an async closure holds the arguments and the captures. Any other output stays as it is.
    fn lent_future(&mut self, callee: Type<'a>, inputs: &[Type<'a>], output: Type<'a>) -> Type<'a> {
        let closure = if callee.erased.is_reference() { callee.first() } else { callee };
        let (Head::Closure(id), Some(loan)) = (closure.head(), output.captures().first()) else { return output };
        if output.head() != Head::Future(id) {
            return output;
        }
        let loan = self.prover.fresh(loan.erased);
        let Some(region) = loan.region() else { return output };
        // Through a shared reference it reaches past the closure. All else it borrows from the closure itself.
        let is_lending = closure.captures().iter().any(|it| it.head() != Head::Reference { mutable: false });
        let mut longer = Vec::from_iter(callee.region().filter(|_| is_lending && callee.erased.is_reference()));
        // From a reference that it has moved, it may borrow only what a further reference leads to.
        let is_move = self.prover.context.async_closure(id).is_some_and(|closure| closure.is_move);
        let captures = if is_move && !is_lending { &[] } else { closure.captures() };
        inputs.iter().chain(captures).for_each(|held| held.for_each_region(&mut |it| longer.push(it)));
        longer.into_iter().for_each(|longer| self.prover.outlive(longer, region));
        let captures = self.prover.make(Head::Tuple, &[loan], &[]);
        self.prover.make(output.head(), &[output.first(), output.argument(1), captures], &[])
    }
}
