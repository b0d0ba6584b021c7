//! The floor under a point query: what a round trip on loopback costs a server that does nothing else.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

const CLIENTS: usize = 8;
const TIME: Duration = Duration::from_secs(5);
/// About the size of a point query's answer.
const MESSAGE_BYTES: usize = 200;

/// Gives the number of round trips.
fn ask(server: SocketAddr) -> io::Result<u64> {
    let (mut socket, mut message) = (TcpStream::connect(server)?, [0; MESSAGE_BYTES]);
    socket.set_nodelay(true)?;
    let (start, mut trips) = (Instant::now(), 0);
    while start.elapsed() < TIME {
        socket.write_all(&message)?;
        socket.read_exact(&mut message)?;
        trips += 1;
    }
    Ok(trips)
}

/// Gives the nanoseconds of CPU that it took.
fn echo(mut socket: TcpStream) -> io::Result<u64> {
    let mut message = [0; MESSAGE_BYTES];
    socket.set_nodelay(true)?;
    while let len @ 1.. = socket.read(&mut message)? {
        socket.write_all(&message[..len])?;
    }
    let counts = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    counts.split(' ').next().unwrap_or_default().parse().map_err(io::Error::other)
}

fn sum(threads: Vec<thread::JoinHandle<io::Result<u64>>>) -> io::Result<u64> {
    threads.into_iter().map(|thread| thread.join().expect("no thread panics")).sum()
}

fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (address, mut clients, mut servers) = (listener.local_addr()?, Vec::new(), Vec::new());
    for _ in 0..CLIENTS {
        clients.push(thread::spawn(move || ask(address)));
        let (socket, _) = listener.accept()?;
        servers.push(thread::spawn(move || echo(socket)));
    }
    let (trips, nanos) = (sum(clients)? as f64, sum(servers)? as f64);
    let (rate, micros) = (trips / TIME.as_secs_f64(), nanos / 1000.0 / trips);
    println!("{rate:.0} round trips a second, {micros:.1} µs of server CPU each");
    Ok(())
}
