//! Streams the binary log to its readers.
//!
//! Each `reader` has a thread, which sends its `feed` and takes its acknowledgements to the `quorum`. While commits
//! wait for a reader that has caught up, whoever commits sends to it too, if that can be done without waiting.

mod feed;
mod peer;
mod quorum;
mod reader;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use varve_binlog::History;
use varve_sql::{Instance, Session, Subscriber};
use varve_store::{Chore, Journal, LogSettings};
use varve_types::Result;
use varve_wire::{DumpRequest, Registration, Socket};

use crate::errors;
use quorum::Quorum;
pub use quorum::{Electorate, Service};
use reader::Reader;

/// How often a timeout for acknowledgements is looked at, if there is one.
const TIMEOUT_PERIOD: Duration = Duration::from_millis(10);

pub struct Source {
    journal: Arc<Journal>,
    history: Arc<dyn History>,
    /// In a replica set, what this member has received and perhaps not applied.
    relay: Option<Arc<dyn History>>,
    readers: ArcSwap<Vec<Arc<Reader>>>,
    /// Held while `readers` is replaced.
    threads: Mutex<Vec<JoinHandle<()>>>,
    quorum: Arc<Quorum>,
    timer: Chore,
    is_stopping: AtomicBool,
}

/// A reader that has been accepted.
pub struct Dump(Reader);

pub(crate) fn on_or_off(is_on: bool) -> String {
    if is_on { "ON" } else { "OFF" }.to_owned()
}

impl Source {
    pub(crate) fn start(instance: &Instance, relay: Option<Arc<dyn History>>) -> Result<Arc<Self>> {
        let journal = instance.store().journal();
        let source = Arc::new(Self {
            journal: Arc::clone(journal),
            history: instance.history(),
            relay,
            readers: ArcSwap::default(),
            threads: Mutex::default(),
            quorum: Quorum::new(journal),
            timer: Chore::default(),
            is_stopping: false.into(),
        });
        let weak = Arc::downgrade(&source);
        journal.on_arrival(Box::new(move || {
            weak.upgrade().into_iter().for_each(|source| source.offer_commits())
        }));
        source.settings_changed().map(|()| source)
    }

    fn offer_commits(&self) {
        self.quorum.pass_if_waived();
        let readers = self.readers.load();
        let awaited = readers.iter().filter(|reader| reader.counts);
        awaited.clone().for_each(|reader| reader.offer(self));
        if let Some(reader) = awaited.clone().next().filter(|_| self.journal.waiting_commits() == 1) {
            reader.watch(self);
        }
    }

    pub(crate) fn settings_changed(&self) -> Result<()> {
        self.readers.load().iter().for_each(|reader| reader.ring());
        self.timer.stop();
        self.quorum.reconsider();
        let (settings, quorum) = (self.journal.settings(), Arc::clone(&self.quorum));
        if settings.is_semi_sync && settings.timeout_millis < LogSettings::FOR_EVER {
            self.timer.start("semi-sync timer", TIMEOUT_PERIOD, move || {
                quorum.keep_time();
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The members that subscribed in another epoch are sent nothing more.
    pub(crate) fn set_service(&self, service: Option<Service>) -> Result<()> {
        self.quorum.serve(service);
        self.settings_changed()
    }

    pub(crate) fn service(&self) -> Option<Service> {
        self.quorum.service()
    }

    /// How far each reader has acknowledged.
    pub(crate) fn progress(&self) -> Vec<(Arc<str>, u64)> {
        self.quorum.progress()
    }

    /// Finds where the reader is to start, or says why it cannot. The reply's first packet is to bear `sequence`.
    pub fn accept(
        &self,
        session: &Session,
        socket: &Arc<Socket>,
        (request, registration): (&DumpRequest<'_>, Option<&Registration>),
        sequence: u8,
    ) -> Result<Dump> {
        session.authorize_replication()?;
        Reader::new(self, session, socket, (request, registration), sequence).map(Dump)
    }

    /// Takes over the connection, until either side ends it.
    pub fn serve(self: &Arc<Self>, Dump(reader): Dump, mut session: Session) {
        session.become_reader(reader.is_by_gtid);
        let (reader, mut threads) = (Arc::new(reader), self.threads.lock());
        threads.retain(|thread| !thread.is_finished());
        if self.is_stopping.load(Ordering::Relaxed) {
            return;
        }
        let others = self.readers.load_full();
        others
            .iter()
            .filter(|other| reader.is_namesake_of(other))
            .for_each(|other| other.end(errors::replaced_by_namesake()));
        let (source, served) = (Arc::clone(self), Arc::clone(&reader));
        let thread = std::thread::Builder::new().name("binlog reader".into()).spawn(move || {
            let (_listed, _departure) = (session, Departure(&source, &served));
            served.run(&source);
        });
        match thread {
            Ok(thread) => {
                self.readers.store(Arc::new(others.iter().cloned().chain([Arc::clone(&reader)]).collect()));
                threads.push(thread);
                // Commits that came before it was listed were not offered to it.
                reader.ring();
            }
            Err(error) => tracing::warn!(
                "a reader of the binary log gets no thread: {error}; raise the limit on processes"
            ),
        }
    }

    pub(crate) fn subscribers(&self) -> Vec<Subscriber> {
        self.readers.load().iter().filter_map(|reader| reader.subscriber.clone()).collect()
    }

    pub(crate) fn status(&self) -> Vec<(&'static str, String)> {
        let clients = self.readers.load().iter().filter(|reader| reader.counts).count();
        let mut status = self.quorum.status();
        status.push(("Rpl_semi_sync_source_clients", clients.to_string()));
        status
    }

    pub(crate) fn stop(&self) {
        self.timer.stop();
        let mut threads = self.threads.lock();
        self.is_stopping.store(true, Ordering::Relaxed);
        let ending = std::mem::take(&mut *threads);
        drop(threads);
        self.readers.load().iter().for_each(|reader| reader.hang_up());
        if ending.into_iter().filter_map(|thread| thread.join().err()).count() > 0 {
            tracing::error!("{}", errors::panicked().message());
        }
    }
}

/// Takes a reader off the list, however its thread ends.
struct Departure<'a>(&'a Source, &'a Arc<Reader>);

impl Drop for Departure<'_> {
    fn drop(&mut self) {
        let (Self(source, reader), _threads) = (&*self, self.0.threads.lock());
        reader.hang_up();
        let others =
            source.readers.load().iter().filter(|other| !Arc::ptr_eq(other, reader)).cloned().collect();
        source.readers.store(Arc::new(others));
    }
}
