//! The file as UTF-8, which can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use varve_types::meter::{Meter, Unit};

use super::{Error, Result, failed_to, on_line};

const BUFFER_BYTES: usize = 64 << 10;

/// How workbooks and compressed files begin: ZIP, Excel 97, gzip and zstd.
const OTHER_FORMATS: [&[u8]; 4] = [b"PK\x03\x04", b"\xD0\xCF\x11\xE0", b"\x1F\x8B", b"\x28\xB5\x2F\xFD"];

/// Western languages do not have this many accented letters in a row. Other scripts' encodings do.
const FOREIGN_RUN_BYTES: usize = 4;

pub fn encoding_named(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("use a name such as utf-8, utf-16le, windows-1250, macintosh, shift_jis or gbk")
}

pub struct Source<'a> {
    file: File,
    meter: &'a Meter,
    pub length: u64,
    pub encoding: &'static Encoding,
}

impl<'a> Source<'a> {
    /// A byte-order mark overrules `declared`. The path `-` is standard input.
    pub fn open(
        path: &Path,
        declared: Option<&'static Encoding>,
        meter: &'a Meter,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let file = rereadable(path).map_err(failed_to(format_args!("read {}", path.display())))?;
        let mut source = Source { length: file.metadata()?.len(), file, meter, encoding: UTF_8 };
        let mut start = Vec::new();
        source.bytes().take(4).read_to_end(&mut start)?;
        if OTHER_FORMATS.iter().any(|magic| start.starts_with(magic)) {
            return Err(Error::Refused(
                "this is a workbook or a compressed file; save it as CSV, or unpack it".into(),
            ));
        }
        source.encoding = match (Encoding::for_bom(&start).map(|(marked, _)| marked).or(declared), &start[..])
        {
            (Some(known), _) => known,
            (None, [1..=255, 0, ..]) => UTF_16LE,
            (None, [0, 1..=255, ..]) => UTF_16BE,
            (None, _) => source.utf8_or_western(notes)?,
        };
        Ok(source)
    }

    /// Bad UTF-8 comes through as it is. What is bad in any other encoding becomes U+FFFD.
    pub fn text(&self) -> impl BufRead + use<'_> {
        let encoding = Some(self.encoding).filter(|&it| it != UTF_8);
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(encoding).utf8_passthru(true).strip_bom(true);
        BufReader::with_capacity(BUFFER_BYTES, decoding.build(self.bytes()))
    }

    fn bytes(&self) -> Bytes<'_> {
        Bytes { source: self, offset: 0 }
    }

    fn utf8_or_western(&self, notes: &mut Vec<String>) -> Result<&'static Encoding> {
        self.meter.begin("checking the encoding", Unit::Bytes, self.length);
        let (mut bytes, mut block) = (self.bytes(), Vec::new());
        let (mut line, mut first_bad_line, mut looks_western) = (1, None, true);
        loop {
            let is_last = bytes.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut block)? == 0;
            // The last character may go on in the next block.
            let last_start = block.iter().rev().take(3).position(|&byte| byte >= 0xC0).filter(|_| !is_last);
            let whole = &block[..block.len() - last_start.map_or(0, |back| back + 1)];
            let lines_in = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u64;
            if !whole.is_ascii() {
                if let Err(error) = str::from_utf8(whole) {
                    first_bad_line.get_or_insert(line + lines_in(&whole[..error.valid_up_to()]));
                }
                looks_western = looks_western && is_western(whole);
            }
            line += lines_in(whole);
            block.drain(..whole.len());
            match first_bad_line {
                Some(line) if !looks_western => {
                    let problem = "this is not UTF-8, and the file does not look like Windows-1252 either; \
                                   name its encoding with --encoding";
                    return Err(on_line(line, problem));
                }
                Some(line) if is_last => {
                    notes.push(format!(
                        "line {line} is not UTF-8, so the file is read as Windows-1252; --encoding names another"
                    ));
                    return Ok(WINDOWS_1252);
                }
                None if is_last => return Ok(UTF_8),
                _ => {}
            }
        }
    }
}

/// Text that has some UTF-8 in it is a damaged or a mixed file, or in a multi-byte encoding.
fn is_western(bytes: &[u8]) -> bool {
    const UNASSIGNED: [u8; 5] = [0x81, 0x8D, 0x8F, 0x90, 0x9D];
    let is_padding = |run: &[u8]| run.iter().all(|&byte| byte == run[0]);
    bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
        && !bytes.iter().any(|byte| UNASSIGNED.contains(byte))
        && bytes.split(u8::is_ascii).all(|run| run.len() < FOREIGN_RUN_BYTES || is_padding(run))
}

/// A pipe is copied to a nameless file.
fn rereadable(path: &Path) -> io::Result<File> {
    let copy_of = |pipe: &mut dyn Read| {
        let mut copy = tempfile::tempfile()?;
        io::copy(pipe, &mut copy).map(|_| copy)
    };
    if path == Path::new("-") {
        return copy_of(&mut io::stdin().lock());
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { copy_of(&mut file) }
}

/// Reports to the meter, and fails once that is cancelled.
struct Bytes<'a> {
    source: &'a Source<'a>,
    offset: u64,
}

impl Read for Bytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Source { file, meter, .. } = self.source;
        if meter.is_cancelled() {
            return Err(io::Error::other(Error::Cancelled));
        }
        let count = file.read_at(buffer, self.offset).map_err(failed_to("read the file"))?;
        self.offset += count as u64;
        meter.advance(count as u64);
        Ok(count)
    }
}
