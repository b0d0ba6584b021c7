//! The names of accounts, and the privileges that they can hold.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use serde::{Deserialize, Serialize};

/// Of a user or a role.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AccountName {
    pub user: String,
    /// In lower case.
    pub host: String,
}

impl AccountName {
    pub fn new(user: &str, host: &str) -> Self {
        Self { user: user.into(), host: host.to_lowercase() }
    }

    /// Reads what `to_string` gives.
    pub fn parse(text: &str) -> Self {
        let (user, host) = text.rsplit_once('@').unwrap_or((text, "%"));
        Self::new(user, host)
    }

    /// As SQL, between backticks or single quotes.
    pub fn quoted(&self, quote: char) -> String {
        let [user, host] = [&self.user, &self.host].map(|it| it.replace(quote, &format!("{quote}{quote}")));
        format!("{quote}{user}{quote}@{quote}{host}{quote}")
    }
}

impl fmt::Display for AccountName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.user, self.host)
    }
}

/// The narrowest level at which a privilege can be granted. A dynamic one is global too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Table,
    Database,
    Global,
    Dynamic,
}

/// A set. Its bits are stored, so a privilege keeps its number for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Privileges(u64);

macro_rules! privileges {
    ($($bit:literal $constant:ident $name:literal $reach:ident;)*) => {
        impl Privileges {
            $(pub const $constant: Self = Self(1 << $bit);)*
            /// In the order of SHOW GRANTS, and without [`Self::GRANT_OPTION`].
            const LISTED: &[(Self, &str, Reach)] = &[$((Self::$constant, $name, Reach::$reach)),*];
        }
    };
}

privileges! {
    1 SELECT "SELECT" Table;
    2 INSERT "INSERT" Table;
    3 UPDATE "UPDATE" Table;
    4 DELETE "DELETE" Table;
    5 CREATE "CREATE" Table;
    6 DROP "DROP" Table;
    7 RELOAD "RELOAD" Global;
    8 SHUTDOWN "SHUTDOWN" Global;
    9 PROCESS "PROCESS" Global;
    10 FILE "FILE" Global;
    11 REFERENCES "REFERENCES" Table;
    12 INDEX "INDEX" Table;
    13 ALTER "ALTER" Table;
    14 SHOW_DATABASES "SHOW DATABASES" Global;
    15 SUPER "SUPER" Global;
    16 CREATE_TEMPORARY_TABLES "CREATE TEMPORARY TABLES" Database;
    17 LOCK_TABLES "LOCK TABLES" Database;
    18 EXECUTE "EXECUTE" Database;
    19 REPLICATION_SLAVE "REPLICATION SLAVE" Global;
    20 REPLICATION_CLIENT "REPLICATION CLIENT" Global;
    21 CREATE_VIEW "CREATE VIEW" Table;
    22 SHOW_VIEW "SHOW VIEW" Table;
    23 CREATE_ROUTINE "CREATE ROUTINE" Database;
    24 ALTER_ROUTINE "ALTER ROUTINE" Database;
    25 CREATE_USER "CREATE USER" Global;
    26 EVENT "EVENT" Database;
    27 TRIGGER "TRIGGER" Table;
    28 CREATE_TABLESPACE "CREATE TABLESPACE" Global;
    29 CREATE_ROLE "CREATE ROLE" Global;
    30 DROP_ROLE "DROP ROLE" Global;
    31 ALLOW_NONEXISTENT_DEFINER "ALLOW_NONEXISTENT_DEFINER" Dynamic;
    41 BACKUP_ADMIN "BACKUP_ADMIN" Dynamic;
    37 BINLOG_ADMIN "BINLOG_ADMIN" Dynamic;
    32 CONNECTION_ADMIN "CONNECTION_ADMIN" Dynamic;
    38 REPLICATION_SLAVE_ADMIN "REPLICATION_SLAVE_ADMIN" Dynamic;
    39 RESOURCE_GROUP_ADMIN "RESOURCE_GROUP_ADMIN" Dynamic;
    40 RESOURCE_GROUP_USER "RESOURCE_GROUP_USER" Dynamic;
    33 ROLE_ADMIN "ROLE_ADMIN" Dynamic;
    34 SET_ANY_DEFINER "SET_ANY_DEFINER" Dynamic;
    35 SYSTEM_USER "SYSTEM_USER" Dynamic;
    36 SYSTEM_VARIABLES_ADMIN "SYSTEM_VARIABLES_ADMIN" Dynamic;
}

impl Privileges {
    pub const NONE: Self = Self(0);
    pub const GRANT_OPTION: Self = Self(1);

    /// What ALL means at a level.
    pub fn within(reach: Reach) -> Self {
        Self::LISTED.iter().filter(|it| it.2 <= reach).fold(Self::NONE, |all, it| all | it.0)
    }

    /// `name` is in upper case.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "USAGE" => Some(Self::NONE),
            "GRANT OPTION" => Some(Self::GRANT_OPTION),
            _ => Self::LISTED.iter().find(|it| it.1 == name).map(|it| it.0),
        }
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::LISTED.iter().filter(move |it| self.has_all(it.0)).map(|it| it.1)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn has_all(self, others: Self) -> bool {
        (others - self).is_empty()
    }

    #[inline]
    pub fn has_any(self, others: Self) -> bool {
        !(self & others).is_empty()
    }

    /// Each as a set of its own.
    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..u64::BITS).map(|bit| Self(1 << bit)).filter(move |one| self.has_all(*one))
    }
}

impl BitOr for Privileges {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Privileges {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Privileges {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Privileges {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
