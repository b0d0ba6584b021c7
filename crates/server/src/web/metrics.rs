//! `/metrics`. Nothing is counted for its sake: a scrape reads the counters that SHOW STATUS does.
//!
//! Names and labels are a promise, and `docs/monitoring.md` lists them. No label holds anything that a user wrote.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;
use varve_cluster::Health;
use varve_sql::vitals::Vitals;
use varve_sql::{KeyspaceStats, Replication};

use super::health::Condition;
use super::{Watched, process};

/// The bounds of the histogram's buckets, as powers of two microseconds: from 8 µs to 67 s.
const BUCKET_POWERS: std::ops::RangeInclusive<u32> = 3..=26;

type Labels = Vec<(&'static str, String)>;

#[derive(Debug)]
enum Samples {
    Counter(Vec<(Labels, f64)>),
    Gauge(Vec<(Labels, f64)>),
    Histogram { sum: f64, count: u64, buckets: Vec<(f64, u64)> },
}

#[derive(Debug, Default)]
struct Sheet(Vec<(&'static str, &'static str, Samples)>);

impl Sheet {
    fn counter(&mut self, name: &'static str, help: &'static str, value: f64) {
        self.counters(name, help, [(Labels::new(), value)]);
    }

    fn gauge(&mut self, name: &'static str, help: &'static str, value: f64) {
        self.gauges(name, help, [(Labels::new(), value)]);
    }

    fn counters(
        &mut self,
        name: &'static str,
        help: &'static str,
        all: impl IntoIterator<Item = (Labels, f64)>,
    ) {
        self.0.push((name, help, Samples::Counter(Vec::from_iter(all))));
    }

    fn gauges(
        &mut self,
        name: &'static str,
        help: &'static str,
        all: impl IntoIterator<Item = (Labels, f64)>,
    ) {
        self.0.push((name, help, Samples::Gauge(Vec::from_iter(all))));
    }
}

impl Collector for Sheet {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        for (name, help, samples) in &self.0 {
            let kind = match samples {
                Samples::Counter(_) => MetricType::Counter,
                Samples::Gauge(_) => MetricType::Gauge,
                Samples::Histogram { .. } => MetricType::Histogram,
            };
            let mut metric = encoder.encode_descriptor(name, help, None, kind)?;
            match samples {
                Samples::Counter(all) => all.iter().try_for_each(|(labels, value)| match labels.is_empty() {
                    true => metric.encode_counter::<NoLabelSet, _, f64>(value, None),
                    false => metric.encode_family(labels)?.encode_counter::<NoLabelSet, _, f64>(value, None),
                }),
                Samples::Gauge(all) => all.iter().try_for_each(|(labels, value)| match labels.is_empty() {
                    true => metric.encode_gauge(value),
                    false => metric.encode_family(labels)?.encode_gauge(value),
                }),
                Samples::Histogram { sum, count, buckets } => {
                    metric.encode_histogram::<NoLabelSet>(*sum, *count, buckets, None)
                }
            }?;
        }
        Ok(())
    }
}

fn by<const N: usize>(label: &'static str, values: [(&str, u64); N]) -> [(Labels, f64); N] {
    values.map(|(name, value)| (vec![(label, name.into())], value as f64))
}

pub(super) fn text(watched: &Watched, condition: &Condition) -> Result<String, fmt::Error> {
    let (mut sheet, vitals) = (Sheet::default(), watched.instance.vitals());
    server(&mut sheet, watched, &vitals, &condition.health);
    statements(&mut sheet, &vitals);
    locks(&mut sheet, &vitals);
    engine(&mut sheet, watched, &vitals, condition.has_sound_disk);
    replication(&mut sheet, watched);
    let (mut registry, mut text) = (Registry::default(), String::new());
    registry.register_collector(Box::new(sheet));
    prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
}

