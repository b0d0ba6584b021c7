//! Accounts, roles and privileges.

use varve_wire::Client;

use super::PREAMBLE;
use crate::archive::ask::Ask;
use crate::archive::tokens::Tokens;
use crate::archive::{Context, Result};
use crate::quote::identifier;

/// What a grant is on: `PROCEDURE`, `FUNCTION` or `TABLE`, a database and a name.
type Subject = (&'static str, String, String);

#[derive(PartialEq)]
pub struct Accounts {
    definitions: Vec<String>,
    grants: Vec<(Option<Subject>, String)>,
}

impl Accounts {
    /// Takes out the grants on a view or a routine, which must wait until it has been made.
    pub fn take_grants_on(&mut self, kind: &str, database: &str, name: &str) -> Vec<String> {
        let is_it = |it: &Subject| match kind {
            "VIEW" => it.0 == "TABLE" && it.1 == database && it.2 == name,
            _ => it.0 == kind && it.1 == database && it.2.to_lowercase() == name.to_lowercase(),
        };
        let taken = self.grants.extract_if(.., |(subject, _)| subject.as_ref().is_some_and(is_it));
        taken.map(|(_, sql)| sql).collect()
    }

    pub fn script(&self) -> String {
        let statements = self.definitions.iter().chain(self.grants.iter().map(|(_, sql)| sql));
        statements.fold(PREAMBLE.into(), |script, sql| script + sql + ";\n")
    }
}

fn subject_of(grant: &str) -> Option<Subject> {
    let mut tokens = Tokens::new(grant.as_bytes());
    tokens.find(|token| token.is("ON"))?;
    let kind = ["PROCEDURE", "FUNCTION"].into_iter().find(|kind| tokens.eat(kind)).unwrap_or("TABLE");
    let (database, name) = (tokens.next()?, tokens.eat(".").then(|| tokens.next())??);
    (!name.is("*")).then(|| (kind, database.unquoted(), name.unquoted()))
}

fn without_group(definition: &str) -> (&str, Option<&str>) {
    let end = Tokens::new(definition.as_bytes()).last().map_or(0, |token| token.span().end);
    let (definition, comment) = definition.split_at(end);
    (definition, Some(comment).filter(|it| !it.is_empty()))
}

/// Without those that every server has for itself.
pub fn read(client: &mut Client) -> Result<Accounts> {
    // A salted hash is not text.
    if !client.rows("SHOW VARIABLES LIKE 'print_identified_with_as_hex'")?.is_empty() {
        client.run("SET print_identified_with_as_hex = ON")?;
    }
    let (mut definitions, mut grants) = (Vec::new(), Vec::new());
    let accounts = client.rows(
        "SELECT User, Host, account_locked = 'Y' AND password_expired = 'Y' AND authentication_string = '' \
         FROM mysql.user ORDER BY User, Host",
    );
    for row in accounts.within("the accounts")? {
        let (user, host) = (row.text(0), row.text(1));
        if host == "localhost" && (user == "root" || user.starts_with("mysql.")) {
            continue;
        }
        let account = format!("{}@{}", identifier(&user), identifier(&host));
        // MySQL shows a role as a user whose password has expired.
        definitions.push(match row.number(2) == 1 {
            true => format!("CREATE ROLE IF NOT EXISTS {account}"),
            false => {
                let definition = client.row(format!("SHOW CREATE USER {account}")).within(&account)?.text(0);
                // Groups belong to a server. One that lacks this one must still get the account.
                let (definition, group) = without_group(&definition);
                grants.extend(group.map(|group| format!("ALTER USER {account}{group}")));
                definition.replacen("CREATE USER", "CREATE USER IF NOT EXISTS", 1)
            }
        });
        grants.extend(client.list(format!("SHOW GRANTS FOR {account}")).within(&account)?);
    }
    // A default role must exist first.
    definitions.sort_by_key(|sql| Tokens::new(sql.as_bytes()).skip(2).any(|token| token.is("ROLE")));
    Ok(Accounts { definitions, grants: grants.into_iter().map(|sql| (subject_of(&sql), sql)).collect() })
}
