//! The SHOW statements of replication and the binary log.

use std::ops::Range;
use std::sync::Arc;

use varve_binlog::{Events, History, Kind, MAGIC, Position, Reading, describe, file_name, file_number};
use varve_syntax::ast::Wording;
use varve_types::temporal::DateTime;
use varve_types::{Datum, Result, SqlType, TextSize, Value};

use crate::errors;
use crate::listing::{Cell, Listing, NULL, NUMBER, TEXT};
use crate::outcome::{Outcome, RowSink};
use crate::replication::{Fault, ReplicaStatus, SourceFacts};
use crate::session::State;

const LONG_TEXT: SqlType = SqlType::Text { size: TextSize::Long, collation: varve_types::Collation::DEFAULT };

pub(crate) fn files(history: &dyn History) -> Listing {
    let mut listing = Listing::new(&[("Log_name", TEXT), ("File_size", NUMBER), ("Encrypted", TEXT)]);
    history.files().iter().for_each(|file| listing.push(&[&file_name(file.number), &file.bytes, &"No"]));
    listing
}

pub(crate) fn position(history: &dyn History) -> Listing {
    let mut listing = Listing::new(&[
        ("File", TEXT),
        ("Position", NUMBER),
        ("Binlog_Do_DB", TEXT),
        ("Binlog_Ignore_DB", TEXT),
        ("Executed_Gtid_Set", LONG_TEXT),
    ]);
    let (end, executed) = history.executed();
    listing.push(&[&file_name(end.file), &end.offset, &"", &"", &executed.to_string()]);
    listing
}

/// A file's events are many, so they are sent as they are read. `wanted` counts from the first at `from`.
pub(crate) fn events(
    (file, from): (Option<&str>, u64),
    wanted: Range<usize>,
    state: &State,
    sink: &mut dyn RowSink,
) -> Result<Outcome> {
    let (history, missing) =
        (state.instance.history(), || errors::cannot_show_events("Could not find target log"));
    let listed =
        history.files().into_iter().find(|it| file.is_none_or(|name| file_number(name) == Some(it.number)));
    let (number, end) = listed.map(|it| (it.number, it.bytes)).ok_or_else(missing)?;
    let near = history.read(&|place, _| place.file == number && place.offset <= from.min(end))?;
    let (mut events, is_from_start) = (Vec::new(), near.is_none());
    let whole = || history.read(&|place, _| place.file == number).map(|it| it.map(|it| it.head.end()));
    let reading = match near {
        Some(reading) => Some(reading),
        None => whole().and_then(|start| {
            history.read(&|place, _| place.file == number && Some(place.offset) == start)
        })?,
    };
    let Reading { head, position: Position { mut offset, .. }, mut cursor } = reading.ok_or_else(missing)?;
    if is_from_start {
        head.write(&mut events);
        offset = MAGIC.len() as u64;
    }

    let columns = [
        ("Log_name", TEXT),
        ("Pos", NUMBER),
        ("Event_type", TEXT),
        ("Server_id", NUMBER),
        ("End_log_pos", NUMBER),
        ("Info", LONG_TEXT),
    ];
    sink.columns(&Arc::from(Listing::new(&columns).columns))?;
    let (name, mut count) = (file_name(number), 0);
    loop {
        for event in Events::of(&events) {
            let event = event?;
            let (start, kind) = (offset, event.header.kind);
            offset += event.whole.len() as u64;
            if count == wanted.end || start >= end {
                return Ok(Outcome::rows());
            } else if start >= from {
                if count >= wanted.start {
                    let (info, server_id) = (describe(&event)?, event.header.server_id.into());
                    let [name, kind, info] =
                        [&*name, kind.name(), &info].map(|text| Datum::Bytes(text.as_bytes()));
                    sink.rows(
                        columns.len(),
                        &[name, Datum::UInt(start), kind, Datum::UInt(server_id), Datum::UInt(offset), info],
                    )?;
                }
                count += 1;
            }
            if kind == Kind::ROTATE {
                return Ok(Outcome::rows());
            }
        }
        events.clear();
        state.connection.signal.check()?;
        if offset >= end || !cursor.next(false, &mut events)? {
            return Ok(Outcome::rows());
        }
    }
}

