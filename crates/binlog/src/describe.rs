//! An event in a line, as SHOW BINLOG EVENTS gives it.

use varve_types::Result;

use crate::bytes::Reader;
use crate::{Event, GtidSet, Kind};

pub fn describe(event: &Event<'_>) -> Result<String> {
    Ok(match event.header.kind {
        Kind::FORMAT_DESCRIPTION => format!("Server ver: {}, Binlog ver: 4", event.format()?.0),
        Kind::PREVIOUS_GTIDS => GtidSet::decode(event.body)?.to_string(),
        Kind::GTID => format!("SET @@SESSION.GTID_NEXT= '{}'", event.gtid()?.origin.gtid),
        Kind::QUERY => {
            let query = event.query()?;
            match (query.database, String::from_utf8_lossy(query.text)) {
                (database, text) if database.is_empty() || text == "BEGIN" => text.into_owned(),
                (database, text) => format!("use `{}`; {text}", database.replace('`', "``")),
            }
        }
        Kind::TABLE_MAP => {
            let map = event.table_map()?;
            format!("table_id: {} ({}.{})", map.id, map.database, map.name)
        }
        Kind::WRITE_ROWS | Kind::UPDATE_ROWS | Kind::DELETE_ROWS => {
            let rows = event.rows()?;
            format!(
                "table_id: {}{}",
                rows.table_id,
                if rows.ends_statement { " flags: STMT_END_F" } else { "" }
            )
        }
        Kind::XID => format!("COMMIT /* xid={} */", Reader(event.body).number(8)?),
        Kind::ROTATE => event.rotation().map(|(file, offset)| format!("{file};pos={offset}"))?,
        _ => String::new(),
    })
}
