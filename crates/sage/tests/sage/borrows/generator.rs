//! Writes a function by filling the holes of templates with code of the right type.

use fastrand::Rng;

use super::patterns::PatternWriter;
use super::places::{Access, Demands, Place, Scope, receiver};
use super::templates::{COMPOUND_STATEMENTS, CONSTRUCTORS, EXPRESSIONS, STATEMENTS};
use super::types::{argument, is_copy, may_borrow, random_type, with_lifetimes};

pub fn function(seed: usize) -> String {
    let random = Rng::with_seed(seed as u64);
    let mut generator = Generator { random, scope: Scope::default(), context: Context::default(), variable_count: 0 };
    let signature = generator.signature(seed);
    let result = generator.context.result.clone().unwrap();
    let count = generator.random.usize(1..=4);
    indented(&format!("{signature} {{\n{}\n}}", generator.block(count, &result)))
}

pub struct Generator {
    pub random: Rng,
    scope: Scope,
    context: Context,
    variable_count: usize,
}

/// What surrounds the code being written.
#[derive(Clone, Default)]
struct Context {
    /// The function's return type. There is none in a closure or an async block.
    result: Option<String>,
    labels: Vec<String>,
    is_async: bool,
    demands: Demands,
    block_depth: usize,
    value_depth: usize,
}

/// What the holes of one template share.
#[derive(Default)]
struct Holes {
    /// Variables that are named but not yet in scope.
    pending: Vec<Place>,
    last_place: Option<Place>,
    /// How many variables stay in scope after a block.
    outer_variables: usize,
}

impl Generator {
    pub fn variable(&mut self, type_name: &str, is_mutable: bool) -> Place {
        self.variable_count += 1;
        Place::variable(self.variable_count - 1, type_name, is_mutable)
    }

    fn signature(&mut self, seed: usize) -> String {
        let mut parameters = Vec::new();
        for _ in 0..self.random.usize(1..=3) {
            let type_name = random_type(&mut self.random);
            let (name, variable) = self.name(&type_name);
            let written = with_lifetimes(&type_name, &["'a", "'a", "'a", "'a", "'b", "'_"], &mut self.random);
            parameters.push(format!("{name}: {written}"));
            self.scope.variables.push(variable);
        }
        let result = match self.random.u8(..8) {
            0 => format!("&{}", self.likely_argument("T")),
            1 => format!("&mut {}", self.likely_argument("T")),
            2 => self.likely_argument("T"),
            _ => "()".to_owned(),
        };
        let arrow = format!(" -> {}", with_lifetimes(&result, &["'a"], &mut self.random)).replace(" -> ()", "");
        self.context = Context { result: Some(result), is_async: self.random.u8(..10) == 0, ..Context::default() };
        let keyword = if self.context.is_async { "async fn" } else { "fn" };
        let lifetimes = self.random.choice(["'a, 'b", "'a, 'b: 'a"]).unwrap();
        format!("{keyword} seed{seed}<{lifetimes}>({}){arrow}", parameters.join(", "))
    }

    /// A new variable, and the text that declares it.
    fn name(&mut self, type_name: &str) -> (String, Place) {
        let is_mutable = self.random.u8(..8) > 0;
        let variable = self.variable(type_name, is_mutable);
        (format!("{}{}", if is_mutable { "mut " } else { "" }, variable.text), variable)
    }

    fn block(&mut self, count: usize, result: &str) -> String {
        self.context.block_depth += 1;
        let mut lines: Vec<String> = (0..count).map(|_| self.statement()).collect();
        // A late use keeps the variable's loans alive across the statements above. The newest comes first, since it may
        // borrow from an older one.
        for variable in self.scope.variables.iter().rev() {
            if may_borrow(&variable.type_name) && self.scope.is_full(variable) && self.random.u8(..4) == 0 {
                lines.push(format!("look(&{});", variable.text));
            }
        }
        if result != "()" {
            lines.push(self.result(result));
        }
        self.context.block_depth -= 1;
        lines.join("\n")
    }

