//! Backups, restores and clones. The tests with S3 and `mysqlbinlog` are in `tests/clients/backup`.

mod cloning;
mod repository;
mod rolling;
mod taking;
mod tap;

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use varve_binlog::GtidSet;
use varve_wire::Client;

use crate::harness::{Queries, Server, connect, wait_until};

/// With so little memory, a file holds under 3 MB, and a transaction of 1 MB goes on in files.
const FLAGS: &str = "--memory 32M --durability write";
const ROW_BYTES: usize = 1000;

/// `varve` with the words of `line` as its arguments.
fn varve(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
    command.args(line.split(' ')).env_remove("VARVE_PASSWORD").env_remove("MYSQL_PWD");
    command
}

trait Outcome {
    /// What it printed.
    fn succeeds(&mut self) -> String;
    /// Its complaint, which must have `text`.
    fn fails(&mut self, text: &str) -> String;
    fn begin(&mut self) -> Running;
}

impl Outcome for Command {
    #[track_caller]
    fn succeeds(&mut self) -> String {
        let output = self.output().unwrap();
        assert!(output.status.success(), "{self:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&mut self, text: &str) -> String {
        self.begin().fails(text)
    }

    fn begin(&mut self) -> Running {
        Running(self.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap())
    }
}

/// It is killed when it is dropped.
struct Running(Child);

impl Running {
    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    #[track_caller]
    fn ends(&mut self) -> (Option<i32>, String) {
        wait_until("the command ends", || self.has_ended());
        (self.0.wait().unwrap().code(), std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap())
    }

    /// As Ctrl-C does.
    #[track_caller]
    fn interrupt(&mut self) {
        kill_process(Pid::from_child(&self.0), Signal::INT).unwrap();
        self.fails("cancelled");
    }

    #[track_caller]
    fn fails(&mut self, text: &str) -> String {
        let (code, complaint) = self.ends();
        assert!(matches!(code, Some(1 | 2)) && complaint.contains(text), "{code:?}: {complaint}");
        complaint
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// A repository.
struct Vault {
    path: String,
    _folder: TempDir,
}

impl Vault {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: folder.path().join("backups").to_str().unwrap().into(), _folder: folder }
    }

    fn backup_command(&self, server: SocketAddr) -> Command {
        varve(&format!("backup --to {} --port {}", self.path, server.port()))
    }

    /// Gives its name.
    #[track_caller]
    fn back_up(&self, server: &Server) -> String {
        self.backup_command(server.address).succeeds().split(' ').nth(1).unwrap().into()
    }

    fn tend(&self, flags: &str) -> Command {
        varve(&format!("backup --to {} {flags}", self.path))
    }

    fn names(&self) -> Vec<String> {
        self.tend("--list").succeeds().lines().map(|line| line.split('\t').next().unwrap().into()).collect()
    }

    fn restore_command(&self, data: &Path, flags: &str) -> Command {
        varve(format!("restore --from {} --data {} {flags}", self.path, data.display()).trim_end())
    }

    /// In place of the data that `server` has.
    #[track_caller]
    fn restore(&self, server: &mut Server, flags: &str) -> Client {
        clear(server);
        self.restore_command(&server.data(), flags).succeeds();
        check_and_start(server)
    }

    fn files(&self) -> BTreeMap<PathBuf, u64> {
        sizes(&Path::new(&self.path).join("files"))
    }
}

fn sizes(folder: &Path) -> BTreeMap<PathBuf, u64> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.len()))).collect()
}

/// Stops it, and removes its data.
fn clear(server: &mut Server) {
    server.stop(Signal::KILL);
    fs::remove_dir_all(server.data()).unwrap();
}

#[track_caller]
fn check_and_start(server: &mut Server) -> Client {
    varve("check --data").arg(server.data()).succeeds();
    server.start_again();
    server.client()
}

#[track_caller]
fn assert_not_served(data: &Path) {
    varve("serve --port 0 --data").arg(data).fails("holds an unfinished");
}

