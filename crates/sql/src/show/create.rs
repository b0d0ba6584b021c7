//! Definitions as SQL, spelled exactly as MySQL spells them, because tools parse them.

use std::fmt::{self, Display, Formatter};

use varve_store::{
    CheckOption, ColumnDef, Compaction, Compression, DatabaseDef, ForeignKeyDef, Formula, IndexDef,
    IndexKind, ReferenceAction, Table, TableDef, ViewAlgorithm, ViewDef, ViewSecurity,
};
use varve_syntax::ast::{STORAGE_TUNING, TTL_UNITS};
use varve_types::temporal::{TemporalKind, TimeZone};
use varve_types::{Collation, Datum, SqlMode, SqlType, Value};

use crate::rules::clock_digits;
use crate::spelling::{Identifier, Quote, Quoted, hex};
use crate::variables::Settings;

pub(super) struct CreateDatabase<'a> {
    pub def: &'a DatabaseDef,
    pub if_not_exists: bool,
    pub quote: Quote,
}

impl Display for CreateDatabase<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let guard = if self.if_not_exists { "/*!32312 IF NOT EXISTS*/ " } else { "" };
        let (name, collation) = (Identifier(&self.def.name, self.quote), self.def.collation);
        write!(
            f,
            "CREATE DATABASE {guard}{name} /*!40100 DEFAULT CHARACTER SET {}",
            collation.charset().name()
        )?;
        if is_spelled_out(collation) {
            write!(f, " COLLATE {}", collation.name())?;
        }
        f.write_str(" */ /*!80016 DEFAULT ENCRYPTION='N' */")
    }
}

pub(super) struct CreateView<'a> {
    pub def: &'a ViewDef,
    pub query: &'a str,
    pub names_database: bool,
    pub quote: Quote,
}

impl Display for CreateView<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (def, name) = (self.def, |name| Identifier(name, self.quote));
        let algorithm = match def.algorithm {
            ViewAlgorithm::Undefined => "UNDEFINED",
            ViewAlgorithm::Merge => "MERGE",
            ViewAlgorithm::TempTable => "TEMPTABLE",
        };
        let (user, host) = def.definer.rsplit_once('@').unwrap_or((&def.definer, "%"));
        let security = security_text(def.security);
        write!(
            f,
            "CREATE ALGORITHM={algorithm} DEFINER={}@{} SQL SECURITY {security} VIEW ",
            name(user),
            name(host)
        )?;
        if self.names_database {
            write!(f, "{}.", name(&def.database))?;
        }
        name(&def.name).fmt(f)?;
        if !def.is_self_naming {
            let columns: Vec<String> = def.columns.iter().map(|column| name(column).to_string()).collect();
            write!(f, " ({})", columns.join(","))?;
        }
        write!(f, " AS {}", self.query)?;
        f.write_str(match def.check_option {
            CheckOption::None => "",
            CheckOption::Local => " WITH LOCAL CHECK OPTION",
            CheckOption::Cascaded => " WITH CASCADED CHECK OPTION",
        })
    }
}

pub(crate) struct CreateTable<'a>(pub &'a Table, pub Quote, pub &'a Settings);

impl Display for CreateTable<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (def, quote) = (self.0.def(), self.1);
        let kind =
            if crate::session::is_hidden_database(&def.database) { "TEMPORARY TABLE" } else { "TABLE" };
        write!(f, "CREATE {kind} {} (", Identifier(&def.name, quote))?;
        for (at, column) in def.columns.iter().filter(|column| !column.is_hidden).enumerate() {
            f.write_str(if at == 0 { "\n  " } else { ",\n  " })?;
            write_column(f, column, def.collation, quote, &self.2.time_zone)?;
        }
        for index in &def.indexes {
            f.write_str(",\n  ")?;
            write_index(f, index, def, quote)?;
        }
        for key in &def.foreign_keys {
            write!(f, ",\n  {}", ForeignKey { key, database: &def.database, quote })?;
        }
        for check in &def.checks {
            write!(f, ",\n  CONSTRAINT {} CHECK ({})", Identifier(&check.name, quote), check.expression)?;
            if !check.is_enforced {
                f.write_str(" /*!80016 NOT ENFORCED */")?;
            }
        }
        if self.2.sql_mode.contains(SqlMode::ANSI) {
            return f.write_str("\n)").and_then(|()| write_own_options(f, def, quote));
        }
        f.write_str("\n) ENGINE=InnoDB")?;
        if let Some(next) = next_auto_value(self.0).filter(|&next| next > 1) {
            write!(f, " AUTO_INCREMENT={next}")?;
        }
        write!(f, " DEFAULT CHARSET={}", def.collation.charset().name())?;
        if is_spelled_out(def.collation) {
            write!(f, " COLLATE={}", def.collation.name())?;
        }
        for name in STORAGE_TUNING {
            def.tuning.get(*name).map_or(Ok(()), |value| write!(f, " {name}={value}"))?;
        }
        write_comment(f, " COMMENT=", &def.comment)?;
        write_own_options(f, def, quote)
    }
}

