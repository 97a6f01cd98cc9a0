//! Where names go in.

use alloc::string::String;
use core::fmt;
use std::io::Read;

use dpk::record::{Basis, Confidence, Evidence, KeyFlags, Record, Sighting, SourceBit};
use dpk::{Dataset, Day, DomainFinder, Moment, Normalizer, Refusal, Result, Span, Tick, Timestamp};

use super::recorder::Recorder;
use super::{Pending, Settings, invalid};
use crate::machinery::segment::check_raw_files;

/// The names of one day, from [`Ingest::day`](super::Ingest::day).
pub struct DayBatch<'a> {
    intake: Intake<'a>,
    records: Records,
}

/// The names of one window of a stream, from [`Ingest::window`](super::Ingest::window).
///
/// ```
/// use dpk_writer::dpk::Span;
/// use dpk_writer::{Ingest, MemoryStore, Observation};
///
/// let [start, seen, end] = ["08:00:00", "08:04:31", "08:10:00"]
///     .map(|clock| format!("2026-10-26T{clock}Z").parse().unwrap());
///
/// let mut ingest = Ingest::builder("oi-cs".parse()?).now(end).start(MemoryStore::default())?;
/// let mut window = ingest.window(Span::new(start, end).unwrap())?;
/// assert_eq!(window.add("www.example.com", Observation::at(seen))?, Ok(()));
/// assert_eq!(ingest.commit()?.packs.len(), 2);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
pub struct WindowBatch<'a> {
    intake: Intake<'a>,
    /// A stream sends many names a second.
    last: Option<(Observation, Records)>,
}

/// When a stream saw a name, and what it claims of its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Observation {
    time: Timestamp,
    claim: Option<(Basis, Confidence)>,
    /// The time of the claim, if it is not that of the sighting.
    registered: Option<Timestamp>,
    certificate_age: Option<u64>,
}

impl Observation {
    /// A sighting at `time`, with the source's usual evidence.
    pub fn at(time: Timestamp) -> Self {
        Self { time, claim: None, registered: None, certificate_age: None }
    }

    /// The same with this evidence for the domain. It must be on one of the source's bases.
    pub fn claiming(self, basis: Basis, confidence: Confidence) -> Self {
        Self { claim: Some((basis, confidence)), ..self }
    }

    /// The same with RDAP's word that the domain was registered at `time`. A time before 2026 is no
    /// sighting and no evidence: it only makes the domain suspect in that day's feed.
    pub fn registered(self, time: Timestamp) -> Self {
        Self { registered: Some(time), ..self.claiming(Basis::Rdap, Confidence::UNSTATED) }
    }

    /// The same, in a certificate that was this many seconds old. A domain first met in none younger
    /// than seven days is suspect in the feed.
    pub fn certificate_age(self, seconds: u64) -> Self {
        Self { certificate_age: Some(seconds), ..self }
    }
}

/// The fields of a name and of its domain at one time, under a placeholder key.
struct Records {
    name: Option<Record>,
    /// Absent where the domain is found later, from the sorted names.
    domain: Option<Record>,
}

pub(super) struct Intake<'a> {
    settings: &'a Settings,
    bit: SourceBit,
    pending: &'a mut Pending,
    normalizer: Normalizer<'a>,
    domains: DomainFinder<'a>,
}

impl<'a> Intake<'a> {
    pub(super) fn new(settings: &'a Settings, pending: &'a mut Pending) -> Result<Self> {
        let list = &settings.suffix_list;
        let bit = bit_of(&settings.source)?;
        Ok(Self {
            settings,
            bit,
            pending,
            normalizer: Normalizer::new(list),
            domains: DomainFinder::new(list),
        })
    }

    fn records(
        &self,
        moment: Moment,
        claim: Option<(Basis, Confidence)>,
        registered: Option<Tick>,
    ) -> Result<Records> {
        let source = &self.settings.source;
        let bit = self.bit;
        let at = moment.tick().filter(|_| self.pending.span.covers(moment.span()));
        let at =
            at.ok_or_else(|| invalid(format_args!("{moment} is outside {}", self.pending.span)))?;
        if let Some((basis, _)) = claim.filter(|(basis, _)| !source.bases().contains(basis)) {
            return Err(invalid(format_args!(
                "{} gives no evidence on the basis {basis}",
                source.id()
            )));
        }
        let seen = [Sighting::new(bit, at)];
        let evidence = match claim {
            Some((basis, confidence)) => {
                Some(Evidence::new(basis, bit, registered.unwrap_or(at), confidence))
            }
            None => usual_evidence(source, bit, at),
        };
        let name = source.feeds(Dataset::Names).then(|| Record::name("-", KeyFlags::EXACT, seen));
        let domain = (source.feeds(Dataset::Domains) && (name.is_none() || claim.is_some()))
            .then(|| Record::domain("-", KeyFlags::empty(), seen, evidence));
        Ok(Records { name: name.transpose()?, domain: domain.transpose()? })
    }

