//! Concurrent transfers between accounts, through `kill -9`.
//!
//! Each transfer also adds a line to a ledger. After every restart the ledger must hold all that
//! was acknowledged, and explain every balance.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;
use varve_wire::{Client, ClientError};

use crate::harness::{Queries, Server, wait_until};

const ACCOUNTS: usize = 20;
const OPENING_BALANCE: i64 = 1000;
const TELLERS: u64 = 6;
const CRASHES: u64 = 4;
const DEADLOCK: u16 = 1213;

fn transfer(client: &mut Client, id: i64, rng: &mut fastrand::Rng) -> Result<(), ClientError> {
    let (payer, payee, amount) = (rng.usize(..ACCOUNTS), rng.usize(..ACCOUNTS), rng.i64(1..100));
    // The memo makes the ledger outgrow a memtable.
    let memo: String = std::iter::repeat_with(|| rng.alphanumeric()).take(8000).collect();
    client.query("BEGIN")?;
    client.query(format!("UPDATE accounts SET balance = balance - {amount} WHERE id = {payer}"))?;
    client.query(format!("INSERT INTO ledger VALUES ({id}, {payer}, {payee}, {amount}, '{memo}')"))?;
    client.query(format!("UPDATE accounts SET balance = balance + {amount} WHERE id = {payee}"))?;
    client.query("COMMIT").map(drop)
}

/// Makes transfers until the server dies. Gives the ids of those that were acknowledged.
fn teller(mut client: Client, number: u64, commits: &AtomicUsize) -> Vec<i64> {
    let mut rng = fastrand::Rng::with_seed(number);
    let mut acknowledged = Vec::new();
    let mut id = (number as i64) << 32;
    loop {
        id += 1;
        match transfer(&mut client, id, &mut rng) {
            Ok(()) => {
                acknowledged.push(id);
                commits.fetch_add(1, Ordering::Relaxed);
            }
            Err(ClientError::Server { code: DEADLOCK, .. }) => {}
            Err(ClientError::Io(_)) => return acknowledged,
            Err(error) => panic!("{error}"),
        }
    }
}

fn numbers(client: &mut Client, sql: &str) -> Vec<Vec<i64>> {
    let row = |row: &str| row.split(',').map(|number| number.parse().unwrap()).collect();
    client.run(sql).split_terminator(';').map(row).collect()
}

fn assert_total(client: &mut Client) {
    assert_eq!(numbers(client, "SELECT SUM(balance) FROM accounts"), [[ACCOUNTS as i64 * OPENING_BALANCE]]);
}

fn audit(client: &mut Client, acknowledged: &[i64]) {
    let mut balances = [OPENING_BALANCE; ACCOUNTS];
    let mut recorded = HashSet::new();
    for line in numbers(client, "SELECT id, payer, payee, amount FROM ledger") {
        let [id, payer, payee, amount] = line[..] else { panic!("{line:?}") };
        recorded.insert(id);
        balances[payer as usize] -= amount;
        balances[payee as usize] += amount;
    }
    let lost: Vec<_> = acknowledged.iter().filter(|id| !recorded.contains(id)).collect();
    assert!(lost.is_empty(), "acknowledged transfers were lost: {lost:?}");
    assert_eq!(numbers(client, "SELECT balance FROM accounts ORDER BY id").concat(), balances);
    for table in ["accounts", "ledger"] {
        assert_eq!(client.run(&format!("CHECK TABLE {table}")), format!("test.{table},check,status,OK"));
    }
}

fn transfers_survive(durability: &str) {
    let mut server = Server::with_flags(&format!("--memory 32M --durability {durability}"));
    let accounts: Vec<_> = (0..ACCOUNTS).map(|id| format!("({id}, {OPENING_BALANCE})")).collect();
    server.client().run(&format!(
        "CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT NOT NULL, KEY (balance));
         CREATE TABLE ledger (id BIGINT PRIMARY KEY, payer INT, payee INT, amount INT, memo TEXT, KEY (payer));
         INSERT INTO accounts VALUES {}",
        accounts.join(",")
    ));
    let mut acknowledged = Vec::new();
    for crash in 0..CRASHES {
        let commits = &AtomicUsize::new(0);
        let mut auditor = server.client();
        server = std::thread::scope(|scope| {
            // Owned here, so that a failure kills the server and frees the tellers.
            let mut server = server;
            let start = |number| (server.client(), crash * TELLERS + number);
            let tellers =
                (0..TELLERS).map(start).map(|(client, n)| scope.spawn(move || teller(client, n, commits)));
            let tellers: Vec<_> = tellers.collect();
            wait_until("enough has been committed", || {
                assert_total(&mut auditor);
                commits.load(Ordering::Relaxed) > 100 << crash
            });
            server.stop(Signal::KILL);
            acknowledged.extend(tellers.into_iter().flat_map(|teller| teller.join().unwrap()));
            server
        });
        server.start_again();
        audit(&mut server.client(), &acknowledged);
    }
}

#[test]
fn transfers_survive_with_fsync() {
    transfers_survive("fsync");
}

#[test]
fn transfers_survive_with_write() {
    transfers_survive("write");
}
