//! `varve backup`, `varve restore` and cloning.
