//! A table's columns, as far as they guide reading and writing.

use std::fmt;
use std::str::FromStr;

use varve_wire::Client;

use super::Result;
use super::server::{field, texts};
use crate::quote;

#[derive(Clone, Debug, PartialEq)]
pub struct TableName {
    database: String,
    table: String,
}

impl FromStr for TableName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_outside_backticks = |&at: &usize| text[..at].matches('`').count().is_multiple_of(2);
        let dots: Vec<_> = text.match_indices('.').map(|(at, _)| at).filter(is_outside_backticks).collect();
        let name = |part: &str| match part.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
            Some(inner) => inner.replace("``", "`"),
            None => part.to_owned(),
        };
        match dots[..] {
            [at] if at > 0 && at + 1 < text.len() => {
                Ok(Self { database: name(&text[..at]), table: name(&text[at + 1..]) })
            }
            _ => Err("write DATABASE.TABLE, with backticks around a name that has a dot"),
        }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

impl TableName {
    pub(super) fn sql(&self) -> String {
        format!("{}.{}", quote::identifier(&self.database), quote::identifier(&self.table))
    }

    /// One of its columns in `information_schema.TABLES`.
    pub(super) fn property(&self, client: &mut Client, column: &str) -> Result<Option<String>> {
        let (database, table) = (quote::string(&self.database), quote::string(&self.table));
        let sql = format!(
            "SELECT {column} FROM information_schema.TABLES WHERE TABLE_SCHEMA = {database} AND TABLE_NAME = {table}"
        );
        Ok(texts(client, &sql)?.into_iter().flatten().next().flatten())
    }

    pub(super) fn columns(&self, client: &mut Client) -> Result<Vec<Column>> {
        let rows = texts(client, &format!("SHOW COLUMNS FROM {}", self.sql()))?;
        Ok(rows.iter().map(|row| Column::described_by(row)).collect())
    }

    pub(super) fn primary_key(&self, client: &mut Client) -> Result<Vec<String>> {
        let (index, column) = (2, 4);
        let rows = texts(client, &format!("SHOW INDEX FROM {}", self.sql()))?;
        let parts = rows.iter().filter(|row| field(row, index) == "PRIMARY");
        Ok(parts.map(|row| field(row, column).to_owned()).collect())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// An integer, a DECIMAL, or a FLOAT or DOUBLE with a fixed number of decimals.
    Exact,
    Float,
    Double,
    Bit,
    Year,
    Date,
    DateTime,
    Timestamp,
    Time,
    Text,
    Enum,
    Set,
    Json,
    Binary,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// As `SHOW COLUMNS` writes it.
    pub sql_type: String,
    pub kind: Kind,
    /// How many digits it keeps after the point, of a number or of a second.
    pub scale: usize,
    /// For `AUTO_INCREMENT`, NULL asks for the next value.
    pub takes_null: bool,
    pub has_default: bool,
    pub is_generated: bool,
}

impl Column {
    fn described_by(row: &[Option<String>]) -> Column {
        let [name, sql_type, nullable, _key, _default, extra] = std::array::from_fn(|at| field(row, at));
        let mut words = sql_type.split(['(', ')']);
        let base = words.next().and_then(|it| it.split(' ').next()).unwrap_or_default();
        let size = words.next().unwrap_or_default();
        let decimals = size.split_once(',').map(|(_, decimals)| decimals);
        let kind = match base {
            "float" if decimals.is_none() => Kind::Float,
            "double" if decimals.is_none() => Kind::Double,
            "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "decimal" | "float" | "double" => {
                Kind::Exact
            }
            "bit" => Kind::Bit,
            "year" => Kind::Year,
            "date" => Kind::Date,
            "datetime" => Kind::DateTime,
            "timestamp" => Kind::Timestamp,
            "time" => Kind::Time,
            "enum" => Kind::Enum,
            "set" => Kind::Set,
            "json" => Kind::Json,
            _ if base.ends_with("char") || base.ends_with("text") => Kind::Text,
            _ => Kind::Binary,
        };
        let scale = match kind {
            Kind::Exact => decimals.and_then(|it| it.parse().ok()).unwrap_or(0),
            Kind::DateTime | Kind::Timestamp | Kind::Time => size.parse().unwrap_or(0),
            Kind::Float | Kind::Double => usize::MAX,
            _ => 0,
        };
        Column {
            name: name.to_owned(),
            sql_type: sql_type.to_owned(),
            kind,
            scale,
            takes_null: nullable == "YES" || extra.contains("auto_increment"),
            has_default: matches!(row.get(4), Some(Some(_))),
            is_generated: extra.contains("VIRTUAL GENERATED") || extra.contains("STORED GENERATED"),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Exact | Kind::Float | Kind::Double | Kind::Bit | Kind::Year)
    }

    pub fn is_string(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Enum | Kind::Set | Kind::Binary)
    }

    /// Whether `label`, which must need no escapes, is a member of this ENUM or SET.
    pub fn has_member(&self, label: &str) -> bool {
        ["(", ","].iter().any(|before| {
            [")", ","].iter().any(|after| self.sql_type.contains(&format!("{before}'{label}'{after}")))
        })
    }

    pub fn can_be_empty(&self) -> bool {
        self.is_string() && (self.kind != Kind::Enum || self.has_member(""))
    }
}

#[cfg(test)]
mod tests {
    use super::TableName;

    #[test]
    fn backticks_let_a_name_have_a_dot() {
        let sql = |text: &str| text.parse::<TableName>().ok().map(|name| name.sql());
        assert_eq!(sql("shop.order items").as_deref(), Some("`shop`.`order items`"));
        assert_eq!(sql("`a.b`.`c``.d`").as_deref(), Some("`a.b`.`c``.d`"));
        assert!(["orders", "a.b.c", ".b", "a."].iter().all(|text| sql(text).is_none()));
    }
}
