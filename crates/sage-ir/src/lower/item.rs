//! The item itself: its attributes, its name and its shape.

use sage_syntax::{Entry, Node, Symbol, SyntaxKind, Token, string_value, sym};

use super::pat::is_pat;
use super::ty::is_type;
use super::{Lowering, children_of, is_item};
use crate::attribute::{Attributes, split_attributes};
use crate::code::*;
use crate::diagnostic::{Fault, SyntaxError};
use crate::host::MacroKind;
use crate::id::{CallKey, Counter};
use crate::item::{ItemKind, Scanned, import_leaves, read_visibility, scan, variant_key};
use crate::tokens::{span_of, visible};

impl Lowering<'_> {
    pub(super) fn item(&mut self, kind: ItemKind, tokens: &[Token]) {
        let Some(scanned) = scan(tokens).next() else { return };
        self.code.name = scanned.name.map(|index| self.token_name(&tokens[index]));
        self.code.head = self.at(span_of(head_tokens(&scanned)));
        for call in Attributes::of(tokens, self.cfg).calls() {
            self.record_call(call.key, call.kind, call.meta.path, span_of(call.meta.tokens));
        }
        match kind {
            ItemKind::Error => {
                let error = SyntaxError::ExpectedItem { code: super::as_item(tokens, Entry::Items) };
                self.give_up(Fault::error(error), self.code.head);
            }
            ItemKind::MacroCall => {
                let path = &tokens[scanned.keyword..scanned.body.saturating_sub(1).max(scanned.keyword)];
                let end = scanned.body + scanned.body().first().map_or(0, Token::tree_len);
                self.record_call(CallKey::OWN, MacroKind::Bang, path, span_of(&tokens[scanned.head..end]));
            }
            ItemKind::MacroRules | ItemKind::MacroItem => {}
            ItemKind::Use | ItemKind::ExternCrate => {
                self.parse(tokens, Entry::Items);
                self.code.shape = self.imports(&visible(&tokens[scanned.keyword..]));
            }
            _ => {
                // The parser does not know `const trait`, and nothing here depends on that `const`.
                let const_trait = (scanned.head..scanned.keyword)
                    .find(|&at| matches!(kind, ItemKind::Trait | ItemKind::Impl) && tokens[at].is_word(sym::CONST));
                let without = const_trait.map(|at| [&tokens[..at], &tokens[at + 1..]].concat());
                let tree = self.parse(without.as_deref().unwrap_or(tokens), Entry::Items);
                if let Some(node) = tree.root().children().find(|node| is_item(node.kind())) {
                    self.code.generics = self.generics(node);
                    self.code.shape = self.shape(node);
                }
            }
        }
    }

    fn shape(&mut self, node: Node<'_>) -> Shape {
        self.note_implicit_abi(node);
        match node.kind() {
            SyntaxKind::FN => Shape::Function(self.function(node)),
            SyntaxKind::STRUCT | SyntaxKind::UNION => Shape::Struct(self.fields(node)),
            SyntaxKind::ENUM => Shape::Enum(self.variants(node)),
            SyntaxKind::CONST | SyntaxKind::STATIC => {
                self.note_visibility_of_unnamed(node);
                Shape::Constant { ty: self.optional_type(node), value: self.optional_expr(node) }
            }
            SyntaxKind::TYPE_ALIAS => Shape::TypeAlias { bounds: self.bounds_of(node), ty: self.optional_type(node) },
            SyntaxKind::TRAIT => Shape::Trait { supertraits: self.bounds_of(node) },
            SyntaxKind::IMPL => {
                let mut types = node.children().filter(|child| is_type(child.kind()));
                let trait_path = node.has(SyntaxKind::FOR_KW).then(|| self.type_as_path(types.next()?)).flatten();
                let self_type = self.type_or_error(types.next(), node);
                Shape::Impl { trait_path, self_type, is_negative: node.has(SyntaxKind::BANG) }
            }
            _ => Shape::Other,
        }
    }

    fn function(&mut self, node: Node<'_>) -> Function {
        let list = node.child(SyntaxKind::PARAM_LIST);
        let receiver = children_of(list, SyntaxKind::SELF_PARAM).next().filter(|receiver| self.is_active(*receiver));
        let mut parameters: Vec<Parameter> = receiver.map(|receiver| self.receiver(receiver)).into_iter().collect();
        let (mut is_variadic, mut rest) = (false, None);
        for parameter in children_of(list, SyntaxKind::PARAM) {
            if parameter.has(SyntaxKind::DOT3) {
                is_variadic = true;
                rest = parameter.children().find(|child| is_pat(child.kind())).map(|pattern| self.pat(pattern));
            } else if self.is_active(parameter) {
                let span = self.span(parameter);
                let pattern = match parameter.children().find(|child| is_pat(child.kind())) {
                    Some(pattern) => self.pat(pattern),
                    None => self.code.pats.push(Pat { kind: PatKind::Wildcard, span }),
                };
                parameters.push(Parameter { pattern, ty: self.required_type(parameter), span });
            }
        }
        Function {
            parameters,
            has_self: receiver.is_some(),
            output: self.return_type(node),
            is_async: node.has(SyntaxKind::ASYNC_KW),
            is_const: node.has(SyntaxKind::CONST_KW),
            is_variadic,
            rest,
            abi: abi(node),
            body: node.child(SyntaxKind::BLOCK_EXPR).filter(|body| !is_stand_in(*body)).map(|body| self.expr(body)),
        }
    }

    fn receiver(&mut self, node: Node<'_>) -> Parameter {
        let span = self.span(node);
        let name = self.child_name(node, SyntaxKind::NAME).unwrap_or_else(|| self.implied_name("self", span));
        let (by_reference, mutable) = (node.has(SyntaxKind::AMP), node.has(SyntaxKind::MUT_KW));
        let ty = self.optional_type(node).unwrap_or_else(|| {
            let inner = self.code.types.push(Type { kind: TypeKind::ImplicitSelf, span: name.span });
            let kind = TypeKind::Reference { lifetime: self.child_name(node, SyntaxKind::LIFETIME), mutable, inner };
            if by_reference { self.code.types.push(Type { kind, span }) } else { inner }
        });
        let kind = PatKind::Ident { name, by_reference: false, mutable: mutable && !by_reference, subpattern: None };
        Parameter { pattern: self.code.pats.push(Pat { kind, span: name.span }), ty, span }
    }

    fn fields(&mut self, owner: Node<'_>) -> Fields {
        let (style, written) =
            match (owner.child(SyntaxKind::RECORD_FIELD_LIST), owner.child(SyntaxKind::TUPLE_FIELD_LIST)) {
                (Some(list), _) => (FieldStyle::Record, children_of(Some(list), SyntaxKind::RECORD_FIELD)),
                (_, Some(list)) => (FieldStyle::Tuple, children_of(Some(list), SyntaxKind::TUPLE_FIELD)),
                _ => return Fields { style: FieldStyle::Unit, list: Vec::new() },
            };
        let mut list = Vec::new();
        for field in written {
            if self.is_active(field) {
                let ty = self.required_type(field);
                let position = || self.implied_name(&list.len().to_string(), self.code[ty].span);
                let name = self.child_name(field, SyntaxKind::NAME).unwrap_or_else(position);
                let visibility =
                    field.child(SyntaxKind::VISIBILITY).map(|node| read_visibility(&visible(node.tokens())).0);
                list.push(Field { name, visibility: visibility.unwrap_or_default(), ty, span: self.span(field) });
            }
        }
        Fields { style, list }
    }

    fn variants(&mut self, node: Node<'_>) -> Vec<Variant> {
        let (mut variants, mut counter) = (Vec::new(), Counter::default());
        for variant in children_of(node.child(SyntaxKind::VARIANT_LIST), SyntaxKind::VARIANT) {
            let Some(name) = self.child_name(variant, SyntaxKind::NAME) else { continue };
            let key = variant_key(name.symbol, &mut counter);
            if self.is_active(variant) {
                let (fields, discriminant) = (self.fields(variant), self.const_argument(variant));
                variants.push(Variant { key, name, fields, discriminant, span: self.span(variant) });
            }
        }
        variants
    }

    fn imports(&mut self, tokens: &[Token]) -> Shape {
        let import = |leaf: crate::item::ImportLeaf<'_>| {
            let span = self.at(span_of(leaf.tokens));
            let path = self.simple_path(leaf.anchor, leaf.segments.iter().copied(), span);
            Import { path, alias: leaf.alias.map(|alias| self.token_name(alias)), is_glob: leaf.is_glob, span }
        };
        Shape::Imports(import_leaves(tokens).into_iter().map(import).collect())
    }
}

