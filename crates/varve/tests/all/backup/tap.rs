//! A way to a server that passes only so many of its bytes, so that a copy can be caught at a chosen point.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::harness::wait_until;

pub struct Tap {
    pub address: SocketAddr,
    bytes_left: Arc<AtomicI64>,
}

impl Tap {
    pub fn to(server: SocketAddr, bytes: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tap =
            Self { address: listener.local_addr().unwrap(), bytes_left: AtomicI64::new(bytes as i64).into() };
        let bytes_left = Arc::clone(&tap.bytes_left);
        std::thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let Ok(server) = TcpStream::connect(server) else { continue };
                relay(&client, &server, AtomicI64::new(i64::MAX).into());
                relay(&server, &client, Arc::clone(&bytes_left));
            }
        });
        tap
    }

    pub fn await_stall(&self) {
        wait_until("the tap is shut", || self.bytes_left.load(SeqCst) <= 0);
    }

    pub fn open(&self) {
        self.bytes_left.store(i64::MAX, SeqCst);
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.open();
    }
}

fn relay(from: &TcpStream, to: &TcpStream, bytes_left: Arc<AtomicI64>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || -> io::Result<()> {
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            while bytes_left.load(SeqCst) <= 0 {
                std::thread::sleep(Duration::from_millis(2));
            }
            bytes_left.fetch_sub(count as i64, SeqCst);
            if to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Both).and(from.shutdown(Shutdown::Both))
    });
}
