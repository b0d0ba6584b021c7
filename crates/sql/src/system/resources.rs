//! Resource groups, and what each group, account and kind of statement has used.

use std::sync::Arc;

use varve_store::{Group, GroupDef, Priority};
use varve_types::access::Privileges;
use varve_types::{Collation, IntWidth, Result, SqlType, TextSize, Value};

use super::types::{ENUM, INT, TEXT, exact, varchar};
use super::{Columns, NAME, OBJECT_NAME, Rows, SystemTable};
use crate::listing::NUMBER;
use crate::resources::{Amounts, Summary};
use crate::session::State;

const GROUP_NAME: Columns = &[("RESOURCE_GROUP_NAME", NAME)];

pub(super) static GROUPS: SystemTable = SystemTable {
    name: "RESOURCE_GROUPS",
    columns: &[
        GROUP_NAME,
        &[
            ("RESOURCE_GROUP_TYPE", ENUM),
            ("RESOURCE_GROUP_ENABLED", SqlType::Int { width: IntWidth::Tiny, unsigned: false }),
            ("VCPU_IDS", SqlType::Text { size: TextSize::Regular, collation: Collation::Binary }),
            ("THREAD_PRIORITY", INT),
        ],
    ],
    rows: groups,
};

pub(super) static GROUP_LIMITS: SystemTable = SystemTable {
    name: "VARVE_RESOURCE_GROUPS",
    columns: &[
        GROUP_NAME,
        &[
            ("PRIORITY", varchar(6)),
            ("CPU_SHARE", NUMBER),
            ("MAX_STATEMENTS", NUMBER),
            ("MAX_QUEUED", NUMBER),
            ("QUEUE_TIMEOUT", NUMBER),
            ("QUERY_MEMORY", NUMBER),
            ("MAX_EXECUTION_TIME", NUMBER),
            ("QUEUED", NUMBER),
            ("REFUSED", NUMBER),
        ],
    ],
    rows: group_limits,
};

const USAGE: Columns = &[
    ("STATEMENTS", NUMBER),
    ("ERRORS", NUMBER),
    ("ROWS_READ", NUMBER),
    ("ROWS_SENT", NUMBER),
    ("ROWS_CHANGED", NUMBER),
    ("BYTES_SENT", NUMBER),
    ("CPU_SECONDS", SqlType::Double),
    ("TOTAL_SECONDS", SqlType::Double),
    ("P50_SECONDS", SqlType::Double),
    ("P99_SECONDS", SqlType::Double),
];

pub(super) static ACCOUNT_USAGE: SystemTable = SystemTable {
    name: "VARVE_ACCOUNT_USAGE",
    columns: &[&[("USER", exact(32)), ("HOST", varchar(255))], USAGE],
    rows: account_usage,
};

pub(super) static GROUP_USAGE: SystemTable =
    SystemTable { name: "VARVE_GROUP_USAGE", columns: &[GROUP_NAME, USAGE], rows: group_usage };

pub(super) static STATEMENT_USAGE: SystemTable = SystemTable {
    name: "VARVE_STATEMENT_USAGE",
    columns: &[&[("DB", OBJECT_NAME), ("FINGERPRINT", TEXT)], USAGE],
    rows: statement_usage,
};

fn visible_groups(state: &State) -> Vec<Arc<Group>> {
    let may_see = |group: &Arc<Group>| {
        state.has_global(Privileges::RESOURCE_GROUP_ADMIN)
            || (state.has_global(Privileges::RESOURCE_GROUP_USER) && !group.def().is_system)
    };
    state.instance.groups.all().into_iter().filter(may_see).collect()
}

/// Such as `0-3,6`.
fn ranges(cpus: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    cpus.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

fn groups(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    visible_groups(state).iter().try_for_each(|group| {
        let GroupDef { name, is_system, is_enabled, cpus, thread_priority, .. } = &*group.def();
        let cpus = ranges(if cpus.is_empty() { &state.instance.groups.cpus } else { cpus });
        rows.cells(&[name, &if *is_system { "SYSTEM" } else { "USER" }, &u64::from(*is_enabled), &cpus]);
        rows.row.push(Value::Int((*thread_priority).into()));
        rows.end_row()
    })
}

fn group_limits(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    visible_groups(state).iter().try_for_each(|group| {
        let (def, [queued, refused]) = (group.def(), group.queue_counts());
        let priority = match def.priority {
            Priority::Low => "LOW",
            Priority::Normal => "NORMAL",
            Priority::High => "HIGH",
        };
        rows.cells(&[&def.name, &priority, &def.cpu_share, &def.max_statements, &def.max_queued]);
        rows.cells(&[&def.queue_timeout_millis, &def.query_memory_bytes, &def.run_time_millis]);
        rows.cells(&[&queued, &refused]).end_row()
    })
}

/// Without PROCESS, only the session's own account.
fn account_usage(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    let (own, mut summaries) = (&state.identity.account, state.instance.usage.by_account());
    if !state.has_global(Privileges::PROCESS) {
        let own = [own.user.as_str().into(), own.host.as_str().into()];
        summaries.retain(|it| it.label.as_ref().is_some_and(|label| label.parts == own));
    }
    rows.labelled_usage(summaries)
}

fn statement_usage(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    state.require_global(Privileges::PROCESS)?;
    rows.labelled_usage(state.instance.usage.by_statement())
}

fn group_usage(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    state.require_global(Privileges::PROCESS)?;
    let summaries = state.instance.usage.by_group();
    state.instance.groups.all().iter().try_for_each(|group| {
        let summary = summaries.iter().find(|it| it.key == group.serial);
        summary.map_or(Ok(()), |summary| rows.cells(&[&group.def().name]).usage(summary))
    })
}

impl Rows<'_> {
    /// Those that have used the most CPU come first.
    fn labelled_usage(&mut self, mut summaries: Vec<Summary>) -> Result<()> {
        summaries.sort_unstable_by_key(|it| std::cmp::Reverse(it.amounts.cpu_nanos));
        summaries.iter().try_for_each(|summary| {
            let part =
                |at: usize| summary.label.as_ref().map(|it| &*it.parts[at]).filter(|it| !it.is_empty());
            self.cells(&[&part(0), &part(1)]).usage(summary)
        })
    }

    /// Ends the row.
    fn usage(&mut self, Summary { amounts, median_micros, p99_micros, .. }: &Summary) -> Result<()> {
        let Amounts { statements, errors, rows_read, rows_sent, rows_changed, bytes_sent, .. } = amounts;
        self.cells(&[statements, errors, rows_read, rows_sent, rows_changed, bytes_sent]);
        for micros in [amounts.cpu_nanos / 1000, amounts.elapsed_nanos / 1000, *median_micros, *p99_micros] {
            self.cells(&[&(micros as f64 / 1e6)]);
        }
        self.end_row()
    }
}
