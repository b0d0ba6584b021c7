//! The SHOW statements that describe the server and the session.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use varve_types::Level;
use varve_types::access::Privileges;

use crate::connection::{COMMIT_STAGE, COUNTER_NAMES, Connection, LOCK_WAIT_STAGE};
use crate::listing::{Listing, NUMBER, TEXT};
use crate::session::State;
use crate::variables::{Reach, Variable};

/// How much of a statement the process list shows without FULL.
const BRIEF_STATEMENT_CHARS: usize = 100;

pub(crate) fn variables(global: bool, state: &State) -> Listing {
    let mut listing = Listing::of_text(&["Variable_name", "Value"]);
    let mut variables: Vec<_> =
        Variable::all().filter(|variable| !global || variable.reach != Reach::Session).collect();
    variables.sort_unstable_by_key(|variable| variable.name);
    for variable in variables {
        let value = variable.value(global || variable.reach == Reach::Global, state);
        listing.push(&[&variable.name, &value.into_text()]);
    }
    listing
}

pub(crate) fn status(global: bool, state: &State) -> Listing {
    let instance = &state.instance;
    let counts = if global { instance.counts() } else { state.connection.counts_since_flush() };
    let connections = instance.connections();
    let running = connections.iter().filter(|connection| connection.is_running()).count();
    let mut values = vec![
        ("Connections", instance.connections_accepted()),
        ("Prepared_stmt_count", instance.prepared_statements.load(Ordering::Relaxed) as u64),
        ("Threads_connected", connections.len() as u64),
        ("Threads_running", running as u64),
        ("Varve_spill_bytes_held", instance.store.spill_space().held_bytes()),
        ("Varve_spill_bytes_written", instance.store.spill_space().written_bytes()),
        ("Uptime", instance.uptime().as_secs()),
    ];
    values.extend(COUNTER_NAMES.into_iter().zip(counts));
    values.extend(state.store().status());
    let mut values: Vec<_> =
        values.into_iter().map(|(name, value)| (name.to_owned(), value.to_string())).collect();
    let (version, cipher) =
        state.tls.as_ref().map(|tls| (tls.version.into(), tls.cipher.clone())).unwrap_or_default();
    values.extend([("Ssl_version".into(), version), ("Ssl_cipher".into(), cipher)]);
    if let Some(snapshot) = state.connection.snapshot.lock().upgrade() {
        values.extend([
            ("Binlog_snapshot_gtid_executed".into(), snapshot.gtids.to_string()),
            ("Varve_snapshot_sequence".into(), snapshot.seq().to_string()),
        ]);
    }
    for (name, value) in instance.replication().map(|it| it.status()).unwrap_or_default() {
        if name.starts_with("Rpl_") {
            values.push((name.replace("source", "master").replace("replica", "slave"), value.clone()));
        }
        values.push((name.into(), value));
    }
    values.sort_unstable();
    let mut listing = Listing::of_text(&["Variable_name", "Value"]);
    values.iter().for_each(|(name, value)| listing.push(&[name, value]));
    listing
}

pub(super) fn warnings(errors_only: bool, state: &State) -> Listing {
    let mut listing = Listing::new(&[("Level", TEXT), ("Code", NUMBER), ("Message", TEXT)]);
    for warning in state.diagnostics.warnings() {
        if !errors_only || warning.level == Level::Error {
            listing.push(&[
                &warning.level.name(),
                &u64::from(warning.error.code()),
                &warning.error.message(),
            ]);
        }
    }
    listing
}

pub(super) fn warning_count(errors_only: bool, state: &State) -> Listing {
    let (name, count) = match errors_only {
        true => ("@@session.error_count", state.diagnostics.error_count()),
        false => ("@@session.warning_count", state.diagnostics.count()),
    };
    let mut listing = Listing::new(&[(name, NUMBER)]);
    listing.push(&[&count]);
    listing
}

/// Those of the session's user, or with PROCESS all.
pub(crate) fn visible_connections(state: &State) -> Vec<Arc<Connection>> {
    let mut connections = state.instance.connections();
    if !state.has_global(Privileges::PROCESS) {
        connections.retain(|it| it.activity.lock().user.as_ref() == Some(&state.identity.account.user));
    }
    connections
}

pub(crate) fn processes(full: bool, state: &State) -> Listing {
    let mut listing = Listing::new(&[
        ("Id", NUMBER),
        ("User", TEXT),
        ("Host", TEXT),
        ("db", TEXT),
        ("Command", TEXT),
        ("Time", NUMBER),
        ("State", TEXT),
        ("Info", TEXT),
    ]);
    for connection in visible_connections(state) {
        let (activity, progress) = (connection.activity.lock(), connection.signal.progress());
        let host = match connection.peer.port {
            0 => connection.host().to_owned(),
            port => format!("{}:{port}", connection.host()),
        };
        let shown_chars = if full { usize::MAX } else { BRIEF_STATEMENT_CHARS };
        let statement = activity.shown_statement().map(|it| it.chars().take(shown_chars).collect::<String>());
        let (command, doing) = match (&activity.user, &statement) {
            (None, _) => ("Connect", "login"),
            _ if let Some(role) = activity.role => {
                (role, if connection.signal.waits_for_lock() { LOCK_WAIT_STAGE } else { "" })
            }
            (_, None) if connection.awaits_commit() => ("Query", COMMIT_STAGE),
            (_, None) => ("Sleep", ""),
            _ if connection.signal.waits_for_lock() => ("Query", LOCK_WAIT_STAGE),
            _ => ("Query", connection.stage()),
        };
        let doing = match (progress.done_rows(), progress.expected_rows()) {
            _ if statement.is_none() || doing.is_empty() || doing.starts_with("waiting") => doing.to_owned(),
            (done, Some(all)) => {
                format!("{doing}: {}% of {all} rows", u128::from(done) * 100 / u128::from(all))
            }
            (0, None) => doing.to_owned(),
            (done, None) => format!("{doing}: {done} rows"),
        };
        listing.push(&[
            &u64::from(connection.id),
            &activity.user.as_deref().unwrap_or("unauthenticated user"),
            &host,
            &activity.database,
            &command,
            &activity.since.elapsed().as_secs(),
            &doing,
            &statement,
        ]);
    }
    listing
}
