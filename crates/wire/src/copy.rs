//! Varve's own command, by which a client copies the server's files. `docs/formats-backups.md` describes it.

use varve_types::{Error, Result};

use crate::command::code;
use crate::encoding::{Reader, name, put_counted, put_varint};
use crate::reply::{END, OK};
use crate::{Client, ClientError, Outbox, errors};

const VERSION: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyRequest<'a> {
    /// Lists an *image*: the files of a data folder that holds all that is published. They stay readable until the
    /// connection ends or pins another. For a replica, so does the binary log that follows them.
    Pin { is_for_replica: bool },
    /// Asks for the file that has this key, in the image of any connection.
    Read(&'a str),
    /// Lets go of the image's files, and not of the log.
    Release,
}

#[derive(Clone, Debug)]
pub struct ImageHead {
    pub server_uuid: String,
    pub gtids: String,
    /// Since 1970. It holds no transaction that was committed later.
    pub micros: u64,
}

#[derive(Clone, Debug)]
pub struct ImageEntry {
    pub path: String,
    /// Files with one key are alike.
    pub key: String,
    pub bytes: u64,
}

/// A message of the answer to [`CopyRequest::Read`].
pub enum FilePart<'a> {
    Bytes(&'a [u8]),
    /// With the 128-bit XXH3 of the whole file.
    End(u128),
}

impl<'a> CopyRequest<'a> {
    pub(crate) fn parse(body: &'a [u8]) -> Result<Self> {
        match *body {
            [VERSION, 0, purpose @ (0 | 1)] => Ok(Self::Pin { is_for_replica: purpose == 1 }),
            [VERSION, 1, ref key @ ..] => name(key).map(Self::Read),
            [VERSION, 2] => Ok(Self::Release),
            [version, ..] if version > VERSION => {
                Err(Error::unsupported(format_args!("version {version} of the protocol for backups")))
            }
            _ => Err(errors::malformed_packet()),
        }
    }

    fn encode(self) -> Vec<u8> {
        match self {
            Self::Pin { is_for_replica } => vec![VERSION, 0, is_for_replica.into()],
            Self::Read(key) => [&[VERSION, 1], key.as_bytes()].concat(),
            Self::Release => vec![VERSION, 2],
        }
    }
}

pub fn write_head(out: &mut Outbox, head: &ImageHead, files: usize) {
    write_fields(out, [&head.server_uuid, &head.gtids], &[head.micros, files as u64]);
}

pub fn write_entry(out: &mut Outbox, path: &str, key: &str, bytes: u64) {
    write_fields(out, [path, key], &[bytes]);
}

fn write_fields(out: &mut Outbox, texts: [&str; 2], numbers: &[u64]) {
    out.message(|out| {
        out.push(OK);
        texts.iter().for_each(|text| put_counted(out, text.as_bytes()));
        numbers.iter().for_each(|&number| put_varint(out, number));
    });
}

/// Adds as many bytes of a file, unless `fill` fails.
pub fn write_bytes(out: &mut Outbox, count: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
    out.try_message(|out| {
        out.push(OK);
        let start = out.len();
        out.resize(start + count, 0);
        fill(&mut out[start..])
    })
}

pub fn write_end(out: &mut Outbox, checksum: u128) {
    out.message(|out| {
        out.push(END);
        out.extend(checksum.to_le_bytes());
    });
}

impl Client {
    pub fn send_copy_request(&mut self, request: CopyRequest<'_>) -> Result<(), ClientError> {
        self.send_command(code::COPY, &request.encode())
    }

    /// The answer to [`CopyRequest::Pin`].
    pub fn receive_image(&mut self) -> Result<(ImageHead, Vec<ImageEntry>), ClientError> {
        let ([server_uuid, gtids], [micros, files]) = self.receive_fields()?;
        let entries = (0..files)
            .map(|_| self.receive_fields().map(|([path, key], [bytes])| ImageEntry { path, key, bytes }));
        Ok((ImageHead { server_uuid, gtids, micros }, entries.collect::<Result<_, _>>()?))
    }

    fn receive_fields<const N: usize>(&mut self) -> Result<([String; 2], [u64; N]), ClientError> {
        let parse = |message: &[u8]| -> Result<_> {
            let (mut reader, mut numbers) = (Reader(message), [0; N]);
            let _ok = reader.u8()?;
            let texts = [name(reader.counted()?)?.into(), name(reader.counted()?)?.into()];
            numbers.iter_mut().try_for_each(|number| reader.varint().map(|read| *number = read))?;
            Ok((texts, numbers))
        };
        Ok(self.receive_with(parse)??)
    }

    pub fn receive_file_part<T>(&mut self, take: impl FnOnce(FilePart<'_>) -> T) -> Result<T, ClientError> {
        let taken = self.receive_with(|message| match message {
            [OK, bytes @ ..] => Ok(take(FilePart::Bytes(bytes))),
            [END, sum @ ..] => Reader(sum).array().map(|sum| take(FilePart::End(u128::from_le_bytes(sum)))),
            _ => Err(errors::malformed_packet()),
        });
        Ok(taken??)
    }
}
