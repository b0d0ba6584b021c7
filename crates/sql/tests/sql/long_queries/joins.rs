use super::{AMPLE_BYTES, FACTS, assert_same, filled};
use crate::harness::Client;

fn sorted(client: &mut Client, sql: &str, plan: &str) -> Vec<String> {
    let explained = client.rows(&format!("EXPLAIN FORMAT=TREE {sql}")).remove(0);
    assert!(explained.contains(plan), "{explained}");
    let mut rows = client.rows(sql);
    rows.sort();
    rows
}

#[test]
fn batched_lookups_and_hash_tables_find_the_same_rows() {
    let (_, mut client) = filled(AMPLE_BYTES);
    for query in [
        "SELECT d.id, f.note FROM dim d STRAIGHT_JOIN fact f {} ON f.id = d.k * 3 AND f.g > 2 WHERE d.id < 150",
        "SELECT d.id, f.word FROM dim d LEFT JOIN fact f {} ON f.id = d.k * 4 AND f.word <> d.word WHERE d.id < 150",
        "SELECT d.id, f.price FROM dim d LEFT JOIN fact f {} ON f.k = d.k AND f.g <> d.id % 11 WHERE d.id < 40",
        "SELECT d.id, f.id FROM dim d STRAIGHT_JOIN fact f {} ON f.k = d.id WHERE d.id < 40",
        "SELECT id FROM dim d WHERE id < 40 AND EXISTS (SELECT 1 FROM fact f {} WHERE f.k = d.id AND f.id > d.k)",
        "SELECT id FROM dim d WHERE id < 40 AND NOT EXISTS (SELECT 1 FROM fact f {} WHERE f.k = d.id AND f.id > d.k)",
        "SELECT id FROM dim d WHERE id < 150 AND NOT EXISTS (SELECT 1 FROM fact f {} WHERE f.id = d.k * 4 AND f.g > 3)",
    ] {
        let by_lookup = sorted(&mut client, &query.replace("{}", "FORCE INDEX (PRIMARY, k)"), "on f using");
        assert_same(&by_lookup, &sorted(&mut client, &query.replace("{}", "USE INDEX ()"), "Hash"), query);
        assert!(!by_lookup.is_empty(), "{query}");
    }
}

#[test]
fn a_hash_table_sieves_the_scan_that_probes_it() {
    let (_, mut client) = filled(AMPLE_BYTES);
    let sql = "SELECT f.id FROM fact f IGNORE INDEX (k) STRAIGHT_JOIN dim d ON d.k = f.k WHERE d.word = 'b1'";
    let plan = client.rows(&format!("EXPLAIN ANALYZE {sql}")).remove(0);
    let scan = plan.lines().find(|line| line.contains("scan on f")).unwrap();
    let passed: usize = scan.rsplit_once("rows=").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    assert!(passed < FACTS / 4, "{plan}");
    assert_same(&client.rows(sql), &client.rows(&sql.replace("= f.k", "= f.k + 0")), sql);
}

#[test]
fn a_correlated_subquery_without_an_index_becomes_a_hash_join() {
    let (_, mut client) = filled(AMPLE_BYTES);
    for subquery in [
        "(SELECT COUNT(*) FROM dim d WHERE {})",
        "(SELECT id FROM dim d WHERE {} AND d.word >= f.word ORDER BY pad LIMIT 1)",
        "g IN (SELECT id % 11 FROM dim d WHERE {})",
        "(SELECT SUM(e.k) FROM dim d JOIN dim e ON e.id = d.k WHERE {})",
    ] {
        let sql = |link| format!("SELECT id, {} FROM fact f WHERE id < 100", subquery.replace("{}", link));
        let before = client.status("Innodb_rows_read");
        let joined = sorted(&mut client, &sql("d.k = f.k"), "Hash inner join");
        assert!(client.status("Innodb_rows_read") - before < 12 * FACTS as u64, "{subquery}");
        assert_same(&joined, &sorted(&mut client, &sql("COALESCE(d.k = f.k)"), "dependent"), subquery);
    }
}

#[test]
fn a_key_that_each_side_of_an_or_repeats_is_joined_by() {
    let (_, mut client) = filled(AMPLE_BYTES);
    let condition = "(f.k = d.k AND f.g = 1 AND d.word = 'b1') OR (f.k = d.k AND f.g < 5 AND d.word IS NULL)";
    let sql = |condition| {
        format!(
            "SELECT f.id, d.id FROM fact f IGNORE INDEX (k), dim d WHERE d.id < 200 AND f.id < 2000 AND ({condition})"
        )
    };
    let factored = sorted(&mut client, &sql(condition.to_owned()), "Hash inner join (f.k = d.k)");
    assert_same(
        &factored,
        &sorted(&mut client, &sql(format!("COALESCE({condition})")), "coalesce"),
        condition,
    );
    assert!(!factored.is_empty());
}

#[test]
fn a_subquery_that_an_index_cuts_short_is_not_hashed() {
    let (_, mut client) = filled(AMPLE_BYTES);
    for subquery in [
        "SELECT COUNT(*) FROM dim d WHERE d.k = f.k AND d.id BETWEEN f.id AND f.id + 9",
        "SELECT id FROM dim d WHERE d.k = f.k ORDER BY id LIMIT 1",
        "SELECT MAX(id) FROM fact e WHERE e.k = f.g",
    ] {
        let plan = client.rows(&format!("EXPLAIN FORMAT=TREE SELECT ({subquery}) FROM fact f")).remove(0);
        assert!(!plan.contains("Hash"), "{plan}");
    }
}

#[test]
fn a_row_that_is_never_asked_about_raises_nothing() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    instance.force_parallelism(3, 300);
    client.run("UPDATE dim SET k = -1 WHERE id = 2999");
    let overflows = "d.id + 9223372036854772809";
    let correlated = format!(
        "SELECT (SELECT COUNT(*) FROM dim d WHERE d.k = f.g AND {overflows} > 0) FROM fact f WHERE id < 99"
    );
    assert_eq!(client.rows(&correlated).len(), 99);
    let unreached =
        format!("SELECT COUNT(*) FROM fact f STRAIGHT_JOIN dim d ON f.k = {overflows} WHERE f.word = 'none'");
    assert_eq!(client.number(&unreached), 0);
    assert_eq!(client.error(&unreached.replace("none", "b1")), 1690);
}
