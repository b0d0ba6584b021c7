//! An instance on a file system in memory, and sessions that give their results as text.

use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempDir;
use varve_lsm::Tuning;
use varve_lsm::fs::MemFs;
use varve_sql::{Config, Durability, Instance, Login, Outcome, Param, Peer, RowSink, Session, StoreOptions};
use varve_types::login::Proof;
use varve_types::{ColumnMeta, Datum, Result};

pub const MEMORY_BYTES: usize = 32 << 20;

/// A few dozen rows are enough to flush and compact.
pub fn open_on(fs: &MemFs) -> Result<Arc<Instance>> {
    open_with(fs, None, |_| {})
}

/// A few rows are enough for a transaction to spill.
pub fn open_spilling(fs: &MemFs) -> Result<Arc<Instance>> {
    open_with(fs, None, |options| options.transaction_memory_bytes = 2 << 10)
}

/// A few hundred rows make a schema change a job of many pieces, whose sorts take several passes.
pub fn open_for_jobs(fs: &MemFs) -> Arc<Instance> {
    let adjust = |options: &mut StoreOptions| {
        (options.piece_rows, options.transaction_memory_bytes, options.work_memory_bytes) =
            (32, 8 << 10, 512 << 10);
        options.engine.tuning =
            Tuning { max_memtable_bytes: 64 << 10, file_bytes: 16 << 10, ..Tuning::tiny() };
    };
    open_with(fs, None, adjust).unwrap()
}

/// With a real folder as `secure_file_priv`.
pub fn open_with_files() -> (Arc<Instance>, TempDir) {
    let folder = TempDir::new().unwrap();
    (open_with(&MemFs::new(), Some(folder.path().into()), |_| {}).unwrap(), folder)
}

/// With blocks that hold stretches of rows, and this much memory for statements.
pub fn open_for_queries(work_memory_bytes: usize) -> Arc<Instance> {
    let adjust = |options: &mut StoreOptions| {
        options.work_memory_bytes = work_memory_bytes;
        options.engine.tuning = Tuning::default();
    };
    open_with(&MemFs::new(), None, adjust).unwrap()
}

fn open_with(
    fs: &MemFs,
    secure_file_priv: Option<PathBuf>,
    adjust: impl FnOnce(&mut StoreOptions),
) -> Result<Arc<Instance>> {
    let config = Config {
        data: "/data".into(),
        memory_bytes: MEMORY_BYTES,
        durability: Durability::Fsync,
        bind: "127.0.0.1".into(),
        port: 0,
        socket: None,
        server_id: 1,
        require_secure_transport: false,
        secure_file_priv,
        slow_query_log: None,
    };
    let mut options = StoreOptions::new(config.memory_bytes, config.durability);
    options.engine.fs = Arc::new(fs.clone());
    options.engine.tuning = Tuning::tiny();
    options.spill_folder = Some(std::env::temp_dir());
    adjust(&mut options);
    Instance::open(config, options)
}

pub fn open() -> Arc<Instance> {
    open_on(&MemFs::new()).unwrap()
}

#[derive(Default)]
pub struct Answer {
    pub names: Vec<String>,
    /// Each row's values, with spaces between.
    pub rows: Vec<String>,
    pub affected_rows: u64,
    pub last_insert_id: u64,
}

impl RowSink for Answer {
    fn columns(&mut self, columns: &Arc<[ColumnMeta]>) -> Result<()> {
        self.names = columns.iter().map(|column| column.name.clone()).collect();
        Ok(())
    }

    fn rows(&mut self, width: usize, values: &[Datum<'_>]) -> Result<()> {
        let text = |row: &[Datum<'_>]| row.iter().map(Datum::to_text).collect::<Vec<_>>().join(" ");
        self.rows.extend(values.chunks(width).map(text));
        Ok(())
    }
}

impl Answer {
    fn of(run: impl FnOnce(&mut Answer) -> Result<Outcome>) -> Result<Self> {
        let mut answer = Answer::default();
        let Outcome { commit, affected_rows, last_insert_id, .. } = run(&mut answer)?;
        commit.map_or(Ok(()), |commit| commit.wait())?;
        Ok(Self { affected_rows, last_insert_id, ..answer })
    }
}

pub struct Client(pub Session);

impl Client {
    pub fn log_in(instance: &Arc<Instance>, user: &str) -> Result<Self> {
        Self::log_in_from(instance, user, "127.0.0.1")
    }

    pub fn log_in_from(instance: &Arc<Instance>, user: &str, host: &str) -> Result<Self> {
        let peer = Peer { host: host.into(), port: 1, is_local: host == "127.0.0.1" };
        let mut session = instance.connect(peer, Box::new(|| {}))?;
        let login = Login {
            user,
            proof: &Proof::NONE,
            tls: None,
            database: None,
            collation_id: 255,
            found_rows: false,
            ignores_space: false,
            is_interactive: false,
        };
        session.login(login).map(|()| Self(session))
    }

    /// In the database `test`, which it creates if need be.
    pub fn try_new(instance: &Arc<Instance>) -> Result<Self> {
        let mut client = Self::log_in(instance, "root")?;
        client.try_run("CREATE DATABASE IF NOT EXISTS test")?;
        client.0.use_database("test")?;
        Ok(client)
    }

    pub fn new(instance: &Arc<Instance>) -> Self {
        Self::try_new(instance).unwrap()
    }

    pub fn try_run(&mut self, sql: &str) -> Result<Answer> {
        let answer = Answer::of(|sink| self.0.query(sql.as_bytes(), false, sink));
        self.0.commit_finished();
        answer
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Answer {
        match self.try_run(sql) {
            Ok(answer) => answer,
            Err(error) => panic!("{sql}: {error}"),
        }
    }

    #[track_caller]
    pub fn rows(&mut self, sql: &str) -> Vec<String> {
        self.run(sql).rows
    }

    #[track_caller]
    pub fn number(&mut self, sql: &str) -> i64 {
        self.rows(sql)[0].parse().unwrap()
    }

    #[track_caller]
    pub fn status(&mut self, name: &str) -> u64 {
        self.rows(&format!("SHOW STATUS LIKE '{name}'"))[0][name.len()..].trim().parse().unwrap()
    }

    #[track_caller]
    pub fn error(&mut self, sql: &str) -> u16 {
        self.try_run(sql).map(|answer| answer.rows).expect_err(sql).code()
    }

    pub fn execute(&mut self, id: u32, values: &[Datum<'_>]) -> Result<Answer> {
        let params: Vec<_> = values.iter().map(|&value| Param::new(value, false)).collect();
        Answer::of(|sink| self.0.execute(id, &params, sink))
    }

    #[track_caller]
    pub fn check(&mut self, table: &str) {
        assert_eq!(self.rows(&format!("CHECK TABLE {table}")), [format!("test.{table} check status OK")]);
    }
}
