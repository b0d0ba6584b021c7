//! The thread that accepts clients and logs them in.
//!
//! It never blocks on a client and needs no worker, so a login succeeds however busy the pool is,
//! and a client that has not logged in can occupy nothing but a little memory for a short time.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::io::retry_on_intr;
use varve_sql::{Peer, SERVER_VERSION, Session};
use varve_types::Result;
use varve_wire::{Handshake, Inbox, Outbox, Progress, Received, Socket, reply};

use crate::Listeners;
use crate::commands::{Conversation, summary};
use crate::connection::Connection;
use crate::login::{MAX_LOGIN_BYTES, Site};
use crate::pool::{Pool, contain_panic};

const LOGIN_TIME: Duration = Duration::from_secs(10);

/// When the server is full, a client that has taken longer than this gives way to the next.
const BRISK_LOGIN_TIME: Duration = Duration::from_millis(250);

/// How long to stop accepting after a failure, such as running out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_secs(1);

/// Tokens below this one are the listeners, by index; those above it are visitors.
const CLOSE: u64 = 16;

pub(crate) struct Door {
    /// Dropping this end tells the thread to finish.
    close: UnixStream,
    thread: JoinHandle<()>,
}

impl Door {
    pub fn open(listeners: Listeners, site: Arc<Site>, pool: Arc<Pool<Connection>>) -> io::Result<Door> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let (close, closed) = UnixStream::pair()?;
        epoll::add(&epoll, &closed, EventData::new_u64(CLOSE), EventFlags::IN)?;
        for (token, listener) in (0..).zip(&listeners.all) {
            epoll::add(&epoll, listener, EventData::new_u64(token), EventFlags::IN)?;
        }
        let visitors = BTreeMap::new();
        let porter = Porter { epoll, listeners, site, pool, visitors, last_token: CLOSE, paused_until: None };
        let thread = std::thread::Builder::new().name("door".into()).spawn(move || {
            porter.run();
            drop(closed);
        })?;
        Ok(Door { close, thread })
    }

    /// Stops listening, and drops the clients that have not logged in.
    pub fn close(self) {
        drop(self.close);
        if self.thread.join().is_err() {
            tracing::error!(
                "the thread that accepts connections had stopped after a panic; please report it"
            );
        }
    }
}

struct Porter {
    epoll: OwnedFd,
    listeners: Listeners,
    site: Arc<Site>,
    pool: Arc<Pool<Connection>>,
    /// By token, which is also the order of their deadlines.
    visitors: BTreeMap<u64, Visitor>,
    last_token: u64,
    paused_until: Option<Instant>,
}

/// A client that has been greeted.
struct Visitor {
    session: Session,
    socket: Arc<Socket>,
    handshake: Handshake,
    inbox: Inbox,
    outbox: Outbox,
    deadline: Instant,
}

impl Porter {
    fn run(mut self) {
        let mut events = Vec::with_capacity(64);
        loop {
            let timeout = self.keep_time().and_then(|timeout| Timespec::try_from(timeout).ok());
            retry_on_intr(|| epoll::wait(&self.epoll, spare_capacity(&mut events), timeout.as_ref()))
                .expect("waiting on a valid epoll cannot fail");
            for event in events.drain(..) {
                let result = match event.data.u64() {
                    CLOSE => return,
                    listener @ ..CLOSE => contain_panic(|| self.accept(listener as usize)),
                    visitor => contain_panic(|| self.hear(visitor)),
                };
                if let Some(Err(error)) = result {
                    tracing::debug!("a client was lost before it had logged in: {error}");
                }
            }
        }
    }

    /// Does what is due, and says how long until more is.
    fn keep_time(&mut self) -> Option<Duration> {
        let now = Instant::now();
        while let Some(oldest) = self.visitors.first_entry().filter(|oldest| oldest.get().deadline <= now) {
            oldest.remove();
        }
        if self.paused_until.take_if(|until| *until <= now).is_some() {
            self.listen_for(EventFlags::IN);
        }
        let oldest = self.visitors.first_key_value().map(|(_, visitor)| visitor.deadline);
        oldest.into_iter().chain(self.paused_until).min().map(|due| due - now)
    }

    fn listen_for(&self, flags: EventFlags) {
        for (token, listener) in (0..).zip(&self.listeners.all) {
            epoll::modify(&self.epoll, listener, EventData::new_u64(token), flags)
                .expect("the listeners are in the epoll");
        }
    }

