//! Writes the versions that a merge moves from the tree to old snapshots' [history](crate::history).

use std::sync::Arc;

use crate::SeqNo;
use crate::error::Result;
use crate::key::Tag;
use crate::table::{Origin, Recipe, Table, TableBuilder, TableFolder};
use crate::tree::Tree;
use crate::view::View;

pub(crate) struct Eviction<'a> {
    folder: &'a Arc<TableFolder>,
    recipe: Recipe,
    /// A version below this may not be the one that its readers see: a later one could lie outside the merge.
    doubted_seq: SeqNo,
    takers: Vec<Taker>,
}

struct Taker {
    view: View,
    builder: Option<TableBuilder>,
    tables: Vec<Arc<Table>>,
}

impl<'a> Eviction<'a> {
    pub fn new(folder: &'a Arc<TableFolder>, tree: &Tree, snapshots: &[SeqNo], doubted_seq: SeqNo) -> Self {
        let taker = |&seq: &SeqNo| Taker { view: tree.view_at(seq), builder: None, tables: Vec::new() };
        let (recipe, takers) = (tree.recipe(Origin::Scratch, false), snapshots.iter().map(taker).collect());
        Self { folder, recipe, doubted_seq, takers }
    }

    /// Gives an entry of `source` to the snapshot at that place among them.
    pub fn add(
        &mut self,
        place: usize,
        (key, tag, value): (&[u8], Tag, &[u8]),
        source: &Table,
    ) -> Result<()> {
        let taker = &mut self.takers[place];
        if taker.builder.as_ref().is_some_and(|it| it.plain_bytes() >= self.folder.options.file_bytes()) {
            taker.finish_table()?;
        }
        let builder = match &mut taker.builder {
            Some(builder) => builder,
            none => none.insert(TableBuilder::create(self.folder, self.recipe)?),
        };
        if tag.seq() < self.doubted_seq {
            let seen = taker.view.get(key)?;
            builder.add(key, Tag::new(taker.view.seq(), seen.is_none()), &seen.unwrap_or_default())
        } else if tag.is_pointer() {
            source.follow(value).and_then(|(file, pointer)| builder.add_pointer(key, tag, file, pointer))
        } else {
            builder.add(key, tag, value)
        }
    }

    /// This must come before the merge is installed.
    pub fn finish(mut self, tree: &Tree) -> Result<()> {
        self.takers.iter_mut().try_for_each(Taker::finish_table)?;
        for Taker { view, tables, .. } in self.takers.into_iter().filter(|taker| !taker.tables.is_empty()) {
            tree.update(|contents| {
                tables.into_iter().for_each(|table| contents.history.add(view.seq(), table))
            });
        }
        Ok(())
    }
}

impl Taker {
    fn finish_table(&mut self) -> Result<()> {
        // Any of its versions may be newer than one in the tree.
        self.tables.extend(self.builder.take().map(|it| it.finish(0, SeqNo::MAX).map(Arc::new)).transpose()?);
        Ok(())
    }
}
