//! The slow query log, in MySQL's text form.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use varve_types::temporal::{DateTime, SECOND, system_time};
use varve_types::{Error, Result};

use crate::spelling::backticked;

/// The rest of a longer statement is left out.
pub(crate) const MAX_STATEMENT_BYTES: usize = 1 << 20;

pub(crate) struct SlowLog {
    pub path: PathBuf,
    is_on: AtomicBool,
    file: Mutex<Option<File>>,
    /// The last write failed, and that has been reported.
    is_failing: AtomicBool,
}

pub(crate) struct Entry<'a> {
    pub user: &'a str,
    pub host: &'a str,
    pub connection_id: u32,
    pub database: Option<&'a str>,
    pub time: Duration,
    pub lock_time: Duration,
    pub rows_sent: u64,
    pub rows_examined: u64,
    pub statement: &'a [u8],
}

impl SlowLog {
    pub fn new(path: PathBuf) -> Self {
        Self { path, is_on: false.into(), file: Mutex::default(), is_failing: false.into() }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// Turning it on again opens the file again, which is how it is rotated.
    pub fn switch(&self, on: bool) -> Result<()> {
        let open = || File::options().append(true).create(true).mode(0o600).open(&self.path);
        let opened = on.then(open).transpose().map_err(|error| self.failure(&error))?;
        let mut file = self.file.lock();
        *file = opened;
        self.is_on.store(on, Ordering::Relaxed);
        Ok(())
    }

    /// A failure is the operator's news, and not the client's.
    pub fn write(&self, entry: &Entry<'_>) {
        let text = entry.to_text(system_time());
        let written = self.file.lock().as_mut().map_or(Ok(()), |file| file.write_all(&text));
        if !self.is_failing.swap(written.is_err(), Ordering::Relaxed)
            && let Err(error) = written
        {
            tracing::warn!(
                "{}; entries are lost until you make room or mend the file, and then FLUSH SLOW LOGS",
                self.failure(&error).message()
            );
        }
    }

    fn failure(&self, cause: &io::Error) -> Error {
        Error::new(
            1026,
            "HY000",
            format!("Error writing the slow query log '{}': {cause}", self.path.display()),
        )
    }
}

impl Entry<'_> {
    fn to_text(&self, now: i64) -> Vec<u8> {
        let Self { connection_id, rows_sent, rows_examined, .. } = self;
        let plain = |name: &str| name.replace(char::is_control, "?");
        let (user, host) = (plain(self.user), plain(self.host));
        let DateTime { year, month, day, hour, minute, second, micros } =
            DateTime::from_micros(now).unwrap_or_default();
        let (time, lock_time) = (self.time.as_secs_f64(), self.lock_time.as_secs_f64());
        let used = self.database.map(|name| format!("use {};\n", backticked(&plain(name))));
        let (used, started) = (used.unwrap_or_default(), (now - self.time.as_micros() as i64) / SECOND);
        let mut text = format!(
            "# Time: {year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{micros:06}Z\n\
             # User@Host: {user}[{user}] @ {host} []  Id: {connection_id:5}\n\
             # Query_time: {time:.6}  Lock_time: {lock_time:.6} Rows_sent: {rows_sent}  Rows_examined: {rows_examined}\n\
             {used}SET timestamp={started};"
        )
        .into_bytes();
        let statement = varve_syntax::without_secrets(self.statement, 0);
        let statement = statement.trim_ascii();
        for line in statement.strip_suffix(b";").unwrap_or(statement).split(|&byte| byte == b'\n') {
            // A line of the statement must not pass for the head of an entry.
            text.extend_from_slice(if line.starts_with(b"#") { b"\n " } else { b"\n" });
            text.extend_from_slice(line);
        }
        text.extend_from_slice(b";\n");
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_has_mysqls_form_and_no_forged_heads_or_passwords() {
        let entry = |statement: &[u8]| {
            let (time, lock_time) = (Duration::from_millis(1500), Duration::from_micros(7));
            let (user, host, database) = ("a\nb", "localhost", Some("shop"));
            let (connection_id, rows_sent, rows_examined) = (9, 1, 20);
            let entry = Entry {
                user,
                host,
                connection_id,
                database,
                time,
                lock_time,
                rows_sent,
                rows_examined,
                statement,
            };
            String::from_utf8(entry.to_text(86_402 * SECOND + 5)).unwrap()
        };
        let expected = "# Time: 1970-01-02T00:00:02.000005Z\n# User@Host: a?b[a?b] @ localhost []  Id:     9\n\
            # Query_time: 1.500000  Lock_time: 0.000007 Rows_sent: 1  Rows_examined: 20\n\
            use `shop`;\nSET timestamp=86400;\nSELECT ';\n # Time: 0';\n";
        assert_eq!(entry(b"SELECT ';\n# Time: 0'; "), expected);
        assert!(
            entry(b"CREATE USER u IDENTIFIED BY 'hush'").ends_with("\nCREATE USER u IDENTIFIED <secret>;\n")
        );
    }
}
