//! Whom a schema change holds up, and whom it waits for.

use super::*;

fn impatient(instance: &Arc<Instance>, seconds: u32) -> Client {
    let mut client = Client::new(instance);
    client.run(&format!("SET lock_wait_timeout = {seconds}"));
    client
}

#[test]
fn one_that_waits_dams_up_nothing() {
    let (_, instance, mut client) = setting();
    for change in ["ALTER TABLE t ADD KEY (k)", "ALTER TABLE t ADD n INT", "TRUNCATE t", "DROP TABLE m, t"] {
        let mut other = impatient(&instance, 60);
        client.run("BEGIN");
        client.run("SELECT 1 FROM t LIMIT 1");
        let waiting = Running::blocked(Client::new(&instance), change);
        for sql in [
            "UPDATE t SET k = 1 WHERE id = 1",
            "SELECT COUNT(*) FROM m",
            "FLUSH TABLES WITH READ LOCK",
            "UNLOCK TABLES",
        ] {
            other.run(sql);
        }
        client.run("COMMIT");
        waiting.end().unwrap();
    }
}

#[test]
fn one_gets_its_turn_among_transactions_that_always_overlap() {
    let (_, instance, first) = setting();
    let mut clients = [first, Client::new(&instance)].map(|mut client| {
        client.run("SET autocommit = 0");
        client
    });
    let is_done = std::sync::atomic::AtomicBool::new(false);
    thread::scope(|scope| {
        for (client, seconds) in clients.iter_mut().zip([0.11, 0.17]) {
            let is_done = &is_done;
            scope.spawn(move || {
                while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                    client.run(&format!("SELECT SLEEP({seconds}) FROM t LIMIT 1"));
                    client.run("COMMIT");
                }
            });
        }
        let altered = impatient(&instance, 100).try_run("ALTER TABLE t FORCE");
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
        altered.unwrap();
    });
}

#[test]
fn a_wait_for_the_last_lock_can_time_out() {
    let (_, instance, mut client) = setting();
    client.run("SET GLOBAL lock_wait_timeout = 3");
    let (alter, holder) = begin_held(&instance, "ALTER TABLE t ADD KEY (k)");
    assert!(alter.error().starts_with("1205"));
    drop(holder);
    assert_no_leftovers(&instance);
}

#[test]
fn one_that_is_paused_as_it_waits_for_the_last_lock_does_not_commit() {
    let (_, instance, mut client) = setting();
    let (alter, mut holder) = begin_held(&instance, "ALTER TABLE t ADD KEY late (k)");
    wait_until("it waits", || alter.signal.waits_for_lock());
    let id = report(&instance).id;
    client.run(&format!("PAUSE DDL JOB {id}"));
    holder.run("COMMIT");
    client.run("DELETE FROM t LIMIT 1");
    assert!(!definition(&mut client).contains("late"));
    client.run(&format!("RESUME DDL JOB {id}"));
    alter.end().unwrap();
}

#[test]
fn other_changes_to_the_table_wait_and_those_to_its_relatives_do_not() {
    let (_, instance, mut client) = setting();
    client.run("ALTER TABLE t ADD CONSTRAINT up FOREIGN KEY (id) REFERENCES m (id)");
    let (alter, mut holder) = begin_held(&instance, "ALTER TABLE t MODIFY k BIGINT");
    let id = report(&instance).id;
    client.run(&format!("PAUSE DDL JOB {id}"));
    wait_until("it is paused", || !alter.signal.waits_for_lock() && report(&instance).state == "paused");
    holder.run("COMMIT");

    client.run("RENAME TABLE m TO parent");
    for change in
        ["DROP TABLE t", "RENAME TABLE t TO u", "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET @a = 1"]
    {
        assert_eq!(impatient(&instance, 1).error(change), 1205);
    }
    client.run("LOCK TABLES t WRITE");
    assert_eq!(client.error("ALTER TABLE t ADD n INT"), 1213);
    client.run("UPDATE t SET k = 77 WHERE id = 1");
    client.run("UNLOCK TABLES");
    let next = Running::blocked(Client::new(&instance), "ALTER TABLE t ADD n INT");
    client.run("FLUSH TABLES WITH READ LOCK");
    client.run(&format!("RESUME DDL JOB {id}"));
    client.run("UNLOCK TABLES");
    alter.end().and(next.end()).unwrap();
    let shown = definition(&mut client);
    assert!(["`k` bigint", "`n` int", "REFERENCES `parent`"].iter().all(|it| shown.contains(it)), "{shown}");
    assert_eq!(client.number("SELECT k FROM t WHERE id = 1"), 77);
}

