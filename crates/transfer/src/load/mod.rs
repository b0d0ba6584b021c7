//! Runs the SQL files of a dump.
