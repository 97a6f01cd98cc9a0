//! The loop that keeps a publisher's record in a directory.

use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::error::network;
use crate::{Client, Endpoint, Error, ErrorKind, Issuer, Mutation, Result};

/// Keeps a key's record in a directory. It publishes each change of the endpoint, and renews the
/// record after a third of its life.
#[derive(Debug)]
#[must_use]
pub struct Announcer {
    issuer: Issuer,
    client: Client,
    life: Duration,
    poll: Duration,
}

/// What an [`Announcer`] reports after each poll.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Nothing has happened since the last poll.
    Idle,
    /// The directory has stored this revision.
    Published(u64),
    /// An attempt has failed, and the announcer will try again.
    Retrying(&'a Error),
}

/// How far the announcer has got in recovering from an `Expired` refusal.
#[derive(Clone, Copy, PartialEq)]
enum Recovery {
    NotNeeded,
    /// The directory has dropped the lease, as it does after a reboot. Only a higher revision gets
    /// a new one.
    Due,
    /// A higher revision has been issued. If that is refused too, our clock is ahead, and the same
    /// bytes will be accepted in a while.
    Tried,
}

impl Announcer {
    /// Creates an announcer whose records live for 300 seconds.
    pub fn new(issuer: Issuer, client: Client) -> Self {
        Self { issuer, client, life: Duration::from_secs(300), poll: Duration::from_secs(1) }
    }

    /// Sets how long a record lives. With 180 seconds or more, renewals never have to wait because
    /// of another key's writes.
    pub fn life(self, life: Duration) -> Self {
        Self { life, ..self }
    }

    /// Sets how often the endpoint is checked and a failure is retried. The default, which is also
    /// the longest interval, is one second.
    pub fn poll(self, interval: Duration) -> Self {
        Self { poll: interval.min(self.poll), ..self }
    }

    /// Runs until `on_event` breaks.
    ///
    /// Each poll calls `endpoint` to learn where the key is now, even while a request is under way.
    /// If that call fails, it is tried again at the next poll. No request starts after this method
    /// has returned.
    ///
    /// # Errors
    ///
    /// Fails if the issuer fails, or if the directory gives a refusal that a retry would only
    /// repeat. [`Stale`](ErrorKind::Stale) means that the issuer's state has been lost or copied;
    /// the announcer does not guess a revision then.
    pub fn run(
        self,
        mut endpoint: impl FnMut() -> Result<Endpoint>,
        mut on_event: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        let poll = self.poll;
        let mut run = Run::new(self);
        loop {
            let next_poll = Instant::now() + poll;
            let mut outcome = run.announce(endpoint())?;
            if let Some(answer) = run.wait_for_answer() {
                outcome = run.handle_answer(answer)?;
            }
            let event = match &outcome {
                Outcome::Idle => Event::Idle,
                Outcome::Published(revision) => Event::Published(*revision),
                Outcome::Retrying(error) => Event::Retrying(error),
            };
            if on_event(event).is_break() {
                return Ok(());
            }
            thread::sleep(next_poll.saturating_duration_since(Instant::now()));
        }
    }
}

/// An [`Event`] that owns its error.
enum Outcome {
    Idle,
    Published(u64),
    Retrying(Error),
}

/// The directory's answer to one request.
struct Answer {
    revision: u64,
    result: Result<()>,
}

/// The state of [`Announcer::run`] between polls. An `Err` from any of its steps ends the run.
struct Run {
    announcer: Announcer,
    answer_sender: mpsc::Sender<Answer>,
    answers: mpsc::Receiver<Answer>,
    /// The revision that is under way or acknowledged, or 0 if the current one has to be sent.
    sent_revision: u64,
    recovery: Recovery,
    has_had_endpoint: bool,
}

impl Run {
    fn new(announcer: Announcer) -> Self {
        let (answer_sender, answers) = mpsc::channel();
        Self {
            announcer,
            answer_sender,
            answers,
            sent_revision: 0,
            recovery: Recovery::NotNeeded,
            has_had_endpoint: false,
        }
    }

    /// Starts to publish the record of `endpoint`, unless that record has been sent already.
    fn announce(&mut self, endpoint: Result<Endpoint>) -> Result<Outcome> {
        let endpoint = match endpoint {
            Ok(endpoint) => endpoint,
            Err(error) => return Ok(Outcome::Retrying(error)),
        };
        // An invalid first endpoint is a mistake, and signing it ends the run. A later one may only
        // mean that a link is down.
        if self.has_had_endpoint
            && let Err(error) = endpoint.check()
        {
            return Ok(Outcome::Retrying(error));
        }
        self.has_had_endpoint = true;

        let record = match self.current_record(&endpoint) {
            Ok(record) => record,
            Err(error) if error.kind() == ErrorKind::ClockBehind => {
                return Ok(Outcome::Retrying(error));
            }
            Err(error) => return Err(error),
        };
        if self.sent_revision != self.announcer.issuer.revision() {
            self.send_in_background(record)?;
        }
        Ok(Outcome::Idle)
    }

    fn current_record(&mut self, endpoint: &Endpoint) -> Result<Mutation> {
        let Announcer { issuer, life, .. } = &mut self.announcer;
        if self.recovery != Recovery::Due {
            return issuer.record(endpoint, *life);
        }
        let record = issuer.successor(endpoint, *life)?;
        self.recovery = Recovery::Tried;
        Ok(record)
    }

    fn send_in_background(&mut self, record: Mutation) -> Result<()> {
        let revision = self.announcer.issuer.revision();
        self.sent_revision = revision;
        let client = self.announcer.client.clone();
        let sender = self.answer_sender.clone();
        let publish = move || sender.send(Answer { revision, result: client.publish(&record) });
        thread::Builder::new().spawn(publish).map_err(network)?;
        Ok(())
    }

    /// Waits for one poll at most. An answer about an earlier revision no longer matters, and is
    /// dropped.
    fn wait_for_answer(&self) -> Option<Answer> {
        let answer = self.answers.recv_timeout(self.announcer.poll).ok()?;
        (answer.revision == self.sent_revision).then_some(answer)
    }

    fn handle_answer(&mut self, answer: Answer) -> Result<Outcome> {
        let Err(error) = answer.result else {
            self.recovery = Recovery::NotNeeded;
            return Ok(Outcome::Published(answer.revision));
        };
        match error.kind() {
            ErrorKind::Expired if self.recovery == Recovery::NotNeeded => {
                self.recovery = Recovery::Due;
            }
            ErrorKind::Expired | ErrorKind::Busy | ErrorKind::Network => self.sent_revision = 0,
            ErrorKind::Stale => {
                return Err(error.context("the publisher's state was lost or copied"));
            }
            _ => return Err(error),
        }
        Ok(Outcome::Retrying(error))
    }
}
