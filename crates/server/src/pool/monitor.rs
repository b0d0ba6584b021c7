//! The thread that keeps time: it replaces workers that are in long turns, and ends long waits.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::worker::Activity;
use super::{Pool, State, Task};

/// A turn that two ticks find running is long.
const TICK: Duration = Duration::from_millis(10);

const SECOND: Duration = Duration::from_secs(1);

impl<T: Task> Pool<T> {
    pub(super) fn start_monitor(self: &Arc<Self>) -> io::Result<()> {
        let pool = Arc::clone(self);
        std::thread::Builder::new().name("monitor".into()).spawn(move || pool.monitor()).map(drop)
    }

    fn monitor(self: Arc<Self>) {
        let mut next_second = Instant::now() + SECOND;
        let mut state = self.state.lock();
        while !state.closed {
            self.replaced.fetch_add(state.replace_long_runners(), Ordering::Relaxed);
            let now = Instant::now();
            if now >= next_second {
                state.count_down();
                next_second = now + SECOND;
            }
            self.dispatch(&mut state);
            // An idle server does not tick: the next turn to begin wakes this thread.
            state.monitor_dozing = !std::mem::take(&mut state.turn_since_tick);
            let deadline = if state.monitor_dozing { next_second } else { now + TICK };
            self.monitor_wanted.wait_until(&mut state, deadline);
        }
    }
}

impl<T> State<T> {
    /// Says how many there were.
    fn replace_long_runners(&mut self) -> usize {
        let before = self.active;
        for activity in &mut self.workers {
            match activity {
                Activity::Running { seen_by_monitor: true } => {
                    *activity = Activity::Replaced;
                    self.active -= 1;
                }
                Activity::Running { seen_by_monitor } => *seen_by_monitor = true,
                _ => {}
            }
        }
        before - self.active
    }

    fn count_down(&mut self) {
        for (&token, entry) in &mut self.tasks {
            match &mut entry.seconds_left {
                Some(0) if entry.task.is_some() && !entry.woken => {
                    (entry.events.timed_out, entry.woken) = (true, true);
                    self.queue.push(token, &entry.group);
                }
                Some(seconds) => *seconds = seconds.saturating_sub(1),
                None => {}
            }
        }
    }
}
