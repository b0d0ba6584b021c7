//! What a result should say of the machine, and of the disk under a server's data.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The value in a line such as `MemTotal:  1024 kB`.
pub(crate) fn field<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim() == name)
        .map(|it| it.1.trim())
}

pub(crate) fn number(text: &str, name: &str) -> Option<u64> {
    field(text, name)?.split(' ').next()?.parse().ok()
}

/// Nothing, if the kernel does not offer the file or let us read it.
pub(crate) fn read(path: impl AsRef<Path>) -> Option<String> {
    std::fs::read_to_string(path).ok()
}

/// Of the host that the clients run on.
pub(crate) fn describe(notes: &mut BTreeMap<String, String>) {
    let (cpus, system) = (read("/proc/cpuinfo").unwrap_or_default(), rustix::system::uname());
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get());
    let model = field(&cpus, "model name").map_or_else(|| system.machine().to_string_lossy(), Into::into);
    notes.insert("Processor".into(), format!("{model}, {cores} cores"));
    notes.insert("Kernel".into(), system.release().to_string_lossy().into_owned());
    let kilobytes = read("/proc/meminfo").and_then(|text| number(&text, "MemTotal"));
    notes.extend(kilobytes.map(|it| ("Memory".into(), format!("{:.1} GB", it as f64 / f64::from(1 << 20)))));
}

/// Its type and mount options.
pub(crate) fn file_system(folder: &Path) -> Option<String> {
    let (folder, mounts) = (folder.canonicalize().ok()?, read("/proc/self/mounts")?);
    let mounts = mounts.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [_, point, kind, options, ..] if folder.starts_with(point) => {
            Some((point.len(), format!("{kind} ({options})")))
        }
        _ => None,
    });
    mounts.max_by_key(|(depth, _)| *depth).map(|(_, description)| description)
}

/// How many reads the device under `folder` has completed.
pub(crate) fn device_reads(folder: &Path) -> Option<u64> {
    let device = folder.metadata().ok()?.dev();
    let path = format!("/sys/dev/block/{}:{}/stat", rustix::fs::major(device), rustix::fs::minor(device));
    read(path)?.split_whitespace().next()?.parse().ok()
}

/// The space that a data folder takes, apart from its logs and in them.
pub(crate) fn disk_bytes(folder: &Path) -> Option<[u64; 2]> {
    let is_log = |name: &str| {
        ["log", "pg_wal", "#innodb_redo"].contains(&name)
            || name.ends_with(".log")
            || name.contains("-bin.")
            || ["binlog.", "ib_logfile", "aria_log"].iter().any(|start| name.starts_with(start))
    };
    let mut totals = [0; 2];
    for entry in folder.read_dir().ok()?.flatten() {
        // A file may go at any moment.
        let Ok(metadata) = entry.metadata() else { continue };
        let inner =
            if metadata.is_dir() { disk_bytes(&entry.path()) } else { Some([metadata.blocks() * 512, 0]) };
        let [data, log] = inner.unwrap_or_default();
        totals[usize::from(is_log(&entry.file_name().to_string_lossy()))] += data;
        totals[1] += log;
    }
    Some(totals)
}
