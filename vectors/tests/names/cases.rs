//! Inputs and their answers. All are synthetic, and none is taken from the code's output.

pub(crate) const LIST: &str = "\
// A synthetic suffix list, for test vectors.

// ===BEGIN ICANN DOMAINS===
test
co.test
school.north.test
UPPER.test this is not part of the rule
商店.test
*.city.test
!hall.city.test
*.wild
!free.wild
deep.down.wild
// ===END ICANN DOMAINS===

// ===BEGIN PRIVATE DOMAINS===
co.test
pages.test
*.cloud.test
!www.cloud.test
apps.host.wild
// ===END PRIVATE DOMAINS===
";

/// Returns four labels, which make a name of 253 bytes when `last` is 61.
fn long_labels(last: usize) -> [String; 4] {
    ["a".repeat(63), "b".repeat(63), "c".repeat(63), "d".repeat(last)]
}

/// Returns each accepted input with its key and its flags.
pub(crate) fn accepted() -> Vec<(String, String, u8)> {
    let [a, b, c, d] = long_labels(61);
    let longest = format!("{a}.{b}.{c}.{d}");
    let longest_key = format!("{d}.{c}.{b}.{a}");
    [
        ("shop.test", "test.shop", 1),
        ("One.TWO.three.Test", "test.three.two.one", 1),
        ("shop.test.", "test.shop", 1),
        ("*.shop.test", "test.shop", 2),
        ("*.SHOP.test.", "test.shop", 2),
        ("_sip._tcp.shop.test", "test.shop._tcp._sip", 1),
        ("-.a--b-.test", "test.a--b-.-", 1),
        ("xn--caf-dma.test", "test.xn--caf-dma", 1),
        ("XN--0.xn--.test", "test.xn--.xn--0", 1),
        ("203.0.113.9.test", "test.9.113.0.203", 1),
        ("shop.0xf", "0xf.shop", 1),
        ("shop.1-1", "1-1.shop", 1),
        ("shop.unlisted", "unlisted.shop", 1),
        ("north.test", "test.north", 1),
        ("city.test", "test.city", 1),
        ("hall.city.test", "test.city.hall", 1),
        ("free.wild", "wild.free", 1),
        ("pages.test", "test.pages", 1),
        ("café.test", "test.xn--caf-dma", 1),
        ("*.CAFÉ.test.", "test.xn--caf-dma", 2),
        ("cafe\u{301}.test", "test.xn--caf-dma", 1),
        ("_a.-b-.café.test", "test.xn--caf-dma.-b-._a", 1),
        ("faß.test", "test.xn--fa-hia", 1),
        ("Ｓｈｏｐ。test", "test.shop", 1),
        ("so\u{ad}ft.test", "test.soft", 1),
        ("a.商店.test", "test.xn--czrs0t.a", 1),
        (&format!("{a}.test"), &format!("test.{a}"), 1),
        (&format!("{}.test", "é".repeat(57)), &format!("test.xn--9c{}", "a".repeat(57)), 1),
        (&longest, &longest_key, 1),
        (&format!("*.{longest}."), &longest_key, 2),
    ]
    .map(|(input, key, flags): (&str, &str, u8)| (input.into(), key.into(), flags))
    .into()
}

/// Returns each refused input with the reason.
pub(crate) fn refused() -> impl Iterator<Item = (String, &'static str)> {
    let label = "a".repeat(64);
    let name = long_labels(62).join(".");
    let cases: [(&str, &[&str]); 13] = [
        ("empty", &["", ".", "*.."]),
        ("charset", &["*", "*.", "*.*.shop.test", "a.*.test", "*shop.test", "＊.café.test"]),
        ("charset", &[" shop.test", "shop.test\r", "shop.test:80", "sh%6fp.test", "a@café.test"]),
        ("charset", &["a b..test", "é..a b", &format!("{}!.test", &label[1..])]),
        ("idn", &["a？b.test", "xn--é.test", "xn--0.café.test", "café.9", "café.0xf", "\u{ad}"]),
        // A joiner out of context, a label of two directions, and a leading combining mark.
        ("idn", &["a\u{200d}b.test", "a\u{5d0}.test", "\u{301}a.test"]),
        (
            "label-empty",
            &[".shop.test", "a..test", "shop.test..", "é..test", "shop.test。", "a..b c"],
        ),
        ("label-long", &[&format!("{label}.test"), &format!("{}.test", "é".repeat(58))]),
        ("label-long", &[&format!("{label}!.test"), &format!("{name}.{label}")]),
        ("name-long", &[&name, &format!("{name}.9")]),
        ("no-dot", &["test", "unlisted.", "*.test", "9", "café"]),
        ("numeric-tld", &["203.0.113.9", "*.shop.007", "２０３.０.１１３.９"]),
        (
            "public-suffix",
            &["co.test", "*.CO.test.", "upper.test", "商店.test", "any.wild", "a.city.test"],
        ),
    ];
    let cases = cases
        .iter()
        .flat_map(|&(reason, inputs)| inputs.iter().map(move |&input| (input.to_owned(), reason)));
    Vec::from_iter(cases).into_iter()
}

