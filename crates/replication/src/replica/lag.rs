//! How far a replica is behind its source.

use varve_sql::SourceFacts;
use varve_types::temporal::SECOND;

use super::schedule::Backlog;

/// A source that has more to send is not silent for so long.
const QUIET_MICROS: i64 = SECOND;

/// Nothing if it cannot be known.
pub(super) fn micros(
    backlog: Backlog,
    source: &SourceFacts,
    heartbeat_seconds: f64,
    now: i64,
) -> Option<i64> {
    let (silence, heartbeat) = (now - source.heard_micros, (heartbeat_seconds * SECOND as f64) as i64);
    match backlog {
        Backlog::Since(committed) => {
            Some((now + source.clock_lead_micros).saturating_sub_unsigned(committed))
        }
        Backlog::Unknown => None,
        Backlog::Empty if !source.is_connected => None,
        // A heartbeat is overdue, and the source may have been committing ever since.
        Backlog::Empty if (1..silence).contains(&heartbeat) => {
            Some(source.delay_micros + silence - heartbeat)
        }
        Backlog::Empty if silence > QUIET_MICROS => Some(0),
        Backlog::Empty => Some(source.delay_micros),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_is_good_news_only_until_a_heartbeat_is_due() {
        let source = SourceFacts { is_connected: true, delay_micros: 60 * SECOND, ..SourceFacts::default() };
        for (heartbeat, silence, lag) in
            [(0.0, 0, 60), (0.0, 99, 0), (30.0, 2, 0), (1.0, 1, 60), (1.0, 6, 65)]
        {
            assert_eq!(micros(Backlog::Empty, &source, heartbeat, silence * SECOND), Some(lag * SECOND));
        }
    }
}
