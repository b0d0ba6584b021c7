//! A server and an account, for commands that open several connections.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Client, ClientError, ClientLogin, Result, TlsMode};
use crate::Socket;

const ACCESS_DENIED: u16 = 1045;

#[derive(Clone, Default)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    /// TLS is used if the server offers it.
    pub prefers_tls: bool,
    pub requires_tls: bool,
    /// A PEM file. If it is given, the server's certificate must come from one of its authorities.
    pub authorities: Option<PathBuf>,
    /// The certificate must also name the host.
    pub verifies_host: bool,
    /// Without TLS, the password may be sent under whatever RSA key the server shows.
    pub fetches_public_key: bool,
    /// If it is given, the server's certificate must have this fingerprint.
    pub pin: Option<String>,
    /// How long a connection, and then each answer, may take.
    pub timeout: Option<Duration>,
    /// What to tell the user if the server denies access.
    pub denial_advice: Option<&'static str>,
}

impl Endpoint {
    pub fn connect(&self) -> Result<Client> {
        let Self { host, port, user, password, .. } = self;
        let unreachable = |error: io::Error| {
            let advice = "check that the server is running, and that this is its host and its port for SQL";
            io::Error::new(error.kind(), format!("cannot reach {host}:{port}: {error}; {advice}"))
        };
        let socket = Socket::connect(host, *port, self.timeout).map_err(unreachable)?;
        let tls = match &self.authorities {
            _ if let Some(pin) = &self.pin => TlsMode::Pinned(pin),
            Some(authorities) => TlsMode::Verified { authorities, checks_host: self.verifies_host },
            None if self.requires_tls => TlsMode::Required,
            None if self.prefers_tls => TlsMode::Preferred,
            None => TlsMode::Disabled,
        };
        let (password, fetches_public_key) = (password.as_bytes(), self.fetches_public_key);
        let login = ClientLogin { host, user, password, database: None, tls, fetches_public_key };
        Client::log_in(socket.into(), &login, self.timeout).map_err(|error| {
            match (error, self.denial_advice) {
                (ClientError::Server { code: code @ ACCESS_DENIED, sql_state, message }, Some(advice)) => {
                    ClientError::Server { code, sql_state, message: format!("{message}; {advice}") }
                }
                (ClientError::Io(error), _) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    unreachable(error).into()
                }
                (error, _) => error,
            }
        })
    }
}
