//! The client's side of a login.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use aws_lc_rs::rsa::{OAEP_SHA1_MGF1SHA1, OaepPublicEncryptingKey, PublicEncryptingKey};
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use varve_types::{Collation, Error};

use super::{Client, ClientError, MAX_MESSAGE_BYTES, Result, TlsMode};
use crate::encoding::{Reader, put_counted, put_terminated};
use crate::handshake::{
    AUTH_SWITCH, CACHING_SHA2, FAST_PATH_PASSED, MORE_DATA, NATIVE, PROTOCOL_VERSION, SEND_PASSWORD,
    SEND_PUBLIC_KEY, masked,
};
use crate::reply::OK;
use crate::{Capabilities, Socket, errors};

const SCRAMBLE_BYTES: usize = 20;

#[derive(Default)]
pub struct ClientLogin<'a> {
    /// As its certificate names it.
    pub host: &'a str,
    pub user: &'a str,
    pub password: &'a [u8],
    pub database: Option<&'a str>,
    pub tls: TlsMode<'a>,
    /// Without TLS, the password may be sent under whatever RSA key the server shows.
    pub fetches_public_key: bool,
}

struct Greeting {
    connection_id: u32,
    capabilities: Capabilities,
    scramble: Vec<u8>,
}

impl Greeting {
    fn parse(payload: &[u8]) -> Result<Self> {
        let mut reader = Reader(payload);
        if reader.u8()? != PROTOCOL_VERSION {
            return Err(errors::bad_handshake().into());
        }
        let (_version, connection_id, start, _filler) =
            (reader.terminated(), reader.u32()?, reader.take(8)?, reader.u8()?);
        let (low, _collation_and_status, high, _reserved) =
            (reader.u16()?, reader.take(3)?, reader.u16()?, reader.take(11)?);
        let scramble = [start, reader.take(SCRAMBLE_BYTES - start.len())?].concat();
        Ok(Self {
            connection_id,
            capabilities: Capabilities(u32::from(high) << 16 | u32::from(low)),
            scramble,
        })
    }
}

impl Client {
    /// `timeout` bounds each wait for the server, now and later.
    pub fn log_in(socket: Arc<Socket>, login: &ClientLogin<'_>, timeout: Option<Duration>) -> Result<Client> {
        let (inbox, outbox) = Default::default();
        let mut client = Client { socket, inbox, outbox, connection_id: 0, timeout };
        let Greeting { connection_id, capabilities: offered, scramble } =
            Greeting::parse(&client.receive()?)?;
        client.connection_id = connection_id;

        let tls = login
            .tls
            .connection(login.host, offered.has(Capabilities::TLS))
            .map_err(ClientError::Unprotected)?;
        let capabilities =
            Capabilities::PLAIN.with(Capabilities::FOUND_ROWS, false).with(Capabilities::TLS, tls.is_some());
        let mut response = [capabilities.0, MAX_MESSAGE_BYTES as u32].map(u32::to_le_bytes).concat();
        response.push(Collation::DEFAULT.id() as u8);
        response.extend([0; 23]);
        if let Some(tls) = tls {
            client.answer(&response)?;
            client.socket.begin_tls(tls.into(), &mut client.inbox);
        }
        put_terminated(&mut response, login.user.as_bytes());
        put_counted(&mut response, &proof(CACHING_SHA2, login.password, &scramble)?);
        put_terminated(&mut response, login.database.unwrap_or_default().as_bytes());
        put_terminated(&mut response, CACHING_SHA2);
        // No connection attributes.
        response.push(0);
        client.answer(&response)?;
        client.authenticate(login, scramble, capabilities.has(Capabilities::TLS)).map(|()| client)
    }

    fn authenticate(&mut self, login: &ClientLogin<'_>, mut scramble: Vec<u8>, has_tls: bool) -> Result<()> {
        let password = [login.password, &[0]].concat();
        loop {
            match &self.receive()?[..] {
                [OK, ..] => return Ok(()),
                [AUTH_SWITCH, rest @ ..] => {
                    let mut reader = Reader(rest);
                    let plugin = reader.terminated();
                    scramble = reader.0.iter().copied().take(SCRAMBLE_BYTES).collect();
                    self.answer(&proof(plugin, login.password, &scramble)?)?;
                }
                [MORE_DATA, FAST_PATH_PASSED] => {}
                [MORE_DATA, SEND_PASSWORD] if has_tls => self.answer(&password)?,
                [MORE_DATA, SEND_PASSWORD] if login.fetches_public_key => {
                    self.answer(&[SEND_PUBLIC_KEY])?;
                    let secret = encrypted(&masked(&password, &scramble), &self.receive()?);
                    self.answer(&secret.ok_or_else(errors::bad_handshake)?)?;
                }
                [MORE_DATA, SEND_PASSWORD] => {
                    return Err(ClientError::Unprotected(errors::password_needs_protection()));
                }
                _ => return Err(errors::bad_handshake().into()),
            }
        }
    }
}

fn proof(plugin: &[u8], password: &[u8], scramble: &[u8]) -> Result<Vec<u8>> {
    let algorithm: &'static Algorithm = match plugin {
        _ if password.is_empty() => return Ok(Vec::new()),
        CACHING_SHA2 => &SHA256,
        NATIVE => &SHA1_FOR_LEGACY_USE_ONLY,
        _ => {
            return Err(Error::unsupported(format_args!(
                "the plugin {:.64}",
                String::from_utf8_lossy(plugin)
            ))
            .into());
        }
    };
    let hash = |parts: &[&[u8]]| digest(algorithm, &parts.concat()).as_ref().to_vec();
    let (once, twice) = (hash(&[password]), hash(&[&hash(&[password])]));
    Ok(masked(&once, &if plugin == NATIVE { hash(&[scramble, &twice]) } else { hash(&[&twice, scramble]) }))
}

fn encrypted(plain: &[u8], key_message: &[u8]) -> Option<Vec<u8>> {
    let der = SubjectPublicKeyInfoDer::from_pem_slice(key_message.strip_prefix(&[MORE_DATA])?).ok()?;
    let key = OaepPublicEncryptingKey::new(PublicEncryptingKey::from_der(&der).ok()?).ok()?;
    let mut secret = vec![0; key.ciphertext_size()];
    key.encrypt(&OAEP_SHA1_MGF1SHA1, plain, &mut secret, None).ok().map(|secret| secret.to_vec())
}
