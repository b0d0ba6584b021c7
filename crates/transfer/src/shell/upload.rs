//! The client's side of LOAD DATA LOCAL.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;

use varve_wire::Client;

use crate::archive::tokens::Tokens;
use crate::archive::{Context, Error, Result};

const PIECE_BYTES: usize = 64 << 10;

/// A server may ask for any file, and gets only the one that the statement names.
fn is_named(name: &[u8], sql: &[u8]) -> bool {
    let mut tokens = Tokens::new(sql);
    tokens.eat("LOAD")
        && tokens.any(|token| token.is("LOCAL"))
        && tokens.eat("INFILE")
        && tokens.next().is_some_and(|token| token.unquoted().as_bytes() == name)
}

pub(super) fn send(name: &[u8], sql: &[u8], client: &mut Client) -> Result<()> {
    let path = OsStr::from_bytes(name);
    let (mut piece, mut has_begun) = (vec![0; PIECE_BYTES], false);
    let mut copy = || -> Result<()> {
        if !is_named(name, sql) {
            return Err(
                io::Error::other("the server asked for it, but the statement does not name it").into()
            );
        }
        let mut file = File::open(path)?;
        loop {
            let count = file.read(&mut piece)?;
            client.answer(&piece[..count])?;
            has_begun = true;
            if count == 0 {
                return Ok(());
            }
        }
    };
    match copy().within(format_args!("cannot send {}", path.display())) {
        // The protocol has no way to fail, and ending early would load a part. The caller hangs up.
        Err(error) if has_begun => Err(error),
        Err(error) => {
            client.answer(&[])?;
            client.next_answer()?;
            Err(Error::Refused(error.to_string()))
        }
        Ok(()) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::is_named;

    #[test]
    fn only_the_statements_own_file_is_sent() {
        assert!(is_named(b"a's.csv", b"/* x */ load data low_priority local infile 'a''s.csv' into table t"));
        assert!(!is_named(
            b"b.csv",
            b"LOAD DATA LOCAL INFILE 'a.csv' INTO TABLE t FIELDS TERMINATED BY 'b.csv'"
        ));
        assert!(!is_named(b"a.csv", b"SELECT local infile 'a.csv'"));
    }
}
