//! Unicode's conformance cases for UTS #46.

use dpk::{Name, Refusal};

use super::model::faults;
use crate::real_data;

/// The statuses of the checks that the WHATWG host parser leaves out: lengths, hyphens and STD3.
const WAIVED: [&str; 6] = ["A4_1", "A4_2", "X4_2", "V2", "V3", "U1"];

/// Unassigned in Unicode 17, which the cases are for, but valid in the Unicode 18 of `url`.
const ASSIGNED_LATER: char = '\u{3e8ac}';

/// Undoes the escapes `\uXXXX` and `\x{X}`. Returns `None` for a surrogate, which no `str` can
/// hold.
fn unescape(field: &str) -> Option<String> {
    let mut pieces = field.trim_matches('"').split('\\');
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let (digits, rest) = match piece.strip_prefix("x{") {
            Some(braced) => braced.split_once('}').unwrap(),
            None => piece[1..].split_at(4),
        };
        text.push(char::from_u32(u32::from_str_radix(digits, 16).unwrap())?);
        text.push_str(rest);
    }
    Some(text)
}

fn or_if_empty<'a>(field: &'a str, default: &'a str) -> &'a str {
    if field.is_empty() { default } else { field }
}

fn ends_in_a_number(ascii: &str) -> bool {
    let last = ascii.strip_suffix('.').unwrap_or(ascii).rsplit('.').next().unwrap();
    match last.strip_prefix("0x") {
        Some(digits) => digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit()),
    }
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn international_names_convert_as_uts_46_says() {
    let mut converted = 0;
    let mut refused = 0;
    let mut wrong = Vec::new();
    for line in real_data::text("data/idna/IdnaTestV2.txt.gz").lines() {
        let fields = line.split('#').next().unwrap().split(';');
        let fields = Vec::from_iter(fields.map(|field| field.trim_matches(' ')));
        let [source, unicode, unicode_status, ascii, ascii_status, ..] = fields[..] else {
            continue;
        };
        // ASCII is never converted, so its `xn--` labels are not checked.
        let Some(text) = unescape(source).filter(|text| !text.is_ascii()) else { continue };
        if text.contains(ASSIGNED_LATER) {
            continue;
        }
        let ascii = unescape(or_if_empty(ascii, or_if_empty(unicode, source))).unwrap();
        let ascii = if text.ends_with('.') { &ascii[..ascii.len() - 1] } else { &ascii };
        let statuses = or_if_empty(ascii_status, unicode_status).split(['[', ']', ',', ' ']);
        let fails = statuses.into_iter().any(|code| !code.is_empty() && !WAIVED.contains(&code));

        let is_stray = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_.".contains(c);
        let is_forbidden = |c: char| c.is_ascii_control() || " #%/:<>?@[\\]^|".contains(c);
        let found = Name::parse(&text).map(String::from);
        let expected = if text.contains(is_stray) {
            Err(Refusal::Charset)
        } else if fails || ascii.is_empty() || ascii.contains(is_forbidden) {
            Err(Refusal::Idn)
        } else if ends_in_a_number(ascii) {
            // The parser refuses it or reads an IPv4 address, which is refused next.
            Err(if found == Err(Refusal::NumericTld) { Refusal::NumericTld } else { Refusal::Idn })
        } else {
            faults(ascii.as_bytes()).first().map_or(Ok(ascii.to_owned()), |&fault| Err(fault))
        };
        if expected.is_ok() {
            converted += 1;
        } else {
            refused += 1;
        }
        if found != expected {
            wrong.push(format!("{line}: {found:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{} cases differ: {wrong:#?}", wrong.len());
    assert!(converted > 300);
    assert!(refused > 3000);
}
