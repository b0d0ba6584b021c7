//! `varve bench` and its report. Other servers are in `tests/clients/bench`.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use varve_bench::{Results, Shape, Step, Workload};

use crate::harness::{Queries, Server, wait_until};

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
    command.arg("bench").args(arguments.split_whitespace()).current_dir(folder).env("TMPDIR", folder);
    command
}

/// What it printed, or else its complaint.
fn bench(folder: &Path, arguments: &str) -> Result<String, String> {
    let output = command(folder, arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn every_workload_runs_and_leaves_the_server_as_it_was() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let mut client = server.client();
    client.run("CREATE TABLE sbtest1 (id INT); INSERT INTO sbtest1 VALUES (7)");
    let databases = client.run("SHOW DATABASES");
    for (name, flags, steps) in [
        ("micro", "--tables 2 --prepared", 2 + 39),
        ("insert", "--tables 2 --clients 1,2 --added-rows 1500", 3 + 12),
        ("graph", "--repeat 2 --prepared", 4),
    ] {
        let port = server.address.port();
        let arguments =
            format!("--port {port} --rows 1000 --seconds 0.03 --workload {name} --out {name} {flags}");
        bench(folder.path(), &arguments).unwrap();
        let results = Results::load(&folder.path().join(name)).unwrap();
        assert_eq!(
            (&*results.label, results.steps.len(), &*results.notes["varve_durability"]),
            ("Varve", steps, "fsync")
        );
        assert!(results.notes.contains_key("Server's process"));
        let load = &results.steps[0];
        assert_eq!(load.operations, 1000 * results.shape.tables);
        assert!(load.cost.is_some_and(|cost| cost.log_bytes > Some(0) && cost.resident_bytes > Some(0)));
        assert!(bench(folder.path(), &arguments).unwrap_err().contains("File exists"));
    }
    let absent = format!("--port {} --pid 0", server.address.port());
    assert!(bench(folder.path(), &absent).unwrap_err().contains("no process 0"));
    assert_eq!((client.run("SHOW DATABASES"), &*client.run("SELECT * FROM sbtest1")), (databases, "7"));
}

#[test]
fn a_cancelled_run_drops_its_database_and_its_file() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let arguments = format!("--port {} --rows 1000 --seconds 9999 --out result", server.address.port());
    let mut run = command(folder.path(), &arguments).stderr(Stdio::null()).spawn().unwrap();
    let (mut client, own) = (server.root(), "SHOW DATABASES LIKE 'varve_bench%'");
    wait_until("it has begun", || !client.run(own).is_empty());
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert!(!run.wait().unwrap().success());
    assert_eq!((&*client.run(own), folder.path().read_dir().unwrap().count()), ("", 0));
}

#[test]
fn a_scratch_server_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let table = bench(folder.path(), "--rows 1000 --seconds 0.1 --steps scan -- --memory 64M").unwrap();
    assert!(table.contains("\nscan ") && table.contains("CPU") && !table.contains("point-query"), "{table}");
    assert!(bench(folder.path(), "--steps nap").unwrap_err().contains("no timed step nap"));
    assert!(bench(folder.path(), "--label=").unwrap_err().contains("from 1 to 200 bytes"));
    assert!(bench(folder.path(), "--pid 1").unwrap_err().contains("--pid needs"));
    assert!(bench(folder.path(), "-- --memory 1K").unwrap_err().contains("at least 32M"));
    assert!(bench(folder.path(), "-- --log-level warn").unwrap_err().contains("--log-level"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_scratch_server_ends_with_a_killed_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut run =
        command(folder.path(), "--rows 1000 --seconds 9999").stderr(Stdio::piped()).spawn().unwrap();
    // It says nothing until the server is ready.
    run.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", run.id()));
    run.kill().unwrap();
    run.wait().unwrap();
    let server: u32 = children.unwrap().trim().parse().unwrap();
    wait_until("the server has ended", || {
        std::fs::read(format!("/proc/{server}/cmdline")).unwrap_or_default().is_empty()
    });
}

#[test]
fn a_report_compares_median_runs_and_shows_labels_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, label: &str, rows, runs: &[[u64; 3]]| {
        let step = |seconds: &[u64; 3]| Step {
            name: "scan".into(),
            clients: 1,
            seconds: 3.0,
            operations: seconds.iter().sum(),
            each_second: seconds.into(),
            ..Step::default()
        };
        let shape =
            Shape { workload: Workload::Micro, rows, added_rows: None, tables: 1, is_prepared: false };
        let notes = [("<b>".into(), "<b>".into())].into();
        let results = Results { label: label.into(), shape, notes, steps: runs.iter().map(step).collect() };
        std::fs::write(folder.path().join(name), results.to_json()).unwrap();
    };
    save("old", "old", 9, &[[900; 3], [1100; 3]]);
    save("again", "old", 9, &[[1000; 3]]);
    save("new", "<script>\x1b", 9, &[[1100, 200, 1100]]);
    save("larger", "new", 10, &[[1; 3]]);
    save("wordy", &"x".repeat(70_000), 9, &[[1; 3]]);

    let table = bench(folder.path(), "report new old again --base old --html page --fail-below 0.8").unwrap();
    let lines: Vec<_> =
        table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[3..5], ["scan <script> 1 800 0.80 0 1", "scan old 1 1,000 ±10% 1.00 0 0"]);
    let page = std::fs::read_to_string(folder.path().join("page")).unwrap();
    assert!(!page.contains("<script") && !page.contains("<th><b>") && !page.contains("http:"));
    assert_eq!((page.matches("<polyline").count(), page.matches("stalled: 200 in second 2").count()), (2, 1));
    assert!(bench(folder.path(), "report old --html /dev/stdout").unwrap().starts_with("<!DOCTYPE"));
    save("capitals", "OLD", 9, &[[1; 3]]);
    assert!(bench(folder.path(), "report old capitals --base OLD").unwrap().contains("throughput of OLD,"));
    for (arguments, complaint) in [
        ("old new --fail-below 0.9", "has 0.89 of the base in scan"),
        ("old again --fail-below 0.9", "different labels"),
        ("old larger", "cannot be compared"),
        ("old --base new", "one of: old"),
        ("new --base old", "one of: <script> "),
        ("new larger", "<script>  ("),
        ("wordy", "more than 200 bytes"),
        ("page", "no result of"),
        ("old --html new", "holds results"),
    ] {
        let said = bench(folder.path(), &format!("report {arguments}")).unwrap_err();
        assert!(said.contains(complaint), "{said}");
    }
}
