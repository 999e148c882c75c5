//! The expressions that start with a keyword, a label, a brace or a bar.

use super::expressions::{Context, Form};
use super::generics::is_keyword_lifetime;
use super::types::Plus;
use super::{Parsed, Parser, Rule};
use crate::precedence::Precedence;
use crate::{Delimiter, Edition, Fragment, TokenKind, sym};

impl Parser<'_> {
    pub fn construct(&mut self, context: Context) -> Parsed<Form> {
        let start = self.position();
        match self.at.keyword() {
            sym::IF => self.if_chain()?,
            sym::MATCH => self.match_expression()?,
            sym::FOR if self.ahead().at_generic_parameters() => return self.closure(context),
            sym::WHILE | sym::FOR | sym::LOOP => self.loop_expression()?,
            sym::UNSAFE => {
                self.bump();
                self.written_block()?;
            }
            sym::CONST | sym::TRY if self.ahead().at_block() => {
                if self.is_word(sym::TRY) {
                    self.report_about(Rule::Unstable, self.here(), "a `try` block");
                }
                self.bump();
                self.block()?;
            }
            sym::ASYNC | sym::GEN | sym::MOVE | sym::STATIC | sym::CONST => return self.closure(context),
            sym::RETURN | sym::BREAK | sym::CONTINUE | sym::YIELD | sym::BECOME => return self.jump(context),
            sym::LET => {
                self.report(Rule::MisplacedLet, self.here());
                return self.let_condition(context.of_operand()).map(|()| Form::Other);
            }
            sym::UNDERSCORE => {
                self.report(Rule::UnderscoreValue, self.here());
                self.bump();
                return Ok(Form::Other);
            }
            sym::AWAIT => {
                self.bump();
                let _ = self.eat("!") || self.eat("?");
                self.expression()?;
                self.report(Rule::WrongAwait, self.since(start));
                return Ok(Form::Other);
            }
            _ if self.at.at(TokenKind::Lifetime) => return self.labeled(context),
            _ if matches!(self.at.operator(), "|" | "||") => return self.closure(context),
            _ if self.at.at_block() => return self.block_expression(),
            _ => return self.expected("expression"),
        }
        Ok(Form::BlockLike)
    }

    fn block_expression(&mut self) -> Parsed<Form> {
        let (start, first) = (self.position(), self.at.first_inside());
        let has_elements = (first.at_word() || first.at_literal()) && first.after().operator() == ",";
        if has_elements && self.attempt(|parser| parser.inside(Self::expressions)).is_some() {
            self.report(Rule::BlockAsArray, self.since(start));
        } else {
            self.block()?;
        }
        Ok(Form::Block)
    }

    /// One that no `block` fragment may stand for.
    fn written_block(&mut self) -> Parsed {
        if self.at_fragment(Fragment::Block) {
            self.report(Rule::BlockFragment, self.token());
        }
        self.block()
    }

    fn if_chain(&mut self) -> Parsed {
        loop {
            let keyword = self.here();
            self.bump();
            let condition = self.condition(Context::HEADER)?;
            self.refuse_attributes("`if` and `else` branches")?;
            match condition {
                _ if self.at.at_block() => self.block()?,
                Form::Block => self.report(Rule::MissingCondition, keyword.end..keyword.end),
                Form::BeforeBlock => self.report(Rule::MissingThen, keyword),
                _ if self.is_word(sym::ELSE) => self.report(Rule::MissingThen, keyword),
                _ => return self.expected("`{`"),
            }
            if !self.eat_word(sym::ELSE) {
                return Ok(());
            }
            self.refuse_attributes("`if` and `else` branches")?;
            if !self.is_word(sym::IF) {
                return self.block();
            }
        }
    }

    /// Of an `if`, a `while` or a guard: operands of `&&`, of which any may be a `let`.
    fn condition(&mut self, context: Context) -> Parsed<Form> {
        let (start, mut lets, mut is_chain) = (self.position(), Vec::new(), false);
        let last = loop {
            self.outer_attributes()?;
            let form = if self.is_word(sym::LET) {
                lets.push(self.here());
                self.let_condition(context).map(|()| Form::Other)?
            } else {
                self.expression_above(Precedence::And, context)?
            };
            if !self.eat("&&") {
                break form;
            }
            is_chain = true;
        };
        let (end, operator) = (self.position(), self.here());
        let is_or = self.is("||");
        let last = if is_chain && last == Form::Block { Form::BeforeBlock } else { last };
        let form = self.operators(last, start, Precedence::Lowest, context)?;
        for keyword in lets {
            if self.position() > end && is_or {
                self.report(Rule::OrInLetChain, operator.clone());
            } else if self.position() > end {
                self.report(Rule::MisplacedLet, keyword);
            } else if is_chain && context.is_before_block && self.tokens[keyword.start].edition < Edition::E2024 {
                self.report(Rule::EarlyLetChain, keyword);
            }
        }
        Ok(form)
    }

    fn let_condition(&mut self, context: Context) -> Parsed {
        self.bump();
        self.pattern()?;
        self.expect("=")?;
        self.expression_above(Precedence::And, context).map(drop)
    }

    fn loop_expression(&mut self) -> Parsed {
        let keyword = self.at.word();
        self.bump();
        if keyword == sym::WHILE {
            self.condition(Context::HEADER)?;
        } else if keyword == sym::FOR {
            self.pattern()?;
            if !self.eat_word(sym::IN) {
                return self.fail(Rule::MissingIn, self.gap());
            }
            let start = self.position();
            if self.expression_in(Context::HEADER)? == Form::Block && !self.at.at_block() {
                self.report(Rule::MissingIterator, start..start + 1);
                return Ok(());
            }
        }
        self.block()?;
        if let Some(keyword) = self.take_word(sym::ELSE) {
            self.report(Rule::LoopElse, keyword);
            self.expression()?;
        }
        Ok(())
    }

    fn labeled(&mut self, context: Context) -> Parsed<Form> {
        let label = self.here();
        self.eat_label();
        let has_colon = self.eat(":");
        if matches!(self.at.keyword(), sym::WHILE | sym::FOR | sym::LOOP) {
            self.loop_expression()?;
        } else if self.at.at_block() {
            self.written_block()?;
        } else if self.at_operand(context) {
            self.report_expected("`while`, `for`, `loop` or `{` after a label", self.here());
            self.expression()?;
        } else {
            return self.expected("`while`, `for`, `loop` or `{` after a label");
        }
        if !has_colon {
            self.report(Rule::LabelWithoutColon, label);
        }
        Ok(Form::BlockLike)
    }

    fn eat_label(&mut self) {
        let Some(token) = self.at.peek().filter(|token| token.kind == TokenKind::Lifetime) else { return };
        if is_keyword_lifetime(token) {
            self.report_about(Rule::KeywordLifetime, self.here(), "labels");
        }
        self.bump();
    }

    fn jump(&mut self, context: Context) -> Parsed<Form> {
        let keyword = self.at.word();
        if matches!(keyword, sym::YIELD | sym::BECOME) {
            self.report_about(Rule::UnstableSyntax, self.here(), &format!("`{keyword}`"));
        }
        self.bump();
        if matches!(keyword, sym::BREAK | sym::CONTINUE) {
            if self.at.at(TokenKind::Lifetime) && self.ahead().operator() == ":" {
                self.report(Rule::LabeledBreakValue, self.here());
            } else {
                self.eat_label();
            }
        }
        if keyword != sym::CONTINUE && self.at_operand(if keyword == sym::BREAK { context } else { Context::PLAIN }) {
            self.expression()?;
        }
        Ok(Form::Other)
    }

    /// Or an `async` block, which starts alike.
    fn closure(&mut self, context: Context) -> Parsed<Form> {
        let start = self.position();
        let is_unstable = self.binder()? | self.eat_word(sym::CONST) | self.eat_word(sym::STATIC);
        let is_async = self.eat_word(sym::ASYNC);
        let is_generator = self.eat_word(sym::GEN);
        self.eat_word(sym::MOVE);
        if (is_async || is_generator) && self.at.at_block() {
            self.block()?;
        } else if self.eat_character(b'|') {
            self.closure_parameters()?;
            if self.is("->") {
                self.return_type(Plus::Allowed)?;
                self.block()?;
            } else {
                self.expression_in(context.of_operand())?;
            }
        } else {
            return self.expected("`|`");
        }
        if is_unstable || is_generator {
            self.report_about(Rule::UnstableSyntax, start..start + 1, "this kind of closure or block");
        }
        Ok(Form::Other)
    }

    fn closure_parameters(&mut self) -> Parsed {
        while !self.eat_character(b'|') {
            self.outer_attributes()?;
            let start = self.position();
            let form = self.single_pattern()?;
            self.refuse_rest(form, start);
            if self.eat(":") {
                self.ty()?;
            }
            if !self.eat(",") && !self.at.at(TokenKind::Punct(b'|')) {
                return self.expected("`,` or `|`");
            }
        }
        Ok(())
    }

    fn match_expression(&mut self) -> Parsed {
        self.bump();
        self.expression_in(Context::HEADER)?;
        self.expect_open(Delimiter::Brace)?;
        self.recovering(|parser| {
            parser.inner_attributes()?;
            while !parser.at_end() {
                parser.arm()?;
            }
            Ok(())
        });
        Ok(())
    }

    fn arm(&mut self) -> Parsed {
        self.outer_attributes()?;
        let start = self.position();
        self.pattern()?;
        if self.eat_word(sym::IF) {
            self.condition(Context::PLAIN)?;
        }
        if self.at_end() {
            self.report(Rule::ArmWithoutBody, self.since(start));
            return Ok(());
        }
        self.expect("=>")?;
        let body = self.position();
        // A macro call with braces ends a statement, but not an arm.
        let is_call = self.at.at_path();
        let form = self.expression_in(if is_call { Context::PLAIN } else { Context::STATEMENT })?;
        if self.eat(",") || self.at_end() || form.ends_statement() {
            return Ok(());
        }
        if self.is(";") {
            return self.statements_as_arm(body);
        }
        let end = self.position();
        if self.attempt(Self::at_next_arm).is_none() {
            return self.expected("`,`, `}` or an operator");
        }
        self.go_to(end);
        self.report(Rule::ArmWithoutComma, self.gap());
        Ok(())
    }

    /// At the `;` after the first of them.
    fn statements_as_arm(&mut self, body: usize) -> Parsed {
        self.report(Rule::ArmWithoutBraces, self.since(body));
        self.bump();
        let next = self.position();
        if !self.at_end() && self.attempt(Self::at_next_arm).is_none() {
            return self.stop();
        }
        self.go_to(next);
        Ok(())
    }

    fn at_next_arm(&mut self) -> Parsed {
        self.alternatives()?;
        self.expect("=>")
    }
}
