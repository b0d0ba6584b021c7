//! A social graph, after Facebook's LinkBench: nodes, the links from each, and a count of those. A few nodes have most of the
//! links, and a few get most of the requests.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

use super::{Batches, expect, insert_rows, letters, power_law, scattered};
use crate::client::Arg::{Int, Text};
use crate::client::{Client, write_statement};
use crate::error::{Error, Result};
use crate::runner::Actor;
use crate::session::Session;

pub(super) const STEP: &str = "graph";
const SCHEMA: [&str; 4] = [
    "CREATE TABLE nodes (id BIGINT NOT NULL PRIMARY KEY, version BIGINT NOT NULL, changed BIGINT NOT NULL, data TEXT NOT NULL)",
    "CREATE TABLE links (kind INT NOT NULL, source BIGINT NOT NULL, target BIGINT NOT NULL, visible SMALLINT NOT NULL, \
     changed BIGINT NOT NULL, version INT NOT NULL, data VARCHAR(255) NOT NULL, PRIMARY KEY (kind, source, target))",
    "CREATE INDEX newest_links ON links (source, kind, visible, changed, target, version, data)",
    "CREATE TABLE counts (id BIGINT NOT NULL, kind INT NOT NULL, links INT NOT NULL, PRIMARY KEY (id, kind))",
];
const KINDS: u64 = 2;
const LOAD_BATCH: u64 = 200;
const NODE_LETTERS: usize = 128;
const LINK_LETTERS: usize = 12;
const ACCESS_SKEW: f64 = 0.8;
/// With these, a list has about four links on average.
const DEGREE_SKEW: f64 = 2.1;
const MOST_LINKS: u64 = 1000;

#[derive(Clone, Copy)]
enum Request {
    ListLinks,
    CountLinks,
    GetLink,
    GetNode,
    AddLink,
    UpdateLink,
    HideLink,
    AddNode,
    UpdateNode,
    DeleteNode,
}

/// LinkBench's shares, in thousandths.
const MIX: [(Request, u32); 10] = [
    (Request::ListLinks, 507),
    (Request::CountLinks, 49),
    (Request::GetLink, 5),
    (Request::GetNode, 129),
    (Request::AddLink, 90),
    (Request::UpdateLink, 80),
    (Request::HideLink, 30),
    (Request::AddNode, 26),
    (Request::UpdateNode, 74),
    (Request::DeleteNode, 10),
];

struct Graph {
    nodes: u64,
    last_node: AtomicU64,
    /// Stands for the time of a change.
    clock: AtomicU64,
}

impl Graph {
    /// How many links a list is loaded with.
    fn degree(&self, source: u64, kind: u64) -> u64 {
        power_law(&mut Rng::with_seed(source * KINDS + kind), MOST_LINKS.min(self.nodes), DEGREE_SKEW)
    }

    /// The first `degree` of them are loaded.
    fn target(&self, source: u64, place: u64) -> u64 {
        scattered(source + place, self.nodes)
    }

    fn load(&self, actor: &mut Actor, ids: std::ops::Range<u64>) -> Result<u64> {
        let lists = || ids.clone().flat_map(|id| (0..KINDS).map(move |kind| (id, kind)));
        insert_rows(actor, "nodes", ids.clone(), |id, rng, out| {
            write_statement("(?,0,0,?)", &[Int(id), Text(&letters(rng, NODE_LETTERS))], out);
        })?;
        let links =
            lists().flat_map(|(id, kind)| (0..self.degree(id, kind)).map(move |place| (id, kind, place)));
        insert_rows(actor, "links", links, |(id, kind, place), rng, out| {
            let values = [
                Int(kind),
                Int(id),
                Int(self.target(id, place)),
                Int(place),
                Text(&letters(rng, LINK_LETTERS)),
            ];
            write_statement("(?,?,?,1,?,0,?)", &values, out);
        })?;
        insert_rows(actor, "counts", lists(), |(id, kind), _, out| {
            write_statement("(?,?,?)", &[Int(id), Int(kind), Int(self.degree(id, kind))], out);
        })?;
        Ok(ids.end - ids.start)
    }

