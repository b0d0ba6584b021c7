//! Flags, the configuration file and completions.

use std::process::Command;

use crate::harness::{Queries, Server};

/// Its exit status, and all that it printed.
fn varve(words: &str, configuration: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("varve.toml"), configuration).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_varve"))
        .args(words.split(' '))
        .current_dir(&folder)
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_file_gives_flags_and_the_command_line_overrides_it() {
    let lines = "\u{FEFF}# As Windows saves it\r\nserver_id = 7\r\ndurability = 'write'\r\nport = 1\r\nmemory = \"64M\"\r\n\
        require-secure-transport = false\r\n";
    let settings = "SELECT @@server_id, @@varve_durability";
    assert_eq!(Server::configured(lines, "--memory 32M").root().run(settings), "7,write");
    assert_eq!(Server::configured(lines, "--server-id 8 --durability fsync").root().run(settings), "8,fsync");
}

#[test]
fn variables_are_set_at_the_start() {
    let lines = "[set]\nmax-allowed-packet = '128M'\nlong_query_time = 0.5\nlocal_infile = true\n\
        time_zone = '-03:00'\nsql_mode = ''\nwait_timeout = 60\nread_only = 'ON'";
    let variables = "SELECT @@max_allowed_packet, @@long_query_time, @@local_infile, @@time_zone, @@sql_mode, @@wait_timeout, @@read_only";
    let server = Server::configured(lines, "--set wait_timeout=90");
    assert_eq!(server.root().run(variables), "134217728,0.500000,1,-03:00,,90,1");
    let (status, printed) = varve("serve --port 0 --set time_zone=',x", "");
    assert!(
        status == 2 && printed.contains("cannot set time_zone: Unknown or incorrect time zone: '',x'"),
        "{printed}"
    );
}

#[test]
fn a_mistake_in_the_file_is_named() {
    for (lines, advice) in [
        ("memroy = '1G'", "unknown key 'memroy'; did you mean 'memory'?"),
        ("datadir = 'd'", "Varve calls it 'data'"),
        ("sync_binlog = 1", "Varve calls it 'durability'"),
        ("[set]\nwait_timeout = 5\nwait-timeout = 6", "wait_timeout is given twice"),
        ("[set]\nmemory = '1G'", "move it above [set]"),
        ("[set]\ninnodb_buffer_pool_size = 1", "Varve calls it 'memory', above [set]"),
        ("max_connections = 5", "goes under [set]"),
        ("[set]\nmax_conections = 5", "did you mean 'max_connections'?"),
        ("Http_Port = 0", "did you mean 'http-port'?"),
        ("xyzzy = 1", "`varve serve --help`"),
        ("config = 'varve.toml'", "unknown key 'config'"),
        ("\nmemory = 8G", "line 2: "),
        ("[mysqld]\nport = 0", "a section [mysqld]"),
        ("server_id = 1\nserver-id = 2", "server-id is given twice"),
        ("memory = '1M'", "memory: '1M' will not do: the server needs at least 32M"),
        ("durability = 'never'", "choose from fsync, write"),
        ("port = [1]", "port: write a string or a whole number"),
        ("require-secure-transport = 'no'", "write true or false"),
        ("etcd = ['http://127.0.0.1:1', 'nowhere']", "etcd: 'nowhere' will not do"),
    ] {
        let (status, printed) = varve("serve --port 0 --config varve.toml", lines);
        assert!(
            status == 2 && printed.starts_with("varve: varve.toml: ") && printed.contains(advice),
            "{printed}"
        );
    }
    assert!(!varve("log-server --config varve.toml", "innodb_buffer_pool_size = 1").1.contains("'memory'"));
    assert!(
        varve("log-server --config missing.toml", "").1.starts_with("varve: missing.toml: cannot be read")
    );
}

#[test]
fn a_mistyped_flag_or_command_names_the_nearest() {
    for (words, nearest) in
        [("serve --memroy 1G", "'--memory'"), ("sevre", "'serve'"), ("sql --format tabel", "'table'")]
    {
        let (status, printed) = varve(words, "");
        assert!(status == 2 && printed.contains("similar") && printed.contains(nearest), "{printed}");
    }
}

#[test]
fn a_failure_to_start_is_logged_in_the_form_asked_for() {
    let (status, printed) = varve("serve --port 0 --data . --log-format json --log-level warn", "");
    let event: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((status, &event["level"]), (1, &"ERROR".into()));
}

#[test]
fn a_client_takes_dash_h_for_a_host() {
    assert_eq!(varve("backup -h 127.0.0.1 -P 0 --to backups", "").0, 1);
    let (status, help) = varve("backup --help", "");
    assert!(status == 0 && help.contains("-h, --host"), "{help}");
}

#[test]
fn bash_completes_flags() {
    let (_, script) = varve("completions bash", "");
    let ask = "COMP_WORDS=(varve serve --dur); COMP_CWORD=2; _varve varve --dur serve; echo ${COMPREPLY[@]}";
    let output = Command::new("bash").args(["-c", &format!("{script}\n{ask}")]).output().unwrap();
    assert_eq!(output.stdout, b"--durability\n");
}

#[test]
fn the_manual_has_every_flag_and_the_sample_file_no_other() {
    let (manual, sample) =
        (include_str!("../../../../docs/configuration.md"), include_str!("../../../../packaging/varve.toml"));
    let (_, help) = varve("serve -h", "");
    let flags: Vec<_> =
        help.lines().filter_map(|line| line.trim().strip_prefix("--")?.split(' ').next()).collect();
    assert!(flags.len() > 20);
    flags.iter().for_each(|flag| assert!(manual.contains(&format!("`--{flag}")), "{flag}"));
    let keys = sample
        .lines()
        .take_while(|&line| line != "[set]")
        .filter_map(|line| Some(line.trim_start_matches('#').split_once(" = ")?.0));
    keys.for_each(|key| assert!(flags.contains(&key), "{key}"));
}
