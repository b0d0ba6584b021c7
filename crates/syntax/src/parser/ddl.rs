//! Statements that define and maintain databases, tables and indexes.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{
    CreateDatabase, CreateTable, KeyDef, KeyKind, KeyPart, Maintenance, Name, Statement, TableOptions,
};
use crate::lexer::Kind;

/// What MySQL can create and drop, and Varve cannot.
const OTHER_OBJECTS: &[&str] = &[
    "EVENT",
    "FUNCTION",
    "LOGFILE",
    "PROCEDURE",
    "RESOURCE",
    "ROLE",
    "SERVER",
    "SPATIAL",
    "TABLESPACE",
    "TRIGGER",
    "UNDO",
    "USER",
    "VIEW",
];

/// Table options that tune another engine's storage and cannot change a result.
const STORAGE_TUNING: &[&str] = &[
    "AUTOEXTEND_SIZE",
    "AVG_ROW_LENGTH",
    "CHECKSUM",
    "DELAY_KEY_WRITE",
    "KEY_BLOCK_SIZE",
    "MAX_ROWS",
    "MIN_ROWS",
    "PACK_KEYS",
    "ROW_FORMAT",
    "STATS_AUTO_RECALC",
    "STATS_PERSISTENT",
    "STATS_SAMPLE_PAGES",
];

const OTHER_TABLE_OPTIONS: &[&str] = &[
    "COMPACTION",
    "COMPRESSION",
    "CONNECTION",
    "DATA",
    "ENGINE_ATTRIBUTE",
    "INDEX",
    "INSERT_METHOD",
    "PASSWORD",
    "SECONDARY_ENGINE",
    "SECONDARY_ENGINE_ATTRIBUTE",
    "STORAGE",
    "TABLESPACE",
    "TTL",
    "UNION",
];