fn server(sheet: &mut Sheet, watched: &Watched, vitals: &Vitals, health: &Health) {
    let config = watched.instance.config();
    sheet.gauges("varve_build_info", "Always 1", by("version", [(env!("CARGO_PKG_VERSION"), 1)]));
    sheet.gauge("varve_uptime_seconds", "Time since the start", vitals.uptime.as_secs_f64());
    sheet.gauge("varve_healthy", "1 while it does its part", health.is_well.into());
    let roles = [("primary", health.is_primary.into()), ("replica", health.is_replica.into())];
    sheet.gauges("varve_role", "1 while a load balancer may use it as that", by("role", roles));
    sheet.gauge("varve_connections", "Open connections", vitals.connections as f64);
    sheet.gauge("varve_connections_limit", "max_connections", vitals.max_connections as f64);
    sheet.counter("varve_connections_accepted", "Connections accepted", vitals.connections_accepted as f64);
    sheet.gauge("varve_memory_budget_bytes", "The budget that --memory gave", config.memory_bytes as f64);
    sheet.counter("process_cpu_seconds", "CPU time of the process", process::cpu_time().as_secs_f64());
    // What the kernel will not tell is left out, since the rest is needed most when descriptors have run out.
    let free_bytes = rustix::fs::statvfs(&config.data).map(|disk| disk.f_bavail * disk.f_frsize);
    for (name, help, reading) in [
        ("process_resident_memory_bytes", "Resident memory", process::resident_bytes()),
        ("process_open_fds", "Open files and sockets", process::open_files()),
        ("varve_disk_free_bytes", "Free space where the data folder is", free_bytes.map_err(Into::into)),
    ] {
        match reading {
            Ok(value) => sheet.gauge(name, help, value as f64),
            Err(error) => tracing::debug!("{name} cannot be read: {error}"),
        }
    }
}

fn statements(sheet: &mut Sheet, Vitals { used, statement_times, running, slow_statements, .. }: &Vitals) {
    sheet.counter("varve_statements", "Statements that have ended", used.statements as f64);
    sheet.counter("varve_statement_errors", "Those that failed", used.errors as f64);
    sheet.counter(
        "varve_slow_statements",
        "Those that took longer than long_query_time",
        *slow_statements as f64,
    );
    sheet.gauge("varve_statements_running", "Statements under way", *running as f64);
    let rows = [("read", used.rows_read), ("sent", used.rows_sent), ("changed", used.rows_changed)];
    sheet.counters("varve_rows", "Rows that statements have read, sent and changed", by("action", rows));
    let below =
        BUCKET_POWERS.map(|power| (f64::from(1 << power) / 1e6, statement_times.count_below(1 << power)));
    let mut earlier = 0;
    let buckets = below
        .chain([(f64::INFINITY, used.statements)])
        .map(|(bound, count)| (bound, count - std::mem::replace(&mut earlier, count)))
        .collect();
    let times = Samples::Histogram { sum: used.elapsed_nanos as f64 / 1e9, count: used.statements, buckets };
    sheet.0.push(("varve_statement_duration_seconds", "Time of each statement, with its commit", times));
}

fn locks(sheet: &mut Sheet, vitals: &Vitals) {
    sheet.gauge("varve_lock_waiters", "Connections asleep for a lock", vitals.waiting_for_locks as f64);
    sheet.counter("varve_lock_wait_seconds", "Time asleep for locks", vitals.lock_wait_time.as_secs_f64());
    sheet.counter("varve_deadlocks", "Statements that got error 1213", vitals.deadlocks as f64);
    sheet.counter("varve_lock_timeouts", "Statements that got error 1205", vitals.lock_timeouts as f64);
}

