//! Where a replica's source is, and how to reach it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use varve_syntax::ast::{OptionValue, SourceOption};
use varve_types::{Error, Result};
use varve_wire::TlsMode;

use crate::errors;

const MAX_TEXT_BYTES: usize = 4096;
const MAX_SECONDS: f64 = 4_294_967.0;

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Upstream {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    /// TLS is used if the source offers it.
    pub prefers_tls: bool,
    pub requires_tls: bool,
    /// A PEM file. If it is given, the source's certificate must come from one of its authorities.
    pub authorities: Option<PathBuf>,
    /// The certificate must also name the host.
    pub verifies_host: bool,
    /// Without TLS, the password may be sent under whatever RSA key the source shows.
    pub fetches_public_key: bool,
    /// Attempts to connect follow quickly at first, and then this far apart.
    pub retry_seconds: u64,
    /// Zero is no limit.
    pub retry_count: u64,
    pub heartbeat_seconds: f64,
    /// If it is given, the source's certificate must have this fingerprint.
    #[serde(skip)]
    pub pin: Option<String>,
    #[serde(skip)]
    pub subscription: Option<Subscription>,
}

/// What a member of a replica set asks of another.
#[derive(Clone)]
pub struct Subscription {
    /// The id of the one that asks.
    pub member: String,
    pub epoch: u64,
    pub mode: LinkMode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkMode {
    /// All that the other holds, published or not.
    Fetch,
    /// A primary's log as it is written.
    Acknowledge,
    /// A primary's log as it is published.
    Trail,
}

impl Default for Upstream {
    fn default() -> Self {
        Self {
            host: String::new(),
            port: 3306,
            user: String::new(),
            password: String::new(),
            prefers_tls: false,
            requires_tls: false,
            authorities: None,
            verifies_host: false,
            fetches_public_key: false,
            retry_seconds: 1,
            retry_count: 0,
            heartbeat_seconds: 1.0,
            pin: None,
            subscription: None,
        }
    }
}

impl Upstream {
    pub(super) fn set(&mut self, SourceOption { name, value }: &SourceOption) -> Result<()> {
        let wrong = || errors::wrong_option(name);
        let text = || match value {
            OptionValue::Text(text) if text.len() <= MAX_TEXT_BYTES => Ok(text.clone()),
            _ => Err(wrong()),
        };
        let number = |most: f64| match *value {
            OptionValue::Number(number) if number <= most => Ok(number),
            _ => Err(wrong()),
        };
        let switch = || number(f64::MAX).map(|number| number != 0.0);
        match name.as_str() {
            "SOURCE_HOST" => self.host = Some(text()?).filter(|host| !host.is_empty()).ok_or_else(wrong)?,
            "SOURCE_PORT" => self.port = number(u16::MAX.into())? as u16,
            "SOURCE_USER" => self.user = text()?,
            "SOURCE_PASSWORD" => self.password = text()?,
            "SOURCE_SSL" => self.requires_tls = switch()?,
            "SOURCE_SSL_CA" => {
                self.authorities = Some(text()?).filter(|path| !path.is_empty()).map(PathBuf::from)
            }
            "SOURCE_SSL_VERIFY_SERVER_CERT" => self.verifies_host = switch()?,
            "GET_SOURCE_PUBLIC_KEY" => self.fetches_public_key = switch()?,
            "SOURCE_CONNECT_RETRY" => self.retry_seconds = (number(MAX_SECONDS)? as u64).max(1),
            "SOURCE_RETRY_COUNT" => self.retry_count = number(f64::MAX)? as u64,
            "SOURCE_HEARTBEAT_PERIOD" => self.heartbeat_seconds = number(MAX_SECONDS)?,
            // These are how it always is.
            "SOURCE_AUTO_POSITION" | "GTID_ONLY" | "REQUIRE_ROW_FORMAT" if switch()? => {}
            "SOURCE_DELAY" if !switch()? => {}
            "SOURCE_AUTO_POSITION" | "SOURCE_LOG_FILE" | "SOURCE_LOG_POS" => {
                return Err(Error::unsupported("replication by file and position"));
            }
            _ => return Err(Error::unsupported(format_args!("the replication option {name}"))),
        }
        Ok(())
    }

    pub(super) fn tls_mode(&self) -> Result<TlsMode<'_>> {
        Ok(match (&self.authorities, self.requires_tls) {
            _ if let Some(pin) = &self.pin => TlsMode::Pinned(pin),
            (_, false) if self.prefers_tls => TlsMode::Preferred,
            (_, false) => TlsMode::Disabled,
            (None, true) if self.verifies_host => {
                return Err(errors::unusable_source(
                    "to verify its certificate, name the authority with SOURCE_SSL_CA",
                ));
            }
            (None, true) => TlsMode::Required,
            (Some(authorities), true) => TlsMode::Verified { authorities, checks_host: self.verifies_host },
        })
    }
}
