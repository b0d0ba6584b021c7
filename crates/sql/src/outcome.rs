//! What a statement gives back to its client.

use std::fmt;
use std::sync::Arc;

use varve_store::PendingCommit;
use varve_types::{ColumnMeta, Datum, Result};

use crate::files::{FileRequest, FileSource};

/// Receives a result as it is produced. An error from either method ends the statement.
pub trait RowSink {
    /// Comes once for each result, before any row. Every execution of one plan passes the same `Arc`.
    fn columns(&mut self, columns: &Arc<[ColumnMeta]>) -> Result<()>;
    /// Some rows of `width` values each, end to end.
    fn rows(&mut self, width: usize, values: &[Datum<'_>]) -> Result<()>;

    /// The size of the rows so far, as the client is to get them.
    fn result_bytes(&self) -> u64 {
        0
    }

    /// Asks the client for a file of its own. Gives `None` if it sends none.
    fn client_file(&mut self, _: FileRequest<'_>) -> Result<Option<Box<dyn FileSource + '_>>> {
        Ok(None)
    }

    /// Whether a CALL may send results ahead of its own reply.
    fn takes_several_results(&self) -> bool {
        true
    }

    /// Follows the rows of each such result.
    fn end_result(&mut self) -> Result<()> {
        Ok(())
    }

    /// The values that a statement gives back through its placeholders, by their numbers: a CALL's OUT parameters.
    fn outputs(&mut self, _places: &[usize], _: &Arc<[ColumnMeta]>, _: &[Datum<'_>]) -> Result<()> {
        Ok(())
    }
}

/// For a query that is run only to be measured.
pub(crate) struct Discard;

impl RowSink for Discard {
    fn columns(&mut self, _: &Arc<[ColumnMeta]>) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self, _: usize, _: &[Datum<'_>]) -> Result<()> {
        Ok(())
    }
}

#[derive(Default)]
pub struct Outcome {
    /// Whether the sink was given columns.
    pub has_rows: bool,
    pub affected_rows: u64,
    pub last_insert_id: u64,
    pub info: Option<Info>,
    /// Where the next statement starts in the text, if there is one.
    pub next_statement: Option<usize>,
    /// The client must hear nothing of success until this is done.
    pub commit: Option<PendingCommit>,
}

impl Outcome {
    pub(crate) fn rows() -> Self {
        Self { has_rows: true, ..Self::default() }
    }

    pub(crate) fn affecting(affected_rows: u64) -> Self {
        Self { affected_rows, ..Self::default() }
    }
}

/// The line of text in an OK packet. Drivers parse it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Info {
    Records { records: u64, duplicates: u64, warnings: u64 },
    Loaded { records: u64, deleted: u64, skipped: u64, warnings: u64 },
    Updated { matched: u64, changed: u64, warnings: u64 },
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Records { records, duplicates, warnings } => {
                write!(f, "Records: {records}  Duplicates: {duplicates}  Warnings: {warnings}")
            }
            Self::Loaded { records, deleted, skipped, warnings } => {
                write!(f, "Records: {records}  Deleted: {deleted}  Skipped: {skipped}  Warnings: {warnings}")
            }
            Self::Updated { matched, changed, warnings } => {
                write!(f, "Rows matched: {matched}  Changed: {changed}  Warnings: {warnings}")
            }
        }
    }
}
