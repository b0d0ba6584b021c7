//! `varve cluster`.

use std::error::Error;
use std::io::Write;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, Subcommand};
use varve_cluster::{MemberStatus, Operator, SetStatus};

use crate::membership::SetName;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show each member's role, lag and health; fail if the set has no primary
    Status(Common),
    /// Move the primary, with no commit left in doubt
    Switchover {
        /// The new primary [default: the replica that has applied the most]
        #[arg(long, value_name = "HOST:PORT")]
        to: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Replace a primary that is dead
    Failover {
        /// The new primary [default: the one that can take writes the soonest]
        #[arg(long, value_name = "HOST:PORT")]
        to: Option<String>,
        /// Go on without the acknowledged commits that only absent members may hold
        #[arg(long)]
        accept_loss: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Stop counting on a member that is gone for good
    Remove {
        #[arg(value_name = "HOST:PORT")]
        member: String,
        #[command(flatten)]
        common: Common,
    },
    /// Change the set's settings
    Set {
        /// Whether the members replace a dead primary by themselves
        #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true,
            required_unless_present = "acknowledgements")]
        automatic_failover: Option<bool>,
        /// How many other members must have a commit; 0 is the default, which makes a majority with the primary
        #[arg(long, value_name = "K")]
        acknowledgements: Option<usize>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
#[command(mut_arg("cluster", |cluster| cluster.required(true)))]
struct Common {
    /// How long to wait for the members
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u32,
    #[command(flatten)]
    set: SetName,
}

impl Common {
    fn operator(&self) -> Result<Operator, Box<dyn Error>> {
        let registry = self.set.registry()?.ok_or("give --cluster and --etcd")?;
        Ok(Operator { registry, patience: Duration::from_secs(self.timeout.into()) })
    }
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    carry_out(arguments.command).map_err(|error| match error.downcast_ref::<varve_cluster::Error>() {
        Some(varve_cluster::Error::Unreachable(_)) => {
            format!("{error}; check --etcd, and that etcd is running").into()
        }
        _ => error,
    })
}

fn carry_out(command: Command) -> Result<(), Box<dyn Error>> {
    let outcome = match command {
        Command::Status(common) => {
            let status = common.operator()?.registry.status()?;
            write!(std::io::stdout(), "{}", describe(&status))?;
            let has_primary = status.members.iter().any(|member| member.role == "primary");
            return if has_primary { Ok(()) } else { Err("the set takes no writes".into()) };
        }
        Command::Switchover { to, common } => {
            format!("{} is the primary", common.operator()?.switchover(to.as_deref())?)
        }
        Command::Failover { to, accept_loss, common } => {
            format!("{} is the primary", common.operator()?.failover(to.as_deref(), accept_loss)?)
        }
        Command::Remove { member, common } => {
            common.operator()?.remove(&member).map(|()| format!("{member} is no longer a voter"))?
        }
        Command::Set { automatic_failover, acknowledgements, common } => {
            return Ok(common.operator()?.configure(automatic_failover, acknowledgements)?);
        }
    };
    Ok(writeln!(std::io::stdout(), "{outcome}")?)
}

fn describe(status @ SetStatus { members, .. }: &SetStatus) -> String {
    // Members are asked at slightly different times, so any of them may seem the furthest.
    let newest = members.iter().filter_map(|member| member.applied).max().unwrap_or(0);
    let behind =
        |count: Option<u64>| count.map_or("-".into(), |count| newest.saturating_sub(count).to_string());
    let row = |member: &MemberStatus| {
        let votes = if member.is_voter {
            "yes"
        } else if member.is_remote {
            "remote"
        } else {
            "not yet"
        };
        [
            member.address.clone(),
            member.role.clone(),
            votes.into(),
            behind(member.received),
            behind(member.applied),
            member.lag_seconds.map_or("-".into(), |seconds| format!("{seconds}s")),
            if member.is_well { "ok" } else { "failing" }.into(),
            member.note.clone(),
        ]
        .map(|cell| cell.replace(char::is_control, " "))
    };
    let heading =
        ["MEMBER", "ROLE", "VOTES", "TO RECEIVE", "TO APPLY", "LAG", "HEALTH", "NOTE"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(members.iter().map(row)).collect();
    let mut text = status.summary() + "\n\n";
    for row in &rows {
        let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
        let cells: Vec<_> =
            row.iter().enumerate().map(|(at, cell)| format!("{cell:0$}", width(at))).collect();
        text += cells.join("  ").trim_end();
        text.push('\n');
    }
    text
}
