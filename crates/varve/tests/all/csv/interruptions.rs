//! Other writers, signals and crashes.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use rustix::process::{Pid, Signal, kill_process};

use super::{Desk, outcome};
use crate::harness::{Queries, Server, wait_until};

const ROWS: u32 = 8000;
const COLUMNS: &str = "id INT PRIMARY KEY, k INT, pad TEXT, KEY (k)";
const DIGEST: &str = "SELECT COUNT(*), SUM(k), SUM(LENGTH(pad)) FROM t WHERE id > 0";
const NONE: &str = "0,NULL,NULL";

/// With a file of many batches, whose transaction does not fit in the server's memory.
fn desk() -> Desk {
    let desk = Desk::on(Server::with_flags("--memory 32M"), COLUMNS);
    let rows: String = (1..=ROWS).map(|id| format!("{id},1,{id:0300}\n")).collect();
    std::fs::write(desk.path("in.csv"), format!("id,k,pad\n{rows}")).unwrap();
    desk
}

fn all() -> String {
    format!("{ROWS},{ROWS},{}", ROWS * 300)
}

fn signal(process: &Child, signal: Signal) {
    kill_process(Pid::from_child(process), signal).unwrap();
}

#[derive(Clone, Copy, Debug)]
enum Moment {
    AtRow(u32),
    /// The commit has been asked for, and cannot start.
    BeforeCommit,
    /// The commit has just been let go.
    InCommit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Blow {
    Command(Signal),
    Server,
}

impl Desk {
    /// Brings an import to the moment by holding a lock that it needs, and strikes.
    fn interrupt(&mut self, moment: Moment, blow: Blow) -> Result<String, String> {
        let (mut holder, mut freezer) = (self.server.client(), self.server.client());
        let row = if let Moment::AtRow(row) = moment { row } else { ROWS };
        holder.run(&format!("BEGIN; INSERT INTO t (id) VALUES ({row})"));
        let import = self.command("import test.t in.csv").spawn().unwrap();
        self.client.wait_for_statements("waiting for a lock", 1);
        if !matches!(moment, Moment::AtRow(_)) {
            freezer.run("FLUSH TABLES WITH READ LOCK");
            holder.run("ROLLBACK");
            self.client.wait_for_statements("COMMIT", 1);
        }
        if let Moment::InCommit = moment {
            freezer.run("UNLOCK TABLES");
        }
        match blow {
            Blow::Command(kind) => signal(&import, kind),
            Blow::Server => _ = self.server.stop(Signal::KILL),
        }
        let said = outcome(import.wait_with_output().unwrap());
        drop((holder, freezer));
        if blow == Blow::Server {
            self.start_again();
        }
        wait_until("the import's session ends", || {
            self.client.run("SELECT COUNT(*) FROM information_schema.PROCESSLIST") == "1"
        });
        said
    }

