//! Gives each job a process and a folder of its own, so that no engine inherits another's heap, threads or counters.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cgroup::{self, Cgroup};
use crate::engines::with_engine;
use crate::{amplification, compare, scale, soak};

const ANSWER: &str = "answer.json";

#[derive(Serialize, Deserialize)]
pub enum Job {
    Compare(compare::Job),
    Amplification(amplification::Job),
    Soak(soak::Job),
    Scale(scale::Job),
}

#[derive(Serialize, Deserialize)]
struct Order {
    job: Job,
    dir: PathBuf,
    cgroup: Option<PathBuf>,
}

pub struct Launcher {
    dir: PathBuf,
    is_interrupted: Arc<AtomicBool>,
}

impl Launcher {
    pub fn new(dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let is_interrupted = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
        }
        Ok(Self { dir: dir.into(), is_interrupted })
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }

    pub fn run<T: DeserializeOwned>(&self, title: &str, job: Job, cgroup: Option<&Cgroup>) -> Result<T> {
        eprintln!("{title}");
        // What the last job left to write or free must not fall on this one.
        rustix::fs::syncfs(fs::File::open(&self.dir)?)?;
        let dir = tempfile::tempdir_in(&self.dir)?;
        let order = Order { job, dir: dir.path().into(), cgroup: cgroup.map(|cgroup| cgroup.path().into()) };
        let mut child =
            Command::new(env::current_exe()?).args(["worker", &serde_json::to_string(&order)?]).spawn()?;
        let status = loop {
            if self.is_interrupted() {
                child.kill()?;
                child.wait()?;
                bail!("interrupted");
            }
            match child.try_wait()? {
                Some(status) => break status,
                None => thread::sleep(Duration::from_millis(100)),
            }
        };
        ensure!(!cgroup.is_some_and(Cgroup::has_killed), "{title} needed more memory than the limit");
        ensure!(status.success(), "{title} failed with {status}");
        Ok(serde_json::from_slice(&fs::read(dir.path().join(ANSWER))?)?)
    }
}

/// The other end of [`Launcher::run`].
pub fn serve(order: &str) -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let Order { job, dir, cgroup } = serde_json::from_str(order)?;
    if let Some(cgroup) = cgroup {
        cgroup::enter(&cgroup)?;
    }
    let answer = match job {
        Job::Compare(job) => serde_json::to_vec(&with_engine!(job.engine, E => job.run::<E>(&dir)?)),
        Job::Amplification(job) => serde_json::to_vec(&with_engine!(job.engine, E => job.run::<E>(&dir)?)),
        Job::Soak(job) => serde_json::to_vec(&with_engine!(job.engine, E => job.run::<E>(&dir)?)),
        Job::Scale(job) => serde_json::to_vec(&job.run(&dir)?),
    };
    Ok(fs::write(dir.join(ANSWER), answer?)?)
}
