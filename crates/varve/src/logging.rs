//! A serving process's log, on standard error: one line for each event, whatever its message holds.

use std::backtrace::{Backtrace, BacktraceStatus};

use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::fmt::format::debug_fn;

#[derive(Args)]
#[command(next_help_heading = "Monitoring")]
pub struct LogFlags {
    /// The form of the log, which goes to standard error
    #[arg(long, value_enum, default_value_t = Format::Text)]
    log_format: Format,
    /// The least serious events to log
    #[arg(long, value_enum, default_value_t = Detail::Info)]
    log_level: Detail,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A time, a level and a message
    Text,
    /// An object with timestamp, level and message
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Detail {
    /// Only what needs attention
    Warn,
    /// Also starts, stops and changes of role
    Info,
    /// Also refused logins and lost clients
    Debug,
}

impl LogFlags {
    pub fn start(&self) {
        let level = match self.log_level {
            Detail::Warn => Level::WARN,
            Detail::Info => Level::INFO,
            Detail::Debug => Level::DEBUG,
        };
        // A log that cannot be written, on a full disk perhaps, must not stop the server.
        let log = tracing_subscriber::fmt().with_writer(std::io::stderr).log_internal_errors(false);
        let log = log.with_target(false).with_max_level(level);
        match self.log_format {
            Format::Json => log.json().flatten_event(true).init(),
            Format::Text => {
                let fields = debug_fn(|out, field, value| {
                    if field.name() != "message" {
                        write!(out, "{field}=")?;
                    }
                    format!("{value:?}").chars().try_for_each(|character| match character.is_control() {
                        true => write!(out, "{}", character.escape_debug()),
                        false => out.write_char(character),
                    })
                });
                log.fmt_fields(fields.delimited(" ")).init();
            }
        }
        std::panic::set_hook(Box::new(|panic| {
            let (thread, trace) = (std::thread::current(), Backtrace::capture());
            let trace = if trace.status() == BacktraceStatus::Captured {
                format!("\n{trace}")
            } else {
                String::new()
            };
            tracing::error!(
                "the thread '{}' panicked at {}: {}; this is a bug in Varve, so please report it with this line{trace}",
                thread.name().unwrap_or_default(),
                panic.location().map(ToString::to_string).unwrap_or_default(),
                panic.payload_as_str().unwrap_or_default()
            );
        }));
    }
}

/// If so, nothing else may write to standard error.
pub fn has_started() -> bool {
    tracing::dispatcher::has_been_set()
}
