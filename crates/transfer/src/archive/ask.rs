//! Small queries, whose answers are held in memory.

use varve_types::Value;
use varve_wire::{Client, Endpoint};

use super::{Error, Result};

const YEAR_SECONDS: u32 = 365 * 24 * 3600;

pub struct Row(Vec<Value>);

impl Row {
    /// `None` is NULL.
    pub fn bytes(&self, at: usize) -> Option<&[u8]> {
        if let Some(Value::Bytes(bytes)) = self.0.get(at) { Some(bytes) } else { None }
    }

    /// NULL is empty.
    pub fn text(&self, at: usize) -> String {
        String::from_utf8_lossy(self.bytes(at).unwrap_or_default()).into_owned()
    }

    /// NULL is zero.
    pub fn number(&self, at: usize) -> u64 {
        self.text(at).parse().unwrap_or(0)
    }
}

pub trait Ask {
    fn rows(&mut self, sql: impl AsRef<[u8]>) -> Result<Vec<Row>>;

    fn run(&mut self, sql: impl AsRef<[u8]>) -> Result<()> {
        self.rows(sql).map(drop)
    }

    fn row(&mut self, sql: impl AsRef<[u8]>) -> Result<Row> {
        let missing = || Error::Refused(format!("no answer to {}", String::from_utf8_lossy(sql.as_ref())));
        self.rows(&sql)?.into_iter().next().ok_or_else(missing)
    }

    /// The first value of each row.
    fn list(&mut self, sql: impl AsRef<[u8]>) -> Result<Vec<String>> {
        Ok(self.rows(sql)?.iter().map(|row| row.text(0)).collect())
    }
}

impl Ask for Client {
    fn rows(&mut self, sql: impl AsRef<[u8]>) -> Result<Vec<Row>> {
        Ok(self.query(sql)?.rows.into_iter().map(Row).collect())
    }
}

/// A session that the server's defaults neither change nor end.
pub fn connect(endpoint: &Endpoint, sql_mode: &str) -> Result<Client> {
    let mut client = endpoint.connect()?;
    client.run(format!(
        "SET NAMES utf8mb4; SET sql_mode = '{sql_mode}', time_zone = '+00:00', autocommit = 1, \
         sql_select_limit = 18446744073709551615, wait_timeout = {YEAR_SECONDS}, \
         net_read_timeout = 3600, net_write_timeout = 3600 /*!50708 , max_execution_time = 0 */"
    ))?;
    Ok(client)
}
