//! One connection, in either protocol. It counts a result's rows and decodes none, so that it costs the same for all servers.

mod mysql;
mod postgres;

use std::collections::HashMap;

use varve_wire::Endpoint;

use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Mysql,
    Postgres,
}

/// A value for a `?`. Text must need no escapes.
#[derive(Clone, Copy)]
pub(crate) enum Arg<'a> {
    Int(u64),
    Text(&'a str),
}

/// A statement's count is that of the rows that it returned, or else of those that it changed.
trait Driver: Send {
    fn query(&mut self, sql: &str) -> Result<u64>;

    fn prepare(&mut self, template: &str) -> Result<u32>;

    fn execute(&mut self, statement: u32, args: &[Arg<'_>]) -> Result<u64>;

    /// NULL is empty.
    fn rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>>;
}

pub(crate) struct Client {
    driver: Box<dyn Driver>,
    pub protocol: Protocol,
    /// By their templates. Absent if statements are sent as text.
    prepared: Option<HashMap<String, u32>>,
    text: String,
}

impl Client {
    pub fn connect(
        endpoint: &Endpoint,
        protocol: Protocol,
        database: Option<&str>,
        prepares: bool,
    ) -> Result<Self> {
        let driver: Box<dyn Driver> = match protocol {
            Protocol::Mysql => Box::new(mysql::connect(endpoint, database)?),
            Protocol::Postgres => {
                Box::new(postgres::Postgres::connect(endpoint, database.unwrap_or("postgres"))?)
            }
        };
        Ok(Self { driver, protocol, prepared: prepares.then(HashMap::new), text: String::new() })
    }

    /// Always as text.
    pub fn query(&mut self, sql: &str) -> Result<u64> {
        self.driver.query(sql)
    }

    pub fn run(&mut self, template: &str, args: &[Arg<'_>]) -> Result<u64> {
        let Some(prepared) = &mut self.prepared else {
            self.text.clear();
            write_statement(template, args, &mut self.text);
            return self.driver.query(&self.text);
        };
        let statement = match prepared.get(template) {
            Some(&statement) => statement,
            None => *prepared.entry(template.into()).or_insert(self.driver.prepare(template)?),
        };
        self.driver.execute(statement, args)
    }

    pub fn transaction(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.query("BEGIN")?;
        match work(self) {
            Ok(()) => self.query("COMMIT").map(drop),
            Err(error) => self.query("ROLLBACK").and(Err(error)),
        }
    }

    pub fn rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        self.driver.rows(sql)
    }

    /// The first value, or nothing.
    pub fn value(&mut self, sql: &str) -> Result<String> {
        Ok(self.rows(sql)?.into_iter().flatten().next().unwrap_or_default())
    }

    /// Whichever spelling is this server's.
    pub fn either<'a>(&self, mysql: &'a str, postgres: &'a str) -> &'a str {
        if self.protocol == Protocol::Mysql { mysql } else { postgres }
    }

    /// Brings the planner's statistics up to date, and in PostgreSQL lets covering indexes be used.
    pub fn analyze(&mut self, table: &str) -> Result<()> {
        self.query(&format!("{} {table}", self.either("ANALYZE TABLE", "VACUUM ANALYZE"))).map(drop)
    }
}

/// Appends `template` with its values in place.
pub(crate) fn write_statement(template: &str, args: &[Arg<'_>], out: &mut String) {
    let mut args = args.iter();
    for part in template.split('?') {
        out.push_str(part);
        match args.next() {
            Some(Arg::Int(number)) => out.push_str(itoa::Buffer::new().format(*number)),
            Some(Arg::Text(text)) => out.extend(["'", text, "'"]),
            None => {}
        }
    }
}
