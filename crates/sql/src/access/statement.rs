//! The privileges that each kind of statement needs, besides those of any query in it.
//!
//! The matches here have no catch-all arm, so a new kind of statement does not compile until it is given its needs.

use varve_syntax::ast::{
    AccountOptions, AccountStatement, AlterTable, Constraints, Flush, GroupAction, Maintenance,
    ProgramDefinition, ProgramListing, ProgramStatement, ReplicaCommand, ReplicationStatement, Scope,
    SetItem, ShowKind, Statement, TableName, UserSpec, Who,
};
use varve_types::access::{AccountName, Privileges as P};
use varve_types::{Error, Result};

use super::Rights;
use super::grant::{self, Target};
use crate::ddl::routine_kind;
use crate::errors;
use crate::session::{State, visible_database};
use crate::system::{self, mysql};

/// These change what the binary log says, so a session needs as much for its own as for the global ones.
const RESTRICTED_VARIABLES: [&str; 3] = ["gtid_next", "original_commit_timestamp", "sql_log_bin"];

pub(crate) fn check_statement(statement: &Statement<'_>, state: &State) -> Result<()> {
    Check { state, rights: &state.rights() }.statement(statement)
}

struct Check<'a> {
    state: &'a State,
    rights: &'a Rights,
}

impl Check<'_> {
    fn statement(&self, statement: &Statement<'_>) -> Result<()> {
        let each =
            |names: &[TableName<'_>], needed| names.iter().try_for_each(|name| self.table(name, needed));
        match statement {
            // Their plans say what they need.
            Statement::Select(..)
            | Statement::Export(_)
            | Statement::Insert(_)
            | Statement::Update(_)
            | Statement::Delete(_)
            | Statement::Explain(..)
            | Statement::Do(_) => Ok(()),
            Statement::Load(load) if load.is_local || self.rights.global.has_any(P::FILE) => Ok(()),
            Statement::Load(_) => Err(self.access_denied()),
            // These need nothing, or it depends on what they find.
            Statement::Empty
            | Statement::Begin { .. }
            | Statement::Commit { .. }
            | Statement::Rollback { .. }
            | Statement::Savepoint(_)
            | Statement::RollbackToSavepoint(_)
            | Statement::ReleaseSavepoint(_)
            | Statement::UnlockTables
            | Statement::Use(_)
            | Statement::SteerJob { .. }
            | Statement::Kill { .. } => Ok(()),

            Statement::CreateDatabase(create) => self.database(Some(&create.name), P::CREATE),
            Statement::DropDatabase { name, .. } => self.database(Some(name), P::DROP),
            Statement::AlterDatabase { name, .. } => self.database(name.as_deref(), P::ALTER),
            Statement::CreateTable(create) => {
                self.lasting(
                    &create.name,
                    if create.select.is_some() { P::CREATE | P::INSERT } else { P::CREATE },
                )?;
                each(create.like.as_slice(), P::SELECT)?;
                self.parents(&create.constraints, &create.name)
            }
            Statement::Temporary(inner) => match &**inner {
                Statement::CreateTable(create) => {
                    self.database(create.name.database.as_deref(), P::CREATE_TEMPORARY_TABLES)?;
                    each(create.like.as_slice(), P::SELECT)
                }
                _ => Ok(()),
            },
            Statement::CreateView(view) if view.or_replace || view.must_exist => {
                self.lasting(&view.name, P::CREATE_VIEW | P::DROP)
            }
            Statement::CreateView(view) => self.lasting(&view.name, P::CREATE_VIEW),
            Statement::DropTable { tables, .. } => each(tables, P::DROP),
            Statement::DropView { views, .. } => views.iter().try_for_each(|name| self.drop_view(name)),
            Statement::Truncate(name) => self.table(name, P::DROP),
            Statement::AlterTable(alter) => self.alter_table(alter),
            Statement::RenameTable(renames) => renames.iter().try_for_each(|(from, to)| {
                self.lasting(from, P::ALTER | P::DROP).and_then(|()| self.lasting(to, P::CREATE | P::INSERT))
            }),
            Statement::Maintain { action: Maintenance::Check, tables, .. } => {
                tables.iter().try_for_each(|name| self.sees_table(name, "SELECT"))
            }
            Statement::Maintain { tables, .. } => each(tables, P::SELECT | P::INSERT),
            Statement::LockTables(locks) => locks.iter().try_for_each(|lock| self.lock(&lock.name)),
            Statement::Set(items) => items.iter().try_for_each(|item| match item {
                SetItem::System { variable, .. }
                    if RESTRICTED_VARIABLES.iter().any(|it| variable.name.eq_ignore_ascii_case(it)) =>
                {
                    self.scope(Some(Scope::Global))
                }
                SetItem::System { variable, .. } => self.scope(variable.scope),
                _ => Ok(()),
            }),
            Statement::Flush(flush) => {
                self.state.require_global(P::RELOAD)?;
                match flush {
                    Flush::Tables { names, with_read_lock: true } => {
                        names.iter().try_for_each(|name| self.lock(name))
                    }
                    _ => Ok(()),
                }
            }
            Statement::SetTransaction(set) => self.scope(set.scope),
            Statement::Show(show) => self.show(&show.kind),
            Statement::Account(statement) => self.account(statement),
            Statement::ResourceGroup(statement) => match statement.action {
                GroupAction::Set { .. }
                    if self.rights.global.has_any(P::RESOURCE_GROUP_ADMIN | P::RESOURCE_GROUP_USER) =>
                {
                    Ok(())
                }
                GroupAction::Set { .. } => {
                    Err(errors::privilege_needed("RESOURCE_GROUP_ADMIN OR RESOURCE_GROUP_USER"))
                }
                GroupAction::Create { .. } | GroupAction::Alter { .. } | GroupAction::Drop { .. } => {
                    self.state.require_global(P::RESOURCE_GROUP_ADMIN)
                }
            },
            Statement::Program(statement) => self.program(statement),
            Statement::Replication(statement) => self.state.require_global(match **statement {
                ReplicationStatement::Replica(
                    ReplicaCommand::Reset { .. } | ReplicaCommand::RotateRelayLog,
                )
                | ReplicationStatement::Reset { .. } => P::RELOAD,
                ReplicationStatement::Replica(
                    ReplicaCommand::ChangeSource(_) | ReplicaCommand::Start(_) | ReplicaCommand::Stop(_),
                ) => P::SUPER | P::REPLICATION_SLAVE_ADMIN,
                ReplicationStatement::ShowFiles
                | ReplicationStatement::ShowPosition
                | ReplicationStatement::ShowReplicaStatus(_) => P::SUPER | P::REPLICATION_CLIENT,
                ReplicationStatement::ShowEvents { .. } | ReplicationStatement::ShowReplicas(_) => {
                    P::REPLICATION_SLAVE
                }
                ReplicationStatement::PurgeTo(_)
                | ReplicationStatement::PurgeBefore(_)
                | ReplicationStatement::Replay(_) => P::SUPER | P::BINLOG_ADMIN,
            }),
        }
    }

    fn program(&self, statement: &ProgramStatement<'_>) -> Result<()> {
        match statement {
            ProgramStatement::Define(ProgramDefinition::CreateRoutine(create)) => {
                self.database(create.name.database.as_deref(), P::CREATE_ROUTINE)
            }
            ProgramStatement::Define(
                ProgramDefinition::AlterRoutine { kind, name, .. }
                | ProgramDefinition::DropRoutine { kind, name, .. },
            ) => {
                let need = self.state.need_on_routine(routine_kind(*kind), name, P::ALTER_ROUTINE)?;
                self.state.authorize(std::slice::from_ref(&need))?;
                need.owner.map_or(Ok(()), |definer| self.has_rank_of(&definer))
            }
            ProgramStatement::Define(ProgramDefinition::CreateTrigger(create)) => self.named(
                self.state.or_current(create.name.database.as_deref())?,
                &create.table.name,
                P::TRIGGER,
            ),
            ProgramStatement::Define(ProgramDefinition::DropTrigger { name, .. })
            | ProgramStatement::Show(ProgramListing::CreateTrigger(name), _) => self.trigger(name),
            ProgramStatement::Show(ProgramListing::Triggers { database }, _) => {
                self.sees_database(database.as_deref())
            }
            // These list only what the session may see.
            ProgramStatement::Show(ProgramListing::Routines(_) | ProgramListing::CreateRoutine(..), _) => {
                Ok(())
            }
            // What they run is checked when it runs.
            ProgramStatement::Prepare { .. }
            | ProgramStatement::Execute { .. }
            | ProgramStatement::Call(_) => Ok(()),
            ProgramStatement::Deallocate(_)
            | ProgramStatement::Signal(_)
            | ProgramStatement::GetDiagnostics(_) => Ok(()),
        }
    }

    fn trigger(&self, name: &TableName<'_>) -> Result<()> {
        let (database, catalog) =
            (self.state.or_current(name.database.as_deref())?, self.state.store().catalog());
        self.sees_database(Some(database))?;
        let trigger = catalog.database(database).and_then(|it| it.trigger(&name.name));
        trigger.map_or(Ok(()), |(table, _)| self.named(database, &table.def().name, P::TRIGGER))
    }

    fn drop_view(&self, name: &TableName<'_>) -> Result<()> {
        self.lasting(name, P::DROP)?;
        let (database, catalog) =
            (self.state.or_current(name.database.as_deref())?, self.state.store().catalog());
        catalog
            .view(database, &name.name)
            .map_or(Ok(()), |view| self.has_rank_of(&AccountName::parse(&view.def().definer)))
    }

    /// Only a system user may change one's routine, or drop one's routine or view.
    fn has_rank_of(&self, definer: &AccountName) -> Result<()> {
        self.state.require_rank_of(&Rights::with_default_roles(definer, &self.state.store().accounts()))
    }

    fn show(&self, kind: &ShowKind<'_>) -> Result<()> {
        match kind {
            ShowKind::Tables { database, .. } | ShowKind::TableStatus { database } => {
                self.sees_database(database.as_deref())
            }
            ShowKind::CreateDatabase { name, .. } => self.sees_database(Some(name)),
            ShowKind::Columns { table, .. } | ShowKind::Index(table) => self.sees_table(table, "SELECT"),
            ShowKind::CreateTable(name) | ShowKind::CreateView(name) => {
                self.sees_table(name, "SHOW")?;
                let database = self.state.or_current(name.database.as_deref())?;
                match self.state.store().catalog().view(database, &name.name) {
                    Some(_) => self.lasting(name, P::SELECT | P::SHOW_VIEW),
                    None => Ok(()),
                }
            }
            ShowKind::Events { database }
                if system::is_database(self.state.or_current(database.as_deref())?) =>
            {
                Ok(())
            }
            ShowKind::Events { database } => self.database(database.as_deref(), P::EVENT),
            ShowKind::EngineStatus => self.state.require_global(P::PROCESS),
            // These list only what the session may see.
            ShowKind::Databases | ShowKind::DdlJobs | ShowKind::ProcessList { .. } => Ok(()),
            ShowKind::Variables { .. }
            | ShowKind::Status { .. }
            | ShowKind::Warnings { .. }
            | ShowKind::WarningCount { .. }
            | ShowKind::Engines
            | ShowKind::Collation
            | ShowKind::CharacterSet => Ok(()),
        }
    }

    fn account(&self, statement: &AccountStatement) -> Result<()> {
        let (state, is_own) =
            (self.state, |who: &Who| self.state.account_meant(who) == self.state.identity.account);
        // Its name may be another account's by now.
        if self.rights.holders.is_empty() {
            return Err(errors::unknown_account(state.identity.account.quoted('`')));
        }
        // MySQL asks for these on the database that holds its accounts.
        let unless_own =
            |is_own: bool, needed| match is_own || self.rights.global.has_any(P::CREATE_USER & needed) {
                true => Ok(()),
                false => self.database(Some(mysql::DATABASE), needed - P::CREATE_USER),
            };
        match statement {
            AccountStatement::Create { is_role: true, .. } => {
                state.require_global(P::CREATE_USER | P::CREATE_ROLE)
            }
            AccountStatement::Drop { is_role: true, .. } => {
                state.require_global(P::CREATE_USER | P::DROP_ROLE)
            }
            AccountStatement::Create { options, .. } => {
                state.require_global(P::CREATE_USER)?;
                self.administers(options.default_roles.as_deref().unwrap_or_default())
            }
            AccountStatement::Alter { names_client: true, .. } if state.programs.are_running() => {
                Err(Error::unsupported("ALTER USER USER() in a stored program"))
            }
            AccountStatement::Alter { users, options, .. } => {
                let is_own_password = |UserSpec { user, identification }: &UserSpec| {
                    is_own(user) && identification.as_ref().is_none_or(|it| it.plugin.is_none())
                };
                match *options == AccountOptions::default() && users.iter().all(is_own_password) {
                    true => Ok(()),
                    false => state.require_global(P::CREATE_USER),
                }
            }
            AccountStatement::Drop { .. }
            | AccountStatement::Rename(_)
            | AccountStatement::RevokeEverything(_) => state.require_global(P::CREATE_USER),
            AccountStatement::SetPassword(user, _) => unless_own(is_own(user), P::CREATE_USER | P::UPDATE),
            AccountStatement::SetDefaultRoles(users, _) => {
                unless_own(users.iter().all(is_own), P::CREATE_USER | P::UPDATE)
            }
            AccountStatement::ShowGrants { user, .. } if !is_own(user) => {
                self.named(mysql::DATABASE, "user", P::SELECT)
            }
            AccountStatement::ShowGrants { user, .. } | AccountStatement::ShowCreate(user) => {
                unless_own(is_own(user), P::SELECT)
            }
            AccountStatement::Roles { roles, .. } => self.administers(roles),
            AccountStatement::SetRole(_) => Ok(()),
            AccountStatement::Privileges { privileges, has_all, level, .. } => {
                let (target, privileges) = grant::resolve(level, *privileges, *has_all, state)?;
                self.may_grant(&target, privileges | P::GRANT_OPTION)
            }
        }
    }

    fn may_grant(&self, target: &Target, needed: P) -> Result<()> {
        match target {
            Target::Global if self.rights.global.has_all(needed) => Ok(()),
            Target::Global => Err(self.access_denied()),
            Target::Database(pattern) if self.rights.on_pattern(pattern).has_all(needed) => Ok(()),
            Target::Database(pattern) => Err(self.state.database_denied(pattern)),
            Target::Table(database, table) => self.named(database, table, needed),
        }
    }

    fn access_denied(&self) -> Error {
        let has_password = self.rights.holders.first().is_some_and(|it| !it.password.hash.is_empty());
        errors::access_denied(
            self.state.identity.account.quoted('\''),
            if has_password { "YES" } else { "NO" },
        )
    }

    fn administers(&self, roles: &[AccountName]) -> Result<()> {
        let is_its = |role| self.rights.holders.iter().any(|holder| holder.administered_roles.contains(role));
        match roles.iter().all(is_its) || self.rights.global.has_any(P::SUPER | P::ROLE_ADMIN) {
            true => Ok(()),
            false => Err(errors::privilege_needed("WITH ADMIN, ROLE_ADMIN, SUPER")),
        }
    }

    fn alter_table(&self, alter: &AlterTable<'_>) -> Result<()> {
        self.table(&alter.name, if alter.is_index_statement { P::INDEX } else { P::ALTER })?;
        if let Some(new_name) = &alter.new_name {
            self.table(&alter.name, P::DROP)?;
            match self.state.is_temporary_name(&alter.name) {
                true => self.database(new_name.database.as_deref(), P::CREATE_TEMPORARY_TABLES)?,
                false => self.lasting(new_name, P::CREATE | P::INSERT)?,
            }
        }
        self.parents(&alter.added, &alter.name)
    }

    fn parents(&self, constraints: &Constraints<'_>, child: &TableName<'_>) -> Result<()> {
        constraints.keys.iter().filter_map(|key| key.references.as_ref()).try_for_each(|references| {
            let database = references.table.database.as_deref().or(child.database.as_deref());
            self.named(self.state.or_current(database)?, &references.table.name, P::REFERENCES)
        })
    }

    fn lock(&self, name: &TableName<'_>) -> Result<()> {
        if self.state.is_temporary_name(name) {
            return Ok(());
        }
        self.database(name.database.as_deref(), P::LOCK_TABLES).and_then(|()| self.lasting(name, P::SELECT))
    }

    fn scope(&self, scope: Option<Scope>) -> Result<()> {
        match scope {
            None | Some(Scope::Session) => Ok(()),
            Some(_) => self.state.require_global(P::SUPER | P::SYSTEM_VARIABLES_ADMIN),
        }
    }

    fn database(&self, name: Option<&str>, needed: P) -> Result<()> {
        let name = visible_database(self.state.or_current(name)?);
        if self.rights.on_database(name).has_all(needed) && !system::is_database(name) {
            Ok(())
        } else {
            Err(self.state.database_denied(name))
        }
    }

    fn sees_database(&self, name: Option<&str>) -> Result<()> {
        let name = self.state.or_current(name)?;
        if self.rights.sees_database(name) { Ok(()) } else { Err(self.state.database_denied(name)) }
    }

    /// A session may do anything with its temporary tables.
    fn table(&self, name: &TableName<'_>, needed: P) -> Result<()> {
        if self.state.is_temporary_name(name) { Ok(()) } else { self.lasting(name, needed) }
    }

    /// For a statement that looks past any temporary table of that name.
    fn lasting(&self, name: &TableName<'_>, needed: P) -> Result<()> {
        let database = self.state.or_current(name.database.as_deref())?;
        self.named(database, &name.name, needed)?;
        if needed == P::SELECT { Ok(()) } else { system::refuse_change(database, self.state) }
    }

    fn named(&self, database: &str, table: &str, needed: P) -> Result<()> {
        if system::is_database(database) && needed != P::SELECT {
            return Err(self.state.database_denied(database));
        }
        let missing = needed - self.rights.on_table(database, table);
        let names =
            missing.names().chain(missing.has_any(P::GRANT_OPTION).then_some("GRANT")).collect::<Vec<_>>();
        if missing.is_empty() { Ok(()) } else { Err(self.state.table_denied(&names.join(", "), table)) }
    }

    fn sees_table(&self, name: &TableName<'_>, verb: &str) -> Result<()> {
        let database = self.state.or_current(name.database.as_deref())?;
        match self.state.is_temporary_name(name) || self.rights.sees_table(database, &name.name) {
            true => Ok(()),
            false => Err(self.state.table_denied(verb, &name.name)),
        }
    }
}
