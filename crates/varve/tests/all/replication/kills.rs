//! Rounds of striking down a semi-sync source, its log server and its replica, alone and together, under load.
//!
//! Each writer counts up in a row of its own, and adds an entry to a table that has no key, where a transaction that was
//! repeated or skipped would show. Whatever count a client was told of, by a commit or by a read, the acknowledging
//! reader must have *before it can reach the source again*.
//!
//! `VARVE_ROUNDS` and `VARVE_SEED` change how many rounds there are, and who is struck when.

use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use varve_sql::Durability::{self, Fsync, Write};
use varve_wire::{Client, ClientError};

use super::link::Link;
use super::machine::{Machine, Role, Simulated};
use super::{Replicating, assert_events_fill_files, setting};
use crate::harness::{PATIENCE, Queries, Server, connect, show, wait_until};

const WRITERS: usize = 4;
const COUNTS: &str = "SELECT n FROM test.counts WHERE writer >= 0 ORDER BY writer";
const AWAITING_ACKNOWLEDGEMENT: u16 = 3168;

struct Node<M> {
    machine: M,
    /// Others reach it through this.
    door: Link,
    /// It reaches its source's door through this.
    line: Option<Link>,
}

impl<M: Machine> Node<M> {
    fn new(machine: M, line: Option<Link>) -> Self {
        let node = Self { door: Link::to(machine.address()), machine, line };
        node.root().run("SET GLOBAL max_binlog_size = 20000");
        node
    }

    fn root(&self) -> Client {
        connect(self.machine.address(), "root", None)
    }

    fn strike(&mut self, seed: u64) {
        self.door.refuse();
        self.machine.strike(|| self.line.iter().chain([&self.door]).for_each(Link::cut), seed);
    }
}

/// What clients have been told.
#[derive(Default)]
struct Told {
    counts: [AtomicU64; WRITERS],
    commits: AtomicU64,
    reads: AtomicU64,
}

impl Told {
    fn write(&self, client: &mut Client, writer: usize) -> Result<(), ClientError> {
        client.query(format!("BEGIN; UPDATE counts SET n = n + 1 WHERE writer = {writer}"))?;
        let count = show(&client.query(format!("SELECT n FROM counts WHERE writer = {writer}"))?);
        client.query(format!("INSERT INTO entries VALUES ({writer}, {count})"))?;
        if writer.is_multiple_of(2) {
            client.query("UPDATE counts SET n = n + 1 WHERE writer = -1")?;
        }
        client.query("COMMIT")?;
        self.counts[writer].fetch_max(count.parse().unwrap(), SeqCst);
        self.commits.fetch_add(1, SeqCst);
        Ok(())
    }

    fn read(&self, client: &mut Client) -> Result<(), ClientError> {
        for (told, count) in self.counts.iter().zip(show(&client.query(COUNTS)?).split(';')) {
            told.fetch_max(count.parse().unwrap(), SeqCst);
        }
        self.reads.fetch_add(1, SeqCst);
        Ok(())
    }

    #[track_caller]
    fn assert_held_by(&self, client: &mut Client) {
        for (told, count) in self.counts.iter().zip(client.run(COUNTS).split(';')) {
            assert!(
                told.load(SeqCst) <= count.parse().unwrap(),
                "{told:?} was shown, and only {count} is kept"
            );
        }
    }
}

/// Until the connection is lost.
fn repeat(door: SocketAddr, mut work: impl FnMut(&mut Client) -> Result<(), ClientError>) {
    let Ok(mut client) = Client::connect(door, "root", Some("test")) else { return };
    client.set_timeout(PATIENCE);
    loop {
        match work(&mut client) {
            Ok(()) => {}
            Err(ClientError::Io(_)) => return,
            Err(error) => panic!("{error}"),
        }
    }
}

/// No transaction is there in part, twice, or without those before it.
#[track_caller]
fn audit(client: &mut Client) {
    let wrong = "SELECT * FROM test.counts LEFT JOIN
                   (SELECT writer, COUNT(*) AS found, SUM(n) AS total FROM test.entries GROUP BY writer) l USING (writer)
                 WHERE IF(writer < 0, n <> (SELECT COUNT(*) FROM test.entries WHERE writer % 2 = 0),
                          n <> IFNULL(found, 0) OR n * (n + 1) / 2 <> IFNULL(total, 0))";
    assert_eq!(client.run(wrong), "");
}

/// The source, then perhaps a log server, then the replica. The second acknowledges.
struct Chain<M> {
    nodes: Vec<Node<M>>,
    told: Told,
}

impl<M: Machine> Chain<M> {
    fn new(source: Durability, log_server: Option<Durability>, replica: Durability) -> Self {
        let mut nodes = vec![Node::new(M::start(Role::Database, source), None)];
        if let Some(durability) = log_server {
            let line = Link::to(nodes[0].door.address);
            nodes.push(Node::new(M::start(Role::LogServerOf(line.address), durability), Some(line)));
        }
        let (machine, line) =
            (M::start(Role::Database, replica), Link::to(nodes[nodes.len() - 1].door.address));
        let mut follower = connect(machine.address(), "root", None);
        follower.run("SET GLOBAL rpl_semi_sync_replica_enabled = ON");
        follower.follow(line.address);
        nodes.push(Node::new(machine, Some(line)));
        let counts: Vec<_> = (-1..WRITERS as i32).map(|writer| format!("({writer}, 0)")).collect();
        nodes[0].root().run(&format!(
            "SET GLOBAL rpl_semi_sync_source_enabled = ON; CREATE DATABASE test; USE test;
             CREATE TABLE counts (writer INT PRIMARY KEY, n INT, KEY (n)); CREATE TABLE entries (writer INT, n INT);
             INSERT INTO counts VALUES {}",
            counts.join(",")
        ));
        follower.catch_up(&mut nodes[0].root());
        Self { nodes, told: Told::default() }
    }

