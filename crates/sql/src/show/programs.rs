//! What SHOW tells of procedures, functions and triggers.

use varve_store::{ProgramDef, RoutineDef, RoutineKind, TableDef, TriggerDef, ViewSecurity};
use varve_syntax::ast::{ProgramListing, ShowFilter};
use varve_types::{Collation, Result, SqlType, like};

use super::create::{security_text, type_text};
use crate::ddl::routine_kind;
use crate::errors;
use crate::listing::{Cell, Listing, TEXT};
use crate::parameters::Param;
use crate::session::State;
use crate::spelling::{Identifier, Quote, Quoted};
use crate::system::instant;
use crate::system::programs::{BODY, FINE_MOMENT, MOMENT, character_sets};

const CHARACTER_SETS: [(&str, SqlType); 3] =
    [("character_set_client", TEXT), ("collation_connection", TEXT), ("Database Collation", TEXT)];

pub(crate) fn list(
    what: &ProgramListing<'_>,
    filter: Option<&ShowFilter<'_>>,
    params: &[Param<'_>],
    state: &State,
) -> Result<Listing> {
    let mut listing = match what {
        ProgramListing::CreateRoutine(kind, name) => {
            let kind = routine_kind(*kind);
            state.or_current(name.database.as_deref())?;
            let routine = state
                .routine_named(kind, name)
                .ok()
                .filter(|it| state.sees_routine(&it.def().program))
                .ok_or_else(|| errors::unknown_routine(kind.name(), &name.name))?;
            create_routine(routine.def(), state)
        }
        ProgramListing::CreateTrigger(name) => {
            let database = state.database_named(name.database.as_deref())?;
            let (table, trigger) = database.trigger(&name.name).ok_or_else(errors::unknown_trigger)?;
            create_trigger(trigger, table.def())
        }
        ProgramListing::Routines(kind) => routines(routine_kind(*kind), state),
        ProgramListing::Triggers { database } => triggers(database.as_deref(), state)?,
    };
    match filter {
        None => {}
        Some(ShowFilter::Like(pattern)) => {
            // The pattern is for a routine's name, or for that of a trigger's table.
            let is_of_tables = matches!(what, ProgramListing::Triggers { .. });
            let (at, collation) =
                if is_of_tables { (2, Collation::Utf8mb4NoPadBin) } else { (1, Collation::DEFAULT) };
            listing.rows.retain(|row| {
                row[at].as_datum().with_text(|name| like(name, pattern, Some('\\'), collation))
            });
        }
        Some(ShowFilter::Where(condition)) => super::keep_where(&mut listing, condition, params, state)?,
    }
    Ok(listing.in_zone(&state.settings.time_zone))
}

/// Adds a row of `cells`, the program's character sets, and `more`.
fn push(listing: &mut Listing, cells: &[&dyn Cell], program: &ProgramDef, more: &[&dyn Cell]) {
    let [client, connection, database] = character_sets(program);
    listing.push(&[cells, &[&client, &connection, &database], more].concat());
}

fn routines(kind: RoutineKind, state: &State) -> Listing {
    let names = ["Db", "Name", "Type", "Language", "Definer"].map(|name| (name, TEXT));
    let rest = [("Modified", MOMENT), ("Created", MOMENT), ("Security_type", TEXT), ("Comment", BODY)];
    let mut listing = Listing::new(&[&names[..], &rest, &CHARACTER_SETS].concat());
    let catalog = state.store().catalog();
    for def in state.visible_routines(&catalog).filter(|it| it.kind == kind) {
        let program = &def.program;
        let (altered, created) = (instant(def.altered, 0), instant(program.created, 0));
        let cells: [&dyn Cell; _] = [
            &program.database,
            &program.name,
            &kind.name(),
            &"SQL",
            &program.definer,
            &altered,
            &created,
            &security_text(program.security),
            &def.comment,
        ];
        push(&mut listing, &cells, program, &[]);
    }
    listing
}

fn triggers(database: Option<&str>, state: &State) -> Result<Listing> {
    let columns = [
        ("Trigger", TEXT),
        ("Event", TEXT),
        ("Table", TEXT),
        ("Statement", BODY),
        ("Timing", TEXT),
        ("Created", FINE_MOMENT),
        ("sql_mode", TEXT),
        ("Definer", TEXT),
    ];
    let mut listing = Listing::new(&[&columns[..], &CHARACTER_SETS].concat());
    for (table, TriggerDef { event, timing, program }) in
        state.database_named(database)?.triggers().filter(|(table, _)| state.sees_triggers(table.def()))
    {
        let cells: [&dyn Cell; _] = [
            &program.name,
            &event.name(),
            &table.def().name,
            &program.body,
            &timing.name(),
            &instant(program.created, 2),
            &program.sql_mode.to_string(),
            &program.definer,
        ];
        push(&mut listing, &cells, program, &[]);
    }
    Ok(listing)
}

/// A definition up to the program's name. It is quoted for the program's own `sql_mode`, under which it is read.
fn heading(kind: &str, program: &ProgramDef) -> String {
    let name = |name| Identifier(name, Quote::of(program.sql_mode));
    let (user, host) = program.definer.rsplit_once('@').unwrap_or((&program.definer, "%"));
    format!("CREATE DEFINER={}@{} {kind} {}", name(user), name(host), name(&program.name))
}

fn create_routine(def: &RoutineDef, state: &State) -> Listing {
    let program = &def.program;
    let mut text = format!("{}({})", heading(def.kind.name(), program), def.parameters_text);
    if let Some(returns) = &def.returns {
        text += &format!(" RETURNS {}", type_text(returns));
        if let Some(collation) = returns.ty.collation().filter(|it| *it != Collation::Binary) {
            text += &format!(" CHARSET {}", collation.charset().name());
            if collation != collation.charset().default_collation() {
                text += &format!(" COLLATE {}", collation.name());
            }
        }
    }
    let traits = [
        (def.data_access != "CONTAINS SQL", &*def.data_access),
        (def.is_deterministic, "DETERMINISTIC"),
        (program.security == ViewSecurity::Invoker, "SQL SECURITY INVOKER"),
        (!def.comment.is_empty(), &format!("COMMENT {}", Quoted(&def.comment))),
    ];
    traits.iter().filter(|(applies, _)| *applies).for_each(|(_, it)| text += &format!("\n    {it}"));
    text += &format!("\n{}", program.body);

    let [name, definition] = match def.kind {
        RoutineKind::Function => ["Function", "Create Function"],
        RoutineKind::Procedure => ["Procedure", "Create Procedure"],
    };
    let mut listing =
        Listing::new(&[[(name, TEXT), ("sql_mode", TEXT), (definition, TEXT)], CHARACTER_SETS].concat());
    let text = state.sees_body(program).then_some(text);
    push(&mut listing, &[&program.name, &program.sql_mode.to_string(), &text], program, &[]);
    listing
}

fn create_trigger(TriggerDef { event, timing, program }: &TriggerDef, table: &TableDef) -> Listing {
    let (heading, table) =
        (heading("TRIGGER", program), Identifier(&table.name, Quote::of(program.sql_mode)));
    let text =
        format!("{heading} {} {} ON {table} FOR EACH ROW {}", timing.name(), event.name(), program.body);
    let columns = ["Trigger", "sql_mode", "SQL Original Statement"].map(|name| (name, TEXT));
    let mut listing = Listing::new(&[&columns[..], &CHARACTER_SETS, &[("Created", FINE_MOMENT)]].concat());
    let created = instant(program.created, 2);
    push(&mut listing, &[&program.name, &program.sql_mode.to_string(), &text], program, &[&created]);
    listing
}