/// Kills the command ever later, until it has had time to end. After each kill that has left the folder unfinished,
/// `look` is called.
fn kill_until_done(command: &mut Command, data: &Path, mut look: impl FnMut()) {
    let mut life = Duration::from_millis(1);
    loop {
        let mut running = command.begin();
        std::thread::sleep(life);
        running.0.kill().unwrap();
        let (code, complaint) = running.ends();
        assert!(matches!(code, None | Some(0)), "{complaint}");
        if data.join("unfinished.json").exists() {
            look();
        } else if data.join("MANIFEST").exists() {
            return;
        }
        life = life.mul_f64(1.25);
    }
}

/// With about so many megabytes in `test.blobs`, and the tables that a [`Load`] needs.
fn source(megabytes: usize) -> (Server, Client) {
    let server = Server::with_flags(FLAGS);
    let mut client = server.client();
    client.run(
        "CREATE TABLE blobs (id INT AUTO_INCREMENT PRIMARY KEY, v INT, bytes BLOB, KEY (v));
         CREATE TABLE moves (id INT AUTO_INCREMENT PRIMARY KEY, row_count INT);
         CREATE TABLE accounts (id INT PRIMARY KEY, balance INT);
         INSERT INTO accounts VALUES (0, 0), (1, 0), (2, 0), (3, 0)",
    );
    (0..2 * megabytes).for_each(|_| drop(client.run(&add_blobs(500))));
    (server, client)
}

fn add_blobs(rows: usize) -> String {
    let row = format!("(RAND() * 1000, RANDOM_BYTES({ROW_BYTES}))");
    format!("INSERT INTO blobs (v, bytes) VALUES {}", vec![row; rows].join(","))
}

fn executed(client: &mut Client) -> GtidSet {
    client.run("SELECT @@gtid_executed").parse().unwrap()
}

/// Two servers that have the same give the same.
fn digest(client: &mut Client) -> String {
    client.run(
        "SELECT (SELECT CONCAT(COUNT(*), ' ', COALESCE(SUM(CRC32(CONCAT(id, v, bytes))), 0)) FROM test.blobs),
                (SELECT CONCAT(COUNT(*), ' ', COALESCE(SUM(id * row_count), 0)) FROM test.moves),
                (SELECT GROUP_CONCAT(balance ORDER BY id) FROM test.accounts), @@gtid_executed",
    )
}

/// Both count from when the tables were made.
fn transactions_and_blobs(client: &mut Client) -> [i64; 2] {
    let own = client.run("SELECT @@gtid_executed").rsplit('-').next().unwrap().parse().unwrap();
    [own, client.run("SELECT COUNT(*) FROM blobs").parse().unwrap()]
}

/// Writers that go on until they are dropped or their server is lost. Each transaction adds one row to `moves`.
struct Load {
    is_over: Arc<AtomicBool>,
    writers: Vec<JoinHandle<()>>,
}

impl Load {
    fn on(server: &Server) -> Self {
        let is_over = Arc::new(AtomicBool::new(false));
        // The second's transactions are too large for memory.
        let writers = [(0, 1, 2), (2, 1200, 300)].map(|(account, rows, pause_millis)| {
            let (mut client, is_over) = (connect(server.address, "root", Some("test")), Arc::clone(&is_over));
            let transaction = format!(
                "BEGIN; UPDATE accounts SET balance = balance - 1 WHERE id = {account}; {};
                 INSERT INTO moves (row_count) VALUES ({rows});
                 UPDATE accounts SET balance = balance + 1 WHERE id = {account} + 1; COMMIT",
                add_blobs(rows)
            );
            std::thread::spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    match client.query(&transaction) {
                        Ok(_) => std::thread::sleep(Duration::from_millis(pause_millis)),
                        Err(error) => return assert_eq!(error.code(), None, "{error}"),
                    }
                }
            })
        });
        Self { is_over, writers: writers.into() }
    }

    /// What the load has done since `before` must agree with itself and with the GTIDs.
    #[track_caller]
    fn assert_whole(client: &mut Client, before: [i64; 2]) {
        let now = transactions_and_blobs(client);
        assert_eq!(
            client.run(
                "SELECT COUNT(*), COALESCE(SUM(row_count), 0), (SELECT SUM(balance) FROM accounts) FROM moves"
            ),
            format!("{},{},0", now[0] - before[0], now[1] - before[1])
        );
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        let have_ended_well = self.writers.drain(..).all(|writer| writer.join().is_ok());
        assert!(have_ended_well || std::thread::panicking());
    }
}
