//! What a benchmark has measured, and the file that keeps it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const MAGIC: &str = "VarveBench";
const FORMAT_VERSION: u64 = 1;
/// A year of steps takes less.
const LARGEST_FILE_BYTES: u64 = 256 << 20;
/// Of a label or a step, since every line of a table is as wide as the widest.
pub(crate) const LONGEST_NAME_BYTES: usize = 200;
const SHORTEST_STEP_SECONDS: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    Micro,
    Insert,
    Graph,
}

/// All that makes two runs comparable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub workload: Workload,
    /// In each table; for the graph, its nodes.
    pub rows: u64,
    /// What `l.i1` adds to each, if not as many again.
    pub added_rows: Option<u64>,
    pub tables: u64,
    pub is_prepared: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Results {
    pub label: String,
    pub shape: Shape,
    /// The hardware, the kernel, the file system, the server's version and its settings.
    pub notes: BTreeMap<String, String>,
    /// In the order in which they ran. Each repeat has them all again.
    pub steps: Vec<Step>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub clients: usize,
    /// It was given a rate to keep, so it counts in no mean.
    pub is_paced: bool,
    pub seconds: f64,
    pub operations: u64,
    /// Attempts that met another client's, and were made again.
    pub conflicts: u64,
    /// The operations that ended in each whole second.
    pub each_second: Vec<u64>,
    /// The median, the 99th percentile and the worst.
    pub latency_micros: [u64; 3],
    /// Present if the server is on this host.
    pub cost: Option<Cost>,
}

/// Of the whole step, the server's background work included. What could not be read is absent.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    pub cpu_seconds: f64,
    pub context_switches: u64,
    /// Of the device, whoever made them.
    pub storage_reads: Option<u64>,
    pub read_bytes: Option<u64>,
    pub written_bytes: Option<u64>,
    // At its end.
    pub resident_bytes: Option<u64>,
    pub data_bytes: Option<u64>,
    pub log_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    magic: String,
    version: u64,
    contents: T,
}

impl Step {
    pub fn rate(&self) -> f64 {
        self.operations as f64 / self.seconds
    }
}

impl Results {
    pub fn to_json(&self) -> String {
        let envelope = Envelope { magic: MAGIC.into(), version: FORMAT_VERSION, contents: self };
        serde_json::to_string(&envelope).expect("results are plain data") + "\n"
    }

    pub fn load(path: &Path) -> Result<Self> {
        let refuse =
            |why: &dyn std::fmt::Display| Error::Refused(format!("cannot use {}: {why}", path.display()));
        let foreign = |error| refuse(&format_args!("it is no result of `varve bench` ({error})"));
        let mut text = String::new();
        File::open(path)
            .and_then(|file| file.take(LARGEST_FILE_BYTES).read_to_string(&mut text))
            .map_err(|error| refuse(&error))?;
        if text.len() as u64 == LARGEST_FILE_BYTES {
            return Err(refuse(&"it is too large to be a result of `varve bench`"));
        }
        let envelope: Envelope<serde_json::Value> =
            serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(foreign)?;
        if envelope.magic != MAGIC {
            return Err(refuse(&"it is no result of `varve bench`"));
        } else if envelope.version > FORMAT_VERSION {
            return Err(refuse(&format_args!(
                "a newer Varve wrote it: it has format version {}, and this release reads only up to {FORMAT_VERSION}",
                envelope.version
            )));
        }
        let results: Self = serde_json::from_value(envelope.contents).map_err(foreign)?;
        let is_long = |name: &str| name.len() > LONGEST_NAME_BYTES;
        if is_long(&results.label) || results.steps.iter().any(|step| is_long(&step.name)) {
            return Err(refuse(&format_args!("a name in it has more than {LONGEST_NAME_BYTES} bytes")));
        }
        match results.steps.iter().find(|step| step.seconds < SHORTEST_STEP_SECONDS) {
            Some(step) => Err(refuse(&format_args!("its step {} took no time", step.name))),
            None => Ok(results),
        }
    }
}
