//! The events that frame files and transactions.

use serde::{Deserialize, Serialize};
use varve_types::Result;

use crate::bytes::{Reader, put_number};
use crate::event::{ARTIFICIAL, CHECKSUM_BYTES, HEADER_BYTES, seal};
use crate::{
    EVENT_OVERHEAD_BYTES, Event, EventWriter, Gtid, GtidSet, Header, Kind, Position, Uuid, errors, file_name,
};

pub const MAGIC: &[u8; 4] = b"\xFEbin";
pub const GTID_EVENT_BYTES: usize = EVENT_OVERHEAD_BYTES + 69;
pub const XID_EVENT_BYTES: usize = EVENT_OVERHEAD_BYTES + 8;

const BINLOG_VERSION: u16 = 4;
const SERVER_VERSION: &str = "8.4.2-Varve";
const SERVER_VERSION_NUMBER: u64 = 80402;
const VERSION_BYTES: usize = 50;
const CRC32: u8 = 1;
/// The length of the fixed part of each kind of event, from kind 1 on.
const FIXED_LENGTHS: [u8; 42] = [
    0, 13, 0, 8, 0, 0, 0, 0, 4, 0, 4, 0, 0, 0, 99, 0, 4, 26, 8, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 10, 10, 10, 42,
    42, 0, 18, 52, 0, 10, 40, 0, 0,
];
const LOGICAL_CLOCK: u8 = 2;
/// In the first of a GTID event's times: the original follows.
const HAS_ORIGINAL_TIME: u64 = 1 << 55;

/// What a file says of itself, in the two events after its magic number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileHead {
    /// In seconds since 1970.
    pub created: u32,
    pub server_id: u32,
    /// All that came before the file.
    pub previous: GtidSet,
}

impl FileHead {
    /// Appends the events, and says where they end in the file.
    pub fn write(&self, out: &mut Vec<u8>) -> u64 {
        let mut writer = self.writer(out, MAGIC.len() as u64);
        writer.event(Kind::FORMAT_DESCRIPTION, write_format);
        writer.event(Kind::PREVIOUS_GTIDS, |out| self.previous.encode(out));
        writer.offset
    }

    pub fn end(&self) -> u64 {
        self.write(&mut Vec::new())
    }

    pub fn writer<'a>(&self, out: &'a mut Vec<u8>, offset: u64) -> EventWriter<'a> {
        EventWriter { out, offset, seconds: self.created, server_id: self.server_id }
    }

    /// For a reader that starts in the middle of the file.
    pub fn write_format_alone(&self, out: &mut Vec<u8>) {
        self.write_unfiled(out, (Kind::FORMAT_DESCRIPTION, self.created, 0, 0), true, write_format);
    }

    /// Tells a reader where the events that follow come from.
    pub fn write_announcement(&self, position: Position, has_checksum: bool, out: &mut Vec<u8>) {
        self.write_unfiled(out, (Kind::ROTATE, 0, 0, ARTIFICIAL), has_checksum, |out| {
            write_rotate(position, out)
        });
    }

    /// Tells a reader that nothing before `position` is still to come.
    pub fn write_heartbeat(&self, position: Position, out: &mut Vec<u8>) {
        let name = file_name(position.file);
        self.write_unfiled(out, (Kind::HEARTBEAT, 0, position.offset as u32, 0), true, |out| {
            out.extend(name.bytes())
        });
    }

    /// For [`Kind::PUBLISHED`] and [`Kind::HORIZON`].
    pub fn write_gtids(&self, kind: Kind, gtids: &GtidSet, out: &mut Vec<u8>) {
        self.write_unfiled(out, (kind, 0, 0, ARTIFICIAL), true, |out| gtids.encode(out));
    }

    fn write_unfiled(
        &self,
        out: &mut Vec<u8>,
        (kind, seconds, end, flags): (Kind, u32, u32, u16),
        has_checksum: bool,
        body: impl FnOnce(&mut Vec<u8>),
    ) {
        let start = self.writer(out, 0).begin();
        body(out);
        seal(
            out,
            start,
            Header { seconds, kind, server_id: self.server_id, bytes: 0, end, flags },
            has_checksum,
        );
    }
}

fn write_format(out: &mut Vec<u8>) {
    out.extend(BINLOG_VERSION.to_le_bytes());
    out.extend(SERVER_VERSION.bytes().chain(std::iter::repeat(0)).take(VERSION_BYTES));
    // A time here would tell a replica that the source has restarted.
    out.extend([0, 0, 0, 0, HEADER_BYTES as u8]);
    out.extend(FIXED_LENGTHS);
    out.push(CRC32);
}

fn write_rotate(position: Position, out: &mut Vec<u8>) {
    put_number(out, position.offset, 8);
    out.extend(file_name(position.file).bytes());
}

/// Where and when a transaction was first committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub gtid: Gtid,
    pub server_id: u32,
    /// Since 1970.
    pub micros: u64,
}

/// The first event of a transaction.
#[derive(Clone, Copy, Debug)]
pub struct GtidEvent {
    pub origin: Origin,
    /// When the server whose file this is committed it.
    pub micros: u64,
    /// Its place among the file's transactions, from one.
    pub sequence: u64,
    /// It may hold more than rows.
    pub has_statement: bool,
}

