//! What a job builds is right, whatever is written meanwhile and whenever the power fails.

use fastrand::Rng;

use super::*;

/// One transaction, which does the same to `m` and to `t`. Keys and unique values are few, so rows often take each other's.
fn write(client: &mut Client, rng: &mut Rng) {
    client.run("BEGIN");
    for _ in 0..rng.usize(1..4) {
        let [id, other, u] = [(); 3].map(|()| rng.i32(-20..ROWS + 20));
        let change = match rng.u8(..40) {
            0 => format!("UPDATE # SET k = k + 1, s = CONCAT('All ', u) WHERE id >= {id} AND id < {id} + 90"),
            1..12 => format!("INSERT INTO # (id, u, k, s) VALUES ({id}, {u}, NULL, 'new {other}')"),
            12..22 => format!("DELETE FROM # WHERE id = {id}"),
            22..30 => format!("UPDATE # SET u = {u} WHERE id = {id}"),
            30..35 => format!("UPDATE # SET id = {other} WHERE id = {id}"),
            _ => format!("UPDATE # SET s = UPPER(s), k = {u} WHERE id = {id}"),
        };
        match client.try_run(&change.replace('#', "m")) {
            Ok(_) => drop(client.run(&change.replace('#', "t"))),
            Err(error) => assert_eq!(error.code(), 1062, "{error}"),
        }
    }
    client.run(if rng.u8(..10) == 0 { "ROLLBACK" } else { "COMMIT" });
}

#[track_caller]
fn assert_twins(client: &mut Client) {
    let [altered, twin] =
        ["t", "m"].map(|table| client.rows(&format!("SELECT id, u, k, s FROM {table} ORDER BY id")));
    assert_eq!(altered, twin);
    client.check("t");
}

/// `expected` holds of every row afterwards.
fn alter_under_writes(preparation: &str, change: &str, expected: &str) {
    for seed in 0..std::env::var("VARVE_SEEDS").map_or(1, |count| count.parse().unwrap()) {
        let ((fs, instance, mut client), mut rng) = (setting(), Rng::with_seed(seed));
        client.run(&format!("ALTER TABLE t {preparation}"));
        let (alter, mut holder) = begin_held(&instance, &format!("ALTER TABLE t {change}"));
        let (mut cuts, mut next_cut) = (Vec::new(), 0.0);
        let mut last_round = 0;
        while last_round < 20 {
            write(&mut client, &mut rng);
            let Report { done, stage, state, .. } = report(&instance);
            assert!(["running", "waiting"].contains(&state), "{:?}", alter.error());
            last_round += u32::from(stage == "waiting for the table");
            if done >= next_cut || last_round == 20 {
                cuts.push(fs.crash_torn(rng.u64(..)));
                next_cut = done + 0.2;
            }
        }
        holder.run("COMMIT");
        while !alter.thread.is_finished() {
            write(&mut client, &mut rng);
        }
        alter.end().unwrap();
        let wanted = definition(&mut client);

        for instance in [instance].into_iter().chain(cuts.iter().map(open_for_jobs)) {
            let mut client = Client::new(&instance);
            (0..30)
                .take_while(|_| !instance.store().jobs().is_empty())
                .for_each(|_| write(&mut client, &mut rng));
            await_success(&instance);
            assert_eq!(definition(&mut client), wanted);
            assert_twins(&mut client);
            assert_eq!(client.number(&format!("SELECT COUNT(*) FROM t WHERE NOT ({expected})")), 0);
            assert_no_leftovers(&instance);
            instance.close().unwrap();
        }
    }
}

#[test]
fn indexes() {
    let change =
        "ADD n INT DEFAULT 7 FIRST, ADD KEY (k), ADD UNIQUE (u), ADD KEY (s(5) DESC, n), ADD UNIQUE (k, id)";
    alter_under_writes("COMMENT ''", change, "n = 7");
}

#[test]
fn a_rewrite_that_widens_the_key() {
    let change = "MODIFY id BIGINT, ADD UNIQUE (u), ADD n INT AS (u + 1) STORED, ADD CHECK (u < 9999), COMPRESSION = 'lz4'";
    alter_under_writes("ADD KEY (s)", change, "n = u + 1");
}

#[test]
fn a_rewrite_under_another_key() {
    alter_under_writes("ADD KEY (k)", "DROP PRIMARY KEY, ADD PRIMARY KEY (u DESC), ADD UNIQUE (id)", "TRUE");
}

