use super::{AMPLE_BYTES, HOLDING, assert_same, filled};
use crate::harness::Client;

const SCANT_BYTES: usize = 1 << 20;
const HELD: &str = "Varve_spill_bytes_held";
const WRITTEN: &str = "Varve_spill_bytes_written";

#[test]
fn files_give_the_rows_that_memory_does_in_the_same_order() {
    let ((_, mut ample), (instance, mut scant)) = (filled(AMPLE_BYTES), filled(SCANT_BYTES));
    for sql in HOLDING {
        let rows = ample.rows(sql);
        for threads in [1, 3] {
            instance.force_parallelism(threads, 900);
            let written = scant.status(WRITTEN);
            assert_same(&scant.rows(sql), &rows, sql);
            assert!(scant.status(WRITTEN) > written, "{sql}");
            assert_eq!(scant.status(HELD), 0, "{sql}");
        }
    }
    assert_eq!(ample.status(WRITTEN), 0);
}

#[test]
fn set_operations_spill() {
    let ((_, mut ample), (_, mut scant)) = (filled(AMPLE_BYTES), filled(SCANT_BYTES));
    for operation in ["UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"] {
        let sql = format!(
            "SELECT note FROM fact {operation} SELECT pad FROM dim, (VALUES ROW(1), ROW(2)) v WHERE id % 3 >= column_0 - 1"
        );
        let written = scant.status(WRITTEN);
        let [found, expected] = [&mut scant, &mut ample].map(|client| {
            let mut rows = client.rows(&sql);
            rows.sort();
            rows
        });
        assert_same(&found, &expected, &sql);
        assert!(!found.is_empty() && scant.status(WRITTEN) > written, "{sql}");
    }
}

#[test]
fn files_go_with_an_error_or_a_kill() {
    let (instance, mut client) = filled(SCANT_BYTES);
    let written = client.status(WRITTEN);
    assert_eq!(
        client.error("SELECT note, IF(id < 5900, 0, 9223372036854775807 + id) FROM fact ORDER BY note"),
        1690
    );
    assert!(client.status(WRITTEN) > written);
    assert_eq!(client.status(HELD), 0);

    let (id, mut killer) = (client.0.id(), Client::new(&instance));
    std::thread::scope(|scope| {
        let endless = scope.spawn(|| {
            client.error("SELECT a.note, b.id, c.id FROM fact a, fact b, fact c ORDER BY a.note, b.g + c.g")
        });
        while killer.status(HELD) == 0 {
            std::thread::yield_now();
        }
        killer.run(&format!("KILL QUERY {id}"));
        assert_eq!(endless.join().unwrap(), 1317);
    });
    assert_eq!(killer.status(HELD), 0);
}

#[test]
fn a_resource_group_lowers_the_memory_of_its_queries() {
    let (_, mut client) = filled(AMPLE_BYTES);
    let (sorting, gathering) =
        ("SELECT id FROM fact ORDER BY note", "SELECT JSON_LENGTH(JSON_ARRAYAGG(note)) FROM fact");
    let rows = client.rows(sorting);
    assert_eq!((client.number(gathering), client.status(WRITTEN)), (rows.len() as i64, 0));
    client.run("CREATE RESOURCE GROUP small TYPE = USER QUERY_MEMORY = 512K");
    client.run("SET RESOURCE GROUP small");
    assert_same(&client.rows(sorting), &rows, sorting);
    assert!(client.status(WRITTEN) > 0);
    assert_eq!(client.error(gathering), 3170);
}

#[test]
fn statements_that_use_up_the_work_memory_together_all_finish() {
    let ((_, mut ample), (instance, _)) = (filled(AMPLE_BYTES), filled(2 * SCANT_BYTES));
    for sql in [
        "SELECT COUNT(DISTINCT note), COUNT(DISTINCT note, g) FROM fact",
        "SELECT MAX(word), MIN(note) FROM fact GROUP BY note",
    ] {
        let rows = ample.rows(sql);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_same(&Client::new(&instance).rows(sql), &rows, sql));
            }
        });
    }
}
