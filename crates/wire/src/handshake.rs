//! The server's side of a login, up to the verdict.

use std::io;

use rustix::rand::{GetRandomFlags, getrandom};
use varve_types::login::{Method, Proof, Scramble};
use varve_types::{Collation, Result};

use crate::encoding::{Reader, put_terminated};
use crate::{Capabilities, Compression, Keys, Outbox, ServerStatus, errors};

pub(crate) const PROTOCOL_VERSION: u8 = 10;
pub(crate) const AUTH_SWITCH: u8 = 0xFE;
pub(crate) const CACHING_SHA2: &[u8] = b"caching_sha2_password";
pub(crate) const NATIVE: &[u8] = b"mysql_native_password";

// The messages of `caching_sha2_password`.
pub(crate) const MORE_DATA: u8 = 1;
pub(crate) const SEND_PUBLIC_KEY: u8 = 2;
pub(crate) const FAST_PATH_PASSED: u8 = 3;
pub(crate) const SEND_PASSWORD: u8 = 4;

/// Who a client says it is, and what it asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credentials {
    pub user: String,
    pub database: Option<String>,
    pub collation_id: u16,
    pub capabilities: Capabilities,
    pub compression: Option<Compression>,
}

/// What a login needs of the server.
pub struct Host<'a> {
    pub keys: &'a Keys,
    /// Nobody can listen in, so a password may be sent as it is.
    pub is_secure: bool,
    /// How a user is to prove who it is, unless it has no password.
    pub method_of: &'a dyn Fn(&str) -> Option<Method>,
}

impl Host<'_> {
    /// For a user that has no password, the client's own choice.
    fn method_for(&self, user: &str, plugin: &[u8]) -> Method {
        (self.method_of)(user).unwrap_or(if plugin == NATIVE { Method::Native } else { Method::Sha2 })
    }
}

pub enum Progress {
    /// The client owes another message.
    Waiting,
    /// It will send that under TLS.
    WantsTls,
    Finished(Proof),
}

#[derive(Clone, Copy)]
enum Expected {
    Response { may_start_tls: bool },
    Scrambled(Method),
    Password,
}

pub struct Handshake {
    scramble: Scramble,
    expected: Expected,
    pub credentials: Credentials,
}

fn new_scramble() -> io::Result<Scramble> {
    let mut scramble = [0; 20];
    // The kernel always fills a request this small.
    getrandom(&mut scramble, GetRandomFlags::empty())?;
    // Some clients read the scramble as text.
    Ok(scramble.map(|byte| b'!' + byte % 94))
}

