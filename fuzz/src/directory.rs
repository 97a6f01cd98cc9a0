//! A directory's message: as HTTP, as JSON, as a key, and as a payload that is then signed.

use std::sync::LazyLock;

use dpk_directory::http::{Request, Response};
use dpk_directory::{Endpoint, Envelope, Mutation, PublicKey, SecretKey, Service, Stamp};
use serde_json::{Value, json};

static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::from_seed([1; 32]));

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let stamp = Stamp { revision: 1, issued_at: 1000, expires_at: 1100 };
    let endpoint = Endpoint::new().service(Service::Sync).relay("https://relay.test");
    let endpoint = ["192.0.2.1:80", "[2001:db8::1]:443"]
        .map(|it| it.parse().unwrap())
        .into_iter()
        .fold(endpoint, Endpoint::address);
    let mutations = [Mutation::record(&KEY, stamp, &endpoint), Mutation::delete(&KEY, stamp)];
    let forms = |mutation: Mutation| {
        let json = json!(mutation.envelope()).to_string();
        let rest = format!("Content-Length: {}\r\nConnection: close\r\n\r\n{json}", json.len());
        let request = format!("PUT /v1/records HTTP/1.1\r\nHost: a.test:80\r\n{rest}");
        [
            mutation.envelope().payload().into(),
            json.into(),
            request.into(),
            format!("HTTP/1.1 200 OK\r\n{rest}").into(),
        ]
    };
    mutations
        .map(Result::unwrap)
        .into_iter()
        .flat_map(forms)
        .chain([KEY.public().to_string().into()])
        .collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    if let Ok(key) = String::from_utf8_lossy(input).parse::<PublicKey>() {
        assert_eq!(key.to_string().parse(), Ok(key));
    }
    let body = Request::read(input)
        .map(Request::into_body)
        .or_else(|_| Response::read(input).map(Response::into_body));
    if let Ok(envelope) = serde_json::from_slice::<Envelope>(body.as_deref().unwrap_or(input)) {
        return [Mutation::Record, Mutation::Delete]
            .map(|kind| is_as_we_sign_it(&kind(envelope.clone())))
            .contains(&true);
    }
    // To sign is slow, and a payload starts with its version.
    input.starts_with(&[1])
        && [("record", Mutation::Record as fn(_) -> _), ("delete", Mutation::Delete)].iter().any(
            |(purpose, kind)| {
                let signature = KEY.sign(&format!("rds/endpoint-{purpose}/v1"), input);
                let envelope: Value =
                    json!({"key": KEY.public(), "payload": input, "signature": &signature[..]});
                serde_json::from_value(envelope)
                    .is_ok_and(|envelope| is_as_we_sign_it(&kind(envelope)))
            },
        )
}

/// Whether it verifies. If so, what it says can be signed again, and says the same.
fn is_as_we_sign_it(mutation: &Mutation) -> bool {
    let Ok(stamp) = mutation.verify() else { return false };
    if let Mutation::Record(envelope) = mutation {
        let record = envelope.to_record().unwrap();
        let again = Mutation::record(&KEY, stamp, &record.endpoint).unwrap();
        assert_eq!(again.envelope().to_record(), Ok(record));
    } else {
        assert_eq!(Mutation::delete(&KEY, stamp).unwrap().verify(), Ok(stamp));
    }
    true
}
