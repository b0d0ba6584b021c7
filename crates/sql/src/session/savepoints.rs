//! The savepoints that a transaction has named.

use varve_store::{Savepoint, Transaction};
use varve_types::Result;

use crate::errors;

const MAX_SAVEPOINTS: usize = 1 << 16;

/// Names are kept in lower case.
#[derive(Default)]
pub(super) struct Savepoints {
    /// The latest last.
    stack: Vec<(String, Savepoint)>,
    /// Those in `stack`, so that a new one needs no search.
    names: foldhash::HashSet<String>,
}

fn folded(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

impl Savepoints {
    pub fn set(&mut self, name: &str, transaction: &mut Transaction) -> Result<()> {
        let name = folded(name);
        if let Some(at) = self.position(&name) {
            transaction.release(self.stack.remove(at).1);
        } else if self.stack.len() == MAX_SAVEPOINTS {
            return Err(errors::too_many_savepoints(MAX_SAVEPOINTS));
        }
        self.names.insert(name.clone());
        self.stack.push((name, transaction.savepoint()));
        Ok(())
    }

    pub fn roll_back_to(&mut self, name: &str, transaction: &mut Transaction) -> Result<()> {
        let at = self.find(name)?;
        self.truncate(at + 1);
        transaction.rollback_to(self.stack[at].1);
        Ok(())
    }

    pub fn release(&mut self, name: &str, transaction: &mut Transaction) -> Result<()> {
        let at = self.find(name)?;
        self.stack[at..].iter().rev().for_each(|(_, savepoint)| transaction.release(*savepoint));
        self.truncate(at);
        Ok(())
    }

    /// Forgets all but the first `kept`, without telling the transaction.
    #[inline]
    pub fn truncate(&mut self, kept: usize) {
        for (name, _) in self.stack.drain(kept..) {
            self.names.remove(&name);
        }
    }

    fn find(&self, name: &str) -> Result<usize> {
        self.position(&folded(name)).ok_or_else(|| errors::unknown_savepoint(name))
    }

    fn position(&self, folded: &str) -> Option<usize> {
        self.names.get(folded).and_then(|name| self.stack.iter().rposition(|(other, _)| other == name))
    }
}
