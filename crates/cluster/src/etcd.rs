//! A client of etcd's v3 JSON gateway, in which bytes are base64 and 64-bit numbers are strings.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use crate::error::{Error, Result};

/// A member that waited longer for one server would have no time left to renew its lease at another.
const TIMEOUT: Duration = Duration::from_secs(1);
/// etcd hashes a password slowly, on purpose.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(5);
// gRPC's codes.
const INVALID_ARGUMENT: i64 = 3;
const UNAVAILABLE: i64 = 14;
const UNAUTHENTICATED: i64 = 16;

#[derive(Clone, Default)]
pub struct EtcdOptions {
    pub urls: Vec<String>,
    /// A PEM file with the authorities to trust, in place of the system's.
    pub authorities: Option<PathBuf>,
    /// PEM files with a client's certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// A user and its password.
    pub login: Option<(String, String)>,
}

pub(crate) struct Etcd {
    agent: Agent,
    options: EtcdOptions,
    /// The server that is tried first.
    current: AtomicUsize,
    token: Mutex<Option<String>>,
}

pub(crate) struct Entry {
    pub key: String,
    pub value: Vec<u8>,
    pub revision: i64,
}

fn number(value: &Value) -> i64 {
    value.as_str().and_then(|text| text.parse().ok()).or(value.as_i64()).unwrap_or(0)
}

fn bytes(value: &Value) -> Result<Vec<u8>> {
    let decoded = STANDARD.decode(value.as_str().unwrap_or_default());
    decoded.map_err(|_| Error::Unreachable("its answer is not etcd's".into()))
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Refused(format!("cannot use {}: {cause}", path.display()))
}

fn certificates(path: &Path) -> Result<Vec<Certificate<'static>>> {
    let (text, mut certificates) = (std::fs::read(path).map_err(|error| unusable(path, error))?, Vec::new());
    for item in parse_pem(&text) {
        if let PemItem::Certificate(certificate) = item.map_err(|error| unusable(path, error))? {
            certificates.push(certificate);
        }
    }
    Some(certificates)
        .filter(|it| !it.is_empty())
        .ok_or_else(|| unusable(path, "it holds no certificate in PEM form"))
}

impl Etcd {
    pub fn new(options: EtcdOptions) -> Result<Self> {
        let mut tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .root_certs(match &options.authorities {
                Some(path) => RootCerts::new_with_certs(&certificates(path)?),
                None => RootCerts::PlatformVerifier,
            });
        if let Some((chain, path)) = &options.identity {
            let text = std::fs::read(path).map_err(|error| unusable(path, error))?;
            let key = PrivateKey::from_pem(&text).map_err(|error| unusable(path, error))?;
            tls = tls.client_cert(Some(ClientCert::new_with_certs(&certificates(chain)?, key)));
        }
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let agent = config.tls_config(tls.build()).build().into();
        Ok(Self { agent, options, current: 0.into(), token: Mutex::default() })
    }

    pub fn urls(&self) -> &[String] {
        &self.options.urls
    }

    fn post(&self, url: &str, body: &Value, token: Option<&str>, timeout: Duration) -> Result<Value> {
        let unreachable = |cause: &dyn std::fmt::Display| Error::Unreachable(format!("{url}: {cause}"));
        let mut request = self.agent.post(url).config().timeout_global(Some(timeout)).build();
        if let Some(token) = token {
            request = request.header("Authorization", token);
        }
        let answer =
            request.send(body.to_string()).and_then(|mut response| response.body_mut().read_to_vec());
        let answer = answer.map_err(|error| unreachable(&error))?;
        let answer: Value = serde_json::from_slice(&answer).map_err(|_| {
            unreachable(&format_args!("it answers {:.200}", String::from_utf8_lossy(&answer).trim()))
        })?;
        // A stream wraps its errors.
        let failure = if answer["error"].is_object() { &answer["error"] } else { &answer };
        match (failure["message"].as_str(), number(&failure["code"]).max(number(&failure["grpc_code"]))) {
            (None, _) => Ok(answer),
            (Some(message), UNAVAILABLE) => Err(unreachable(&message)),
            (Some(message), code) => Err(Error::Etcd { code, message: message.into() }),
        }
    }

