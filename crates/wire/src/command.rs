//! What a client can ask once it has logged in.

use varve_types::Result;

use crate::copy::CopyRequest;
use crate::encoding::{Reader, name};
use crate::{DumpRequest, Registration, errors};

/// A command's first byte.
pub(crate) mod code {
    pub const QUIT: u8 = 0x01;
    pub const INIT_DB: u8 = 0x02;
    pub const QUERY: u8 = 0x03;
    pub const FIELD_LIST: u8 = 0x04;
    pub const STATISTICS: u8 = 0x09;
    pub const PING: u8 = 0x0E;
    pub const CHANGE_USER: u8 = 0x11;
    pub const BINLOG_DUMP: u8 = 0x12;
    pub const REGISTER_REPLICA: u8 = 0x15;
    pub const STMT_PREPARE: u8 = 0x16;
    pub const STMT_EXECUTE: u8 = 0x17;
    pub const STMT_SEND_LONG_DATA: u8 = 0x18;
    pub const STMT_CLOSE: u8 = 0x19;
    pub const STMT_RESET: u8 = 0x1A;
    pub const SET_OPTION: u8 = 0x1B;
    pub const STMT_FETCH: u8 = 0x1C;
    pub const BINLOG_DUMP_GTID: u8 = 0x1E;
    pub const RESET_CONNECTION: u8 = 0x1F;
    /// Varve's own, and far from MySQL's and MariaDB's.
    pub const COPY: u8 = 0xC0;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Command<'a> {
    Quit,
    UseDatabase(&'a str),
    Query(&'a [u8]),
    /// The columns of `table` whose names are LIKE `pattern`; all of them if it is empty.
    FieldList {
        table: &'a str,
        pattern: &'a [u8],
    },
    Statistics,
    Ping,
    Prepare(&'a [u8]),
    /// `arguments` is for [`crate::Bindings::decode`].
    Execute {
        id: u32,
        wants_cursor: bool,
        arguments: &'a [u8],
    },
    /// Gets no reply.
    LongData {
        id: u32,
        param: u16,
        data: &'a [u8],
    },
    /// Gets no reply.
    CloseStatement(u32),
    ResetStatement(u32),
    Fetch {
        id: u32,
        rows: u32,
    },
    /// For [`crate::Handshake::change_user`].
    ChangeUser(&'a [u8]),
    AllowMultiStatements(bool),
    ResetConnection,
    RegisterReplica(Registration),
    Dump(DumpRequest<'a>),
    Copy(CopyRequest<'a>),
}

impl<'a> Command<'a> {
    #[inline]
    pub fn parse(payload: &'a [u8]) -> Result<Command<'a>> {
        let (&code, body) = payload.split_first().ok_or_else(errors::unknown_command)?;
        let mut reader = Reader(body);
        Ok(match code {
            code::QUERY => Command::Query(body),
            code::STMT_EXECUTE => {
                let id = reader.u32()?;
                let (flags, _iterations) = (reader.u8()?, reader.u32()?);
                Command::Execute { id, wants_cursor: flags & 1 != 0, arguments: reader.0 }
            }
            code::QUIT => Command::Quit,
            code::INIT_DB => Command::UseDatabase(name(body)?),
            code::FIELD_LIST => {
                Command::FieldList { table: name(reader.terminated())?, pattern: reader.terminated() }
            }
            code::STATISTICS => Command::Statistics,
            code::PING => Command::Ping,
            code::STMT_PREPARE => Command::Prepare(body),
            code::STMT_SEND_LONG_DATA => {
                Command::LongData { id: reader.u32()?, param: reader.u16()?, data: reader.0 }
            }
            code::STMT_CLOSE => Command::CloseStatement(reader.u32()?),
            code::STMT_RESET => Command::ResetStatement(reader.u32()?),
            code::STMT_FETCH => Command::Fetch { id: reader.u32()?, rows: reader.u32()? },
            code::SET_OPTION => match reader.u16()? {
                option @ (0 | 1) => Command::AllowMultiStatements(option == 0),
                _ => return Err(errors::unknown_command()),
            },
            code::RESET_CONNECTION => Command::ResetConnection,
            code::CHANGE_USER => Command::ChangeUser(body),
            code::REGISTER_REPLICA => Command::RegisterReplica(Registration::parse(body)?),
            code::BINLOG_DUMP => Command::Dump(DumpRequest::by_position(body)?),
            code::BINLOG_DUMP_GTID => Command::Dump(DumpRequest::by_gtids(body)?),
            code::COPY => Command::Copy(CopyRequest::parse(body)?),
            _ => return Err(errors::unknown_command()),
        })
    }
}
