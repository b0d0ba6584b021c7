//! The global variables that the server is started with.

use std::sync::Arc;

use varve_types::Result;
use varve_types::access::AccountName;

use crate::access::Identity;
use crate::instance::Instance;
use crate::outcome::Discard;
use crate::variables::{Reach, Settings, Variable};

pub fn global_variables() -> impl Iterator<Item = &'static str> {
    Variable::all().filter(|variable| variable.reach != Reach::Session).map(|variable| variable.name)
}

impl Instance {
    /// As SET GLOBAL does. `value` is a number if it reads as one. Gives the warnings.
    pub fn set_global(self: &Arc<Self>, name: &str, value: &str) -> Result<Vec<String>> {
        let is_number = value.parse::<f64>().is_ok() && value.bytes().all(|it| b"-.0123456789".contains(&it));
        let literal = if is_number {
            value.into()
        } else {
            format!("'{}'", value.replace('\\', r"\\").replace('\'', "''"))
        };
        let mut session = self.connect_within(Settings::default());
        session.state.identity = Identity::of_system(AccountName::new("", ""));
        let sql = format!("SET GLOBAL {} = {literal}", Variable::named(name)?.name);
        session.query(sql.as_bytes(), false, &mut Discard)?;
        Ok(session.state.diagnostics.warnings().iter().map(|it| it.error.message().to_owned()).collect())
    }
}
