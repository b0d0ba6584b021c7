//! LOAD DATA, and SELECT ... INTO a file.

use varve_types::Result;

use super::Parser;
use crate::ast::{FileFormat, IntoFile, Load, LoadField, Separator, Statement};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// After LOAD.
    pub(super) fn load(&mut self) -> Result<Statement<'a>> {
        self.expect_word("DATA")?;
        // These concern only other engines' table locks.
        self.eat_any(&["LOW_PRIORITY", "CONCURRENT"]);
        self.eat_word("FROM");
        let is_local = self.eat_word("LOCAL");
        if self.at_any(&["URL", "S3"]) {
            return self.refuse_word("LOAD DATA FROM");
        }
        self.expect_word("INFILE")?;
        let file = self.string()?;
        self.refuse(&["COUNT", "IN"], "bulk LOAD DATA")?;
        let replace = self.eat_word("REPLACE");
        let ignore = !replace && self.eat_word("IGNORE");
        self.expect_word("INTO")?;
        self.expect_word("TABLE")?;
        let table = self.table_name()?;
        self.refuse(&["PARTITION"], "partitions")?;
        let format = self.file_format()?;
        let lines =
            |p: &mut Self| p.integer().and_then(|count| p.expect_any(&["LINES", "ROWS"]).map(|()| count));
        let ignored_lines = self.clause(&["IGNORE"], lines)?.unwrap_or(0);
        let fields = match self.at(Kind::Open) {
            true => self.bracketed(|p| p.list_or_empty(Self::load_field))?,
            false => Vec::new(),
        };
        let assignments = self.clause(&["SET"], |p| p.list(Self::assignment))?.unwrap_or_default();
        self.refuse(&["PARALLEL", "MEMORY", "ALGORITHM"], "bulk LOAD DATA")?;
        let load =
            Load { is_local, file, replace, ignore, table, format, ignored_lines, fields, assignments };
        Ok(Statement::Load(load.into()))
    }

    fn load_field(&mut self) -> Result<LoadField<'a>> {
        match self.at(Kind::UserVariable) {
            true => self.user_variable().map(LoadField::Variable),
            false => self.column_name().map(LoadField::Column),
        }
    }

    /// At OUTFILE or DUMPFILE.
    pub(super) fn file_of_into(&mut self) -> Result<IntoFile<'a>> {
        let has_format = self.at_word("OUTFILE");
        self.advance();
        Ok(IntoFile { file: self.string()?, format: has_format.then(|| self.file_format()).transpose()? })
    }

    /// An option may be repeated, and the last counts.
    fn file_format(&mut self) -> Result<FileFormat<'a>> {
        let charset = self.eat_charset_keyword()?.then(|| self.charset_name()).transpose()?;
        let mut format = FileFormat { charset, ..FileFormat::default() };
        let mut has_more = self.eat_any(&["FIELDS", "COLUMNS"]);
        while has_more {
            if self.at_word("TERMINATED") {
                format.field_end = self.file_separator("TERMINATED")?;
            } else if self.at_word("ESCAPED") {
                format.escape = self.file_separator("ESCAPED")?;
            } else {
                format.encloses_only_strings |= self.eat_word("OPTIONALLY");
                format.enclosure = self.file_separator("ENCLOSED")?;
            }
            has_more = self.at_any(&["TERMINATED", "OPTIONALLY", "ENCLOSED", "ESCAPED"]);
        }
        has_more = self.eat_word("LINES");
        while has_more {
            match self.at_word("STARTING") {
                true => format.line_start = self.file_separator("STARTING")?,
                false => format.line_end = self.file_separator("TERMINATED")?,
            }
            has_more = self.at_any(&["STARTING", "TERMINATED"]);
        }
        Ok(format)
    }

    fn file_separator(&mut self, word: &str) -> Result<Option<Separator<'a>>> {
        self.expect_word(word)?;
        self.expect_word("BY")?;
        Ok(Some(match self.binary_string() {
            Some(bytes) => Separator::Binary(bytes),
            None => Separator::Text(self.string()?),
        }))
    }
}
