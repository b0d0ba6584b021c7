//! CREATE, ALTER and DROP of procedures, functions and triggers.

use varve_store::{
    ParameterMode, ProgramDef, QualifiedName, RoutineDef, RoutineKind, Table, TriggerDef, TriggerEvent,
    TriggerTiming, ViewSecurity, same_name,
};
use varve_syntax::ast::{
    self, CreateRoutine, CreateTrigger, Definer, ProgramDefinition, RoutineTraits, TableName,
};
use varve_types::access::AccountName;
use varve_types::temporal::system_time;
use varve_types::{Error, Level, Result};

use super::{SchemaChange, check_name, column, comment};
use crate::errors;
use crate::outcome::Outcome;
use crate::session::{Program, is_hidden_database};
use crate::variables::Variable;

const ROUTINE_EXISTS: u16 = 1304;
const UNKNOWN_ROUTINE: u16 = 1305;
const UNKNOWN_DATABASE: u16 = 1049;
const UNKNOWN_TRIGGER: u16 = 1360;
const MAX_COMMENT_CHARS: usize = 65_535;

pub(crate) fn routine_kind(kind: ast::RoutineKind) -> RoutineKind {
    match kind {
        ast::RoutineKind::Function => RoutineKind::Function,
        ast::RoutineKind::Procedure => RoutineKind::Procedure,
    }
}

