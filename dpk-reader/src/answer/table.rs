use core::fmt::{self, Display};

use dpk::dump::Dump;

use super::{Alias, Arrival, Host, Resolution, Subdomain};

/// A row as the cells of a table. None holds a comma, a quote or a line end.
///
/// ```
/// use dpk_reader::answer::{Alias, Tabular};
///
/// assert_eq!(Alias::COLUMNS.join(","), "domain,target,wild");
/// ```
pub trait Tabular {
    /// The headings.
    const COLUMNS: &[&str];

    /// Gives its cells to `take`, in that order. A list has spaces between its items.
    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T;
}

impl Tabular for Host {
    const COLUMNS: &[&str] = &["name", "first_seen", "last_seen", "sources", "wild", "censored"];

    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let Self { name, seen, wild, censored, .. } = self;
        take(&[
            name,
            &seen.first,
            &seen.last,
            &Spaced(|| seen.sources.iter().map(|it| &it.source)),
            wild,
            censored,
        ])
    }
}

impl Tabular for Subdomain<'_> {
    const COLUMNS: &'static [&'static str] =
        &["subdomain", "first_seen_on", "last_seen_on", "sources", "wild", "censored"];

    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let Host { name, seen, wild, censored, .. } = self.0;
        let sources = Spaced(|| seen.sources.iter().map(|it| &it.source));
        take(&[name, &seen.first.day(), &seen.last.day(), &sources, wild, censored])
    }
}

impl Tabular for Arrival {
    const COLUMNS: &[&str] =
        &["domain", "first_seen", "first_seen_precision", "basis", "sources", "flags", "class"];

    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let Self { name, first_seen, bases, sources, class, .. } = self;
        let (bases, sources, flags) =
            (Spaced(|| bases), Spaced(|| sources), Spaced(|| self.flag_names()));
        take(&[name, first_seen, &first_seen.precision(), &bases, &sources, &flags, class])
    }
}

impl Tabular for Resolution {
    const COLUMNS: &[&str] = &["domain", "apex_domain", "tld", "ip", "wild"];

    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        take(&[&self.name, &Spaced(|| &self.apex_domain), &self.tld, &self.address, &self.wild])
    }
}

impl Tabular for Alias {
    const COLUMNS: &[&str] = &["domain", "target", "wild"];

    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        take(&[&self.name, &self.target, &self.wild])
    }
}

impl Tabular for Dump {
    const COLUMNS: &[&str] = &["dataset", "source", "date", "bytes", "sha256", "tag"];

    fn with_cells<T>(&self, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        take(&[
            &self.kind,
            &Spaced(|| &self.source),
            &self.date,
            &self.bytes,
            &self.sha256,
            &self.tag,
        ])
    }
}

struct Spaced<F>(F);

impl<F: Fn() -> I, I: IntoIterator<Item: Display>> Display for Spaced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut items = self.0().into_iter();
        items.next().map_or(Ok(()), |first| first.fmt(f))?;
        items.try_for_each(|item| write!(f, " {item}"))
    }
}
