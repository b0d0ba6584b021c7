//! Takes a source's transactions into the archive, and acknowledges them. It never waits for the applier.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use varve_binlog::{Event, GtidSet, History, Kind, Place, Uuid};
use varve_sql::{Instance, SourceFacts};
use varve_store::DISK_FULL;
use varve_types::Result;
use varve_types::temporal::{SECOND, system_time};
use varve_wire::{Client, ClientLogin, DumpStream, Registration, Socket};

use super::task::Task;
use super::{LinkMode, Subscription, Upstream};
use crate::archive::{Archive, Writer};
use crate::errors::{self, SOURCE_REFUSED, UNSUPPORTED, UNUSABLE_SOURCE, of_source};
use crate::watch::Watch;

const FIRST_RETRY: Duration = Duration::from_millis(20);
/// A source is taken for lost after so many missed heartbeats, if that is longer than [`Patience::silence`].
const MISSED_HEARTBEATS: u32 = 3;
/// A group is written when the socket has no more, or when it has this size.
const GROUP_BYTES: usize = 256 << 10;
const SEMI_SYNC_VARIABLES: &str = "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('rpl_semi_sync_source_enabled', 'rpl_semi_sync_master_enabled')";

struct Patience {
    /// Nothing can interrupt this wait.
    connect_time: Duration,
    silence: Duration,
    longest_pause: Duration,
}

pub(super) struct Receiver {
    pub instance: Arc<Instance>,
    pub archive: Arc<Archive>,
    pub upstream: Upstream,
    /// The archive is all that there is, and not a relay log.
    pub is_log_server: bool,
    pub task: Arc<Task>,
    pub facts: Arc<Mutex<SourceFacts>>,
}

/// Where the stream stands in the source's own log.
#[derive(Default)]
struct Progress {
    has_checksums: bool,
    file: String,
    offset: u64,
    /// When the source committed the last transaction, unless it has since said that it has no more.
    committed: Option<u64>,
    /// The last position that it has asked to be acknowledged.
    owed: Option<u64>,
    /// How many the last group had.
    transactions: usize,
}

impl Receiver {
    /// Within a replica set, writes wait meanwhile.
    fn patience(&self) -> Patience {
        let [connect_time, silence, longest_pause] = match self.upstream.subscription {
            Some(Subscription { mode: LinkMode::Fetch | LinkMode::Acknowledge, .. }) => [500, 3000, 200],
            _ => [5000, 15_000, self.upstream.retry_seconds * 1000],
        }
        .map(Duration::from_millis);
        Patience { connect_time, silence, longest_pause }
    }

    pub fn run(&self) -> Result<()> {
        let is_fetching = self.upstream.subscription.as_ref().is_some_and(|it| it.mode == LinkMode::Fetch);
        let (mut failures, mut pause) = (0, FIRST_RETRY);
        while !self.task.is_over() {
            let Err(error) = self.follow();
            self.task.forget_interrupters();
            let was_connected = std::mem::take(&mut self.facts.lock().is_connected);
            if was_connected {
                // Reaching the source has not mended a full disk.
                (failures, pause) = (0, if error.code() == DISK_FULL { pause } else { FIRST_RETRY });
            }
            failures += 1;
            self.archive.writer().abandon()?;
            if self.task.is_over()
                || matches!(error.code(), SOURCE_REFUSED | UNUSABLE_SOURCE | UNSUPPORTED)
                || (1..failures).contains(&self.upstream.retry_count)
            {
                return Err(error);
            }
            if !(is_fetching && was_connected) && self.task.fault().is_none_or(|last| last.error != error) {
                tracing::warn!(
                    "cannot follow {}:{}, and will try again: {}; {}",
                    self.upstream.host,
                    self.upstream.port,
                    error.message(),
                    if error.code() == DISK_FULL {
                        "free some space"
                    } else {
                        "check the source, the network and the account"
                    }
                );
            }
            self.task.set_fault(Some(&error));
            self.task.sleep(pause);
            pause = (pause * 2).min(self.patience().longest_pause);
        }
        Ok(())
    }