    /// The value of a block or a function.
    fn result(&mut self, type_name: &str) -> String {
        self.scope.start_statement();
        self.context.demands.is_escaping = may_borrow(type_name) && self.random.u8(..8) > 0;
        let text = self.value(type_name);
        self.context.demands.is_escaping = false;
        text
    }

    fn statement(&mut self) -> String {
        self.scope.start_statement();
        let is_compound = self.context.block_depth < 3 && self.random.usize(..=self.context.block_depth * 2) == 0;
        let templates = if is_compound { COMPOUND_STATEMENTS } else { STATEMENTS };
        loop {
            let template = self.random.choice(templates).unwrap();
            if let Some(text) = self.fill(template, "") {
                return text;
            }
        }
    }

    fn value(&mut self, type_name: &str) -> String {
        self.context.value_depth += 1;
        let text = self.value_from_scope(type_name).or_else(|| self.expression(CONSTRUCTORS, type_name));
        self.context.value_depth -= 1;
        text.unwrap_or_else(|| panic!("no template makes a {type_name}"))
    }

    fn value_from_scope(&mut self, type_name: &str) -> Option<String> {
        let attempts = if may_borrow(type_name) { 6 } else { 2 };
        (0..attempts).find_map(|_| match self.random.u8(..4) {
            0 => self.fill("`move T`", type_name),
            1 if type_name.starts_with("&mut ") => self.fill("&mut `write T`", argument("&mut T", type_name)?),
            1 => self.fill("&`read T`", argument("&T", type_name)?),
            _ if self.context.value_depth < 3 => self.expression(EXPRESSIONS, type_name),
            _ => None,
        })
    }

    fn expression(&mut self, table: &[(&str, &str)], type_name: &str) -> Option<String> {
        let fitting = table.iter().filter_map(|(shape, template)| Some((*template, argument(shape, type_name)?)));
        let (template, inner) = self.random.choice(fitting.collect::<Vec<_>>())?;
        self.fill(template, inner)
    }

    /// Most often a `T` for which some place in scope has this shape.
    fn likely_argument(&mut self, shape: &str) -> String {
        let places = self.scope.places(&mut self.random);
        let fitting: Vec<&str> = places.iter().filter_map(|place| argument(shape, &place.type_name)).collect();
        match self.random.choice(fitting) {
            Some(inner) if self.random.u8(..8) > 0 => inner.to_owned(),
            _ => random_type(&mut self.random),
        }
    }

    /// `inner` is the template's `T`, or empty for any. If a hole cannot be filled, the scope stays as it was.
    fn fill(&mut self, template: &str, inner: &str) -> Option<String> {
        let parts: Vec<&str> = template.split('`').collect();
        let shapes = parts.iter().skip(1).step_by(2).filter_map(|hole| hole.split_once(' '));
        let shape = shapes.filter(|(kind, _)| ["read", "write", "move", "match"].contains(kind)).map(|it| it.1).next();
        let inner = if inner.is_empty() { self.likely_argument(shape.unwrap_or("T")) } else { inner.to_owned() };

        let (scope, context) = (self.scope.clone(), self.context.clone());
        let mut holes = Holes { outer_variables: scope.variables.len(), ..Holes::default() };
        let mut text = parts[0].to_owned();
        for pair in parts[1..].chunks(2) {
            let (kind, shape) = pair[0].split_once(' ').unwrap_or((pair[0], "()"));
            let Some(code) = self.hole(kind, &shape.replace('T', &inner), &mut holes) else {
                (self.scope, self.context) = (scope, context);
                return None;
            };
            text += &if pair[1].starts_with(['.', '[']) { receiver(&code, &mut self.random) } else { code };
            text += pair[1];
        }
        self.context = context;
        Some(text)
    }

