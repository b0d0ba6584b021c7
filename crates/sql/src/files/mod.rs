//! The files that statements name: which of them may be reached, and how rows are spelled in them.

mod folder;
mod format;
mod input;
mod reader;
mod whole;
mod writer;

pub(crate) use folder::{FileFolder, NewFile, ServerFile};
pub(crate) use format::Format;
pub use input::{FileRequest, FileSource};
pub(crate) use reader::RowReader;
pub(crate) use whole::load_file;
pub(crate) use writer::FieldWriter;