fn engine(sheet: &mut Sheet, watched: &Watched, vitals: &Vitals, has_sound_disk: bool) {
    let store = watched.instance.store();
    let (stats, work) = (store.engine().stats(), store.memory());
    let memory = [
        ("cache", stats.cache_bytes),
        ("indexes", stats.index_bytes),
        ("memtables", stats.reserved_bytes),
        ("work", (work.capacity_bytes() - work.free_bytes()) as u64),
        ("plans", vitals.plan_bytes),
    ];
    sheet.gauges("varve_memory_bytes", "Memory that is charged to the budget", by("use", memory));
    let disk = [
        ("tables", stats.table_bytes),
        ("log", stats.log_bytes),
        ("relay", watched.replicator.replica_status().map_or(0, |status| status.relay_bytes)),
        ("spill", store.spill_space().held_bytes()),
    ];
    sheet.gauges("varve_disk_bytes", "Space in use", by("use", disk));
    let written = [
        ("log", stats.log_written_bytes),
        ("flush", stats.flush_bytes),
        ("compaction", stats.compaction_bytes),
    ];
    sheet.counters("varve_written_bytes", "Bytes that the engine has written", by("by", written));
    let lookups = [("hit", stats.cache_hits), ("miss", stats.cache_misses)];
    sheet.counters("varve_cache_lookups", "Blocks that reads have asked for", by("result", lookups));
    sheet.counter("varve_commits", "Commits logged", stats.commits as f64);
    sheet.counter("varve_log_syncs", "Syncs of the log", stats.log_syncs as f64);
    sheet.gauge(
        "varve_oldest_snapshot_seconds",
        "Age of the oldest snapshot",
        stats.oldest_snapshot_age.as_secs_f64(),
    );
    let has_failed = stats.background_error.is_some() || !has_sound_disk;
    sheet.gauge("varve_storage_failing", "1 while the log, a flush or a compaction fails", has_failed.into());
    let cause = |name: &str| vec![("cause", name.replace(' ', "_"))];
    let stalls = stats.stalls.iter();
    let commits = stalls.clone().map(|it| (cause(it.cause.name()), it.commits as f64));
    sheet.counters("varve_stalled_commits", "Commits that the engine has held back", commits);
    let seconds = stalls.map(|it| (cause(it.cause.name()), it.time.as_secs_f64()));
    sheet.counters("varve_stall_seconds", "Their time", seconds);
    sheet.gauge("varve_schema_jobs", "Schema changes under way", store.jobs().len() as f64);
    trees(sheet, &stats.keyspaces);
}

fn trees(sheet: &mut Sheet, keyspaces: &[KeyspaceStats]) {
    let of = |keyspace: &KeyspaceStats| ("keyspace", keyspace.name.clone());
    let debts = keyspaces.iter().map(|it| (vec![of(it)], it.debt_bytes as f64));
    sheet.gauges("varve_compaction_debt_bytes", "What compaction must merge to catch up", debts);
    let amplifications = keyspaces.iter().flat_map(|keyspace| {
        let it = keyspace.amplification;
        let kinds = [("read", it.read), ("write", it.write), ("space", it.space), ("cache", it.cache)];
        kinds.map(|(kind, ratio)| (vec![of(keyspace), ("kind", kind.into())], ratio))
    });
    // A ratio of nothing is left out.
    sheet.gauges(
        "varve_amplification",
        "The four costs of a tree",
        amplifications.filter(|it| it.1.is_finite()),
    );
    let levels = keyspaces.iter().flat_map(|keyspace| {
        keyspace.levels.iter().map(move |it| (vec![of(keyspace), ("level", it.level.to_string())], it))
    });
    sheet.gauges(
        "varve_level_bytes",
        "Size of a level",
        levels.clone().map(|(at, it)| (at, it.size.bytes as f64)),
    );
    sheet.gauges("varve_level_files", "Its files", levels.clone().map(|(at, it)| (at, it.size.files as f64)));
    sheet.gauges("varve_level_runs", "Its sorted runs", levels.map(|(at, it)| (at, it.runs as f64)));
}

fn replication(sheet: &mut Sheet, Watched { instance, replicator, .. }: &Watched) {
    sheet.gauge(
        "varve_connected_replicas",
        "Replicas that read the binary log",
        replicator.subscribers().len() as f64,
    );
    let waiting = instance.store().journal().waiting_commits();
    sheet.gauge(
        "varve_unacknowledged_commits",
        "Commits that are logged and not yet visible",
        waiting as f64,
    );
    if let Some(status) = replicator.replica_status() {
        sheet.gauge(
            "varve_replica_connected",
            "1 while it receives from its source",
            status.source.is_connected.into(),
        );
        if !instance.is_log_server() {
            sheet.gauge("varve_replica_applying", "1 while its applier runs", status.is_applying.into());
        }
        let lag = status.lag_seconds.map(|seconds| (Labels::new(), seconds as f64));
        sheet.gauges("varve_replica_lag_seconds", "Seconds_Behind_Source, if it is known", lag);
    }
}
