//! The layout of a folder from mydumper. A file's name says what it holds and for which database.

use std::fs;
use std::path::Path;

use super::input::Contents;
use super::script::Script;
use super::statement::Kind;
use crate::archive::{Context, Error, MYSQL_SYS, Result, SYSTEM_DATABASES};

const METADATA: &str = "metadata";
const UNFINISHED_METADATA: &str = "metadata.partial";
/// Inside a program, mydumper puts a space between the two.
const DELIMITER: &[u8] = b";\n";

/// In the order of loading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Database,
    Table,
    Rows,
    Routines,
    View,
    Triggers,
}

const ENDINGS: [(&str, Part); 7] = [
    ("-schema-create.sql", Part::Database),
    ("-schema-sequence.sql", Part::Table),
    ("-schema.sql", Part::Table),
    ("-schema-post.sql", Part::Routines),
    ("-schema-view.sql", Part::View),
    ("-schema-triggers.sql", Part::Triggers),
    (".sql", Part::Rows),
];

/// `None` if the folder is not mydumper's.
pub fn contents(folder: &Path) -> Result<Option<Contents>> {
    let unfinished = || Error::Refused(format!("mydumper did not finish {}", folder.display()));
    let path = folder.join(METADATA);
    if !path.exists() {
        return if folder.join(UNFINISHED_METADATA).exists() { Err(unfinished()) } else { Ok(None) };
    }
    let mut description = fs::read(&path).within(path.display())?;
    let metadata = String::from_utf8_lossy(&description).into_owned();
    if !metadata.contains("Finished dump at") {
        return Err(unfinished());
    }

    let mut files = Vec::new();
    for entry in fs::read_dir(folder).within(folder.display())? {
        let path = entry.within(folder.display())?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let plain = name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name);
        let found =
            ENDINGS.iter().find_map(|(ending, part)| Some((*part, plain.strip_suffix(ending)?.to_owned())));
        // Hidden files are those of editors and of other systems, and a file of rows names its table.
        let found = found.filter(|(part, stem)| *part != Part::Rows || stem.contains('.'));
        if let Some((part, stem)) = found.filter(|_| !name.starts_with('.')) {
            let (bytes, has_only_rows) =
                (fs::metadata(&path).within(path.display())?.len(), part == Part::Rows);
            let script = Script {
                path,
                bytes,
                database: None,
                delimiter: DELIMITER,
                has_only_rows,
                is_utf8: !has_only_rows,
                entry: None,
            };
            files.push((part, stem, script));
        }
    }
    files.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    if let Some([_, (_, _, twin)]) =
        files.windows(2).find(|pair| (pair[0].0, &pair[0].1) == (pair[1].0, &pair[1].1))
    {
        return Err(Error::Refused(format!("{} is there both compressed and not", twin.path.display())));
    }

    let (sys, its_table) = MYSQL_SYS;
    if files.iter().any(|(_, stem, _)| stem.split_once('.') == Some((sys, its_table))) {
        files.retain(|(_, stem, _)| stem.split('.').next() != Some(sys));
    }

    // A database whose name would not do for a file has another there.
    let (mut databases, mut scripts) = (Vec::<(String, String)>::new(), Vec::new());
    for (part, stem, mut script) in files {
        description.extend(format!("{stem} {}\n", script.bytes).bytes());
        if part == Part::Database {
            script.read(|step| {
                if let Kind::CreateDatabase(name) = step.kind {
                    databases.push((stem.clone(), name));
                }
                Ok(())
            })?;
        } else {
            let leads = |prefix: &str| {
                stem.strip_prefix(prefix).is_some_and(|it| it.is_empty() || it.starts_with('.'))
            };
            let known =
                databases.iter().filter(|(prefix, _)| leads(prefix)).max_by_key(|(prefix, _)| prefix.len());
            let database = known.map_or(stem.split('.').next().unwrap_or_default(), |(_, name)| name);
            if SYSTEM_DATABASES.contains(&database) {
                continue;
            }
            script.database = Some(database.into());
        }
        scripts.push(script);
    }
    Ok(Some(Contents { scripts, gtids: gtids(&metadata), description }))
}

/// The dumped server's own set. That of its source, if it is a replica, is in another section.
fn gtids(metadata: &str) -> Option<String> {
    let is_heading = |line: &&str| line.starts_with(['[', 'S']) && line.ends_with([']', ':']);
    let is_own = |line: &&str| ["SHOW MASTER STATUS:", "[master]", "[source]"].contains(line);
    let section = metadata.lines().map(str::trim).skip_while(|line| !is_own(line)).skip(1);
    let mut lines = section.take_while(|line| !is_heading(line));
    let mut set = lines.find_map(|line| {
        let (name, value) = line.trim_start_matches(['#', ' ']).split_once([':', '='])?;
        ["gtid", "executed_gtid_set"].contains(&&*name.trim().to_lowercase()).then(|| value.trim().to_owned())
    })?;
    while set.ends_with(',') {
        set += lines.next()?;
    }
    Some(set.replace('"', "")).filter(|set| !set.is_empty())
}

#[cfg(test)]
mod tests {
    use super::gtids;

    #[test]
    fn each_layout_of_the_metadata_gives_the_servers_own_gtids() {
        for (metadata, set) in [
            (
                "SHOW MASTER STATUS:\n\tLog: b.1\n\tGTID:a:1-5,\nb:2\n\nSHOW SLAVE STATUS:\n\tGTID:c:1\n",
                Some("a:1-5,b:2"),
            ),
            ("[replication]\nExecuted_Gtid_Set = c:1\n[master]\nExecuted_Gtid_Set = a:1-5\n", Some("a:1-5")),
            ("[source]\n# executed_gtid_set = \"a:1,b:2\"\n", Some("a:1,b:2")),
            ("[source]\nFile = b.1\n[replication]\nExecuted_Gtid_Set = c:1\n", None),
        ] {
            assert_eq!(gtids(metadata).as_deref(), set);
        }
    }
}
