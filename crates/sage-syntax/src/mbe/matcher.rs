//! Runs a rule's automaton over a call's input: all ways at once, one token at a time, never going back.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bindings::{Bindings, Capture, Event};
use super::pattern::{Pattern, State, Unit, VariableId};
use super::specifier::Specifier;
use crate::literal::push_doc_attributes;
use crate::scan::Scanner;
use crate::{Origin, Token, TokenKind, link};

pub(super) struct Matcher<'input> {
    input: &'input [Token],
    position: usize,
    /// The attributes that doc comments stand for, made only when a rule takes one apart.
    attributes: Vec<Token>,
    attribute_of_doc: FxHashMap<usize, Range<usize>>,
    /// What is left of those of one token. It comes before `position`.
    attribute: Range<usize>,
    /// What all threads have recorded, each event with the index of the one before it in its thread.
    log: Vec<(Event, u32)>,
    /// For each state, the last step in which a thread reached it. A second thread there would have the same future.
    visited: SmallVec<[u32; 64]>,
    step: u32,
    furthest: usize,
    /// With the index of the token at which it came.
    refusal: Option<(Refusal, usize)>,
}

/// Why rustc rejects a call without trying its later rules.
#[derive(Copy, Clone)]
pub(super) enum Refusal {
    Ambiguous,
    BadFragment,
}

#[derive(Copy, Clone)]
struct Thread {
    state: u32,
    last_event: u32,
}

type Threads = SmallVec<[Thread; 8]>;

const NO_EVENT: u32 = u32::MAX;

/// The threads that can go on at one token, besides those that expect the token itself.
#[derive(Default)]
struct Candidates {
    fragment: Option<(Thread, VariableId, Specifier)>,
    has_several_fragments: bool,
    finished: Option<Thread>,
}

impl<'input> Matcher<'input> {
    pub fn new(input: &'input [Token]) -> Self {
        Matcher {
            input,
            position: 0,
            attributes: Vec::new(),
            attribute_of_doc: FxHashMap::default(),
            attribute: 0..0,
            log: Vec::new(),
            visited: SmallVec::new(),
            step: 0,
            furthest: 0,
            refusal: None,
        }
    }

    /// The index of the last input token that any rule has reached.
    pub fn furthest(&self) -> usize {
        self.furthest
    }

    pub fn refusal(&self) -> Option<(Refusal, usize)> {
        self.refusal
    }

    /// The index of the input token that is next, or whose attributes are being read.
    fn current(&self) -> usize {
        self.position - usize::from(!self.attribute.is_empty())
    }

    fn refuse<T>(&mut self, refusal: Refusal) -> Option<T> {
        self.refusal = Some((refusal, self.current()));
        None
    }

    pub fn run<'a>(&'a mut self, pattern: &'a Pattern) -> Option<Bindings<'a>> {
        (self.position, self.attribute) = (0, 0..0);
        self.log.clear();
        self.visited.resize(pattern.states.len().max(self.visited.len()), 0);
        let finished = self.finishing_thread(pattern);
        self.furthest = self.furthest.max(self.current());
        let last = Some(finished?.last_event).filter(|index| *index != NO_EVENT);
        let earlier = |index: &u32| Some(self.log[*index as usize].1).filter(|index| *index != NO_EVENT);
        let events = std::iter::successors(last, earlier).map(|index| &self.log[index as usize].0);
        Some(Bindings::new(pattern, self.input, &self.attributes, events))
    }

    fn finishing_thread(&mut self, pattern: &Pattern) -> Option<Thread> {
        let (mut current, mut next) = (&mut Threads::new(), &mut Threads::new());
        current.push(Thread { state: 0, last_event: NO_EVENT });
        // An empty `vis` in a repetition could be matched for ever.
        let mut empty_matches = 0;
        while empty_matches <= pattern.states.len() {
            let unit = match self.rest().first().map(|token| token.kind) {
                Some(TokenKind::Doc { .. }) => Some(Unit::POUND),
                _ => Unit::first_of(self.rest()),
            };
            let candidates = self.advance(pattern, unit, current, next);
            let Some(unit) = unit else { return candidates.finished };
            let before = (self.position, self.attribute.start);
            if candidates.has_several_fragments || candidates.fragment.is_some() && !next.is_empty() {
                return self.refuse(Refusal::Ambiguous);
            }
            if next.is_empty() {
                let (thread, variable, specifier) = candidates.fragment?;
                let capture = self.capture(specifier).or_else(|| self.refuse(Refusal::BadFragment))?;
                next.push(self.record(thread, Event::Capture(variable, capture)));
            } else {
                self.open_doc();
                self.take(usize::from(unit.len));
            }
            empty_matches = if before == (self.position, self.attribute.start) { empty_matches + 1 } else { 0 };
            std::mem::swap(&mut current, &mut next);
        }
        None
    }

