//! Shows how far a command has come, and lets Ctrl-C cancel it.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use varve_types::meter::{Meter, Stage, Unit};

use crate::{logging, process};

const TICK: Duration = Duration::from_millis(100);
/// Between lines, when they go to a file or a pipe.
const LINE_PERIOD: Duration = Duration::from_secs(10);

/// The first SIGINT or SIGTERM cancels the meter, and a second ends the process.
pub fn watch<T>(work: impl FnOnce(&Meter) -> T) -> io::Result<T> {
    let is_stopping = Arc::new(AtomicBool::new(false));
    let handlers = process::catch_signals(&is_stopping)?;
    let (meter, is_stopping) = (&Meter::default(), &is_stopping);
    let (working, ended) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut display = Display::new();
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if is_stopping.load(Ordering::Relaxed) {
                    meter.cancel();
                }
                display.show(meter);
            }
        });
        let _working = working;
        work(meter)
    });
    handlers.into_iter().for_each(|handler| _ = signal_hook::low_level::unregister(handler));
    Ok(result)
}

struct Display {
    bar: Option<ProgressBar>,
    stage: Stage,
    stage_began: Instant,
    last_line: Instant,
}

impl Display {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
        let bar = (io::stderr().is_terminal() && !logging::has_started())
            .then(|| ProgressBar::no_length().with_style(style));
        Self { bar, stage: Stage::default(), stage_began: Instant::now(), last_line: Instant::now() }
    }

    fn show(&mut self, meter: &Meter) {
        let (stage, done, total) = meter.read();
        if stage.name.is_empty() {
            return;
        }
        if stage != self.stage {
            (self.stage, self.stage_began) = (stage, Instant::now());
        }
        let line = describe(stage, done, total, self.stage_began.elapsed());
        if let Some(bar) = &self.bar {
            bar.set_length(total.max(done).max(1));
            bar.set_position(if total == 0 { 0 } else { done });
            bar.set_message(line);
        } else if self.last_line.elapsed() >= LINE_PERIOD {
            self.last_line = Instant::now();
            if logging::has_started() {
                return tracing::info!("{line}");
            }
            // The work matters more than a report that nobody takes.
            let _shown = writeln!(io::stderr(), "{line}");
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn describe(Stage { name, unit }: Stage, done: u64, total: u64, elapsed: Duration) -> String {
    let amount = match unit {
        Unit::Bytes => HumanBytes(done).to_string(),
        Unit::Items(items) => format!("{} {items}", HumanCount(done)),
    };
    if done == 0 || done > total {
        return format!("{name}: {amount}");
    }
    let left = elapsed.as_secs_f64() * (total - done) as f64 / done as f64;
    let left = HumanDuration(Duration::from_secs(left.min(u32::MAX.into()) as u64));
    format!("{name}: {amount}, {:.0}%, about {left} left", done as f64 * 100.0 / total as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_follows_from_the_rate_so_far() {
        let (stage, minute) = (Stage { name: "dumping", unit: Unit::Items("rows") }, Duration::from_secs(60));
        assert_eq!(describe(stage, 1000, 4000, minute), "dumping: 1,000 rows, 25%, about 3 minutes left");
        assert_eq!(describe(stage, 5000, 4000, minute), "dumping: 5,000 rows");
    }
}
