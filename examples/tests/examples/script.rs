#[path = "../../script.rs"]
#[expect(dead_code, reason = "its main is not called")]
mod example;

use crate::fixture;

#[test]
fn it_prints_subdomains_and_the_last_days_new_names() {
    let mut out = Vec::new();
    let args = [fixture("compacted"), "Example.com".into(), "example.org".into()];
    example::run(&args, &mut out).unwrap();
    let expected = "\
example.com
  api.example.com since 2026-10-26
  blog.example.com since 2026-10-27
  mail.example.com since 2026-10-26
  shop.example.com since 2026-10-27
  www.example.com since 2026-10-26
  new: shop.example.com
  new: blog.example.com
example.org
  docs.pages.example.org since 2026-10-27
  new: docs.pages.example.org
";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}
