//! What a client sends, from its login on. The first byte chooses how it must prove itself, and the size of a read.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;

use bumpalo::Bump;
use varve_types::Result;
use varve_types::login::Method;
use varve_wire::{
    Bindings, Command, Handshake, Host, Inbox, Keys, Outbox, Progress, Received, ServerStatus, Socket,
};

const MAX_MESSAGE_BYTES: usize = 2000;

static KEYS: LazyLock<Keys> = LazyLock::new(|| {
    let folder = tempfile::tempdir().expect("a temporary folder");
    Keys::open(folder.path(), None).expect("fresh keys")
});

struct Server {
    handshake: Handshake,
    is_logged_in: bool,
    bindings: Bindings,
    outbox: Outbox,
    commands: usize,
}

pub fn run(input: &[u8]) -> bool {
    let Some((&choice, stream)) = input.split_first() else { return false };
    let method =
        [None, Some(Method::Native), Some(Method::Sha2), Some(Method::Sha2InFull)][usize::from(choice & 3)];
    let host = Host { keys: &KEYS, is_secure: choice & 4 == 0, method_of: &|_| method };
    let (mut client, ours) = UnixStream::pair().expect("a pair of sockets");
    let (socket, mut inbox, mut outbox) = (Socket::unix(ours), Inbox::default(), Outbox::default());
    let handshake = Handshake::begin(&mut outbox, "8.4.0", 1, ServerStatus::AUTOCOMMIT).expect("a scramble");
    let mut server =
        Server { handshake, is_logged_in: false, bindings: Bindings::new(1), outbox, commands: 0 };
    for piece in stream.chunks(32 << (choice >> 5)) {
        client.write_all(piece).expect("the socket has room");
        loop {
            let Ok(received) = inbox.receive(&socket) else { return false };
            if server.take_messages(&mut inbox, &socket, &host).is_err() {
                return false;
            } else if received != Received::Part {
                break;
            }
        }
    }
    server.commands > 0
}

impl Server {
    fn take_messages(&mut self, inbox: &mut Inbox, socket: &Socket, host: &Host<'_>) -> Result<()> {
        while let Some(message) =
            inbox.next(if self.is_logged_in { 0 } else { self.outbox.sequence }, MAX_MESSAGE_BYTES)
        {
            self.outbox.sequence = message.next_sequence;
            let payload = message.payload?;
            assert!(payload.len() <= MAX_MESSAGE_BYTES);
            if self.is_logged_in {
                self.commands += usize::from(self.command(payload, host).is_ok());
            } else if let Progress::Finished(_) = self.handshake.advance(payload, host, &mut self.outbox)? {
                self.is_logged_in = true;
                self.handshake
                    .credentials
                    .compression
                    .into_iter()
                    .for_each(|it| socket.start_compression(it, inbox));
            }
        }
        Ok(())
    }

    fn command(&mut self, payload: &[u8], host: &Host<'_>) -> Result<()> {
        match Command::parse(payload)? {
            Command::Prepare(sql) => self.bindings = Bindings::new(sql.len() as u16),
            Command::LongData { param, data, .. } => {
                assert!(self.bindings.append(param, data) <= data.len());
            }
            Command::Execute { arguments, .. } => {
                let decoded = self.bindings.decode(arguments, &Bump::new(), |value, _| drop(value.to_text()));
                self.bindings.reset();
                decoded?;
            }
            Command::ChangeUser(body) => {
                let capabilities = self.handshake.credentials.capabilities;
                self.handshake = Handshake::change_user(body, capabilities, host, &mut self.outbox)?;
                self.is_logged_in = false;
            }
            _ => {}
        }
        Ok(())
    }
}