    /// After `varve check` has passed.
    fn start_again(&mut self) {
        let mut check = Command::new(env!("CARGO_BIN_EXE_varve"));
        outcome(check.args(["check", "--data"]).arg(self.server.data()).output().unwrap()).unwrap();
        self.server.start_again();
        self.client = self.server.client();
    }
}

fn all_or_nothing(blow: Blow) {
    let mut desk = desk();
    for moment in
        [1, ROWS / 2, ROWS].map(Moment::AtRow).into_iter().chain([Moment::BeforeCommit, Moment::InCommit])
    {
        let (said, found) = (desk.interrupt(moment, blow), desk.client.run(DIGEST));
        match (moment, said) {
            (_, Ok(_)) => assert_eq!(found, all()),
            (Moment::AtRow(_), Err(said)) => {
                assert!(found == NONE && !said.contains("Committing"), "{found} {said}")
            }
            (_, Err(said)) => {
                assert!(found == NONE || found == all(), "{moment:?} left {found}");
                assert!(said.contains("Committing") && !said.contains("nothing was imported"), "{said}");
                assert!(blow != Blow::Server || said.contains("all of the rows or none"), "{said}");
            }
        }
        if !matches!(moment, Moment::AtRow(..ROWS)) {
            // Running it again completes it, or finds that it is complete.
            let again = desk.run("import test.t in.csv");
            assert!(if found == NONE {
                again.is_ok()
            } else {
                again.unwrap_err().contains("line 2: ERROR 1062")
            });
            desk.server.stop(Signal::KILL);
            desk.start_again();
            assert_eq!(desk.client.run(DIGEST), all());
            desk.client.run("TRUNCATE t");
        }
    }
}

#[test]
fn a_killed_command_leaves_all_or_nothing() {
    all_or_nothing(Blow::Command(Signal::KILL));
}

#[test]
fn a_killed_server_leaves_all_or_nothing() {
    all_or_nothing(Blow::Server);
}

#[test]
fn an_import_can_be_cancelled_while_it_waits() {
    let mut desk = desk();
    let said = desk.interrupt(Moment::AtRow(ROWS / 2), Blow::Command(Signal::INT));
    assert_eq!(said.unwrap_err().split("varve: ").last(), Some("nothing was imported: cancelled\n"));
    assert_eq!(desk.client.run(DIGEST), NONE);
}

#[test]
fn other_writers_go_on_and_see_an_import_whole() {
    let mut desk = desk();
    let (mut other, is_over, written) = (desk.server.client(), AtomicBool::new(false), AtomicU32::new(0));
    let said = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                other.run(&format!(
                    "INSERT INTO t (id) VALUES (-{})",
                    written.fetch_add(1, Ordering::Relaxed)
                ));
                let seen = other.run(DIGEST);
                assert!(seen == NONE || seen == all(), "{seen}");
            }
        });
        wait_until("the other client writes", || written.load(Ordering::Relaxed) > 0);
        let said = desk.run("import test.t in.csv");
        is_over.store(true, Ordering::Relaxed);
        said
    });
    said.unwrap();
    assert_eq!(desk.client.run("SELECT COUNT(*) FROM t"), (ROWS + written.into_inner()).to_string());
}

/// Far more than the pipe and the sockets hold, so an export whose output is not read stops in the middle.
fn wide_desk() -> Desk {
    let mut desk = Desk::with_table(COLUMNS);
    let rows: Vec<_> = (1..=400).map(|id| format!("({id}, 1, REPEAT('x', 50000))")).collect();
    desk.client.run(&format!("INSERT INTO t VALUES {}", rows.join(",")));
    desk
}

#[test]
fn an_export_is_of_one_moment() {
    let mut desk = wide_desk();
    desk.client.run("SET GLOBAL transaction_isolation = 'SERIALIZABLE'");
    let mut export = desk.command("export test.t --raw").spawn().unwrap();
    let (mut output, mut file) = (BufReader::new(export.stdout.take().unwrap()), String::new());
    output.read_line(&mut file).unwrap();
    desk.client.run("UPDATE t SET k = 2; DELETE FROM t WHERE id > 390; INSERT INTO t VALUES (999, 3, '')");
    output.read_to_string(&mut file).unwrap();
    assert!(export.wait().unwrap().success());
    let keys: Vec<_> = file.lines().skip(1).map(|line| line.rsplit_once(',').unwrap().0).collect();
    assert_eq!(keys, (1..=400).map(|id| format!("{id},1")).collect::<Vec<_>>());
}

#[test]
fn an_interrupted_export_leaves_no_file_of_that_name() {
    let mut desk = wide_desk();
    // The last row takes for ever.
    desk.client.run("CREATE VIEW slow AS SELECT pad, IF(id = 400, SLEEP(1000), 0) AS pause FROM t");
    for blow in [Blow::Command(Signal::INT), Blow::Server, Blow::Command(Signal::KILL)] {
        let export = desk.command("export test.slow --out out.csv").spawn().unwrap();
        let sizes = |desk: &Desk| -> Vec<_> {
            desk.folder
                .path()
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().metadata().unwrap().len())
                .collect()
        };
        wait_until("rows are written", || sizes(&desk).iter().any(|&size| size > 0));
        match blow {
            Blow::Command(kind) => signal(&export, kind),
            Blow::Server => _ = desk.server.stop(Signal::KILL),
        }
        outcome(export.wait_with_output().unwrap()).unwrap_err();
        assert!(!desk.path("out.csv").exists());
        assert_eq!(sizes(&desk).len(), usize::from(blow == Blow::Command(Signal::KILL)), "{blow:?}");
        if blow == Blow::Server {
            desk.start_again();
        }
    }
}