    fn accept(&mut self, listener: usize) -> io::Result<()> {
        match self.listeners.all[listener].accept() {
            Ok((socket, peer)) => self.greet(Arc::new(socket), peer),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::ConnectionAborted) => {
                Ok(())
            }
            Err(error) => {
                tracing::warn!(
                    "cannot accept a connection: {error}; close some, or raise the limit on open files"
                );
                self.listen_for(EventFlags::empty());
                self.paused_until = Some(Instant::now() + ACCEPT_PAUSE);
                Ok(())
            }
        }
    }

    fn greet(&mut self, socket: Arc<Socket>, peer: Peer) -> io::Result<()> {
        let mut outbox = Outbox::default();
        let victim = Arc::downgrade(&socket);
        let hang_up = move || victim.upgrade().iter().for_each(|socket| socket.hang_up());
        let connect = || self.site.instance.connect(peer.clone(), Box::new(hang_up.clone()));
        // Clients that never log in must not keep out one that would.
        let is_slow = |visitor: &Visitor| visitor.deadline + BRISK_LOGIN_TIME < Instant::now() + LOGIN_TIME;
        let connected = connect().or_else(|error| {
            drop(self.visitors.first_entry().filter(|oldest| is_slow(oldest.get())).ok_or(error)?.remove());
            connect()
        });
        let session = match connected {
            Ok(session) => session,
            Err(error) => {
                reply::refusal(&mut outbox, &error);
                return send(&socket, &mut outbox);
            }
        };
        let handshake =
            Handshake::begin(&mut outbox, SERVER_VERSION, session.id(), summary(&session).status)?;
        send(&socket, &mut outbox)?;
        self.last_token += 1;
        epoll::add(&self.epoll, &*socket, EventData::new_u64(self.last_token), EventFlags::IN)?;
        let (inbox, deadline) = (Inbox::default(), Instant::now() + LOGIN_TIME);
        self.visitors
            .insert(self.last_token, Visitor { session, socket, handshake, inbox, outbox, deadline });
        Ok(())
    }

    fn hear(&mut self, token: u64) -> io::Result<()> {
        let Some(mut visitor) = self.visitors.remove(&token) else { return Ok(()) };
        if visitor.inbox.receive(&visitor.socket)? == Received::End {
            return Ok(());
        }
        let verdict =
            visitor.advance(&self.site).inspect_err(|error| reply::error(&mut visitor.outbox, error));
        send(&visitor.socket, &mut visitor.outbox)?;
        match verdict {
            Ok(Progress::Finished(_)) => {
                let Visitor { session, socket, handshake: Handshake { credentials, .. }, mut inbox, .. } =
                    visitor;
                epoll::delete(&self.epoll, &*socket)?;
                credentials.compression.into_iter().for_each(|it| socket.start_compression(it, &mut inbox));
                let conversation =
                    Conversation::new(Arc::clone(&self.site), session, credentials.capabilities);
                self.pool.add(Connection::new(socket, conversation, inbox))?;
            }
            Ok(Progress::WantsTls) => {
                visitor.socket.start_tls(&self.site.keys, &mut visitor.inbox)?;
                self.visitors.insert(token, visitor);
                // The start of its handshake may have been read already.
                return self.hear(token);
            }
            Ok(Progress::Waiting) => {
                visitor.inbox.shrink();
                self.visitors.insert(token, visitor);
            }
            Err(refusal) => tracing::debug!("refused a login: {refusal}"),
        }
        Ok(())
    }
}

impl Visitor {
    /// Answers what has arrived.
    fn advance(&mut self, site: &Site) -> Result<Progress> {
        while let Some(message) = self.inbox.next(self.outbox.sequence, MAX_LOGIN_BYTES) {
            self.outbox.sequence = message.next_sequence;
            let way_out = (&*self.socket, &mut self.outbox);
            match site.advance_login(&mut self.handshake, message.payload?, &mut self.session, way_out)? {
                Progress::Waiting => {}
                progress => return Ok(progress),
            }
        }
        Ok(Progress::Waiting)
    }
}

/// All that is said before login fits the smallest socket buffer, so there is no waiting for room.
fn send(socket: &Socket, outbox: &mut Outbox) -> io::Result<()> {
    if socket.send(outbox.bytes())? < outbox.bytes().len() {
        return Err(ErrorKind::WriteZero.into());
    }
    outbox.clear();
    Ok(())
}
