//! Which CSV column or JSON field holds the names, when the caller does not say.

use dpk::Quoted;

use super::fault::Fault;
use super::{Column, clean};

/// Headings that promise host names, in lower case and without punctuation or a plural's `s`.
const HOST_HEADINGS: &[&str] =
    &["dnsname", "domain", "domainname", "fqdn", "host", "hostname", "subdomain"];
/// Words of a heading that may promise fuller names than a column called "domain" has.
const RIVAL_WORDS: &[&str] = &["fqdn", "host", "subdomain"];
/// The words of headings such as `url.domain`, which would otherwise pass for names.
const HEADING_WORDS: &str = "client destination dns domain fqdn host hostname http name names \
                             parsed qry query question server sni source tls url";
/// How many columns a message lists.
const LISTED: usize = 12;

/// A column or field, and what the head of the file has in it.
pub(super) struct Candidate {
    /// Its heading or path, or its number if it has neither.
    pub(super) label: String,
    names: usize,
    filled: usize,
}

impl Candidate {
    pub(super) fn new(label: String) -> Self {
        Self { label, names: 0, filled: 0 }
    }

    pub(super) fn observe(&mut self, value: &[u8]) {
        self.filled += usize::from(!clean::trim(value).is_empty());
        self.names += usize::from(holds_name(value));
    }

    fn is_mostly_names(&self) -> bool {
        self.names > 0 && self.names * 2 >= self.filled
    }

    fn is_preferred(&self) -> bool {
        self.names > 0 && is_known_heading(&self.label)
    }

    fn is_rival(&self) -> bool {
        let label = folded(&self.label);
        self.is_preferred() || RIVAL_WORDS.iter().any(|word| label.contains(word))
    }
}

/// The outcome of [`choose`].
pub(super) struct Choice {
    pub(super) index: usize,
    /// The column, if others held names too.
    pub(super) contested: Option<Column>,
}

/// The only candidate with names, or else the only one whose heading says that it is the one.
/// The order of the candidates never matters. `noun` is what the format calls them.
pub(super) fn choose(candidates: &[Candidate], noun: &str) -> Result<Choice, Fault> {
    let those = |test: fn(&Candidate) -> bool| -> Vec<_> {
        candidates.iter().enumerate().filter(|(_, candidate)| test(candidate)).collect()
    };
    // The head of a sorted file may be all addresses, so a heading counts even with no name below.
    let tests: [fn(&Candidate) -> bool; 2] = [
        |it| it.is_mostly_names() || it.filled > 0 && promises_hosts(&it.label),
        |it| it.names > 0,
    ];
    let Some(holders) = tests.into_iter().map(those).find(|found| !found.is_empty()) else {
        // With nothing to choose from, the tally will tell what is wrong.
        if candidates.len() <= 1 || candidates.iter().all(|it| it.filled == 0) {
            return Ok(Choice { index: 0, contested: None });
        }
        return Err(Fault::Unusable(format!(
            "no {noun} holds names in the first lines; choose the column"
        )));
    };
    if let [(index, _)] = holders[..] {
        return Ok(Choice { index, contested: None });
    }
    let mut rivals = holders.iter().filter(|(_, holder)| holder.is_rival());
    match (rivals.next(), rivals.next()) {
        (Some(&(index, only)), None) if only.is_preferred() => {
            Ok(Choice { index, contested: Some(Column(only.label.clone())) })
        }
        _ => Err(Fault::Unusable(format!(
            "more than one {noun} may hold the names ({}); choose the column",
            listed(holders.iter().map(|&(_, holder)| holder)),
        ))),
    }
}

/// The fault of asking for a column that is not among `candidates`.
pub(super) fn absent(column: &Column, candidates: &[Candidate], noun: &str) -> Fault {
    Fault::Unusable(format!(
        "it has no {noun} {}; choose the column from {}",
        Quoted(&column.0),
        listed(candidates.iter()),
    ))
}

fn listed<'a>(candidates: impl ExactSizeIterator<Item = &'a Candidate>) -> String {
    let more = if candidates.len() > LISTED { ", ..." } else { "" };
    let labels = candidates.take(LISTED).map(|it| Quoted(&it.label).to_string());
    labels.collect::<Vec<_>>().join(", ") + more
}

/// Whether a cell or JSON string starts with a name.
pub(super) fn holds_name(value: &[u8]) -> bool {
    clean::trim(value).split(|&byte| byte == b'\n').next().is_some_and(clean::looks_like_name)
}

/// Whether a column of names with this heading is the one that its file is about.
pub(super) fn is_known_heading(heading: &str) -> bool {
    promises_hosts(heading) || folded(heading) == "name"
}

/// Whether `text` is a field's path used as a heading, although it is also a valid name.
pub(super) fn is_dotted_heading(text: &str) -> bool {
    let is_known = |word| HEADING_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    text.contains('.') && text.split('.').all(is_known)
}

fn promises_hosts(heading: &str) -> bool {
    HOST_HEADINGS.contains(&folded(heading).as_str())
}

fn folded(heading: &str) -> String {
    let mut folded = heading.to_lowercase();
    folded.retain(char::is_alphanumeric);
    if folded.ends_with('s') {
        folded.pop();
    }
    folded
}
