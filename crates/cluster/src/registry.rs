//! One replica set's keys in etcd, under `/varve/NAME/`.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use varve_sql::MEMBER_USER;
use varve_wire::Endpoint;

use crate::error::{Error, Result};
use crate::etcd::{Entry, Etcd, EtcdOptions};
use crate::record::{Presence, Profile, Record, View};

const FORMAT_VERSION: u64 = 1;
const RECORD: &str = "set";
const MEMBERS: &str = "members/";
const FOUNDER: &str = "founder";
const MAX_NAME_BYTES: usize = 64;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    contents: T,
}

pub struct Registry {
    pub(crate) etcd: Etcd,
    pub(crate) name: String,
}

fn encode(contents: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Versioned { version: FORMAT_VERSION, contents }).expect("a record is plain data")
}

fn decode<T: DeserializeOwned>(Entry { key, value, .. }: &Entry) -> Result<T> {
    let damaged = |error| Error::Refused(format!("{key} in etcd is not a replica set's: {error}"));
    match serde_json::from_slice::<Versioned<serde_json::Value>>(value).map_err(damaged)? {
        Versioned { version: ..=FORMAT_VERSION, contents } => {
            serde_json::from_value(contents).map_err(damaged)
        }
        Versioned { version, .. } => Err(Error::Refused(format!(
            "{key} in etcd was written by a newer Varve: it has format version {version}, and this release reads \
             only up to {FORMAT_VERSION}"
        ))),
    }
}

impl Registry {
    /// It does not reach etcd yet.
    pub fn new(name: &str, options: EtcdOptions) -> Result<Self> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_plain) {
            return Err(Error::Refused(format!(
                "a set's name is up to {MAX_NAME_BYTES} letters, digits and `-_.`"
            )));
        }
        Ok(Self { etcd: Etcd::new(options)?, name: name.into() })
    }

    fn key(&self, name: &str) -> String {
        format!("/varve/{}/{name}", self.name)
    }

    /// It leaves out the members of any earlier set of this name, but for the reader itself.
    pub(crate) fn view(&self, reader: Option<&str>) -> Result<View> {
        let (folder, mut view) = (self.key(""), View::default());
        for entry in self.etcd.list(&folder)? {
            match entry.key.strip_prefix(&folder).unwrap_or_default() {
                RECORD => (view.record, view.revision) = (Some(decode(&entry)?), entry.revision),
                name if let Some(id) = name.strip_prefix(MEMBERS) => {
                    _ = view.present.insert(id.into(), decode(&entry)?)
                }
                _ => {}
            }
        }
        if let Some(record) = &view.record {
            view.present
                .retain(|id, presence| presence.profile.set == record.set || Some(id.as_str()) == reader);
        }
        Ok(view)
    }

    /// False if the record is no longer the one in `view`.
    pub(crate) fn swap(&self, view: &View, record: &Record) -> Result<bool> {
        self.etcd.put_if((&self.key(RECORD), view.revision), &encode(record), 0)
    }

    pub(crate) fn announce(&self, id: &str, presence: &Presence, lease: i64) -> Result<()> {
        self.etcd.put(&self.key(&format!("{MEMBERS}{id}")), &encode(presence), lease)
    }

    /// Of several that start at once, it lets one found the set, if that does so within `time`.
    pub(crate) fn may_found(&self, time: Duration) -> Result<bool> {
        let key = self.key(FOUNDER);
        if self.etcd.list(&self.key(""))?.iter().any(|entry| entry.key == key) {
            return Ok(false);
        }
        self.etcd.put_if((&key, 0), &[], self.etcd.grant(time)?.0)
    }
}

/// The secret shows that we are a member, and the certificate that the other is.
pub(crate) fn endpoint(profile: &Profile, secret: &str) -> Endpoint {
    Endpoint {
        host: profile.host.clone(),
        port: profile.port,
        user: MEMBER_USER.into(),
        password: secret.into(),
        requires_tls: true,
        pin: Some(profile.certificate.clone()),
        ..Endpoint::default()
    }
}

pub(crate) fn random_name() -> Result<String> {
    Ok(varve_store::random_uuid()?.to_string())
}

pub(crate) fn random_secret() -> Result<String> {
    Ok(random_name()? + &random_name()?)
}
