//! What each command's `--help` ends with.

pub const VARVE: &str = r#"Examples:
  varve serve                        # a server on 127.0.0.1:3306, with its data in ./varve-data
  varve sql -e "SELECT VERSION()"    # a query, from another terminal
  varve backup --to /backups/db1"#;

pub const SERVE: &str = "Examples:
  varve serve
  varve serve --data /srv/varve --memory 48G --bind 0.0.0.0 --http-port 8306
  varve serve --config /etc/varve/varve.toml
  varve serve --data /srv/replica --server-id 2 --clone-from db1:3306 --user repl --password";

pub const SQL: &str = r#"Examples:
  varve sql shop
  varve sql -e "SHOW DATABASES"
  varve sql --host db1 --user ann --password shop < script.sql"#;

pub const LOG_SERVER: &str = "Examples:
  varve log-server --host db1 --user repl --password --data /srv/binlog --server-id 3";

pub const CLUSTER: &str = "Examples:
  varve cluster status --cluster shop --etcd http://etcd1:2379
  varve cluster switchover --cluster shop --etcd http://etcd1:2379 --to db2:3306";

pub const DUMP: &str = "Examples:
  varve dump --out /srv/dump
  varve dump --host old --password --accounts --out /srv/dump shop blog";

pub const LOAD: &str = "Examples:
  varve load /srv/dump
  varve load --database shop shop.sql.gz";

pub const IMPORT: &str = "Examples:
  varve import shop.people people.csv
  varve import shop.people people.csv --encoding windows-1252 --skip-lines 2";

pub const EXPORT: &str = "Examples:
  varve export shop.people --out people.csv";

pub const BACKUP: &str = "Examples:
  varve backup --to /backups/db1 --keep 14
  varve backup --host db1 --user backup --password --to s3://backups/db1";

pub const RESTORE: &str = "Examples:
  varve restore --from /backups/db1 --data restored
  varve restore --from s3://backups/db1 --verify";

pub const BENCH: &str = "Examples:
  varve bench                                              # a scratch Varve
  varve bench --port 3306 --seconds 30 --out mysql.json    # a running server
  varve bench report varve.json mysql.json --html report.html";

pub const PLAN: &str = "Examples:
  varve plan --data-size 10T --memory 64G";

pub const CHECK: &str = "Examples:
  varve check --data ./varve-data";

pub const COMPLETIONS: &str = "Examples:
  varve completions bash > ~/.local/share/bash-completion/completions/varve
  varve completions fish > ~/.config/fish/completions/varve.fish";
