//! The files that ignored tests read.

use std::io::Read;

pub(crate) fn bytes(path: &str) -> Vec<u8> {
    let folder = std::env::var("DPK_TEST_DATA").expect("DPK_TEST_DATA names the real data");
    let file = std::fs::read(format!("{folder}/{path}")).expect(path);
    if !path.ends_with(".gz") {
        return file;
    }
    let mut inflated = Vec::new();
    flate2::read::MultiGzDecoder::new(&file[..]).read_to_end(&mut inflated).expect(path);
    inflated
}

pub(crate) fn text(path: &str) -> String {
    String::from_utf8(bytes(path)).expect(path)
}

pub(crate) fn suffix_list() -> String {
    text("data/psl/public_suffix_list.dat")
}
