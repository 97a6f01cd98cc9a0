// What queries give. The shapes are made in src/json.rs.

/** A UTC day, as `2026-10-26`. */
export type Day = string;
/** A UTC time, as `2026-10-26T08:00:00Z`. */
export type Timestamp = string;
/** A `Day` or a `Timestamp`, as exact as the source that gave it. `new Date()` takes either. */
export type Moment = string;
/** A digest, as `sha256:` and 64 hexadecimal digits. */
export type Digest = string;

/** Data, and what it rests on. */
export interface Answer<Data> {
  readonly data: Data;
  readonly meta: Meta;
}

/** When a name or a domain was seen. The last sighting is no claim that it still resolves. */
export interface Seen {
  readonly firstSeen: Moment;
  readonly lastSeen: Moment;
  /** The ids of the sources that saw it, in order. */
  readonly sources: readonly string[];
  /** When each of them did. */
  readonly sightings: readonly Sighting[];
}

export interface Sighting {
  readonly source: string;
  readonly firstSeen: Moment;
  readonly lastSeen: Moment;
}

/** A host name or, from `allDomains`, a registrable domain. */
export interface Host extends Seen {
  /** The name, without any `*.`, and with `xn--` for an international label. */
  readonly name: string;
  /** Whether it was seen as `*.name`. */
  readonly wild: boolean;
  /** Whether it was seen as itself. */
  readonly exact: boolean;
  /** Whether it was first seen so early in the corpus that it may well be older. */
  readonly censored: boolean;
  readonly matched: readonly Hit[];
}

/** A `Host` with what the Public Suffix List says of its name. */
export interface HostDetails extends Host {
  readonly suffix: string;
  /** Its registrable domain. */
  readonly domain: string | null;
  /** The same, where private suffixes such as `github.io` count. */
  readonly site: string | null;
}

/** A rule of a hunt that a name met. */
export interface Hit {
  readonly rule: string;
  readonly kind: "substring" | "glob" | "brand" | "look-alike" | "typo" | "split" | "regex";
  /** How unlikely it is that the name met a brand by chance, from 1 to 100. */
  readonly score: number;
  /** The part of the name that holds the brand. */
  readonly place: "domain" | "subdomain" | null;
}

/** Why a source holds a domain to be new. */
export type Basis = "zone" | "rdap" | "nrd-list" | "nrd-ct+rdap" | "ct-first";

/** The claim that a registry took a domain. */
export interface Registration {
  readonly basis: Basis;
  /** From 1, the strongest, to 10, or 0 if none is stated. */
  readonly confidence: number;
  readonly sources: readonly string[];
}

/** A domain, a site or a name that was new to the corpus, as it was known on that first day. */
export interface Arrival {
  readonly name: string;
  readonly firstSeen: Moment;
  /** The sources that saw it on that day. */
  readonly sources: readonly string[];
  /** Why they hold it to be new, strongest first. */
  readonly bases: readonly Basis[];
  /** How well it is backed. */
  readonly class: "registered-confirmed" | "corroborated" | "single";
  readonly registered: Registration | null;
  readonly flags: readonly ArrivalFlag[];
  /** Whether unrelated owners share it, as they do `github.io`. To block it would block them all. */
  readonly shared: boolean;
  readonly wild: boolean;
  readonly matched: readonly Hit[];
  /** Only a page that is `inFull` has this. */
  readonly lastSeen?: Moment;
  /** Only a page that is `inFull` has these, which include later sources. */
  readonly sightings?: readonly Sighting[];
}

export type ArrivalFlag =
  | "provisional"
  | "suspect"
  | "corroborated"
  | "censored"
  | "cert-age"
  | "rdap-before-2026";

/** A registrable domain, with the sightings of all names at and below it. */
export interface Domain extends Seen {
  readonly name: string;
  readonly suffix: string;
  readonly site: string | null;
  readonly evidence: readonly Evidence[];
  readonly registered: Registration | null;
  /** Whether sources of two families first saw it within 48 hours. */
  readonly corroborated: boolean;
  /** Only a dossier has this. */
  readonly names: NameSummary | null;
}

export interface Evidence {
  /** 1 comes from a registry, 2 is a third party's claim, and 3 is only a sign. */
  readonly tier: number;
  readonly basis: Basis | null;
  readonly source: string;
  readonly at: Moment;
  readonly confidence: number;
}

