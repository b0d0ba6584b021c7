//! The 22 queries, in a dialect that MySQL and PostgreSQL share.

use tpchgen::q_and_a::queries::query;

/// The specification's validation parameters for `:1`, `:2` and so on.
const PARAMETERS: [&str; 22] = [
    "90",
    "15|BRASS|EUROPE",
    "BUILDING|1995-03-15",
    "1993-07-01",
    "ASIA|1994-01-01",
    "1994-01-01|0.06|24",
    "FRANCE|GERMANY",
    "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY|:fraction",
    "MAIL|SHIP|1994-01-01",
    "special|requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    "Brand#23|MED BOX",
    "300",
    "Brand#12|Brand#23|Brand#34|1|10|20",
    "forest|1994-01-01|CANADA",
    "SAUDI ARABIA",
    "13|31|23|29|30|18|17",
];

pub fn all(scale: f64) -> impl Iterator<Item = (i32, String)> {
    (1..).zip(PARAMETERS).map(move |(number, parameters)| (number, text(number, parameters, scale)))
}

fn text(number: i32, parameters: &str, scale: f64) -> String {
    let mut text = query(number).expect("there are 22 queries").trim().trim_end_matches(';').to_owned();
    let parameters: Vec<&str> = parameters.split('|').collect();
    // Backwards, so that `:1` does not match the start of `:10`.
    for (index, parameter) in parameters.iter().enumerate().rev() {
        text = text.replace(&format!(":{}", index + 1), parameter);
    }
    match number {
        1 => text.replace("day (3)", "day") + ";\n",
        2 | 18 | 21 => text + "\nlimit 100;\n",
        3 => text + "\nlimit 10;\n",
        10 => text + "\nlimit 20;\n",
        11 => text.replace(":fraction", &format!("{:.10}", 0.0001 / scale)) + ";\n",
        15 => view_as_common_table(&text.replace("revenue:s", "revenue")),
        _ => text + ";\n",
    }
}

/// The specification's variant A, which is one statement.
fn view_as_common_table(statements: &str) -> String {
    let mut statements = statements.split(';');
    let (view, select) = statements.next().zip(statements.next()).expect("a view, then a query of it");
    format!("{}\n){select};\n", view.replace("create view", "with").replace(") as", ") as ("))
}
