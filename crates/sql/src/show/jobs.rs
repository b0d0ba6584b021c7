//! SHOW DDL JOBS.

use varve_binlog::Query;
use varve_store::JobReport;
use varve_types::access::Privileges;
use varve_types::{Charset, Collation, Result, SqlType};

use crate::charsets::parsable;
use crate::listing::{Listing, NUMBER, TEXT};
use crate::session::State;

pub(super) fn list(state: &State) -> Result<Listing> {
    let mut listing = Listing::new(&[
        ("Id", NUMBER),
        ("Db", TEXT),
        ("Table_name", TEXT),
        ("State", TEXT),
        ("Stage", TEXT),
        ("Percent", SqlType::Double),
        ("Seconds_left", NUMBER),
        ("Statement", TEXT),
        ("Error", TEXT),
    ]);
    let sees_all = state.has_global(Privileges::PROCESS);
    for job in state.store().job_reports().into_iter().filter(|job| sees_all || state.may_alter(&job.table)) {
        listing.push(&[
            &u64::from(job.id),
            &job.table.database,
            &job.table.name,
            &job.state,
            &job.stage,
            &((job.done * 1000.0).round() / 10.0),
            &job.time_left.map(|left| left.as_secs_f64().ceil() as u64),
            &statement_of(&job)?,
            &job.error.map(|error| format!("ERROR {}: {}", error.code(), error.message())),
        ]);
    }
    Ok(listing)
}

pub(crate) fn statement_of(job: &JobReport) -> Result<String> {
    let Query { text, settings, .. } = Query::decode(&job.statement.query)?;
    let client = settings.collations.and_then(|[client, ..]| Collation::from_id(client));
    Ok(String::from_utf8_lossy(&parsable(text, client.map_or(Charset::Utf8mb4, |it| it.charset())))
        .into_owned())
}
