//! The files that each release wrote, in `tests/released`. Every later release must read them as that one did.

use std::fmt::Write;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use tempfile::TempDir;
use varve_wire::{Client, ClientError, ClientLogin, Socket, TlsMode};

use crate::check::check;
use crate::harness::{PATIENCE, Queries, Server, wait_until};
use crate::jobs::job;

const FLAGS: &str = "--memory 64M";
const PASSWORD: &str = "a long password";

/// A copy of one release's folder, since even a check writes to what it opens.
struct Release {
    version: String,
    copy: TempDir,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in entries(from) {
        let target = to.join(path.file_name().unwrap());
        match path.is_dir() {
            true => copy_folder(&path, &target),
            false => drop(fs::copy(&path, &target).unwrap()),
        }
    }
}

fn releases() -> Vec<Release> {
    let copied = |folder: PathBuf| {
        let copy = TempDir::new().unwrap();
        copy_folder(&folder, copy.path());
        for empty in fs::read_to_string(folder.join("empty-folders.txt")).unwrap().lines() {
            fs::create_dir_all(copy.path().join(empty)).unwrap();
        }
        Release { version: folder.file_name().unwrap().to_str().unwrap().into(), copy }
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let is_version = |path: &PathBuf| path.file_name().unwrap().as_encoded_bytes()[0].is_ascii_digit();
    let releases: Vec<_> = entries(&root).filter(is_version).map(copied).collect();
    assert!(!releases.is_empty(), "{} has no release", root.display());
    releases
}

impl Release {
    /// Runs `varve` in the copy, and gives what it printed.
    #[track_caller]
    fn varve(&self, line: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
        command.args(line.split(' ')).env_remove("VARVE_PASSWORD").env_remove("MYSQL_PWD");
        let output = command.current_dir(&self.copy).output().unwrap();
        assert!(output.status.success(), "{}: {line}: {output:?}", self.version);
        String::from_utf8(output.stdout).unwrap()
    }

    fn serve(&self, folder: &str) -> Server {
        let mut server = Server::empty(FLAGS);
        server.stop(Signal::KILL);
        fs::remove_dir_all(server.data()).unwrap();
        copy_folder(&self.copy.path().join(folder), &server.data());
        server.start_again();
        server
    }

    /// Runs the statements in a file of answers, and each must give what follows it there.
    fn ask(&self, server: &Server, name: &str) {
        let recorded = fs::read_to_string(self.copy.path().join(format!("answers/{name}.txt"))).unwrap();
        let (mut client, mut lines) = (server.root(), recorded.lines().peekable());
        assert!(lines.peek().is_some(), "{}: {name} is empty", self.version);
        while let Some(sql) = lines.next() {
            let expected = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(['|', '-'])));
            let expected = expected.fold(String::new(), |text, line| text + line + "\n");
            assert_eq!(answer(&mut client, sql), expected, "{}: {name}: {sql}", self.version);
        }
    }

    fn assert_contents(&self, server: &Server) {
        self.ask(server, "contents");
        for user in ["modern", "native"] {
            assert_eq!(log_in(server, user, "another").err().unwrap().code(), Some(1045), "{user}");
            let mut client = log_in(server, user, PASSWORD).unwrap();
            assert_eq!(client.run("SELECT COUNT(*) > 0 FROM kept.customers"), "1", "{user}");
            assert_eq!(client.error("DELETE FROM kept.customers"), 1142, "{user}");
        }
    }

    /// The compaction merges what the release wrote with what this one has.
    fn assert_writable(&self, mut server: Server) {
        self.ask(&server, "writes");
        let mut client = server.root();
        for table in client.run("SHOW FULL TABLES FROM kept").split(';') {
            if let Some(table) = table.strip_suffix(",BASE TABLE") {
                assert!(client.run(&format!("OPTIMIZE TABLE kept.{table}")).ends_with(",OK"), "{table}");
            }
        }
        assert!(server.stop(Signal::TERM).success());
        let (status, report) = check(&server.data());
        assert_eq!(status, 0, "{}: {report}", self.version);
    }
}

