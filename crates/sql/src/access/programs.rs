//! Who may run, change and see stored programs, and whom they run as.

use varve_store::{Catalog, ProgramDef, RoutineDef, RoutineKind, TableDef, ViewSecurity};
use varve_syntax::ast::TableName;
use varve_types::access::{AccountName, Privileges};
use varve_types::{Level, Result};

use super::{Identity, Need};
use crate::errors;
use crate::session::State;

impl State {
    /// What it takes to use a routine so, whether or not it exists.
    pub fn need_on_routine(
        &self,
        kind: RoutineKind,
        name: &TableName<'_>,
        any_of: Privileges,
    ) -> Result<Need> {
        let routine = self.routine_named(kind, name).ok();
        Ok(Need {
            any_of,
            database: self.or_current(name.database.as_deref())?.to_owned(),
            name: name.name.to_string(),
            owner: Some(routine.map(|it| AccountName::parse(&it.def().program.definer)).unwrap_or_default()),
            definer: None,
            view: None,
        })
    }

    /// Absent if it runs as its invoker.
    pub fn identity_of(&self, program: &ProgramDef) -> Result<Option<Identity>> {
        if program.security == ViewSecurity::Invoker {
            return Ok(None);
        }
        self.identity_of_definer(&AccountName::parse(&program.definer)).map(Some)
    }

    pub fn identity_of_definer(&self, name: &AccountName) -> Result<Identity> {
        let accounts = self.store().accounts();
        let account = accounts.get(name).ok_or_else(|| errors::no_such_definer(name.quoted('\'')))?;
        Ok(Identity::new(account, account.default_roles.clone()))
    }

    /// What an account has defined runs as whoever has its name, so to add or remove that name is guarded.
    pub(super) fn check_defines_nothing(&self, name: &AccountName, operation: &str) -> Result<()> {
        let (catalog, is_its) =
            (self.store().catalog(), |definer: &str| AccountName::parse(definer) == *name);
        let kind = if catalog.databases().flat_map(|it| it.views.values()).any(|it| is_its(&it.def().definer))
        {
            "view"
        } else if catalog.databases().flat_map(|it| it.routines()).any(|it| is_its(&it.def().program.definer))
        {
            "stored routine"
        } else if catalog.tables().flat_map(|it| &it.def().triggers).any(|it| is_its(&it.program.definer)) {
            "trigger"
        } else {
            return Ok(());
        };
        if !self.rights().global.has_any(Privileges::ALLOW_NONEXISTENT_DEFINER) {
            return Err(errors::cannot_change_definer(operation, name.quoted('\''), kind));
        }
        self.diagnostics.push(Level::Warning, errors::account_is_definer(name.quoted('\''), kind));
        Ok(())
    }

    /// A trigger's definer needs privileges on its table for what it does with OLD and NEW.
    pub fn authorize_trigger(
        &self,
        program: &ProgramDef,
        table: &TableDef,
        all_of: Privileges,
    ) -> Result<()> {
        let need = |any_of| Need {
            any_of,
            database: table.database.clone(),
            name: table.name.clone(),
            owner: None,
            definer: Some(AccountName::parse(&program.definer)),
            view: None,
        };
        all_of.each().try_for_each(|one| self.authorize(&[need(one)]))
    }

    pub fn sees_routine(&self, program: &ProgramDef) -> bool {
        let any_of = Privileges::EXECUTE | Privileges::CREATE_ROUTINE | Privileges::ALTER_ROUTINE;
        self.sees_body(program) || self.rights().on_database(&program.database).has_any(any_of)
    }

    pub fn visible_routines<'c>(&self, catalog: &'c Catalog) -> impl Iterator<Item = &'c RoutineDef> {
        let routines = catalog.databases().flat_map(|it| it.routines()).map(|it| it.def());
        routines.filter(|it| self.sees_routine(&it.program))
    }

    pub fn sees_body(&self, routine: &ProgramDef) -> bool {
        self.rights().global.has_any(Privileges::SELECT) || self.is_definer(&routine.definer)
    }

    pub fn sees_triggers(&self, table: &TableDef) -> bool {
        self.rights().on_table(&table.database, &table.name).has_any(Privileges::TRIGGER)
    }
}
