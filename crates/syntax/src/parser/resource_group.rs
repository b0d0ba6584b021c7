//! CREATE, ALTER, DROP and SET RESOURCE GROUP.

use varve_types::Result;

use super::Parser;
use crate::ast::{GroupAction, GroupOptions, GroupPriority, GroupStatement, Statement};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// A statement about a resource group, if one begins here.
    pub(super) fn group_statement(&mut self) -> Result<Option<Statement<'a>>> {
        let verbs = ["CREATE", "ALTER", "DROP", "SET"];
        let Some(verb) = verbs.into_iter().find(|verb| self.at_phrase(&[verb, "RESOURCE", "GROUP"])) else {
            return Ok(None);
        };
        self.eat_phrase(&[verb, "RESOURCE", "GROUP"])?;
        let name = self.name()?.into_owned();
        let action = match verb {
            "CREATE" => {
                self.expect_word("TYPE")?;
                self.eat(Kind::Eq);
                let is_system = self.at_word("SYSTEM");
                self.expect_any(&["SYSTEM", "USER"])?;
                GroupAction::Create { is_system, options: self.group_options()? }
            }
            "ALTER" => GroupAction::Alter { options: self.group_options()?, force: self.eat_word("FORCE") },
            "DROP" => GroupAction::Drop { force: self.eat_word("FORCE") },
            _ => GroupAction::Set {
                connections: self.clause(&["FOR"], |p| p.numbers(Self::integer))?.unwrap_or_default(),
            },
        };
        Ok(Some(Statement::ResourceGroup(GroupStatement { name, action }.into())))
    }

    /// MySQL's come in its order. Varve's may stand before or after ENABLE or DISABLE.
    fn group_options(&mut self) -> Result<GroupOptions> {
        let mut options = GroupOptions {
            cpus: self.group_option("VCPU", |p| p.numbers(Self::cpu_range))?,
            thread_priority: self.group_option("THREAD_PRIORITY", Self::signed_number)?,
            ..GroupOptions::default()
        };
        while self.own_group_option(&mut options)? {}
        if self.at_any(&["ENABLE", "DISABLE"]) {
            options.is_enabled = Some(self.take(self.at_word("ENABLE")));
        }
        while self.own_group_option(&mut options)? {}
        Ok(options)
    }

    /// Says whether there was one.
    fn own_group_option(&mut self, options: &mut GroupOptions) -> Result<bool> {
        if let Some(priority) = self.group_option("PRIORITY", Self::group_priority)? {
            options.priority = Some(priority);
            return Ok(true);
        }
        let (option, value): (_, fn(&mut Self) -> Result<u64>) = match self.keyword().as_str() {
            "CPU_SHARE" => (&mut options.cpu_share, Self::integer),
            "MAX_STATEMENTS" => (&mut options.max_statements, Self::integer),
            "MAX_QUEUED" => (&mut options.max_queued, Self::integer),
            "QUEUE_TIMEOUT" => (&mut options.queue_timeout_millis, Self::integer),
            "MAX_EXECUTION_TIME" => (&mut options.run_time_millis, Self::integer),
            "QUERY_MEMORY" => (&mut options.query_memory_bytes, Self::byte_count),
            _ => return Ok(false),
        };
        self.advance();
        self.eat(Kind::Eq);
        *option = Some(value(self)?);
        Ok(true)
    }

    fn group_option<T>(&mut self, name: &str, value: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.clause(&[name], |p| {
            p.eat(Kind::Eq);
            value(p)
        })
    }

    fn group_priority(&mut self) -> Result<GroupPriority> {
        match self.keyword().as_str() {
            "LOW" => Ok(self.take(GroupPriority::Low)),
            "NORMAL" => Ok(self.take(GroupPriority::Normal)),
            "HIGH" => Ok(self.take(GroupPriority::High)),
            _ => self.unexpected(),
        }
    }

    /// The commas between them may be left out.
    fn numbers<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while items.is_empty() || self.eat(Kind::Comma) || self.at(Kind::Int) {
            self.charge(size_of::<T>())?;
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn cpu_range(&mut self) -> Result<(u64, u64)> {
        let first = self.integer()?;
        Ok((first, if self.eat(Kind::Minus) { self.integer()? } else { first }))
    }

    fn signed_number(&mut self) -> Result<i64> {
        let sign = if self.eat(Kind::Minus) { -1 } else { 1 };
        Ok(sign * i64::from(self.length()?))
    }

    /// A number, which may end in K, M or G.
    fn byte_count(&mut self) -> Result<u64> {
        let word = self.keyword();
        let scaled = [('K', 10), ('M', 20), ('G', 30)].into_iter().find_map(|(unit, shift)| {
            word.as_str().strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(1 << shift)
        });
        match scaled {
            Some(bytes) => Ok(self.take(bytes)),
            None => self.integer(),
        }
    }
}
