//! A list whose format nobody has stated. Each of its lines shows its own syntax.

use dpk::Refusal;

use super::adblock::{self, Rules};
use super::zone::rpz;
use super::{Votes, dnsmasq, hosts, tools, unbound};
use crate::list::fault::Fault;
use crate::list::lines::{Head, Line, Lines};
use crate::list::sink::Sink;
use crate::list::url::after_scheme;
use crate::list::{Format, clean};

struct Reader {
    /// The formats that the first lines show.
    votes: Votes,
    /// Whether the file is a filter list, in which most text that is no rule for a host is still a rule.
    is_filter_list: bool,
    rules: Rules,
    first_filter_rule: Option<u64>,
    /// The first line such as `example.com/ads/`, which a filter list means as a part of a site.
    first_bare_url: Option<u64>,
    /// The first line such as `banner.png` that was taken for a name, since no filter rule was known yet.
    first_file_name: Option<u64>,
}

pub(in crate::list) fn read(
    head: &Head,
    lines: Lines<'_>,
    sink: &mut Sink<'_>,
) -> Result<(), Fault> {
    let votes = Votes::of(head);
    let is_filter_list = adblock::declares_adblock(head) || votes.has_majority(Format::Adblock);
    let mut reader = Reader {
        votes,
        is_filter_list,
        rules: Rules::new(head),
        first_filter_rule: None,
        first_bare_url: None,
        first_file_name: None,
    };
    // A list of what to allow is mostly typed by hand, and may have globs among its rules.
    if is_filter_list && (!sink.takes_exceptions || adblock::declares_adblock(head)) {
        sink.for_each(lines, |line, sink| reader.read_line(line, Refusal::Charset, sink))?;
    } else {
        // Most lines are bare names, and those cost no more than in a plain list.
        sink.for_each(lines, |line, sink| {
            if reader.is_rule_for_file(line.text, line.number) {
                return reader.read_filter_rule(line, sink);
            }
            match sink.try_keep(line.text)? {
                Ok(()) => Ok(()),
                Err(refusal) => reader.read_line(line, refusal, sink),
            }
        })?;
    }
    reader.rules.finish(sink)
}

impl Reader {
    /// Reads a line that is not a bare name, for the reason `refusal`.
    #[inline(never)]
    fn read_line(
        &mut self,
        line: Line<'_>,
        refusal: Refusal,
        sink: &mut Sink<'_>,
    ) -> Result<(), Fault> {
        let text = clean::trim(line.text);
        if text.starts_with(b"||") || text.starts_with(b"@@") {
            return self.read_filter_rule(line, sink);
        }
        let text = clean::without_comment(text);
        if text.is_empty() {
            Ok(())
        } else if hosts::is_entry(text) {
            hosts::read_line(line, sink)
        } else if dnsmasq::is_rule(text) || self.is_setting_of(Format::Dnsmasq, text) {
            dnsmasq::read_line(line, sink)
        } else if unbound::is_rule(text) || self.is_setting_of(Format::Unbound, text) {
            unbound::read_line(line, sink)
        } else if rpz::is_rule(text) {
            rpz::read_lone_rule(line, sink)
        } else if self.is_filter_list
            || adblock::is_rule(text)
            || self.is_rule_for_file(text, line.number)
        {
            self.read_filter_rule(line, sink)
        } else {
            if text.contains(&b'/') && after_scheme(text).is_none() && clean::looks_like_name(text)
            {
                self.first_bare_url.get_or_insert(line.number);
                self.check_for_doubt()?;
            }
            tools::read_refused_line(line, refusal, sink)
        }
    }

    /// Returns whether `text` is such as `banner.png`, and the list is known to have a filter rule. Without
    /// one the line is noted, in case a rule follows.
    #[inline]
    fn is_rule_for_file(&mut self, text: &[u8], line_number: u64) -> bool {
        if !adblock::has_file_ending(text) || !clean::is_plausible_name(text) {
            return false;
        }
        let has_rules = self.first_filter_rule.is_some() || self.votes.has(Format::Adblock);
        if !has_rules {
            self.first_file_name.get_or_insert(line_number);
        }
        has_rules
    }

    fn is_setting_of(&self, format: Format, text: &[u8]) -> bool {
        let is_setting = match format {
            Format::Dnsmasq => dnsmasq::is_setting(text),
            _ => unbound::is_setting(text),
        };
        is_setting && self.votes.has(format)
    }

    fn read_filter_rule(&mut self, line: Line<'_>, sink: &mut Sink<'_>) -> Result<(), Fault> {
        self.first_filter_rule.get_or_insert(line.number);
        self.check_for_doubt()?;
        self.rules.read_line(line, sink)
    }

    fn check_for_doubt(&self) -> Result<(), Fault> {
        let Some(rule) = self.first_filter_rule else { return Ok(()) };
        let doubt = match (self.first_bare_url, self.first_file_name) {
            (Some(url), _) => format!("line {url} may be a URL or a rule for a part of a site"),
            (None, Some(file)) => format!("line {file} may be a name or a rule for a file"),
            (None, None) => return Ok(()),
        };
        Err(Fault::Doubtful(format!(
            "line {rule} is an adblock rule, so {doubt}; set the format to lines or adblock"
        )))
    }
}
