//! What the kernel says that a process has used, so that every engine is measured the same way.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

fn field(file: &str, name: &str) -> Result<u64> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    Ok(value.with_context(|| format!("{file} has no {name}"))?.parse()?)
}

pub fn written_bytes() -> Result<u64> {
    field("/proc/self/io", "wchar:")
}

pub fn written_bytes_of_thread() -> Result<u64> {
    field("/proc/thread-self/io", "wchar:")
}

pub fn resident_bytes() -> Result<u64> {
    Ok(field("/proc/self/status", "VmRSS:")? << 10)
}

pub fn peak_resident_bytes() -> Result<u64> {
    Ok(field("/proc/self/status", "VmHWM:")? << 10)
}

/// The reads that the device under `dir` has served to anyone, unless that is no plain block device.
fn device_reads(dir: &Path) -> Result<Option<u64>> {
    let device = fs::metadata(dir)?.dev();
    let id = [rustix::fs::major(device), rustix::fs::minor(device)].map(|number| number.to_string());
    Ok(fs::read_to_string("/proc/diskstats")?.lines().find_map(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        fields.get(3).filter(|_| fields[..2] == id)?.parse().ok()
    }))
}

fn cpu_time() -> Duration {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The length of the files under `dir`, logs aside. Files may come and go meanwhile.
pub fn stored_bytes(dir: &Path) -> io::Result<u64> {
    let mut total = 0;
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        total += match fs::metadata(&path) {
            Ok(found) if found.is_dir() => stored_bytes(&path)?,
            Ok(found) if path.extension().is_none_or(|extension| extension != "log") => found.len(),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => 0,
        };
    }
    Ok(total)
}

/// What some operations cost the whole process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub operations: u64,
    pub time: Duration,
    pub cpu_time: Duration,
    pub storage_read_bytes: u64,
    pub storage_reads: Option<u64>,
}

impl Cost {
    /// `work` says how many operations it did.
    pub fn of(dir: &Path, work: impl FnOnce() -> Result<u64>) -> Result<Self> {
        let read_bytes = || field("/proc/self/io", "read_bytes:");
        let (bytes_before, reads_before) = (read_bytes()?, device_reads(dir)?);
        let (cpu_before, start) = (cpu_time(), Instant::now());
        Ok(Self {
            operations: work()?,
            time: start.elapsed(),
            cpu_time: cpu_time() - cpu_before,
            storage_read_bytes: read_bytes()? - bytes_before,
            storage_reads: device_reads(dir)?.zip(reads_before).map(|(after, before)| after - before),
        })
    }

    pub fn rate(&self) -> f64 {
        self.operations as f64 / self.time.as_secs_f64()
    }

    pub fn for_each(&self, total: f64) -> f64 {
        total / self.operations as f64
    }
}
