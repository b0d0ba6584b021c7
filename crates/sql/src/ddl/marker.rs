//! Tells replicas that a job has begun, or has ended without changing anything.
//!
//! A marker is a transaction that only sets a savepoint, which MySQL and every other reader of a binary log pass over. Its
//! event has the settings of the job's statement, and a comment has the text, in hexadecimal so that nothing in it ends that.

use varve_binlog::Query;
use varve_store::{JobRole, JobStatement, Note};
use varve_types::Result;

use crate::spelling::hex;

const END_OF_COMMENT: &str = " */";

#[derive(Clone, Copy)]
pub(crate) enum Marker {
    Begin,
    End,
}

impl Marker {
    fn start(self) -> &'static str {
        match self {
            Self::Begin => "SAVEPOINT `varve_ddl_job_begins` /* ",
            Self::End => "SAVEPOINT `varve_ddl_job_ends` /* ",
        }
    }

    /// It is empty unless the job's statement will be logged as this server's own.
    pub fn note(self, statement: &JobStatement, role: JobRole) -> Result<Note> {
        let mut note = Note::default();
        if role == (JobRole::Leading { is_logged: true }) {
            let query = Query::decode(&statement.query)?;
            let text = [self.start(), &hex(query.text), END_OF_COMMENT].concat();
            note.add_statement(&Query { text: text.as_bytes(), ..query }, statement.seconds);
        }
        Ok(note)
    }

    /// With the text of the job's statement.
    pub fn parse(text: &[u8]) -> Option<(Self, Vec<u8>)> {
        let after_start = |marker: Self| Some((marker, text.strip_prefix(marker.start().as_bytes())?));
        let (marker, rest) = after_start(Self::Begin).or_else(|| after_start(Self::End))?;
        let byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        Some((
            marker,
            rest.strip_suffix(END_OF_COMMENT.as_bytes())?.chunks(2).map(byte).collect::<Option<_>>()?,
        ))
    }
}
