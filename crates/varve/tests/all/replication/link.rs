//! A network that can fail: a port that lasts through a server's restarts, and passes bytes on to it.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Link {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    target: Option<SocketAddr>,
    streams: Vec<TcpStream>,
    /// The next reply that holds this is damaged there.
    to_damage: Option<&'static [u8]>,
    is_dropped: bool,
}

impl Link {
    pub fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { target: Some(target), ..State::default() }));
        let link = Self { address: listener.local_addr().unwrap(), state: Arc::clone(&state) };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut now = state.lock().unwrap();
                if now.is_dropped {
                    return;
                }
                let Some(Ok(server)) = now.target.map(TcpStream::connect) else { continue };
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to, state) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), state.clone());
                    std::thread::spawn(move || pump(from, to, &state));
                }
                now.streams.extend([client, server]);
            }
        });
        link
    }

    /// Nothing passes once this has returned.
    pub fn cut(&self) {
        self.refuse();
        self.state.lock().unwrap().streams.drain(..).for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }

    /// Takes no new connections. It must come before the target gives up its port, which another test may then take.
    pub fn refuse(&self) {
        self.state.lock().unwrap().target = None;
    }

    pub fn mend(&self, target: SocketAddr) {
        self.state.lock().unwrap().target = Some(target);
    }

    pub fn damage_once(&self, bytes: &'static [u8]) {
        self.state.lock().unwrap().to_damage = Some(bytes);
    }

    pub fn has_done_damage(&self) -> bool {
        self.state.lock().unwrap().to_damage.is_none()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.cut();
        self.state.lock().unwrap().is_dropped = true;
        _ = TcpStream::connect(self.address);
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, state: &Mutex<State>) {
    _ = to.set_nodelay(true);
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let bytes = &mut buffer[..length];
        state.lock().unwrap().to_damage.take_if(|wanted| {
            bytes.windows(wanted.len()).position(|it| it == *wanted).map(|at| bytes[at] ^= 1).is_some()
        });
        if to.write_all(bytes).is_err() {
            break;
        }
    }
    _ = to.shutdown(Shutdown::Both);
}
