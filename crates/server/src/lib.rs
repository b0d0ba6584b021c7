//! Serves connections and schedules their statements.
