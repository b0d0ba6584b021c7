//! Takes out of a CREATE TABLE what is cheaper to add once the rows are in.

use std::ops::Range;

use crate::archive::tokens::{Token, Tokens};

const KEY_WORDS: [&str; 7] = ["PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "CONSTRAINT"];

/// An ALTER TABLE that completes a table. Being atomic, it has been done if its first clause has.
#[derive(Clone)]
pub struct Addition {
    /// As the dump spells it.
    table: Vec<u8>,
    clauses: Vec<Vec<u8>>,
    /// Of the first index. Absent if it adds foreign keys.
    first_index: Option<String>,
}

impl Addition {
    pub fn statement(&self) -> Vec<u8> {
        let clauses: Vec<&[u8]> = self.clauses.iter().map(|clause| clause.trim_ascii_start()).collect();
        [b"ALTER TABLE ", &self.table[..], b" ADD ", &clauses.join(&b", ADD "[..])].concat()
    }

    pub fn show_table(&self) -> Vec<u8> {
        [b"SHOW CREATE TABLE ", &self.table[..]].concat()
    }

    /// `definition` is what [`Self::show_table`] gives.
    pub fn is_in(&self, definition: &[u8]) -> bool {
        let is_ours = |item: &Item<'_>| match &self.first_index {
            Some(name) => item.index_name().is_some_and(|it| it == *name),
            None => item.is_foreign_key(),
        };
        Body::of(definition).is_some_and(|body| body.items.iter().any(is_ours))
    }
}

pub struct Deferral {
    pub create: Vec<u8>,
    pub indexes: Option<Addition>,
    pub foreign_keys: Option<Addition>,
}

/// A column, an index or a constraint.
struct Item<'a>(Vec<Token<'a>>);

impl Item<'_> {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|token| token.is(word))
    }

    fn is_foreign_key(&self) -> bool {
        self.0[0].is_any(&["CONSTRAINT", "FOREIGN"]) && self.has("FOREIGN")
    }

    fn is_index(&self) -> bool {
        self.0[0].is_any(&KEY_WORDS) && !self.has("FOREIGN") && !self.has("CHECK")
    }

    /// Only of a secondary index of the usual kinds, as SHOW CREATE TABLE spells it.
    fn index_name(&self) -> Option<String> {
        match &self.0[usize::from(self.0[0].is("UNIQUE"))..] {
            [key, name, open, ..] if key.is("KEY") && open.is("(") => Some(name.unquoted()),
            _ => None,
        }
    }

    fn first_column(&self) -> Option<String> {
        self.0.iter().skip_while(|token| !token.is("(")).nth(1).map(Token::unquoted)
    }

    fn has_expression(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0].is_any(&["(", ","]) && pair[1].is("("))
    }
}

struct Body<'a> {
    name: Range<usize>,
    items: Vec<Item<'a>>,
    /// The brackets and commas around the items.
    borders: Vec<usize>,
}

impl<'a> Body<'a> {
    fn of(sql: &'a [u8]) -> Option<Self> {
        let mut tokens = Tokens::new(sql);
        tokens.find(|token| token.is("TABLE"))?;
        let _guard = tokens.eat("IF") && tokens.eat("NOT") && tokens.eat("EXISTS");
        let mut name = tokens.next()?.span();
        if tokens.eat(".") {
            name.end = tokens.next()?.span().end;
        }
        let borders = vec![tokens.next().filter(|token| token.is("("))?.span().start];
        let (mut body, mut item, mut depth) = (Self { name, items: Vec::new(), borders }, Vec::new(), 0);
        for token in tokens {
            if depth > 0 || !token.is_any(&[",", ")"]) {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                item.push(token);
                continue;
            }
            body.items.push(Some(Item(std::mem::take(&mut item))).filter(|item| !item.0.is_empty())?);
            body.borders.push(token.span().start);
            if token.is(")") {
                return Some(body);
            }
        }
        None
    }

