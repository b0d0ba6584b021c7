//! Compaction. A strategy's picker, or the upkeep that all strategies share, makes a plan from a tree's
//! shape. The board cuts plans into steps and hands those to threads, and one executor carries them out.

mod board;
mod eviction;
mod execute;
mod merge;
mod output;
pub(crate) mod pickers;
pub(crate) mod plan;
mod retention;
pub(crate) mod step;
mod upkeep;

pub(crate) use board::Board;
pub(crate) use eviction::Eviction;
pub(crate) use merge::Merger;
pub(crate) use output::Output;
pub(crate) use retention::Retention;
pub(crate) use upkeep::UNTIDY_BACKLOG;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    Needed,
    /// Nothing is being written, so the tree may be tidied beyond what its strategy needs.
    Idle,
}
