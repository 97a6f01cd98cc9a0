//! A byte that chooses the format, and a list of names or of pairs.

use dpk::Name;
use dpk_sources::list::{Format, List};

const PAIRS: u8 = 0x80;
const WITH_COLUMN: u8 = 0x40;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let lists = [
        "# title\r\nwww.a.test\r\n\"b.test\" ; note\r\nhttps://u:p@c.test:1/x\r\n",
        "sep=;\nA title\n\nid;Domain;URL\n1;a.test;\"http://b.test\n c.test\"\n",
        "[\n{\"a\":{\"names\":[\"a.test\",\"b\\u00fc.test\"]},\"n\":1},\n{\"a\":null}\n]\n",
        "127.0.0.1 localhost\n0.0.0.0 a.test b.test # note\n",
        "[Adblock Plus 2.0]\n! note\n||a.test^$third-party\n@@||b.test^\n|https://c.test^\nd.test##.ad\n",
        "$ORIGIN a.test.\n$TTL 1h\n@ IN SOA ns me ( 1 2\n 3 4 5 )\nwww 60 A 192.0.2.1\n CNAME b\n* TXT \"a;(\"\n",
        "address,name\n192.0.2.1,a.test\n2001:db8::1,b.test\n",
        "a.test [A] [192.0.2.1,192.0.2.2]\n\x1b[35mb.test\x1b[0m [CNAME] [c.test]\n",
        "{\"host\":\"a.test\",\"a\":[\"192.0.2.1\"],\"cname\":[\"b.test\"]}\n\
         {\"name\":\"a.test.\",\"data\":{\"answers\":[{\"name\":\"a.test.\",\"type\":\"A\",\"data\":\"192.0.2.1\"}]}}\n",
    ];
    let choices = (0..Format::ALL.len() as u8).flat_map(|format| [format, format | PAIRS]);
    Vec::from_iter(
        choices.flat_map(|choice| lists.map(|list| [&[choice], list.as_bytes()].concat())),
    )
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Some((&choice, text)) = input.split_first() else { return false };
    let mut list =
        List::new("list").format(Format::ALL[usize::from(choice & 0xf) % Format::ALL.len()]);
    if choice & WITH_COLUMN != 0 {
        list = list.column(["2", "a.names"][usize::from(choice >> 4 & 1)].parse().unwrap());
    }
    let mut kept = 0;
    let mut refused = 0;
    let mut keep = |name: &[u8]| Ok(Name::parse(&String::from_utf8_lossy(name)).map(|_| kept += 1));
    let refuse = |line: &dpk_sources::list::RefusedLine<'_>| {
        assert!(!line.to_string().contains(char::is_control), "a message is safe to print");
        assert!((1..=text.len() as u64).contains(&line.line()) || text.starts_with(b"\x1f\x8b"));
        refused += 1;
        Ok(())
    };
    let tally = if choice & PAIRS == 0 {
        list.read(text, keep, refuse)
    } else {
        list.read_pairs(text, |name, _| keep(name), refuse)
    };
    tally.inspect(|tally| assert_eq!((tally.kept(), tally.refused()), (kept, refused))).is_ok()
}
