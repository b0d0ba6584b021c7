//! One reader's connection: what is sent on it and when, and the acknowledgements that come back.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::io::retry_on_intr;
use varve_binlog::{Events, GtidSet, Position, file_number};
use varve_sql::{Session, Subscriber};
use varve_types::{Error, Result};
use varve_wire::{DumpRequest, Inbox, Outbox, Received, Registration, Socket, dump, reply};

use super::Source;
use super::feed::Feed;
use super::peer::{Bulletin, Peer, TELLING_PERIOD};
use crate::errors;
use crate::watch::Watch;

/// A reader that nothing waits for is sent what has gathered at most this often, so that it costs the source little.
const PACE: Duration = Duration::from_millis(5);
/// While a group is unacknowledged the next gathers, but for no longer than this.
const MAX_GATHERING: Duration = Duration::from_micros(500);
/// How often an idle thread looks whether its reader has gone.
const IDLE_SLICE: Duration = Duration::from_millis(100);
/// Past this many, the groups that a reader has yet to acknowledge are not told apart.
const MAX_OWED: usize = 1 << 16;
const MAX_ACKNOWLEDGEMENT_BYTES: usize = 1024;

pub(super) struct Reader {
    socket: Arc<Socket>,
    /// Wakes the thread.
    bell: OwnedFd,
    /// Its id in the replica set, or its UUID, or else its server id.
    name: Arc<str>,
    pub subscriber: Option<Subscriber>,
    /// It expects each event to say whether it is to be acknowledged.
    acknowledges: bool,
    /// It acknowledges, and is no outsider to a replica set.
    pub counts: bool,
    peer: Option<Peer>,
    pub is_by_gtid: bool,
    stops_at_end: bool,
    heartbeat: Option<Duration>,
    write_timeout: Duration,
    stream: Mutex<Stream>,
    watch: Watch,
    /// Commits have arrived that nobody has yet looked for.
    is_due: AtomicBool,
    /// Why the thread is to stop.
    failure: Mutex<Option<Error>>,
}

struct Stream {
    feed: Feed,
    inbox: Inbox,
    outbox: Outbox,
    /// How much of the outbox has gone.
    sent_bytes: usize,
    last_sent: Instant,
    /// Where each group ends that it has been asked to acknowledge, and the progress that that stands for.
    owed: VecDeque<(Position, u64)>,
    /// The progress that was last counted, if any has been.
    counted: Option<u64>,
    has_caught_up: bool,
    bulletin: Option<Bulletin>,
    /// The thread has no news to wait for, and must be woken if there is to be any.
    is_dozing: bool,
}

impl Reader {
    /// A reader's options are in its user variables, under their present names or their older ones.
    pub fn new(
        source: &Source,
        session: &Session,
        socket: &Arc<Socket>,
        (request, registration): (&DumpRequest<'_>, Option<&Registration>),
        sequence: u8,
    ) -> Result<Self> {
        let option = |names: [&str; 2]| names.into_iter().find_map(|name| session.user_variable(name));
        let number =
            |names| option(names).and_then(|text| text.parse::<f64>().ok()).filter(|&number| number > 0.0);
        let checksum = option(["source_binlog_checksum", "master_binlog_checksum"])
            .ok_or_else(errors::checksums_not_taken)?;
        let (uuid, peer) = (option(["replica_uuid", "slave_uuid"]), Peer::of(session, source)?);
        let (history, own_uuids) = match &peer {
            // This member may have lost transactions of its own, and have them back in its relay log.
            Some(peer) => {
                (peer.history(source, &GtidSet::decode(request.gtids.unwrap_or_default())?), Vec::new())
            }
            None => (&source.history, source.journal.own_uuids()),
        };
        let feed = Feed::new(&**history, &own_uuids, request, checksum.eq_ignore_ascii_case("CRC32"))?;
        let acknowledges = number(["rpl_semi_sync_replica", "rpl_semi_sync_slave"]).is_some();
        let mut outbox = Outbox::default();
        outbox.sequence = sequence;
        let stream = Stream {
            feed,
            inbox: Inbox::default(),
            outbox,
            sent_bytes: 0,
            last_sent: Instant::now(),
            owed: VecDeque::new(),
            counted: None,
            has_caught_up: false,
            bulletin: peer.as_ref().map(|_| Bulletin::new()),
            is_dozing: false,
        };
        Ok(Self {
            socket: Arc::clone(socket),
            bell: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).map_err(errors::no_thread)?,
            subscriber: registration.map(|it| Subscriber {
                server_id: it.server_id,
                host: it.host.clone(),
                port: it.port,
                uuid: uuid.clone().unwrap_or_default(),
            }),
            name: (peer.as_ref().map(|peer| peer.id.clone()).or(uuid))
                .unwrap_or_else(|| request.server_id.to_string())
                .into(),
            acknowledges,
            counts: acknowledges && (peer.is_some() || !source.journal.is_member()),
            is_by_gtid: request.gtids.is_some(),
            stops_at_end: request.stops_at_end || peer.as_ref().is_some_and(|peer| peer.is_fetching),
            peer,
            heartbeat: number(["source_heartbeat_period", "master_heartbeat_period"])
                .map(|nanos| Duration::from_nanos(nanos as u64).max(PACE)),
            write_timeout: session.net_write_timeout(),
            stream: stream.into(),
            watch: Watch::default(),
            is_due: false.into(),
            failure: Mutex::default(),
        })
    }

