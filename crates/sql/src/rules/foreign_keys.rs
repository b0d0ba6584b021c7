//! Keeps foreign keys true as rows change.
//!
//! As in InnoDB, each row is checked as it is written, and not at the end of the statement. The row is
//! written first, so it can be its own parent. A child holds a shared lock on its parent, which a change
//! to the parent must wait for; that is why neither end can slip past the other.

use std::sync::Arc;

use bumpalo::Bump;
use varve_store::{
    Catalog, DUPLICATE_ENTRY, Direction, LockMode, LockingRead, OnConflict, ReferenceAction, RowVisitor,
    ScanSpec, StoredRow, Table, Transaction,
};
use varve_types::{Datum, Result, SqlType};

use super::{Link, RowRules};
use crate::arena::Arena;
use crate::errors;
use crate::exec::Backlog;
use crate::session::State;

/// The most tables on one path of a cascade, counting the one that the statement changes.
const MAX_DEPTH: usize = 15;

/// The foreign keys of a table, and of every table that a change to it can cascade to.
pub(crate) struct ForeignKeys {
    /// The first is the table that the statement changes.
    members: Vec<Member>,
}

struct Member {
    table: Arc<Table>,
    rules: RowRules,
    parents: Vec<Link>,
    children: Vec<Child>,
}

struct Child {
    link: Link,
    on_delete: ReferenceAction,
    on_update: ReferenceAction,
    /// Its place among the members, if an action changes it.
    member: Option<usize>,
}

/// A row that has just been written, and the changes that led to it.
#[derive(Clone, Copy)]
struct Change<'c> {
    member: usize,
    before: Option<&'c [Datum<'c>]>,
    after: Option<&'c [Datum<'c>]>,
    cause: Option<&'c Change<'c>>,
}

impl<'c> Change<'c> {
    fn path(&'c self) -> impl Iterator<Item = &'c Change<'c>> {
        std::iter::successors(Some(self), |change| change.cause)
    }

    fn alters(&self, mut columns: impl Iterator<Item = usize>) -> bool {
        self.before
            .zip(self.after)
            .is_none_or(|(before, after)| columns.any(|at| !before[at].identical(after[at])))
    }
}

impl ForeignKeys {
    /// `None` if no foreign key leads from or to the table.
    pub fn new(table: &Arc<Table>, state: &State) -> Result<Option<Self>> {
        let catalog = state.store().catalog();
        if table.def().foreign_keys.is_empty()
            && catalog.children(&table.def().qualified_name()).next().is_none()
        {
            return Ok(None);
        }
        let (mut reached, mut members) = (vec![Arc::clone(table)], Vec::new());
        while let Some(table) = reached.get(members.len()).cloned() {
            let def = table.def();
            let parents =
                def.foreign_keys.iter().map(|key| Link::to_parent(&table, key, catalog.find(&key.parent)));
            let (parents, children) = (parents.collect(), children(&table, &catalog, &mut reached));
            members.push(Member { rules: RowRules::new(def, state)?, parents, children, table });
        }
        Ok(Some(Self { members }))
    }

    pub fn has_children(&self) -> bool {
        !self.members[0].children.is_empty()
    }

    /// The places of the table's columns that children refer to.
    pub fn referenced_columns(&self) -> impl Iterator<Item = usize> {
        self.members[0].children.iter().flat_map(|child| child.link.columns.iter().copied())
    }

    /// The tables that a change to those may read or change.
    pub fn descendants(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.members
            .iter()
            .flat_map(|it| &it.children)
            .filter_map(|child| Some(&child.link.target.as_ref()?.0))
    }

