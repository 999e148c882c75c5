//! Types and paths.

use sage_syntax::{Entry, Node, SyntaxKind, Token};
use smallvec::SmallVec;

use super::item::abi;
use super::{Lowering, children_of, first_token};
use crate::code::*;
use crate::id::CrateId;
use crate::tokens::Anchor;

pub(super) fn is_type(kind: SyntaxKind) -> bool {
    use SyntaxKind::*;
    matches!(
        kind,
        PATH_TYPE
            | REF_TYPE
            | TUPLE_TYPE
            | PAREN_TYPE
            | ARRAY_TYPE
            | SLICE_TYPE
            | PTR_TYPE
            | NEVER_TYPE
            | INFER_TYPE
            | FN_PTR_TYPE
            | FOR_TYPE
            | DYN_TRAIT_TYPE
            | IMPL_TRAIT_TYPE
            | MACRO_TYPE
            | PATTERN_TYPE
    )
}

impl Lowering<'_> {
    pub(super) fn ty(&mut self, node: Node<'_>) -> TypeId {
        let kind = match node.kind() {
            SyntaxKind::PAREN_TYPE | SyntaxKind::PATTERN_TYPE => {
                match self.deeper(node, |this| this.required_type(node)) {
                    Some(inner) => {
                        if node.kind() == SyntaxKind::PAREN_TYPE {
                            self.note(SpellingKind::ParenthesizedType(inner), node.range());
                        }
                        return inner;
                    }
                    None => TypeKind::Error,
                }
            }
            _ => self.deeper(node, |this| this.type_kind(node)).unwrap_or(TypeKind::Error),
        };
        self.code.types.push(Type { kind, span: self.span(node) })
    }

    pub(super) fn optional_type(&mut self, parent: Node<'_>) -> Option<TypeId> {
        parent.children().find(|child| is_type(child.kind())).map(|child| self.ty(child))
    }

    pub(super) fn required_type(&mut self, parent: Node<'_>) -> TypeId {
        self.type_or_error(parent.children().find(|child| is_type(child.kind())), parent)
    }

    pub(super) fn type_or_error(&mut self, node: Option<Node<'_>>, parent: Node<'_>) -> TypeId {
        match node {
            Some(node) => self.ty(node),
            None => self.code.types.push(Type { kind: TypeKind::Error, span: self.gap(parent) }),
        }
    }

    pub(super) fn return_type(&mut self, owner: Node<'_>) -> Option<TypeId> {
        owner.child(SyntaxKind::RET_TYPE).map(|node| self.required_type(node))
    }

    fn type_kind(&mut self, node: Node<'_>) -> TypeKind {
        let mutable = || node.has(SyntaxKind::MUT_KW);
        match node.kind() {
            SyntaxKind::PATH_TYPE => TypeKind::Path(self.child_path(node)),
            SyntaxKind::REF_TYPE => {
                let lifetime = self.child_name(node, SyntaxKind::LIFETIME);
                TypeKind::Reference { lifetime, mutable: mutable(), inner: self.required_type(node) }
            }
            SyntaxKind::PTR_TYPE => TypeKind::Pointer { mutable: mutable(), inner: self.required_type(node) },
            SyntaxKind::TUPLE_TYPE => TypeKind::Tuple(node.children().map(|child| self.ty(child)).collect()),
            SyntaxKind::SLICE_TYPE => TypeKind::Slice(self.required_type(node)),
            SyntaxKind::ARRAY_TYPE => {
                let element = self.required_type(node);
                let length = self.const_argument(node).unwrap_or_else(|| self.expr_or_error(None, node));
                TypeKind::Array { element, length }
            }
            SyntaxKind::NEVER_TYPE => TypeKind::Never,
            SyntaxKind::INFER_TYPE => TypeKind::Infer,
            SyntaxKind::FN_PTR_TYPE => self.function_type(node, Box::default()),
            SyntaxKind::FOR_TYPE => match node.child(SyntaxKind::FN_PTR_TYPE) {
                Some(function) => {
                    let binder = self.binder(node);
                    self.function_type(function, binder)
                }
                None => {
                    self.note_bare_object(node);
                    TypeKind::Dyn(self.trait_bound(node, false).into_iter().collect())
                }
            },
            SyntaxKind::DYN_TRAIT_TYPE => {
                self.note_bare_object(node);
                TypeKind::Dyn(self.bounds_of(node))
            }
            SyntaxKind::IMPL_TRAIT_TYPE => TypeKind::Impl(self.bounds_of(node)),
            SyntaxKind::MACRO_TYPE => match self.macro_in(node, Entry::Type, Self::ty) {
                Some((call, output)) => TypeKind::Macro { call, output },
                None => TypeKind::Error,
            },
            _ => TypeKind::Error,
        }
    }

    fn function_type(&mut self, node: Node<'_>, binder: Box<[Name]>) -> TypeKind {
        let (mut parameters, mut is_variadic) = (Vec::new(), false);
        for parameter in children_of(node.child(SyntaxKind::PARAM_LIST), SyntaxKind::PARAM) {
            if parameter.has(SyntaxKind::DOT3) {
                is_variadic = true;
            } else if self.is_active(parameter) {
                let pattern = parameter.child(SyntaxKind::IDENT_PAT);
                if let Some(name) = pattern.and_then(|pattern| self.child_name(pattern, SyntaxKind::NAME)) {
                    self.note(SpellingKind::ParameterName(name), name.span.range);
                }
                parameters.push(self.required_type(parameter));
            }
        }
        self.note_implicit_abi(node);
        let (output, is_unsafe) = (self.return_type(node), node.has(SyntaxKind::UNSAFE_KW));
        let parameters = parameters.into();
        TypeKind::Function(Box::new(FunctionType {
            binder,
            parameters,
            output,
            is_unsafe,
            is_variadic,
            abi: abi(node),
        }))
    }

    /// The path of a type that stands where a trait is named.
    pub(super) fn type_as_path(&mut self, node: Node<'_>) -> Option<PathId> {
        (node.kind() == SyntaxKind::PATH_TYPE).then(|| self.child_path(node))
    }

    pub(super) fn child_path(&mut self, parent: Node<'_>) -> PathId {
        let mut written = SmallVec::<[Node<'_>; 4]>::new();
        let whole = parent.child(SyntaxKind::PATH);
        for path in std::iter::successors(whole, |path| path.child(SyntaxKind::PATH)) {
            written.extend(path.child(SyntaxKind::PATH_SEGMENT));
        }
        let span = whole.map_or(self.gap(parent), |whole| self.span(whole));
        let mut path = Path { root: PathRoot::Plain, segments: SmallVec::new(), span };
        for (position, segment) in written.into_iter().rev().enumerate() {
            if position == 0
                && segment.has(SyntaxKind::COLON2)
                && first_token(segment).is_some_and(|first| first.is_punct(b':'))
            {
                path.root = PathRoot::Global;
            }
            if let Some(anchor) = segment.child(SyntaxKind::TYPE_ANCHOR) {
                let mut types = anchor.children().filter(|child| is_type(child.kind()));
                let ty = self.type_or_error(types.next(), anchor);
                path.root = PathRoot::Qualified { ty, as_trait: types.next().and_then(|node| self.type_as_path(node)) };
            } else if let Some(token) = segment.child(SyntaxKind::NAME_REF).and_then(first_token) {
                match token.crate_number() {
                    Some(number) => path.root = PathRoot::Crate(CrateId(number)),
                    None => path
                        .segments
                        .push(Segment { name: self.token_name(token), args: self.generic_args(segment).map(Box::new) }),
                }
            }
        }
        self.code.paths.push(path)
    }

    pub(super) fn simple_path<'t>(
        &mut self,
        anchor: Anchor,
        names: impl Iterator<Item = &'t Token>,
        span: NodeSpan,
    ) -> PathId {
        let root = match anchor {
            Anchor::Plain => PathRoot::Plain,
            Anchor::Global => PathRoot::Global,
            Anchor::Crate(krate) => PathRoot::Crate(krate),
        };
        let segments = names.map(|token| Segment { name: self.token_name(token), args: None }).collect();
        self.code.paths.push(Path { root, segments, span })
    }

    pub(super) fn lone_path(&mut self, name: Name) -> PathId {
        let segments = SmallVec::from_buf([Segment { name, args: None }]);
        self.code.paths.push(Path { root: PathRoot::Plain, segments, span: name.span })
    }
}
