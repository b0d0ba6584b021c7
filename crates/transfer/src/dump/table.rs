//! How a table's rows are asked for and written, so that every value comes back the same.

use serde::{Deserialize, Serialize};

use super::journal::Chunk;
use crate::archive::full_name;
use crate::quote::{identifier, push_string};

/// A literal for each column of [`Table::key`].
pub type Key = Vec<String>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Table {
    pub database: String,
    pub name: String,
    /// Without the generated ones.
    pub columns: Vec<Column>,
    /// The index that orders the rows, or nothing.
    pub index: String,
    /// Its first columns, for as long as comparing them agrees with its order.
    pub key: Vec<KeyColumn>,
    pub estimated_rows: u64,
    pub estimated_row_bytes: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub form: Form,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KeyColumn {
    pub column: Column,
    /// These decide the order of its values, and so which rows lie between two keys.
    pub column_type: String,
    pub collation: String,
    pub is_descending: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Number,
    /// A FLOAT's own text has only six digits, so it is read as a double.
    Approximate,
    /// Read as the number that is stored.
    Bits,
    /// A string that is UTF-8, a date or a time.
    Text,
    /// A string in that character set, byte for byte.
    Encoded(String),
}

impl Form {
    /// From a column's row in `information_schema`.
    pub fn of(data_type: &str, column_type: &str, charset: &str) -> Self {
        match (data_type, charset) {
            ("tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "decimal" | "year", _) => Self::Number,
            ("float" | "double", _) => Self::Approximate,
            ("bit", _) => Self::Bits,
            // A member may be empty, and would then read the same as none.
            ("enum" | "set", _) if ["('',", "('')", ",''"].iter().any(|it| column_type.contains(it)) => {
                Self::Bits
            }
            ("date" | "time" | "datetime" | "timestamp" | "json", _) => Self::Text,
            (_, "utf8mb4" | "utf8mb3" | "utf8") => Self::Text,
            (_, "") => Self::Encoded("binary".into()),
            _ => Self::Encoded(charset.into()),
        }
    }

    #[inline]
    pub fn push_literal(&self, out: &mut Vec<u8>, value: Option<&[u8]>) {
        match (self, value) {
            (_, None) => out.extend_from_slice(b"NULL"),
            (Self::Number | Self::Bits, Some(digits)) => out.extend_from_slice(digits),
            (Self::Approximate, Some(digits)) => {
                out.extend_from_slice(digits);
                // With no exponent it would be read as a decimal, which has no negative zero.
                if !digits.contains(&b'e') {
                    out.extend_from_slice(b"e0");
                }
            }
            (Self::Text, Some(text)) => push_string(out, text),
            (Self::Encoded(charset), Some(bytes)) => {
                out.push(b'_');
                out.extend_from_slice(charset.as_bytes());
                push_string(out, bytes);
            }
        }
    }

    /// As [`Self::push_literal`], but always UTF-8.
    pub fn key_literal(&self, value: &[u8]) -> String {
        let hexadecimal = || value.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        if let Self::Encoded(charset) = self {
            return format!("_{charset} X'{}'", hexadecimal());
        }
        let mut literal = Vec::new();
        self.push_literal(&mut literal, Some(value));
        String::from_utf8(literal).unwrap_or_else(|_| format!("_utf8mb4 X'{}'", hexadecimal()))
    }
}

impl Column {
    fn selected(&self) -> String {
        let name = identifier(&self.name);
        match self.form {
            Form::Approximate => format!("{name} * 1e0"),
            Form::Bits => format!("CAST({name} AS UNSIGNED)"),
            _ => name,
        }
    }
}

fn joined<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(",")
}

impl Table {
    pub fn full_name(&self) -> String {
        full_name(&self.database, &self.name)
    }

    /// Whether the chunks of one make sense for the other.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.full_name(), &self.columns, &self.key) == (other.full_name(), &other.columns, &other.key)
    }

    pub fn can_be_cut(&self) -> bool {
        !self.key.is_empty()
    }

    /// A statement up to its first row.
    pub fn insert_head(&self) -> String {
        let columns = joined(&self.columns, |column| identifier(&column.name));
        format!("INSERT INTO {} ({columns}) VALUES\n", identifier(&self.name))
    }

    pub fn select_rows(&self, chunk: &Chunk) -> String {
        let columns =
            if self.columns.is_empty() { "1".into() } else { joined(&self.columns, Column::selected) };
        self.select(&columns, chunk)
    }

    /// Gives the key of the chunk's row with this number, counting from one, if it has that many.
    pub fn select_key(&self, chunk: &Chunk, row: u64) -> String {
        let columns = joined(&self.key, |part| part.column.selected());
        format!("{} LIMIT 1 OFFSET {}", self.select(&columns, chunk), row - 1)
    }

    fn select(&self, columns: &str, chunk: &Chunk) -> String {
        let mut sql = format!("SELECT {columns} FROM {}", self.full_name());
        if !self.can_be_cut() {
            return sql;
        }
        sql += &format!(" FORCE INDEX ({})", identifier(&self.index));
        let bounds = [(&chunk.after, true), (&chunk.through, false)];
        let bounds = bounds.iter().filter_map(|(key, is_start)| Some(self.bound(key.as_ref()?, *is_start)));
        for (word, bound) in ["WHERE", "AND"].into_iter().zip(bounds) {
            sql += &format!(" {word} ({bound})");
        }
        let order =
            |part: &KeyColumn| identifier(&part.column.name) + if part.is_descending { " DESC" } else { "" };
        format!("{sql} ORDER BY {}", joined(&self.key, order))
    }

    /// Holds for the rows after `key` in the index, or else for all the others. MySQL finds no range for a comparison
    /// of rows, so it is spelled out.
    fn bound(&self, key: &Key, is_start: bool) -> String {
        let (mut equalities, mut cases) = (String::new(), Vec::new());
        for (at, (part, value)) in self.key.iter().zip(key).enumerate() {
            let name = identifier(&part.column.name);
            let direction = if is_start != part.is_descending { ">" } else { "<" };
            let inclusive = if !is_start && at + 1 == key.len() { "=" } else { "" };
            cases.push(format!("{equalities}{name} {direction}{inclusive} {value}"));
            equalities += &format!("{name} = {value} AND ");
        }
        cases.join(" OR ")
    }
}
