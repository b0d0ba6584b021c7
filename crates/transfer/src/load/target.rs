//! What a load asks of the server before and after the dump's own statements.

use std::collections::HashSet;

use varve_wire::Client;

use super::input::Input;
use super::ledger::NAME_PREFIX;
use super::statement::{Object, Space};
use crate::archive::ask::Ask;
use crate::archive::{Context, Error, Operator, Result, some_of};
use crate::quote::{identifier, string};

/// Takes a lock for as long as the session lasts. A load that was killed keeps it until its last statement has ended.
pub fn await_other_loads(session: &mut Client, name: &str, operator: Operator<'_>) -> Result<()> {
    let (name, mut has_told) = (string(name), false);
    while session.row(format!("SELECT GET_LOCK({name}, 1)"))?.number(0) == 0 {
        operator.check()?;
        if !std::mem::replace(&mut has_told, true) {
            let holder = session.row(format!("SELECT IS_USED_LOCK({name})"))?.text(0);
            (operator.tell)(&format!("waiting for another load of this dump, on connection {holder}"));
        }
    }
    Ok(())
}

/// All but events, in the databases that are wanted.
fn existing(client: &mut Client, is_wanted: impl Fn(&str) -> bool) -> Result<HashSet<Object>> {
    let mut existing = HashSet::new();
    for database in client.list("SHOW DATABASES")?.iter().filter(|it| is_wanted(it)) {
        let (quoted, literal) = (identifier(database), string(database));
        let routines = |kind: &str| {
            format!(
                "SELECT ROUTINE_NAME FROM information_schema.ROUTINES \
                 WHERE ROUTINE_SCHEMA = {literal} AND ROUTINE_TYPE = '{kind}'"
            )
        };
        for (space, sql) in [
            (Space::Tables, format!("SHOW TABLES FROM {quoted}")),
            (Space::Triggers, format!("SHOW TRIGGERS FROM {quoted}")),
            (Space::Procedures, routines("PROCEDURE")),
            (Space::Functions, routines("FUNCTION")),
        ] {
            existing.extend(client.list(sql)?.into_iter().map(|name| Object {
                space,
                database: database.clone(),
                name,
            }));
        }
    }
    Ok(existing)
}

/// Whether the ledger is there. If it is not, nothing that the dump creates may be.
pub fn is_resuming(client: &mut Client, input: &Input, (home, ledger): (&str, &str)) -> Result<bool> {
    let mut existing = existing(client, |name| input.databases.contains_key(name))?;
    if existing.contains(&Object { space: Space::Tables, database: home.into(), name: ledger.into() }) {
        return Ok(true);
    }
    let has_other_ledger = existing.iter().any(|object| object.name.starts_with(NAME_PREFIX));
    let clashes = input.objects.iter().filter(|object| existing.remove(object));
    let clashes: Vec<_> = clashes.map(Object::to_string).collect();
    if clashes.is_empty() {
        return Ok(false);
    }
    let hint = if has_other_ledger {
        ". A load of another dump, or with other flags, is unfinished there"
    } else {
        ""
    };
    Err(Error::Refused(format!(
        "nothing is overwritten, and these exist already: {}{hint}",
        some_of(&clashes)
    )))
}

/// What an earlier load made must still be there, for the ledger says that it and its rows are done.
pub fn check_still_there(client: &mut Client, objects: HashSet<Object>) -> Result<()> {
    if objects.is_empty() {
        return Ok(());
    }
    let folds = client.row("SELECT @@lower_case_table_names")?.number(0) != 0;
    let fold = |name: &str| if folds { name.to_lowercase() } else { name.into() };
    let key = |it: &Object| (it.space, fold(&it.database), fold(&it.name));
    let databases: HashSet<String> = objects.iter().map(|it| fold(&it.database)).collect();
    let existing: HashSet<_> =
        existing(client, |name| databases.contains(&fold(name)))?.iter().map(key).collect();
    let looked_for = objects.iter().filter(|it| it.space != Space::Events && !existing.contains(&key(it)));
    // A name that the file does not spell in UTF-8 cannot be compared.
    let mut gone: Vec<_> = looked_for.map(Object::to_string).filter(|it| !it.contains('\u{FFFD}')).collect();
    if gone.is_empty() {
        return Ok(());
    }
    gone.sort();
    Err(Error::Refused(format!(
        "these were loaded earlier, and are gone: {}. Drop the dump's databases, and load it again",
        some_of(&gone)
    )))
}

/// A batch of rows must commit with its entry in the ledger. On Varve every table does, whatever engine it names.
pub fn check_engines(client: &mut Client, input: &Input) -> Result<()> {
    if client.row("SELECT VERSION()")?.text(0).contains("Varve") {
        return Ok(());
    }
    let lacking = client.list("SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'NO'")?;
    let tables =
        input.engines.iter().filter(|(_, engine)| lacking.iter().any(|it| it.eq_ignore_ascii_case(engine)));
    let mut tables: Vec<_> = tables.map(|(table, engine)| format!("{table} ({engine})")).collect();
    if tables.is_empty() {
        return Ok(());
    }
    tables.sort();
    Err(Error::Refused(format!(
        "these tables would have no transactions, so their rows could be loaded twice: {}. Load this dump with \
         the mysql client",
        some_of(&tables)
    )))
}

pub fn create_databases(client: &mut Client, input: &Input) -> Result<()> {
    let existing = client.list("SHOW DATABASES")?;
    for (name, definition) in input.databases.iter().filter(|(name, _)| !existing.contains(name)) {
        let plain = format!("CREATE DATABASE {}", identifier(name));
        client.run(definition.as_deref().unwrap_or(plain.as_bytes())).within(&plain)?;
    }
    Ok(())
}

pub fn check_unexecuted(client: &mut Client, gtids: &str) -> Result<()> {
    let sql = format!("SELECT GTID_SUBSET({0}, GTID_SUBTRACT({0}, @@global.gtid_executed))", string(gtids));
    match client.row(sql).within("the dump's GTID set")?.number(0) {
        0 => Err(Error::Refused(
            "the server has executed some of the dump's GTIDs, so they cannot be purged".into(),
        )),
        _ => Ok(()),
    }
}

/// An earlier run may have got this far.
pub fn add_purged(client: &mut Client, gtids: &str) -> Result<()> {
    if client.row(format!("SELECT GTID_SUBSET({}, @@global.gtid_purged)", string(gtids)))?.number(0) == 1 {
        return Ok(());
    }
    client.run(format!("SET GLOBAL gtid_purged = {}", string(&format!("+{gtids}")))).within("gtid_purged")
}
