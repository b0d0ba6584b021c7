//! Binary copies of a running server: backup, restore and clone.
