//! The messages with which a binary log is asked for, sent and acknowledged.

use varve_types::Result;

use crate::Outbox;
use crate::encoding::{Reader, name, put_counted};
use crate::reply::{END, OK};

/// It marks the events of a reader that acknowledges, and its acknowledgements.
pub(crate) const SEMI_SYNC: u8 = 0xEF;
const STOPS_AT_END: u16 = 1;
const BY_GTID: u16 = 4;
/// Where a file's first event is.
const FIRST_OFFSET: u64 = 4;

/// What a replica says of itself, for SHOW REPLICAS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registration {
    pub server_id: u32,
    pub host: String,
    pub port: u16,
}

impl Registration {
    pub(crate) fn parse(body: &[u8]) -> Result<Self> {
        let mut reader = Reader(body);
        let server_id = reader.u32()?;
        let mut text = || reader.u8().and_then(|length| reader.take(length.into()));
        let (host, _user, _password) = (name(text()?)?.to_owned(), text()?, text()?);
        Ok(Self { server_id, host, port: reader.u16()? })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut out = self.server_id.to_le_bytes().to_vec();
        [&*self.host, "", ""].iter().for_each(|text| put_counted(&mut out, text.as_bytes()));
        out.extend(self.port.to_le_bytes());
        // A rank and the source's id, which nobody reads.
        out.extend([0; 8]);
        out
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct DumpRequest<'a> {
    /// Empty for the oldest.
    pub file: &'a str,
    pub offset: u64,
    /// The encoded set that the reader has. If it is present, the position does not count.
    pub gtids: Option<&'a [u8]>,
    pub server_id: u32,
    pub stops_at_end: bool,
}

impl<'a> DumpRequest<'a> {
    pub(crate) fn by_position(body: &'a [u8]) -> Result<Self> {
        let mut reader = Reader(body);
        let (offset, flags, server_id) = (reader.u32()?.into(), reader.u16()?, reader.u32()?);
        Ok(Self { file: name(reader.terminated())?, offset, ..Self::new(flags, server_id) })
    }

    /// Readers disagree on the flag that announces the set, so it is taken whatever the flags say, as MySQL does.
    pub(crate) fn by_gtids(body: &'a [u8]) -> Result<Self> {
        let mut reader = Reader(body);
        let (flags, server_id, name_bytes) = (reader.u16()?, reader.u32()?, reader.u32()?);
        let (_file, _offset, set_bytes) = (reader.take(name_bytes as usize)?, reader.take(8)?, reader.u32()?);
        Ok(Self { gtids: Some(reader.take(set_bytes as usize)?), ..Self::new(flags, server_id) })
    }

    fn new(flags: u16, server_id: u32) -> Self {
        let stops_at_end = flags & STOPS_AT_END != 0 || server_id == 0;
        Self { file: "", offset: FIRST_OFFSET, gtids: None, server_id, stops_at_end }
    }
}

pub(crate) fn write_request(server_id: u32, gtids: &[u8]) -> Vec<u8> {
    let (no_name, length) = (0u32.to_le_bytes(), (gtids.len() as u32).to_le_bytes());
    [
        &BY_GTID.to_le_bytes()[..],
        &server_id.to_le_bytes(),
        &no_name,
        &FIRST_OFFSET.to_le_bytes(),
        &length,
        gtids,
    ]
    .concat()
}

/// `is_asked` is present for a reader that acknowledges: whether it is to do so now.
#[inline]
pub fn event(out: &mut Outbox, event: &[u8], is_asked: Option<bool>) {
    out.message(|out| {
        out.push(OK);
        if let Some(is_asked) = is_asked {
            out.extend([SEMI_SYNC, is_asked.into()]);
        }
        out.extend_from_slice(event);
    });
    if is_asked == Some(true) {
        // The acknowledgement is packet zero of a new exchange.
        out.sequence = 1;
    }
}

pub fn end(out: &mut Outbox) {
    out.message(|out| out.extend([END, 0, 0, 0, 0]));
}

pub(crate) fn write_acknowledgement(out: &mut Outbox, file: &str, offset: u64) {
    out.sequence = 0;
    out.message(|out| out.extend([SEMI_SYNC].into_iter().chain(offset.to_le_bytes()).chain(file.bytes())));
}

/// The file and the offset.
pub fn parse_acknowledgement(payload: &[u8]) -> Option<(&str, u64)> {
    let (offset, file) = payload.strip_prefix(&[SEMI_SYNC])?.split_first_chunk()?;
    Some((name(Reader(file).terminated()).ok()?, u64::from_le_bytes(*offset)))
}
