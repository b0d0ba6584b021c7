//! Starts real servers on ports that the system picks.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};
use tempfile::TempDir;
use varve_types::Value;
use varve_wire::{Client, Response};

/// Turns a hang into a failure. No test comes near it.
pub const PATIENCE: Duration = Duration::from_secs(120);

const READY: &str = "ready for connections on ";

pub fn serve_command(data: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
    command.args(["serve", "--data"]).arg(data);
    command
}

/// A database server or a log server, in a folder of its own.
pub struct Server {
    process: Child,
    pub address: SocketAddr,
    log: Receiver<String>,
    command: Command,
    folder: TempDir,
}

impl Server {
    pub fn start() -> Server {
        Server::with_flags("--memory 256M")
    }

    /// With a database named `test`.
    pub fn with_flags(flags: &str) -> Server {
        let server = Server::empty(flags);
        server.root().run("CREATE DATABASE test");
        server
    }

    pub fn empty(flags: &str) -> Server {
        let folder = TempDir::new().unwrap();
        let mut command = serve_command(&folder.path().join("data"));
        command.args(flags.split(' ')).args(["--port", "0", "--socket"]).arg(folder.path().join("socket"));
        Server::of(command, folder)
    }

    /// With a configuration file that has these lines.
    pub fn configured(lines: &str, flags: &str) -> Server {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines).unwrap();
        Server::empty(&format!("{flags} --config {}", file.path().display()))
    }

    pub fn with_file_limits(soft: u64, hard: u64) -> Server {
        let (folder, mut command) = (TempDir::new().unwrap(), Command::new("sh"));
        let script =
            format!("ulimit -Sn {soft} && ulimit -Hn {hard} && exec \"$0\" serve --port 0 --data \"$1\"");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_varve")]).arg(folder.path().join("data"));
        Server::of(command, folder)
    }

    pub fn log_server(source: SocketAddr, flags: &str, password: &str) -> Server {
        let (folder, mut command) = (TempDir::new().unwrap(), Command::new(env!("CARGO_BIN_EXE_varve")));
        command.args(["log-server", "--listen-port", "0", "--port", &source.port().to_string()]);
        command.args(flags.split_whitespace()).arg("--data").arg(folder.path().join("data"));
        command.env("VARVE_PASSWORD", password);
        Server::of(command, folder)
    }

    fn of(mut command: Command, folder: TempDir) -> Server {
        let (process, address, log) = launch(&mut command);
        Server { process, address, log, command, folder }
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub fn client(&self) -> Client {
        connect(self.address, "root", Some("test"))
    }

    /// In no database.
    pub fn root(&self) -> Client {
        connect(self.address, "root", None)
    }

    /// A connection that has been greeted and has said nothing.
    pub fn greeted(&self) -> Raw {
        let mut raw = Raw(TcpStream::connect(self.address).unwrap());
        raw.0.set_read_timeout(Some(PATIENCE)).unwrap();
        assert_eq!(raw.receive().unwrap()[0], 10, "a greeting starts with the protocol's version");
        raw
    }

    /// A connection that has logged in with as few capabilities as a client can have.
    pub fn raw(&self) -> Raw {
        self.raw_with(0)
    }

    pub fn raw_with(&self, capabilities: u32) -> Raw {
        let (mut raw, capabilities) = (self.greeted(), (capabilities | 0x8200).to_le_bytes());
        raw.send(1, &[&capabilities[..], &[0, 0, 0, 1, 255], &[0; 23], b"root\0\0"].concat());
        assert_eq!(raw.receive().unwrap()[0], 0, "the login succeeds");
        raw
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Sends the signal and waits for the process to end.
    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        wait_until("the server exits", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap()
    }

    /// What a server that has been stopped logged after it was ready.
    pub fn log(&self) -> Vec<String> {
        self.log.iter().collect()
    }

    /// Waits for the next line of its log that has `words`, and gives what follows them.
    pub fn await_log(&self, words: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.log.recv_timeout(PATIENCE).ok());
        lines.find_map(|line| Some(line.split_once(words)?.1.to_owned())).unwrap()
    }

    /// Makes writes past `bytes` in any file fail, as on a full disk. `None` lifts the limit.
    pub fn limit_file_size(&self, bytes: Option<u64>) {
        let inherited = getrlimit(Resource::Fsize);
        let limit = Rlimit { current: bytes.or(inherited.current), ..inherited };
        prlimit(Some(Pid::from_child(&self.process)), Resource::Fsize, limit).unwrap();
    }

    /// The most memory that it has had resident.
    pub fn peak_bytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
    }

    pub fn start_again(&mut self) {
        (self.process, self.address, self.log) = launch(&mut self.command);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[track_caller]
pub fn connect(address: SocketAddr, user: &str, database: Option<&str>) -> Client {
    let mut client = Client::connect(address, user, database).unwrap();
    client.set_timeout(PATIENCE);
    client
}

fn launch(command: &mut Command) -> (Child, SocketAddr, Receiver<String>) {
    let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
    let log = BufReader::new(process.stderr.take().unwrap());
    let mut lines = log.lines().map_while(Result::ok).inspect(|line| eprintln!("server: {line}"));
    let address = lines.find_map(|line| line.split_once(READY)?.1.split([' ', '"']).next()?.parse().ok());
    let Some(address) = address else { panic!("the server did not start: {}", process.wait().unwrap()) };
    let (sender, log) = mpsc::channel();
    std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
    (process, address, log)
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Rows with `;` between them, and values with `,`.
pub fn show(response: &Response) -> String {
    let row =
        |row: &Vec<Value>| row.iter().map(|value| value.as_datum().to_text()).collect::<Vec<_>>().join(",");
    response.rows.iter().map(row).collect::<Vec<_>>().join(";")
}

pub trait Queries {
    /// The rows of a statement that must succeed.
    fn run(&mut self, sql: &str) -> String;
    /// The number of the error that a statement must get.
    fn error(&mut self, sql: &str) -> u16;
    /// Returns once `count` other connections are running statements that contain `text`.
    fn wait_for_statements(&mut self, text: &str, count: usize) {
        wait_until(text, || self.run("SHOW PROCESSLIST").matches(text).count() == count);
    }
}

impl Queries for Client {
    #[track_caller]
    fn run(&mut self, sql: &str) -> String {
        match self.query(sql) {
            Ok(response) => show(&response),
            Err(error) => panic!("{sql:.200}: {error}"),
        }
    }

    #[track_caller]
    fn error(&mut self, sql: &str) -> u16 {
        match self.query(sql) {
            Ok(_) => panic!("{sql:.200}: succeeded"),
            Err(error) => error.code().unwrap_or_else(|| panic!("{sql:.200}: {error}")),
        }
    }
}

/// A connection that can break the protocol's rules.
pub struct Raw(pub TcpStream);

impl Raw {
    pub fn packet(sequence: u8, payload: &[u8]) -> Vec<u8> {
        [&payload.len().to_le_bytes()[..3], &[sequence], payload].concat()
    }

    pub fn send(&mut self, sequence: u8, payload: &[u8]) {
        self.0.write_all(&Raw::packet(sequence, payload)).unwrap();
    }

    /// A packet's payload, or `None` if the server has hung up.
    pub fn receive(&mut self) -> Option<Vec<u8>> {
        let mut header = [0; 4];
        if self.0.read(&mut header[..1]).unwrap() == 0 {
            return None;
        }
        self.0.read_exact(&mut header[1..]).unwrap();
        let mut payload = vec![0; (u32::from_le_bytes(header) & 0xFF_FFFF) as usize];
        self.0.read_exact(&mut payload).unwrap();
        Some(payload)
    }

    #[track_caller]
    pub fn error(&mut self) -> u16 {
        match self.receive().as_deref() {
            Some(&[0xFF, low, high, ..]) => u16::from_le_bytes([low, high]),
            other => panic!("expected an error, got {other:?}"),
        }
    }
}