fn worded(mut listing: Listing, wording: Wording) -> Listing {
    if wording == Wording::MasterAndSlave {
        for column in &mut listing.columns {
            column.name = column
                .name
                .replace("Get_Source", "Get_master")
                .replace("Source", "Master")
                .replace("Replica_", "Slave_");
        }
    }
    listing
}

pub(crate) fn replicas(wording: Wording, state: &State) -> Listing {
    let [own_id, source_id] = match wording {
        Wording::SourceAndReplica => ["Server_Id", "Source_Id"],
        Wording::MasterAndSlave => ["Server_id", "Source_id"],
    };
    let mut listing = Listing::new(&[
        (own_id, NUMBER),
        ("Host", TEXT),
        ("Port", NUMBER),
        (source_id, NUMBER),
        ("Replica_UUID", TEXT),
    ]);
    let source_id = u64::from(state.instance.config.server_id);
    for it in state.instance.replication().map(|it| it.subscribers()).unwrap_or_default() {
        listing.push(&[&u64::from(it.server_id), &it.host, &u64::from(it.port), &source_id, &it.uuid]);
    }
    worded(listing, wording)
}

type Column = (&'static str, SqlType, fn(&ReplicaStatus) -> Value);

fn text(text: &str) -> Value {
    text.to_value()
}

fn yes_or_no(is_so: bool) -> Value {
    text(if is_so { "Yes" } else { "No" })
}

const fn unused(name: &'static str) -> Column {
    (name, TEXT, |_| text(""))
}

const fn zero(name: &'static str) -> Column {
    (name, NUMBER, |_| Value::UInt(0))
}

fn code(fault: &Option<Fault>) -> Value {
    Value::UInt(fault.as_ref().map_or(0, |it| it.error.code().into()))
}

fn message(fault: &Option<Fault>) -> Value {
    text(fault.as_ref().map_or("", |it| it.error.message()))
}

/// In UTC.
fn time(fault: &Option<Fault>) -> Value {
    let shown = |at: DateTime| {
        format!(
            "{:02}{:02}{:02} {:02}:{:02}:{:02}",
            at.year % 100,
            at.month,
            at.day,
            at.hour,
            at.minute,
            at.second
        )
    };
    text(&fault.as_ref().and_then(|it| DateTime::from_micros(it.micros)).map(shown).unwrap_or_default())
}

/// The applier goes by GTIDs, so its place in the source's log is known only when it has caught up.
fn applied(status: &ReplicaStatus) -> Option<&SourceFacts> {
    status.has_applied_all.then_some(&status.source)
}

const STATUS_COLUMNS: &[Column] = &[
    ("Replica_IO_State", TEXT, |it| match (it.is_receiving, it.source.is_connected) {
        (false, _) => text(""),
        (_, false) => text("Connecting to source"),
        _ => text("Waiting for source to send event"),
    }),
    ("Source_Host", TEXT, |it| text(&it.host)),
    ("Source_User", TEXT, |it| text(&it.user)),
    ("Source_Port", NUMBER, |it| Value::UInt(it.port.into())),
    ("Connect_Retry", NUMBER, |it| Value::UInt(it.retry_seconds)),
    ("Source_Log_File", TEXT, |it| text(&it.source.file)),
    ("Read_Source_Log_Pos", NUMBER, |it| Value::UInt(it.source.offset)),
    ("Relay_Log_File", TEXT, |it| text(&file_name(it.relay_end.file))),
    ("Relay_Log_Pos", NUMBER, |it| Value::UInt(it.relay_end.offset)),
    ("Relay_Source_Log_File", TEXT, |it| text(applied(it).map_or("", |source| &source.file))),
    ("Replica_IO_Running", TEXT, |it| match it.is_receiving && !it.source.is_connected {
        true => text("Connecting"),
        false => yes_or_no(it.is_receiving),
    }),
    ("Replica_SQL_Running", TEXT, |it| yes_or_no(it.is_applying)),
    unused("Replicate_Do_DB"),
    unused("Replicate_Ignore_DB"),
    unused("Replicate_Do_Table"),
    unused("Replicate_Ignore_Table"),
    unused("Replicate_Wild_Do_Table"),
    unused("Replicate_Wild_Ignore_Table"),
    ("Last_Errno", NUMBER, |it| code(&it.applier_fault)),
    ("Last_Error", TEXT, |it| message(&it.applier_fault)),
    zero("Skip_Counter"),
    ("Exec_Source_Log_Pos", NUMBER, |it| Value::UInt(applied(it).map_or(0, |source| source.offset))),
    ("Relay_Log_Space", NUMBER, |it| Value::UInt(it.relay_bytes)),
    ("Until_Condition", TEXT, |_| text("None")),
    unused("Until_Log_File"),
    zero("Until_Log_Pos"),
    ("Source_SSL_Allowed", TEXT, |it| yes_or_no(it.requires_tls)),
    ("Source_SSL_CA_File", TEXT, |it| text(&it.authorities)),
    unused("Source_SSL_CA_Path"),
    unused("Source_SSL_Cert"),
    unused("Source_SSL_Cipher"),
    unused("Source_SSL_Key"),
    ("Seconds_Behind_Source", NUMBER, |it| it.lag_seconds.to_value()),
    ("Source_SSL_Verify_Server_Cert", TEXT, |it| yes_or_no(it.verifies_host)),
    ("Last_IO_Errno", NUMBER, |it| code(&it.receiver_fault)),
    ("Last_IO_Error", TEXT, |it| message(&it.receiver_fault)),
    ("Last_SQL_Errno", NUMBER, |it| code(&it.applier_fault)),
    ("Last_SQL_Error", TEXT, |it| message(&it.applier_fault)),
    unused("Replicate_Ignore_Server_Ids"),
    ("Source_Server_Id", NUMBER, |it| Value::UInt(it.source.server_id.into())),
    ("Source_UUID", TEXT, |it| text(&it.source.uuid)),
    ("Source_Info_File", TEXT, |_| text("source.json")),
    zero("SQL_Delay"),
    ("SQL_Remaining_Delay", NUMBER, |_| NULL.to_value()),
    ("Replica_SQL_Running_State", TEXT, |it| match (it.is_applying, it.has_applied_all) {
        (false, _) => text(""),
        (_, false) => text("Applying transactions"),
        _ => text("Replica has read all relay log; waiting for more updates"),
    }),
    ("Source_Retry_Count", NUMBER, |it| Value::UInt(it.retry_count)),
    unused("Source_Bind"),
    ("Last_IO_Error_Timestamp", TEXT, |it| time(&it.receiver_fault)),
    ("Last_SQL_Error_Timestamp", TEXT, |it| time(&it.applier_fault)),
    unused("Source_SSL_Crl"),
    unused("Source_SSL_Crlpath"),
    ("Retrieved_Gtid_Set", LONG_TEXT, |it| text(&it.retrieved.to_string())),
    ("Executed_Gtid_Set", LONG_TEXT, |it| text(&it.executed.to_string())),
    ("Auto_Position", NUMBER, |_| Value::UInt(1)),
    unused("Replicate_Rewrite_DB"),
    unused("Channel_Name"),
    unused("Source_TLS_Version"),
    unused("Source_public_key_path"),
    ("Get_Source_public_key", NUMBER, |it| Value::UInt(it.fetches_public_key.into())),
    unused("Network_Namespace"),
];

pub(crate) fn replica_status(wording: Wording, state: &State) -> Listing {
    let mut listing =
        Listing::new(&STATUS_COLUMNS.iter().map(|&(name, ty, _)| (name, ty)).collect::<Vec<_>>());
    let status = state.instance.replication().and_then(|it| it.replica_status());
    listing
        .rows
        .extend(status.map(|status| STATUS_COLUMNS.iter().map(|(.., value)| value(&status)).collect()));
    worded(listing, wording)
}
