//! Serves connections and schedules their statements.
//!
//! One thread, the `door`, accepts clients and logs them in. It hands each `connection` to the
//! `pool`, whose workers poll the sockets and run the `commands` that they read. One that asks for the
//! binary log leaves the pool for a thread of the source's. `web` has threads of its own, and needs no worker.

mod backlog;
mod commands;
mod connection;
mod copying;
mod cursor;
mod door;
mod listeners;
mod login;
mod long_data;
mod output;
mod pool;
mod upload;
mod web;

use std::io;
use std::num::NonZero;
use std::sync::Arc;

use varve_replication::Source;
use varve_sql::Instance;
pub use varve_wire::{CertificateFiles, Keys};

use backlog::BacklogSpace;
use connection::Connection;
use door::Door;
pub use listeners::{BindError, Listeners};
use login::Site;
use pool::{Limits, Pool};
pub use web::{HttpListener, Watched};

/// Bounds the threads of statements that wait for locks, write to slow clients or run long.
const MAX_BLOCKED_THREADS: usize = 4096;

/// Threads beyond those and the active ones, for statements that let go of locks and for those that block on a disk.
const RESERVE_THREADS: usize = 256;

/// The most descriptors that clients can hold besides one for each connection that `max_connections` counts.
pub const SPARE_DESCRIPTORS: u64 = backlog::MAX_FILES as u64 + 128;

pub struct Server {
    instance: Arc<Instance>,
    pool: Arc<Pool<Connection>>,
    door: Door,
}

impl Server {
    pub fn start(
        instance: Arc<Instance>,
        source: Arc<Source>,
        listeners: Listeners,
        keys: Keys,
    ) -> io::Result<Server> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let pool = Pool::start(Limits {
            active: cores,
            blocked: MAX_BLOCKED_THREADS,
            threads: cores + MAX_BLOCKED_THREADS + RESERVE_THREADS,
        })?;
        instance.set_wait_observer(pool.wait_observer());
        let site = Site {
            instance: Arc::clone(&instance),
            source,
            keys,
            images: Default::default(),
            backlogs: BacklogSpace::new(instance.config().memory_bytes, instance.config().data.clone()),
            spill_folder: instance.config().data.clone(),
        };
        let door = Door::open(listeners, Arc::new(site), Arc::clone(&pool));
        Ok(Server { door: door.inspect_err(|_| pool.stop())?, instance, pool })
    }

    /// Returns once every session has ended. Running statements are interrupted and open
    /// transactions rolled back; a commit that is under way finishes and is acknowledged.
    pub fn stop(self) {
        self.door.close();
        self.instance.interrupt_all();
        self.pool.stop();
    }
}
