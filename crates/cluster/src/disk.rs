//! Watches whether a member's disk still takes writes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_replication::Levers;
use varve_store::Chore;

use crate::error::Result;

const PROBE_PERIOD: Duration = Duration::from_millis(500);
/// A busy disk is not a dead one, so this is long.
pub const HUNG_AFTER: Duration = Duration::from_secs(15);

#[derive(Default)]
struct Findings {
    probing_since: Option<Instant>,
    failure: Option<String>,
}

pub(crate) struct DiskWatch {
    findings: Arc<Mutex<Findings>>,
    prober: Chore,
}

impl DiskWatch {
    pub fn start(levers: &Arc<Levers>) -> Result<Self> {
        let watch = Self { findings: Arc::default(), prober: Chore::default() };
        let (levers, findings) = (Arc::clone(levers), Arc::clone(&watch.findings));
        watch.prober.start("probing the disk", PROBE_PERIOD, move || {
            findings.lock().probing_since = Some(Instant::now());
            let outcome = levers.probe();
            let failure =
                outcome.as_ref().err().map(|error| format!("its disk takes no writes: {}", error.message()));
            *findings.lock() = Findings { probing_since: None, failure };
            outcome
        })?;
        Ok(watch)
    }

    pub fn fault(&self) -> Option<String> {
        let findings = self.findings.lock();
        let is_hung = findings.probing_since.is_some_and(|since| since.elapsed() >= HUNG_AFTER);
        findings.failure.clone().or_else(|| is_hung.then(|| "its disk does not answer".into()))
    }

    pub fn stop(&self) {
        self.prober.stop();
    }
}