    fn connect(&self) -> Result<Client> {
        let Upstream { host, port, user, password, fetches_public_key, .. } = &self.upstream;
        let Patience { connect_time, silence, .. } = self.patience();
        let socket = Arc::new(Socket::connect(host, *port, Some(connect_time)).map_err(of_source)?);
        let victim = Arc::clone(&socket);
        self.task.on_interrupt(move || victim.hang_up());
        let (tls, fetches_public_key) = (self.upstream.tls_mode()?, *fetches_public_key);
        let login = ClientLogin {
            host,
            user,
            password: password.as_bytes(),
            database: None,
            tls,
            fetches_public_key,
        };
        Client::log_in(socket, &login, Some(silence)).map_err(of_source)
    }

    /// Learns what the source is, and asks for all that we lack.
    fn subscribe(&self, mut client: Client) -> Result<DumpStream> {
        let journal = self.instance.store().journal();
        let mut ask = |sql: &str| -> Result<Vec<String>> {
            let rows = client.query(sql).map_err(of_source)?.rows;
            Ok(rows.iter().flatten().map(|value| value.as_datum().to_text()).collect())
        };
        let asked_at = system_time();
        let answer = ask(
            "SELECT @@GLOBAL.server_id, @@GLOBAL.server_uuid, @@GLOBAL.gtid_mode, UNIX_TIMESTAMP(NOW(6)) LIMIT 1",
        )?;
        let now = asked_at.midpoint(system_time());
        let [server_id, uuid, gtid_mode, seconds] = &answer[..] else {
            return Err(errors::unusable_source("it is no MySQL"));
        };
        if gtid_mode != "ON" {
            return Err(errors::unusable_source(format_args!(
                "its gtid_mode is {gtid_mode:.20}, and must be ON"
            )));
        } else if Uuid::parse(uuid) == Some(journal.uuid()) {
            return Err(errors::unusable_source(
                "it has this server's own UUID. If the data folder is a copy, remove its identity.json",
            ));
        }
        if self.is_log_server && self.archive.logged().is_empty() {
            let purged: GtidSet = ask("SELECT @@GLOBAL.gtid_purged LIMIT 1")?.concat().parse()?;
            if !purged.is_empty() {
                self.archive.restart_after(purged)?;
            }
        }
        let heartbeat = Duration::from_secs_f64(self.upstream.heartbeat_seconds);
        let (nanos, own_uuid) = (heartbeat.as_nanos(), journal.uuid());
        ask(&format!(
            "SET @source_binlog_checksum = 'CRC32', @master_binlog_checksum = 'CRC32', \
             @source_heartbeat_period = {nanos}, @master_heartbeat_period = {nanos}, \
             @replica_uuid = '{own_uuid}', @slave_uuid = '{own_uuid}'"
        ))?;
        let acknowledges = match &self.upstream.subscription {
            Some(Subscription { member, epoch, mode }) => {
                let fetches = if *mode == LinkMode::Fetch { "1" } else { "NULL" };
                let member: String = member.bytes().map(|byte| format!("{byte:02X}")).collect();
                ask(&format!(
                    "SET @varve_member = X'{member}', @varve_epoch = {epoch}, @varve_fetches = {fetches}"
                ))?;
                *mode == LinkMode::Acknowledge
            }
            // A source that lacks semi-sync has no such variable, and would not mark its events.
            None => journal.settings().acknowledges && !ask(SEMI_SYNC_VARIABLES)?.is_empty(),
        };
        if acknowledges {
            ask("SET @rpl_semi_sync_replica = 1, @rpl_semi_sync_slave = 1")?;
        }
        let mut facts = self.facts.lock();
        (facts.server_id, facts.uuid, facts.acknowledges) =
            (server_id.parse().unwrap_or(0), uuid.clone(), acknowledges);
        facts.clock_lead_micros =
            seconds.parse::<f64>().map_or(0, |seconds| (seconds * SECOND as f64) as i64 - now);
        drop(facts);

        let mut gtids = Vec::new();
        super::held(&self.archive, (!self.is_log_server).then_some(journal)).encode(&mut gtids);
        let own = Registration {
            server_id: journal.server_id(),
            host: String::new(),
            port: self.instance.config().port,
        };
        let silence =
            (!heartbeat.is_zero()).then(|| self.patience().silence.max(heartbeat * MISSED_HEARTBEATS));
        client.dump(&own, &gtids, acknowledges, silence).map_err(of_source)
    }

