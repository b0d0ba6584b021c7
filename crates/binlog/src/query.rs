//! Query events: a statement, with the settings that give it its meaning.

use varve_types::Result;
use varve_types::access::AccountName;

use crate::bytes::{Reader, put_number, put_short};
use crate::{EVENT_OVERHEAD_BYTES, Event, EventWriter, Kind, errors};

const FLAGS: u8 = 0;
const SQL_MODE: u8 = 1;
const AUTO_INCREMENT: u8 = 3;
const COLLATIONS: u8 = 4;
const TIME_ZONE: u8 = 5;
const CATALOG: u8 = 6;
const INVOKER: u8 = 11;
const DATABASES: u8 = 12;
const MICROSECONDS: u8 = 13;
const EXPLICIT_DEFAULTS: u8 = 16;
const UTF8MB4_COLLATION: u8 = 18;
/// The settings that Varve has no use for, with their lengths.
const PASSED_OVER: [(u8, usize); 7] = [(7, 2), (8, 2), (9, 8), (10, 4), (17, 8), (19, 1), (20, 1)];

const NO_FOREIGN_KEY_CHECKS: u64 = 1 << 26;
/// In place of a count of databases: too many to list.
const UNLISTED: u8 = 254;
const FIXED_BYTES: usize = 13;
/// Told nothing, a MySQL replica would take its source for 5.7, and put that version's collation in its own log.
const BEGIN_SETTINGS: [u8; 3] = [UTF8MB4_COLLATION, 255, 0];

/// What is absent was the server's default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QuerySettings {
    pub skips_foreign_keys: bool,
    pub sql_mode: Option<u64>,
    /// The increment and the offset.
    pub auto_increment: Option<[u16; 2]>,
    /// Of the client, the connection and the server.
    pub collations: Option<[u16; 3]>,
    pub time_zone: Option<String>,
    pub invoker: Option<AccountName>,
    /// Past the event's second.
    pub micros: Option<u32>,
    pub explicit_defaults_for_timestamp: Option<bool>,
    pub utf8mb4_collation: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query<'a> {
    /// Empty if there is none.
    pub database: &'a str,
    pub text: &'a [u8],
    pub settings: QuerySettings,
    /// How the statement failed on the source, if it did.
    pub error_code: u16,
}

impl QuerySettings {
    fn write(&self, out: &mut Vec<u8>) {
        let mut put = |code, numbers: &[u64], width| {
            out.push(code);
            numbers.iter().for_each(|&number| put_number(out, number, width));
        };
        put(FLAGS, &[if self.skips_foreign_keys { NO_FOREIGN_KEY_CHECKS } else { 0 }], 4);
        self.sql_mode.into_iter().for_each(|mode| put(SQL_MODE, &[mode], 8));
        self.auto_increment.into_iter().for_each(|it| put(AUTO_INCREMENT, &it.map(u64::from), 2));
        self.collations.into_iter().for_each(|ids| put(COLLATIONS, &ids.map(u64::from), 2));
        self.micros.into_iter().for_each(|micros| put(MICROSECONDS, &[micros.into()], 3));
        self.explicit_defaults_for_timestamp
            .into_iter()
            .for_each(|on| put(EXPLICIT_DEFAULTS, &[on.into()], 1));
        self.utf8mb4_collation.into_iter().for_each(|id| put(UTF8MB4_COLLATION, &[id.into()], 2));
        if let Some(name) = &self.time_zone {
            out.push(TIME_ZONE);
            put_short(out, name);
        }
        if let Some(AccountName { user, host }) = &self.invoker {
            out.push(INVOKER);
            [user, host].into_iter().for_each(|name| put_short(out, name));
        }
    }