    /// The tables that it may read or change, some more than once.
    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        let links = self
            .members
            .iter()
            .flat_map(|it| it.parents.iter().chain(it.children.iter().map(|child| &child.link)));
        links.filter_map(|link| Some(&link.target.as_ref()?.0))
    }

    /// Checks a row of the table that has just been written, and changes its children. After an error, the
    /// caller must undo the write and all that followed it.
    pub fn enforce(
        &self,
        before: Option<&[Datum<'_>]>,
        after: Option<&[Datum<'_>]>,
        state: &State,
        transaction: &mut Transaction,
    ) -> Result<()> {
        self.follow(&Change { member: 0, before, after, cause: None }, state, transaction)
    }

    fn follow(&self, change: &Change<'_>, state: &State, transaction: &mut Transaction) -> Result<()> {
        let (member, arena) = (&self.members[change.member], Arena::new());
        if let Some(before) = change.before {
            let children = member.children.iter().filter(|child| child.link.applies_to(before));
            for child in children.filter(|child| change.alters(child.link.columns.iter().copied())) {
                self.act(child, before, change, state, transaction)?;
            }
        }
        let Some(after) = change.after else { return Ok(()) };
        // InnoDB checks whenever it writes the key's index entry, which a new primary key makes it do.
        let primary = member.table.clustered().parts().iter().map(|part| part.column);
        let has_moved = change.cause.is_none() && change.alters(primary);
        for link in member.parents.iter().filter(|link| link.applies_to(after)) {
            if (has_moved || change.alters(link.columns.iter().copied()))
                && !has_match(link, after, &arena, transaction)?
            {
                return Err(link
                    .description_for(state)
                    .map_or_else(errors::hidden_parent_is_missing, errors::child_missing_parent));
            }
        }
        Ok(())
    }

    /// Deals with the children that referred to `before`.
    fn act(
        &self,
        child: &Child,
        before: &[Datum<'_>],
        change: &Change<'_>,
        state: &State,
        transaction: &mut Transaction,
    ) -> Result<()> {
        let (link, kept) = (&child.link, Arena::new());
        let refusal = || {
            link.description_for(state).map_or_else(errors::hidden_child_remains, errors::parent_has_child)
        };
        let action = if change.after.is_some() { child.on_update } else { child.on_delete };
        let deletes = action == ReferenceAction::Cascade && change.after.is_none();
        // InnoDB cannot tell whether updates that come back to a table would end, so it forbids them.
        let is_cyclic =
            |member| !deletes && change.path().any(|it| it.member == member && it.after.is_some());
        let Some(member) = child.member.filter(|&member| action.changes_child() && !is_cyclic(member)) else {
            let is_own_parent = link
                .target
                .as_ref()
                .is_some_and(|(table, _)| Arc::ptr_eq(table, &self.members[change.member].table))
                && link.pairs().all(|(from, to)| before[from].identical(before[to]));
            return if is_own_parent || has_match(link, before, &kept, transaction)? {
                Err(refusal())
            } else {
                Ok(())
            };
        };

        let mut found = Keys(Backlog::new(state, &kept));
        lock_matches(link, before, LockMode::Exclusive, &kept, transaction, &mut found)?;
        if found.0.len() > 0 && change.path().count() >= MAX_DEPTH {
            return Err(errors::cascade_too_deep(MAX_DEPTH));
        }
        let Member { table, rules, .. } = &self.members[member];
        found.0.for_each(|entry, arena| {
            let [Datum::Bytes(key)] = *entry else { unreachable!("each entry is a key") };
            // The cascade from an earlier child may have reached it.
            let Some(stored) = transaction.newest_row(table, key, arena)? else { return Ok(()) };
            let old = &*table.decode(stored, arena)?;
            let mut new = None;
            if !deletes {
                let row = arena.alloc_slice_copy(old);
                for (from, to) in link.pairs() {
                    let value = change
                        .after
                        .filter(|_| action == ReferenceAction::Cascade)
                        .map_or(Datum::Null, |after| after[from]);
                    let column = &table.def().columns[to];
                    row[to] = fitted(value, &column.ty, arena)
                        .filter(|it| column.nullable || !it.is_null())
                        .ok_or_else(refusal)?;
                }
                rules.generate(row, 1, &state.context(&[], arena))?;
                new = Some(&*row);
            }
            transaction.cascade(table, stored, old, new).map_err(|error| match error.code() {
                DUPLICATE_ENTRY => {
                    errors::cascade_duplicates(&self.members[0].table.def().name, &table.def().name)
                }
                _ => error,
            })?;
            self.follow(
                &Change { member, before: Some(old), after: new, cause: Some(change) },
                state,
                transaction,
            )
        })
    }
}

/// Adds to `reached` those that an action can change.
fn children(parent: &Arc<Table>, catalog: &Catalog, reached: &mut Vec<Arc<Table>>) -> Vec<Child> {
    let (name, mut children) = (parent.def().qualified_name(), Vec::new());
    for table in catalog.children(&name) {
        for key in table.def().foreign_keys.iter().filter(|key| key.parent == name) {
            let member = (key.on_delete.changes_child() || key.on_update.changes_child()).then(|| {
                reached.iter().position(|known| Arc::ptr_eq(known, table)).unwrap_or_else(|| {
                    reached.push(Arc::clone(table));
                    reached.len() - 1
                })
            });
            let link = Link::to_child(parent, key, table);
            children.push(Child { link, on_delete: key.on_delete, on_update: key.on_update, member });
        }
    }
    children
}

/// A parent's value as a child's column stores it, if it can with no loss.
fn fitted<'a>(value: Datum<'a>, ty: &SqlType, arena: &'a Bump) -> Option<Datum<'a>> {
    match (value, *ty) {
        (Datum::Bytes(text), SqlType::Char { chars, collation } | SqlType::VarChar { chars, collation }) => {
            (collation.charset().char_count(text) <= chars as usize).then_some(value)
        }
        (Datum::Decimal(exact), SqlType::Decimal { precision, scale }) => {
            let stored = exact.fit(precision, scale).filter(|stored| stored.compare(exact).is_eq())?;
            Some(Datum::Decimal(arena.alloc(stored)))
        }
        _ => Some(value),
    }
}

fn has_match(link: &Link, row: &[Datum<'_>], arena: &Bump, transaction: &mut Transaction) -> Result<bool> {
    let mut found = AnyRow(false);
    lock_matches(link, row, LockMode::Shared, arena, transaction, &mut found).map(|()| found.0)
}

fn lock_matches(
    link: &Link,
    row: &[Datum<'_>],
    mode: LockMode,
    arena: &Bump,
    transaction: &mut Transaction,
    visitor: &mut dyn RowVisitor,
) -> Result<()> {
    let Some(((table, index), range)) = link.target.as_ref().zip(link.range(row, arena)) else {
        return Ok(());
    };
    let spec = ScanSpec { table, index, ranges: &[range], direction: Direction::Forward };
    let request = LockingRead { mode, on_conflict: OnConflict::Wait, may_stop: mode == LockMode::Shared };
    transaction.reads().lock_rows(spec, request, visitor)
}

struct AnyRow(bool);

impl RowVisitor for AnyRow {
    fn matches(&mut self, _: StoredRow<'_>) -> Result<bool> {
        Ok(true)
    }

    fn accept(&mut self, _: StoredRow<'_>) -> Result<bool> {
        self.0 = true;
        Ok(false)
    }
}

struct Keys<'a>(Backlog<'a>);

impl RowVisitor for Keys<'_> {
    fn matches(&mut self, _: StoredRow<'_>) -> Result<bool> {
        Ok(true)
    }

    fn accept(&mut self, row: StoredRow<'_>) -> Result<bool> {
        self.0.push(&[Datum::Bytes(row.key)]).map(|()| true)
    }
}

/// Leaves each table once, in the order in which a schema change locks related tables too.
pub(crate) fn sort_for_locking(tables: &mut Vec<Arc<Table>>) {
    tables.sort_by_cached_key(|table| table.def().qualified_name());
    tables.dedup_by(|a, b| Arc::ptr_eq(a, b));
}
