//! Generic parameters and arguments, bounds and where-clauses.

use sage_syntax::{Node, SyntaxKind};

use super::expr::is_expr;
use super::ty::is_type;
use super::{Lowering, children_of, first_token};
use crate::attribute::Attributes;
use crate::code::*;

impl Lowering<'_> {
    pub(super) fn generics(&mut self, item: Node<'_>) -> Generics {
        let written = item.child(SyntaxKind::GENERIC_PARAM_LIST).into_iter().flat_map(|list| list.children());
        let parameters = written.filter_map(|parameter| self.generic_parameter(parameter)).collect();
        let clauses = children_of(Some(item), SyntaxKind::WHERE_CLAUSE);
        let written = clauses.flat_map(|clause| children_of(Some(clause), SyntaxKind::WHERE_PRED));
        Generics {
            parameters,
            predicates: written.map(|predicate| self.predicate(predicate)).collect(),
            brackets: item.child(SyntaxKind::GENERIC_PARAM_LIST).map(|list| self.span(list)),
            where_clause: item.child(SyntaxKind::WHERE_CLAUSE).map(|clause| self.span(clause)),
        }
    }

    fn generic_parameter(&mut self, node: Node<'_>) -> Option<GenericParameter> {
        if !self.is_active(node) {
            return None;
        }
        let (name, kind) = match node.kind() {
            SyntaxKind::LIFETIME_PARAM => (SyntaxKind::LIFETIME, GenericParameterKind::Lifetime),
            SyntaxKind::TYPE_PARAM => {
                (SyntaxKind::NAME, GenericParameterKind::Type { default: self.optional_type(node) })
            }
            SyntaxKind::CONST_PARAM => {
                let (ty, default) = (self.required_type(node), self.const_argument(node));
                (SyntaxKind::NAME, GenericParameterKind::Const { ty, default })
            }
            _ => return None,
        };
        let mut attributes = children_of(Some(node), SyntaxKind::ATTR);
        Some(GenericParameter {
            name: self.child_name(node, name)?,
            kind,
            bounds: self.bounds_of(node),
            may_dangle: attributes.any(|attribute| Attributes::of(attribute.tokens(), self.cfg).has("may_dangle")),
            span: self.span(node),
        })
    }

    fn predicate(&mut self, node: Node<'_>) -> Predicate {
        let subject = match self.child_name(node, SyntaxKind::LIFETIME) {
            Some(lifetime) => GenericArg::Lifetime(lifetime),
            None => GenericArg::Type(self.required_type(node)),
        };
        Predicate { binder: self.binder(node), subject, bounds: self.bounds_of(node), span: self.span(node) }
    }

    /// The lifetimes of the `for<…>` directly under the node.
    pub(super) fn binder(&mut self, node: Node<'_>) -> Box<[Name]> {
        let Some(binder) = node.child(SyntaxKind::FOR_BINDER) else { return Box::default() };
        let parameters = children_of(binder.child(SyntaxKind::GENERIC_PARAM_LIST), SyntaxKind::LIFETIME_PARAM);
        let names: Box<[Name]> =
            parameters.filter_map(|parameter| self.child_name(parameter, SyntaxKind::LIFETIME)).collect();
        self.note(SpellingKind::Binder(names.clone()), binder.range());
        names
    }

    pub(super) fn bounds_of(&mut self, owner: Node<'_>) -> Box<[Bound]> {
        let bound = |bound: Node<'_>| match self.child_name(bound, SyntaxKind::LIFETIME) {
            Some(lifetime) => Some(Bound::Lifetime(lifetime)),
            None if let Some(list) = bound.child(SyntaxKind::USE_BOUND_GENERIC_ARGS) => {
                let [lifetimes, parameters] = [SyntaxKind::LIFETIME, SyntaxKind::NAME_REF].map(|kind| {
                    children_of(Some(list), kind).filter_map(first_token).map(|token| self.token_name(token)).collect()
                });
                let is_parenthesized = bound.has(SyntaxKind::L_PAREN);
                Some(Bound::Captures(Box::new(Captures {
                    lifetimes,
                    parameters,
                    is_parenthesized,
                    span: self.span(bound),
                })))
            }
            None => {
                let lowered = self.trait_bound(bound, bound.has(SyntaxKind::QUESTION))?;
                let is_parenthesized = bound.has(SyntaxKind::L_PAREN) || bound.child(SyntaxKind::PAREN_TYPE).is_some();
                if let Bound::Trait { path, .. } = lowered
                    && is_parenthesized
                {
                    self.note(SpellingKind::ParenthesizedBound(path), bound.range());
                }
                Some(lowered)
            }
        };
        children_of(owner.child(SyntaxKind::TYPE_BOUND_LIST), SyntaxKind::TYPE_BOUND).filter_map(bound).collect()
    }

    /// `node` holds the trait as a type, perhaps after a binder.
    pub(super) fn trait_bound(&mut self, node: Node<'_>, relaxed: bool) -> Option<Bound> {
        let written = node.children().find(|child| is_type(child.kind()))?;
        self.deeper(node, |this| match written.kind() {
            SyntaxKind::FOR_TYPE | SyntaxKind::PAREN_TYPE => this.trait_bound(written, relaxed),
            _ => Some(Bound::Trait { binder: this.binder(node), path: this.type_as_path(written)?, relaxed }),
        })?
    }

    pub(super) fn generic_args(&mut self, owner: Node<'_>) -> Option<GenericArgs> {
        if let Some(list) = owner.child(SyntaxKind::PARENTHESIZED_ARG_LIST) {
            return Some(self.parenthesized_args(owner, list));
        }
        let list = owner.child(SyntaxKind::GENERIC_ARG_LIST)?;
        let (mut args, mut constraints) = (Vec::new(), Vec::new());
        for argument in list.children() {
            match argument.kind() {
                SyntaxKind::LIFETIME_ARG => {
                    args.extend(self.child_name(argument, SyntaxKind::LIFETIME).map(GenericArg::Lifetime))
                }
                SyntaxKind::ASSOC_TYPE_ARG => constraints.extend(self.constraint(argument)),
                // A macro's `expr` fragment is taken for a type by the parser.
                SyntaxKind::CONST_ARG | SyntaxKind::TYPE_ARG
                    if argument.children().any(|child| is_expr(child.kind())) =>
                {
                    args.push(GenericArg::Const(self.required_expr(argument)));
                }
                _ => args.push(GenericArg::Type(self.required_type(argument))),
            }
        }
        Some(GenericArgs {
            args: args.into(),
            constraints: constraints.into(),
            parenthesized: false,
            span: self.span(list),
        })
    }

    fn parenthesized_args(&mut self, owner: Node<'_>, list: Node<'_>) -> GenericArgs {
        let (span, end) = (self.span(list), self.gap(list));
        let inputs = children_of(Some(list), SyntaxKind::TYPE_ARG).map(|input| self.required_type(input)).collect();
        let inputs = self.code.types.push(Type { kind: TypeKind::Tuple(inputs), span });
        let output = self.return_type(owner);
        let output =
            output.unwrap_or_else(|| self.code.types.push(Type { kind: TypeKind::Tuple(Box::default()), span: end }));
        let output = Constraint {
            name: self.implied_name("Output", end),
            args: None,
            equals: Some(output),
            bounds: Box::default(),
        };
        GenericArgs {
            args: Box::new([GenericArg::Type(inputs)]),
            constraints: Box::new([output]),
            parenthesized: true,
            span,
        }
    }

    fn constraint(&mut self, node: Node<'_>) -> Option<Constraint> {
        let name = self.child_name(node, SyntaxKind::NAME_REF)?;
        self.deeper(node, |this| Constraint {
            name,
            args: this.generic_args(node),
            equals: this.optional_type(node),
            bounds: this.bounds_of(node),
        })
    }

    /// An array's length, a discriminant, or a const parameter's default.
    pub(super) fn const_argument(&mut self, owner: Node<'_>) -> Option<ExprId> {
        self.optional_expr(owner.child(SyntaxKind::CONST_ARG).unwrap_or(owner))
    }
}