    fn serve(&self, Actor { client, rng, .. }: &mut Actor) -> Result<()> {
        let mut draw = rng.u32(..MIX.iter().map(|it| it.1).sum::<u32>());
        let mut passed =
            MIX.iter().skip_while(|(_, share)| draw.checked_sub(*share).map(|rest| draw = rest).is_some());
        let request = passed.next().expect("the draw is below the sum").0;
        let (id, kind) = (scattered(power_law(rng, self.nodes, ACCESS_SKEW), self.nodes), rng.u64(..KINDS));
        let loaded = Int(self.target(id, rng.u64(..self.degree(id, kind))));
        let (id, kind, now) = (Int(id), Int(kind), Int(self.clock.fetch_add(1, Relaxed)));
        let recount = |client: &mut Client, sql| expect("a count", client.run(sql, &[id, kind])?, 1);
        match request {
            Request::ListLinks => client.run(
                "SELECT target, changed, version, data FROM links WHERE source = ? AND kind = ? AND visible = 1 \
                 ORDER BY changed DESC LIMIT 10000",
                &[id, kind],
            ),
            Request::CountLinks => recount(client, "SELECT links FROM counts WHERE id = ? AND kind = ?").map(|()| 0),
            Request::GetLink => client.run("SELECT * FROM links WHERE kind = ? AND source = ? AND target = ?", &[kind, id, loaded]),
            Request::GetNode => client.run("SELECT * FROM nodes WHERE id = ?", &[id]),
            Request::AddLink => {
                let sql = client.either(
                    "INSERT IGNORE INTO links VALUES (?, ?, ?, 1, ?, 0, ?)",
                    "INSERT INTO links VALUES (?, ?, ?, 1, ?, 0, ?) ON CONFLICT DO NOTHING",
                );
                let values = [kind, id, Int(rng.u64(1..=self.nodes)), now, Text(&letters(rng, LINK_LETTERS))];
                return client.transaction(|client| match client.run(sql, &values)? {
                    0 => Ok(()),
                    _ => recount(client, "UPDATE counts SET links = links + 1 WHERE id = ? AND kind = ?"),
                });
            }
            Request::UpdateLink => client.run(
                "UPDATE links SET changed = ?, version = version + 1, data = ? WHERE kind = ? AND source = ? AND target = ?",
                &[now, Text(&letters(rng, LINK_LETTERS)), kind, id, loaded],
            ),
            Request::HideLink => {
                let sql = "UPDATE links SET visible = 0 WHERE kind = ? AND source = ? AND target = ? AND visible = 1";
                return client.transaction(|client| match client.run(sql, &[kind, id, loaded])? {
                    0 => Ok(()),
                    _ => recount(client, "UPDATE counts SET links = links - 1 WHERE id = ? AND kind = ?"),
                });
            }
            Request::AddNode => {
                let id = Int(self.last_node.fetch_add(1, Relaxed) + 1);
                client.run("INSERT INTO nodes VALUES (?, 0, ?, ?)", &[id, now, Text(&letters(rng, NODE_LETTERS))])
            }
            Request::UpdateNode => client.run(
                "UPDATE nodes SET version = version + 1, changed = ?, data = ? WHERE id = ?",
                &[now, Text(&letters(rng, NODE_LETTERS)), id],
            ),
            // Any node, or the popular ones would soon be gone.
            Request::DeleteNode => client.run("DELETE FROM nodes WHERE id = ?", &[Int(rng.u64(1..=self.nodes))]),
        }
        .map(drop)
    }
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (nodes, mut client) = (session.plan.shape.rows, session.connect()?);
    let graph = Graph { nodes, last_node: nodes.into(), clock: MOST_LINKS.into() };
    SCHEMA.iter().try_for_each(|sql| client.query(sql).map(drop))?;
    let batches = Batches::new(1, 1..nodes + 1, LOAD_BATCH);
    session.load("graph-load", nodes, &|actor| {
        batches.take().map(|(_, ids)| graph.load(actor, ids)).transpose()
    })?;
    ["nodes", "links", "counts"].iter().try_for_each(|table| client.analyze(table))?;
    session.time(STEP, &|actor| graph.serve(actor))?;
    let (counted, visible) =
        (client.value("SELECT SUM(links) FROM counts")?, client.value("SELECT SUM(visible) FROM links")?);
    if counted == visible {
        Ok(())
    } else {
        Err(Error::Server(format!("{counted} links are counted, and {visible} are visible")))
    }
}