impl<'a> Parser<'a> {
    pub(super) fn create(&mut self) -> Result<Statement<'a>> {
        if self.eat_any(&["DATABASE", "SCHEMA"]) {
            return self.create_database();
        }
        if self.eat_word("TABLE") {
            return self.create_table();
        }
        if self.at_any(OTHER_OBJECTS) || self.at_any(&["AGGREGATE", "FULLTEXT"]) {
            return self.refuse_word("CREATE");
        }
        self.refuse(&["TEMPORARY"], "temporary tables")?;
        self.refuse(&["OR", "ALGORITHM", "DEFINER", "SQL"], "views and stored programs")?;
        self.create_index()
    }

    pub(super) fn if_not_exists(&mut self) -> Result<bool> {
        self.eat_phrase(&["IF", "NOT", "EXISTS"])
    }

    fn create_database(&mut self) -> Result<Statement<'a>> {
        let (if_not_exists, name) = (self.if_not_exists()?, self.name()?);
        let mut options = TableOptions::default();
        while self.inherited_option(&mut options)? {}
        let TableOptions { charset, collation, .. } = options;
        Ok(Statement::CreateDatabase(CreateDatabase { name, if_not_exists, charset, collation }))
    }

    /// Consumes an option that tables share with databases, if one is here.
    fn inherited_option(&mut self, options: &mut TableOptions<'a>) -> Result<bool> {
        let after_default = self.eat_word("DEFAULT");
        if self.eat_charset_keyword()? {
            options.charset = self.option_value(Self::charset_or_default)?;
        } else if self.eat_word("COLLATE") {
            options.collation = self.option_value(Self::charset_or_default)?;
        } else if self.eat_word("ENCRYPTION") {
            if !self.option_value(Self::string)?.eq_ignore_ascii_case(b"N") {
                return Err(Error::unsupported("ENCRYPTION"));
            }
        } else {
            return if after_default { self.unexpected() } else { Ok(false) };
        }
        Ok(true)
    }

    fn option_value<T>(&mut self, value: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.eat(Kind::Eq);
        value(self)
    }

    fn skip_option_value(&mut self) -> Result<()> {
        self.eat(Kind::Eq);
        if self.eat(Kind::Word) { Ok(()) } else { self.integer().map(drop) }
    }

    fn create_table(&mut self) -> Result<Statement<'a>> {
        let (if_not_exists, name) = (self.if_not_exists()?, self.table_name()?);
        let (mut columns, mut keys) = (Vec::new(), Vec::new());
        let has_elements = self.eat(Kind::Open);
        self.refuse(&["LIKE"], "CREATE TABLE ... LIKE")?;
        if has_elements {
            self.refuse(&["SELECT", "WITH"], "CREATE TABLE ... SELECT")?;
            self.list(|p| {
                if p.at_name() {
                    columns.push(p.column_def(&mut keys)?);
                } else {
                    keys.push(p.key_def()?);
                }
                Ok(())
            })?;
            self.expect(Kind::Close)?;
        }
        let options = self.table_options()?;
        self.refuse(&["PARTITION"], "partitions")?;
        self.refuse(&["AS", "SELECT", "WITH", "TABLE", "IGNORE", "REPLACE"], "CREATE TABLE ... SELECT")?;
        Ok(Statement::CreateTable(Box::new(CreateTable { name, if_not_exists, columns, keys, options })))
    }

    fn table_options(&mut self) -> Result<TableOptions<'a>> {
        let mut options = TableOptions::default();
        let mut after_comma = false;
        loop {
            if self.eat_word("ENGINE") {
                options.engine = Some(self.option_value(Self::name_or_string)?);
            } else if self.eat_word("AUTO_INCREMENT") {
                options.auto_increment = Some(self.option_value(Self::integer)?);
            } else if self.eat_word("COMMENT") {
                options.comment = Some(self.option_value(Self::string)?);
            } else if self.eat_any(STORAGE_TUNING) {
                self.skip_option_value()?;
            } else if self.at_any(OTHER_TABLE_OPTIONS) {
                return self.refuse_word("the table option");
            } else if !self.inherited_option(&mut options)? {
                return if after_comma { self.unexpected() } else { Ok(options) };
            }
            after_comma = self.eat(Kind::Comma);
        }
    }

    fn key_def(&mut self) -> Result<KeyDef<'a>> {
        let is_constraint = self.eat_word("CONSTRAINT");
        let constraint = if is_constraint { self.optional_name()? } else { None };
        self.refuse(&["FOREIGN"], "foreign keys")?;
        self.refuse(&["CHECK"], "CHECK constraints")?;
        self.refuse(&["FULLTEXT", "SPATIAL"], "FULLTEXT and SPATIAL indexes")?;
        let kind = if self.eat_phrase(&["PRIMARY", "KEY"])? {
            KeyKind::Primary
        } else if self.eat_word("UNIQUE") {
            self.eat_any(&["KEY", "INDEX"]);
            KeyKind::Unique
        } else if !is_constraint && self.eat_any(&["KEY", "INDEX"]) {
            KeyKind::Index
        } else {
            return self.unexpected();
        };
        let name = self.optional_name()?.or(constraint);
        self.eat_index_type()?;
        self.key_body(kind, name)
    }

    fn optional_name(&mut self) -> Result<Option<Name<'a>>> {
        self.at_name().then(|| self.name()).transpose()
    }

    /// InnoDB too builds the same ordered index, whichever type is asked for.
    fn eat_index_type(&mut self) -> Result<bool> {
        Ok(self.clause(&["USING"], |p| p.expect_any(&["BTREE", "HASH"]))?.is_some())
    }

    /// An index's columns and options.
    fn key_body(&mut self, kind: KeyKind, name: Option<Name<'a>>) -> Result<KeyDef<'a>> {
        self.charge(size_of::<KeyDef>())?;
        let parts = self.bracketed(|p| p.list(Self::key_part))?;
        let mut comment = None;
        loop {
            self.refuse(&["INVISIBLE"], "invisible indexes")?;
            if self.eat_word("COMMENT") {
                comment = Some(self.string()?);
            } else if self.eat_word("KEY_BLOCK_SIZE") {
                self.skip_option_value()?;
            } else if !self.eat_word("VISIBLE") && !self.eat_index_type()? {
                return Ok(KeyDef { kind, name, parts, comment });
            }
        }
    }

    fn key_part(&mut self) -> Result<KeyPart<'a>> {
        if self.at(Kind::Open) {
            return Err(Error::unsupported("functional indexes"));
        }
        Ok(KeyPart {
            column: self.name()?,
            prefix_length: self.optional_length()?,
            descending: self.descending(),
        })
    }

    fn create_index(&mut self) -> Result<Statement<'a>> {
        let kind = if self.eat_word("UNIQUE") { KeyKind::Unique } else { KeyKind::Index };
        self.expect_word("INDEX")?;
        let name = self.name()?;
        self.eat_index_type()?;
        self.expect_word("ON")?;
        let table = self.table_name()?;
        let key = Box::new(self.key_body(kind, Some(name))?);
        self.algorithm_and_lock()?;
        Ok(Statement::CreateIndex { table, key })
    }

    /// Any choice but DEFAULT asks for a promise about concurrent statements.
    fn algorithm_and_lock(&mut self) -> Result<()> {
        while self.at_any(&["ALGORITHM", "LOCK"]) {
            let clause = self.take(self.keyword());
            self.eat(Kind::Eq);
            if self.at_name() {
                return self.refuse_word(&format!("{} =", clause.as_str()));
            }
            self.expect_word("DEFAULT")?;
        }
        Ok(())
    }

    pub(super) fn drop(&mut self) -> Result<Statement<'a>> {
        if self.eat_any(&["DATABASE", "SCHEMA"]) {
            return Ok(Statement::DropDatabase {
                if_exists: self.eat_phrase(&["IF", "EXISTS"])?,
                name: self.name()?,
            });
        }
        if self.eat_word("INDEX") {
            let name = self.name()?;
            self.expect_word("ON")?;
            let table = self.table_name()?;
            self.algorithm_and_lock()?;
            return Ok(Statement::DropIndex { table, name });
        }
        if self.eat_word("VIEW") {
            let (if_exists, views) = (self.eat_phrase(&["IF", "EXISTS"])?, self.list(Self::table_name)?);
            self.eat_any(&["RESTRICT", "CASCADE"]);
            return Ok(Statement::DropView { views, if_exists });
        }
        if self.at_any(OTHER_OBJECTS) || self.at_word("PREPARE") {
            return self.refuse_word("DROP");
        }
        self.refuse(&["TEMPORARY"], "temporary tables")?;
        self.expect_any(&["TABLE", "TABLES"])?;
        let if_exists = self.eat_phrase(&["IF", "EXISTS"])?;
        let tables = self.list(Self::table_name)?;
        self.eat_any(&["RESTRICT", "CASCADE"]);
        Ok(Statement::DropTable { tables, if_exists })
    }

    pub(super) fn truncate(&mut self) -> Result<Statement<'a>> {
        self.eat_word("TABLE");
        Ok(Statement::Truncate(self.table_name()?))
    }

    pub(super) fn maintain(&mut self) -> Result<Statement<'a>> {
        let action = match self.take(self.keyword()).as_str() {
            "OPTIMIZE" => Maintenance::Optimize,
            "ANALYZE" => Maintenance::Analyze,
            _ => Maintenance::Check,
        };
        if action != Maintenance::Check {
            self.eat_any(&["NO_WRITE_TO_BINLOG", "LOCAL"]);
        }
        self.expect_any(&["TABLE", "TABLES"])?;
        let tables = self.list(Self::table_name)?;
        match action {
            Maintenance::Optimize => {}
            Maintenance::Analyze => self.refuse(&["UPDATE", "DROP"], "histograms")?,
            // Every check is a full one.
            Maintenance::Check => {
                const DEPTHS: &[&str] = &["QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED"];
                while self.eat_any(DEPTHS) || self.eat_phrase(&["FOR", "UPGRADE"])? {}
            }
        }
        Ok(Statement::Maintain { action, tables })
    }
}