#[test]
fn a_rewrite_that_drops_the_key() {
    alter_under_writes("ADD KEY (k)", "DROP PRIMARY KEY, ADD UNIQUE ((u + 1)), ADD KEY (id)", "TRUE");
}

#[test]
fn rewrites_of_a_table_without_a_key() {
    alter_under_writes(
        "DROP PRIMARY KEY, ADD KEY (id)",
        "CONVERT TO CHARACTER SET latin1",
        "CHARSET(s) = 'latin1'",
    );
    alter_under_writes("DROP PRIMARY KEY, ADD KEY (id)", "ADD PRIMARY KEY (u, id)", "TRUE");
}

#[test]
fn a_rewrite_that_adds_a_ttl() {
    alter_under_writes("ADD at DATE DEFAULT '2200-01-01'", "TTL = at, ADD UNIQUE (u)", "TRUE");
}

#[test]
fn a_bad_row_fails_the_job_whether_it_is_old_or_new() {
    let (_, instance, mut client) = setting();
    let before = definition(&mut client);
    for (change, fault, repair, error) in [
        ("ADD UNIQUE (u)", "u = 7", "u = 300", "1062: Duplicate entry '7' for key 't.u'"),
        ("FORCE, ADD UNIQUE (u)", "u = 7", "u = 300", "1062: Duplicate entry '7' for key 't.u'"),
        (
            "DROP PRIMARY KEY, ADD PRIMARY KEY (u)",
            "u = 7",
            "u = 300",
            "1062: Duplicate entry '7' for key 't.PRIMARY'",
        ),
        (
            "MODIFY u SMALLINT NOT NULL",
            "u = 99999",
            "u = 300",
            "1264: Out of range value for column 'u' at row 400",
        ),
        ("MODIFY s VARCHAR(20) NOT NULL", "s = NULL", "s = ''", "1138: Invalid use of NULL value"),
        ("ADD CHECK (u >= 0)", "u = -1", "u = 300", "3819: Check constraint 't_chk_1' is violated."),
    ] {
        let (change, set) =
            (format!("ALTER TABLE t {change}"), |it: &str| format!("UPDATE t SET {it} WHERE id = 400"));
        client.run(&set(fault));
        assert_eq!(Running::start(Client::new(&instance), &change).error(), error);
        client.run(&set(repair));

        let (alter, mut holder) = begin_held(&instance, &change);
        await_stage(&instance, "waiting for the table");
        holder.run(&set(fault));
        holder.run("COMMIT");
        assert_eq!(alter.error(), error.replace("row 400", "row 1"));
        assert_eq!(report(&instance).state, "failed");
        client.run(&set(repair));
        assert_eq!(definition(&mut client), before);
        client.check("t");
        assert_no_leftovers(&instance);
    }
}

#[test]
fn a_transaction_that_outlasts_the_build_is_caught_up_with() {
    let (_, instance, mut client) = setting();
    let (alter, mut holder) = begin_held(&instance, "ALTER TABLE t ADD UNIQUE (u), ADD KEY (s)");
    for turn in 0..10 {
        ["t", "m"].iter().for_each(|it| {
            drop(holder.run(&format!("UPDATE {it} SET u = u + 1000, s = CONCAT(id, {turn})")))
        });
    }
    await_stage(&instance, "waiting for the table");
    holder.run("COMMIT");
    alter.end().unwrap();
    assert_twins(&mut client);
    assert_no_leftovers(&instance);
}

#[test]
fn rows_are_numbered_in_order_across_a_power_cut() {
    let (fs, instance, mut client) = setting();
    client.run("ALTER TABLE t DROP PRIMARY KEY");
    let (alter, mut holder) =
        begin_held(&instance, "ALTER TABLE t ADD n INT AUTO_INCREMENT, ADD KEY (n), ORDER BY u");
    let mut cuts = Vec::new();
    for done in [0.0, 0.4, 0.6] {
        wait_until("it has come so far", || report(&instance).done >= done);
        cuts.push(fs.crash());
    }
    holder.run("COMMIT");
    alter.end().unwrap();
    for instance in [instance].into_iter().chain(cuts.iter().map(open_for_jobs)) {
        let mut client = Client::log_in(&instance, "root").unwrap();
        assert_eq!(client.run("INSERT INTO test.t (id, u) VALUES (0, 500)").last_insert_id, 501);
        assert_eq!(client.number("SELECT COUNT(*) FROM test.t WHERE n = u + 1"), 501);
    }
}
