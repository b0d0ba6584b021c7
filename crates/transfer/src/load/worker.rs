//! The connections that load batches of rows and complete tables.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use varve_wire::Client;

use super::builds::Builds;
use super::deferral::Addition;
use super::hatch::{Batch, Hatch, Job, Settings, Work};
use super::ledger::{Ledger, UnitId};
use super::truncation;
use crate::archive::ask::Ask;
use crate::archive::threads::Crew;
use crate::archive::{Context, Error, Result};

const FOLLOWING_PERIOD: Duration = Duration::from_secs(1);
const RETRIES_AFTER_LOCK_CONFLICT: u32 = 10;

pub struct Shared<'a> {
    pub crew: &'a Crew<'a>,
    pub ledger: &'a Ledger,
    pub hatch: Hatch,
    pub builds: Builds,
    pub rows: AtomicU64,
    pub warnings: AtomicU64,
}

pub fn work(mut client: Client, shared: &Shared<'_>) -> Result<()> {
    let Shared { crew, hatch, .. } = shared;
    while let Some(job) = hatch.take(crew)? {
        let mut retries = 0..RETRIES_AFTER_LOCK_CONFLICT;
        loop {
            let result = match &job.work {
                Work::Rows(unit, batch) => load(&mut client, &job, (*unit, batch), shared),
                Work::Add(_, addition) => add(&mut client, &job.settings, addition).within(&job.subject),
            };
            match result {
                Err(error) if error.is_lock_conflict() && retries.next().is_some() => {
                    client.run("ROLLBACK")?
                }
                result => break result?,
            }
        }
        match &job.work {
            Work::Rows(_, batch) => crew.operator.meter.advance(batch.file_bytes),
            Work::Add(table, _) => shared.builds.finish(table, crew.operator.meter),
        }
        hatch.finish();
    }
    Ok(())
}

/// Follows the building of indexes. If the load fails it ends `connections`, whose statements could take hours.
pub fn supervise(mut client: Client, connections: &[u32], shared: &Shared<'_>) {
    let Shared { crew, hatch, builds, .. } = shared;
    loop {
        match hatch.closes_within(FOLLOWING_PERIOD, crew) {
            Ok(true) => return,
            Ok(false) => builds.follow(&mut client, crew.operator.meter),
            Err(cancelled) => break crew.report(Err(cancelled)),
        }
    }
    // `client` is as old as they are, so a server that has restarted and given their numbers to others never hears this.
    connections.iter().for_each(|id| _ = client.run(format!("KILL {id}")));
}

/// Between jobs a session reads UTF-8, as the names that the loader writes are.
fn under<T>(
    client: &mut Client,
    settings: &Settings,
    work: impl FnOnce(&mut Client) -> Result<T>,
) -> Result<T> {
    settings.iter().filter(|sql| !sql.is_empty()).try_for_each(|sql| client.run(sql))?;
    let result = work(client);
    let restored = client.run("SET NAMES utf8mb4");
    result.and_then(|outcome| restored.map(|()| outcome))
}

fn load(client: &mut Client, job: &Job, (unit, batch): (UnitId, &Batch), shared: &Shared<'_>) -> Result<()> {
    client.run("BEGIN")?;
    if !shared.ledger.enter(client, unit)? {
        return client.run("ROLLBACK");
    }
    let rows = under(client, &job.settings, |client| {
        let (mut start, mut rows) = (0, 0);
        for &(end, line) in &batch.ends {
            shared.crew.check()?;
            let place = format_args!("{}, line {line}", job.subject);
            let summary = client.query(&batch.text[start..end]).within(place)?.summary;
            if summary.warnings > 0
                && batch.is_exact
                && let Some(loss) =
                    truncation::first_loss(&batch.text[start..end], &client.rows("SHOW WARNINGS")?)
            {
                return Err(Error::Refused(format!(
                    "{place}: {loss}. Alter the column so that it holds the source's values, and repeat the command"
                )));
            }
            if summary.warnings > 0
                && shared.warnings.fetch_add(summary.warnings.into(), Ordering::Relaxed) == 0
            {
                let warning =
                    client.rows("SHOW WARNINGS LIMIT 1")?.pop().map(|it| it.text(2)).unwrap_or_default();
                (shared.crew.operator.tell)(&format!(
                    "{place}: {warning}. Further warnings are only counted"
                ));
            }
            (start, rows) = (end, rows + summary.affected_rows);
        }
        Ok(rows)
    })?;
    shared.ledger.count_rows(client, unit, rows)?;
    client.run("COMMIT")?;
    shared.rows.fetch_add(rows, Ordering::Relaxed);
    Ok(())
}

/// An earlier run's ALTER may have completed, or may still be running. Then ours waits for it, and fails.
fn add(client: &mut Client, settings: &Settings, addition: &Addition) -> Result<()> {
    let is_done = |client: &mut Client| {
        Result::<_>::Ok(addition.is_in(client.row(addition.show_table())?.bytes(1).unwrap_or_default()))
    };
    under(client, settings, |client| {
        if is_done(client)? {
            return Ok(());
        }
        client.run(addition.statement()).or_else(|error| match is_done(client) {
            Ok(true) => Ok(()),
            _ => Err(error),
        })
    })
}