    /// Leaves the source cut off. `victims` has a bit for each node.
    fn strike_under_load(&mut self, victims: usize, rng: &mut fastrand::Rng) {
        let (Self { nodes, told }, mut chores) = (self, rng.fork());
        let (told, door) = (&*told, nodes[0].door.address);
        std::thread::scope(|scope| {
            for writer in 0..WRITERS {
                scope.spawn(move || repeat(door, |client| told.write(client, writer)));
            }
            scope.spawn(move || repeat(door, |client| told.read(client)));
            scope.spawn(move || {
                let changes =
                    ["CREATE TABLE IF NOT EXISTS x (a INT)", "DROP TABLE IF EXISTS x", "FLUSH BINARY LOGS"];
                repeat(door, |client| {
                    client
                        .query(format!("DO SLEEP(0.02); {}", changes[chores.usize(..changes.len())]))
                        .map(drop)
                });
            });
            let enough = told.commits.load(SeqCst) + rng.u64(1..100);
            wait_until("enough has been committed", || told.commits.load(SeqCst) >= enough);
            for place in (0..nodes.len()).filter(|place| victims >> place & 1 == 1) {
                nodes[place].strike(rng.u64(..));
            }
            let enough = told.reads.load(SeqCst) + 10;
            wait_until("the source has been read again", || {
                victims & 1 == 1 || told.reads.load(SeqCst) >= enough
            });
            nodes[0].door.cut();
        });
    }

    fn mend(&self, place: usize) {
        self.nodes[place].door.mend(self.nodes[place].machine.address());
        if let Some(line) = self.nodes.get(place + 1).and_then(|next| next.line.as_ref()) {
            line.mend(self.nodes[place].door.address);
        }
    }

    fn round(&mut self, source_forgets: bool, rng: &mut fastrand::Rng) {
        let (last, victims) = (self.nodes.len() - 1, rng.usize(1..1 << self.nodes.len()));
        eprintln!("striking {victims:#b}, with the source as the last digit");
        self.strike_under_load(victims, rng);
        (0..=last)
            .filter(|place| victims >> place & 1 == 1)
            .for_each(|place| self.nodes[place].machine.revive());
        (1..=last).for_each(|place| self.mend(place));
        let [mut source, mut reader, mut replica] = [0, 1, last].map(|place| self.nodes[place].root());
        match self.told.read(&mut source) {
            Err(error) => assert_eq!(error.code(), Some(AWAITING_ACKNOWLEDGEMENT), "{error}"),
            Ok(()) => audit(&mut source),
        }
        audit(&mut replica);

        let held = reader.status("Retrieved_Gtid_Set").parse().unwrap();
        replica.await_gtids(&reader.executed().union(&held));
        assert!(source.executed().is_subset(&replica.executed()), "the source shows what nobody has");
        self.told.assert_held_by(&mut replica);
        audit(&mut replica);

        if source_forgets && victims & 1 == 1 {
            // It takes back what it lost, which nobody could acknowledge meanwhile.
            source.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
            source.follow(self.nodes[1].door.address);
            source.catch_up(&mut replica);
            source.run("STOP REPLICA; RESET REPLICA ALL; SET GLOBAL rpl_semi_sync_source_enabled = ON");
        }
        self.mend(0);
        wait_until("nothing waits on the source", || source.semi_sync("source_wait_sessions") == "0");
        self.told.assert_held_by(&mut source);
    }

    /// `source_forgets` if it can lose the end of its log.
    fn endure(mut self, source_forgets: bool) {
        let mut rng = fastrand::Rng::with_seed(setting("VARVE_SEED", 1));
        (0..setting("VARVE_ROUNDS", 5)).for_each(|_| self.round(source_forgets, &mut rng));
        let [mut source, mut replica] = [0, self.nodes.len() - 1].map(|place| self.nodes[place].root());
        // A commit that was still under way cannot come after these.
        source.run("UPDATE test.counts SET n = n; CREATE TABLE test.done (a INT)");
        replica.catch_up(&mut source);
        assert_eq!(replica.run(COUNTS), source.run(COUNTS));
        audit(&mut replica);
        self.nodes[1..].iter().for_each(|node| assert_events_fill_files(&mut node.root()));
    }
}

#[test]
fn kills_with_a_log_server() {
    Chain::<Server>::new(Write, Some(Write), Write).endure(false);
}

#[test]
fn kills_with_a_replica() {
    Chain::<Server>::new(Fsync, None, Write).endure(false);
}

#[test]
fn power_cuts_where_only_the_log_server_syncs() {
    Chain::<Simulated>::new(Write, Some(Fsync), Write).endure(true);
}

#[test]
fn power_cuts_with_a_replica() {
    Chain::<Simulated>::new(Fsync, None, Fsync).endure(false);
}
