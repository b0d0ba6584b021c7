//! The server's certificate, and the RSA key under which a password crosses a connection without TLS.
//!
//! What is not given is made at the first start, and kept in the data folder under MySQL's names.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeySize, OAEP_SHA1_MGF1SHA1, OaepPrivateDecryptingKey, PrivateDecryptingKey};
use base64::Engine;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, KeyUsagePurpose};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};

const AUTHORITY: &str = "ca.pem";
const CERTIFICATE: &str = "server-cert.pem";
const CERTIFICATE_KEY: &str = "server-key.pem";
const RSA_PRIVATE: &str = "private_key.pem";
const RSA_PUBLIC: &str = "public_key.pem";
/// Just under the most that TLS allows. At that size, each record of a long reply is copied to five bytes past its own
/// place in a page, which takes some processors four times as long.
const RECORD_BYTES: usize = 16_000;

type Cause = Box<dyn std::error::Error>;

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}; check that it is there, in PEM form, and that this user may read it", path.display())]
pub struct KeyError {
    path: PathBuf,
    cause: Cause,
}

fn at<T>(path: &Path, work: impl FnOnce(&Path) -> Result<T, Cause>) -> Result<T, KeyError> {
    work(path).map_err(|cause| KeyError { path: path.into(), cause })
}

/// PEM files: a certificate with any that it depends on, and its private key.
#[derive(Clone, Debug)]
pub struct CertificateFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
}

pub struct Keys {
    pub tls: Arc<ServerConfig>,
    rsa: OaepPrivateDecryptingKey,
    pub(crate) rsa_public_pem: String,
    /// The certificate's SHA-256, in hexadecimal.
    pub fingerprint: String,
}

pub(crate) fn fingerprint(certificate: &[u8]) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, certificate);
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Keys {
    pub fn open(folder: &Path, given: Option<CertificateFiles>) -> Result<Keys, KeyError> {
        let files = given.map_or_else(|| own_certificate(folder), Ok)?;
        let chain = at(&files.chain, |path| {
            let chain = CertificateDer::pem_slice_iter(&fs::read(path)?).collect::<Result<Vec<_>, _>>()?;
            if chain.is_empty() { Err("it holds no certificate in PEM form".into()) } else { Ok(chain) }
        })?;
        let fingerprint = fingerprint(&chain[0]);
        let mut tls = at(&files.key, |path| {
            let key = PrivateKeyDer::from_pem_slice(&fs::read(path)?)?;
            let builder =
                ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
            Ok(builder
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_single_cert(chain, key)?)
        })?;
        // No client of this protocol resumes a session by itself.
        tls.send_tls13_tickets = 0;
        tls.max_fragment_size = Some(RECORD_BYTES);
        let (rsa, rsa_public_pem) = at(&folder.join(RSA_PRIVATE), rsa_key)?;
        at(&folder.join(RSA_PUBLIC), |path| match path.try_exists()? {
            true => Ok(()),
            false => save(path, &rsa_public_pem, 0o644),
        })?;
        Ok(Keys { tls: Arc::new(tls), rsa, rsa_public_pem, fingerprint })
    }

    pub(crate) fn decrypt(&self, secret: &[u8]) -> Option<Vec<u8>> {
        let mut plain = vec![0; self.rsa.min_output_size()];
        self.rsa.decrypt(&OAEP_SHA1_MGF1SHA1, secret, &mut plain, None).ok().map(|plain| plain.to_vec())
    }
}

fn own_certificate(folder: &Path) -> Result<CertificateFiles, KeyError> {
    let files = CertificateFiles { chain: folder.join(CERTIFICATE), key: folder.join(CERTIFICATE_KEY) };
    at(&files.chain, |path| {
        if path.try_exists()? {
            return Ok(());
        }
        // The authority's key is not kept, so it can never vouch for another server.
        let (mut authority, authority_key) = (CertificateParams::default(), KeyPair::generate()?);
        authority.distinguished_name.push(DnType::CommonName, "Varve's self-made authority");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        save(&folder.join(AUTHORITY), &authority.self_signed(&authority_key)?.pem(), 0o644)?;

        let mut server = CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from))?;
        server.distinguished_name.push(DnType::CommonName, "Varve's self-made certificate");
        server.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        save(&files.key, &key.serialize_pem(), 0o600)?;
        // It comes last, so that a crash before it has everything made afresh.
        save(path, &server.signed_by(&key, &Issuer::new(authority, authority_key))?.pem(), 0o644)
    })?;
    Ok(files)
}

/// With its public half in PEM form.
fn rsa_key(path: &Path) -> Result<(OaepPrivateDecryptingKey, String), Cause> {
    if !path.try_exists()? {
        let key = PrivateDecryptingKey::generate(KeySize::Rsa2048)?;
        save(path, &pem("PRIVATE KEY", key.as_der()?.as_ref()), 0o600)?;
    }
    let der = PrivatePkcs8KeyDer::from_pem_slice(&fs::read(path)?)?;
    let key = PrivateDecryptingKey::from_pkcs8(der.secret_pkcs8_der())?;
    let public = pem("PUBLIC KEY", key.public_key().as_der()?.as_ref());
    Ok((OaepPrivateDecryptingKey::new(key)?, public))
}

fn pem(label: &str, der: &[u8]) -> String {
    let lines = der.chunks(48).map(|line| base64::engine::general_purpose::STANDARD.encode(line) + "\n");
    format!("-----BEGIN {label}-----\n{}-----END {label}-----\n", lines.collect::<String>())
}

/// After a crash the file is whole or absent.
fn save(path: &Path, text: &str, mode: u32) -> Result<(), Cause> {
    let unfinished = path.with_extension("new");
    let mut file = File::options().write(true).create(true).truncate(true).mode(mode).open(&unfinished)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(unfinished, path)?;
    Ok(path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())?)
}