pub(crate) fn masked(bytes: &[u8], mask: &[u8]) -> Vec<u8> {
    bytes.iter().zip(mask.iter().cycle()).map(|(a, b)| a ^ b).collect()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Handshake {
    /// Writes the greeting.
    pub fn begin(out: &mut Outbox, version: &str, id: u32, status: ServerStatus) -> io::Result<Handshake> {
        let (scramble, capabilities) = (new_scramble()?, Capabilities::SUPPORTED.0.to_le_bytes());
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
        let expected = Expected::Response { may_start_tls: true };
        Ok(Handshake { scramble, expected, credentials: Credentials::default() })
    }

    /// Answers COM_CHANGE_USER by asking for a proof. The one in the command is for an old scramble, and is ignored.
    pub fn change_user(
        body: &[u8],
        capabilities: Capabilities,
        host: &Host<'_>,
        out: &mut Outbox,
    ) -> Result<Handshake> {
        if !capabilities.has(Capabilities::PLUGIN_AUTH) {
            return Err(varve_types::Error::unsupported("COM_CHANGE_USER without authentication plugins"));
        }
        let mut reader = Reader(body);
        let (user, proof_bytes) = (text(reader.terminated()), reader.u8()?);
        reader.take(proof_bytes.into())?;
        let database = Some(text(reader.terminated())).filter(|name| !name.is_empty());
        let (collation_id, plugin) = (reader.u16()?, reader.terminated());
        let method = host.method_for(&user, plugin);
        let handshake = Handshake {
            scramble: new_scramble().map_err(|_| errors::bad_handshake())?,
            expected: Expected::Scrambled(method),
            credentials: Credentials { user, database, collation_id, capabilities, compression: None },
        };
        handshake.ask_for(method, out);
        Ok(handshake)
    }

    /// Takes the client's next message. `out` gets any further question.
    pub fn advance(&mut self, payload: &[u8], host: &Host<'_>, out: &mut Outbox) -> Result<Progress> {
        match self.expected {
            Expected::Response { may_start_tls } => {
                self.take_response(payload, may_start_tls, host, out).map_err(|_| errors::bad_handshake())
            }
            Expected::Scrambled(method) => Ok(self.take_scrambled(method, payload, out)),
            Expected::Password if payload == [SEND_PUBLIC_KEY] => {
                out.message(|out| out.extend([MORE_DATA].iter().chain(host.keys.rsa_public_pem.as_bytes())));
                Ok(Progress::Waiting)
            }
            Expected::Password if host.is_secure => Ok(self.finish(Method::Sha2InFull, payload)),
            Expected::Password => {
                // What cannot be decrypted is refused as any wrong password is.
                let decrypted = host.keys.decrypt(payload).unwrap_or_default();
                Ok(self.finish(Method::Sha2InFull, &masked(&decrypted, &self.scramble)))
            }
        }
    }

    /// Writes what comes before the OK, once `proof` has been accepted.
    pub fn confirm(proof: &Proof, out: &mut Outbox) {
        if proof.method == Method::Sha2 && !proof.bytes.is_empty() {
            out.message(|out| out.extend([MORE_DATA, FAST_PATH_PASSED]));
        }
    }

    fn take_response(
        &mut self,
        payload: &[u8],
        may_start_tls: bool,
        host: &Host<'_>,
        out: &mut Outbox,
    ) -> Result<Progress> {
        let mut reader = Reader(payload);
        let capabilities = Capabilities(reader.u32()? & Capabilities::SUPPORTED.0);
        let (_max_packet_bytes, collation_id, _filler) =
            (reader.u32()?, reader.u8()?.into(), reader.take(23)?);
        let wants_tls = may_start_tls && capabilities.has(Capabilities::TLS);
        if !capabilities.has(Capabilities::PROTOCOL_41) || reader.0.is_empty() != wants_tls {
            return Err(errors::bad_handshake());
        } else if wants_tls {
            self.expected = Expected::Response { may_start_tls: false };
            return Ok(Progress::WantsTls);
        }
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
        let plugin = optional(Capabilities::PLUGIN_AUTH);
        let compression = if capabilities.has(Capabilities::ZLIB) {
            Some(Compression::Zlib)
        } else if capabilities.has(Capabilities::ZSTD) {
            capabilities.has(Capabilities::CONNECT_ATTRS).then(|| reader.counted()).transpose()?;
            Some(Compression::Zstd { level: reader.u8()? })
        } else {
            None
        };
        let method = host.method_for(&user, plugin);
        self.credentials = Credentials { user, database, collation_id, capabilities, compression };
        Ok(match plugin {
            // Such a client knows one method, and cannot be asked again.
            [] => self.take_scrambled(Method::Native, proof, out),
            CACHING_SHA2 if method != Method::Native => self.take_scrambled(method, proof, out),
            // A client that prefers another method than the greeting's may have sent an empty proof.
            _ => {
                self.ask_for(method, out);
                self.expected = Expected::Scrambled(method);
                Progress::Waiting
            }
        })
    }

    fn ask_for(&self, method: Method, out: &mut Outbox) {
        out.message(|out| {
            out.push(AUTH_SWITCH);
            put_terminated(out, if method == Method::Native { NATIVE } else { CACHING_SHA2 });
            put_terminated(out, &self.scramble);
        });
    }

    fn take_scrambled(&mut self, method: Method, proof: &[u8], out: &mut Outbox) -> Progress {
        match (method, proof) {
            (_, [] | [0]) => Progress::Finished(Proof::NONE),
            (Method::Sha2InFull, _) => {
                out.message(|out| out.extend([MORE_DATA, SEND_PASSWORD]));
                self.expected = Expected::Password;
                Progress::Waiting
            }
            _ => self.finish(method, proof),
        }
    }

    fn finish(&self, method: Method, bytes: &[u8]) -> Progress {
        let bytes =
            if method == Method::Sha2InFull { bytes.strip_suffix(&[0]).unwrap_or(bytes) } else { bytes };
        Progress::Finished(Proof { method, scramble: self.scramble, bytes: bytes.to_vec() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn response(rest: &[u8]) -> Vec<u8> {
        [&Capabilities::PLAIN.0.to_le_bytes()[..], &[0, 0, 0, 1, 45], &[0; 23], rest].concat()
    }

    /// What the server last asked, and then the proof or the error's number.
    fn exchange(keys: &Keys, method: Option<Method>, messages: &[&[u8]]) -> (Vec<u8>, Result<Vec<u8>, u16>) {
        let (host, mut out) = (Host { keys, is_secure: true, method_of: &|_| method }, Outbox::default());
        let mut handshake = Handshake::begin(&mut out, "8.4.0", 7, ServerStatus::AUTOCOMMIT).unwrap();
        out.clear();
        let outcome = messages.iter().find_map(|message| match handshake.advance(message, &host, &mut out) {
            Ok(Progress::Finished(proof)) => Some(Ok(proof.bytes)),
            Ok(_) => None,
            Err(error) => Some(Err(error.code())),
        });
        (out.bytes().get(4..).unwrap_or_default().to_vec(), outcome.expect("the exchange ends"))
    }

    #[test]
    fn each_method_gets_the_proof_that_it_needs() {
        let folder = tempfile::tempdir().unwrap();
        let keys = &Keys::open(folder.path(), None).unwrap();
        let sha2 = &response(b"root\0\x02abshop\0caching_sha2_password\0");
        assert_eq!(exchange(keys, Some(Method::Sha2), &[sha2]), (vec![], Ok(b"ab".into())));
        assert_eq!(
            exchange(keys, Some(Method::Sha2InFull), &[sha2, b"secret\0"]),
            (vec![1, 4], Ok(b"secret".into()))
        );

        let native = &response(b"root\0\0\0mysql_native_password\0");
        for (method, first) in [(Some(Method::Native), sha2), (None, native)] {
            let (question, proof) = exchange(keys, method, &[first, &[9; 20]]);
            assert!(question.starts_with(b"\xFEmysql_native_password\0") && proof == Ok(vec![9; 20]));
        }

        let whole = response(b"root\0\x02ab");
        (0..whole.len())
            .for_each(|length| assert_eq!(exchange(keys, None, &[&whole[..length]]).1, Err(1043)));
    }
}
