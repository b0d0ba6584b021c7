//! Varve as a source, as a replica and as a log server. The tests with MySQL and its tools are in `tests/clients`.

mod applier;
mod binary_log;
mod following;
mod jobs;
mod kills;
mod link;
mod log_server;
mod machine;
mod read_only;
mod semi_sync;

use std::net::SocketAddr;

use varve_binlog::GtidSet;
use varve_wire::{Client, DumpStream, Registration};

use crate::harness::{Queries, Server, wait_until};

const FLAGS: &str = "--memory 64M --durability write";
const OTHER_UUID: &str = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// With the table `test.t`, which takes its second GTID.
fn source() -> (Server, Client) {
    let server = Server::with_flags(FLAGS);
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY, v INT)");
    (server, client)
}

fn replica_of(source: SocketAddr) -> (Server, Client) {
    let server = Server::empty(&format!("{FLAGS} --server-id 2"));
    let mut client = server.root();
    client.follow(source);
    (server, client)
}

/// A reader that does nothing unless the test does it.
fn reader(mut client: Client, server_id: u32, acknowledges: bool) -> DumpStream {
    let mut gtids = Vec::new();
    GtidSet::default().encode(&mut gtids);
    client.run(&format!("SET @source_binlog_checksum = 'CRC32', @rpl_semi_sync_replica = {acknowledges}"));
    let own = Registration { server_id, host: String::new(), port: 0 };
    client.dump(&own, &gtids, acknowledges, Some(crate::harness::PATIENCE)).unwrap()
}

trait Replicating: Queries {
    /// A column of SHOW REPLICA STATUS.
    fn status(&mut self, column: &str) -> String;

    fn follow(&mut self, source: SocketAddr) {
        self.run(&format!(
            "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_USER = 'root';
             START REPLICA",
            source.port()
        ));
    }

    #[track_caller]
    fn await_status(&mut self, column: &str, value: &str) {
        wait_until(&format!("{column} is {value}"), || self.status(column) == value);
    }

    fn executed(&mut self) -> GtidSet {
        self.run("SELECT @@gtid_executed").parse().unwrap()
    }

    /// Fails at once if the applier does.
    #[track_caller]
    fn await_gtids(&mut self, gtids: &GtidSet) {
        wait_until(&format!("{gtids} are executed"), || {
            assert_eq!(self.status("Last_SQL_Error"), "");
            gtids.is_subset(&self.executed())
        });
    }

    #[track_caller]
    fn catch_up(&mut self, source: &mut Client) {
        self.await_gtids(&source.executed());
    }

    /// Of SHOW STATUS, by what follows `Rpl_semi_sync_`.
    fn semi_sync(&mut self, name: &str) -> String {
        let row = self.run(&format!("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_{name}'"));
        row.split_once(',').unwrap().1.into()
    }

    /// The names in SHOW BINARY LOGS.
    fn files(&mut self) -> Vec<String> {
        self.run("SHOW BINARY LOGS").split(';').map(|row| row.split_once(',').unwrap().0.into()).collect()
    }
}

impl Replicating for Client {
    #[track_caller]
    fn status(&mut self, column: &str) -> String {
        let response = self.query("SHOW REPLICA STATUS").unwrap();
        let place = response.columns.iter().position(|it| it.name == column).unwrap();
        response.rows[0][place].as_datum().to_text()
    }
}

/// Every file's events lie end to end, are of the GTIDs that are not purged, and end where the file is said to.
#[track_caller]
fn assert_events_fill_files(client: &mut Client) {
    let mut gtids: GtidSet = client.run("SELECT @@gtid_purged").parse().unwrap();
    for file in client.run("SHOW BINARY LOGS").split(';') {
        let [name, bytes, _] = file.split(',').collect::<Vec<_>>()[..] else { panic!("{file}") };
        let mut end = "4".to_owned();
        for row in client.query(format!("SHOW BINLOG EVENTS IN '{name}'")).unwrap().rows {
            let [start, kind, next, info] = [1, 2, 4, 5].map(|place| row[place].as_datum().to_text());
            assert_eq!(start, std::mem::replace(&mut end, next), "{name}");
            if kind == "Gtid" {
                let gtid = info.split('\'').nth(1).unwrap().parse().unwrap();
                assert!(!gtids.contains(gtid), "{gtid} is there twice");
                gtids.insert(gtid);
            }
        }
        assert_eq!(end, bytes, "{name}");
    }
    assert_eq!(gtids.to_string(), client.executed().to_string());
}
