//! FLUSH TABLES WITH READ LOCK, against sessions that never pause.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::harness::{Client, open};

#[test]
fn nothing_commits_while_the_read_lock_is_held() {
    let (instance, is_done) = (open(), AtomicBool::new(false));
    let mut holder = Client::new(&instance);
    holder.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)");
    let loops: [&[&str]; 4] = [
        &["INSERT INTO t VALUES ()"],
        &["BEGIN", "INSERT INTO t VALUES ()", "INSERT INTO t VALUES ()", "COMMIT"],
        &["LOCK TABLES t WRITE", "INSERT INTO t VALUES ()", "UNLOCK TABLES"],
        &["ALTER TABLE t ADD c INT", "ALTER TABLE t DROP c"],
    ];
    let seen =
        "SELECT COUNT(*), (SELECT COUNT(*) FROM information_schema.COLUMNS WHERE TABLE_NAME = 't') FROM t";
    let mut pairs = Vec::new();
    thread::scope(|scope| {
        for statements in loops {
            let (mut client, is_done) = (Client::new(&instance), &is_done);
            scope.spawn(move || {
                while !is_done.load(Ordering::Relaxed) {
                    statements.iter().for_each(|sql| _ = client.run(sql));
                }
            });
        }
        while pairs.len() < 50 || holder.number("SELECT COUNT(*) FROM t") < 100 {
            holder.run("FLUSH TABLES WITH READ LOCK");
            let before = holder.rows(seen);
            thread::sleep(Duration::from_millis(2));
            pairs.push((before, holder.rows(seen)));
            holder.run("UNLOCK TABLES");
            thread::sleep(Duration::from_millis(2));
        }
        is_done.store(true, Ordering::Relaxed);
    });
    pairs.iter().for_each(|(before, after)| assert_eq!(before, after));
}
