//! SHOW ENGINE VARVE STATUS. It is for people: programs should read the tables of `information_schema`.

use std::fmt::{self, Display, Formatter};

use varve_store::engine::{KeyspaceStats, ReadCost, Size, Stats, Traffic};
use varve_types::{Collation, SqlType, TextSize};

use crate::listing::{Listing, TEXT};
use crate::session::State;

pub(super) fn status(state: &State) -> Listing {
    let long_text = SqlType::Text { size: TextSize::holding(1 << 20), collation: Collation::DEFAULT };
    let mut listing = Listing::new(&[("Type", TEXT), ("Name", TEXT), ("Status", long_text)]);
    listing.push(&[&"Varve", &"", &Status(&state.store().engine().stats()).to_string()]);
    listing
}

struct Status<'a>(&'a Stats);

impl Display for Status<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let stats = self.0;
        writeln!(f, "\nMEMORY")?;
        writeln!(
            f,
            "  cache {}, with {} hits and {} misses",
            Bytes(stats.cache_bytes),
            stats.cache_hits,
            stats.cache_misses
        )?;
        writeln!(f, "  indexes and filters {}", Bytes(stats.index_bytes))?;
        writeln!(f, "\nLOG")?;
        writeln!(f, "  {} commits, {} syncs", stats.commits, stats.log_syncs)?;
        writeln!(f, "  {} written, {} kept", Bytes(stats.log_written_bytes), Bytes(stats.log_bytes))?;
        writeln!(f, "\nBACKGROUND")?;
        writeln!(f, "  {} flushes wrote {}", stats.flushes, Bytes(stats.flush_bytes))?;
        writeln!(f, "  {} compactions wrote {}", stats.compactions, Bytes(stats.compaction_bytes))?;
        if let Some(error) = &stats.background_error {
            writeln!(f, "  ERROR: {error}")?;
        }
        writeln!(f, "\nSTALLS")?;
        for stall in &stats.stalls {
            writeln!(
                f,
                "  {}: {} commits, {:.3} s",
                stall.cause.name(),
                stall.commits,
                stall.time.as_secs_f64()
            )?;
        }
        stats.keyspaces.iter().try_for_each(|keyspace| write_keyspace(f, keyspace))
    }
}

fn write_keyspace(f: &mut Formatter<'_>, keyspace: &KeyspaceStats) -> fmt::Result {
    let KeyspaceStats { name, options, traffic, amplification, .. } = keyspace;
    writeln!(
        f,
        "\nKEYSPACE {name}: {} compaction, {} compression",
        options.strategy.name(),
        options.compression.name()
    )?;
    writeln!(
        f,
        "  {} written by statements, {} of compaction due",
        Bytes(traffic.written_bytes),
        Bytes(keyspace.debt_bytes)
    )?;
    writeln!(
        f,
        "  amplification: read {:.2}, write {:.2}, space {:.2}, cache {:.4}\n",
        amplification.read, amplification.write, amplification.space, amplification.cache
    )?;
    write_row(
        f,
        &[
            &"level",
            &"runs",
            &"files",
            &"size",
            &"entries",
            &"deletions",
            &"flushed",
            &"merged in",
            &"merged out",
        ],
    )?;
    for level in &keyspace.levels {
        write_level(f, &level.level, &level.runs, &level.size, &level.traffic)?;
    }
    write_level(f, &"all", &keyspace.runs.len(), &keyspace.size, traffic)?;
    writeln!(f)?;
    write_row(f, &[&"each", &"count", &"comparisons", &"filters", &"blocks", &"disk reads"])?;
    let reads = [("get", &traffic.gets), ("seek", &traffic.seeks), ("next", &traffic.nexts)];
    reads.into_iter().try_for_each(|(kind, cost)| write_reads(f, kind, cost))
}

fn write_level(
    f: &mut Formatter<'_>,
    level: &dyn Display,
    runs: &dyn Display,
    size: &Size,
    traffic: &Traffic,
) -> fmt::Result {
    let [bytes, flushed, read, written] =
        [size.bytes, traffic.flush_bytes, traffic.compaction_read_bytes, traffic.compaction_bytes].map(Bytes);
    write_row(
        f,
        &[level, runs, &size.files, &bytes, &size.entries, &size.deletions, &flushed, &read, &written],
    )
}

fn write_reads(f: &mut Formatter<'_>, kind: &str, cost: &ReadCost) -> fmt::Result {
    let [comparisons, probes, blocks, reads] =
        [cost.comparisons, cost.filter_probes, cost.blocks, cost.storage_reads]
            .map(|total| format!("{:.2}", total as f64 / cost.count.max(1) as f64));
    write_row(f, &[&kind, &cost.count, &comparisons, &probes, &blocks, &reads])
}

fn write_row(f: &mut Formatter<'_>, cells: &[&dyn Display]) -> fmt::Result {
    write!(f, "  {:<5}", cells[0])?;
    cells[1..].iter().try_for_each(|cell| write!(f, " {cell:>11}"))?;
    writeln!(f)
}

struct Bytes(u64);

impl Display for Bytes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = (self.0.max(1).ilog2() / 10) as usize;
        f.pad(&format!(
            "{:.*} {}",
            power.min(1),
            self.0 as f64 / (1_u64 << (10 * power)) as f64,
            UNITS[power]
        ))
    }
}
