//! Runs one statement, and spells its outcome as a script does.

use varve_types::{NumberStyle, Value};
use varve_wire::{Client, ClientError, Column, Response, ServerStatus};

use crate::script::Options;

const NOT_NULL: u16 = 1;
const UNSIGNED: u16 = 1 << 5;
const ANY_DECIMALS: u8 = 31;
const BINARY_COLLATION: u16 = 63;
/// Warnings of what MySQL plans to remove, which say nothing of Varve.
const DEPRECATIONS: [&str; 4] = ["1287", "1681", "3090", "3135"];

/// With `repeats`, a SELECT that succeeds is run again from the plan cache, and then prepared.
pub fn of_statement(client: &mut Client, sql: &str, options: Options, repeats: bool) -> Vec<String> {
    if sql.starts_with("CALL") || sql.starts_with("EXECUTE") {
        return of_every_result(client, sql, options);
    }
    let result = client.query(sql);
    let repeats = repeats && result.is_ok() && sql.starts_with("SELECT");
    let mut lines = describe(client, result, options);
    if repeats {
        let result = client.query(sql);
        let second = describe(client, result, options);
        let result = client.prepare(sql).and_then(|statement| {
            let result = client.execute(&statement, &[]);
            client.close(statement).and(result)
        });
        let prepared = describe(client, result, options);
        let mut ways = [("a second time", second), ("prepared", prepared)].into_iter();
        if let Some((way, other)) = ways.find(|(_, other)| *other != lines) {
            lines.push(format!("-> but {way}:"));
            lines.extend(other);
        }
    }
    lines
}

fn of_every_result(client: &mut Client, sql: &str, options: Options) -> Vec<String> {
    let (mut lines, mut result) = (Vec::new(), client.send_query(sql).and_then(|()| client.response()));
    while let Ok(response) = &result
        && response.summary.status.has(ServerStatus::MORE_RESULTS)
    {
        lines.extend(table(response, options));
        lines.extend(response.rows.is_empty().then(|| "-> no rows".to_owned()));
        result = client.response();
    }
    lines.extend(describe(client, result, options));
    lines
}

fn describe(client: &mut Client, result: Result<Response, ClientError>, options: Options) -> Vec<String> {
    let response = match result {
        Ok(response) => response,
        Err(ClientError::Server { code, sql_state, message }) if options.messages => {
            return vec![format!("-> error {code} ({sql_state}): {}", message.replace('\n', "\\n"))];
        }
        Err(ClientError::Server { code, .. }) => return vec![format!("-> error {code}")],
        Err(ClientError::Io(error)) if error.kind() != std::io::ErrorKind::TimedOut => {
            return vec!["-> disconnected".to_owned()];
        }
        Err(error) => return vec![format!("-> {error}")],
    };
    let (mut lines, mut facts) = (table(&response, options), Vec::new());
    let summary = response.summary;
    if response.columns.is_empty() {
        facts.extend((summary.affected_rows > 0).then(|| format!("{} affected", summary.affected_rows)));
        facts.extend((summary.last_insert_id > 0).then(|| format!("insert id {}", summary.last_insert_id)));
    } else if response.rows.is_empty() {
        facts.push("no rows".to_owned());
    }
    if summary.warnings > 0 {
        for warning in client.query("SHOW WARNINGS").unwrap().rows {
            let [level, code, message] = [0, 1, 2].map(|at| warning[at].as_datum().to_text());
            let message = if options.messages { format!(": {message}") } else { String::new() };
            if !DEPRECATIONS.contains(&&*code) {
                facts.push(format!("{} {code}{message}", level.to_lowercase()));
            }
        }
    }
    lines.extend((!facts.is_empty()).then(|| format!("-> {}", facts.join(", "))));
    lines
}

fn table(response: &Response, options: Options) -> Vec<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | ").replace('\n', "\n|+ "));
    let mut rows: Vec<_> =
        response.rows.iter().map(|row| line(row.iter().zip(&response.columns).map(cell).collect())).collect();
    if options.unordered {
        rows.sort();
    }
    let headings = [(options.names, name_of as fn(&Column) -> String), (options.types, type_of)];
    let headings = headings.into_iter().filter(|(wanted, _)| *wanted && !response.columns.is_empty());
    let mut lines: Vec<_> = headings.map(|(_, of)| line(response.columns.iter().map(of).collect())).collect();
    if !lines.is_empty() {
        lines.push("|---".to_owned());
    }
    lines.extend(rows);
    lines.iter().flat_map(|line| line.split('\n')).map(str::to_owned).collect()
}

fn cell((value, column): (&Value, &Column)) -> String {
    let is_plain = |text: &str| !text.chars().any(|c| c.is_control() && c != '\n');
    match value {
        Value::Null => "NULL".to_owned(),
        Value::Bytes(bytes) if bytes == b"NULL" => "'NULL'".to_owned(),
        Value::Bytes(bytes) if !str::from_utf8(bytes).is_ok_and(is_plain) => {
            bytes.iter().fold("0x".to_owned(), |hex, byte| format!("{hex}{byte:02X}"))
        }
        // A prepared statement sends every digit, and leaves it to the client to show the column's decimals.
        Value::Float(_) | Value::Double(_) if column.decimals < ANY_DECIMALS => {
            NumberStyle { digits: Some((0, column.decimals)), ..NumberStyle::default() }
                .text(value.as_datum())
        }
        _ => value.as_datum().to_text(),
    }
}

fn name_of(column: &Column) -> String {
    column.name.clone()
}

fn type_of(column: &Column) -> String {
    let is_binary = column.collation_id == BINARY_COLLATION;
    let name = match column.type_code {
        1 => "tinyint",
        2 => "smallint",
        3 => "int",
        4 => "float",
        5 => "double",
        6 => "null",
        8 => "bigint",
        9 => "mediumint",
        7 => &format!("timestamp({})", column.decimals),
        10 => "date",
        11 => &format!("time({})", column.decimals),
        12 => &format!("datetime({})", column.decimals),
        13 => "year",
        16 => "bit",
        246 => &format!("decimal(_,{})", column.decimals),
        249..=252 if is_binary => "blob",
        249..=252 => "text",
        253 if is_binary => "varbinary",
        253 => "varchar",
        254 if is_binary => "binary",
        254 => "char",
        other => &format!("type {other}"),
    };
    let flag = |bit, text| if column.flags & bit == 0 { "" } else { text };
    format!("{name}{}{}", flag(UNSIGNED, " unsigned"), flag(NOT_NULL, " not null"))
}