    fn parse(mut reader: Reader<'_>) -> Result<Self> {
        let mut settings = Self::default();
        while let Ok(code) = reader.u8() {
            match code {
                FLAGS => settings.skips_foreign_keys = reader.number(4)? & NO_FOREIGN_KEY_CHECKS != 0,
                SQL_MODE => settings.sql_mode = Some(reader.number(8)?),
                AUTO_INCREMENT => settings.auto_increment = Some([reader.u16()?, reader.u16()?]),
                COLLATIONS => settings.collations = Some([reader.u16()?, reader.u16()?, reader.u16()?]),
                TIME_ZONE => settings.time_zone = Some(reader.short()?.to_owned()),
                CATALOG => _ = reader.short()?,
                INVOKER => settings.invoker = Some(AccountName::new(reader.short()?, reader.short()?)),
                DATABASES => {
                    for _ in 0..reader.u8()? % UNLISTED {
                        while reader.u8()? != 0 {}
                    }
                }
                MICROSECONDS => settings.micros = Some(reader.number(3)? as u32),
                EXPLICIT_DEFAULTS => settings.explicit_defaults_for_timestamp = Some(reader.u8()? != 0),
                UTF8MB4_COLLATION => settings.utf8mb4_collation = Some(reader.u16()?),
                _ if let Some(&(_, length)) = PASSED_OVER.iter().find(|it| it.0 == code) => {
                    _ = reader.take(length)?
                }
                // Newer settings come last, and MySQL too reads no further.
                _ => break,
            }
        }
        Ok(settings)
    }
}

impl Query<'_> {
    /// The length of the event that [`EventWriter::begin_query`] writes.
    pub const BEGIN_EVENT_BYTES: usize =
        EVENT_OVERHEAD_BYTES + FIXED_BYTES + BEGIN_SETTINGS.len() + b"\0BEGIN".len();

    /// The event's body.
    pub fn encode(&self) -> Vec<u8> {
        let (mut settings, mut out) = (Vec::new(), vec![0; 8]);
        self.settings.write(&mut settings);
        out.push(self.database.len() as u8);
        out.extend(self.error_code.to_le_bytes());
        out.extend((settings.len() as u16).to_le_bytes());
        [&out, &settings, self.database.as_bytes(), &[0], self.text].concat()
    }
}

/// Whether a statement leaves a transaction open, as MySQL's form of CREATE TABLE ... SELECT does too.
pub fn opens_transaction(text: &[u8]) -> bool {
    text == b"BEGIN"
        || text.starts_with(b"XA START")
        || (text.starts_with(b"CREATE TABLE") && text.ends_with(b" START TRANSACTION"))
}

impl EventWriter<'_> {
    #[inline]
    pub fn begin_query(&mut self) {
        self.event(Kind::QUERY, |out| {
            out.extend_from_slice(&[0; FIXED_BYTES - 2]);
            out.extend((BEGIN_SETTINGS.len() as u16).to_le_bytes());
            out.extend(BEGIN_SETTINGS);
            out.extend_from_slice(b"\0BEGIN");
        });
    }
}

/// The settings, the database, the text and the error's number.
type QueryParts<'a> = (&'a [u8], &'a [u8], &'a [u8], u16);

#[inline]
fn query_parts(body: &[u8]) -> Result<QueryParts<'_>> {
    let mut reader = Reader(body);
    let (_thread_and_duration, database_bytes, error_code) = (reader.take(8)?, reader.u8()?, reader.u16()?);
    let settings = reader.u16().and_then(|length| reader.take(length.into()))?;
    match (reader.take(database_bytes.into())?, reader.u8()?) {
        (database, 0) => Ok((settings, database, reader.0, error_code)),
        _ => Err(errors::damaged("a database's name has no end")),
    }
}

impl<'a> Query<'a> {
    pub fn decode(body: &'a [u8]) -> Result<Self> {
        let (settings, database, text, error_code) = query_parts(body)?;
        let database = Reader(database).name(database.len())?;
        Ok(Query { database, text, settings: QuerySettings::parse(Reader(settings))?, error_code })
    }
}

impl<'a> Event<'a> {
    #[inline]
    pub fn query_text(&self) -> Result<&'a [u8]> {
        query_parts(self.body).map(|(_, _, text, _)| text)
    }

    pub fn query(&self) -> Result<Query<'a>> {
        Query::decode(self.body)
    }
}
