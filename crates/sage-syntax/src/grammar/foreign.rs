//! `extern` blocks, and the names of ABIs.

use super::cursor::Span;
use super::items::Head;
use super::{Holder, Parsed, Parser, Rule};
use crate::{Edition, Fragment, Symbol, TokenKind, string_value, sym};

// Each may also end in `-unwind`.
const PORTABLE_ABIS: &str = "C Rust cdecl system";
const TARGET_ABIS: &str = "aapcs efiapi fastcall stdcall sysv64 thiscall win64";
const UNSTABLE_ABIS: &str = "avr-interrupt avr-non-blocking-interrupt cmse-nonsecure-call cmse-nonsecure-entry custom \
    gpu-kernel msp430-interrupt ptx-kernel riscv-interrupt-m riscv-interrupt-s rust-call rust-cold rust-intrinsic \
    rust-invalid rust-preserve-none unadjusted vectorcall x86-interrupt";

impl Parser<'_> {
    pub fn extern_block(&mut self, head: &Head) -> Parsed {
        let is_unsafe = self.eat_word(sym::UNSAFE);
        let needs_unsafe = self.at.edition() >= Edition::E2024;
        let abi = Symbol::new(self.abi().as_deref().unwrap_or("C"));
        self.members(Holder::ExternBlock { is_unsafe, abi })?;
        self.refuse_visibility(head.visibility.clone());
        if needs_unsafe && !is_unsafe {
            self.report(Rule::PlainExternBlock, self.since(head.start));
        }
        Ok(())
    }

    pub fn check_foreign(&mut self, name: Span, has_body: bool, noun: &str) {
        if !self.tokens[name.start].symbol().as_str().is_ascii() {
            self.report(Rule::ForeignName, name.clone());
        }
        if has_body {
            self.report_about(Rule::ForeignBody, name, noun);
        }
    }

    pub fn check_variadic_abi(&mut self, abi: &str, start: usize) {
        if matches!(abi, "Rust" | "stdcall" | "fastcall" | "thiscall") {
            self.report_about(Rule::VariadicAbi, self.since(start), abi);
        }
    }

    /// Passes `extern`, and the name after it if there is one.
    pub fn abi(&mut self) -> Option<String> {
        self.bump();
        let is_there = matches!(self.at.kind(), Some(TokenKind::Literal(_)))
            || matches!(self.at.fragment(), Some(Fragment::Literal | Fragment::Expr));
        let place = is_there.then(|| self.here())?;
        self.bump();
        let Some(name) = self.tokens[place.clone()].iter().find_map(string_value) else {
            self.report(Rule::AbiNotString, place);
            return None;
        };
        let is_among = |list: &str| list.split(' ').any(|it| it == name.strip_suffix("-unwind").unwrap_or(&name));
        if is_among(UNSTABLE_ABIS) {
            self.report_about(Rule::Unstable, place, &format!("the \"{name}\" ABI"));
        } else if is_among(TARGET_ABIS) {
            self.report_about(Rule::TargetAbi, place, &name);
        } else if !is_among(PORTABLE_ABIS) {
            self.report_about(Rule::UnknownAbi, place, &name);
        }
        Some(name)
    }
}
