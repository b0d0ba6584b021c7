//! Finds where transactions begin and end in a stream of events.

use varve_types::{Error, Result};

use crate::query::opens_transaction;
use crate::{Event, GtidEvent, Kind, errors};

/// Where an event stands.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// It belongs to the file or to the connection.
    Outside,
    First(GtidEvent),
    Inside,
    Last,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Boundary {
    #[default]
    Between,
    AfterGtid,
    AfterBegin,
}

impl Boundary {
    #[inline]
    pub fn pass(&mut self, event: &Event<'_>) -> Result<Place> {
        let is_last = match (*self, event.header.kind) {
            (_, Kind::HEARTBEAT | Kind::HEARTBEAT_V2 | Kind::PUBLISHED | Kind::HORIZON) => {
                return Ok(Place::Outside);
            }
            (_, Kind::TAGGED_GTID) => return Err(errors::tagged_gtids()),
            (_, Kind::ANONYMOUS_GTID) => return Err(Error::unsupported("transactions that have no GTID")),
            (Self::Between, Kind::GTID) => {
                *self = Self::AfterGtid;
                return event.gtid().map(Place::First);
            }
            (Self::Between, Kind::FORMAT_DESCRIPTION | Kind::PREVIOUS_GTIDS | Kind::ROTATE | Kind::STOP) => {
                return Ok(Place::Outside);
            }
            (Self::Between, _) if event.header.is_ignorable() => return Ok(Place::Outside),
            (Self::Between, kind) => {
                return Err(errors::damaged(format_args!(
                    "one of kind {} is in no transaction",
                    kind.name()
                )));
            }
            (_, Kind::GTID | Kind::FORMAT_DESCRIPTION | Kind::ROTATE | Kind::STOP) => {
                return Err(errors::damaged("a transaction has no end"));
            }
            (Self::AfterGtid, Kind::QUERY) if opens_transaction(event.query_text()?) => {
                *self = Self::AfterBegin;
                false
            }
            (Self::AfterGtid, kind) => matches!(kind, Kind::QUERY | Kind::PAYLOAD | Kind::INCIDENT),
            (Self::AfterBegin, Kind::QUERY) => matches!(event.query_text()?, b"COMMIT" | b"ROLLBACK"),
            (Self::AfterBegin, kind) => matches!(kind, Kind::XID | Kind::XA_PREPARE),
        };
        if is_last {
            *self = Self::Between;
        }
        Ok(if is_last { Place::Last } else { Place::Inside })
    }
}