/// Varve reads these comments, and MySQL skips them.
fn write_own_options(f: &mut Formatter<'_>, def: &TableDef, quote: Quote) -> fmt::Result {
    own_options(def, quote).try_for_each(|option| write!(f, " /*V! {option} */"))
}

/// The options that MySQL lacks, where they are not the defaults.
pub(crate) fn own_options(def: &TableDef, quote: Quote) -> impl Iterator<Item = String> {
    let compaction =
        (def.compaction != Compaction::default()).then(|| format!("COMPACTION='{}'", def.compaction.name()));
    let compression = (def.compression != Compression::default())
        .then(|| format!("COMPRESSION='{}'", def.compression.name()));
    let ttl = def.ttl.and_then(|ttl| {
        let column = Identifier(&def.columns[ttl.position(def)?].name, quote);
        let (unit, seconds) = TTL_UNITS[1..].iter().find(|(_, seconds)| ttl.seconds % seconds == 0)?;
        Some(match ttl.seconds / seconds {
            0 => format!("TTL={column}"),
            count => format!("TTL={column} + INTERVAL {count} {unit}"),
        })
    });
    [compaction, compression, ttl].into_iter().flatten()
}

struct ForeignKey<'a> {
    key: &'a ForeignKeyDef,
    /// The child's.
    database: &'a str,
    quote: Quote,
}

impl Display for ForeignKey<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (key, name) = (self.key, |name| Identifier(name, self.quote));
        let list = |names: &[String]| {
            names.iter().map(|it| Identifier(it, self.quote).to_string()).collect::<Vec<_>>().join(", ")
        };
        write!(f, "CONSTRAINT {} FOREIGN KEY ({}) REFERENCES ", name(&key.name), list(&key.columns))?;
        if key.parent.database != self.database {
            write!(f, "{}.", name(&key.parent.database))?;
        }
        write!(f, "{} ({})", name(&key.parent.name), list(&key.parent_columns))?;
        for (event, action) in [("DELETE", key.on_delete), ("UPDATE", key.on_update)] {
            if action != ReferenceAction::NoAction {
                write!(f, " ON {event} {}", action_text(action))?;
            }
        }
        Ok(())
    }
}

pub(crate) fn action_text(action: ReferenceAction) -> &'static str {
    match action {
        ReferenceAction::NoAction => "NO ACTION",
        ReferenceAction::Restrict => "RESTRICT",
        ReferenceAction::Cascade => "CASCADE",
        ReferenceAction::SetNull => "SET NULL",
        ReferenceAction::SetDefault => "SET DEFAULT",
    }
}

pub(crate) fn security_text(security: ViewSecurity) -> &'static str {
    if security == ViewSecurity::Definer { "DEFINER" } else { "INVOKER" }
}

/// A foreign key as errors quote it.
pub(crate) fn describe_foreign_key(child: &TableDef, key: &ForeignKeyDef) -> String {
    let (database, quote) = (&child.database, Quote::BACKTICK);
    format!(
        "{}.{}, {}",
        Identifier(database, quote),
        Identifier(&child.name, quote),
        ForeignKey { key, database, quote }
    )
}

fn current_timestamp(column: &ColumnDef) -> String {
    match clock_digits(&column.ty) {
        None | Some(0) => "CURRENT_TIMESTAMP".to_owned(),
        Some(digits) => format!("CURRENT_TIMESTAMP({digits})"),
    }
}

/// An expression as SHOW COLUMNS and SHOW INDEX give it.
pub(crate) fn escaped(expression: &str) -> String {
    expression.replace('\\', "\\\\").replace('\'', "\\'")
}

