//! What a backup or a clone is made of. It comes from a file or from the network, so none of it is trusted.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use varve_binlog::{GtidSet, Uuid};

use crate::document::Document;

/// The file without which the engine takes a folder for no database.
pub(crate) const ENGINE_MANIFEST: &str = "MANIFEST";
/// Each with the suffix of its numbered files.
pub(crate) const ENGINE_FOLDERS: [(&str, &str); 2] = [("log", ".log"), ("tables", ".table")];
const SMALL_FILES: [&str; 2] = ["settings.json", "resource-groups.json"];
const MAX_FILE_BYTES: u64 = 1 << 44;
const MAX_DIGITS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub server_uuid: Uuid,
    pub time: Moment,
    pub gtids: GtidSet,
    pub files: Vec<File>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct File {
    /// In the data folder.
    pub path: String,
    pub key: String,
    pub bytes: u64,
}

/// A complete backup, in brief.
#[derive(Clone, Serialize, Deserialize)]
pub struct Backup {
    pub name: String,
    pub server_uuid: Uuid,
    /// It holds no transaction that was committed later.
    pub time: Moment,
    pub gtids: GtidSet,
    pub bytes: u64,
}

impl Document for Manifest {
    const MAGIC: &str = "VarveBackup";
}

fn is_number(text: &str) -> bool {
    (1..=MAX_DIGITS).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_digit())
}

pub(crate) fn is_key(text: &str) -> bool {
    text.split_once('-').is_some_and(|(label, number)| {
        label.len() == 32
            && label.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
            && is_number(number)
    })
}

/// Any other could lie outside the folder, or give the server a source or keys.
fn is_allowed(path: &str) -> bool {
    match path.split_once('/') {
        None => path == ENGINE_MANIFEST || SMALL_FILES.contains(&path),
        Some((folder, name)) => ENGINE_FOLDERS
            .iter()
            .any(|&(known, suffix)| folder == known && name.strip_suffix(suffix).is_some_and(is_number)),
    }
}

impl Manifest {
    /// Says what is wrong with it.
    pub fn check(&self) -> Result<(), String> {
        let (mut paths, mut keys) = (HashSet::new(), HashSet::new());
        for File { path, key, bytes } in &self.files {
            if !is_allowed(path) || !is_key(key) || *bytes > MAX_FILE_BYTES {
                return Err(format!(
                    "its entry for {:.100} is none that a backup may have",
                    format!("{path:?}")
                ));
            } else if !paths.insert(path.as_str()) || !keys.insert(key) {
                return Err(format!("it lists {path} twice"));
            }
        }
        paths.contains(ENGINE_MANIFEST).then_some(()).ok_or_else(|| format!("it lists no {ENGINE_MANIFEST}"))
    }

    pub fn brief(&self, name: &str) -> Backup {
        let (server_uuid, time, gtids) = (self.server_uuid, self.time, self.gtids.clone());
        Backup { name: name.into(), server_uuid, time, gtids, bytes: total_bytes(&self.files) }
    }
}

pub(crate) fn total_bytes<'a>(files: impl IntoIterator<Item = &'a File>) -> u64 {
    files.into_iter().fold(0, |total, file| total.saturating_add(file.bytes))
}

/// In microseconds since 1970.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub u64);

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = i64::try_from(self.0).ok().and_then(|micros| Timestamp::from_microsecond(micros).ok());
        write!(f, "{:.6}", time.unwrap_or(Timestamp::MAX))
    }
}

impl FromStr for Moment {
    type Err = String;

    /// Without an offset, it is this host's local time.
    fn from_str(text: &str) -> Result<Self, String> {
        let local = |_| {
            let time: DateTime =
                text.parse().map_err(|_| "write it as 2025-03-04 15:30:00, with Z or +01:00 if need be")?;
            let time = TimeZone::system().to_ambiguous_timestamp(time).unambiguous();
            time.map_err(|_| "the clocks changed then, so give its offset too, such as +01:00")
        };
        let micros = text.parse::<Timestamp>().or_else(local)?.as_microsecond();
        micros.try_into().map(Self).map_err(|_| "it is before 1970".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_can_name_only_the_files_of_an_image() {
        let key = |number| format!("{:032x}-{number}", 7);
        let check = |path: &str, second_key: &str| {
            let file = |path: &str, key: &str| File { path: path.into(), key: key.into(), bytes: 1 };
            let files = vec![file(ENGINE_MANIFEST, &key(0)), file(path, second_key)];
            Manifest { server_uuid: Uuid::default(), time: Moment(0), gtids: GtidSet::default(), files }
                .check()
        };
        for path in ["tables/00000012.table", "log/00000000000000000001.log", "settings.json"] {
            assert_eq!(check(path, &key(1)), Ok(()));
        }
        let outside = ["../1.table", "/tables/1.table", "tables/../../1.table", "tables//1.table", ""];
        for path in outside.into_iter().chain(["MANIFEST", "source.json", "identity.json", "log/1.table"]) {
            assert!(check(path, &key(1)).is_err(), "{path}");
        }
        for key in ["", "../repository.json", &format!("{}/..", key(1)), &key(0)] {
            assert!(check("settings.json", key).is_err(), "{key}");
        }
    }

    #[test]
    fn a_time_may_have_an_offset_and_a_fraction() {
        let read = |text: &str| text.parse::<Moment>().map(|time| time.to_string()).ok();
        for text in ["2025-03-04 15:30:00.25+01:00", "2025-03-04T14:30:00.250Z"] {
            assert_eq!(read(text).as_deref(), Some("2025-03-04T14:30:00.250000Z"));
        }
        assert_eq!((read("04/03/2025 15:30"), read("1960-01-01 00:00:00Z")), (None, None));
    }
}
