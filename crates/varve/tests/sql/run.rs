//! Runs a script's cases, each in a fresh database and on connections of its own.
//!
//! After each statement, every connection is left to finish or to wait for a lock before the next
//! one is sent. What a script records therefore depends on its order alone.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use tempfile::TempDir;
use varve_wire::Client;

use crate::harness::{PATIENCE, Queries};
use crate::output;
use crate::script::{Script, Step};

/// The output where a script goes on as if a waiting statement had ended. It is never recorded.
pub const STILL_WAITING: &str = "-> an earlier statement is still waiting";

const VARVE_POLL: Duration = Duration::from_millis(2);
/// MySQL's process list does not show waits for row locks, so one that is silent this long waits.
const MYSQL_PAUSE: Duration = Duration::from_millis(400);

#[derive(Clone, Copy)]
pub enum Target {
    Varve(SocketAddr),
    MySql(SocketAddr),
}

impl Target {
    fn connect(self, user: &str, database: Option<&str>) -> Client {
        let (Target::Varve(address) | Target::MySql(address)) = self;
        let mut client = Client::connect(address, user, database).unwrap();
        client.set_timeout(PATIENCE);
        client
    }
}

/// Each statement that was run, with its output.
pub fn script<'s>(script: &'s Script<'_>, database: &str, target: Target) -> Vec<(&'s Step, Vec<String>)> {
    let (mut observer, mut outputs) = (target.connect("root", None), Vec::new());
    for steps in &script.cases {
        observer.run(&format!("DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database}"));
        let mut case =
            Case { target, database, observer: &mut observer, connections: BTreeMap::new(), files: None };
        outputs.extend(script.setup.iter().chain(steps).map(|step| (step, case.step(step))));
        if case.connections.values().any(|connection| connection.running.is_some()) {
            // Its locks would keep the database from being dropped.
            outputs.push((&steps[steps.len() - 1], vec![STILL_WAITING.to_owned()]));
            return outputs;
        }
    }
    observer.run(&format!("DROP DATABASE IF EXISTS {database}"));
    outputs
}

/// It has either its client or a running statement, which gives the client back with its output.
struct Connection {
    id: u32,
    client: Option<Client>,
    running: Option<Receiver<(Client, Vec<String>)>>,
}

impl Connection {
    /// The output of the running statement, if it ends within `timeout`.
    fn collect(&mut self, timeout: Duration) -> Option<Vec<String>> {
        let (client, lines) = match self.running.as_ref()?.recv_timeout(timeout) {
            Ok(ended) => ended,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => panic!("a connection's thread has panicked"),
        };
        (self.client, self.running) = (Some(client), None);
        Some(lines)
    }
}

struct Case<'a> {
    target: Target,
    database: &'a str,
    observer: &'a mut Client,
    connections: BTreeMap<String, Connection>,
    /// What `$files` stands for, once a statement has used it.
    files: Option<TempDir>,
}

impl Case<'_> {
    fn step(&mut self, step: &Step) -> Vec<String> {
        let own = self.start(step);
        let mut ended = self.settle();
        let mut lines =
            own.or_else(|| ended.remove(&step.label)).unwrap_or_else(|| vec!["-> waits".to_owned()]);
        for (label, output) in ended {
            let label = if label.is_empty() { "the first connection" } else { &label };
            match &output[..] {
                [only] if only.starts_with("->") => lines.push(format!("-> {label} resumes:{}", &only[2..])),
                _ => lines.extend(std::iter::once(format!("-> {label} resumes")).chain(output)),
            }
        }
        lines
    }

    /// Gives the output of a statement that is not watched for waits.
    fn start(&mut self, step: &Step) -> Option<Vec<String>> {
        let with_id = |sql: String, (label, it): (&String, &Connection)| {
            sql.replace(&format!("$id({label})"), &it.id.to_string())
        };
        let mut sql = self.connections.iter().fold(step.sql.clone(), with_id);
        if sql.contains("$files") {
            let new_folder = || TempDir::new_in(self.observer.run("SELECT @@secure_file_priv")).unwrap();
            sql = sql.replace("$files", self.files.get_or_insert_with(new_folder).path().to_str().unwrap());
        }
        let is_alone = self.connections.keys().all(|label| *label == step.label);
        let connection = self.connections.entry(step.label.clone()).or_insert_with(|| {
            let client = match step.label.strip_prefix("as_") {
                Some(user) => self.target.connect(user, None),
                None => self.target.connect("root", Some(self.database)),
            };
            Connection { id: client.connection_id(), client: Some(client), running: None }
        });
        let Some(mut client) = connection.client.take() else {
            return Some(vec![STILL_WAITING.to_owned()]);
        };
        let options = step.options;
        let repeats = is_alone && !options.once && matches!(self.target, Target::Varve(_));
        let (sender, receiver) = channel();
        connection.running = Some(receiver);
        std::thread::spawn(move || {
            let lines = output::of_statement(&mut client, &sql, options, repeats);
            // Nobody listens if the script has been given up.
            drop(sender.send((client, lines)));
        });
        (is_alone || options.patient).then(|| connection.collect(Duration::MAX)).flatten()
    }

    /// Returns, with the output of the statements that ended, once all the others wait for locks.
    fn settle(&mut self) -> BTreeMap<String, Vec<String>> {
        let pause = if matches!(self.target, Target::Varve(_)) { VARVE_POLL } else { MYSQL_PAUSE };
        let (mut ended, mut quiet_rounds) = (BTreeMap::new(), 0);
        // The process list is not one instant's: a waiter that it has passed may be woken by a later one.
        while quiet_rounds < 2 && self.connections.values().any(|it| it.running.is_some()) {
            let before = ended.len();
            for (label, connection) in &mut self.connections {
                ended.extend(connection.collect(pause).map(|output| (label.clone(), output)));
            }
            quiet_rounds =
                if ended.len() == before && self.all_running_wait() { quiet_rounds + 1 } else { 0 };
        }
        ended
    }

    fn all_running_wait(&mut self) -> bool {
        let Target::Varve(_) = self.target else { return true };
        let processes = self.observer.query("SHOW PROCESSLIST").unwrap().rows;
        let waits = |id: u32| {
            processes.iter().any(|row| {
                row[0].as_datum().to_text() == id.to_string()
                    && row[6].as_datum().to_text() == "waiting for a lock"
            })
        };
        self.connections.values().filter(|it| it.running.is_some()).all(|it| waits(it.id))
    }
}