/// The signature without its attributes, fields, where-clause and semicolon.
fn head_tokens<'t>(scanned: &Scanned<'t>) -> &'t [Token] {
    let signature = split_attributes(scanned.header(), false).1;
    let has_fields = matches!(scanned.kind, ItemKind::Struct | ItemKind::Enum | ItemKind::Union);
    let name = scanned.name.map_or(0, |name| name - scanned.head);
    let end = sage_syntax::trees(signature).find(|&(index, tree)| {
        index > name && (tree[0].is_word(sym::WHERE) || tree[0].is_punct(b';') || has_fields && tree.len() > 1)
    });
    let head = &signature[..end.map_or(signature.len(), |(index, _)| index)];
    if head.is_empty() { scanned.tokens } else { head }
}

/// Whether these are the braces that were put in for a body left out.
fn is_stand_in(body: Node<'_>) -> bool {
    matches!(body.tokens(), [_, close] if close.spacing == sage_syntax::Spacing::Missing)
}

pub(super) fn abi(owner: Node<'_>) -> Option<Symbol> {
    let abi = owner.child(SyntaxKind::ABI)?;
    let name = abi.tokens().iter().find_map(string_value).unwrap_or_else(|| "C".to_owned());
    (name != "Rust").then(|| Symbol::new(&name))
}