impl SchemaChange<'_> {
    pub fn define_program(mut self, definition: &ProgramDefinition<'_>) -> Result<Outcome> {
        match definition {
            ProgramDefinition::CreateRoutine(create) => {
                let created = self.create_routine(create);
                self.excuse(created, create.if_not_exists, ROUTINE_EXISTS)
            }
            ProgramDefinition::AlterRoutine { kind, name, traits } => {
                self.revise_routine(*kind, name, |old| {
                    with_traits(RoutineDef { altered: system_time(), ..old.clone() }, traits).map(Some)
                })
            }
            ProgramDefinition::DropRoutine { kind, name, if_exists } => {
                let dropped = self.revise_routine(*kind, name, |_| Ok(None));
                self.excuse(dropped, *if_exists, UNKNOWN_ROUTINE)
            }
            ProgramDefinition::CreateTrigger(create) => self.create_trigger(create),
            ProgramDefinition::DropTrigger { name, if_exists } => {
                let dropped = self.drop_trigger(name);
                self.excuse(self.excuse(dropped, *if_exists, UNKNOWN_DATABASE), *if_exists, UNKNOWN_TRIGGER)
            }
        }
        .map(|()| Outcome::default())
    }

    /// A new program, under the session's present settings.
    fn program(
        &self,
        name: &TableName<'_>,
        definer: Option<&Definer<'_>>,
        body: &[u8],
    ) -> Result<ProgramDef> {
        check_name(&name.name, errors::wrong_routine_name)?;
        let (database, settings) =
            (self.state.database_named(name.database.as_deref())?, &self.state.settings);
        Ok(ProgramDef {
            database: database.def.name.clone(),
            name: name.name.to_string(),
            body: in_utf8(body)?,
            sql_mode: settings.sql_mode,
            client_collation: settings.client_charset.default_collation(),
            collation: settings.collation,
            database_collation: database.def.collation,
            definer: self
                .state
                .chosen_definer(&definer.map(|it| AccountName::new(&it.user, &it.host)))?
                .to_string(),
            security: ViewSecurity::Definer,
            created: system_time(),
        })
    }

    fn create_routine(&mut self, create: &CreateRoutine<'_>) -> Result<()> {
        self.state.check_no_locked_tables()?;
        let program = self.program(&create.name, create.definer.as_ref(), &create.body)?;
        let parameter = |(mode, declared): &(ast::ParameterMode, _)| {
            let mode = match mode {
                ast::ParameterMode::In => ParameterMode::In,
                ast::ParameterMode::Out => ParameterMode::Out,
                ast::ParameterMode::InOut => ParameterMode::InOut,
            };
            Ok((mode, column::variable(declared, &program)?))
        };
        let def = RoutineDef {
            kind: routine_kind(create.kind),
            parameters: create.parameters.iter().map(parameter).collect::<Result<_>>()?,
            parameters_text: in_utf8(&create.parameters_text)?,
            returns: create
                .returns
                .as_ref()
                .map(|declared| column::variable(declared, &program))
                .transpose()?,
            is_deterministic: false,
            data_access: "CONTAINS SQL".to_owned(),
            comment: String::new(),
            altered: program.created,
            program,
        };
        let def = with_traits(def, &create.traits)?;
        let (database, kind, name) = (def.program.database.clone(), def.kind, &*create.name.name);
        let compiled = Program::of_routine(&def).and_then(with_known_settings)?;
        if kind == RoutineKind::Function && !compiled.body.has_return {
            return Err(errors::no_return(database, name));
        }
        self.ddl.change_routine((&database, kind, name), |old| match old {
            Some(_) => Err(errors::routine_exists(kind.name(), name)),
            None => Ok(Some(def)),
        })?;
        if kind == RoutineKind::Function && varve_expr::is_native(name) {
            self.state.diagnostics.push(Level::Note, errors::native_function_name(name));
        }
        Ok(())
    }

    fn revise_routine(
        &mut self,
        kind: ast::RoutineKind,
        name: &TableName<'_>,
        revise: impl FnOnce(&RoutineDef) -> Result<Option<RoutineDef>>,
    ) -> Result<()> {
        self.state.check_no_locked_tables()?;
        let routine = self.state.routine_named(routine_kind(kind), name)?;
        let (database, kind) = (&routine.def().program.database, routine.def().kind);
        let gone = || errors::unknown_routine(kind.name(), format_args!("{database}.{}", name.name));
        self.ddl.change_routine((database, kind, &name.name), |old| revise(old.ok_or_else(gone)?))
    }

    fn create_trigger(&mut self, create: &CreateTrigger<'_>) -> Result<()> {
        let program = self.program(&create.name, create.definer.as_ref(), &create.body)?;
        let (database, name) = (&*program.database, &*create.name.name);
        if create.table.database.as_deref().is_some_and(|other| other != database) {
            return Err(errors::trigger_in_wrong_database());
        }
        let on =
            self.qualified(&TableName { database: Some(database.into()), name: create.table.name.clone() })?;
        if is_hidden_database(&on.database) {
            return Err(errors::trigger_of_temporary(&on.name));
        }
        let table = self.lock_for_triggers(&on)?;
        match self.state.database_named(Some(database))?.trigger(name).filter(|_| create.if_not_exists) {
            Some((owner, _)) if owner.def().id == table.def().id => {
                self.state
                    .diagnostics
                    .push(Level::Note, errors::trigger_exists_here(name, database, &on.name));
                return Ok(());
            }
            Some(_) => return Err(errors::trigger_exists_elsewhere(database, name)),
            None => {}
        }
        let event = match create.event {
            ast::TriggerEvent::Insert => TriggerEvent::Insert,
            ast::TriggerEvent::Update => TriggerEvent::Update,
            ast::TriggerEvent::Delete => TriggerEvent::Delete,
        };
        let timing = match create.timing {
            ast::TriggerTiming::Before => TriggerTiming::Before,
            ast::TriggerTiming::After => TriggerTiming::After,
        };
        let def = TriggerDef { event, timing, program };
        Program::of_trigger(&def, table.def()).and_then(with_known_settings)?;
        let mut triggers = table.def().triggers.clone();
        let place = match &create.neighbour {
            None => triggers.partition_point(|it| (it.event, it.timing) <= (event, timing)),
            Some((side, name)) => {
                let is_it = |it: &TriggerDef| {
                    (it.event, it.timing) == (event, timing) && same_name(&it.program.name, name)
                };
                let found = triggers.iter().position(is_it).ok_or_else(|| errors::unknown_neighbour(name))?;
                found + usize::from(*side == ast::TriggerTiming::After)
            }
        };
        triggers.insert(place, def);
        self.ddl.set_triggers(&table, triggers)
    }

    fn drop_trigger(&mut self, name: &TableName<'_>) -> Result<()> {
        // Its table may be renamed while we wait for it.
        loop {
            let database = self.state.database_named(name.database.as_deref())?;
            let (owner, _) = database.trigger(&name.name).ok_or_else(errors::unknown_trigger)?;
            let table = match self.lock_for_triggers(&owner.def().qualified_name()) {
                Err(_) if owner.is_retired() => continue,
                locked => locked?,
            };
            let mut triggers = table.def().triggers.clone();
            if let Some(at) = triggers.iter().position(|it| same_name(&it.program.name, &name.name)) {
                triggers.remove(at);
                return self.ddl.set_triggers(&table, triggers);
            }
        }
    }

    fn lock_for_triggers(&mut self, name: &QualifiedName) -> Result<std::sync::Arc<Table>> {
        self.base_table(name)?;
        self.state.check_locked(&name.database, &name.name, &name.name, true)?;
        self.lock_base_table(name)
    }
}

fn with_traits(mut def: RoutineDef, traits: &RoutineTraits<'_>) -> Result<RoutineDef> {
    def.is_deterministic = traits.is_deterministic.unwrap_or(def.is_deterministic);
    def.data_access = traits.data_access.map_or(def.data_access, str::to_owned);
    if let Some(is_invoker) = traits.invoker_security {
        def.program.security = if is_invoker { ViewSecurity::Invoker } else { ViewSecurity::Definer };
    }
    if traits.comment.is_some() {
        def.comment = comment(traits.comment.as_deref(), MAX_COMMENT_CHARS)
            .ok_or_else(|| errors::routine_comment_too_long(&def.program.name, MAX_COMMENT_CHARS))?;
    }
    Ok(def)
}

/// A name that SET does not know is most likely that of a variable which was never declared.
fn with_known_settings(program: Program) -> Result<Program> {
    program.body.settings.iter().try_for_each(|name| Variable::named(name).map(drop)).map(|()| program)
}

fn in_utf8(text: &[u8]) -> Result<String> {
    str::from_utf8(text)
        .map(str::to_owned)
        .map_err(|_| Error::unsupported("a stored program whose text is not UTF-8"))
}
