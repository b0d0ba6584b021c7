//! What all events share: a header, and in a file a CRC-32 at the end.

use varve_types::Result;

use crate::errors;

pub(crate) const HEADER_BYTES: usize = 19;
pub(crate) const CHECKSUM_BYTES: usize = 4;
pub const EVENT_OVERHEAD_BYTES: usize = HEADER_BYTES + CHECKSUM_BYTES;

/// A reader that does not know the kind may pass over the event.
const IGNORABLE: u16 = 0x80;
/// The event is in no file.
pub(crate) const ARTIFICIAL: u16 = 0x20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u8);

macro_rules! kinds {
    ($($number:literal $constant:ident $name:literal,)*) => {
        impl Kind {
            $(pub const $constant: Kind = Kind($number);)*

            /// As SHOW BINLOG EVENTS has it.
            pub fn name(self) -> &'static str {
                match self.0 {
                    $($number => $name,)*
                    _ => "Unknown",
                }
            }
        }
    };
}

kinds! {
    2 QUERY "Query",
    3 STOP "Stop",
    4 ROTATE "Rotate",
    5 INTVAR "Intvar",
    13 RAND "RAND",
    14 USER_VAR "User var",
    15 FORMAT_DESCRIPTION "Format_desc",
    16 XID "Xid",
    19 TABLE_MAP "Table_map",
    26 INCIDENT "Incident",
    27 HEARTBEAT "Heartbeat",
    29 ROWS_QUERY "Rows_query",
    30 WRITE_ROWS "Write_rows",
    31 UPDATE_ROWS "Update_rows",
    32 DELETE_ROWS "Delete_rows",
    33 GTID "Gtid",
    34 ANONYMOUS_GTID "Anonymous_Gtid",
    35 PREVIOUS_GTIDS "Previous_gtids",
    38 XA_PREPARE "XA_prepare",
    39 PARTIAL_UPDATE_ROWS "Update_rows_partial",
    40 PAYLOAD "Transaction_payload",
    41 HEARTBEAT_V2 "Heartbeat_v2",
    42 TAGGED_GTID "Gtid_tagged",
    // Only the members of a replica set send each other these, and no file has them. Each holds a set of GTIDs.
    240 PUBLISHED "Varve_published",
    241 HORIZON "Varve_horizon",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Since 1970.
    pub seconds: u32,
    pub kind: Kind,
    pub server_id: u32,
    /// Of the whole event.
    pub bytes: u32,
    /// Where the event ends in its file, modulo 2³². Zero if it is in none.
    pub end: u32,
    pub flags: u16,
}

impl Header {
    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; HEADER_BYTES] = bytes.first_chunk()?;
        let word = |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        Some(Self {
            seconds: word(0),
            kind: Kind(bytes[4]),
            server_id: word(5),
            bytes: word(9),
            end: word(13),
            flags: u16::from_le_bytes([bytes[17], bytes[18]]),
        })
    }

    #[inline]
    fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let mut bytes = [self.kind.0; HEADER_BYTES];
        for (at, word) in [(0, self.seconds), (5, self.server_id), (9, self.bytes), (13, self.end)] {
            bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        }
        bytes[17..].copy_from_slice(&self.flags.to_le_bytes());
        bytes
    }

    pub fn is_ignorable(&self) -> bool {
        self.flags & IGNORABLE != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub header: Header,
    pub body: &'a [u8],
    /// With its header and any checksum.
    pub whole: &'a [u8],
}

impl<'a> Event<'a> {
    /// The event with which `bytes` begin. Its checksum is not verified.
    #[inline]
    pub fn parse(bytes: &'a [u8], has_checksum: bool) -> Result<Self> {
        let header = Header::parse(bytes).ok_or_else(errors::cut_short)?;
        let whole = bytes.get(..header.bytes as usize).ok_or_else(errors::cut_short)?;
        let body_end = whole.len().saturating_sub(if has_checksum { CHECKSUM_BYTES } else { 0 });
        Ok(Self { header, body: whole.get(HEADER_BYTES..body_end).ok_or_else(errors::cut_short)?, whole })
    }

    #[inline]
    pub fn verified(self) -> Result<Self> {
        match self.whole.split_at(HEADER_BYTES + self.body.len()) {
            (_, []) => Ok(self),
            (checked, checksum) if crc32fast::hash(checked).to_le_bytes() == checksum => Ok(self),
            _ => Err(errors::damaged(format_args!(
                "the one that ends at {} fails its checksum",
                self.header.end
            ))),
        }
    }
}

/// Events that lie end to end. It stops after the first error.
#[derive(Clone)]
pub struct Events<'a> {
    pub rest: &'a [u8],
    pub have_checksums: bool,
}

impl<'a> Events<'a> {
    /// As a file holds them.
    pub fn of(rest: &'a [u8]) -> Self {
        Self { rest, have_checksums: true }
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let event = (!self.rest.is_empty()).then(|| Event::parse(self.rest, self.have_checksums))?;
        self.rest = event.as_ref().map_or(&[], |event| &self.rest[event.whole.len()..]);
        Some(event)
    }
}

/// Events of which only the latest need be in memory.
pub trait EventSource {
    fn next_event(&mut self) -> Result<Option<Event<'_>>>;
}

impl EventSource for Events<'_> {
    #[inline]
    fn next_event(&mut self) -> Result<Option<Event<'_>>> {
        self.next().transpose()
    }
}

/// Appends events as they lie in a file.
pub struct EventWriter<'a> {
    pub out: &'a mut Vec<u8>,
    /// Where the next begins in that file.
    pub offset: u64,
    pub seconds: u32,
    pub server_id: u32,
}

impl EventWriter<'_> {
    /// The body is what is appended to `out` between this and [`Self::finish`].
    #[inline]
    pub fn begin(&mut self) -> usize {
        self.out.extend_from_slice(&[0; HEADER_BYTES]);
        self.out.len() - HEADER_BYTES
    }

    #[inline]
    pub fn finish(&mut self, start: usize, kind: Kind, flags: u16) {
        self.offset += (self.out.len() - start + CHECKSUM_BYTES) as u64;
        let (seconds, server_id, end) = (self.seconds, self.server_id, self.offset as u32);
        seal(self.out, start, Header { seconds, kind, server_id, bytes: 0, end, flags }, true);
    }

    #[inline]
    pub fn event(&mut self, kind: Kind, body: impl FnOnce(&mut Vec<u8>)) {
        let start = self.begin();
        body(self.out);
        self.finish(start, kind, 0);
    }

    /// Gives an event of another file its place in this one.
    #[inline]
    pub fn copy(&mut self, event: &Event<'_>) {
        (self.seconds, self.server_id) = (event.header.seconds, event.header.server_id);
        let start = self.begin();
        self.out.extend_from_slice(event.body);
        self.finish(start, event.header.kind, event.header.flags);
    }
}

/// Completes the event that runs from `start` to the end of `out`.
#[inline]
pub(crate) fn seal(out: &mut Vec<u8>, start: usize, header: Header, has_checksum: bool) {
    let bytes = (out.len() - start + if has_checksum { CHECKSUM_BYTES } else { 0 }) as u32;
    out[start..start + HEADER_BYTES].copy_from_slice(&Header { bytes, ..header }.to_bytes());
    if has_checksum {
        out.extend(crc32fast::hash(&out[start..]).to_le_bytes());
    }
}