impl EventWriter<'_> {
    /// Ends a file.
    pub fn rotate(&mut self, next_file: u32) {
        self.event(Kind::ROTATE, |out| {
            write_rotate(Position { file: next_file, offset: MAGIC.len() as u64 }, out)
        });
    }

    /// The events that follow are of that transaction.
    #[inline]
    pub fn write_as(&mut self, origin: &Origin) {
        (self.seconds, self.server_id) = ((origin.micros / 1_000_000) as u32, origin.server_id);
    }

    /// Leaves room for a GTID event, which holds the length of its transaction and so is written last.
    #[inline]
    pub fn begin_transaction(&mut self, origin: &Origin) -> usize {
        self.write_as(origin);
        self.out.extend_from_slice(&[0; GTID_EVENT_BYTES]);
        self.offset += GTID_EVENT_BYTES as u64;
        self.out.len() - GTID_EVENT_BYTES
    }

    #[inline]
    pub fn finish_transaction(&mut self, start: usize, event: &GtidEvent) {
        let (length, end) = ((self.out.len() - start) as u64, self.out.len());
        EventWriter { out: self.out, offset: self.offset - length, ..*self }.gtid(event, length);
        self.out.copy_within(end.., start);
        self.out.truncate(end);
    }

    /// Begins a transaction whose `length` is known. Every field has its longest form, so that the event has one size.
    #[inline]
    pub fn gtid(&mut self, event: &GtidEvent, length: u64) {
        self.event(Kind::GTID, |out| {
            out.push(event.has_statement.into());
            out.extend(event.origin.gtid.source.0);
            put_number(out, event.origin.gtid.number, 8);
            out.push(LOGICAL_CLOCK);
            put_number(out, event.sequence - 1, 8);
            put_number(out, event.sequence, 8);
            put_number(out, event.micros | HAS_ORIGINAL_TIME, 7);
            put_number(out, event.origin.micros, 7);
            out.push(0xFE);
            put_number(out, length, 8);
            put_number(out, SERVER_VERSION_NUMBER, 4);
        });
    }

    #[inline]
    pub fn xid(&mut self, number: u64) {
        self.event(Kind::XID, |out| put_number(out, number, 8));
    }
}

impl<'a> Event<'a> {
    #[inline]
    pub fn gtid(&self) -> Result<GtidEvent> {
        let mut reader = Reader(self.body);
        let (flags, source, number) = (reader.u8()?, Uuid(reader.array()?), reader.number(8)?);
        let gtid = Gtid::new(source, number).ok_or_else(|| errors::damaged("a GTID is out of range"))?;
        let (_clock_kind, _last_committed, sequence) = (reader.u8()?, reader.number(8)?, reader.number(8)?);
        // MySQL 5.7 stops here.
        let time = if reader.0.is_empty() {
            u64::from(self.header.seconds) * 1_000_000
        } else {
            reader.number(7)?
        };
        let micros = time & !HAS_ORIGINAL_TIME;
        let original = if time == micros { micros } else { reader.number(7)? };
        let origin = Origin {
            gtid,
            server_id: self.header.server_id,
            micros: if original == 0 { micros } else { original },
        };
        Ok(GtidEvent { origin, micros, sequence, has_statement: flags & 1 != 0 })
    }

    /// The file and the offset that a Rotate event names.
    pub fn rotation(&self) -> Result<(&'a str, u64)> {
        let mut reader = Reader(self.body);
        let offset = reader.number(8)?;
        Ok((reader.name(reader.0.len())?, offset))
    }

    /// Of a format description: the server's version, and whether the events that follow have checksums. It has
    /// room for one itself in any case.
    pub fn format(&self) -> Result<(&'a str, bool)> {
        let mut reader = Reader(&self.whole[HEADER_BYTES..]);
        let (version, server) = (reader.u16()?, reader.take(VERSION_BYTES)?);
        let (_created, header_bytes) = (reader.take(4)?, reader.u8()?);
        let server =
            Reader(server).name(server.iter().position(|&byte| byte == 0).unwrap_or(VERSION_BYTES))?;
        match reader.0.iter().rev().nth(CHECKSUM_BYTES) {
            Some(&algorithm @ ..=CRC32)
                if (version, header_bytes) == (BINLOG_VERSION, HEADER_BYTES as u8) =>
            {
                Ok((server, algorithm == CRC32))
            }
            _ if version > BINLOG_VERSION => Err(errors::damaged(format_args!(
                "it describes format version {version}, and this release reads only {BINLOG_VERSION}"
            ))),
            _ => Err(errors::damaged("it describes an unknown format")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused_by_its_number() {
        let mut head = Vec::new();
        FileHead { created: 1, server_id: 1, previous: GtidSet::default() }.write(&mut head);
        assert_eq!(Event::parse(&head, true).unwrap().format(), Ok((SERVER_VERSION, true)));
        head[HEADER_BYTES] = 5;
        assert!(Event::parse(&head, true).unwrap().format().unwrap_err().message().contains("version 5"));
    }
}
