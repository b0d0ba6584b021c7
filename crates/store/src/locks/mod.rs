//! Record locks, gap locks and deadlock detection.
//!
//! Each index has a [`LockSpace`], and each table one more for its metadata lock.
//!
//! - A *record lock* is shared or exclusive and names one key. Waiters are served in order.
//! - A *gap lock* covers a range of keys and conflicts only with inserts into it, never with
//!   another gap lock, so taking one never waits. InnoDB widens a gap to the neighbouring rows;
//!   here it is exactly the range that was read, which stops the same phantoms and blocks less.
//! - Uncommitted rows are private to their transaction, so a scan cannot find them. Their record
//!   locks are marked as *inserts*, and a locking scan looks for those marks instead.
//! - A large transaction holds most of its locks in *bulk*, as ranges or in files. When somebody has to wait for
//!   one of those, its owner is entered in the key's record as an *implied* holder for as long as the wait lasts.
//!
//! A [`Locker`] takes locks for one transaction and waits for them. Every wait that outlasts its [`patience`] is
//! entered in the [`WaitGraph`]. The graph's mutex is taken before a space's, never after.

mod bulk;
mod graph;
mod locker;
mod patience;
mod ranges;
mod space;
mod spill;

pub(crate) use graph::WaitGraph;
pub(crate) use locker::{HeldLocks, Locker};
pub(crate) use space::{Blocked, LockSpace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockMode {
    Shared,
    Exclusive,
}

impl LockMode {
    const STRONGEST_FIRST: [Self; 2] = [Self::Exclusive, Self::Shared];

    fn conflicts_with(self, other: Self) -> bool {
        self == Self::Exclusive || other == Self::Exclusive
    }
}

/// The mode in which a transaction held a key before it asked again, if it did.
pub(crate) type Previous = Option<LockMode>;

type OwnerId = u64;
