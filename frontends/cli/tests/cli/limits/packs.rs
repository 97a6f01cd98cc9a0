//! Packs whose index states vast lengths, under sound checksums.

use std::fs::File;
use std::io::Write;

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

use super::caps::{MIB, assert_ends};
use super::run_capped;
use crate::fixture::Sandbox;

const VAST: u32 = 2 << 30;
const KEY: &[u8] = b"\x05\0com.a";

/// What a pack of one record says of itself, in place of the truth.
#[derive(Default)]
struct Claims {
    head_len: Option<u32>,
    page_len: Option<u32>,
    raw_len: u32,
}

fn crc(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

/// Returns a DEFLATE stream of 512 MiB of zeros.
fn bomb() -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&vec![0; MIB]).and_then(|()| encoder.flush()).unwrap();
    [encoder.get_ref().repeat(512), vec![3, 0]].concat()
}

/// Lays the folder `pack` out as `spec/packs.md` says.
fn forge(sandbox: &Sandbox, claims: &Claims, block: &[u8]) {
    let short = u32::to_le_bytes;
    let long = |number: u32| u64::from(number).to_le_bytes();
    let one = &1_u16.to_le_bytes()[..];
    let block_len = block.len() as u32;
    let page =
        [KEY, &[0; 2], &long(16), &short(block_len), &short(claims.raw_len), one, &[0; 4]].concat();
    let page_len = claims.page_len.unwrap_or(page.len() as u32);
    let parts = [&long(16 + block_len)[..], &short(0), &short(1)].concat();
    let tables = [&parts, KEY, KEY, KEY, &long(0), &short(page_len), &crc(&page)].concat();
    let head_len = claims.head_len.unwrap_or(64 + tables.len() as u32);
    let format = [b"DPKI\x01\x01", one, one, one, one, &[0; 2]].concat();
    let counts = [&long(1)[..], &short(1), &short(1), &long(head_len), &long(page_len)].concat();
    let mut head = [format, counts, vec![0; 16], tables].concat();
    let sum = crc(&head);
    head[60..64].copy_from_slice(&sum);

    sandbox.write("pack/part.000", [&b"DPK1\x01\x01\x01\0\0\0\x01\0\0\0\0\0"[..], block].concat());
    sandbox.write("pack/idx", [head, page].concat());
    let idx = File::options().append(true).open(sandbox.path("pack/idx")).unwrap();
    idx.set_len(u64::from(head_len) + u64::from(page_len)).unwrap();
}

#[test]
fn no_stated_length_is_allocated_and_no_block_inflates_past_its_own() {
    let sandbox = Sandbox::new();
    let block = bomb();
    for (claims, text) in [
        (
            Claims { head_len: Some(VAST), ..Claims::default() },
            "the index head has 2147483648 bytes, over the limit of 16777216",
        ),
        (
            Claims { page_len: Some(VAST), ..Claims::default() },
            "index page 0 has 2147483648 bytes, over the limit of 16777216",
        ),
        (Claims { raw_len: VAST, ..Claims::default() }, "block 0 has an impossible length"),
        (Claims { raw_len: 16 << 20, ..Claims::default() }, "block 0: it does not inflate to"),
    ] {
        forge(&sandbox, &claims, &block);
        for line in ["pack cat pack", "pack verify --threads 2 pack"] {
            let mut outcome = run_capped(&sandbox, line);
            // The verifier's report is its answer.
            outcome.stderr += &outcome.stdout;
            assert_ends(&outcome, 1, text);
        }
    }
}