    /// Follows each thread until it needs input. Those that expect `unit` pass it, and go into `next`.
    fn advance(
        &mut self,
        pattern: &Pattern,
        unit: Option<Unit>,
        current: &mut Threads,
        next: &mut Threads,
    ) -> Candidates {
        self.step = self.step.wrapping_add(1);
        let mut candidates = Candidates::default();
        while let Some(mut thread) = current.pop() {
            while std::mem::replace(&mut self.visited[thread.state as usize], self.step) != self.step {
                let following = Thread { state: thread.state + 1, ..thread };
                let input = Scanner::new(self.rest(), 0);
                thread = match pattern.states[thread.state as usize] {
                    State::Enter(repetition) => self.record(thread, Event::Enter(repetition)),
                    State::Iterate(repetition) => self.record(thread, Event::Iterate(repetition)),
                    State::Jump(state) => Thread { state, ..thread },
                    State::Fork(state) => {
                        current.push(following);
                        Thread { state, ..thread }
                    }
                    State::Fragment(variable, Specifier::Rest { may_be_empty: true }) if input.peek().is_none() => {
                        self.record(thread, Event::Capture(variable, Capture::default()))
                    }
                    State::Fragment(variable, specifier) => {
                        if specifier.may_begin(input) {
                            candidates.has_several_fragments |= candidates.fragment.is_some();
                            candidates.fragment.get_or_insert((thread, variable, specifier));
                        }
                        break;
                    }
                    State::Token(expected) => {
                        if Some(expected) == unit {
                            next.push(following);
                        }
                        break;
                    }
                    State::End => {
                        candidates.finished = Some(thread);
                        break;
                    }
                };
            }
        }
        candidates
    }

    /// Returns the thread in its next state.
    fn record(&mut self, thread: Thread, event: Event) -> Thread {
        self.log.push((event, thread.last_event));
        Thread { state: thread.state + 1, last_event: self.log.len() as u32 - 1 }
    }

    fn capture(&mut self, specifier: Specifier) -> Option<Capture> {
        if specifier == Specifier::TokenTree {
            self.open_doc();
        }
        let was_in_attribute = !self.attribute.is_empty();
        let is_between_lines = was_in_attribute && self.rest()[0].kind == TokenKind::Punct(b'#');
        if is_between_lines && !matches!(specifier, Specifier::TokenTree | Specifier::Rest { .. }) {
            return self.capture_with_later_lines(specifier);
        }
        let mut scanner = Scanner::new(self.rest(), 0);
        let scanned = specifier.scan(&mut scanner);
        let mut capture = self.take(scanner.position);
        if was_in_attribute && self.attribute.is_empty() && matches!(specifier, Specifier::Rest { .. }) {
            capture.input = self.capture(specifier)?.input;
        }
        scanned.map(|()| capture)
    }

    /// A fragment that starts in the middle of a run of doc comments, and so has the rest of them as its attributes.
    fn capture_with_later_lines(&mut self, specifier: Specifier) -> Option<Capture> {
        let mut scanner = Scanner::new(&self.input[self.position - 1..], 0);
        specifier.scan(&mut scanner)?;
        let Some(len) = scanner.position.checked_sub(1) else { return Some(Capture::default()) };
        let attribute = self.take(self.attribute.len()).attribute;
        Some(Capture { attribute, input: self.take(len).input })
    }

    fn take(&mut self, len: usize) -> Capture {
        let pass = |position: &mut usize| {
            *position += len;
            (*position - len) as u32..*position as u32
        };
        if self.attribute.is_empty() {
            Capture { input: pass(&mut self.position), attribute: 0..0 }
        } else {
            Capture { attribute: pass(&mut self.attribute.start), input: 0..0 }
        }
    }

    /// If a doc comment is next, goes on in the attributes that it stands for.
    fn open_doc(&mut self) {
        let Some(&doc @ Token { kind: TokenKind::Doc { .. }, .. }) = self.rest().first() else { return };
        let origin = Origin::Input(self.position as u32).encode();
        let attribute = self.attribute_of_doc.entry(self.position).or_insert_with(|| {
            let start = self.attributes.len();
            push_doc_attributes(&mut self.attributes, &doc, origin);
            link(&mut self.attributes[start..]);
            start..self.attributes.len()
        });
        self.attribute = attribute.clone();
        self.position += 1;
    }

    fn rest(&self) -> &[Token] {
        if self.attribute.is_empty() { &self.input[self.position..] } else { &self.attributes[self.attribute.clone()] }
    }
}
