//! An item, a part of one or a file, with its attributes as they stand once each `cfg_attr` is applied.

use sage_ir::attribute::{Meta, each_attribute, meta_of};
use sage_ir::cfg::CfgSet;
use sage_ir::code::NodeSpan;
use sage_ir::graph::KNOWN_RELEASE;
use sage_ir::id::DefId;
use sage_ir::span::RelativeSpan;
use sage_ir::tokens::{span_of, split_commas};
use sage_resolve::{Db, crate_cfg};
use sage_syntax::{Token, sym};

use super::targets::Target;
use crate::lints::{Finding, LintKind, Reporter};

/// `cfg_attr`s nested deeper than this are not looked into.
const DEPTH_LIMIT: u32 = 64;

pub(super) struct Bearer<'a> {
    pub db: &'a dyn Db,
    pub def: DefId,
    pub reporter: &'a Reporter<'a>,
    pub target: Target,
    /// None for the item or the file itself.
    pub part: Option<NodeSpan>,
    /// In order. A `cfg_attr` is followed by what it stands for, and nothing follows a `cfg` that does not hold.
    pub attributes: Vec<Attribute<'a>>,
    pub is_active: bool,
}

#[derive(Copy, Clone)]
pub(super) struct Attribute<'a> {
    /// None for a doc comment.
    pub meta: Option<Meta<'a>>,
    /// With its `#[` and `]`, unless it stands in a `cfg_attr`.
    pub tokens: &'a [Token],
}

impl<'a> Bearer<'a> {
    pub fn new(
        db: &'a dyn Db,
        def: DefId,
        reporter: &'a Reporter<'a>,
        target: Target,
        part: Option<NodeSpan>,
        runs: &[&'a [Token]],
    ) -> Bearer<'a> {
        let attributes = Vec::new();
        let mut bearer = Bearer { db, def, reporter, target, part, attributes, is_active: true };
        for tokens in runs.iter().flat_map(|run| each_attribute(run)) {
            bearer.add(Attribute { meta: meta_of(tokens), tokens }, 0);
        }
        bearer
    }

    fn add(&mut self, attribute: Attribute<'a>, depth: u32) {
        if !self.is_active {
            return;
        }
        self.attributes.push(attribute);
        let Some(meta) = attribute.meta else { return };
        if meta.name() == sym::CFG {
            self.is_active = self.cfg().holds(meta.arguments());
        } else if meta.name() == sym::CFG_ATTR && depth < DEPTH_LIMIT {
            let mut parts = split_commas(meta.arguments());
            if parts.next().is_some_and(|predicate| self.cfg().holds(predicate)) {
                parts.for_each(|tokens| self.add(Attribute { meta: Some(Meta::of(tokens)), tokens }, depth + 1));
            }
        }
    }

    fn cfg(&self) -> &'a CfgSet {
        crate_cfg(self.db, self.def.krate)
    }

    /// Each attribute that is no doc comment, with all its tokens.
    pub fn metas(&self) -> impl Iterator<Item = (Meta<'a>, &'a [Token])> {
        self.attributes.iter().filter_map(|attribute| Some((attribute.meta?, attribute.tokens)))
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = (Meta<'a>, &'a [Token])> {
        self.metas().filter(move |(meta, _)| meta.name().as_str() == name)
    }

    pub fn at(&self, range: RelativeSpan) -> NodeSpan {
        NodeSpan { expansion: self.part.and_then(|part| part.expansion), range }
    }

    pub fn span(&self, tokens: &[Token]) -> NodeSpan {
        self.at(span_of(tokens))
    }

    pub fn finding(&self, kind: impl Into<LintKind>, tokens: &[Token]) -> Finding {
        Finding::new(kind, self.span(tokens))
    }

    pub fn report(&self, kind: impl Into<LintKind>, tokens: &[Token]) {
        self.reporter.report(self.finding(kind, tokens));
    }

    /// For what rustc finds while it expands macros, when the bearer's own lint attributes do not count yet.
    pub fn report_early(&self, finding: Finding) {
        let levels = &self.reporter.levels;
        match self.part {
            Some(part) => self.reporter.report(finding.at_node(just_around(part))),
            None if self.target == Target::Crate => self.reporter.report(finding),
            None => {
                let setting = levels.effective(levels.around, finding.kind.lint());
                self.reporter.report_as(finding, setting);
            }
        }
    }
}

/// A span that the part does not cover, and all that holds the part does.
fn just_around(part: NodeSpan) -> NodeSpan {
    NodeSpan { range: RelativeSpan { start: part.range.start, end: part.range.end.saturating_add(1) }, ..part }
}

/// Whether the toolchain may know names that the tables here lack.
pub(super) fn is_newer_toolchain(db: &dyn Db) -> bool {
    db.graph().compiler.may_be_newer()
}

/// Whether the toolchain may still take in silence what the tables here warn of.
pub(super) fn is_older_toolchain(db: &dyn Db) -> bool {
    db.graph().compiler.minor.is_none_or(|minor| minor < KNOWN_RELEASE)
}
