//! What `dump`, `load` and `shell` share: the manifest, errors, and ways to ask a server and to read SQL.

pub(crate) mod ask;
mod error;
pub(crate) mod manifest;
pub(crate) mod split;
pub(crate) mod threads;
pub(crate) mod tokens;

pub use error::Error;
pub(crate) use error::{Context, Result};
use varve_types::meter::Meter;

use crate::quote::identifier;

/// They describe a server, and are neither dumped nor loaded.
pub(crate) const SYSTEM_DATABASES: [&str; 3] = ["information_schema", "mysql", "performance_schema"];
/// A database of this name is one more if it has this table, as MySQL's does. On Varve it could be anybody's.
pub(crate) const MYSQL_SYS: (&str, &str) = ("sys", "sys_config");

/// Whoever runs a dump or a load.
#[derive(Clone, Copy)]
pub struct Operator<'a> {
    pub meter: &'a Meter,
    /// Takes a sentence that the operator should read.
    pub tell: &'a (dyn Fn(&str) + Sync),
}

impl Operator<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        if self.meter.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

pub(crate) fn full_name(database: &str, name: &str) -> String {
    format!("{}.{}", identifier(database), identifier(name))
}

/// The first few of `names`, for a message.
pub(crate) fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 10;
    match names.len() {
        ..=SHOWN => names.join(", "),
        all => format!("{} and {} more", names[..SHOWN].join(", "), all - SHOWN),
    }
}
