//! Stored programs as a client meets them: in the binary protocol, under KILL, and at their limits.

use varve_types::Datum;
use varve_wire::ServerStatus;

use crate::harness::{Queries, Server, show};

#[test]
fn a_prepared_call_sends_its_out_parameters_as_a_result() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE PROCEDURE p(a INT, OUT b TEXT, INOUT c INT) SET b = REPEAT('x', a), c = c + 1");
    let call = client.prepare("CALL p(?, ?, ?)").unwrap();
    let outputs = client.execute(&call, &[Datum::Int(3), Datum::Null, Datum::Int(41)]).unwrap();
    assert_eq!(show(&outputs), "xxx,42");
    assert!(outputs.summary.status.has(ServerStatus::OUT_PARAMETERS));
    assert!(outputs.summary.status.has(ServerStatus::MORE_RESULTS));
    assert!(!client.response().unwrap().summary.status.has(ServerStatus::MORE_RESULTS));
    assert_eq!(client.run("SELECT 1"), "1");
}

#[test]
fn a_handled_error_ends_the_result_that_it_cut_short() {
    let server = Server::start();
    let mut client = server.client();
    client.run(
        "CREATE PROCEDURE p() BEGIN
           DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SELECT 'handled';
           WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
         END",
    );
    client.send_query("CALL p()").unwrap();
    assert_eq!(client.response().unwrap().columns[0].name, "i");
    assert_eq!(show(&client.response().unwrap()), "handled");
    assert!(client.response().unwrap().columns.is_empty());
}

#[test]
fn no_loop_or_handler_outlasts_kill() {
    let server = Server::start();
    let (mut killer, mut victim) = (server.client(), server.client());
    let spin = "DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; l: LOOP ITERATE l; END LOOP;";
    killer.run(&format!("CREATE PROCEDURE spin() BEGIN {spin} END"));
    killer.run(&format!("CREATE FUNCTION spin() RETURNS INT BEGIN {spin} RETURN 1; END"));
    for sql in ["CALL spin()", "SELECT spin()"] {
        victim.send_query(sql).unwrap();
        killer.wait_for_statements(sql, 1);
        killer.run(&format!("KILL QUERY {}", victim.connection_id()));
        assert_eq!(victim.response().unwrap_err().code(), Some(1317));
    }
}

#[test]
fn nesting_of_every_kind_is_bounded() {
    let server = Server::start();
    let mut client = server.client();
    let nested =
        |depth: usize, inner: &str| format!("{}{inner}{}", "BEGIN ".repeat(depth), "; END".repeat(depth));
    assert_eq!(client.error(&format!("CREATE PROCEDURE p() {}", nested(100_000, "DO 1"))), 1436);
    let names: Vec<_> = (0..5000).map(|at| format!("v{at}")).collect();
    assert_eq!(
        client.error(&format!("CREATE PROCEDURE p() BEGIN DECLARE {} INT; END", names.join(","))),
        3170
    );

    client.run("SET max_sp_recursion_depth = 255");
    client.run("CREATE PROCEDURE down(n INT) IF n > 0 THEN CALL down(n - 1); END IF");
    client.run("CALL down(255)");
    client.run(&format!("CREATE PROCEDURE deep() {}", nested(120, "CALL deep()")));
    assert_eq!(client.error("CALL deep()"), 1436);

    // Each function calls the next from the bottom of a deep expression.
    for at in 0..300 {
        let call = format!("{}f{}(){}", "ABS(".repeat(200), at + 1, ")".repeat(200));
        client.run(&format!("CREATE FUNCTION f{at}() RETURNS INT RETURN {call}"));
    }
    assert_eq!(client.error("SELECT f0()"), 1436);
    assert_eq!(client.run("SELECT 1"), "1");
}
