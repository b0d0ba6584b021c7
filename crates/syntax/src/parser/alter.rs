//! ALTER TABLE, RENAME TABLE, and CREATE INDEX and DROP INDEX, which are short for an ALTER TABLE.

use varve_types::Result;

use super::Parser;
use crate::ast::{AlterAction, AlterTable, ColumnChange, KeyKind, Name, Place, Statement, TtlOption};
use crate::lexer::Kind;

const PARTITION_VERBS: &[&str] = &[
    "ANALYZE",
    "CHECK",
    "COALESCE",
    "EXCHANGE",
    "OPTIMIZE",
    "PARTITION",
    "REBUILD",
    "REMOVE",
    "REORGANIZE",
    "REPAIR",
    "TRUNCATE",
];

impl<'a> Parser<'a> {
    pub(super) fn alter_table(&mut self) -> Result<Statement<'a>> {
        self.expect_word("TABLE")?;
        let mut alter = AlterTable::new(self.table_name()?);
        self.list_start = self.token.span.start;
        if self.at(Kind::Word) {
            self.list(|p| p.charge(size_of::<AlterAction>()).and_then(|()| p.alteration(&mut alter)))?;
        }
        self.refuse(&["PARTITION", "REMOVE"], "partitions")?;
        Ok(Statement::AlterTable(Box::new(alter)))
    }

    fn alteration(&mut self, alter: &mut AlterTable<'a>) -> Result<()> {
        if self.at_word("REMOVE") && self.is_word(self.peek(), "TTL") {
            alter.options.ttl = Some(TtlOption::Remove);
            return self.own_option(|p| p.eat_phrase(&["REMOVE", "TTL"]).map(drop));
        }
        self.refuse(PARTITION_VERBS, "partitions")?;
        if self.at_any(&["DISCARD", "IMPORT", "SECONDARY_LOAD", "SECONDARY_UNLOAD"]) {
            return self.refuse_word("ALTER TABLE ...");
        }
        if self.eat_phrase(&["ORDER", "BY"])? {
            alter.order_by = self.list(|p| {
                let mut name = p.name()?;
                while p.eat(Kind::Dot) {
                    name = p.name()?;
                }
                Ok((name, p.descending()))
            })?;
            return Ok(());
        }
        if self.eat_word("ADD") {
            return self.addition(alter);
        }
        if self.eat_word("RENAME") {
            return self.renaming(alter);
        }
        let action = if self.at_any(&["CHANGE", "MODIFY"]) {
            let renames = self.at_word("CHANGE");
            self.advance();
            self.eat_word("COLUMN");
            let old_name = renames.then(|| self.name()).transpose()?;
            let column = Box::new(self.column_def(&mut alter.added)?);
            let old_name = old_name.or_else(|| Some(column.name.clone()));
            AlterAction::DefineColumn { old_name, column, place: self.place()? }
        } else if self.eat_word("DROP") {
            self.removal()?
        } else if self.eat_word("ALTER") {
            self.adjustment()?
        } else if self.eat_any(&["DISABLE", "ENABLE"]) {
            self.expect_word("KEYS").map(|()| AlterAction::ToggleKeys)?
        } else {
            return self.table_alteration(alter);
        };
        alter.actions.push(action);
        Ok(())
    }

    fn table_alteration(&mut self, alter: &mut AlterTable<'a>) -> Result<()> {
        if self.eat_phrase(&["CONVERT", "TO"])? {
            if !self.eat_charset_keyword()? {
                return self.unexpected();
            }
            alter.converts = true;
            alter.options.charset = self.charset_or_default()?;
            alter.options.collation = self.clause(&["COLLATE"], Self::charset_name)?;
        } else if self.eat_word("FORCE") {
            alter.rebuilds = true;
        } else if self.at_any(&["WITH", "WITHOUT"]) {
            alter.rebuilds |= self.at_word("WITH");
            self.advance();
            self.expect_word("VALIDATION")?;
        } else if !self.algorithm_or_lock(alter)? {
            if !self.table_option(&mut alter.options)? {
                return self.unexpected();
            }
            while self.table_option(&mut alter.options)? {}
        }
        Ok(())
    }

    fn addition(&mut self, alter: &mut AlterTable<'a>) -> Result<()> {
        self.refuse(&["PARTITION"], "partitions")?;
        let is_column = self.eat_word("COLUMN") || self.at_name();
        let add =
            |column, place| AlterAction::DefineColumn { old_name: None, column: Box::new(column), place };
        if self.at(Kind::Open) {
            let columns = self.bracketed(|p| p.table_elements(&mut alter.added))?;
            alter.actions.extend(columns.into_iter().map(|column| add(column, None)));
        } else if is_column {
            alter.actions.push(add(self.column_def(&mut alter.added)?, self.place()?));
        } else {
            self.constraint(&mut alter.added)?;
        }
        Ok(())
    }

    fn place(&mut self) -> Result<Option<Place<'a>>> {
        if self.eat_word("FIRST") {
            return Ok(Some(Place::First));
        }
        Ok(self.clause(&["AFTER"], Self::name)?.map(Place::After))
    }

    fn removal(&mut self) -> Result<AlterAction<'a>> {
        self.refuse(&["PARTITION"], "partitions")?;
        Ok(if self.eat_phrase(&["PRIMARY", "KEY"])? {
            AlterAction::DropIndex("PRIMARY".into())
        } else if self.eat_any(&["INDEX", "KEY"]) {
            AlterAction::DropIndex(self.name()?)
        } else if self.eat_phrase(&["FOREIGN", "KEY"])? {
            AlterAction::DropForeignKey(self.name()?)
        } else if self.eat_word("CHECK") {
            AlterAction::DropCheck(self.name()?)
        } else if self.eat_word("CONSTRAINT") {
            AlterAction::DropConstraint(self.name()?)
        } else {
            self.eat_word("COLUMN");
            let name = self.name()?;
            self.eat_any(&["RESTRICT", "CASCADE"]);
            AlterAction::DropColumn(name)
        })
    }

    /// What follows the action ALTER.
    fn adjustment(&mut self) -> Result<AlterAction<'a>> {
        if self.eat_word("INDEX") {
            let name = self.name()?;
            let Some(is_visible) = self.visibility() else { return self.unexpected() };
            return Ok(AlterAction::SetIndexVisible(name, is_visible));
        }
        let is_check = self.at_word("CHECK");
        if self.eat_any(&["CHECK", "CONSTRAINT"]) {
            let name = self.name()?;
            let Some(is_enforced) = self.enforcement() else { return self.unexpected() };
            return Ok(AlterAction::Enforce { name, is_check, is_enforced });
        }
        self.eat_word("COLUMN");
        let name = self.name()?;
        if self.eat_phrase(&["DROP", "DEFAULT"])? {
            return Ok(AlterAction::AlterColumn(name, ColumnChange::SetDefault(None)));
        }
        self.expect_word("SET")?;
        if let Some(is_visible) = self.visibility() {
            return Ok(AlterAction::AlterColumn(name, ColumnChange::SetVisible(is_visible)));
        }
        self.expect_word("DEFAULT")?;
        Ok(AlterAction::AlterColumn(name, ColumnChange::SetDefault(Some(self.default_value()?))))
    }

    fn renaming(&mut self, alter: &mut AlterTable<'a>) -> Result<()> {
        let is_column = self.at_word("COLUMN");
        if !self.eat_any(&["COLUMN", "INDEX", "KEY"]) {
            let _ = self.eat_any(&["TO", "AS"]) || self.eat(Kind::Eq);
            alter.new_name = Some(self.table_name()?);
            return Ok(());
        }
        let (from, to) = self.old_and_new(Self::name)?;
        alter.actions.push(match is_column {
            true => AlterAction::AlterColumn(from, ColumnChange::Rename(to)),
            false => AlterAction::RenameIndex { from, to },
        });
        Ok(())
    }

    fn old_and_new<T>(&mut self, name: fn(&mut Self) -> Result<T>) -> Result<(T, T)> {
        let old = name(self)?;
        self.expect_word("TO")?;
        Ok((old, name(self)?))
    }

    /// Consumes ALGORITHM or LOCK, if one is here.
    fn algorithm_or_lock(&mut self, alter: &mut AlterTable<'a>) -> Result<bool> {
        let choice = if self.at_word("LOCK") { &mut alter.lock } else { &mut alter.algorithm };
        if !self.eat_any(&["ALGORITHM", "LOCK"]) {
            return Ok(false);
        }
        *choice = self.option_value(|p| if p.eat_word("DEFAULT") { Ok(None) } else { p.name().map(Some) })?;
        Ok(true)
    }

    pub(super) fn rename_table(&mut self) -> Result<Statement<'a>> {
        self.expect_any(&["TABLE", "TABLES"])?;
        Ok(Statement::RenameTable(self.list(|p| p.old_and_new(Self::table_name))?))
    }

    pub(super) fn create_index(&mut self) -> Result<Statement<'a>> {
        let kind = if self.eat_word("UNIQUE") { KeyKind::Unique } else { KeyKind::Index };
        self.expect_word("INDEX")?;
        let name = self.name()?;
        let using = self.index_type()?;
        self.on_table(name, |p, name, alter| {
            p.key_body(kind, Some(name), using).map(|key| alter.added.keys.push(key))
        })
    }

    pub(super) fn drop_index(&mut self) -> Result<Statement<'a>> {
        let name = self.name()?;
        self.on_table(name, |_, name, alter| {
            alter.actions.push(AlterAction::DropIndex(name));
            Ok(())
        })
    }

    fn on_table(
        &mut self,
        index: Name<'a>,
        action: impl FnOnce(&mut Self, Name<'a>, &mut AlterTable<'a>) -> Result<()>,
    ) -> Result<Statement<'a>> {
        self.expect_word("ON")?;
        let mut alter = AlterTable { is_index_statement: true, ..AlterTable::new(self.table_name()?) };
        action(self, index, &mut alter)?;
        while self.algorithm_or_lock(&mut alter)? {}
        Ok(Statement::AlterTable(Box::new(alter)))
    }
}