    /// The kinds are described with the templates.
    fn hole(&mut self, kind: &str, type_name: &str, holes: &mut Holes) -> Option<String> {
        match kind {
            "value" => Some(self.value(type_name)),
            "type" => Some(type_name.to_owned()),
            "lasting" => Some(with_lifetimes(type_name, &["'a", "'static"], &mut self.random)),
            "read" | "write" | "assign" | "move" | "match" => self.place(kind, type_name, holes),
            "filled" => holes.last_place.as_ref().map(|place| {
                self.scope.mark_full(place);
                String::new()
            }),
            "same" => holes.last_place.as_ref().map(|place| place.text.clone()),
            "name" | "late" => Some(self.declaration(kind == "late", type_name, holes)),
            "pattern" | "refutable" => {
                let may_fail = kind == "refutable";
                Some(PatternWriter { generator: self, bound: &mut holes.pending, may_fail }.pattern(type_name, ""))
            }
            "bind" => {
                self.scope.variables.append(&mut holes.pending);
                Some(String::new())
            }
            "block" => {
                let count = self.random.usize(1..=2);
                let text = self.block(count, type_name);
                self.scope.variables.truncate(holes.outer_variables);
                Some(text)
            }
            "leave" => self.leave(),
            "await" => self.context.is_async.then(|| "await".to_owned()),
            "loop" => Some(self.enter_loop()),
            "once" | "closure" | "async" => Some(self.enter_body(kind)),
            _ => panic!("no hole is called {kind}"),
        }
    }

    fn place(&mut self, kind: &str, type_name: &str, holes: &mut Holes) -> Option<String> {
        let access = match kind {
            "read" => Access::Read,
            "write" => Access::Write,
            "assign" => Access::Assign,
            _ => Access::Move,
        };
        let place = self.scope.choose(type_name, access, self.context.demands, &mut self.random)?;
        // A pattern may move all of a place, a part or nothing, so what follows it may be right or wrong.
        if access == Access::Move && !is_copy(type_name) && (kind == "move" || self.random.bool()) {
            self.scope.mark_empty(&place);
        }
        Some(holes.last_place.insert(place).text.clone())
    }

    fn declaration(&mut self, is_late: bool, type_name: &str, holes: &mut Holes) -> String {
        let (text, variable) = self.name(type_name);
        if is_late {
            self.scope.mark_empty(&variable);
            self.scope.variables.push(variable.clone());
            holes.outer_variables += 1;
            holes.last_place = Some(variable);
        } else {
            holes.pending.push(variable);
        }
        text
    }

    fn leave(&mut self) -> Option<String> {
        if !self.context.labels.is_empty() && self.random.u8(..4) > 0 {
            let keyword = self.random.choice(["break", "continue"])?;
            let label = self.random.choice(&self.context.labels)?;
            return Some(if self.random.bool() { format!("{keyword} {label}") } else { keyword.to_owned() });
        }
        let result = self.context.result.clone()?;
        // The code that follows does not see what the returned value moves.
        let scope = self.scope.clone();
        let text = if result == "()" { "return".to_owned() } else { format!("return {}", self.result(&result)) };
        self.scope = scope;
        Some(text)
    }

    fn enter_loop(&mut self) -> String {
        let label = format!("'loop{}", self.context.labels.len());
        self.context.labels.push(label.clone());
        self.context.demands.first_movable = self.variable_count;
        label + ": "
    }

    fn enter_body(&mut self, kind: &str) -> String {
        self.context.result = None;
        self.context.labels.clear();
        self.context.is_async = kind == "async";
        if kind == "closure" {
            self.context.demands.first_movable = self.variable_count;
        }
        let capture = if self.random.u8(..5) == 0 { "move " } else { "" };
        if kind == "async" { format!("async {capture}") } else { capture.to_owned() }
    }
}

fn indented(code: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in code.lines() {
        depth -= usize::from(line.starts_with('}'));
        text += &format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    text
}