    /// The place of the last index that must be there from the start. Those before it stay too, to keep their order.
    fn last_needed_index(&self) -> Option<usize> {
        let indexes = || self.items.iter().enumerate().filter(|(_, item)| item.is_index());
        let first =
            |fits: &dyn Fn(&Item<'_>) -> bool| indexes().find(|(_, item)| fits(item)).map(|(at, _)| at);
        let counted = self.items.iter().find(|item| item.has("AUTO_INCREMENT")).map(|it| it.0[0].unquoted());
        let counts = |item: &Item<'_>| {
            counted
                .as_ref()
                .zip(item.first_column())
                .is_some_and(|(a, b)| a.to_lowercase() == b.to_lowercase())
        };
        // With no primary key, a unique one may order the rows. And what a server may refuse should be refused early.
        let lacks_primary = first(&|item| item.has("PRIMARY")).is_none();
        let is_special = |item: &Item<'_>| {
            item.index_name().is_none() || item.has_expression() || (lacks_primary && item.has("UNIQUE"))
        };
        indexes().rfind(|(_, item)| is_special(item)).map(|(at, _)| at).max(first(&counts))
    }
}

pub fn defer(sql: &[u8]) -> Deferral {
    let Some(body) = Body::of(sql) else {
        return Deferral { create: sql.into(), indexes: None, foreign_keys: None };
    };
    let (mut kept, mut indexes, mut foreign_keys, mut first_index) =
        (Vec::new(), Vec::new(), Vec::new(), None);
    let last_needed = body.last_needed_index();
    for (at, item) in body.items.iter().enumerate() {
        let text = sql[body.borders[at] + 1..body.borders[at + 1]].to_vec();
        if item.is_foreign_key() {
            foreign_keys.push(text);
        } else if item.is_index() && Some(at) > last_needed {
            first_index = first_index.or(item.index_name());
            indexes.push(text);
        } else {
            kept.push(text);
        }
    }
    let addition = |clauses: Vec<_>, first_index| {
        (!clauses.is_empty()).then(|| Addition { table: sql[body.name.clone()].into(), clauses, first_index })
    };
    let (open, close) = (body.borders[0], body.borders[body.items.len()]);
    Deferral {
        create: [&sql[..=open], &kept.join(&b','), &sql[close..]].concat(),
        indexes: addition(indexes, first_index),
        foreign_keys: addition(foreign_keys, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(items: &str) -> String {
        let deferral = defer(format!("CREATE TABLE `t` ({items}) COMMENT='(,'").as_bytes());
        let additions = deferral.indexes.iter().chain(&deferral.foreign_keys).map(Addition::statement);
        let steps: Vec<Vec<u8>> = [deferral.create.clone()].into_iter().chain(additions).collect();
        String::from_utf8(steps.join(&b';')).unwrap().replace(" COMMENT='(,'", "")
    }

    #[test]
    fn indexes_and_foreign_keys_come_later() {
        assert_eq!(
            steps(
                "`key` int,PRIMARY KEY (a),UNIQUE KEY u (b(3),c),KEY k (c) /*!80000 INVISIBLE */,\
                 CONSTRAINT f FOREIGN KEY (c) REFERENCES p (c),CONSTRAINT c CHECK ((a > 0))"
            ),
            "CREATE TABLE `t` (`key` int,PRIMARY KEY (a),CONSTRAINT c CHECK ((a > 0)));\
             ALTER TABLE `t` ADD UNIQUE KEY u (b(3),c), ADD KEY k (c) /*!80000 INVISIBLE */;\
             ALTER TABLE `t` ADD CONSTRAINT f FOREIGN KEY (c) REFERENCES p (c)"
        );
    }

    #[test]
    fn an_index_that_the_table_needs_stays_with_those_before_it() {
        for kept in [
            "a int AUTO_INCREMENT,PRIMARY KEY (b),KEY i (c),KEY j (`A`)",
            "a int,UNIQUE KEY i (a)",
            "a int,PRIMARY KEY (a),KEY i (b,(a + 1))",
        ] {
            let expected = format!("CREATE TABLE `t` ({kept});ALTER TABLE `t` ADD KEY z (a)");
            assert_eq!(steps(&format!("{kept},KEY z (a)")), expected);
        }
    }
}
