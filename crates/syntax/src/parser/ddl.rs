//! Statements that define and maintain databases, tables and indexes.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{
    Constraints, CreateDatabase, CreateSelect, CreateTable, HistogramChange, Maintenance, STORAGE_TUNING,
    Statement, TTL_UNITS, TableOptions, TtlOption,
};
use crate::lexer::Kind;

const DEFAULT_BUCKETS: u32 = 100;
const MAX_BUCKETS: u32 = 1024;

/// What MySQL can create and drop, and Varve cannot.
const OTHER_OBJECTS: &[&str] = &["EVENT", "LOGFILE", "SERVER", "SPATIAL", "TABLESPACE", "UNDO"];

const ROW_FORMATS: &[&str] = &["COMPACT", "COMPRESSED", "DEFAULT", "DYNAMIC", "FIXED", "REDUNDANT"];

const OTHER_TABLE_OPTIONS: &[&str] = &[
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

    pub(super) fn alter_database(&mut self) -> Result<Statement<'a>> {
        self.advance();
        let name =
            (self.at_name() && !self.at_any(&["CHARSET", "ENCRYPTION"])).then(|| self.name()).transpose()?;
        let (mut options, start) = (Box::default(), self.consumed);
        while self.inherited_option(&mut options)? {}
        self.refuse(&["READ"], "ALTER DATABASE ... READ ONLY")?;
        if self.consumed == start {
            self.unexpected()
        } else {
            Ok(Statement::AlterDatabase { name, options })
        }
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

    pub(super) fn option_value<T>(&mut self, value: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.eat(Kind::Eq);
        value(self)
    }

    pub(super) fn skip_option_value(&mut self) -> Result<()> {
        self.eat(Kind::Eq);
        if self.eat(Kind::Word) { Ok(()) } else { self.integer().map(drop) }
    }

    fn tuning_value(&mut self, option: &str) -> Result<String> {
        let is_format = option == "ROW_FORMAT";
        let words = if is_format { ROW_FORMATS } else { &["DEFAULT"] };
        match words.iter().find(|word| self.at_word(word)) {
            Some(word) => Ok(self.take((*word).to_owned())),
            None if is_format => self.unexpected(),
            // A size may have a suffix, as in 4M.
            None if option == "AUTOEXTEND_SIZE" => self.skip_option_value().map(|()| "DEFAULT".to_owned()),
            None => self.integer().map(|value| value.to_string()),
        }
    }

    fn create_table(&mut self) -> Result<Statement<'a>> {
        let (if_not_exists, name) = (self.if_not_exists()?, self.table_name()?);
        let mut create = Box::new(CreateTable {
            name,
            if_not_exists,
            columns: Vec::new(),
            constraints: Constraints::default(),
            options: TableOptions::default(),
            like: None,
            select: None,
            awaits_rows: false,
        });

        let has_elements = !self.opens_query() && self.eat(Kind::Open);
        create.like = self.clause(&["LIKE"], Self::table_name)?;
        if has_elements {
            if create.like.is_none() {
                create.columns = self.table_elements(&mut create.constraints)?;
            }
            self.expect(Kind::Close)?;
        }
        if create.like.is_none() {
            self.list_start = self.token.span.start;
            while self.table_option(&mut create.options)? {
                if self.eat(Kind::Comma) && !self.at(Kind::Word) {
                    return self.unexpected();
                }
            }
            self.refuse(&["PARTITION"], "partitions")?;
            let ignore = self.eat_word("IGNORE");
            let replace = !ignore && self.eat_word("REPLACE");
            if self.eat_word("AS") || ignore || replace || self.at_query() || self.at(Kind::Open) {
                create.select = Some(CreateSelect { query: self.query()?, ignore, replace });
            } else {
                create.awaits_rows = self.eat_phrase(&["START", "TRANSACTION"])?;
            }
        }
        Ok(Statement::CreateTable(create))
    }

    /// Consumes a table's option, if one is here.
    pub(super) fn table_option(&mut self, options: &mut TableOptions<'a>) -> Result<bool> {
        if self.eat_word("ENGINE") {
            options.engine = Some(self.option_value(Self::name_or_string)?);
        } else if self.eat_word("AUTO_INCREMENT") {
            options.auto_increment = Some(self.option_value(Self::integer)?);
        } else if self.eat_word("COMMENT") {
            options.comment = Some(self.option_value(Self::string)?);
        } else if self.at_any(&["COMPACTION", "COMPRESSION", "TTL"]) {
            self.own_option(|p| match p.take(p.keyword()).as_str() {
                "COMPACTION" => {
                    p.option_value(Self::name_or_string).map(|name| options.compaction = Some(name))
                }
                "COMPRESSION" => {
                    p.option_value(Self::name_or_string).map(|name| options.compression = Some(name))
                }
                _ => p.option_value(Self::ttl).map(|ttl| options.ttl = Some(ttl)),
            })?;
        } else if let Some(&name) = STORAGE_TUNING.iter().find(|name| self.at_word(name)) {
            self.advance();
            let value = self.option_value(|p| p.tuning_value(name))?;
            options.tuning.retain(|(earlier, _)| *earlier != name);
            options.tuning.push((name, value));
        } else if self.at_any(OTHER_TABLE_OPTIONS) {
            return self.refuse_word("the table option");
        } else {
            return self.inherited_option(options);
        }
        Ok(true)
    }

    fn ttl(&mut self) -> Result<TtlOption<'a>> {
        let column = self.name()?;
        if !self.eat(Kind::Plus) {
            return Ok(TtlOption::Set { column, seconds: 0 });
        }
        self.expect_word("INTERVAL")?;
        let count = self.integer()?;
        let unit = self.interval_unit()?.name();
        match TTL_UNITS.iter().find(|(name, _)| *name == unit) {
            Some((_, seconds)) => Ok(TtlOption::Set { column, seconds: count.saturating_mul(*seconds) }),
            None => Err(Error::unsupported(format_args!("a TTL in the unit {unit}"))),
        }
    }

    pub(super) fn drop(&mut self) -> Result<Statement<'a>> {
        if self.eat_any(&["DATABASE", "SCHEMA"]) {
            return Ok(Statement::DropDatabase {
                if_exists: self.eat_phrase(&["IF", "EXISTS"])?,
                name: self.name()?,
            });
        }
        if self.eat_word("INDEX") {
            return self.drop_index();
        }
        if self.eat_word("VIEW") {
            let (if_exists, views) = (self.eat_phrase(&["IF", "EXISTS"])?, self.list(Self::table_name)?);
            self.eat_any(&["RESTRICT", "CASCADE"]);
            return Ok(Statement::DropView { views, if_exists });
        }
        if self.at_any(OTHER_OBJECTS) {
            return self.refuse_word("DROP");
        }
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
        let is_logged = action != Maintenance::Check && !self.eat_any(&["NO_WRITE_TO_BINLOG", "LOCAL"]);
        self.expect_any(&["TABLE", "TABLES"])?;
        let tables = self.list(Self::table_name)?;
        let mut histograms = None;
        match action {
            Maintenance::Analyze if self.at_any(&["UPDATE", "DROP"]) => {
                histograms = Some(self.histogram_change(is_logged)?.into());
            }
            Maintenance::Optimize | Maintenance::Analyze => {}
            // Every check is a full one.
            Maintenance::Check => {
                const DEPTHS: &[&str] = &["QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED"];
                while self.eat_any(DEPTHS) || self.eat_phrase(&["FOR", "UPGRADE"])? {}
            }
        }
        Ok(Statement::Maintain { action, tables, histograms })
    }

    fn histogram_change(&mut self, is_logged: bool) -> Result<HistogramChange<'a>> {
        let updates = self.take(self.at_word("UPDATE"));
        self.expect_word("HISTOGRAM")?;
        self.expect_word("ON")?;
        let columns = self.list(Self::name)?;
        if !updates {
            return Ok(HistogramChange { columns, buckets: None, is_logged });
        }
        self.refuse(&["USING"], "UPDATE HISTOGRAM ... USING DATA")?;
        let mut buckets = DEFAULT_BUCKETS;
        if self.eat_word("WITH") {
            buckets = self.length()?;
            self.expect_word("BUCKETS")?;
        }
        if !(1..=MAX_BUCKETS).contains(&buckets) {
            return Err(Error::new(
                1690,
                "22003",
                "Number of buckets value is out of range in 'ANALYZE TABLE'",
            ));
        }
        self.refuse(&["AUTO"], "UPDATE HISTOGRAM ... AUTO UPDATE")?;
        self.eat_phrase(&["MANUAL", "UPDATE"])?;
        Ok(HistogramChange { columns, buckets: Some(buckets), is_logged })
    }
}
