//! `varve dump` and `varve load`.
