//! A limit on a process's memory, page cache included.

use std::path::{Path, PathBuf};
use std::{fs, process};

use anyhow::{Context, Result, ensure};

/// A memory cgroup of our own, removed when dropped.
pub struct Cgroup(PathBuf);

impl Cgroup {
    /// By default it lies inside the cgroup that we run in, whose limits therefore still hold.
    pub fn new(parent: Option<&Path>, limit_bytes: usize) -> Result<Self> {
        let parent = parent.map_or_else(current, |parent| Ok(parent.into()))?;
        let path = parent.join(format!("varve-bench-{}", process::id()));
        fs::create_dir(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let cgroup = Self(path);
        let limit = limit_bytes.to_string();
        let is_limited = cgroup.set("memory.max", &limit)? || cgroup.set("memory.limit_in_bytes", &limit)?;
        ensure!(is_limited, "{} gives its children no memory controller", parent.display());
        cgroup.set("memory.swap.max", "0")?;
        cgroup.set("memory.swappiness", "0")?;
        Ok(cgroup)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether the kernel has ended a process for needing more than the limit.
    pub fn has_killed(&self) -> bool {
        let counts =
            ["memory.events", "memory.oom_control"].map(|name| fs::read_to_string(self.0.join(name)));
        let mut lines = counts.iter().flatten().flat_map(|text| text.lines());
        lines.any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"))
    }

    /// Gives false if this version of cgroups has no such setting.
    fn set(&self, name: &str, value: &str) -> Result<bool> {
        let file = self.0.join(name);
        let exists = file.exists();
        if exists {
            fs::write(&file, value).with_context(|| format!("cannot set {}", file.display()))?;
        }
        Ok(exists)
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir(&self.0) {
            eprintln!("cannot remove {}: {error}", self.0.display());
        }
    }
}

/// Moves this process into a cgroup.
pub fn enter(path: &Path) -> Result<()> {
    fs::write(path.join("cgroup.procs"), process::id().to_string())
        .with_context(|| format!("cannot enter {}", path.display()))
}

fn current() -> Result<PathBuf> {
    let memberships = fs::read_to_string("/proc/self/cgroup")?;
    let under = |root: &str, marker: &str| {
        memberships.lines().find_map(|line| Some(Path::new(root).join(line.split_once(marker)?.1)))
    };
    (under("/sys/fs/cgroup/memory", ":memory:/").or_else(|| under("/sys/fs/cgroup", "0::/")))
        .context("this process is in no memory cgroup")
}
