//! Catalog, tables, indexes, transactions and locks.