    /// A reader that comes back finds its old connection still here. Tools all have the server id 0.
    pub fn is_namesake_of(&self, other: &Self) -> bool {
        self.name == other.name && &*self.name != "0" && self.peer.is_some() == other.peer.is_some()
    }

    pub fn ring(&self) {
        rustix::io::write(&self.bell, &1u64.to_ne_bytes()).expect("a 64-bit counter does not fill up");
    }

    pub fn end(&self, reason: Error) {
        self.failure.lock().get_or_insert(reason);
        self.ring();
    }

    pub fn hang_up(&self) {
        self.socket.hang_up();
    }

    /// Sends the commits that have just reached the gate, unless that is better left to the thread. It never waits.
    pub fn offer(&self, source: &Source) {
        self.is_due.store(true, SeqCst);
        while self.is_due.load(SeqCst) {
            // Whoever has the stream looks at `is_due` afterwards.
            let Some(mut stream) = self.stream.try_lock() else { return };
            if !stream.has_caught_up {
                return self.ring();
            } else if !stream.owed.is_empty() && stream.last_sent.elapsed() < MAX_GATHERING {
                return;
            }
            match self.fill(&mut stream, true, source).and_then(|_| self.send(&mut stream)) {
                Ok(is_sent) => stream.has_caught_up &= is_sent,
                Err(error) => {
                    stream.has_caught_up = false;
                    return self.end(error);
                }
            }
            if !stream.has_caught_up {
                return self.ring();
            } else if std::mem::take(&mut stream.is_dozing) {
                self.ring();
            }
        }
    }

    /// Takes the acknowledgement of what has just been offered, if it comes at once.
    pub fn watch(&self, source: &Source) {
        let watched = self.watch.until(|| {
            let Some(mut stream) = self.stream.try_lock() else { return Ok(true) };
            if self.take_acknowledgements(&mut stream, source)? {
                self.ring();
            }
            Ok(stream.owed.is_empty() || self.is_due.load(SeqCst))
        });
        match watched {
            Err(error) => self.end(error),
            // The thread would have sent them on seeing that acknowledgement.
            Ok(_) if self.is_due.load(SeqCst) => self.offer(source),
            Ok(_) => {}
        }
    }

    pub fn run(&self, source: &Source) {
        let outcome = self.stream_until_over(source);
        let stream = &mut *self.stream.lock();
        stream.has_caught_up = false;
        match &outcome {
            Ok(()) => dump::end(&mut stream.outbox),
            Err(error) => {
                tracing::info!(
                    "the binary log's reader {} has left: {}",
                    self.name.escape_debug(),
                    error.message()
                );
                reply::error(&mut stream.outbox, error);
            }
        }
        if let Err(error) = self.send_all(stream) {
            tracing::debug!("a reader was not told why its stream ended: {}", error.message());
        }
    }

    fn stream_until_over(&self, source: &Source) -> Result<()> {
        loop {
            self.failure.lock().take().map_or(Ok(()), Err)?;
            let is_awaited = self.counts && (self.peer.is_some() || source.journal.settings().is_semi_sync);
            let mut stream = self.stream.lock();
            if self.heartbeat.is_some_and(|period| stream.last_sent.elapsed() >= period) {
                stream.feed.add_heartbeat();
            }
            let has_advanced = self.fill(&mut stream, is_awaited, source)?;
            self.send_all(&mut stream)?;
            let idle_time = self.heartbeat.map_or(IDLE_SLICE, |period| period.min(IDLE_SLICE));
            let awaits_news = stream.bulletin.as_ref().map(|bulletin| !bulletin.is_complete);
            stream.is_dozing = awaits_news == Some(false);
            let pause = match (stream.has_caught_up, is_awaited) {
                (false, _) => Duration::ZERO,
                _ if self.stops_at_end => return Ok(()),
                _ if awaits_news == Some(true) => TELLING_PERIOD,
                (_, true) => idle_time,
                _ if has_advanced => PACE,
                _ => {
                    stream.feed.cursor().wait(idle_time);
                    Duration::ZERO
                }
            };
            drop(stream);
            if self.listen(if self.is_due.load(SeqCst) { Duration::ZERO } else { pause })? {
                while self.take_acknowledgements(&mut self.stream.lock(), source)? {}
            }
        }
    }