/// As `make.py` spells it.
fn answer(client: &mut Client, sql: &str) -> String {
    let rows = match client.query(sql) {
        Ok(response) => response.rows,
        Err(error) => {
            return format!("-> error {}\n", error.code().unwrap_or_else(|| panic!("{sql}: {error}")));
        }
    };
    let mut text = String::new();
    for row in rows {
        let values: Vec<_> = row.iter().map(|value| value.as_datum().to_text()).collect();
        writeln!(text, "| {} |", values.join(" | ").replace('\n', "\n|+ ")).unwrap();
    }
    text
}

fn log_in(server: &Server, user: &str, password: &str) -> Result<Client, ClientError> {
    let socket = Socket::tcp(TcpStream::connect(server.address).unwrap()).unwrap();
    let (host, password) = ("127.0.0.1", password.as_bytes());
    let login = ClientLogin { host, user, password, tls: TlsMode::Required, ..Default::default() };
    Client::log_in(socket.into(), &login, Some(PATIENCE))
}

/// Waits for an applier, and fails at once if it or its receiver does.
fn await_gtids(replica: &mut Client, gtids: &str) {
    wait_until("the replica has caught up", || {
        let status = replica.query("SHOW REPLICA STATUS").unwrap();
        for (column, value) in status.columns.iter().zip(&status.rows[0]) {
            if ["Last_IO_Error", "Last_SQL_Error"].contains(&column.name.as_str()) {
                assert_eq!(value.as_datum().to_text(), "");
            }
        }
        replica.run(&format!("SELECT GTID_SUBSET('{gtids}', @@gtid_executed)")) == "1"
    });
}

#[test]
fn the_files_are_sound() {
    for release in releases() {
        for folder in ["data", "replica", "log-server"] {
            release.varve(&format!("check --data {folder}"));
        }
        release.varve("backup --to backups --verify");
    }
}

#[test]
fn a_killed_servers_folder_is_served_and_its_job_resumes() {
    for release in releases() {
        let server = release.serve("data");
        release.assert_contents(&server);
        release.ask(&server, "server");

        let mut client = server.root();
        wait_until("the job is paused", || job(&mut client, "State") == "paused");
        let id = job(&mut client, "Id");
        client.run(&format!("RESUME DDL JOB {id}"));
        wait_until("the job ends", || ["done", "failed"].contains(&job(&mut client, "State").as_str()));
        release.ask(&server, "resumed");
        release.assert_writable(server);
    }
}

#[test]
fn the_binary_log_fills_a_new_replica() {
    for release in releases() {
        let (source, replica) = (release.serve("data"), Server::empty(&format!("{FLAGS} --server-id 2")));
        let mut client = replica.root();
        client.run(&format!(
            "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_USER = 'root';
             START REPLICA",
            source.address.port()
        ));
        await_gtids(&mut client, &source.root().run("SELECT @@gtid_executed"));
        release.assert_contents(&replica);
    }
}

#[test]
fn a_replica_applies_its_relay_files() {
    for release in releases() {
        let replica = release.serve("replica");
        let mut client = replica.root();
        let newest = release.varve("backup --to backups --list");
        let gtids = newest.trim_end().rsplit('\t').next().unwrap();
        assert_eq!(
            client.run(&format!("SELECT GTID_SUBSET('{gtids}', @@gtid_executed), @@super_read_only")),
            "0,1"
        );
        client.run("START REPLICA SQL_THREAD");
        await_gtids(&mut client, gtids);
        release.assert_contents(&replica);
        release.ask(&replica, "server");
    }
}

#[test]
fn the_incremental_backup_restores() {
    for release in releases() {
        release.varve("restore --from backups --data restored");
        let server = release.serve("restored");
        release.assert_contents(&server);
        release.ask(&server, "server");
        release.assert_writable(server);
    }
}

#[test]
fn the_first_backup_rolls_forward_through_the_log_servers_files() {
    for release in releases() {
        let list = release.varve("backup --to backups --list");
        let first = list.split('\t').next().unwrap();
        release.varve(&format!("restore --from backups --backup {first} --log log-server --data restored"));
        let server = release.serve("restored");
        release.assert_contents(&server);
        release.ask(&server, "server");
    }
}

#[test]
fn the_dump_loads() {
    for release in releases() {
        let server = Server::empty(FLAGS);
        // An account names it, and a dump has no groups.
        server.root().run("CREATE RESOURCE GROUP reports TYPE = USER");
        release.varve(&format!("load --port {} dump", server.address.port()));
        release.assert_contents(&server);
        release.assert_writable(server);
    }
}
