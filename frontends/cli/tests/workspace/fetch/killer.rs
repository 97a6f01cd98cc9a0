//! A proxy in front of a registry, which kills its client just after a write has landed.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Mutex};

use dpk_testkit::{Delivery, Request, Response, Site};

use crate::fixture::Run;

pub(super) struct Killer {
    proxy: Site,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    process_group: u32,
    /// The kinds of write after which a process has been killed. It is `None` unless the proxy is
    /// armed.
    done: Option<BTreeSet<String>>,
}

impl Killer {
    pub(super) fn before(registry: &str) -> Self {
        let proxy = Site::start();
        let shared = Arc::<Mutex<Shared>>::default();
        let own = shared.clone();
        let origin = format!("http://{registry}");
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .build()
            .new_agent();
        proxy.script(move |request, _| {
            let response = forward(&agent, &origin, request);
            let Shared { process_group, done } = &mut *own.lock().unwrap();
            if request.method == "PUT"
                && done.as_mut().is_some_and(|done| done.insert(kind_of(request)))
            {
                Command::new("bash")
                    .args(["-c", &format!("kill -KILL -- -{process_group}")])
                    .status()
                    .unwrap();
                return response.delivery(Delivery::Lost);
            }
            response
        });
        Self { proxy, shared }
    }

    pub(super) fn store(&self) -> String {
        self.proxy.url("example/corpus")
    }

    /// From now on, the first write of each kind is the last of its process.
    pub(super) fn arm(&self) {
        self.shared.lock().unwrap().done = Some(BTreeSet::new());
    }

    /// Stops the killing, and returns the kinds of write after which it killed.
    pub(super) fn disarm(&self) -> BTreeSet<String> {
        self.shared.lock().unwrap().done.take().unwrap_or_default()
    }

    pub(super) fn run(&self, command: &mut Command) -> Run {
        let mut shared = self.shared.lock().unwrap();
        let child = command.process_group(0).spawn().unwrap();
        shared.process_group = child.id();
        drop(shared);
        let run = child.wait_with_output().unwrap().into();
        self.proxy.take_log();
        run
    }
}

/// Returns the kind of a write, such as `obs:blob`, `obs:raw-oi-nrd` or `state:latest`.
fn kind_of(request: &Request) -> String {
    let package = request.path.split('/').nth(4).unwrap();
    let stem = request
        .reference()
        .split(|letter: char| letter == '.' || letter.is_ascii_digit())
        .next()
        .unwrap();
    let is_hashed = ["psl-", "index-"].iter().find(|prefix| stem.starts_with(**prefix)).copied();
    format!(
        "{package}:{}",
        if request.path.contains("/blobs/") { "blob" } else { is_hashed.unwrap_or(stem) }
    )
}

fn forward(agent: &ureq::Agent, origin: &str, request: &Request) -> Response {
    let mut url = reqwest::Url::parse(&format!("{origin}{}", request.path)).unwrap();
    url.query_pairs_mut().extend_pairs(&request.query);
    // The length of the answer to a HEAD comes from its body here.
    let method = if request.method == "HEAD" { "GET" } else { &request.method };
    let head = ureq::http::Request::builder().method(method).uri(url.as_str());
    let passed = ["host", "accept", "content-type", "range"]
        .into_iter()
        .filter_map(|name| Some((name, request.header(name)?)));
    let head = passed.fold(head, |head, (name, value)| head.header(name, value));
    let sent = if method == "GET" {
        agent.run(head.body(()).unwrap())
    } else {
        agent.run(head.body(&request.body[..]).unwrap())
    };
    let (head, mut body) = sent.unwrap().into_parts();
    let names = ["location", "link", "content-type", "content-range", "docker-content-digest"];
    let passed =
        names.into_iter().filter_map(|name| Some((name, head.headers.get(name)?.to_str().ok()?)));
    passed
        .fold(Response::new(head.status.as_u16()), |response, (name, value)| {
            response.header(name, value)
        })
        .body(body.read_to_vec().unwrap())
}
