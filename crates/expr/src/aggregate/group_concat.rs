//! GROUP_CONCAT.

use bumpalo::Bump;
use varve_types::key::KeyPart;
use varve_types::{Collation, Datum, Error, Result, SqlType, TextSize};

use crate::derivation::{self, recode};
use crate::{Aggregate, AggregateFunction, Context, Expr, Settings};

/// What an entry or a key costs besides its bytes.
const OVERHEAD_BYTES: usize = 64;

/// How a GROUP_CONCAT joins its rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Concatenation {
    /// How many of the aggregate's arguments are joined. The others are only sorted by.
    values: usize,
    /// The index of each argument to sort by, and whether it descends.
    order: Vec<(usize, bool)>,
    separator: Vec<u8>,
    max_bytes: usize,
}

#[derive(Debug, Default)]
pub(super) struct Pieces {
    /// Each row's sort key and text.
    entries: Vec<(Vec<u8>, Vec<u8>)>,
    seen: foldhash::HashSet<Vec<u8>>,
    joined_bytes: usize,
}

impl Aggregate {
    /// Joins the first `values` of `args`. `separator` is in the connection's character set.
    pub fn group_concat(
        mut args: Vec<Expr>,
        values: usize,
        order: &[(usize, bool)],
        separator: &[u8],
        distinct: bool,
        settings: Settings,
    ) -> Result<Aggregate> {
        /// Up to here, the result is a VARCHAR.
        const SHORT_BYTES: u32 = 512;
        let name = "group_concat";
        args = args.into_iter().map(Expr::local).collect();
        let collation =
            derivation::for_result(name, &args[..values].iter().collect::<Vec<_>>(), settings)?.collation;
        recode(name, Some(collation), &mut args[..values])?;
        if distinct || !order.is_empty() {
            // MySQL stores the values to sort them, and stores a BIT as a number.
            let bits = args.iter_mut().filter(|arg| matches!(arg.ty, SqlType::Bit { .. }));
            bits.for_each(|arg| *arg = arg.clone().into_number());
        }
        let ty = match settings.group_concat_max_len {
            chars @ ..=SHORT_BYTES => SqlType::VarChar { chars, collation },
            bytes => SqlType::Text { size: TextSize::holding(bytes.into()), collation },
        };

        let concatenation = Concatenation {
            values,
            order: order.to_vec(),
            separator: collation.charset().convert(separator, settings.collation.charset()).text.into_owned(),
            max_bytes: settings.group_concat_max_len as usize,
        };

        let function = AggregateFunction::GroupConcat(concatenation.into());
        Ok(Aggregate { function, args, distinct, ty, nullable: true })
    }
}

impl Concatenation {
    /// Adds a row unless a value is NULL or it is a repeat. Returns how many more bytes are held.
    pub(super) fn add(
        &self,
        aggregate: &Aggregate,
        pieces: &mut Pieces,
        row: &[Datum<'_>],
        cx: &Context<'_>,
    ) -> Result<usize> {
        let (values, keys) = (&aggregate.args[..self.values], &self.order);
        let was_cut = pieces.joined_bytes > self.max_bytes;
        if was_cut && keys.is_empty() && !aggregate.distinct {
            return Ok(0);
        }
        let part = |expr: &Expr, descending| KeyPart { ty: expr.ty, nullable: true, descending };
        let (mut text, mut identity, mut key) = (Vec::new(), Vec::new(), Vec::new());
        for expr in values {
            let value = expr.eval(row, cx)?;
            if value.is_null() {
                return Ok(0);
            }
            match expr.style.shapes_text() {
                true => text.extend(expr.style.text(value).bytes()),
                false => value.write_text(&mut text),
            }
            // One byte too many is enough to show that the result must be cut.
            text.truncate(self.max_bytes.saturating_add(1));
            if aggregate.distinct {
                cx.admit(identity.len())?;
                part(expr, false).encode(value, &mut identity);
            }
        }
        if aggregate.distinct && !pieces.seen.insert(identity.clone()) {
            return Ok(0);
        }
        for &(index, descending) in keys {
            let expr = &aggregate.args[index];
            cx.admit(key.len())?;
            // Here alone, MySQL sorts NULL as the type's zero.
            let (value, zero) = (expr.eval(row, cx)?, expr.ty.zero());
            part(expr, descending).encode(if value.is_null() { zero.as_datum() } else { value }, &mut key);
        }
        let held = text.capacity() + key.capacity() + 2 * identity.len() + OVERHEAD_BYTES;
        pieces.joined_bytes += text.len() + if pieces.entries.is_empty() { 0 } else { self.separator.len() };
        // As in MySQL, distinct values come sorted if no other order is asked for.
        pieces.entries.push((if keys.is_empty() { identity } else { key }, text));
        if !was_cut && pieces.joined_bytes > self.max_bytes {
            let message = format!("Row {} was cut by GROUP_CONCAT()", pieces.entries.len());
            cx.diagnostics.warn(Error::new(1260, "HY000", message))?;
        }
        Ok(held + self.separator.len())
    }

    pub(super) fn finish<'a>(&self, pieces: &Pieces, ty: &SqlType, arena: &'a Bump) -> Datum<'a> {
        let mut entries: Vec<_> = pieces.entries.iter().collect();
        let Some((first_key, _)) = entries.first() else { return Datum::Null };
        if !first_key.is_empty() {
            // Between equal keys, MySQL puts the later row first.
            entries.reverse();
            entries.sort_by_key(|(key, _)| key);
        }
        let capacity = pieces.joined_bytes.min(self.max_bytes);
        let mut joined = bumpalo::collections::Vec::with_capacity_in(capacity, arena);
        for piece in entries.iter().flat_map(|(_, text)| [&self.separator, text]).skip(1) {
            joined.extend_from_slice_copy(&piece[..piece.len().min(capacity - joined.len())]);
        }
        if pieces.joined_bytes > self.max_bytes {
            joined.truncate(ty.collation().unwrap_or(Collation::Binary).charset().valid_len(&joined));
        }
        Datum::Bytes(joined.into_bump_slice())
    }
}
