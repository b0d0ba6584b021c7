//! CREATE VIEW and ALTER VIEW.

use varve_types::Result;

use super::Parser;
use super::logged::Edit;
use crate::ast::{CheckOption, CreateView, Statement};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// Whether the CREATE or ALTER at the cursor is of a view.
    pub(super) fn at_view_definition(&self) -> bool {
        self.at_any(&["CREATE", "ALTER"])
            && ["VIEW", "OR", "ALGORITHM", "DEFINER", "SQL"]
                .iter()
                .any(|word| self.is_word(self.peek(), word))
    }

    pub(super) fn view_definition(&mut self) -> Result<Statement<'a>> {
        let must_exist = self.at_word("ALTER");
        let verb = self.take(self.keyword());
        let or_replace = must_exist || self.eat_phrase(&["OR", "REPLACE"])?;
        let algorithm = self.clause(&["ALGORITHM"], |p| {
            p.expect(Kind::Eq)?;
            let known = ["UNDEFINED", "MERGE", "TEMPTABLE"].into_iter().find(|name| p.at_word(name));
            if let Some(name) = known { Ok(p.take(name)) } else { p.unexpected() }
        })?;
        if !must_exist && !self.at_word("DEFINER") {
            self.edit(Edit::Definer(self.token.span.start));
        }
        let definer = self.clause(&["DEFINER"], |p| p.expect(Kind::Eq).and_then(|()| p.who()))?.flatten();
        let mut invoker_security = false;
        if self.eat_phrase(&["SQL", "SECURITY"])? {
            invoker_security = self.at_word("INVOKER");
            self.expect_any(&["DEFINER", "INVOKER"])?;
        }
        if self.at_any(&["EVENT", "SPATIAL"]) {
            return self.refuse_word(verb.as_str());
        }
        self.expect_word("VIEW")?;
        let (name, columns) = (self.table_name()?, self.column_aliases()?);
        self.expect_word("AS")?;
        let start = self.token.span.start;
        let query = self.nested(Self::query)?;
        let text = self.span_from(start);
        let check_option = self.clause(&["WITH"], |p| {
            let is_local = !p.eat_word("CASCADED") && p.eat_word("LOCAL");
            p.expect_word("CHECK")?;
            p.expect_word("OPTION")?;
            Ok(if is_local { CheckOption::Local } else { CheckOption::Cascaded })
        })?;
        let view = CreateView {
            name,
            or_replace,
            must_exist,
            algorithm,
            definer,
            invoker_security,
            columns,
            query,
            text,
            check_option,
        };
        Ok(Statement::CreateView(view.into()))
    }
}
