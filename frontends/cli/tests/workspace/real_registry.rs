//! The real `docker-registry`, with the real `oras` beside `dpk`.

use dpk_testkit::DockerRegistry;

use crate::fixture::{SUBDOMAINS, Sandbox, hosts, run, sorted};

#[track_caller]
fn oras(sandbox: &Sandbox, line: &str) -> String {
    run(sandbox.program("oras").args(line.split(' '))).ok().stdout.clone()
}

#[test]
#[ignore = "needs docker-registry and oras"]
fn oras_pulls_what_we_push_to_docker_registry() {
    let sandbox = Sandbox::new();
    let registry = DockerRegistry::open();
    let address = registry.address();
    let names = hosts(100_000);
    sandbox.write("a.txt", &names);
    sandbox.dpk(&format!("ingest --store {address} --source thc-ct a.txt")).ok();
    assert!(
        sandbox.dpk(&format!("subdomains --store {address} example.com")).ok().lines()
            == sorted(&names)
    );

    let namespace = address.trim_start_matches("http://");
    let tags = oras(&sandbox, &format!("repo tags --plain-http {namespace}/obs"));
    oras(&sandbox, &format!("pull --plain-http {namespace}/obs:{} -o pack", sorted(&tags)[0]));
    oras(&sandbox, &format!("pull --plain-http {namespace}/root:latest -o root"));
    assert!(sandbox.read("pack/raw") == names);
    assert_eq!(sandbox.dpk("pack cat pack").ok().lines().len(), 100_000);
    sandbox.dpk("root check --writer root/root.json").ok();
}

#[test]
#[ignore = "needs docker-registry and oras"]
fn we_read_and_add_to_what_oras_pushes_to_docker_registry() {
    let sandbox = Sandbox::with_corpus();
    let registry = DockerRegistry::open();
    let address = registry.address();
    for package in ["ref", "obs", "root"] {
        let to = format!("{}/{package}", address.trim_start_matches("http://"));
        for tag in oras(&sandbox, &format!("repo tags --oci-layout corpus/{package}")).lines() {
            let from = format!("--from-oci-layout corpus/{package}:{tag}");
            oras(&sandbox, &format!("cp {from} --to-plain-http {to}:{tag}"));
        }
    }
    let there = |line: &str| sandbox.dpk(&format!("{line} --store {address}"));
    assert_eq!(there("subdomains example.com").ok().lines(), SUBDOMAINS);
    assert_eq!(there("log").ok().stdout, sandbox.query("log").stdout);
    there("ingest scan.txt").ok().says("Root 3 is live");
    there("rollback 1").ok().says("Root 4 is live");
    there("verify").ok();
}

#[test]
#[ignore = "needs docker-registry and oras"]
fn docker_registry_takes_the_login_that_oras_has_stored() {
    let sandbox = Sandbox::with_corpus();
    let registry = DockerRegistry::with_login();
    let address = registry.address();
    let host = registry.host();
    sandbox.query(&format!("mirror {address}")).fails(1, "none were found");

    let user = dpk_testkit::USER;
    let password = dpk_testkit::PASSWORD;
    oras(&sandbox, &format!("login --plain-http -u {user} -p {password} {host}"));
    sandbox.query(&format!("mirror {address}")).ok().says("the package root is private");
    assert_eq!(
        sandbox.dpk(&format!("subdomains example.com --store {address}")).ok().lines(),
        SUBDOMAINS
    );
}
