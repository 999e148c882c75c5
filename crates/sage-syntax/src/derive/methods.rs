//! The methods of derived impls.

use super::Trait;
use super::shape::{Field, Shape, ShapeKind, Style, Variant};
use super::writer::Writer;

pub(super) fn write(writer: &mut Writer<'_>, shape: &Shape, derived: Trait) -> Option<()> {
    let mut methods = Methods { writer, shape };
    match derived {
        Trait::Copy => {}
        Trait::Clone => methods.clone_method(),
        Trait::Debug => methods.fmt_method(),
        Trait::Default => methods.default_method()?,
        Trait::Hash => methods.hash_method(),
        Trait::PartialEq => methods.eq_method(),
        Trait::Eq => methods.equality_assertions(),
        Trait::PartialOrd => methods.comparison_method(&PARTIAL_ORDER),
        Trait::Ord => methods.comparison_method(&TOTAL_ORDER),
    }
    Some(())
}

struct Methods<'a, 'item> {
    writer: &'a mut Writer<'item>,
    shape: &'a Shape,
}

struct Order {
    signature: &'static str,
    function: &'static str,
    equal: &'static str,
}

const PARTIAL_ORDER: Order = Order {
    signature: "fn partial_cmp(&self, other: &Self) -> $::option::Option<$::cmp::Ordering>",
    function: "$::cmp::PartialOrd::partial_cmp",
    equal: "$::option::Option::Some($::cmp::Ordering::Equal)",
};

const TOTAL_ORDER: Order = Order {
    signature: "fn cmp(&self, other: &Self) -> $::cmp::Ordering",
    function: "$::cmp::Ord::cmp",
    equal: "$::cmp::Ordering::Equal",
};

impl Methods<'_, '_> {
    fn clone_method(&mut self) {
        let shape = self.shape;
        self.writer.code("fn clone(&self) -> Self {");
        if shape.kind == ShapeKind::Union {
            self.writer.code("*self");
        } else {
            self.each_variant(|writer, variant| {
                construct(writer, variant, |writer, field| {
                    writer.blaming(field.first, |writer| {
                        reference(writer.code("$::clone::Clone::clone("), shape, "self", field).code(")")
                    });
                });
            });
        }
        self.writer.code("}");
    }

    fn fmt_method(&mut self) {
        let shape = self.shape;
        self.writer.code("fn fmt(&self, formatter: &mut $::fmt::Formatter) -> $::fmt::Result {");
        self.each_variant(|writer, variant| {
            let start = match variant.style {
                _ if variant.fields.is_empty() => "write_str",
                Style::Record => "debug_struct",
                _ => "debug_tuple",
            };
            writer
                .code("$::fmt::Formatter::")
                .code(start)
                .code("(formatter,")
                .quoted(variant.name.unwrap_or(shape.name))
                .code(")");
            for field in &variant.fields {
                writer.code(".field(");
                if let Some(name) = field.name {
                    writer.quoted(name).code(",");
                }
                // The last field may be unsized, and only a reference to it can become a `dyn Debug`.
                let is_last = shape.kind == ShapeKind::Struct && field.position + 1 == variant.fields.len();
                writer
                    .blaming(field.first, |writer| {
                        reference(writer.code(if is_last { "&" } else { "" }), shape, "self", field)
                    })
                    .code(")");
            }
            writer.code(if variant.fields.is_empty() { "" } else { ".finish()" });
        });
        self.writer.code("}");
    }

    fn default_method(&mut self) -> Option<()> {
        let variant = self.shape.variants.iter().find(|variant| variant.is_default || variant.name.is_none())?;
        construct(self.writer.code("fn default() -> Self {"), variant, |writer, field| {
            match &field.default {
                Some(value) => writer.copy(value.clone()),
                None => writer.blaming(field.first, |writer| writer.code("$::default::Default::default()")),
            };
        });
        self.writer.code("}");
        Some(())
    }

    fn hash_method(&mut self) {
        let shape = self.shape;
        self.writer.code("fn hash<__H: $::hash::Hasher>(&self, state: &mut __H) {");
        if shape.variants.len() > 1 {
            self.writer.code("$::hash::Hash::hash(&$::mem::discriminant(self), state);");
        }
        self.each_variant_with_fields(&["self"], "{}", |writer, variant| {
            for field in &variant.fields {
                writer
                    .blaming(field.first, |writer| {
                        reference(writer.code("$::hash::Hash::hash("), shape, "self", field).code(", state)")
                    })
                    .code(";");
            }
        });
        self.writer.code("}");
    }

    fn eq_method(&mut self) {
        let shape = self.shape;
        self.writer.code("fn eq(&self, other: &Self) -> $::primitive::bool {");
        if shape.variants.len() > 1 {
            self.writer.code("$::mem::discriminant(self) == $::mem::discriminant(other) &&");
        }
        self.each_variant_with_fields(&["self", "other"], "true", |writer, variant| {
            for (index, field) in variant.fields.iter().enumerate() {
                writer.code(if index == 0 { "" } else { "&&" });
                writer.blaming(field.first, |writer| {
                    place(place(writer, shape, "self", field).code("=="), shape, "other", field)
                });
            }
        });
        self.writer.code("}");
    }

