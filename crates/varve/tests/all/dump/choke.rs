//! A proxy that stops all traffic at a chosen point, so that a test can strike there whatever the timing.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex};

use crate::harness::wait_until;

#[derive(Default)]
struct Flow {
    passed: usize,
    limit: usize,
    /// The limit is also reached once this has passed.
    last_words: Option<&'static str>,
    is_closed: bool,
}

pub struct Choke {
    pub address: SocketAddr,
    flow: Arc<(Mutex<Flow>, Condvar)>,
}

impl Choke {
    pub fn new(server: SocketAddr, limit: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let flow = Arc::new((Mutex::new(Flow { limit, ..Flow::default() }), Condvar::new()));
        let choke = Self { address: listener.local_addr().unwrap(), flow: Arc::clone(&flow) };
        std::thread::spawn(move || {
            for near in
                listener.incoming().map_while(Result::ok).take_while(|_| !flow.0.lock().unwrap().is_closed)
            {
                let Ok(far) = TcpStream::connect(server) else { continue };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (from, to, flow) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), Arc::clone(&flow));
                    std::thread::spawn(move || relay(from, to, &flow));
                }
            }
        });
        choke
    }

    /// The client must not use TLS.
    pub fn after(server: SocketAddr, words: &'static str) -> Self {
        let choke = Self::new(server, usize::MAX);
        choke.flow.0.lock().unwrap().last_words = Some(words);
        choke
    }

    pub fn passed(&self) -> usize {
        self.flow.0.lock().unwrap().passed
    }

    /// Starts the command, and returns once it has run into the limit.
    #[track_caller]
    pub fn stall(&self, mut command: Command) -> Child {
        let mut child = command.spawn().unwrap();
        wait_until("the command stalls", || {
            assert_eq!(child.try_wait().unwrap(), None, "the command ended early");
            let flow = self.flow.0.lock().unwrap();
            flow.passed >= flow.limit
        });
        child
    }

    pub fn open(&self) {
        self.flow.0.lock().unwrap().limit = usize::MAX;
        self.flow.1.notify_all();
    }
}

impl Drop for Choke {
    fn drop(&mut self) {
        self.flow.0.lock().unwrap().is_closed = true;
        self.open();
        // It wakes the listener, which may have gone already.
        let _woken = TcpStream::connect(self.address);
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, (flow, changed): &(Mutex<Flow>, Condvar)) {
    let mut buffer = [0; 1024];
    to.set_nodelay(true).unwrap();
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        let mut flow = changed.wait_while(flow.lock().unwrap(), |flow| flow.passed >= flow.limit).unwrap();
        flow.passed += count;
        if flow
            .last_words
            .take_if(|words| String::from_utf8_lossy(&buffer[..count]).contains(*words))
            .is_some()
        {
            flow.limit = flow.passed;
        }
        drop(flow);
        if to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    let _closed = to.shutdown(Shutdown::Both);
}
