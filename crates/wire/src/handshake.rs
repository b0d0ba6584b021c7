//! The server's side of a login, up to the verdict.

use std::io;

use rustix::rand::{GetRandomFlags, getrandom};
use varve_types::{Collation, Result};

use crate::encoding::{Reader, put_terminated};
use crate::{Capabilities, Outbox, ServerStatus, errors};

pub(crate) const PROTOCOL_VERSION: u8 = 10;
pub(crate) const AUTH_SWITCH: u8 = 0xFE;
pub(crate) const CACHING_SHA2: &[u8] = b"caching_sha2_password";
const NATIVE: &[u8] = b"mysql_native_password";

/// Who a client says it is, and what it asks for.
#[derive(Debug, PartialEq, Eq)]
pub struct Credentials {
    pub user: String,
    pub has_password: bool,
    pub database: Option<String>,
    pub collation_id: u16,
    pub capabilities: Capabilities,
}

pub struct Handshake {
    scramble: [u8; 20],
    /// Set while the client owes an answer by another authentication method.
    switched: Option<Credentials>,
}

impl Handshake {
    /// Writes the greeting.
    pub fn begin(out: &mut Outbox, version: &str, id: u32, status: ServerStatus) -> io::Result<Handshake> {
        let mut scramble = [0; 20];
        // The kernel always fills a request this small.
        getrandom(&mut scramble, GetRandomFlags::empty())?;
        // Some clients read the scramble as text.
        let scramble = scramble.map(|byte| b'!' + byte % 94);
        let capabilities = Capabilities::SUPPORTED.0.to_le_bytes();
        out.message(|out| {
            out.push(PROTOCOL_VERSION);
            put_terminated(out, version.as_bytes());
            out.extend_from_slice(&id.to_le_bytes());
            put_terminated(out, &scramble[..8]);
            out.extend_from_slice(&capabilities[..2]);
            out.push(Collation::DEFAULT.id() as u8);
            out.extend_from_slice(&status.0.to_le_bytes());
            out.extend_from_slice(&capabilities[2..]);
            out.push(scramble.len() as u8 + 1);
            out.extend_from_slice(&[0; 10]);
            put_terminated(out, &scramble[8..]);
            put_terminated(out, CACHING_SHA2);
        });
        Ok(Handshake { scramble, switched: None })
    }

    /// Takes the client's next message. Without credentials yet, `out` has a further question.
    pub fn advance(&mut self, payload: &[u8], out: &mut Outbox) -> Result<Option<Credentials>> {
        if let Some(credentials) = self.switched.take() {
            return Ok(Some(Credentials { has_password: is_password(payload), ..credentials }));
        }
        let (credentials, method) = parse_response(payload).map_err(|_| errors::bad_handshake())?;
        // A client that prefers another method sends an empty proof, even if it has a password.
        if method.is_empty() || method == CACHING_SHA2 {
            return Ok(Some(credentials));
        }
        out.message(|out| {
            out.push(AUTH_SWITCH);
            put_terminated(out, if method == NATIVE { NATIVE } else { CACHING_SHA2 });
            put_terminated(out, &self.scramble);
        });
        self.switched = Some(credentials);
        Ok(None)
    }
}

fn is_password(proof: &[u8]) -> bool {
    !matches!(proof, [] | [0])
}

/// The credentials, and the authentication method that the client named.
fn parse_response(payload: &[u8]) -> Result<(Credentials, &[u8])> {
    let mut reader = Reader(payload);
    let capabilities = Capabilities(reader.u32()? & Capabilities::SUPPORTED.0);
    let _max_packet_bytes = reader.u32()?;
    let collation_id = reader.u8()?.into();
    reader.take(23)?;
    // A request for TLS, which was not offered, ends here.
    if !capabilities.has(Capabilities::PROTOCOL_41) || reader.0.is_empty() {
        return Err(errors::bad_handshake());
    }
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let user = text(reader.terminated());
    let proof = if capabilities.has(Capabilities::LONG_AUTH_RESPONSE) {
        reader.counted()?
    } else if capabilities.has(Capabilities::SECURE_CONNECTION) {
        let length = reader.u8()?;
        reader.take(length.into())?
    } else {
        reader.terminated()
    };
    let mut optional = |flag| if capabilities.has(flag) { reader.terminated() } else { &[] };
    let database = Some(text(optional(Capabilities::CONNECT_WITH_DB))).filter(|name| !name.is_empty());
    let method = optional(Capabilities::PLUGIN_AUTH);
    Ok((Credentials { user, has_password: is_password(proof), database, collation_id, capabilities }, method))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn response(rest: &[u8]) -> Vec<u8> {
        [&Capabilities::SUPPORTED.0.to_le_bytes()[..], &[0, 0, 0, 1, 45], &[0; 23], rest].concat()
    }

    fn begin() -> (Handshake, Outbox) {
        let mut out = Outbox::default();
        let handshake = Handshake::begin(&mut out, "8.4.0", 7, ServerStatus::AUTOCOMMIT).unwrap();
        out.clear();
        (handshake, out)
    }

    #[test]
    fn the_default_method_needs_one_message() {
        for (proof, has_password) in [(&b"\0"[..], false), (b"\x01\0", false), (b"\x02ab", true)] {
            let (mut handshake, mut out) = begin();
            let payload = response(&[b"root\0", proof, b"shop\0caching_sha2_password\0"].concat());
            let expected = Credentials {
                user: "root".into(),
                has_password,
                database: Some("shop".into()),
                collation_id: 45,
                capabilities: Capabilities::SUPPORTED,
            };
            assert_eq!(handshake.advance(&payload, &mut out), Ok(Some(expected)));
        }
    }

    #[test]
    fn another_method_is_asked_for_its_proof() {
        let (mut handshake, mut out) = begin();
        assert_eq!(handshake.advance(&response(b"root\0\0\0mysql_native_password\0"), &mut out), Ok(None));
        assert!(out.bytes()[4..].starts_with(b"\xFEmysql_native_password\0"));
        let credentials = handshake.advance(&[9; 20], &mut out).unwrap().unwrap();
        assert_eq!((credentials.has_password, credentials.database), (true, None));
    }

    #[test]
    fn a_response_cut_short_is_a_bad_handshake() {
        let payload = response(b"root\0\x02ab");
        for length in 0..payload.len() {
            let (mut handshake, mut out) = begin();
            assert_eq!(handshake.advance(&payload[..length], &mut out).unwrap_err().code(), 1043);
        }
    }
}
