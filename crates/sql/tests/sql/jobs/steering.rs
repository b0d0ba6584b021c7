//! Pausing, resuming and cancelling, and what a stop or a full disk does to a job.

use varve_lsm::fs::Fault;

use super::*;

const CHANGE: &str = "ALTER TABLE t MODIFY k BIGINT, ADD KEY (s)";

#[test]
fn a_pause_outlasts_a_restart() {
    let (fs, instance, mut client) = setting();
    let (alter, holder) = begin_held(&instance, CHANGE);
    let id = report(&instance).id;
    client.run(&format!("PAUSE DDL JOB {id}"));
    instance.interrupt_all();
    assert!(alter.error().starts_with("1053"));
    drop(holder);
    instance.close().unwrap();

    let instance = open_for_jobs(&fs);
    let mut client = Client::new(&instance);
    client.run("UPDATE t SET s = 'later' WHERE id < 9");
    let shown = client.rows("SHOW DDL JOBS WHERE State = 'paused'").remove(0);
    assert!(
        shown.starts_with(&format!("{id} test t paused ")) && shown.ends_with(&format!("{CHANGE} NULL")),
        "{shown}"
    );
    assert!(definition(&mut client).contains("`k` int"));

    // It must log nothing of its own while it may be a replica.
    client.run("SET GLOBAL super_read_only = ON");
    client.run(&format!("RESUME DDL JOB {id}"));
    await_stage(&instance, "waiting for the table");
    client.run("SET GLOBAL super_read_only = OFF");
    await_success(&instance);
    assert_eq!(client.rows("SHOW DDL JOBS"), [format!("{id} test t done  100 NULL {CHANGE} NULL")]);
    assert_eq!(client.number("SELECT COUNT(*) FROM t FORCE INDEX (s) WHERE s = 'later'"), 8);
    assert_eq!(client.error(&format!("CANCEL DDL JOB {id}")), 1094);
}

#[test]
fn a_job_that_is_cancelled_or_killed_leaves_nothing() {
    let (fs, instance, mut client) = setting();
    let before = definition(&mut client);
    for steps in [&["CANCEL DDL JOB #"][..], &["PAUSE DDL JOB #", "CANCEL DDL JOB #"], &["KILL QUERY ?"]] {
        let (alter, mut holder) = begin_held(&instance, CHANGE);
        holder.run("UPDATE t SET k = 0 WHERE id = 1");
        for step in steps {
            client.run(
                &step
                    .replace('#', &report(&instance).id.to_string())
                    .replace('?', &alter.connection.to_string()),
            );
        }
        assert!(alter.error().starts_with("1317"));
        assert_eq!(report(&instance).state, "cancelled");
        holder.run("COMMIT");
    }
    let instance = open_for_jobs(&fs.crash());
    assert!(instance.store().job_reports().is_empty());
    assert_eq!(definition(&mut Client::new(&instance)), before);
    assert_no_leftovers(&instance);
}

#[test]
fn only_those_who_could_alter_the_table_see_and_steer_its_job() {
    let (_, instance, mut client) = setting();
    for sql in
        ["CREATE USER reader, owner", "GRANT SELECT ON test.* TO reader", "GRANT ALTER ON test.t TO owner"]
    {
        client.run(sql);
    }
    let (alter, _holder) = begin_held(&instance, CHANGE);
    let [mut reader, mut owner] = ["reader", "owner"].map(|user| Client::log_in(&instance, user).unwrap());
    let cancel = format!("CANCEL DDL JOB {}", report(&instance).id);
    assert_eq!((reader.rows("SHOW DDL JOBS").len(), reader.error(&cancel)), (0, 1227));
    assert_eq!(owner.rows("SHOW DDL JOBS").len(), 1);
    owner.run(&cancel);
    assert!(alter.error().starts_with("1317"));
}

#[test]
fn a_job_that_a_full_disk_has_stopped_can_be_cancelled_or_resumed() {
    let (fs, instance, mut client) = setting();
    for (command, state) in [("CANCEL", "cancelled"), ("RESUME", "done")] {
        let (alter, mut holder) = begin_held(&instance, CHANGE);
        let id = report(&instance).id;
        fs.set_fault(Some(Fault::disk_full()));
        holder.run("COMMIT");
        let error = alter.error();
        assert!(error.starts_with("1021") && error.contains(&format!("DDL job {id} stays")), "{error}");
        fs.set_fault(None);
        client.run(&format!("UPDATE t SET s = '{state}' WHERE id < 99"));
        client.run(&format!("{command} DDL JOB {id}"));
        wait_until(state, || report(&instance).state == state);
        assert_no_leftovers(&instance);
        client.check("t");
    }
}

#[test]
fn a_resumed_job_computes_under_its_statements_settings() {
    let (fs, instance, mut client) = setting();
    client.run("SET GLOBAL div_precision_increment = 12, GLOBAL block_encryption_mode = 'aes-256-ecb'");
    let change =
        "ALTER TABLE t ADD third TEXT AS (id / 3) STORED, ADD secret BLOB AS (AES_ENCRYPT(s, 'k')) STORED";
    let (alter, holder) = begin_held(&instance, change);
    await_stage(&instance, "waiting for the table");
    client.run("UPDATE t SET k = 0 WHERE id < 9");
    let id = report(&instance).id;
    client.run(&format!("PAUSE DDL JOB {id}"));
    instance.interrupt_all();
    assert!(alter.error().starts_with("1053"));
    drop(holder);
    instance.close().unwrap();

    let instance = open_for_jobs(&fs);
    let mut client = Client::new(&instance);
    client.run("UPDATE t SET k = 0 WHERE id < 99");
    client.run(&format!("RESUME DDL JOB {id}"));
    await_success(&instance);
    client.run("SET block_encryption_mode = 'aes-256-ecb'");
    let alike = "SELECT COUNT(*) FROM t WHERE LENGTH(third) >= 20 AND secret = AES_ENCRYPT(s, 'k')";
    assert_eq!(client.number(alike), i64::from(ROWS));
}

#[test]
fn a_pause_is_no_wait_for_a_lock() {
    let (_, instance, mut client) = setting();
    client.run("SET GLOBAL lock_wait_timeout = 3");
    let (alter, mut holder) = begin_held(&instance, CHANGE);
    await_stage(&instance, "waiting for the table");
    let id = report(&instance).id;
    client.run(&format!("PAUSE DDL JOB {id}"));
    client.run("DO SLEEP(3.2)");
    holder.run("COMMIT");
    client.run(&format!("RESUME DDL JOB {id}"));
    alter.end().unwrap();
}