/// The column Extra of SHOW COLUMNS.
pub(crate) fn extra_text(column: &ColumnDef) -> String {
    let formula = column.formula.as_ref().map(|formula| match formula {
        Formula::DefaultNow | Formula::Default(_) => "DEFAULT_GENERATED",
        Formula::Generated { is_virtual: true, .. } => "VIRTUAL GENERATED",
        Formula::Generated { is_virtual: false, .. } => "STORED GENERATED",
    });
    let on_update = column.stamps_updates.then(|| format!("on update {}", current_timestamp(column)));
    let invisible = (!column.is_visible).then_some("INVISIBLE");
    let words = [formula, column.auto_increment.then_some("auto_increment"), on_update.as_deref(), invisible];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(crate) fn next_auto_value(table: &Table) -> Option<u64> {
    table.def().auto_increment_position().map(|_| table.auto_increment().last().saturating_add(1))
}

pub(crate) fn type_text(column: &ColumnDef) -> String {
    if column.is_boolean { "tinyint(1)".to_owned() } else { column.style.spell(&column.ty) }
}

/// As SHOW COLUMNS gives it.
pub(crate) fn default_text(column: &ColumnDef, zone: &TimeZone) -> Option<String> {
    match &column.formula {
        Some(Formula::DefaultNow) => return Some(current_timestamp(column)),
        Some(Formula::Default(expression)) => return Some(escaped(expression)),
        _ => {}
    }
    match column.default.as_ref()? {
        Value::Null => None,
        Value::Temporal(value) => Some(Datum::Temporal(value.in_zone(zone)).to_text()),
        Value::Bit(_, bits) => Some(format!("b'{bits:b}'")),
        value if !column.style.is_plain() => Some(column.style.text(value.as_datum())),
        Value::Bytes(bytes) if text_collation(column).is_none() && !bytes.is_empty() => {
            let is_padded = matches!(column.ty, SqlType::Char { .. });
            let last = bytes.iter().rposition(|&byte| byte != 0 || !is_padded);
            Some(format!("0x{}", hex(&bytes[..last.map_or(0, |at| at + 1)])))
        }
        value => Some(value.as_datum().to_text_as(&column.ty)),
    }
}

/// A character set's default collation goes unsaid, but for that of utf8mb4, which has changed over time.
fn is_spelled_out(collation: Collation) -> bool {
    collation == Collation::Utf8mb4AiCi || collation != collation.charset().default_collation()
}

/// The collation of a column that holds text.
pub(crate) fn text_collation(column: &ColumnDef) -> Option<Collation> {
    column.ty.collation().filter(|&collation| collation != Collation::Binary && column.ty != SqlType::Json)
}

fn write_column(
    f: &mut Formatter<'_>,
    column: &ColumnDef,
    table_collation: Collation,
    quote: Quote,
    zone: &TimeZone,
) -> fmt::Result {
    write!(f, "{} {}", Identifier(&column.name, quote), type_text(column))?;
    if let Some(collation) = text_collation(column) {
        let stands_out = column.names_collation || collation != table_collation;
        if stands_out {
            write!(f, " CHARACTER SET {}", collation.charset().name())?;
        }
        if column.names_collation
            || collation != collation.charset().default_collation()
            || (stands_out && is_spelled_out(collation))
        {
            write!(f, " COLLATE {}", collation.name())?;
        }
    }
    if let Some(Formula::Generated { expression, is_virtual }) = &column.formula {
        write!(f, " GENERATED ALWAYS AS ({expression}) {}", if *is_virtual { "VIRTUAL" } else { "STORED" })?;
    }
    if !column.nullable {
        f.write_str(" NOT NULL")?;
    } else if column.ty.temporal_kind() == Some(TemporalKind::Timestamp) {
        f.write_str(" NULL")?;
    }
    match &column.default {
        None => match &column.formula {
            Some(Formula::DefaultNow) => write!(f, " DEFAULT {}", current_timestamp(column))?,
            Some(Formula::Default(expression)) => write!(f, " DEFAULT ({expression})")?,
            _ => {}
        },
        Some(_)
            if column.is_generated()
                || column.auto_increment
                || matches!(column.ty, SqlType::Text { .. }) => {}
        Some(Value::Null) => f.write_str(" DEFAULT NULL")?,
        Some(Value::Bytes(bytes)) if text_collation(column).is_none() && str::from_utf8(bytes).is_err() => {
            write!(f, " DEFAULT 0x{}", hex(bytes))?
        }
        Some(value @ Value::Bytes(_)) => {
            write!(f, " DEFAULT {}", Quoted(&value.as_datum().to_text_as(&column.ty)))?
        }
        Some(Value::Bit(..)) => write!(f, " DEFAULT {}", default_text(column, zone).unwrap_or_default())?,
        Some(_) => write!(f, " DEFAULT {}", Quoted(&default_text(column, zone).unwrap_or_default()))?,
    }
    if column.auto_increment {
        f.write_str(" AUTO_INCREMENT")?;
    }
    if column.stamps_updates {
        write!(f, " ON UPDATE {}", current_timestamp(column))?;
    }
    if !column.is_visible {
        f.write_str(" /*!80023 INVISIBLE */")?;
    }
    write_comment(f, " COMMENT ", &column.comment)
}

fn write_index(f: &mut Formatter<'_>, index: &IndexDef, table: &TableDef, quote: Quote) -> fmt::Result {
    match index.kind {
        IndexKind::Primary => f.write_str("PRIMARY KEY ")?,
        IndexKind::Unique => write!(f, "UNIQUE KEY {} ", Identifier(&index.name, quote))?,
        IndexKind::Plain => write!(f, "KEY {} ", Identifier(&index.name, quote))?,
    }
    for (at, key) in index.columns.iter().enumerate() {
        let column = &table.columns[key.position];
        f.write_str(if at == 0 { "(" } else { "," })?;
        match column.expression().filter(|_| column.is_hidden) {
            Some(expression) => write!(f, "({expression})")?,
            None => Identifier(&column.name, quote).fmt(f)?,
        }
        if let Some(chars) = key.prefix {
            write!(f, "({chars})")?;
        }
        f.write_str(if key.descending { " DESC" } else { "" })?;
    }
    f.write_str(if index.names_type { ") USING BTREE" } else { ")" })?;
    write_comment(f, " COMMENT ", &index.comment)?;
    f.write_str(if index.is_visible { "" } else { " /*!80000 INVISIBLE */" })
}

fn write_comment(f: &mut Formatter<'_>, keyword: &str, comment: &str) -> fmt::Result {
    if comment.is_empty() { Ok(()) } else { write!(f, "{keyword}{}", Quoted(comment)) }
}
