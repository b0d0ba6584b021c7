//! Resource groups, and the record of who has used what. The store's scheduler enforces what a group allows.

mod change;
mod groups;
mod histogram;
mod membership;
mod usage;

pub(crate) use change::change;
pub(crate) use groups::{FILE_NAME as GROUPS_FILE, Groups};
pub(crate) use membership::Membership;
pub(crate) use usage::{Label, Ledger, Sample, Shape, Summary};
pub use {histogram::Histogram, usage::Amounts};
