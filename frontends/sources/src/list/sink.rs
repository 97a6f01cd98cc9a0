//! Where every format sends what it finds: the caller's functions, and the tally.

use dpk::{Refusal, Result};

use super::fault::Fault;
use super::lines::{Line, Lines};
use super::{Column, Reason, RefusedLine, Tally, Value, clean};

/// Room for any name in Unicode. One name may have any number of records, and is normalised for each.
const MAX_OWNER_LEN: usize = 1024;

type KeepName<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Result<(), Refusal>>;
type KeepPair<'a> = &'a mut dyn FnMut(&[u8], Value<'_>) -> Result<Result<(), Refusal>>;
type Report<'a> = &'a mut dyn FnMut(&RefusedLine<'_>) -> Result<()>;

pub(super) type PairSink<'a> = Sink<'a, KeepPair<'a>>;

pub(super) struct Sink<'a, K = KeepName<'a>> {
    keep: K,
    report: Report<'a>,
    tally: Tally,
    last_refused_line: u64,
}

impl<'a, K> Sink<'a, K> {
    pub(super) fn new(keep: K, report: Report<'a>) -> Self {
        Self { keep, report, tally: Tally::default(), last_refused_line: 0 }
    }

    /// Passes each line to `read`, but for those that are too long.
    #[inline]
    pub(super) fn for_each(
        &mut self,
        mut lines: Lines<'_>,
        mut read: impl FnMut(Line<'_>, &mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        while let Some(line) = lines.next()? {
            if line.too_long {
                self.refuse(line, Reason::LineLong, b"")?;
            } else {
                read(line, self)?;
            }
        }
        Ok(())
    }

    /// Refuses `line`, once however many of its names fail. Messages may show `culprit`.
    #[cold]
    pub(super) fn refuse(
        &mut self,
        line: Line<'_>,
        reason: Reason,
        culprit: &[u8],
    ) -> Result<(), Fault> {
        if self.last_refused_line != line.number {
            self.last_refused_line = line.number;
            let refused = RefusedLine::new(line.number, reason, line.text, culprit);
            self.tally.count_refused(&refused);
            (self.report)(&refused)?;
        }
        Ok(())
    }

    /// Counts an entry that is sound and lists no host.
    pub(super) fn skip(&mut self) {
        self.tally.skipped += 1;
    }

    pub(super) fn note_chosen_column(&mut self, column: Option<Column>) {
        self.tally.column = column;
    }

    pub(super) fn into_tally(self) -> Tally {
        self.tally
    }

    /// The tally, if it is that of a list read in its right format.
    pub(super) fn finish(self) -> Result<Tally, Fault> {
        let kept = self.tally.kept();
        let refused = self.tally.refused();
        if kept > 0 && refused <= kept {
            return Ok(self.tally);
        }
        Err(Fault::Unusable(match self.tally.samples().first() {
            None => "it holds no names".into(),
            Some(first) if kept == 0 => format!("no name was kept, {refused} refused ({first})"),
            Some(first) => {
                format!("more than half was refused: {refused}, with {kept} kept ({first})")
            }
        }))
    }
}

impl Sink<'_> {
    /// Offers text that the format's syntax has already cut down to a name.
    pub(super) fn offer(&mut self, line: Line<'_>, name: &[u8]) -> Result<(), Fault> {
        self.try_keep(name)?.or_else(|refusal| self.refuse(line, refusal.into(), name))
    }

    /// Offers text that is most often a bare name, but may need cleaning or be a comment.
    #[inline]
    pub(super) fn offer_written(&mut self, line: Line<'_>, text: &[u8]) -> Result<(), Fault> {
        self.try_keep(text)?.or_else(|refusal| self.offer_cleaned(line, text, refusal))
    }

    fn offer_cleaned(&mut self, line: Line<'_>, text: &[u8], first: Refusal) -> Result<(), Fault> {
        let verdict = match clean::name_in(text) {
            [] => Ok(()),
            name if name.len() == text.len() => Err(first),
            name => self.try_keep(name)?,
        };
        verdict.or_else(|refusal| self.refuse(line, refusal.into(), clean::trim(text)))
    }

    /// Offers a cell or a JSON string, which may hold a name on each of several lines.
    pub(super) fn offer_cell(&mut self, line: Line<'_>, cell: &[u8]) -> Result<(), Fault> {
        cell.split(|&byte| byte == b'\n')
            .filter(|text| !text.is_empty())
            .try_for_each(|text| self.offer_written(line, text))
    }

    #[inline]
    fn try_keep(&mut self, name: &[u8]) -> Result<Result<(), Refusal>> {
        let verdict = (self.keep)(name)?;
        self.tally.kept += u64::from(verdict.is_ok());
        Ok(verdict)
    }
}

impl PairSink<'_> {
    #[inline]
    pub(super) fn offer(
        &mut self,
        line: Line<'_>,
        name: &[u8],
        value: Value<'_>,
    ) -> Result<(), Fault> {
        self.try_keep(name, value)?.or_else(|refusal| self.refuse(line, refusal.into(), line.text))
    }

    #[inline]
    pub(super) fn try_keep(
        &mut self,
        name: &[u8],
        value: Value<'_>,
    ) -> Result<Result<(), Refusal>> {
        if name.len() > MAX_OWNER_LEN {
            return Ok(Err(Refusal::NameLong));
        }
        let verdict = (self.keep)(name, value)?;
        self.tally.kept += u64::from(verdict.is_ok());
        Ok(verdict)
    }

    pub(super) fn has_kept(&self) -> bool {
        self.tally.kept > 0
    }
}