/// A name, its suffix, its registrable domain and its site.
pub(crate) const SPLITS: &[(&str, &str, Option<&str>, Option<&str>)] = &[
    ("test", "test", None, None),
    ("a.b.test", "test", Some("b.test"), Some("b.test")),
    ("unlisted", "unlisted", None, None),
    ("a.b.unlisted", "unlisted", Some("b.unlisted"), Some("b.unlisted")),
    ("co.test", "co.test", None, None),
    ("a.b.co.test", "co.test", Some("b.co.test"), Some("b.co.test")),
    ("a.taco.test", "test", Some("taco.test"), Some("taco.test")),
    ("a.upper.test", "upper.test", Some("a.upper.test"), Some("a.upper.test")),
    ("xn--czrs0t.test", "xn--czrs0t.test", None, None),
    // The parent of a rule is not a suffix.
    ("a.north.test", "test", Some("north.test"), Some("north.test")),
    ("school.north.test", "school.north.test", None, None),
    ("city.test", "test", Some("city.test"), Some("city.test")),
    // Wildcards and their exceptions.
    ("a.city.test", "a.city.test", None, None),
    ("b.a.city.test", "a.city.test", Some("b.a.city.test"), Some("b.a.city.test")),
    ("a.hall.city.test", "city.test", Some("hall.city.test"), Some("hall.city.test")),
    ("wild", "wild", None, None),
    ("free.wild", "wild", Some("free.wild"), Some("free.wild")),
    // A longer rule, of either section, does not hide a wildcard.
    ("down.wild", "down.wild", None, None),
    ("a.down.wild", "down.wild", Some("a.down.wild"), Some("a.down.wild")),
    ("deep.down.wild", "deep.down.wild", None, None),
    ("a.host.wild", "host.wild", Some("a.host.wild"), Some("a.host.wild")),
    // Private rules count for sites alone.
    ("a.apps.host.wild", "host.wild", Some("apps.host.wild"), Some("a.apps.host.wild")),
    ("pages.test", "test", Some("pages.test"), None),
    ("a.b.pages.test", "test", Some("pages.test"), Some("b.pages.test")),
    ("a.cloud.test", "test", Some("cloud.test"), None),
    ("c.b.a.cloud.test", "test", Some("cloud.test"), Some("b.a.cloud.test")),
    ("a.www.cloud.test", "test", Some("cloud.test"), Some("www.cloud.test")),
];

/// Returns edits of [`LIST`], each with one fault.
pub(crate) fn faulty_lists() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let edits = [
        ("no-end-marker", "// ===END PRIVATE DOMAINS===\n", ""),
        ("marker-twice", "*.wild\n", "// ===BEGIN ICANN DOMAINS===\n"),
        ("rule-between-sections", "\n// ===BEGIN PRIVATE", "stray.test\n// ===BEGIN PRIVATE"),
        ("one-label-exception", "!free.wild", "!wild"),
        ("inner-wildcard", "deep.down.wild", "deep.*.wild"),
        ("empty-label", "deep.down.wild", "deep..wild"),
    ];
    let edited = edits.map(|(name, from, to)| (name, LIST.replace(from, to).into_bytes()));
    edited.into_iter().chain([("not-utf8", [b"// \xff\n", LIST.as_bytes()].concat())])
}

/// Keys in their order.
pub(crate) const KEYS: &[&str] = &[
    "test-a.shop",
    "test.shop",
    "test.shop-a",
    "test.shop-a.www",
    "test.shop.-",
    "test.shop.0",
    "test.shop._",
    "test.shop.a",
    "test.shop.a-b",
    "test.shop.a.b",
    "test.shop0",
    "test.shop_a",
    "test.shops",
    "tests.shop",
];

/// A name, the start and end of the range below it, and those of [`KEYS`] inside.
pub(crate) const RANGES: &[(&str, &str, &str, &[&str])] = &[
    (
        "shop.test",
        "test.shop.",
        "test.shop/",
        &[
            "test.shop.-",
            "test.shop.0",
            "test.shop._",
            "test.shop.a",
            "test.shop.a-b",
            "test.shop.a.b",
        ],
    ),
    ("a.shop.test", "test.shop.a.", "test.shop.a/", &["test.shop.a.b"]),
    ("shops.test", "test.shops.", "test.shops/", &[]),
    ("tests", "tests.", "tests/", &["tests.shop"]),
];
