//! What the commands in the manual of release 0.1.0 print, where a script could rely on it.

/// Each item is a part of one block's text, and whole lines that this block must print together.
pub(super) const RELEASED_ANSWERS: [(&str, &str); 11] = [
    ("dpk ip --store corpus 192.0.2.0/24", "api.example.com\nmore.example.com\nwww.example.com\n"),
    ("dpk ip --store corpus 192.0.2.0/24", "@ NS localhost.\nwww.example.com\n"),
    (
        "dpk names --store corpus --under gov",
        "more.example.com\nwww.example.com\nname,first_seen,last_seen,sources,wild,censored,matched\n",
    ),
    ("--until 2026-01-21 --suffix xyz", "example.xyz\n"),
    ("names latest --source thc-ct", "city.gov\nexample.org\nexample.xyz\nwww.example.com\n"),
    ("--exclude-file allowed.txt --format rpz\n", "$TTL 300\n"),
    ("dpk pull --store corpus", "more.example.com\nwww.example.com\n"),
    (
        "dpk cnames --store corpus --below cloudfront.net",
        "domain,apex_domain,tld,ip,wild\nsix.example.com,example.com,com,2001:db8::1,false\nwww.example.com\n",
    ),
    ("/v1/subdomains/example.com?format=txt", "more.example.com\nwww.example.com\n"),
    ("--root 2026-10-27T06:00Z", "www.example.com\n"),
    ("cargo install --locked dpk-cli", "more.example.com\nwww.example.com\n"),
];