    #[inline]
    fn add(
        &mut self,
        text: &[u8],
        records: &Records,
        certificate_age: Option<u64>,
    ) -> Result<Result<(), Refusal>> {
        let (key, flags) = match self.normalizer.key(text) {
            Ok(name) => name,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if let Some(name) = &records.name {
            self.pending.names.push(name.row().with_key(key, flags)?)?;
        }
        if let Some(domain) = &records.domain
            && let Some(key) = self.domains.domain_of(key)
        {
            self.pending.domains.push(domain.row().with_key(key, KeyFlags::empty())?)?;
        }
        if let Some(age) = certificate_age
            && let Some(key) = self.domains.domain_of(key)
        {
            self.pending.facts.note_certificate(&String::from_utf8_lossy(key), self.bit, age);
        }
        Ok(Ok(()))
    }

    fn note_old_registration(&mut self, text: &[u8]) -> Result<(), Refusal> {
        if let Some(key) = self.domains.domain_of(self.normalizer.key(text)?.0) {
            self.pending.facts.note_old_registration(&String::from_utf8_lossy(key), self.bit);
        }
        Ok(())
    }
}

impl<'a> DayBatch<'a> {
    pub(super) fn new(intake: Intake<'a>, day: Day) -> Result<Self> {
        Ok(Self { records: intake.records(day.into(), None, None)?, intake })
    }

    /// Normalises and takes one name, or says why it is none. Nothing is trimmed.
    ///
    /// # Errors
    ///
    /// [`Io`](dpk::ErrorKind::Io) from the temporary file.
    #[inline]
    pub fn add(&mut self, name: impl AsRef<[u8]>) -> Result<Result<(), Refusal>> {
        self.intake.add(name.as_ref(), &self.records, None)
    }

    /// Has `read` add the names of `file`. Its hash goes into the segments' tags, and its bytes into the
    /// store if the source's raw files are kept.
    ///
    /// # Errors
    ///
    /// That of `read`; [`Io`](dpk::ErrorKind::Io) from reading whatever that leaves of the file, or past
    /// 2 GiB of one that is kept.
    pub fn add_file<T>(
        &mut self,
        file: impl Read + Send,
        read: impl FnOnce(&mut (dyn Read + Send), &mut Self) -> Result<T>,
    ) -> Result<T> {
        let settings = self.intake.settings;
        let mut file = Recorder::new(file, settings.keeps_raw.then(|| settings.workspace.clone()));
        let outcome = read(&mut file, self)?;
        let pending = &mut self.intake.pending;
        let file = file.finish()?;
        if pending.files.iter().all(|known| known.blob != file.blob) {
            pending.files.push(file);
        }
        let kept = if settings.keeps_raw { pending.files.len() } else { 0 };
        check_raw_files(settings.source.id(), pending.span, kept).map(|()| outcome)
    }
}

impl<'a> WindowBatch<'a> {
    pub(super) fn new(intake: Intake<'a>) -> Self {
        Self { intake, last: None }
    }

    /// Normalises and takes one name, or says why it is none. Nothing is trimmed.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a time outside the window or a basis
    /// that is not the source's, and [`Io`](dpk::ErrorKind::Io) from the temporary file.
    pub fn add(
        &mut self,
        name: impl AsRef<[u8]>,
        seen: Observation,
    ) -> Result<Result<(), Refusal>> {
        let age = seen.certificate_age;
        let seen = Observation { certificate_age: None, ..seen };
        let (_, records) = match &mut self.last {
            Some(last) if last.0 == seen => last,
            last => {
                let registered = seen.registered.and_then(|time| Moment::from(time).tick());
                last.insert((seen, self.intake.records(seen.time.into(), seen.claim, registered)?))
            }
        };
        if seen.registered.is_some_and(|time| time < Timestamp::EPOCH) {
            return Ok(self.intake.note_old_registration(name.as_ref()));
        }
        self.intake.add(name.as_ref(), records, age)
    }
}

pub(super) fn bit_of(source: &dpk::source::Source) -> Result<SourceBit> {
    source.bit().ok_or_else(|| invalid(format_args!("{} has no source bit", source.id())))
}

/// The evidence that any sighting by `source` is.
pub(super) fn usual_evidence(
    source: &dpk::source::Source,
    bit: SourceBit,
    at: Tick,
) -> Option<Evidence> {
    source.bases().first().map(|&basis| Evidence::new(basis, bit, at, Confidence::UNSTATED))
}

fn debug(name: &str, span: Span, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.debug_struct(name).field("span", &span).finish_non_exhaustive()
}

impl fmt::Debug for DayBatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug("DayBatch", self.intake.pending.span, f)
    }
}

impl fmt::Debug for WindowBatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug("WindowBatch", self.intake.pending.span, f)
    }
}
