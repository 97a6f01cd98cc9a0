//! Fuzzes the directory's parsers. The input is tried as a public key, as an HTTP message, as the JSON of
//! an envelope, and as a payload that is then signed.

use std::sync::LazyLock;

use dpk_directory::http::{Request, Response};
use dpk_directory::{Endpoint, Envelope, Mutation, PublicKey, SecretKey, Service, Stamp};
use serde_json::json;

/// A payload starts with this version.
const PAYLOAD_VERSION: u8 = 1;

/// A synthetic key, which signs every message of this target.
static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::from_seed([1; 32]));

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let stamp = Stamp { revision: 1, issued_at: 1000, expires_at: 1100 };
    let endpoint = Endpoint::new()
        .service(Service::Sync)
        .relay("https://relay.test")
        .address("192.0.2.1:80".parse().unwrap())
        .address("[2001:db8::1]:443".parse().unwrap());
    let record = Mutation::record(&KEY, stamp, &endpoint).unwrap();
    let delete = Mutation::delete(&KEY, stamp).unwrap();

    let mut seeds = Vec::new();
    for mutation in [record, delete] {
        let json = json!(mutation.envelope()).to_string();
        let rest = format!("Content-Length: {}\r\nConnection: close\r\n\r\n{json}", json.len());
        seeds.push(mutation.envelope().payload().into());
        seeds.push(json.into());
        seeds.push(format!("PUT /v1/records HTTP/1.1\r\nHost: a.test:80\r\n{rest}").into());
        seeds.push(format!("HTTP/1.1 200 OK\r\n{rest}").into());
    }
    seeds.push(KEY.public().to_string().into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    if let Ok(key) = String::from_utf8_lossy(input).parse::<PublicKey>() {
        assert_eq!(key.to_string().parse(), Ok(key));
    }

    let http_body = Request::read(input)
        .map(Request::into_body)
        .or_else(|_| Response::read(input).map(Response::into_body));
    let json = http_body.as_deref().unwrap_or(input);
    if let Ok(envelope) = serde_json::from_slice::<Envelope>(json) {
        let is_record = verifies(Mutation::Record(envelope.clone()));
        let is_delete = verifies(Mutation::Delete(envelope));
        return is_record || is_delete;
    }

    // Signing is slow, so it is done only for an input that could be a payload.
    if !input.starts_with(&[PAYLOAD_VERSION]) {
        return false;
    }
    sign("record", input).map(Mutation::Record).is_some_and(verifies)
        || sign("delete", input).map(Mutation::Delete).is_some_and(verifies)
}

/// Puts `payload` into an envelope with a valid signature for this `purpose`.
fn sign(purpose: &str, payload: &[u8]) -> Option<Envelope> {
    let signature = KEY.sign(&format!("rds/endpoint-{purpose}/v1"), payload);
    let envelope = json!({"key": KEY.public(), "payload": payload, "signature": &signature[..]});
    serde_json::from_value(envelope).ok()
}

/// Returns whether `mutation` verifies. If it does, this checks that what it says can be signed again,
/// and then says the same.
fn verifies(mutation: Mutation) -> bool {
    let Ok(stamp) = mutation.verify() else { return false };
    if let Mutation::Record(envelope) = mutation {
        let record = envelope.to_record().unwrap();
        let signed_again = Mutation::record(&KEY, stamp, &record.endpoint).unwrap();
        assert_eq!(signed_again.envelope().to_record(), Ok(record));
    } else {
        assert_eq!(Mutation::delete(&KEY, stamp).unwrap().verify(), Ok(stamp));
    }
    true
}
