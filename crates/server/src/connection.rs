//! A client that has logged in, as a task of the pool: when to read, and when to hang up.
//!
//! Buffers belong to the worker. A connection keeps bytes of its own only while it has part of a
//! command, or commands that it has yet to run.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bumpalo::Bump;
use varve_sql::{Group, Signal};
use varve_wire::{Inbox, Outbox, Received, Socket, errors, reply};

use crate::backlog::Backlog;
use crate::commands::{Conversation, Flow};
use crate::output::Output;
use crate::pool::{Context, Events, Next, Task};
use crate::upload::UploadStage;

/// Reads and commands in one turn, so that a client that never pauses cannot keep a worker.
const STEPS_PER_TURN: usize = 32;

/// How long a refused client may go on sending.
const DRAIN_TIME: Duration = Duration::from_secs(5);

/// A worker's buffer that has grown past this is freed after the turn.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Scratch {
    inbox: Inbox,
    outbox: Outbox,
    arena: Bump,
}

impl Scratch {
    #[inline]
    fn tidy(&mut self) {
        self.inbox.clear();
        self.outbox.clear();
        let largest = self.inbox.capacity().max(self.outbox.capacity()).max(self.arena.allocated_bytes());
        if largest > KEPT_BUFFER_BYTES {
            *self = Scratch::default();
        }
    }
}

pub(crate) struct Connection {
    stage: Stage,
    input: Input,
    unread: Option<Inbox>,
    backlog: Backlog,
    signal: Arc<Signal>,
}

enum Stage {
    Serving(Box<Conversation>),
    /// Closing a socket with unread bytes resets it, and the client would never see why.
    Draining {
        until: Instant,
    },
}

struct Input {
    socket: Arc<Socket>,
    /// Whether the socket may hold bytes that no further event will announce.
    readable: bool,
    peer_closed: bool,
}

impl Input {
    /// False once the stream has ended or failed.
    #[inline]
    fn read_into(&mut self, inbox: &mut Inbox) -> bool {
        match inbox.receive(&self.socket) {
            // A short read has emptied the socket, which saves asking again. Only the end of the
            // stream can hide behind one.
            Ok(Received::Everything) => self.readable = self.peer_closed,
            Ok(Received::Part) => {}
            Ok(Received::End) | Err(_) => return false,
        }
        true
    }
}

impl Connection {
    pub fn new(socket: Arc<Socket>, conversation: Conversation, unread: Inbox) -> Connection {
        let input = Input { socket, readable: true, peer_closed: false };
        let signal = Arc::clone(conversation.session().signal());
        let stage = Stage::Serving(Box::new(conversation));
        Connection { stage, input, unread: Some(unread), backlog: Backlog::Short, signal }
    }

    /// Makes one read or runs one command. `None` if there may be more to do.
    #[inline]
    fn step(&mut self, timed_out: bool, scratch: &mut Scratch, context: &Context<'_, Self>) -> Option<Next> {
        let inbox = self.unread.as_mut().unwrap_or(&mut scratch.inbox);
        let conversation = match &mut self.stage {
            Stage::Serving(conversation) => conversation,
            Stage::Draining { until } if context.is_stopping() || Instant::now() >= *until => {
                return Some(Next::End);
            }
            Stage::Draining { .. } => {
                inbox.clear();
                return match self.input.readable {
                    true => (!self.input.read_into(inbox)).then_some(Next::End),
                    false => Some(Next::Wait(Some(DRAIN_TIME))),
                };
            }
        };
        let session = conversation.session();
        let (outbox, timeout) = (&mut scratch.outbox, session.net_write_timeout());
        let (socket, signal) = (&self.input.socket, &*self.signal);
        let output = &mut Output { outbox, context, socket, signal, timeout, upload: None };
        let mut flow = if conversation.is_committing() {
            conversation.resume(output)
        } else if context.is_stopping() {
            Flow::Quit
        } else if !self.backlog.is_in_file()
            && let Some(message) = inbox.next(conversation.next_sequence(), session.max_allowed_packet())
        {
            output.outbox.sequence = message.next_sequence;
            conversation.handle(message.payload, &mut scratch.arena, output)
        } else {
            let kept = self.backlog.keep(inbox, session.max_allowed_packet(), &conversation.site().backlogs);
            let is_idle = inbox.is_empty() && !self.backlog.is_in_file();
            let (error, flow) = match kept {
                Ok(true) => return None,
                Ok(false) if self.input.readable => {
                    return (!self.input.read_into(inbox)).then_some(Next::End);
                }
                Ok(false) if !timed_out => {
                    let timeout = if is_idle { session.wait_timeout() } else { session.net_read_timeout() };
                    return Some(Next::Wait(Some(timeout)));
                }
                Ok(false) if is_idle => (errors::idle_too_long(), Flow::Quit),
                Ok(false) => (errors::read_timeout(), Flow::Quit),
                Err(error) => (error, Flow::Refused),
            };
            output.outbox.sequence = u8::from(!is_idle || matches!(flow, Flow::Refused));
            reply::error(output.outbox, &error);
            flow
        };
        if let Some(upload) = output.upload.take() {
            flow = if upload.stage == UploadStage::Broken { Flow::Refused } else { flow };
            inbox.append(upload.inbox);
            self.input.readable = true;
        }
        match (flow, output.flush()) {
            (Flow::Quit, _) | (_, Err(_)) => Some(Next::End),
            (Flow::Ready, _) => None,
            (Flow::Committing, _) => Some(Next::Wait(None)),
            (Flow::Reading(dump), _) => {
                context.stop_watching(&*self.input.socket);
                if let Stage::Serving(conversation) =
                    std::mem::replace(&mut self.stage, Stage::Draining { until: Instant::now() })
                {
                    conversation.hand_to_source(*dump);
                }
                Some(Next::End)
            }
            (Flow::Refused, _) => {
                self.stage = Stage::Draining { until: Instant::now() + DRAIN_TIME };
                self.input.socket.finish_sending();
                None
            }
        }
    }
}

impl Task for Connection {
    type Scratch = Scratch;

    fn run(&mut self, events: Events, scratch: &mut Scratch, context: &Context<'_, Self>) -> Next {
        varve_sql::allow_waiting(!context.is_crowded());
        self.input.readable |= events.readable;
        self.input.peer_closed |= events.peer_closed;
        let timed_out = events.timed_out && !self.input.readable;
        let next = (0..STEPS_PER_TURN).find_map(|_| self.step(timed_out, scratch, context));

        if !scratch.inbox.is_empty() {
            self.unread = Some(std::mem::take(&mut scratch.inbox));
        }
        self.unread.take_if(|unread| unread.is_empty());
        if let Some(unread) = &mut self.unread {
            unread.shrink();
        }
        scratch.tidy();
        next.unwrap_or(Next::Yield)
    }

    #[inline]
    fn update_group(&self, group: &mut Arc<Group>) {
        self.signal.with_group(|own| {
            if !Arc::ptr_eq(own, group) {
                *group = Arc::clone(own);
            }
        });
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.input.socket.as_fd()
    }
}
