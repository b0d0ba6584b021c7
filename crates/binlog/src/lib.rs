//! GTID sets, and MySQL's binary log: its events, read and written.
//!
//! Every decoder treats its input as untrusted: a damaged or cut event is an error, never a panic.

mod boundary;
mod bytes;
mod control;
mod describe;
pub mod errors;
mod event;
mod gtid;
mod history;
mod payload;
mod query;
mod rows;
mod table_map;
mod values;

pub use boundary::{Boundary, Place};
pub use control::{FileHead, GTID_EVENT_BYTES, GtidEvent, MAGIC, Origin, XID_EVENT_BYTES};
pub use describe::describe;
pub use event::{EVENT_OVERHEAD_BYTES, Event, EventSource, EventWriter, Events, Header, Kind};
pub use gtid::{Gtid, GtidSet, Uuid};
pub use history::{Cursor, History, LogFile, Position, Reading, file_name, file_number};
pub use payload::Payload;
pub use query::{Query, QuerySettings, opens_transaction};
pub use rows::{Image, RowsEvent, RowsKind, RowsLayout};
pub use table_map::{Column, ColumnType, MappedColumn, TableDescription, TableMap};