    /// Logs in when there is no token, or when that has expired.
    fn call_at(&self, server: &str, method: &str, body: &Value) -> Result<Value> {
        let url = |method: &str| format!("{}/v3/{method}", server.trim_end_matches('/'));
        let Some((name, password)) = &self.options.login else {
            return self.post(&url(method), body, None, TIMEOUT);
        };
        let token = self.token.lock().clone();
        match token.map(|token| self.post(&url(method), body, Some(&token), TIMEOUT)) {
            None | Some(Err(Error::Etcd { code: UNAUTHENTICATED | INVALID_ARGUMENT, .. })) => {}
            Some(outcome) => return outcome,
        }
        let login = json!({ "name": name, "password": password });
        let token = self.post(&url("auth/authenticate"), &login, None, LOGIN_TIMEOUT)?["token"]
            .as_str()
            .map(String::from);
        self.token.lock().clone_from(&token);
        self.post(&url(method), body, token.as_deref(), TIMEOUT)
    }

    /// A request that has failed may have taken effect, or may yet.
    fn call(&self, method: &str, body: &Value) -> Result<Value> {
        let (urls, first) = (self.urls(), self.current.load(Relaxed));
        let mut outcome = Err(Error::Unreachable("it has no address".into()));
        for at in (0..urls.len()).map(|step| (first + step) % urls.len()) {
            outcome = self.call_at(&urls[at], method, body);
            if !matches!(outcome, Err(Error::Unreachable(_))) {
                self.current.store(at, Relaxed);
                break;
            }
        }
        outcome
    }

    /// All the keys in a folder, whose name ends in a slash, as they are now.
    pub fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let end = format!("{}0", folder.trim_end_matches('/'));
        let answer = self.call(
            "kv/range",
            &json!({ "key": STANDARD.encode(folder), "range_end": STANDARD.encode(end) }),
        )?;
        if !answer["header"].is_object() {
            return Err(Error::Unreachable("its answer is not etcd's".into()));
        }
        let entry = |it: &Value| {
            let key = String::from_utf8_lossy(&bytes(&it["key"])?).into_owned();
            Ok(Entry { key, value: bytes(&it["value"])?, revision: number(&it["mod_revision"]) })
        };
        answer["kvs"].as_array().into_iter().flatten().map(entry).collect()
    }

    fn put_request(key: &str, value: &[u8], lease: i64) -> Value {
        json!({ "key": STANDARD.encode(key), "value": STANDARD.encode(value), "lease": lease.to_string() })
    }

    /// The key goes with its `lease`, unless that is zero.
    pub fn put(&self, key: &str, value: &[u8], lease: i64) -> Result<()> {
        self.call("kv/put", &Self::put_request(key, value, lease)).map(drop)
    }

    /// Says whether the key was at `revision`, which is zero for one that is absent.
    pub fn put_if(&self, (key, revision): (&str, i64), value: &[u8], lease: i64) -> Result<bool> {
        let request = json!({
            "compare": [{ "key": STANDARD.encode(key), "target": "MOD", "mod_revision": revision.to_string() }],
            "success": [{ "request_put": Self::put_request(key, value, lease) }],
        });
        Ok(self.call("kv/txn", &request)?["succeeded"] == true)
    }

    /// With its time to live, which etcd may have raised.
    pub fn grant(&self, time: Duration) -> Result<(i64, Duration)> {
        let answer = self.call("lease/grant", &json!({ "TTL": time.as_secs().to_string() }))?;
        Ok((number(&answer["ID"]), Duration::from_secs(number(&answer["TTL"]).max(0).unsigned_abs())))
    }

    /// Gives its time to live, which is zero if it has lapsed.
    pub fn renew(&self, lease: i64) -> Result<Duration> {
        let answer = self.call("lease/keepalive", &json!({ "ID": lease.to_string() }))?;
        Ok(Duration::from_secs(number(&answer["result"]["TTL"]).max(0).unsigned_abs()))
    }

    pub fn revoke(&self, lease: i64) -> Result<()> {
        self.call("lease/revoke", &json!({ "ID": lease.to_string() })).map(drop)
    }
}
