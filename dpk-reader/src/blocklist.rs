//! Names as the files that blockers load. With `std`, `encode::Encoder` writes a whole list of them.
//!
//! ```
//! use dpk_reader::blocklist::Blocklist;
//!
//! let list = Blocklist::adblock();
//! let name = "example.com".parse()?;
//! assert_eq!(format!("{}{}", list.header(), list.rule(&name)?), "||example.com^\n");
//! # Ok::<(), dpk_reader::Error>(())
//! ```

use core::fmt::{self, Display};

use dpk::{Error, ErrorKind, Name, Result, Timestamp};

const MAX_NAME_LEN: usize = 253;

/// The syntax of a blocklist. A file is its [`header`](Self::header), and a [`rule`](Self::rule) for
/// each name.
#[derive(Clone, Copy, Debug)]
pub struct Blocklist(Syntax);

#[derive(Clone, Copy, Debug)]
enum Syntax {
    Hosts,
    Adblock,
    Rpz {
        serial: u32,
        /// The length of the longest name that fits before the zone's own.
        room: usize,
    },
}

impl Blocklist {
    /// How long the name of an RPZ is taken to be, if it is not given.
    pub const ZONE_LEN: usize = 32;

    /// A hosts file, which blocks each name alone.
    pub fn hosts() -> Self {
        Self(Syntax::Hosts)
    }

    /// An adblock filter list, which blocks each name and all below it.
    pub fn adblock() -> Self {
        Self(Syntax::Adblock)
    }

    /// A response policy zone, which makes each name and all below it not exist. Its serial is `now`.
    ///
    /// The file loads under any name as long as `zone`, or without one, of [`ZONE_LEN`](Self::ZONE_LEN).
    pub fn rpz(zone: Option<&Name>, now: Timestamp) -> Self {
        let zone_len = zone.map_or(Self::ZONE_LEN, |zone| zone.as_str().len());
        let room = MAX_NAME_LEN.saturating_sub(zone_len + ".".len());
        // The cast may wrap, which DNS serial numbers allow for (RFC 1982).
        Self(Syntax::Rpz { serial: now.unix() as u32, room })
    }

    /// The lines before the first rule.
    pub fn header(&self) -> impl Display + use<> {
        Header(self.0)
    }

    /// The lines that block `name`.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if the name is too long for the zone, and
    /// [`Unsupported`](ErrorKind::Unsupported) if a resolver would take it for a trigger such as
    /// `rpz-ip`. Leave it out, and the file is sound.
    pub fn rule<'a>(&self, name: &'a Name) -> Result<impl Display + use<'a>> {
        if let Syntax::Rpz { room, .. } = self.0 {
            if name.as_str().len() > room {
                let cause = format_args!(
                    "{name} is too long for the zone, which has room for {room} bytes"
                );
                return Err(Error::new(ErrorKind::Limit, cause));
            }
            let last_label = name.as_str().rsplit('.').next().unwrap_or_default();
            if last_label.starts_with("rpz-") {
                let cause = format_args!("{name} would be read as a trigger of another kind");
                return Err(Error::new(ErrorKind::Unsupported, cause));
            }
        }
        Ok(Rule(self.0, name.as_str()))
    }
}

struct Header(Syntax);

impl Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Syntax::Rpz { serial, .. } = self.0 else { return Ok(()) };
        writeln!(f, "$TTL 300")?;
        writeln!(f, "@ SOA localhost. root.localhost. {serial} 3600 600 604800 300")?;
        writeln!(f, "@ NS localhost.")
    }
}

struct Rule<'a>(Syntax, &'a str);

impl Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(Syntax::Hosts, name) => writeln!(f, "0.0.0.0 {name}"),
            Self(Syntax::Adblock, name) => writeln!(f, "||{name}^"),
            // Where the wildcard does not fit, no name below does.
            Self(Syntax::Rpz { room, .. }, name) if "*.".len() + name.len() > room => {
                writeln!(f, "{name} CNAME .")
            }
            Self(Syntax::Rpz { .. }, name) => writeln!(f, "{name} CNAME .\n*.{name} CNAME ."),
        }
    }
}
