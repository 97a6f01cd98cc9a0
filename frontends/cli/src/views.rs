//! How each kind of row looks as text, as JSON and as cells.

use std::fmt::Display;
use std::io::{self, Write};

use dpk::Name;
use dpk_reader::PackReport;
use dpk_reader::answer::{Arrival, Domain, Host, HostDetails, Seen, Subdomain, Tabular};
use serde::Serialize;

use crate::names_out::NameView;
use crate::output::View;
use crate::stderr::count;
use crate::text::{cells, cells_of};

/// A row of `dpk subdomains`.
pub(crate) struct Subdomains;

impl View for Subdomains {
    type Row = Host;
    const COLUMNS: &[&str] = Subdomain::COLUMNS;

    fn text(host: &Host, out: &mut impl Write) -> io::Result<()> {
        Names::text(host, out)
    }

    fn json(host: &Host) -> impl Serialize {
        host.as_subdomain()
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(&row.as_subdomain())
    }
}

impl NameView for Subdomains {
    fn name(host: &Host) -> &Name {
        &host.name
    }
}

/// A row of `dpk names`.
pub(crate) struct Names;

impl View for Names {
    type Row = Host;
    const COLUMNS: &[&str] = Host::COLUMNS;

    #[inline]
    fn text(host: &Host, out: &mut impl Write) -> io::Result<()> {
        out.write_all(host.name.as_str().as_bytes())?;
        out.write_all(b"\n")
    }

    fn json(host: &Host) -> impl Serialize {
        host
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}

impl NameView for Names {
    fn name(host: &Host) -> &Name {
        &host.name
    }
}

/// A row of `dpk new`.
pub(crate) struct Arrivals;

impl View for Arrivals {
    type Row = Arrival;
    const COLUMNS: &[&str] = Arrival::COLUMNS;

    #[inline]
    fn text(arrival: &Arrival, out: &mut impl Write) -> io::Result<()> {
        out.write_all(arrival.name.as_str().as_bytes())?;
        out.write_all(b"\n")
    }

    fn json(arrival: &Arrival) -> impl Serialize {
        arrival
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}

impl NameView for Arrivals {
    fn name(arrival: &Arrival) -> &Name {
        &arrival.name
    }
}

/// A row of `dpk name`.
pub(crate) struct NameDetails;

impl View for NameDetails {
    type Row = HostDetails;
    const COLUMNS: &[&str] = HostDetails::COLUMNS;

    fn text(
        HostDetails { host, domain, .. }: &HostDetails,
        out: &mut impl Write,
    ) -> io::Result<()> {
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

    fn json(details: &HostDetails) -> impl Serialize {
        details
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}

/// A row of `dpk domain`.
pub(crate) struct Domains;

impl View for Domains {
    type Row = Domain;
    const COLUMNS: &[&str] = Domain::COLUMNS;

    fn text(domain: &Domain, out: &mut impl Write) -> io::Result<()> {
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

    fn json(domain: &Domain) -> impl Serialize {
        domain
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}

/// A row of `dpk verify`.
pub(crate) struct PackReports;

impl View for PackReports {
    type Row = PackReport;
    const COLUMNS: &[&str] = &["verdict", "dataset", "tag", "records", "failures"];

    fn text(pack: &PackReport, out: &mut impl Write) -> io::Result<()> {
        let records = count(pack.records, "record");
        writeln!(out, "{:<4}  {}  {records}", pack.report.verdict(), pack.tag)?;
        pack.report
            .failures()
            .try_for_each(|(check, error)| writeln!(out, "      {check}: {error}"))
    }

    fn json(pack: &PackReport) -> impl Serialize {
        pack
    }

    fn cells(PackReport { dataset, tag, records, report, .. }: &PackReport) -> Vec<String> {
        let failures = report.failures().map(|(check, error)| format!("{check}: {error}"));
        cells([&report.verdict(), dataset, tag, records, &failures.collect::<Vec<_>>().join("\n")])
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
