//! `varve import` and `varve export`.

mod export;
mod forms;
mod interruptions;
mod refusals;

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;
use varve_wire::Client;

use crate::harness::{Queries, Server};

/// A server with the table `test.t`, and a folder for files.
struct Desk {
    server: Server,
    client: Client,
    folder: TempDir,
}

impl Desk {
    fn with_table(columns: &str) -> Desk {
        Desk::on(Server::start(), columns)
    }

    fn on(server: Server, columns: &str) -> Desk {
        let mut client = server.client();
        client.run(&format!(
            "SET GLOBAL time_zone = '+00:00', time_zone = '+00:00'; CREATE TABLE t ({columns})"
        ));
        Desk { server, client, folder: TempDir::new().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `varve`, in the folder and aimed at the server.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
        command.args(words.split_whitespace()).args(["--port", &self.server.address.port().to_string()]);
        command
            .arg("--ssl-mode=disabled")
            .current_dir(self.folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn run(&self, words: &str) -> Result<String, String> {
        outcome(self.command(words).output().unwrap())
    }

    /// What it said, in success or in failure.
    fn import(&self, file: impl AsRef<[u8]>, flags: &str) -> Result<String, String> {
        std::fs::write(self.path("in.csv"), file).unwrap();
        self.run(&format!("import test.t in.csv {flags}"))
    }

    /// The rows that a file gives. The table is left empty.
    #[track_caller]
    fn rows_from(&mut self, file: impl AsRef<[u8]>, flags: &str) -> String {
        if let Err(message) = self.import(&file, flags) {
            panic!("{message}for\n{}", String::from_utf8_lossy(file.as_ref()));
        }
        let rows = self.client.run("SELECT * FROM t");
        self.client.run("DELETE FROM t");
        rows
    }

    /// The import must fail with a message that has each of the `parts`, and leave the table empty.
    #[track_caller]
    fn refuses(&mut self, file: impl AsRef<[u8]>, flags: &str, parts: &[&str]) {
        let message = self.import(file, flags).expect_err(parts[0]);
        assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} is not in {message}");
        assert!(message.contains("varve: nothing was imported: "), "{message}");
        assert_eq!(self.client.run("SELECT COUNT(*) FROM t"), "0");
    }
}

fn outcome(output: Output) -> Result<String, String> {
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(!said.contains("panicked"), "{said}");
    if output.status.success() { Ok(said) } else { Err(said) }
}