export interface NameSummary {
  /** The number of names, up to 10,000. */
  readonly count: number;
  readonly countCapped: boolean;
  /** Of those counted, the 20 that were seen last. */
  readonly sample: readonly string[];
}

/** A name that resolved to an address. */
export interface Resolution {
  readonly name: string;
  readonly domain: string | null;
  readonly suffix: string;
  readonly address: string;
  readonly wild: boolean;
}

/** A name whose CNAME record pointed at a target. */
export interface Alias {
  readonly name: string;
  readonly target: string;
  readonly wild: boolean;
}

export interface NameCount {
  /** The parent or the domain, or `null` for the whole corpus. */
  readonly under: string | null;
  readonly count: number;
}

export interface DayCount {
  readonly date: Day;
  /** The number of rows, suspect ones included. */
  readonly count: number;
  readonly suspect: number;
}

export interface SuffixCount {
  readonly suffix: string;
  /** The number of rows, suspect ones included. */
  readonly count: number;
  readonly suspect: number;
  readonly bySource: Readonly<Record<string, number>>;
}

/** What an answer rests on. */
export interface Meta {
  /** The time up to which the corpus has data. */
  readonly asOf: Timestamp;
  /** The root that answered, or of several stores, the first one's. */
  readonly root: Digest;
  /** The root of each store. Keep them for `addedSince`. */
  readonly roots: readonly Digest[];
  readonly corpusSince: Day;
  /** A corpus is warming for 90 days, in which an old name may look new. */
  readonly confidence: "warming" | "full";
  readonly sourcesUsed: readonly string[];
  readonly sourcesFailed: readonly {
    readonly source: string;
    readonly since: Timestamp;
    readonly error: "late" | "down";
  }[];
  readonly tiersRead: readonly string[];
  /** With `allowMissingPacks`, those that the answer had to do without. */
  readonly packsMissing: readonly { readonly pack: string; readonly error: string }[];
  /** Whether a budget ended the page before its limit did. */
  readonly partial: boolean;
  /** Where the next page starts. Only a page has one, and the last does not. */
  readonly nextCursor: string | null;
  /** Sentences on how the window reaches past what the corpus can know. */
  readonly caveats: readonly string[];
  readonly censoredUntil?: Day;
  /** In an answer from `ip` or `cnames`, the month that answered. */
  readonly month?: string;
  /** This and the rest are in an answer from a feed. */
  readonly window?: { readonly start: Timestamp; readonly end: Timestamp };
  /** The days that each source is known to lack. */
  readonly gaps?: Readonly<Record<string, readonly Day[]>>;
  readonly sourcesEnded?: Readonly<Record<string, Timestamp>>;
  /** The days whose rows are missing or provisional until a compaction has built them. */
  readonly unbuiltDays?: readonly Day[];
  readonly daysWithoutSites?: readonly Day[];
  readonly suspectHidden?: number;
}

/** How fresh and how large a corpus is. */
export interface Status {
  readonly asOf: Timestamp | null;
  readonly root: Digest;
  readonly rootSeq: number;
  readonly created: Timestamp;
  /** The age of the root in seconds. */
  readonly rootAgeS: number;
  readonly psl: string;
  readonly datasets: readonly DatasetStatus[];
  readonly sources: readonly SourceStatus[];
}

export interface DatasetStatus {
  readonly dataset: string;
  readonly corpusSince: Day;
  readonly confidence: "warming" | "full";
  readonly packs: number;
  readonly records: number;
  readonly bytes: number;
}

export interface SourceStatus {
  readonly id: string;
  readonly status: "ok" | "late" | "down";
  readonly through: Timestamp | null;
  /** How many seconds ago its data ends. */
  readonly lagS: number | null;
  readonly datasets: readonly string[];
  readonly precision: "day" | "second";
  readonly gaps: readonly Day[];
  readonly retracted?: readonly Day[];
  readonly quarantined?: readonly Day[];
}

export type DumpKind = "names" | "names-by-source" | "new" | "rdns";

/** A bulk file. */
export interface Dump {
  readonly dataset: DumpKind;
  readonly source?: string;
  readonly date: Day;
  readonly bytes: number;
  readonly sha256: string;
  readonly tag: string;
  readonly digest: Digest;
}
