//! What commands ask of the operating system for their own process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::fs::Mode;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, umask};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{SigId, flag};

/// They hold users' data, and a replica's password for its source.
pub fn keep_files_private() {
    umask(umask(Mode::RWXO) | Mode::RWXO);
}

/// The first SIGTERM or SIGINT sets the flag. A second ends the process at once, which is as safe as a crash.
pub fn catch_signals(is_stopping: &Arc<AtomicBool>) -> io::Result<Vec<SigId>> {
    // With a handler, passing the limit on file size fails the write and not the process.
    let mut handlers = vec![flag::register(SIGXFSZ, Arc::default())?];
    for signal in [SIGINT, SIGTERM] {
        handlers.push(flag::register_conditional_default(signal, Arc::clone(is_stopping))?);
        handlers.push(flag::register(signal, Arc::clone(is_stopping))?);
    }
    Ok(handlers)
}

/// Every connection and every table file takes a descriptor. Gives the limit, if there is one.
pub fn raise_file_limit() -> Option<u64> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current != maximum
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })
    {
        tracing::warn!(
            "cannot raise the limit on open files: {error}; raise it with ulimit -n before the start"
        );
        return current;
    }
    maximum
}
