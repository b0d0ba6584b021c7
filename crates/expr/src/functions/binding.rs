//! A call while its type is being worked out.

use varve_types::{Collation, Result, SqlType};

use crate::{Coercibility, Expr, Settings};

pub(super) struct Binding {
    pub name: &'static str,
    pub args: Vec<Expr>,
    pub settings: Settings,
    /// At first, whether any argument is.
    pub nullable: bool,
    pub coercibility: Coercibility,
    /// What the function reads and compares its strings in.
    pub collation: Option<Collation>,
}

impl Binding {
    pub fn new(name: &'static str, args: Vec<Expr>, settings: Settings) -> Binding {
        let nullable = args.iter().any(|arg| arg.nullable);
        Binding { name, args, settings, nullable, coercibility: Coercibility::Coercible, collation: None }
    }

    pub fn never_null(&mut self, ty: SqlType) -> Result<SqlType> {
        self.nullable = false;
        Ok(ty)
    }

    pub fn maybe_null(&mut self, ty: SqlType) -> Result<SqlType> {
        self.nullable = true;
        Ok(ty)
    }

    /// A string that the server supplies.
    pub fn system_string(&mut self, chars: u32) -> Result<SqlType> {
        self.coercibility = Coercibility::SystemConstant;
        self.maybe_null(SqlType::varchar(chars))
    }
}