#[test]
fn one_that_needs_stillness_holds_back_only_writers() {
    let (_, instance, mut client) = setting();
    let change = "ALTER TABLE t ADD n INT AUTO_INCREMENT UNIQUE";
    assert_eq!(client.error(&format!("{change}, LOCK = NONE")), 1846);
    for change in [change, "ALTER TABLE t ADD KEY (k), LOCK = SHARED"] {
        let (alter, mut holder) = begin_held(&instance, change);
        assert_eq!(client.number("SELECT COUNT(*) FROM t"), i64::from(ROWS));
        let writer = Running::blocked(Client::new(&instance), "UPDATE t SET k = k + 1 WHERE id = 1");
        assert_eq!(holder.error("UPDATE t SET k = 0 WHERE id = 2"), 1213);
        alter.end().unwrap();
        assert_eq!(writer.end().unwrap().affected_rows, 1);
        client.check("t");
    }
}

#[test]
fn a_new_foreign_key_is_checked_against_what_was_written_meanwhile() {
    let (_, instance, mut client) = setting();
    let change = "ALTER TABLE t ADD FOREIGN KEY (u) REFERENCES m (u)";
    let (alter, mut holder) = begin_held(&instance, change);
    await_stage(&instance, "waiting for the table");
    client.run("DELETE FROM m WHERE id = 9");
    holder.run("COMMIT");
    assert!(alter.error().starts_with("1452"));

    let (alter, mut holder) = begin_held(&instance, change);
    holder.run("DELETE FROM t WHERE id = 9");
    holder.run("COMMIT");
    assert_eq!(alter.end().unwrap().affected_rows, ROWS as u64 - 1);
    assert_eq!(client.error("DELETE FROM m WHERE id = 10"), 1451);
}

#[test]
fn one_gets_its_turn_between_large_transactions() {
    let (_, instance, mut client) = setting();
    let (alter, mut holder) = begin_held(&instance, "ALTER TABLE t ADD KEY (k)");
    await_stage(&instance, "waiting for the table");
    for transactions in 0.. {
        assert!(transactions < 200, "the job never ends");
        (0..8).for_each(|_| _ = holder.run("UPDATE t SET k = IFNULL(k, 0) + 1"));
        holder.run("COMMIT");
        holder.run("BEGIN");
        holder.run("SELECT 1 FROM t LIMIT 1");
        if instance.store().jobs().is_empty() {
            break;
        }
    }
    holder.run("COMMIT");
    alter.end().unwrap();
    client.check("t");
}

#[test]
fn a_sessions_table_locks_outlast_its_schema_changes() {
    let (_, instance, mut client) = setting();
    client.run("LOCK TABLES t WRITE, m WRITE");
    let writer = Running::blocked(Client::new(&instance), "INSERT INTO t (id, u) VALUES (1, 1)");
    for change in [
        "ALTER TABLE t ADD n INT",
        "ALTER TABLE t FORCE",
        "ALTER TABLE t AUTO_INCREMENT = 9",
        "TRUNCATE t",
        "DROP TABLE m",
    ] {
        client.run(change);
        assert_eq!(impatient(&instance, 1).error("SELECT 1 FROM t"), 1205, "{change}");
    }
    assert_eq!(client.number("SELECT COUNT(*) FROM t"), 0);
    client.run("UNLOCK TABLES");
    assert_eq!(writer.end().unwrap().affected_rows, 1);
}

/// This is how gh-ost and Vitess put a copy in a table's place.
#[test]
fn a_rename_goes_before_the_writers_that_wait_for_a_table_lock() {
    for (sentry, change) in [("a_sentry", "DO 1"), ("z_sentry", "DO 1"), ("z_sentry", "ALTER TABLE t FORCE")]
    {
        let (_, instance, mut client) = setting();
        client.run(&format!("CREATE TABLE {sentry} (id INT)"));
        client.run(&format!("LOCK TABLES t WRITE, {sentry} WRITE"));
        let writer = Running::blocked(Client::new(&instance), "DELETE FROM t");
        let rename = Running::blocked(Client::new(&instance), &format!("RENAME TABLE t TO {sentry}, m TO t"));
        client.run("UPDATE t SET k = 0 WHERE id = 1");
        client.run(change);
        client.run(&format!("DROP TABLE {sentry}"));
        client.run("UNLOCK TABLES");
        rename.end().and(writer.end()).unwrap();
        let counts = [sentry, "t"].map(|table| client.number(&format!("SELECT COUNT(*) FROM {table}")));
        assert_eq!(counts, [ROWS.into(), 0]);
    }
}
