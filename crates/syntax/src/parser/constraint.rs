//! Indexes, foreign keys and checks.

use varve_types::Result;

use super::Parser;
use crate::ast::{
    CheckDef, ColumnDef, Constraints, IndexType, KeyDef, KeyKind, KeyPart, KeyValue, Name, ReferenceAction,
    References,
};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// A list of columns and constraints. Gives the columns.
    pub(super) fn table_elements(&mut self, constraints: &mut Constraints<'a>) -> Result<Vec<ColumnDef<'a>>> {
        let elements = self.list(|p| match p.at_name() {
            true => p.column_def(constraints).map(Some),
            false => p.constraint(constraints).map(|()| None),
        })?;
        Ok(elements.into_iter().flatten().collect())
    }

    pub(super) fn constraint(&mut self, constraints: &mut Constraints<'a>) -> Result<()> {
        let written = self.clause(&["CONSTRAINT"], Self::optional_name)?;
        let (is_constraint, constraint) = (written.is_some(), written.flatten());
        if self.at_word("CHECK") {
            constraints.checks.push(self.check(constraint, None)?);
            return Ok(());
        }
        if self.eat_phrase(&["FOREIGN", "KEY"])? {
            constraints.keys.push(self.foreign_key(constraint)?);
            return Ok(());
        }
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
        let using = self.index_type()?;
        constraints.keys.push(self.key_body(kind, name, using)?);
        Ok(())
    }

    pub(super) fn check(&mut self, name: Option<Name<'a>>, column: Option<Name<'a>>) -> Result<CheckDef<'a>> {
        self.charge(size_of::<CheckDef>())?;
        self.expect_word("CHECK")?;
        let condition = self.bracketed(Self::expr)?;
        Ok(CheckDef { name, condition, is_enforced: self.enforcement().unwrap_or(true), column })
    }

    /// `[NOT] ENFORCED`, if it is here.
    pub(super) fn enforcement(&mut self) -> Option<bool> {
        let is_negated = self.at_word("NOT") && self.is_word(self.peek(), "ENFORCED") && self.take(true);
        self.eat_word("ENFORCED").then_some(!is_negated)
    }

    /// VISIBLE or INVISIBLE, if one is here.
    pub(super) fn visibility(&mut self) -> Option<bool> {
        let is_visible = self.at_word("VISIBLE");
        self.eat_any(&["VISIBLE", "INVISIBLE"]).then_some(is_visible)
    }

    fn foreign_key(&mut self, constraint: Option<Name<'a>>) -> Result<KeyDef<'a>> {
        self.charge(size_of::<KeyDef>() + size_of::<References>())?;
        let index_name = self.optional_name()?;
        let parts = self.bracketed(|p| p.list(Self::column_key_part))?;
        let (name, references) = (constraint.clone().or(index_name), self.references(constraint)?);
        Ok(KeyDef { references: Some(references.into()), ..KeyDef::new(KeyKind::Index, name, parts) })
    }

    pub(super) fn references(&mut self, constraint: Option<Name<'a>>) -> Result<References<'a>> {
        self.expect_word("REFERENCES")?;
        let table = self.table_name()?;
        let columns = if self.at(Kind::Open) { self.bracketed(|p| p.list(Self::name))? } else { Vec::new() };
        // InnoDB treats them all as SIMPLE.
        self.clause(&["MATCH"], |p| p.expect_any(&["FULL", "PARTIAL", "SIMPLE"]))?;
        let (mut on_delete, mut on_update) = (None, None);
        while self.eat_word("ON") {
            if on_delete.is_none() && self.eat_word("DELETE") {
                on_delete = Some(self.reference_action()?);
            } else if on_update.is_none() && self.eat_word("UPDATE") {
                on_update = Some(self.reference_action()?);
            } else {
                return self.unexpected();
            }
        }
        let [on_delete, on_update] = [on_delete, on_update].map(|it| it.unwrap_or(ReferenceAction::NoAction));
        Ok(References { constraint, table, columns, on_delete, on_update })
    }

    fn reference_action(&mut self) -> Result<ReferenceAction> {
        if self.eat_word("RESTRICT") {
            return Ok(ReferenceAction::Restrict);
        }
        if self.eat_word("CASCADE") {
            return Ok(ReferenceAction::Cascade);
        }
        if self.eat_phrase(&["NO", "ACTION"])? {
            return Ok(ReferenceAction::NoAction);
        }
        self.expect_word("SET")?;
        if self.eat_word("NULL") {
            return Ok(ReferenceAction::SetNull);
        }
        self.expect_word("DEFAULT").map(|()| ReferenceAction::SetDefault)
    }

    pub(super) fn optional_name(&mut self) -> Result<Option<Name<'a>>> {
        self.at_name().then(|| self.name()).transpose()
    }

    pub(super) fn index_type(&mut self) -> Result<Option<IndexType>> {
        self.clause(&["USING"], |p| match p.eat_word("HASH") {
            true => Ok(IndexType::Hash),
            false => p.expect_word("BTREE").map(|()| IndexType::BTree),
        })
    }

    /// An index's columns and options.
    pub(super) fn key_body(
        &mut self,
        kind: KeyKind,
        name: Option<Name<'a>>,
        using: Option<IndexType>,
    ) -> Result<KeyDef<'a>> {
        self.charge(size_of::<KeyDef>())?;
        let parts = self.bracketed(|p| p.list(Self::key_part))?;
        let mut key = KeyDef { using, ..KeyDef::new(kind, name, parts) };
        loop {
            if self.eat_word("COMMENT") {
                key.comment = Some(self.string()?);
            } else if self.eat_word("KEY_BLOCK_SIZE") {
                self.skip_option_value()?;
            } else if let Some(is_visible) = self.visibility() {
                key.is_visible = is_visible;
            } else if let Some(using) = self.index_type()? {
                key.using = Some(using);
            } else {
                return Ok(key);
            }
        }
    }

    fn key_part(&mut self) -> Result<KeyPart<'a>> {
        if !self.at(Kind::Open) {
            return self.column_key_part();
        }
        Ok(KeyPart {
            value: KeyValue::Expression(self.bracketed(Self::expr)?),
            descending: self.descending(),
        })
    }

    fn column_key_part(&mut self) -> Result<KeyPart<'a>> {
        let value = KeyValue::Column { name: self.name()?, prefix_length: self.optional_length()? };
        Ok(KeyPart { value, descending: self.descending() })
    }
}
