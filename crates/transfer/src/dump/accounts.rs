//! Accounts, roles and privileges.

use varve_wire::Client;

use super::PREAMBLE;
use crate::archive::ask::Ask;
use crate::archive::tokens::Tokens;
use crate::archive::{Context, Result};
use crate::quote::identifier;

/// Without those that every server has for itself.
pub fn script(client: &mut Client) -> Result<String> {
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
                definition.replacen("CREATE USER", "CREATE USER IF NOT EXISTS", 1)
            }
        });
        grants.extend(client.list(format!("SHOW GRANTS FOR {account}")).within(&account)?);
    }
    // A default role must exist first.
    definitions.sort_by_key(|sql| Tokens::new(sql.as_bytes()).skip(2).any(|token| token.is("ROLE")));
    Ok(definitions.iter().chain(&grants).fold(PREAMBLE.into(), |script, sql| script + sql + ";\n"))
}
