//! A server in a process and a folder of its own, both of which go when it is dropped.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::running::READY;

pub struct ScratchServer {
    process: Child,
    pub port: u16,
    _folder: TempDir,
}

/// Nothing is dropped when this process is killed or its terminal closes, and the server must not outlive it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn end_with_this_thread(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};

    let ask = || set_parent_process_death_signal(Some(Signal::KILL)).map_err(std::io::Error::from);
    // SAFETY: between fork and exec, `ask` makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(ask) };
}

impl ScratchServer {
    /// `flags` are for `varve serve`. The calling thread must last as long as the server is wanted.
    pub fn start(flags: &[String]) -> Result<Self, Box<dyn Error>> {
        let folder = tempfile::Builder::new().prefix("varve-bench-").tempdir()?;
        let mut command = Command::new(std::env::current_exe()?);
        // Its port is read from its log, so `flags` may not change that.
        command.args(["serve", "--log-format", "text", "--log-level", "info", "--port", "0"]);
        command.arg("--data").arg(folder.path()).args(flags);
        #[cfg(target_os = "linux")]
        end_with_this_thread(&mut command);
        // In a group of its own, so that it is still there to be cleaned up after Ctrl-C.
        let mut process = command.stdin(Stdio::null()).stderr(Stdio::piped()).process_group(0).spawn()?;
        let mut lines = BufReader::new(process.stderr.take().expect("it is piped")).lines();
        let (mut server, mut said) = (Self { process, port: 0, _folder: folder }, String::new());
        while let Some(line) = lines.next().transpose()? {
            let address = line.split_once(READY).and_then(|(_, rest)| rest.split_whitespace().next());
            if let Some(port) = address.and_then(|address| address.rsplit(':').next()?.parse().ok()) {
                server.port = port;
                std::thread::Builder::new()
                    .spawn(move || lines.map_while(Result::ok).for_each(|line| eprintln!("{line}")))?;
                return Ok(server);
            }
            said = said + "\n" + &line;
        }
        Err(format!("the scratch server did not start:{said}").into())
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }
}

impl Drop for ScratchServer {
    fn drop(&mut self) {
        if let Err(error) = self.process.kill().and_then(|()| self.process.wait()) {
            eprintln!("varve: cannot stop the scratch server: {error}");
        }
    }
}
