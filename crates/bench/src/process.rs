//! What a server on this host has used, read from `/proc` for its process and all those under it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::host::{self, number, read};
use crate::results::Cost;

/// In `/proc/net/tcp`.
const LISTENING: &str = "0A";
/// The first version of cgroups writes a huge number for no limit.
const UNLIMITED_BYTES: u64 = 1 << 60;

pub(crate) struct ServerProcess {
    pub pid: u32,
    pub data: Option<PathBuf>,
}

/// Counts since the server started.
pub(crate) struct Usage {
    cpu_ticks: u64,
    /// By thread, since those that end take their counts with them.
    switches: HashMap<u32, u64>,
    storage_reads: Option<u64>,
    read_bytes: Option<u64>,
    written_bytes: Option<u64>,
}

fn numbered(folder: impl AsRef<Path>) -> impl Iterator<Item = u32> {
    let entries = folder.as_ref().read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The fields after the name, which may hold anything. The parent is the second.
fn stat(pid: u32) -> Option<Vec<u64>> {
    let text = read(format!("/proc/{pid}/stat"))?;
    Some(text.rsplit_once(')')?.1.split_whitespace().map(|field| field.parse().unwrap_or(0)).collect())
}

pub(crate) fn exists(pid: u32) -> bool {
    stat(pid).is_some()
}

/// The process that listens on a port of this host, if we may see it.
pub(crate) fn listener(port: u16) -> Option<u32> {
    let (tables, suffix) =
        (["tcp", "tcp6"].map(|name| read(format!("/proc/net/{name}"))), format!(":{port:04X}"));
    let sockets = tables.iter().flatten().flat_map(|table| table.lines()).filter_map(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let inode = fields.get(9).filter(|_| fields[1].ends_with(&suffix) && fields[3] == LISTENING)?;
        Some(PathBuf::from(format!("socket:[{inode}]")))
    });
    let sockets: Vec<_> = sockets.collect();
    numbered("/proc").find(|pid| {
        let mut links = numbered(format!("/proc/{pid}/fd"))
            .flat_map(|fd| std::fs::read_link(format!("/proc/{pid}/fd/{fd}")));
        links.any(|link| sockets.contains(&link))
    })
}

impl ServerProcess {
    /// Its name shows when the port belongs to a proxy or a tunnel, and its limit when the data may not have been cached.
    pub fn describe(&self, notes: &mut BTreeMap<String, String>) {
        if let Some(name) = read(format!("/proc/{}/comm", self.pid)) {
            notes.insert("Server's process".into(), name.trim_end().into());
        }
        if let Some(bytes) = self.memory_limit() {
            notes.insert("Server's memory limit".into(), format!("{} MB", bytes >> 20));
        }
    }

    /// That of its own cgroup, in either version.
    fn memory_limit(&self) -> Option<u64> {
        let groups = read(format!("/proc/{}/cgroup", self.pid))?;
        groups.lines().find_map(|line| {
            let path = match line.split_once(':')?.1.split_once(':')? {
                ("memory", group) => format!("/sys/fs/cgroup/memory{group}/memory.limit_in_bytes"),
                ("", group) => format!("/sys/fs/cgroup{group}/memory.max"),
                _ => return None,
            };
            read(path)?.trim().parse::<u64>().ok().filter(|&bytes| bytes < UNLIMITED_BYTES)
        })
    }

    fn family(&self) -> Vec<u32> {
        let parents: Vec<_> = numbered("/proc").filter_map(|pid| Some((pid, *stat(pid)?.get(1)?))).collect();
        let (mut family, mut at) = (vec![self.pid], 0);
        while let Some(&parent) = family.get(at) {
            family.extend(parents.iter().filter(|it| it.1 == u64::from(parent)).map(|it| it.0));
            at += 1;
        }
        family
    }

    /// Nothing if the server's own file cannot be read. A child may just have ended.
    fn sum(&self, family: &[u32], file: &str, name: &str) -> Option<u64> {
        let value = |pid: &u32| number(&read(format!("/proc/{pid}/{file}"))?, name);
        value(&self.pid).map(|_| family.iter().filter_map(value).sum())
    }

    /// A child's time and bytes pass to its parent when it ends.
    pub fn usage(&self) -> Usage {
        let family = self.family();
        let threads = family
            .iter()
            .flat_map(|pid| numbered(format!("/proc/{pid}/task")).map(move |thread| (pid, thread)));
        let switches = threads.filter_map(|(pid, thread)| {
            let status = read(format!("/proc/{pid}/task/{thread}/status"))?;
            Some((
                thread,
                number(&status, "voluntary_ctxt_switches")? + number(&status, "nonvoluntary_ctxt_switches")?,
            ))
        });
        Usage {
            cpu_ticks: family
                .iter()
                .filter_map(|&pid| Some(stat(pid)?.get(11..15)?.iter().sum::<u64>()))
                .sum(),
            switches: switches.collect(),
            storage_reads: self.data.as_deref().and_then(host::device_reads),
            read_bytes: self.sum(&family, "io", "read_bytes"),
            written_bytes: self.sum(&family, "io", "write_bytes"),
        }
    }

    pub fn cost_since(&self, before: &Usage) -> Cost {
        let (now, disk) = (self.usage(), self.data.as_deref().and_then(host::disk_bytes));
        let grown = |now: Option<u64>, before: Option<u64>| Some(now?.saturating_sub(before?));
        let switches = now
            .switches
            .iter()
            .map(|(thread, now)| now.saturating_sub(*before.switches.get(thread).unwrap_or(&0)));
        Cost {
            cpu_seconds: now.cpu_ticks.saturating_sub(before.cpu_ticks) as f64
                / rustix::param::clock_ticks_per_second() as f64,
            context_switches: switches.sum(),
            storage_reads: grown(now.storage_reads, before.storage_reads),
            read_bytes: grown(now.read_bytes, before.read_bytes),
            written_bytes: grown(now.written_bytes, before.written_bytes),
            // Memory that processes share is counted once.
            resident_bytes: self.sum(&self.family(), "smaps_rollup", "Pss").map(|kilobytes| kilobytes << 10),
            data_bytes: disk.map(|[data, _]| data),
            log_bytes: disk.map(|[_, log]| log),
        }
    }
}
