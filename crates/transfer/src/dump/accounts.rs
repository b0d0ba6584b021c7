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
    for row in client.rows("SELECT User, Host FROM mysql.user ORDER BY User, Host").within("the accounts")? {
        let (user, host) = (row.text(0), row.text(1));
        if host == "localhost" && (user == "root" || user.starts_with("mysql.")) {
            continue;
        }
        let account = format!("{}@{}", identifier(&user), identifier(&host));
        let definition = client.row(format!("SHOW CREATE USER {account}")).within(&account)?.text(0);
        definitions.push(definition.replacen("CREATE USER", "CREATE USER IF NOT EXISTS", 1));
        grants.extend(client.list(format!("SHOW GRANTS FOR {account}")).within(&account)?);
    }
    // A default role must exist first.
    definitions.sort_by_key(|sql| Tokens::new(sql.as_bytes()).any(|token| token.is("ROLE")));
    Ok(definitions.iter().chain(&grants).fold(PREAMBLE.into(), |script, sql| script + sql + ";\n"))
}
