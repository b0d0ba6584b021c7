//! How a set stands: what etcd has, and what each member says of itself.

use std::collections::BTreeSet;
use std::time::Duration;

use varve_wire::Endpoint;

use crate::error::{Result, refuse};
use crate::record::{MemberId, Presence, Record, View};
use crate::registry::{Registry, endpoint};

const ANSWER_TIME: Duration = Duration::from_secs(2);

pub struct SetStatus {
    pub epoch: u64,
    pub voters: usize,
    pub acknowledgements: usize,
    pub is_automatic: bool,
    pub members: Vec<MemberStatus>,
}

impl SetStatus {
    pub fn summary(&self) -> String {
        let Self { epoch, voters, acknowledgements, is_automatic, .. } = self;
        format!(
            "Epoch {epoch}. A commit needs {acknowledgements} of {} acknowledging members. Automatic failover is {}.",
            voters.saturating_sub(1),
            if *is_automatic { "on" } else { "off" }
        )
    }
}

#[derive(Default)]
pub struct MemberStatus {
    pub address: String,
    /// `down` without a lease, and `unreachable` if it has one and does not answer us.
    pub role: String,
    pub is_voter: bool,
    pub is_remote: bool,
    pub is_well: bool,
    /// How many transactions it has, counted from the set's first.
    pub received: Option<u64>,
    pub applied: Option<u64>,
    pub lag_seconds: Option<u64>,
    pub note: String,
}

fn ask(presence: &Presence, secret: &str) -> Result<MemberStatus> {
    let mut client =
        Endpoint { timeout: Some(ANSWER_TIME), ..endpoint(&presence.profile, secret) }.connect()?;
    let rows = client.query("SHOW GLOBAL STATUS LIKE 'Varve\\_cluster\\_%'")?.rows;
    let value = |name: &str| {
        let row =
            rows.iter().find(|row| row.first().is_some_and(|it| it.as_datum().to_text().ends_with(name)));
        row.and_then(|row| row.get(1)).map(|it| it.as_datum().to_text()).unwrap_or_default()
    };
    let replica = client.query("SHOW REPLICA STATUS")?;
    let lag = replica.columns.iter().position(|column| column.name == "Seconds_Behind_Source");
    Ok(MemberStatus {
        role: value("_role"),
        is_well: value("_well") == "ON",
        received: value("_received").parse().ok(),
        applied: value("_applied").parse().ok(),
        lag_seconds: lag.and_then(|at| replica.rows.first()?.get(at)?.as_datum().to_text().parse().ok()),
        note: value("_note"),
        ..MemberStatus::default()
    })
}

pub(crate) fn status_of(view: &View, record: &Record, id: &MemberId) -> MemberStatus {
    let presence = view.present.get(id);
    let status = match presence.map(|presence| ask(presence, &record.secret)) {
        Some(Ok(status)) => status,
        Some(Err(error)) => {
            MemberStatus { role: "unreachable".into(), note: error.to_string(), ..MemberStatus::default() }
        }
        None => MemberStatus { role: "down".into(), ..MemberStatus::default() },
    };
    let is_remote = presence.is_some_and(|it| it.profile.is_remote);
    MemberStatus {
        address: view.name_of(id),
        is_voter: record.roster.voters.contains_key(id),
        is_remote,
        ..status
    }
}

impl Registry {
    pub(crate) fn read(&self) -> Result<(View, Record)> {
        let (view, name) = (self.view(None)?, &self.name);
        match view.record.clone() {
            Some(record) => Ok((view, record)),
            None if view.present.is_empty() => refuse(format!("etcd has no replica set named {name}")),
            None => refuse(format!(
                "etcd has lost the record of {name}, and {} of its members are running. Start all the others, and then \
                 run `varve cluster failover --accept-loss`. What only an absent member holds will be lost",
                view.present.len()
            )),
        }
    }

    pub fn status(&self) -> Result<SetStatus> {
        let (view, record) = &self.read()?;
        let ids: BTreeSet<_> = record.roster.voters.keys().chain(view.present.keys()).collect();
        let mut members: Vec<_> = std::thread::scope(|scope| {
            let askers: Vec<_> = ids.iter().map(|id| scope.spawn(|| status_of(view, record, id))).collect();
            askers.into_iter().map(|asker| asker.join().expect("asking does not panic")).collect()
        });
        members.sort_by(|a, b| a.address.cmp(&b.address));
        let Record { epoch, roster, policy, .. } = record;
        let (voters, acknowledgements) = (roster.voters.len(), roster.needed);
        Ok(SetStatus { epoch: *epoch, voters, acknowledgements, is_automatic: !policy.is_manual, members })
    }
}
