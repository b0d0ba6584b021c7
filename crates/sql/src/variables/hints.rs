//! What the hint SET_VAR may set, and the warnings for what it may not.

use varve_syntax::{VariableHint, variable_hints};
use varve_types::{Diagnostics, Error, Level, Result, SqlMode, Value};

use super::{Settings, Variable};
use crate::errors;
use crate::session::State;

// Together, these three are all that MySQL lets a hint set.
const HONOURED: &str = "auto_increment_increment auto_increment_offset cte_max_recursion_depth \
    default_table_encryption default_tmp_storage_engine div_precision_increment foreign_key_checks \
    group_concat_max_len lock_wait_timeout max_error_count max_execution_time sql_auto_is_null sql_mode \
    sql_require_primary_key sql_safe_updates sql_select_limit time_zone timestamp unique_checks";
/// They tune MySQL's plans and buffers, and change no result.
const ADVICE: &str = "big_tables bulk_insert_buffer_size eq_range_index_dive_limit internal_tmp_mem_storage_engine \
    join_buffer_size max_heap_table_size max_length_for_sort_data max_seeks_for_key optimizer_max_subgraph_pairs \
    optimizer_prune_level optimizer_search_depth optimizer_switch range_alloc_block_size range_optimizer_max_mem_size \
    read_buffer_size read_rnd_buffer_size secondary_engine_cost_threshold select_into_buffer_size \
    set_operations_buffer_size sort_buffer_size sql_buffer_result tmp_table_size";
const LACKED: &str = "end_markers_in_json insert_id max_join_size max_points_in_geometry max_sort_length \
    select_into_disk_sync select_into_disk_sync_delay sql_big_selects updatable_views_with_limit \
    use_secondary_engine windowing_use_high_precision xa_detach_on_prepare";

const UNSUPPORTED: u16 = 1235;

/// The values that a statement gives to variables, for as long as it runs.
pub(crate) struct Hints {
    values: Vec<(&'static Variable, Value)>,
    /// What the statement's text is read under, whatever it sets.
    pub text_mode: SqlMode,
}

impl Hints {
    /// Gives `None` if the statement sets nothing.
    pub fn read(sql: &[u8], text_mode: SqlMode, diagnostics: &Diagnostics) -> Result<Option<Self>> {
        let mut hints = Self { values: Vec::new(), text_mode };
        for hint in variable_hints(sql, text_mode) {
            warn_of(hint.and_then(|hint| hints.add(hint)), diagnostics)?;
        }
        Ok((!hints.values.is_empty()).then_some(hints))
    }

    fn add(&mut self, VariableHint { name, value }: VariableHint) -> Result<()> {
        let is_among = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(&name));
        let variable = match Variable::named(&name) {
            Ok(variable) if is_among(HONOURED) => variable,
            _ if is_among(ADVICE) => return Ok(()),
            _ if is_among(LACKED) => return Err(Error::unsupported(format_args!("SET_VAR of {name}"))),
            Ok(variable) => return Err(errors::variable_takes_no_hint(variable.name)),
            Err(_) => return Err(errors::unresolved_hint_variable(format_args!("{name:.64}"))),
        };
        if self.sets(variable.name) {
            return Err(errors::repeated_hint(
                variable.name,
                format_args!("{:.64}", value.as_datum().to_text()),
            ));
        }
        self.values.push((variable, value));
        Ok(())
    }

    fn sets(&self, name: &str) -> bool {
        self.values.iter().any(|(variable, _)| variable.name == name)
    }

    pub fn sets_mode(&self) -> bool {
        self.sets("sql_mode")
    }

    /// The session's settings, with each value that its variable takes.
    pub fn applied(&self, state: &State) -> Result<Settings> {
        let mut settings = state.settings.clone();
        for (variable, value) in &self.values {
            warn_of(variable.set(value.as_datum(), false, &mut settings, state), &state.diagnostics)?;
        }
        Ok(settings)
    }
}

/// A bad hint is passed over, but not one that MySQL would have honoured.
fn warn_of(outcome: Result<()>, diagnostics: &Diagnostics) -> Result<()> {
    match outcome {
        Err(fault) if fault.code() != UNSUPPORTED => {
            diagnostics.push(Level::Warning, fault);
            Ok(())
        }
        other => other,
    }
}