    /// Puts the next group in the outbox, and says whether the log had anything new.
    fn fill(&self, stream: &mut Stream, is_awaited: bool, source: &Source) -> Result<bool> {
        self.is_due.store(false, SeqCst);
        let before = stream.feed.cursor().progress();
        let is_fetching = self.peer.as_ref().is_some_and(|peer| peer.is_fetching);
        stream.has_caught_up = !stream.feed.gather(is_awaited || is_fetching)?;
        // Afterwards, so that nothing of a later epoch is sent.
        self.peer.as_ref().map_or(Ok(()), |peer| peer.check(source))?;
        stream.bulletin.iter_mut().for_each(|bulletin| bulletin.add_news(&mut stream.feed, &*source.history));
        let (group, progress) = (stream.feed.group(), stream.feed.cursor().progress());
        let asked = group.last_end.filter(|_| is_awaited);
        let mut events = Events { rest: &group.events, have_checksums: false };
        while let Some(event) = events.next() {
            let is_asked = asked.is_some_and(|(end, _)| end == group.events.len() - events.rest.len());
            dump::event(&mut stream.outbox, event?.whole, self.acknowledges.then_some(is_asked));
        }
        match (asked, stream.owed.back_mut()) {
            (Some((_, end)), _) => {
                stream.owed.truncate(MAX_OWED - 1);
                stream.owed.push_back((end, progress));
            }
            _ if !is_awaited => {}
            // All that was passed over it has already, so that counts with what it was last sent.
            (None, Some((_, last))) => *last = progress,
            (None, None) => self.count(stream, progress, source),
        }
        stream.feed.clear_group();
        Ok(progress > before)
    }

    fn count(&self, stream: &mut Stream, progress: u64, source: &Source) {
        if stream.counted.replace(progress) != Some(progress) {
            source.quorum.count(&self.name, progress, self.peer.as_ref().map(|peer| peer.epoch));
        }
    }

    /// Says whether all has gone.
    fn send(&self, stream: &mut Stream) -> Result<bool> {
        let unsent = &stream.outbox.bytes()[stream.sent_bytes..];
        if unsent.is_empty() {
            return Ok(true);
        }
        stream.sent_bytes += self.socket.send(unsent).map_err(errors::lost_reader)?;
        stream.last_sent = Instant::now();
        let is_sent = stream.sent_bytes == stream.outbox.bytes().len();
        if is_sent {
            stream.outbox.clear_and_shrink();
            stream.sent_bytes = 0;
        }
        Ok(is_sent)
    }

    fn send_all(&self, stream: &mut Stream) -> Result<()> {
        while !self.send(stream)? {
            if !self.socket.wait_writable(Some(self.write_timeout)).map_err(errors::lost_reader)? {
                self.hang_up();
                return Err(errors::lost_reader("it has taken nothing for net_write_timeout"));
            }
        }
        Ok(())
    }

    /// Waits for the reader or the bell, and says whether either has sounded.
    fn listen(&self, timeout: Duration) -> Result<bool> {
        let mut watched = [PollFd::new(&*self.socket, PollFlags::IN), PollFd::new(&self.bell, PollFlags::IN)];
        let timeout = Timespec::try_from(timeout).ok();
        retry_on_intr(|| poll(&mut watched, timeout.as_ref())).map_err(errors::lost_reader)?;
        if !watched[1].revents().is_empty() {
            rustix::io::read(&self.bell, &mut [0; 8]).map_err(errors::lost_reader)?;
        }
        Ok(watched.iter().any(|it| !it.revents().is_empty()))
    }

    /// Says whether more may have arrived.
    fn take_acknowledgements(&self, stream: &mut Stream, source: &Source) -> Result<bool> {
        let received = stream.inbox.receive(&self.socket).map_err(errors::lost_reader)?;
        while let Some(message) = stream.inbox.next_in_any_order(MAX_ACKNOWLEDGEMENT_BYTES) {
            let acknowledged = dump::parse_acknowledgement(message.payload?);
            let position =
                acknowledged.and_then(|(name, offset)| Some(Position { file: file_number(name)?, offset }));
            let position = position.ok_or_else(|| errors::lost_reader("it has ended the stream"))?;
            let paid = stream.owed.partition_point(|(end, _)| *end <= position);
            let last_paid = stream.owed.drain(..paid).next_back();
            if let Some((_, progress)) = last_paid {
                self.count(stream, progress, source);
            }
        }
        match received {
            Received::Part => Ok(true),
            Received::Everything => Ok(false),
            Received::End => Err(errors::lost_reader("it has hung up")),
        }
    }
}
