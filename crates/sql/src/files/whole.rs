//! `LOAD_FILE`.

use varve_types::access::Privileges;
use varve_types::{Level, Result};

use super::{FileSource, ServerFile};
use crate::errors;
use crate::session::State;

/// The errors of a file that cannot be opened, and of one that may not be.
const OUT_OF_REACH: [u16; 2] = [13, 1290];

/// As in MySQL, a file that is out of the session's reach is NULL, and no error.
pub(crate) fn load_file(name: &[u8], state: &State) -> Result<Option<Vec<u8>>> {
    if !state.rights().global.has_any(Privileges::FILE) {
        return Ok(None);
    }
    let mut file = match ServerFile::open(name, &state.instance) {
        Err(error) if OUT_OF_REACH.contains(&error.code()) => return Ok(None),
        opened => opened?,
    };
    let (mut contents, mut memory, limit) =
        (Vec::new(), state.reservation(), state.settings.max_allowed_packet);
    while file.read(&mut contents)? {
        if contents.len() as u64 > limit {
            state.diagnostics.push(Level::Warning, errors::file_too_long(limit));
            return Ok(None);
        }
        memory.cover(contents.capacity())?;
    }
    Ok(Some(contents))
}
