//! Servers that can be struck down: a process by `kill -9`, and one within this process by a power cut.

use std::net::SocketAddr;
use std::sync::Arc;

use rustix::process::Signal;
use tempfile::TempDir;
use varve_lsm::Tuning;
use varve_lsm::fs::MemFs;
use varve_replication::{Replicator, Upstream};
use varve_server::{Keys, Listeners};
use varve_sql::{Config, Durability, Instance, StoreOptions};

use crate::harness::Server;

const MEMORY_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub enum Role {
    Database,
    LogServerOf(SocketAddr),
}

pub trait Machine: Sized {
    fn start(role: Role, durability: Durability) -> Self;
    fn address(&self) -> SocketAddr;
    /// `isolate` cuts it off from all others.
    fn strike(&mut self, isolate: impl FnOnce(), seed: u64);
    fn revive(&mut self);
}

impl Machine for Server {
    fn start(role: Role, durability: Durability) -> Self {
        let flag =
            format!("--durability {}", if durability == Durability::Fsync { "fsync" } else { "write" });
        match role {
            Role::Database => Server::empty(&format!("--memory 32M {flag}")),
            Role::LogServerOf(source) => Server::log_server(source, &flag, ""),
        }
    }

    fn address(&self) -> SocketAddr {
        self.address
    }

    fn strike(&mut self, isolate: impl FnOnce(), _: u64) {
        self.stop(Signal::KILL);
        isolate();
    }

    fn revive(&mut self) {
        self.start_again();
    }
}

pub struct Simulated {
    role: Role,
    durability: Durability,
    disk: MemFs,
    boots: u32,
    keys: TempDir,
    running: Option<Running>,
}

struct Running {
    address: SocketAddr,
    instance: Arc<Instance>,
    replicator: Arc<Replicator>,
    server: varve_server::Server,
}

impl Machine for Simulated {
    fn start(role: Role, durability: Durability) -> Self {
        let keys = TempDir::new().unwrap();
        let mut machine = Self { role, durability, disk: MemFs::new(), boots: 0, keys, running: None };
        machine.revive();
        machine
    }

    fn address(&self) -> SocketAddr {
        self.running.as_ref().unwrap().address
    }

    /// The server runs on after its disk is copied, so by then nobody must hear from it.
    fn strike(&mut self, isolate: impl FnOnce(), seed: u64) {
        isolate();
        self.disk = if seed.is_multiple_of(3) { self.disk.crash() } else { self.disk.crash_torn(seed) };
        self.halt();
    }

    fn revive(&mut self) {
        self.boots += 1;
        let listeners = Listeners::bind("127.0.0.1", 0, None).unwrap();
        let address = listeners.address();
        let config = Config {
            data: "/data".into(),
            memory_bytes: MEMORY_BYTES,
            durability: self.durability,
            bind: "127.0.0.1".into(),
            port: address.port(),
            socket: None,
            server_id: 1,
            require_secure_transport: false,
            secure_file_priv: None,
            slow_query_log: None,
        };
        let mut options = StoreOptions::new(MEMORY_BYTES, self.durability);
        (options.engine.fs, options.engine.tuning) = (Arc::new(self.disk.clone()), Tuning::tiny());
        // Some of a test's transactions then spill, and some do not.
        options.transaction_memory_bytes = 1 << 10;
        options.spill_folder = Some(self.keys.path().into());
        options.boot_id = self.boots.to_string();
        let instance = Instance::open(config, options).unwrap();
        let replicator = match self.role {
            Role::Database => Replicator::start(&instance),
            Role::LogServerOf(source) => {
                let (host, user) = ("127.0.0.1".into(), "root".into());
                Replicator::start_log_server(
                    &instance,
                    Upstream { host, port: source.port(), user, ..Upstream::default() },
                )
            }
        };
        let (replicator, keys) = (replicator.unwrap(), Keys::open(self.keys.path(), None).unwrap());
        let server =
            varve_server::Server::start(instance.clone(), replicator.source().clone(), listeners, keys);
        self.running = Some(Running { address, instance, replicator, server: server.unwrap() });
    }
}

impl Simulated {
    fn halt(&mut self) {
        let Some(Running { instance, replicator, server, .. }) = self.running.take() else { return };
        replicator.interrupt();
        instance.abandon_commits().unwrap();
        server.stop();
        replicator.stop().unwrap();
    }
}

impl Drop for Simulated {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.halt();
        }
    }
}
