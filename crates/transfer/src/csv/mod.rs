//! One table as CSV.