    fn equality_assertions(&mut self) {
        self.writer.code("fn assert_receiver_is_total_eq(&self) {");
        for field in self.shape.variants.iter().flat_map(|variant| &variant.fields) {
            self.writer.blaming(field.first, |writer| {
                writer.code("let _: $::cmp::AssertParamIsEq<").copy(field.written_type.clone()).code(">;")
            });
        }
        self.writer.code("}");
    }

    /// Returns at the first unequal field, where rustc nests a `match` for each: a wide struct must not be a deep tree.
    fn comparison_method(&mut self, order: &Order) {
        let shape = self.shape;
        self.writer.code(order.signature).code("{");
        let otherwise = match shape.variants.len() {
            0 | 1 => order.equal.to_owned(),
            _ => format!(
                "{}(&$::intrinsics::discriminant_value(self), &$::intrinsics::discriminant_value(other))",
                order.function
            ),
        };
        self.each_variant_with_fields(&["self", "other"], &otherwise, |writer, variant| {
            for (index, field) in variant.fields.iter().enumerate() {
                let is_last = index + 1 == variant.fields.len();
                writer.code(if is_last { "" } else { "match" }).blaming(field.first, |writer| {
                    reference(writer.code(order.function).code("("), shape, "self", field);
                    reference(writer.code(","), shape, "other", field).code(")")
                });
                if !is_last {
                    writer.code("{").code(order.equal).code("=> {} unequal => return unequal, }");
                }
            }
        });
        self.writer.code("}");
    }

    /// An expression with `body` for whichever variant `self` is.
    fn each_variant(&mut self, body: impl Fn(&mut Writer<'_>, &Variant)) {
        if self.shape.kind != ShapeKind::Enum {
            return self.shape.variants.iter().for_each(|variant| body(self.writer, variant));
        }
        self.writer.code(if self.shape.variants.is_empty() { "match *self {" } else { "match self {" });
        for variant in &self.shape.variants {
            pattern(self.writer, variant, "self");
            body(self.writer.code("=>"), variant);
            self.writer.code(",");
        }
        self.writer.code("}");
    }

    /// The contents of a block: `body` where all the values are one variant that has fields, else `otherwise`.
    fn each_variant_with_fields(&mut self, values: &[&str], otherwise: &str, body: impl Fn(&mut Writer<'_>, &Variant)) {
        let mut variants = self.shape.variants.iter().filter(|variant| !variant.fields.is_empty()).peekable();
        if variants.peek().is_none() {
            self.writer.code(otherwise);
            return;
        }
        if self.shape.kind != ShapeKind::Enum {
            return variants.for_each(|variant| body(self.writer, variant));
        }
        let (open, close) = if values.len() > 1 { ("(", ")") } else { ("", "") };
        self.writer.code("match").code(open).code(&values.join(",")).code(close).code("{");
        for variant in variants {
            for (index, value) in values.iter().enumerate() {
                pattern(self.writer.code(if index == 0 { open } else { "," }), variant, value);
            }
            body(self.writer.code(close).code("=> {"), variant);
            self.writer.code("}");
        }
        self.writer.code("_ =>").code(otherwise).code(", }");
    }
}

/// `Self::Variant { name: .. }`, as an expression or a pattern.
fn construct(writer: &mut Writer<'_>, variant: &Variant, value: impl Fn(&mut Writer<'_>, &Field)) {
    writer.code("Self");
    if let Some(name) = variant.name {
        writer.code("::").copy_token(name);
    }
    let (open, close) = match variant.style {
        Style::Unit => return,
        Style::Tuple => ("(", ")"),
        Style::Record => ("{", "}"),
    };
    writer.code(open);
    for (index, field) in variant.fields.iter().enumerate() {
        writer.code(if index == 0 { "" } else { "," });
        if let Some(name) = field.name {
            writer.copy_token(name).code(":");
        }
        value(writer, field);
    }
    writer.code(close);
}

fn pattern(writer: &mut Writer<'_>, variant: &Variant, value: &str) {
    construct(writer, variant, |writer, field| {
        writer.code(&binding(value, field));
    });
}

fn binding(value: &str, field: &Field) -> String {
    format!("__{value}_{}", field.position)
}

/// A reference to a field of `self` or `other`.
fn reference<'a, 'item>(
    writer: &'a mut Writer<'item>,
    shape: &Shape,
    value: &str,
    field: &Field,
) -> &'a mut Writer<'item> {
    match shape.kind {
        ShapeKind::Enum => writer.code(&binding(value, field)),
        _ => place(writer.code("&"), shape, value, field),
    }
}

/// A field of `self` or `other`. That of a packed struct is copied, as it may not be aligned.
fn place<'a, 'item>(writer: &'a mut Writer<'item>, shape: &Shape, value: &str, field: &Field) -> &'a mut Writer<'item> {
    if shape.kind == ShapeKind::Enum {
        return writer.code("*").code(&binding(value, field));
    }
    writer.code(if shape.is_packed { "({" } else { "" }).code(value).code(".");
    match field.name {
        Some(name) => writer.copy_token(name),
        None => writer.code(&field.position.to_string()),
    };
    writer.code(if shape.is_packed { "})" } else { "" })
}
