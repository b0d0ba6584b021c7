//! Runs CREATE, ALTER, DROP and SET RESOURCE GROUP.

use std::collections::BTreeSet;
use std::sync::Arc;

use varve_store::{Group, GroupDef, Priority};
use varve_syntax::ast::{GroupAction, GroupOptions, GroupPriority, GroupStatement};
use varve_types::access::Privileges;
use varve_types::{Error, Level, Result};

use super::Membership;
use super::groups::{MAX_GROUPS, is_named};
use crate::errors;
use crate::instance::Instance;
use crate::session::State;

const MAX_NAME_CHARS: usize = 64;
const MAX_CPU_SHARE: u64 = 10_000;

pub(crate) fn change(GroupStatement { name, action }: &GroupStatement, state: &State) -> Result<()> {
    if name.chars().count() > MAX_NAME_CHARS {
        return Err(errors::name_too_long(name));
    }
    let (instance, groups, store) = (&state.instance, &state.instance.groups, state.store());
    let _changing = groups.changing.try_lock().unwrap_or_else(|| store.blocking(|| groups.changing.lock()));
    let found = groups.named(name).ok_or_else(|| errors::unknown_group(name));
    let changeable = |group: Arc<Group>, operation| match groups.is_default(&group) {
        true => Err(errors::default_group_is_fixed(operation)),
        false => Ok(group),
    };
    match action {
        GroupAction::Set { connections } => return bind(&found?, connections, state),
        GroupAction::Create { is_system, options } => {
            let blank = GroupDef { name: name.clone(), is_system: *is_system, ..GroupDef::default() };
            let def = altered(&blank, options, &groups.cpus)?;
            if found.is_ok() {
                return Err(errors::group_exists(name));
            }
            if groups.all().len() >= MAX_GROUPS {
                return Err(errors::too_many_groups(MAX_GROUPS));
            }
            groups.keep(&Group::new(blank), Some(def), store)?;
        }
        GroupAction::Alter { options, force } => {
            if *force && options.is_enabled != Some(false) {
                return Err(errors::force_without_disable());
            }
            let group = changeable(found?, "Alter")?;
            groups.keep(&group, Some(altered(&group.def(), options, &groups.cpus)?), store)?;
            if *force {
                empty(&group, instance);
            }
        }
        GroupAction::Drop { force } => {
            // The word is doubled in MySQL's message too.
            let group = changeable(found?, "Drop operation ")?;
            if !force && is_in_use(&group, instance) {
                return Err(errors::group_is_busy(name));
            }
            groups.keep(&group, None, store)?;
            empty(&group, instance);
        }
    }
    instance.regroup_all();
    Ok(())
}

fn altered(def: &GroupDef, options: &GroupOptions, usable_cpus: &[usize]) -> Result<GroupDef> {
    let thread_priority = options.thread_priority.unwrap_or(def.thread_priority.into());
    let (kind, least, most) = if def.is_system { ("System", -20, 0) } else { ("User", 0, 19) };
    if !(least..=most).contains(&thread_priority) {
        return Err(errors::invalid_thread_priority(thread_priority, kind, &def.name, least, most));
    }
    if options.cpu_share.is_some_and(|share| !(1..=MAX_CPU_SHARE).contains(&share)) {
        return Err(errors::group_option_out_of_range("CPU_SHARE", 1, MAX_CPU_SHARE));
    }
    Ok(GroupDef {
        name: def.name.clone(),
        is_system: def.is_system,
        is_enabled: options.is_enabled.unwrap_or(def.is_enabled),
        cpus: options.cpus.as_ref().map_or_else(|| Ok(def.cpus.clone()), |it| cpus_in(it, usable_cpus))?,
        thread_priority: thread_priority as i8,
        priority: options.priority.map_or(def.priority, |priority| match priority {
            GroupPriority::Low => Priority::Low,
            GroupPriority::Normal => Priority::Normal,
            GroupPriority::High => Priority::High,
        }),
        cpu_share: options.cpu_share.unwrap_or(def.cpu_share),
        max_statements: options.max_statements.unwrap_or(def.max_statements),
        max_queued: options.max_queued.unwrap_or(def.max_queued),
        queue_timeout_millis: options.queue_timeout_millis.unwrap_or(def.queue_timeout_millis),
        query_memory_bytes: options.query_memory_bytes.unwrap_or(def.query_memory_bytes),
        run_time_millis: options.run_time_millis.unwrap_or(def.run_time_millis),
    })
}

fn cpus_in(ranges: &[(u64, u64)], usable: &[usize]) -> Result<Vec<usize>> {
    let place = |cpu: u64| usable.binary_search(&(cpu as usize)).map_err(|_| errors::invalid_cpu(cpu));
    let mut cpus = BTreeSet::new();
    for &(first, last) in ranges {
        if first > last {
            return Err(errors::invalid_cpu_range(first, last));
        }
        cpus.extend(&usable[place(first)?..=place(last)?]);
    }
    Ok(cpus.into_iter().collect())
}

fn is_in_use(group: &Arc<Group>, instance: &Instance) -> bool {
    let has_chosen = |it: &Membership| it.chosen.iter().chain(&it.hinted).any(|it| Arc::ptr_eq(it, group));
    instance.connections().iter().any(|connection| has_chosen(&connection.membership.lock()))
        || instance
            .store
            .accounts()
            .values()
            .flat_map(|it| &it.resource_group)
            .any(|name| is_named(group, name))
}

/// Takes out the connections that have chosen it.
fn empty(group: &Arc<Group>, instance: &Instance) {
    for connection in instance.connections() {
        instance.regroup(&connection, |membership| {
            membership.chosen.take_if(|it| Arc::ptr_eq(it, group));
            membership.hinted.take_if(|it| Arc::ptr_eq(it, group));
        });
    }
}

/// As in MySQL, a failure for one of several connections is a warning.
fn bind(group: &Arc<Group>, ids: &[u64], state: &State) -> Result<()> {
    let def = group.def();
    if !def.is_enabled {
        return Err(errors::group_is_disabled(&def.name));
    }
    if def.is_system {
        state.require_global(Privileges::RESOURCE_GROUP_ADMIN)?;
    }
    let bind_one = |id: u64, mismatch| {
        let target = u32::try_from(id).ok().and_then(|id| state.instance.connection(id));
        let target = target.ok_or_else(|| errors::invalid_thread_id(id))?;
        if target.membership.lock().account.is_none() {
            return Err(Error::unsupported("SET RESOURCE GROUP for a connection that has no account"));
        }
        if def.is_system {
            return Err(errors::cannot_bind_group(&def.name, id, mismatch));
        }
        state.instance.regroup(&target, |membership| membership.chosen = Some(Arc::clone(group)));
        Ok(())
    };
    let mismatch = "Resource group type and thread type doesn't match.";
    match ids {
        [] => bind_one(state.connection.id.into(), "System resource group can't be applied to user thread."),
        [id] => bind_one(*id, mismatch),
        _ => {
            let failures = ids.iter().filter_map(|&id| bind_one(id, mismatch).err());
            failures.for_each(|error| state.diagnostics.push(Level::Warning, error));
            Ok(())
        }
    }
}
