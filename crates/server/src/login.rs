//! Takes a login's messages to its verdict, for a new connection or for COM_CHANGE_USER.

use std::path::PathBuf;
use std::sync::Arc;

use varve_replication::Source;
use varve_sql::{Instance, Login, Session, Tls};
use varve_types::Result;
use varve_wire::{Capabilities, Handshake, Host, Keys, Outbox, Progress, Socket};

use crate::backlog::BacklogSpace;
use crate::commands::{summary, write_ok};
use crate::copying::Images;

/// Room for the 64 KB of connection attributes that MySQL allows, and the rest.
pub(crate) const MAX_LOGIN_BYTES: usize = 68 << 10;

/// What all connections share.
pub(crate) struct Site {
    pub instance: Arc<Instance>,
    pub source: Arc<Source>,
    pub keys: Keys,
    pub images: Images,
    /// Where the rows of cursors wait.
    pub spill_folder: PathBuf,
    pub backlogs: Arc<BacklogSpace>,
}

impl Site {
    pub fn as_host<T>(&self, session: &Session, socket: &Socket, work: impl FnOnce(&Host<'_>) -> T) -> T {
        let is_secure = session.is_on_unix_socket() || socket.cipher().is_some();
        work(&Host { keys: &self.keys, is_secure, method_of: &|user| session.login_method(user) })
    }

    /// If that finishes the login, the session is the user's and `out` has the OK.
    pub fn advance_login(
        &self,
        handshake: &mut Handshake,
        payload: &[u8],
        session: &mut Session,
        (socket, out): (&Socket, &mut Outbox),
    ) -> Result<Progress> {
        let progress = self.as_host(session, socket, |host| handshake.advance(payload, host, out))?;
        if let Progress::Finished(proof) = &progress {
            let credentials = &handshake.credentials;
            session.login(Login {
                user: &credentials.user,
                proof,
                tls: socket.cipher().map(|cipher| Tls { version: cipher.version, cipher: cipher.suite }),
                database: credentials.database.as_deref(),
                collation_id: credentials.collation_id,
                found_rows: credentials.capabilities.has(Capabilities::FOUND_ROWS),
                ignores_space: credentials.capabilities.has(Capabilities::IGNORE_SPACE),
                is_interactive: credentials.capabilities.has(Capabilities::INTERACTIVE),
            })?;
            Handshake::confirm(proof, out);
            write_ok(out, &summary(session), session, credentials.capabilities);
        }
        Ok(progress)
    }
}
