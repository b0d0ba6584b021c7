//! `varve dump` and `varve load`.

mod snapshots;
