//! Tables on the key-value engine: the catalog, indexes, transactions and locks.
//!
//! [`Store`] opens a data folder and changes its schema. A [`Transaction`] reads and writes rows
//! with InnoDB's rules: plain reads see a snapshot, while writes and locking reads see the newest
//! committed row. Nothing here knows of statements.

mod accounts;
mod alter;
mod auto_increment;
mod barrier;
mod bell;
mod catalog;
mod check;
mod chore;
mod clock;
mod column_reader;
mod ddl;
mod ddl_locks;
mod derivation;
mod duplicates;
mod errors;
mod expiry;
mod histogram;
mod histogram_build;
mod identity;
mod image;
mod index;
mod job;
mod journal;
mod key_set;
mod keys;
mod keyspaces;
mod layouts;
mod live;
mod locking_read;
mod locks;
mod memory;
mod overlay;
mod oversize;
#[cfg(test)]
mod panic_tests;
mod pending;
mod program;
mod progress;
mod read_lock;
mod reads;
mod scan;
mod scheduler;
mod schema;
mod session_locks;
mod settings;
mod shared_snapshot;
mod signal;
mod small_file;
mod spill;
mod spilled_writes;
mod split;
mod statistics;
mod store;
mod sync;
mod table;
mod transaction;
mod uncommitted;
mod view;
mod write;

pub use accounts::{Account, Accounts, Password, Plugin};
pub use alter::Draft;
pub use auto_increment::{AutoIncrement, Stride};
pub use barrier::Pass;
pub use catalog::{Catalog, ConstraintKind, Database};
pub use chore::Chore;
pub use column_reader::{ColumnReader, UnitsReader};
pub use ddl::Ddl;
pub use ddl_locks::Admission;
pub use derivation::{Derivation, Derive};
pub use errors::{
    DATABASE_EXISTS, DEADLOCK, DEFINITION_CHANGED, DISK_FULL, DUPLICATE_ENTRY, LOCK_WAIT_TIMEOUT,
    NO_DATABASE_TO_DROP, NO_SUCH_JOB, QUERY_INTERRUPTED, SHUTTING_DOWN, SPOILT_JOB, TABLE_EXISTS,
    UNUSABLE_FOLDER, database_exists, file as file_error, query_interrupted, read_only, table_exists,
    unknown_database, unknown_table, wrong_object,
};
pub use expiry::Ttl;
pub use histogram::{Bucket, Histogram};
pub use identity::{may_have_lost_power, random_uuid};
pub use image::{Image, ImageFile};
pub use index::{Index, IndexPart};
pub use job::{Job, JobReport, JobRole, JobSpec, JobStatement, Rewrite, RowMaker};
pub use journal::{Journal, LogHold, Note};
pub use key_set::KeySet;
pub use keys::{KeyRange, successor_in};
pub use keyspaces::{Compaction, Compression, Storage};
pub use locking_read::{LockingRead, OnConflict, RowVisitor};
pub use locks::LockMode;
pub use memory::{MemoryPool, Reservation};
pub use program::{
    ParameterMode, ProgramDef, Routine, RoutineDef, RoutineKind, TriggerDef, TriggerEvent, TriggerTiming,
};
pub use progress::Progress;
pub use read_lock::ReadLock;
pub use reads::{LockingScan, Reads, SharedReads};
pub use scan::{Entry, Scan, ScanSpec};
pub use scheduler::{Group, GroupDef, Place, Priority, Scheduler, allow_waiting, step_aside, usable_cpus};
pub use schema::{
    CheckDef, ColumnDef, DatabaseDef, ForeignKeyDef, Formula, IndexDef, IndexKind, KeyColumn, QualifiedName,
    ReferenceAction, TableDef, is_hidden_database, same_name,
};
pub use session_locks::{NamedLocks, TableLocks};
pub use settings::{LogSettings, ReadOnly};
pub use shared_snapshot::{KeptSnapshots, SharedSnapshot};
pub use signal::{Interruption, Signal, WaitObserver};
pub use small_file::SmallFile;
pub use spill::{SpillFile, SpillSpace};
pub use store::{Store, StoreOptions};
pub use table::{StoredRow, Table};
pub use transaction::{Isolation, LockTimeouts, PendingCommit, PreparedCommit, Savepoint, Transaction};
pub use varve_lsm::{Direction, Durability, Estimate};
pub use view::{CheckOption, View, ViewAlgorithm, ViewDef, ViewSecurity};

/// The engine's own types, for those who set it up or report on it.
pub mod engine {
    pub use varve_lsm::fs::{File, FileSystem, ReadMode};
    pub use varve_lsm::{Amplification, KeyspaceStats, ReadCost, Size, Stats, Traffic};
}
