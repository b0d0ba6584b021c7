//! Opens an archive's folder. Only the newest file is read in full, since only that can end in a torn write.

use std::io::ErrorKind;
use std::sync::Arc;

use varve_binlog::errors::damaged;
use varve_binlog::{
    Boundary, Events, FileHead, GtidSet, Kind, MAGIC, Place, Position, file_name, file_number,
};
use varve_store::engine::File;
use varve_store::file_error;
use varve_types::Result;

use super::cursor::read_events;
use super::{Contents, Entry, Folder};

/// With the last transaction's place in its source's file.
pub(super) fn open(folder: &Folder, server_id: u32) -> Result<(Contents, u64)> {
    let numbers = list(folder)?;
    if let Some(pair) = numbers.windows(2).find(|pair| pair[0] + 1 != pair[1]) {
        return Err(file_error(&folder.path.join(file_name(pair[0] + 1)), &ErrorKind::NotFound.into()));
    }
    let (mut files, mut newest) = (Vec::new(), None);
    for number in numbers {
        let file = newest.insert(folder.at(number, |path| folder.fs.open(path))?);
        files.push(read_head(folder, &**file, number)?);
    }
    let newest = match newest {
        Some(file) => file,
        None => {
            let (file, entry) = folder
                .create(1, &FileHead { created: folder.now(), server_id, previous: GtidSet::default() })?;
            files.push(entry);
            file
        }
    };
    folder.sync()?;
    let gtids = files.last().map(|last| last.head.previous.clone()).unwrap_or_default();
    let mut contents = Contents { files, newest, gtids, landmarks: Vec::new(), published: None };
    keep_whole_transactions(folder, &mut contents).map(|sequence| (contents, sequence))
}

fn list(folder: &Folder) -> Result<Vec<u32>> {
    let Folder { fs, path } = folder;
    let made = fs
        .create_dir(path)
        .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) });
    let names = made
        .and_then(|()| path.parent().map_or(Ok(()), |parent| fs.sync_dir(parent)))
        .and_then(|()| fs.list(path));
    let mut numbers: Vec<_> = names
        .map_err(|error| file_error(path, &error))?
        .iter()
        .filter_map(|name| file_number(name))
        .collect();
    numbers.sort_unstable();
    Ok(numbers)
}

fn read_head(folder: &Folder, file: &dyn File, number: u32) -> Result<Entry> {
    let (bytes, mut events) = (folder.blame(number, file.size())?, Vec::new());
    let mut position = Position { file: number, offset: MAGIC.len() as u64 };
    while Events::of(&events).nth(1).is_none() && position.offset < bytes {
        match read_events(folder, file, position, bytes, &mut events)? {
            0 => break,
            read => position.offset += read,
        }
    }
    match Events::of(&events).take(2).collect::<Result<Vec<_>>>()?[..] {
        [format, previous]
            if (format.header.kind, previous.header.kind)
                == (Kind::FORMAT_DESCRIPTION, Kind::PREVIOUS_GTIDS) =>
        {
            format.format()?;
            let (created, server_id) = (format.header.seconds, format.header.server_id);
            Ok(Entry {
                number,
                head: FileHead { created, server_id, previous: GtidSet::decode(previous.body)? },
                bytes,
            })
        }
        _ => Err(damaged(format_args!("{} has no head", folder.path.join(file_name(number)).display()))),
    }
}

fn keep_whole_transactions(folder: &Folder, contents: &mut Contents) -> Result<u64> {
    let (file, Position { file: number, offset: size }) = (Arc::clone(&contents.newest), contents.end());
    let mut position = Position { file: number, offset: contents.last().head.end() };
    contents.grow_to(position.offset);
    let (mut boundary, mut open, mut sequence, mut events) = (Boundary::default(), None, 0, Vec::new());
    'file: while read_events(folder, &*file, position, size, &mut events)? > 0 {
        for event in Events::of(&events) {
            let event = event?;
            position.offset += event.whole.len() as u64;
            match (boundary.pass(&event), open) {
                (Ok(Place::First(first)), _) => open = Some(first),
                (Ok(Place::Inside), _) => {}
                (Ok(Place::Last), Some(first)) => {
                    contents.gtids.insert(first.origin.gtid);
                    contents.grow_to(position.offset);
                    sequence = first.sequence;
                }
                _ => break 'file,
            }
        }
        events.clear();
    }
    let end = contents.end().offset;
    if end < size {
        tracing::warn!(
            "{} bytes at the end of {} were not a whole transaction, and are dropped; nothing need be done, as the source sends them again",
            size - end,
            file_name(number)
        );
        folder.blame(number, file.truncate(end))?;
    }
    folder.blame(number, file.sync()).map(|()| sequence)
}
