//! Connections that wait do not keep others from running.

use crate::harness::{Queries, Server, show, wait_until};

#[test]
fn the_holder_of_a_lock_can_commit_however_many_wait_for_it() {
    const WAITERS: usize = 100;
    let server = Server::start();
    let mut holder = server.client();
    holder.run("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)");
    holder.run("BEGIN; UPDATE t SET n = 1000 WHERE id = 1");
    let mut waiters: Vec<_> = (0..WAITERS).map(|_| server.client()).collect();
    for waiter in &mut waiters {
        waiter.send_query("UPDATE t SET n = n + 1 WHERE id = 1").unwrap();
    }
    holder.wait_for_statements("n + 1", WAITERS);
    holder.run("COMMIT");
    for waiter in &mut waiters {
        assert_eq!(waiter.response().unwrap().summary.affected_rows, 1);
    }
    assert_eq!(holder.run("SELECT n FROM t"), "1100");
}

#[test]
fn a_client_that_goes_away_or_is_killed_is_rolled_back() {
    let server = Server::start();
    let (mut gone, mut killed, mut client) = (server.client(), server.client(), server.client());
    gone.run("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)");
    killed.run("BEGIN; INSERT INTO t VALUES (2)");
    drop(gone);
    client.run(&format!("KILL {}", killed.connection_id()));
    client.run("INSERT INTO t VALUES (1), (2)");
    assert_eq!(killed.query("COMMIT").unwrap_err().code(), None, "the connection has ended");
}

#[test]
fn kill_query_ends_a_wait_and_spares_the_connection() {
    let server = Server::start();
    let (mut holder, mut waiter) = (server.client(), server.client());
    holder.run("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); BEGIN; DELETE FROM t");
    waiter.send_query("SELECT id FROM t FOR UPDATE").unwrap();
    holder.wait_for_statements("FOR UPDATE", 1);
    holder.run(&format!("KILL QUERY {}", waiter.connection_id()));
    assert_eq!(waiter.response().unwrap_err().code(), Some(1317));
    assert_eq!(waiter.run("SELECT id FROM t"), "1");
}

#[test]
fn clients_that_do_not_read_cost_only_themselves() {
    const READERS: usize = 8;
    let server = Server::start();
    let mut client = server.client();
    let rows: Vec<_> = (0..400).map(|id| format!("({id})")).collect();
    client.run(&format!("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES {}", rows.join(",")));
    // 40 MB, which is more than any socket buffer holds.
    let select = "SELECT id, REPEAT('x', 100000) FROM t";
    let mut readers: Vec<_> = (0..READERS).map(|_| server.client()).collect();
    readers[0].run("SET net_write_timeout = 1");
    for reader in &mut readers {
        reader.send_query(select).unwrap();
    }
    let impatient = format!("{},root", readers[0].connection_id());
    wait_until("the first reader is dropped", || {
        !client.run("SHOW PROCESSLIST").split(';').any(|row| row.starts_with(&impatient))
    });
    client.wait_for_statements("REPEAT", READERS - 1);
    client.run("INSERT INTO t VALUES (400)");
    assert_eq!(readers[0].response().unwrap_err().code(), None, "the connection has ended");
    let mut response = readers[1].response().unwrap();
    response.rows.iter_mut().for_each(|row| row.truncate(1));
    assert_eq!(show(&response), (0..400).map(|id| id.to_string()).collect::<Vec<_>>().join(";"));
}
