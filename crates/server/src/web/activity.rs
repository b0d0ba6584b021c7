//! The status page's tables of statements, lock waits and jobs.

use std::time::Duration;

use serde_json::{Value, json};
use varve_sql::Instance;
use varve_sql::vitals::{Blockage, Process, StatementUse};
use varve_types::Result;

use super::login::Viewer;

const MOST_ROWS: usize = 10;
const LONG: Duration = Duration::from_secs(1);

pub(super) fn report(instance: &Instance, trouble: Option<&str>, viewer: Viewer) -> Result<Value> {
    let process = |it: Process| {
        json!({
            "id": it.id,
            "user": viewer.may_see(it.user),
            "statement": viewer.may_see(it.statement),
            "seconds": it.time.as_secs_f64(),
            "stage": it.stage,
            "doneRows": it.done_rows,
            "expectedRows": it.expected_rows,
        })
    };
    let statement = |StatementUse { database, outline, used, p99 }| {
        json!({
            "database": viewer.may_see(database),
            "statement": viewer.may_see(outline.unwrap_or_else(|| "(others)".into())),
            "count": used.statements,
            "errors": used.errors,
            "seconds": used.elapsed_nanos as f64 / 1e9,
            "cpuSeconds": used.cpu_nanos as f64 / 1e9,
            "p99Seconds": p99.as_secs_f64(),
            "rowsRead": used.rows_read,
        })
    };
    let wait =
        |Blockage { waiter, blocker }| json!({ "waiter": process(waiter), "blocker": blocker.map(process) });
    let (jobs, mut processes) = (instance.schema_jobs()?, instance.long_processes(LONG, MOST_ROWS));
    // A job says more than the statement that began it.
    processes.retain(|it| !jobs.iter().any(|(_, statement)| it.statement.as_ref() == Some(statement)));
    let jobs = jobs.into_iter().map(|(job, statement)| {
        json!({
            "id": job.id,
            "statement": viewer.may_see(statement),
            "state": job.state,
            "stage": job.stage,
            "done": job.done,
            "secondsLeft": job.time_left.map(|left| left.as_secs_f64()),
            "error": viewer.may_see(job.error.map(|error| error.message().to_owned())),
        })
    });
    let failure = instance.store().engine().stats().background_error.map(|error| {
        let cause = viewer.may_see(error.to_string());
        format!(
            "Storage is failing: {}",
            cause.as_deref().unwrap_or("log in, or read the server's log, to see why.")
        )
    });
    Ok(json!({
        "statements": Value::from_iter(instance.costliest_statements(MOST_ROWS).into_iter().map(statement)),
        "waits": Value::from_iter(instance.blockages(MOST_ROWS).into_iter().map(wait)),
        "processes": Value::from_iter(processes.into_iter().map(process)),
        "jobs": Value::from_iter(jobs),
        "trouble": failure.as_deref().or(trouble),
    }))
}
