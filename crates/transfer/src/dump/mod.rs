//! Writes databases as SQL files.
