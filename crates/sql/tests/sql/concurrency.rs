//! Invariants that hold only if the locks do, under real threads.

use std::sync::Arc;
use std::thread;

use fastrand::Rng;
use varve_sql::Instance;
use varve_types::Result;

use crate::harness::{Client, open};

const DEADLOCK: u16 = 1213;
const DUPLICATE: u16 = 1062;

/// Each of four sessions makes `rounds` attempts at `work`, and gives up those that deadlock.
fn contend(instance: &Arc<Instance>, rounds: u32, work: impl Fn(&mut Client, &mut Rng) -> Result<()> + Sync) {
    thread::scope(|scope| {
        for seed in 0..4 {
            let (mut client, work) = (Client::new(instance), &work);
            scope.spawn(move || {
                let mut rng = Rng::with_seed(seed);
                for _ in 0..rounds {
                    if let Err(error) = work(&mut client, &mut rng) {
                        assert!([DEADLOCK, DUPLICATE].contains(&error.code()), "{error}");
                        client.run("ROLLBACK");
                    }
                }
            });
        }
    });
}

#[test]
fn transfers_keep_their_sum_for_every_reader() {
    for isolation in ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"] {
        let instance = open();
        let mut client = Client::new(&instance);
        client.run(&format!("SET GLOBAL TRANSACTION ISOLATION LEVEL {isolation}"));
        client.run("CREATE TABLE account (id INT PRIMARY KEY, balance INT NOT NULL, KEY (balance))");
        client.run("INSERT INTO account VALUES (0, 100), (1, 100), (2, 100), (3, 100), (4, 100)");
        contend(&instance, 200, |client, rng| {
            client.try_run("BEGIN")?;
            let amount = rng.i32(1..20);
            for change in [-amount, amount] {
                let hint = ["", "FORCE INDEX (PRIMARY)"][rng.usize(..2)];
                let lock = ["", "", "FOR SHARE"][rng.usize(..3)];
                let seen = client
                    .try_run(&format!("SELECT COUNT(*) FROM account {hint} WHERE balance > -99999 {lock}"))?;
                assert!(
                    seen.rows == ["5"] || (isolation == "READ COMMITTED" && !lock.is_empty()),
                    "{:?}",
                    seen.rows
                );
                client.try_run(&format!(
                    "UPDATE account SET balance = balance + {change} WHERE id = {}",
                    rng.u8(..5)
                ))?;
            }
            client.try_run(if rng.u8(..8) == 0 { "ROLLBACK" } else { "COMMIT" })?;
            assert_eq!(client.number("SELECT SUM(balance) FROM account"), 500);
            Ok(())
        });
        client.check("account");
    }
}

#[test]
fn a_locked_range_admits_no_phantom() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE seat (id INT AUTO_INCREMENT PRIMARY KEY, room INT NOT NULL, KEY (room))");
    contend(&instance, 300, |client, rng| {
        let room = rng.u8(..3);
        client.try_run("BEGIN")?;
        let seated = client.try_run(&format!("SELECT id FROM seat WHERE room = {room} FOR UPDATE"))?.rows;
        assert!(seated.len() <= 2, "room {room} holds {seated:?}");
        client.try_run(&match seated.len() {
            2 => format!("DELETE FROM seat WHERE room = {room} LIMIT {}", rng.u8(1..3)),
            1 if rng.bool() => format!("UPDATE seat SET room = room + 10 WHERE id = {}", seated[0]),
            _ => format!("INSERT INTO seat (room) VALUES ({room})"),
        })?;
        client.try_run("COMMIT").map(drop)
    });
    client.check("seat");
}

#[test]
fn a_unique_value_is_never_held_twice() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE name (id INT PRIMARY KEY, word CHAR(1), UNIQUE (word))");
    contend(&instance, 400, |client, rng| {
        client.try_run("BEGIN")?;
        for _ in 0..2 {
            let (id, word) = (rng.u8(..6), ['a', 'A', 'b', 'c'][rng.usize(..4)]);
            client.try_run(&match rng.u8(..3) {
                0 => format!("INSERT INTO name VALUES ({id}, '{word}')"),
                1 => format!("UPDATE name SET word = '{word}' WHERE id = {id}"),
                _ => format!("DELETE FROM name WHERE word = '{word}'"),
            })?;
        }
        client.try_run("COMMIT")?;
        assert_eq!(
            client.number("SELECT COUNT(*) - COUNT(DISTINCT word) FROM name FORCE INDEX (PRIMARY)"),
            0
        );
        Ok(())
    });
    client.check("name");
}

#[test]
fn indexes_come_and_go_under_writes() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT)");
    thread::scope(|scope| {
        scope.spawn(|| {
            contend(&instance, 150, |client, rng| {
                client.try_run(&format!("INSERT INTO t (k) VALUES ({})", rng.u8(..)))?;
                client.try_run(&format!("UPDATE t SET k = k + 1 WHERE k = {}", rng.u8(..))).map(drop)
            });
        });
        for _ in 0..20 {
            client.run("CREATE INDEX k ON t (k)");
            client.check("t");
            client.run("DROP INDEX k ON t");
        }
    });
}

#[test]
fn uncommitted_reads_find_each_row_once_through_an_index() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("SET GLOBAL TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    client.run("CREATE TABLE t (id INT PRIMARY KEY, k INT, v INT, KEY (k))");
    client.run("INSERT INTO t VALUES (0, 0, 1), (1, 0, 1), (2, 0, 1), (3, 0, 1), (4, 0, 1)");
    contend(&instance, 500, |client, rng| {
        client.try_run("BEGIN")?;
        for _ in 0..2 {
            client.try_run(&format!("UPDATE t SET k = {} WHERE id = {}", rng.u16(..), rng.u8(..5)))?;
            assert_eq!(client.number("SELECT SUM(v) FROM t FORCE INDEX (k) WHERE k >= 0"), 5);
        }
        client.try_run(if rng.bool() { "ROLLBACK" } else { "COMMIT" }).map(drop)
    });
}

#[test]
fn a_hot_row_loses_no_update_when_brief_and_slow_holders_mix() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE counter (id INT PRIMARY KEY, n INT NOT NULL)");
    client.run("INSERT INTO counter VALUES (1, 0)");
    contend(&instance, 500, |client, rng| {
        let slowly = ["BEGIN", "SELECT n FROM counter FOR UPDATE", "DO SLEEP(0.005)"];
        let is_slow = rng.u8(..50) == 0;
        slowly.iter().filter(|_| is_slow).try_for_each(|sql| client.try_run(sql).map(drop))?;
        client.try_run("UPDATE counter SET n = n + 1 WHERE id = 1")?;
        if is_slow { client.try_run("COMMIT").map(drop) } else { Ok(()) }
    });
    assert_eq!(client.number("SELECT n FROM counter"), 2000);
}
