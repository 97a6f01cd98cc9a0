//! How the rows of lookups and of `dpk verify` look. The library has the views of queries.

use std::fmt::Display;
use std::io::{self, Write};

use dpk_reader::PackReport;
use dpk_reader::answer::{Domain, HostDetails, Seen, Tabular};
use dpk_reader::encode::View;
use serde::Serialize;

use crate::stderr::count;

/// Shows a row of `dpk name`.
pub(crate) struct NameDetails;

impl View for NameDetails {
    type Row = HostDetails;

    fn columns(&self) -> &[&str] {
        HostDetails::COLUMNS
    }

    fn write_text(&self, details: &HostDetails, out: &mut impl Write) -> io::Result<()> {
        let HostDetails { host, domain, .. } = details;
        writeln!(out, "{}", host.name)?;
        if let Some(domain) = domain {
            field(out, "domain", domain)?;
        }
        if host.wild {
            let also = if host.exact { " and as itself" } else { " only" };
            field(out, "seen as", format_args!("*.{}{also}", host.name))?;
        }
        sightings(out, &host.seen)
    }

    fn json(&self, details: &HostDetails) -> impl Serialize {
        details
    }

    fn with_cells<T>(&self, row: &HostDetails, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        row.with_cells(take)
    }
}

/// Shows a row of `dpk domain`.
pub(crate) struct Domains;

impl View for Domains {
    type Row = Domain;

    fn columns(&self) -> &[&str] {
        Domain::COLUMNS
    }

    fn write_text(&self, domain: &Domain, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}", domain.name)?;
        field(out, "suffix", &domain.suffix)?;
        sightings(out, &domain.seen)?;
        for evidence in &domain.evidence {
            let basis = evidence.basis.map_or("an unknown basis", |basis| basis.as_str());
            let tier = evidence.tier;
            let source = &evidence.source;
            let at = evidence.at;
            field(out, "evidence", format_args!("{basis} (tier {tier}) from {source}, {at}"))?;
        }
        if let Some(registered) = &domain.registered {
            field(out, "registered", format_args!("yes, by {}", registered.basis))?;
        }
        if let Some(names) = &domain.names {
            let over = if names.count_capped { "over " } else { "" };
            field(out, "holds", format_args!("{over}{}", count(names.count as u64, "name")))?;
        }
        Ok(())
    }

    fn json(&self, domain: &Domain) -> impl Serialize {
        domain
    }

    fn with_cells<T>(&self, row: &Domain, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        row.with_cells(take)
    }
}

/// Shows a row of `dpk verify`.
pub(crate) struct PackReports;

impl View for PackReports {
    type Row = PackReport;

    fn columns(&self) -> &[&str] {
        &["verdict", "dataset", "tag", "records", "failures"]
    }

    fn write_text(&self, pack: &PackReport, out: &mut impl Write) -> io::Result<()> {
        let records = count(pack.records, "record");
        writeln!(out, "{:<4}  {}  {records}", pack.report.verdict(), pack.tag)?;
        pack.report
            .failures()
            .try_for_each(|(check, error)| writeln!(out, "      {check}: {error}"))
    }

    fn json(&self, pack: &PackReport) -> impl Serialize {
        pack
    }

    fn with_cells<T>(&self, pack: &PackReport, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let PackReport { dataset, tag, records, report, .. } = pack;
        let failures = report.failures().map(|(check, error)| format!("{check}: {error}"));
        take(&[&report.verdict(), dataset, tag, records, &failures.collect::<Vec<_>>().join("\n")])
    }
}

fn sightings(out: &mut impl Write, seen: &Seen) -> io::Result<()> {
    field(out, "first seen", seen.first)?;
    field(out, "last seen", seen.last)?;
    seen.sources.iter().try_for_each(|by| {
        field(out, "source", format_args!("{}, {} to {}", by.source, by.first, by.last))
    })
}

fn field(out: &mut impl Write, label: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "  {label:<10}  {value}")
}
