//! Keys and payloads, against bytes that are put together here.

use dpk_directory::{
    Endpoint, Envelope, ErrorKind, Mutation, PublicKey, SecretKey, Service, Stamp, is_public,
};
use serde_json::json;

use crate::fixture::{endpoint, key, kind};

const STAMP: Stamp = Stamp { revision: 300, issued_at: 1, expires_at: 129 };

fn signed(purpose: &str, payload: &[u8]) -> Envelope {
    let signature = key(1).sign(&format!("rds/endpoint-{purpose}/v1"), payload);
    serde_json::from_value(
        json!({"key": key(1).public().as_bytes(), "payload": payload, "signature": &signature[..]}),
    )
    .unwrap()
}

fn payload(lists: &[u8]) -> Vec<u8> {
    [&[1][..], key(1).public().as_bytes(), &[0xac, 2], lists, &[1, 0x81, 1]].concat()
}

#[test]
fn payloads_are_these_bytes() {
    let endpoint =
        endpoint(300).address("[::1]:1".parse().unwrap()).relay("http://a").service(Service::Ping);
    let lists =
        [&[2, 0, 192, 0, 2, 1, 0xac, 2, 1][..], &[0; 15], &[1, 1, 1, 8], b"http://a", &[2, 5, 0]]
            .concat();
    assert_eq!(
        Mutation::record(&key(1), STAMP, &endpoint).unwrap(),
        Mutation::Record(signed("record", &payload(&lists)))
    );
    assert_eq!(
        Mutation::delete(&key(1), STAMP).unwrap(),
        Mutation::Delete(signed("delete", &payload(&[])))
    );

    // Another library confirms which bytes are signed.
    let rest = [b"rds/endpoint-delete/v1\0", &payload(&[])[..]].concat();
    let signature = key(1).sign("rds/endpoint-delete/v1", &payload(&[]));
    let theirs = aws_lc_rs::signature::UnparsedPublicKey::new(
        &aws_lc_rs::signature::ED25519,
        *key(1).public().as_bytes(),
    );
    assert!(theirs.verify(&rest, &signature).is_ok());
}

#[test]
fn a_payload_that_breaks_a_rule_is_refused_though_it_is_signed() {
    let sound = payload(&[0, 0, 0]);
    let verdict = |payload: &[u8]| kind(Mutation::Record(signed("record", payload)).verify());
    assert_eq!(verdict(&sound), Ok(STAMP));
    let addresses = |count: u8| {
        [
            &[count][..],
            &Vec::from_iter((1..=count).flat_map(|port| [0, 192, 0, 2, 1, port])),
            &[0, 0],
        ]
        .concat()
    };
    assert_eq!(verdict(&payload(&addresses(32))), Ok(STAMP));
    let life = |times: &[u8]| [&sound[..sound.len() - 3], times].concat();
    for broken in [
        [&[2], &sound[1..]].concat(),
        [&sound[..], &[0]].concat(),
        sound[..sound.len() - 1].into(),
        [&sound[..33], &[0], &sound[35..]].concat(),
        life(&[1, 1]),
        life(&[0, 0x91, 0x1c]),
        payload(&addresses(33)),
        payload(&[0xff, 0xff, 0xff, 0xff, 0x0f, 0, 0]),
        payload(&[1, 0, 192, 0, 2, 1, 0, 0, 0]),
        payload(&[1, 0, 0, 0, 0, 0, 1, 0, 0]),
        payload(&[1, 0, 224, 0, 0, 1, 1, 0, 0]),
        payload(&[0, 0, 2, 5, 5]),
        payload(&[0, 0, 1, 6]),
    ] {
        assert_eq!(verdict(&broken), Err(ErrorKind::Malformed), "{broken:?}");
    }
    assert_eq!(verdict(&life(&[0, 0x90, 0x1c])).map(|stamp| stamp.expires_at), Ok(3600));
    assert_eq!(
        verdict(&[&[1][..], key(2).public().as_bytes(), &sound[33..]].concat()),
        Err(ErrorKind::Forged)
    );
    assert_eq!(
        kind(Mutation::Delete(signed("record", &payload(&[]))).verify()),
        Err(ErrorKind::Forged)
    );
    assert_eq!(
        kind(Mutation::delete(&key(1), Stamp { expires_at: 302, ..STAMP })),
        Err(ErrorKind::Malformed)
    );
    assert!(
        serde_json::from_value::<Envelope>(
            json!({"key": vec![0; 32], "payload": vec![0; 8193], "signature": []})
        )
        .is_err()
    );
}

#[test]
fn relays_are_origins_or_owned_locators() {
    let hex = "ab".repeat(32);
    let is_taken = |relay: &str| {
        Mutation::record(&key(1), STAMP, &Endpoint::new().relay(relay.replace("KEY", &hex))).is_ok()
    };
    for relay in [
        "https://relay.example",
        "http://[::1]:80/",
        "rds-relay://KEY@192.0.2.1:1",
        "rds-relay://KEY@[2001:db8::1]:443",
    ] {
        assert!(is_taken(relay), "{relay}");
    }
    let refused = "https://u@a https://@a https://a/p https://a? https://a# ftp://a a rds-relay://KEY@a.example:1 rds-relay://KEY@192.0.2.1:0 \
                   rds-relay://KEY:p@192.0.2.1:1 rds-relay://ab@192.0.2.1:1 rds-relay://KEY@2001:db8::1:1 rds-relay://192.0.2.1:1 https://a\tb";
    for relay in refused.split(' ').chain([&*format!("https://{}", "a".repeat(505))]) {
        assert!(!is_taken(relay), "{relay}");
    }
}

#[test]
fn keys_are_base32_in_either_case_and_secrets_stay_unsaid() {
    let public = key(1).public();
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(public.to_string().len(), 52);
    assert_eq!(public.to_string().to_uppercase().parse(), Ok(public));
    // The second is the neutral element, for which every signature holds.
    for text in ["", &format!("ae{}", "a".repeat(50)), &format!("{public}====")] {
        assert!(text.parse::<PublicKey>().is_err(), "{text}");
    }
    let path = folder.path().join("key");
    key(1).write_new(&path).unwrap();
    assert!(key(2).write_new(&path).is_err());
    assert!(SecretKey::read(&path).unwrap().public() == public);
    assert_eq!(format!("{:?}", key(1)), format!("SecretKey({public})"));
}

#[test]
fn only_addresses_of_the_internet_at_large_are_public() {
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 172.31.255.255 192.0.0.1 192.168.0.1 198.19.0.1 224.0.0.1 \
                   255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2001::1 2002:a00:1:: fc00::1 fe80::1 ff02::1";
    let public = "100.128.0.1 172.32.0.1 192.0.2.1 203.0.113.1 ::ffff:192.0.2.1 64:ff9b::c000:201 2001:db8::1 2002:c000:201::";
    for (addresses, expected) in [(private, false), (public, true)] {
        for address in addresses.split(' ') {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}
