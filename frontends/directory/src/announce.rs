use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::error::network;
use crate::{Client, Endpoint, Error, ErrorKind, Issuer, Mutation, Result};

/// Keeps a key's record in a directory: it publishes each change, and renews at a third of the record's life.
#[derive(Debug)]
#[must_use]
pub struct Announcer {
    issuer: Issuer,
    client: Client,
    life: Duration,
    poll: Duration,
}

/// What an [`Announcer`] tells its owner.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Nothing has happened since the last poll.
    Idle,
    /// The directory has this revision.
    Published(u64),
    /// It will try again.
    Retrying(&'a Error),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Recovery {
    #[default]
    None,
    /// The directory has let the lease go, as after a reboot. Only a higher revision gets another.
    Due,
    /// If that is refused too, our clock is ahead, and the same bytes will do in a while.
    Tried,
}

impl Announcer {
    /// One whose records live for 300 seconds.
    pub fn new(issuer: Issuer, client: Client) -> Self {
        Self { issuer, client, life: Duration::from_secs(300), poll: Duration::from_secs(1) }
    }

    /// How long a record lives. From 180 seconds on, its renewals never wait for another key's writes.
    pub fn life(self, life: Duration) -> Self {
        Self { life, ..self }
    }

    /// How often it looks at the endpoint, and tries again: every second, or more often.
    pub fn poll(self, interval: Duration) -> Self {
        Self { poll: interval.min(self.poll), ..self }
    }

    /// Runs until `tell` breaks off. Each poll asks `endpoint` where the key is now, even while a request is
    /// under way; an error of that is tried again. Once it has returned, no request starts.
    ///
    /// # Errors
    ///
    /// The issuer's failure, or a refusal that would only come again. [`Stale`](ErrorKind::Stale) means that the
    /// issuer's state has been lost or copied, and no revision is guessed.
    pub fn run(
        mut self,
        mut endpoint: impl FnMut() -> Result<Endpoint>,
        mut tell: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        let (sender, answers) = mpsc::channel();
        // The revision that is under way or acknowledged.
        let mut sent = 0;
        let mut recovery = Recovery::None;
        let mut has_been_sound = false;
        loop {
            let next_poll = Instant::now() + self.poll;
            // A bad first endpoint is a mistake. A later one may be of a link that is down.
            let endpoint = endpoint()
                .and_then(|it| if has_been_sound { it.check().map(|()| it) } else { Ok(it) });
            has_been_sound |= endpoint.is_ok();
            let mut outcome = match endpoint.map(|endpoint| self.current(&endpoint, &mut recovery))
            {
                Ok(Err(error)) if error.kind() != ErrorKind::ClockBehind => return Err(error),
                Ok(Err(error)) | Err(error) => Some(Err(error)),
                Ok(Ok(mutation)) if sent != self.issuer.revision() => {
                    sent = self.issuer.revision();
                    let client = self.client.clone();
                    let sender = sender.clone();
                    thread::Builder::new()
                        .spawn(move || sender.send((sent, client.publish(&mutation))))
                        .map_err(network)?;
                    None
                }
                Ok(Ok(_)) => None,
            };
            // What is said of an earlier revision no longer matters.
            if let Some((_, answer)) =
                answers.recv_timeout(self.poll).ok().filter(|(revision, _)| *revision == sent)
            {
                match answer.as_ref().map_err(Error::kind) {
                    Ok(()) => recovery = Recovery::None,
                    Err(ErrorKind::Expired) if recovery == Recovery::None => {
                        recovery = Recovery::Due;
                    }
                    Err(ErrorKind::Expired | ErrorKind::Busy | ErrorKind::Network) => sent = 0,
                    Err(ErrorKind::Stale) => {
                        return answer
                            .map_err(|it| it.context("the publisher's state was lost or copied"));
                    }
                    Err(_) => return answer,
                }
                outcome = Some(answer);
            }
            let event = outcome.as_ref().map_or(Event::Idle, |it| {
                it.as_ref().map_or_else(Event::Retrying, |()| Event::Published(sent))
            });
            if tell(event).is_break() {
                return Ok(());
            }
            thread::sleep(next_poll.saturating_duration_since(Instant::now()));
        }
    }

    fn current(&mut self, endpoint: &Endpoint, recovery: &mut Recovery) -> Result<Mutation> {
        if *recovery != Recovery::Due {
            return self.issuer.record(endpoint, self.life);
        }
        self.issuer.successor(endpoint, self.life).inspect(|_| *recovery = Recovery::Tried)
    }
}
