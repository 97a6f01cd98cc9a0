//! Adblock filter lists. A rule gives a name if it blocks one whole host, and no other rule undoes it.

mod rule;

use std::collections::{HashMap, HashSet};

use dpk::{Error, ErrorKind, Name};

pub(super) use self::rule::has_file_ending;
use self::rule::{HostRule, Rule, is_header};
use crate::list::fault::Fault;
use crate::list::lines::{Head, Line, Lines};
use crate::list::sink::Sink;
use crate::list::{Reason, clean};

/// The most memory for the rules of one list. That is over ten million of them.
const MAX_HELD_BYTES: usize = 1 << 30;
/// What a rule that undoes others costs in memory beyond its text.
const UNDOING_RULE_OVERHEAD: usize = 160;

pub(super) fn read(head: &Head, lines: Lines<'_>, sink: &mut Sink<'_>) -> Result<(), Fault> {
    let mut rules = Rules::new(head);
    sink.for_each(lines, |line, sink| rules.read_line(line, sink))?;
    rules.finish(sink)
}

/// Returns whether the file starts with a line such as `[Adblock Plus 2.0]`.
pub(super) fn declares_adblock(head: &Head) -> bool {
    let first_line = head.texts().map(clean::trim).find(|text| !clean::is_fence(text));
    first_line.is_some_and(is_header)
}

/// Returns whether `text` could be nothing but a filter rule.
pub(super) fn is_rule(text: &[u8]) -> bool {
    text.starts_with(b"|") || text.starts_with(b"@@") || clean::is_cosmetic_rule(text)
}

/// The rules for whole hosts. They are held to the end, since any line may undo any other.
pub(super) struct Rules {
    allows_bare_names: bool,
    /// The rules' lines, each followed by a line feed.
    texts: Vec<u8>,
    line_numbers: Vec<u64>,
    cancelled: HashSet<Identity>,
    has_exceptions: bool,
    held_bytes: usize,
}

/// What makes two rules the same.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    host: Vec<u8>,
    options: u8,
    is_exception: bool,
}

impl Identity {
    fn of(rule: &HostRule<'_>) -> Self {
        let HostRule { options, is_exception, .. } = *rule;
        Self { host: rule.host.to_ascii_lowercase(), options, is_exception }
    }
}

impl Rules {
    pub(super) fn new(head: &Head) -> Self {
        Self {
            allows_bare_names: !declares_adblock(head),
            texts: Vec::new(),
            line_numbers: Vec::new(),
            cancelled: HashSet::new(),
            has_exceptions: false,
            held_bytes: 0,
        }
    }

    pub(super) fn read_line(&mut self, line: Line<'_>, sink: &mut Sink<'_>) -> Result<(), Fault> {
        let text = clean::trim(line.text);
        match Rule::parse(text, self.allows_bare_names) {
            Rule::Comment => {}
            Rule::Other => sink.skip(),
            Rule::Malformed => sink.refuse(line, Reason::Syntax, text)?,
            Rule::Host(rule) if rule.is_cancellation => {
                self.make_room(text.len() + UNDOING_RULE_OVERHEAD)?;
                self.cancelled.insert(Identity::of(&rule));
                sink.skip();
            }
            Rule::Host(rule) if is_name(rule.host) => {
                let overhead =
                    if rule.is_exception { UNDOING_RULE_OVERHEAD } else { size_of::<u64>() };
                self.make_room(line.text.len() + overhead)?;
                self.has_exceptions |= rule.is_exception;
                self.texts.extend_from_slice(line.text);
                self.texts.push(b'\n');
                self.line_numbers.push(line.number);
            }
            // Without its scheme, a user's name would not be known for a credential and masked.
            Rule::Host(rule) if rule.host.contains(&b'@') => {
                sink.refuse(line, Reason::Syntax, text)?;
            }
            // What is no name is offered at once, so that it is refused in its turn.
            Rule::Host(rule) if rule.is_exception => sink.offer_exception(line, rule.host)?,
            Rule::Host(rule) => sink.offer(line, rule.host)?,
        }
        Ok(())
    }

    fn make_room(&mut self, bytes: usize) -> Result<(), Fault> {
        self.held_bytes += bytes;
        if self.held_bytes > MAX_HELD_BYTES {
            let cause = "the adblock rules of one list may take 1 GiB at most; split the file";
            return Err(Error::new(ErrorKind::Limit, cause).into());
        }
        Ok(())
    }

    /// Offers the names of the rules that hold.
    pub(super) fn finish(self, sink: &mut Sink<'_>) -> Result<(), Fault> {
        let allowed = self.allowed_hosts();
        for (line, rule) in self.held() {
            if self.is_cancelled(&rule) {
                sink.skip();
            } else if rule.is_exception {
                sink.offer_exception(line, rule.host)?;
            } else if is_allowed(&rule, &allowed) {
                sink.skip();
            } else {
                sink.offer(line, rule.host)?;
            }
        }
        Ok(())
    }

    fn held(&self) -> impl Iterator<Item = (Line<'_>, HostRule<'_>)> {
        let texts = self.texts.split(|&byte| byte == b'\n');
        texts.zip(&self.line_numbers).filter_map(|(text, &number)| {
            let Rule::Host(rule) = Rule::parse(clean::trim(text), self.allows_bare_names) else {
                return None;
            };
            Some((Line { number, text, too_long: false }, rule))
        })
    }

    fn is_cancelled(&self, rule: &HostRule<'_>) -> bool {
        !self.cancelled.is_empty() && self.cancelled.contains(&Identity::of(rule))
    }

    /// Returns the hosts that an exception allows outright, each with whether one of those is important.
    fn allowed_hosts(&self) -> HashMap<Vec<u8>, bool> {
        let mut allowed = HashMap::new();
        if !self.has_exceptions {
            return allowed;
        }
        for (_, rule) in self.held() {
            if rule.is_exception && rule.is_unconditional() && !self.is_cancelled(&rule) {
                *allowed.entry(rule.host.to_ascii_lowercase()).or_default() |= rule.is_important();
            }
        }
        allowed
    }
}

/// Returns whether an exception for the rule's host, or for one above it, wins over the rule.
fn is_allowed(rule: &HostRule<'_>, allowed: &HashMap<Vec<u8>, bool>) -> bool {
    if allowed.is_empty() {
        return false;
    }
    let host = rule.host.to_ascii_lowercase();
    let label_starts = memchr::memchr_iter(b'.', &host).map(|dot| dot + 1);
    let mut exceptions =
        [0].into_iter().chain(label_starts).filter_map(|at| allowed.get(&host[at..]));
    exceptions.any(|&is_important| is_important || !rule.is_important())
}

fn is_name(host: &[u8]) -> bool {
    host.contains(&b'.') && str::from_utf8(host).is_ok_and(|host| Name::parse(host).is_ok())
}
