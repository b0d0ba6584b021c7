//! Groups rows that come group by group, and so holds no more than a batch's groups. The keys are columns, or there
//! are none, and there is no ROLLUP.

use varve_types::key::KeyPart;
use varve_types::{Datum, Result};

use super::groups::Groups;
use super::{Form, Grouper, Layout};
use crate::exec::operators::encode_key;
use crate::exec::{BATCH_BYTES, Consumer, Env};

pub(super) struct Ordered<'p> {
    layout: Layout<'p>,
    gives: Form,
    keys: Vec<(usize, KeyPart)>,
    /// Between batches, just the last one, which may go on in the next.
    groups: Groups<'p>,
    last_key: Vec<u8>,
}

impl<'p> Grouper<'p> for Ordered<'p> {
    fn new(layout: Layout<'p>, gives: Form) -> Self {
        Self { layout, gives, keys: layout.key_parts(), groups: Groups::new(layout), last_key: Vec::new() }
    }

    fn push(
        &mut self,
        values: &[Datum<'_>],
        form: Form,
        env: Env<'_, '_>,
        out: Consumer<'_>,
    ) -> Result<bool> {
        // A batch may borrow one large value for each of its rows, and each group would copy it.
        let width = self.layout.width_of(form);
        let len =
            |value: &Datum<'_>| if let Datum::Bytes(it) | Datum::Json(it) = value { it.len() } else { 0 };
        if !self.keys.is_empty()
            && values.len() > width
            && values.iter().map(len).sum::<usize>() > 2 * BATCH_BYTES
        {
            let (first, second) = values.split_at(values.len() / width / 2 * width);
            return Ok(self.push(first, form, env, out)? && self.push(second, form, env, out)?);
        }
        let (batch, mut key) = (self.layout.batch(values, form), Vec::new());
        let (mut starts, mut previous) = (Vec::new(), None::<&[Datum<'_>]>);
        for (at, row) in batch.rows().enumerate().take(if self.keys.is_empty() { 1 } else { usize::MAX }) {
            let is_same =
                |previous: &[Datum<'_>]| self.keys.iter().all(|(slot, _)| row[*slot] == previous[*slot]);
            if !previous.replace(row).is_some_and(is_same) {
                encode_key(&self.keys, row, &mut key);
                if key != self.last_key || (at == 0 && self.groups.len() == 0) {
                    std::mem::swap(&mut key, &mut self.last_key);
                    starts.push(at);
                }
            }
        }
        let Some(last_start) = starts.pop() else {
            return self.add(values, &[], form, env).map(|()| true);
        };
        let (whole, open) = values.split_at(last_start * batch.width);
        self.add(whole, &starts, form, env)?;
        let wants_more = self.groups.give(0..self.groups.len(), self.gives, env, out)?;
        if wants_more {
            self.add(open, &[0], form, env)?;
        }
        Ok(wants_more)
    }

    fn finish(mut self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<bool> {
        if self.keys.is_empty() && self.groups.len() == 0 && self.gives == Form::Rows {
            self.groups.add(std::iter::empty(), &[]);
        }
        self.groups.give(0..self.groups.len(), self.gives, env, out)
    }
}

impl Ordered<'_> {
    /// The rows at `starts` each begin a group.
    fn add(&mut self, values: &[Datum<'_>], starts: &[usize], form: Form, env: Env<'_, '_>) -> Result<()> {
        let batch = self.layout.batch(values, form);
        let mut numbers = Vec::with_capacity(batch.rows().len());
        for &start in starts {
            let row = &values[start * batch.width..][..batch.width];
            numbers.resize(start, self.groups.len().saturating_sub(1));
            self.groups.add(self.keys.iter().map(|(slot, _)| row[*slot]), row);
        }
        numbers.resize(batch.rows().len(), self.groups.len().saturating_sub(1));
        self.groups.update(&numbers, batch, form, env)
    }
}