    fn follow(&self) -> Result<std::convert::Infallible> {
        let mut stream = self.subscribe(self.connect()?)?;
        let mut progress = Progress { has_checksums: true, ..Progress::default() };
        let (watch, mut was_awaited) = (Watch::default(), false);
        loop {
            // A client that commits alone is likely to do so again at once, and waits for us each time.
            let is_expected = std::mem::take(&mut progress.transactions) == 1 && was_awaited;
            if !(is_expected && watch.until(|| stream.is_readable()).map_err(of_source)?) {
                stream.wait().map_err(of_source)?;
            }
            let file_bytes = self.instance.store().journal().settings().file_bytes;
            let mut writer = self.archive.writer();
            let taken = self.take_group(&mut stream, &mut writer, &mut progress, file_bytes);
            was_awaited = progress.owed.is_some();
            // Whatever ended the stream, the transactions before it are good.
            let kept = self.keep(&mut stream, &mut writer, &mut progress);
            drop(writer);
            taken.and(kept)?;
            self.report(&progress);
        }
    }

    fn take_group(
        &self,
        stream: &mut DumpStream,
        writer: &mut Writer<'_>,
        progress: &mut Progress,
        file_bytes: u64,
    ) -> Result<()> {
        let is_member = self.upstream.subscription.is_some();
        loop {
            let has_more = stream.receive().map_err(of_source)?;
            while let Some((bytes, is_asked)) = stream.next_event().map_err(of_source)? {
                let mut event = Event::parse(bytes, progress.has_checksums)?;
                if event.header.kind == Kind::FORMAT_DESCRIPTION {
                    progress.has_checksums = event.format()?.1;
                    event = Event::parse(bytes, progress.has_checksums)?;
                }
                let (place, end) = (writer.append(&event.verified()?, file_bytes)?, event.header.end);
                match (place, event.header.kind) {
                    (Place::First(first), _) => {
                        progress.committed = Some(first.micros);
                        progress.transactions += 1;
                    }
                    (_, Kind::HEARTBEAT) => progress.committed = None,
                    (_, Kind::PUBLISHED) if is_member => self.archive.publish(&GtidSet::decode(event.body)?),
                    (_, Kind::HORIZON) if is_member => {
                        self.facts.lock().horizon = Some(GtidSet::decode(event.body)?)
                    }
                    (_, Kind::ROTATE) => {
                        let (file, offset) =
                            event.rotation().map(|(file, offset)| (file.to_owned(), offset))?;
                        self.keep(stream, writer, progress)?;
                        (progress.file, progress.offset) = (file, offset);
                        continue;
                    }
                    _ => {}
                }
                if end != 0 {
                    // A header has only the low half of an offset.
                    progress.offset += u64::from(end.wrapping_sub(progress.offset as u32));
                }
                if is_asked {
                    progress.owed = Some(progress.offset);
                }
            }
            if !has_more || writer.buffered_bytes() >= GROUP_BYTES {
                return Ok(());
            }
        }
    }

    /// One write and one acknowledgement.
    fn keep(&self, stream: &mut DumpStream, writer: &mut Writer<'_>, progress: &mut Progress) -> Result<()> {
        let owed = progress.owed.take();
        writer.flush()?;
        owed.map_or(Ok(()), |offset| stream.acknowledge(&progress.file, offset).map_err(of_source))
    }

    fn report(&self, progress: &Progress) {
        let mut facts = self.facts.lock();
        if !progress.file.is_empty() && !std::mem::replace(&mut facts.is_connected, true) {
            self.task.set_fault(None);
            tracing::info!("following {}:{}", self.upstream.host, self.upstream.port);
        }
        facts.file.clone_from(&progress.file);
        facts.offset = progress.offset;
        facts.heard_micros = system_time();
        let source_time = facts.heard_micros + facts.clock_lead_micros;
        facts.delay_micros = progress.committed.map_or(0, |committed| source_time - committed as i64);
    }
}
