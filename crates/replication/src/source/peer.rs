//! A reader that is another member of the replica set. Beside the log, it is told what has been published.

use std::sync::Arc;
use std::time::{Duration, Instant};

use varve_binlog::{GtidSet, History, Kind};
use varve_sql::Session;
use varve_types::Result;

use super::Source;
use super::feed::Feed;
use crate::errors;

/// How often it is told, at most. Its applier is behind by as much.
pub(super) const TELLING_PERIOD: Duration = Duration::from_millis(2);

pub(super) struct Peer {
    pub id: String,
    pub epoch: u64,
    /// It wants all that this member holds now, published or not, and no more.
    pub is_fetching: bool,
}

impl Peer {
    pub fn of(session: &Session, source: &Source) -> Result<Option<Self>> {
        let epoch = session.user_variable("varve_epoch").and_then(|text| text.parse().ok());
        let Some((id, epoch)) =
            session.user_variable("varve_member").zip(epoch).filter(|_| session.is_member())
        else {
            return Ok(None);
        };
        let peer = Self { id, epoch, is_fetching: session.user_variable("varve_fetches").is_some() };
        peer.check(source).map(|()| Some(peer))
    }

    pub fn check(&self, source: &Source) -> Result<()> {
        if source.quorum.epoch() == Some(self.epoch) { Ok(()) } else { Err(errors::other_epoch(self.epoch)) }
    }

    /// What has been applied comes first. The peer asks again for what is only in the relay log.
    pub fn history<'s>(&self, source: &'s Source, held: &GtidSet) -> &'s Arc<dyn History> {
        let is_past_applied = self.is_fetching && source.history.logged().is_subset(held);
        source.relay.as_ref().filter(|_| is_past_applied).unwrap_or(&source.history)
    }
}

/// What a peer has been told.
pub(super) struct Bulletin {
    published: GtidSet,
    /// Absent until the first time.
    told_at: Option<Instant>,
    /// It has been told that all that was then logged is published.
    pub is_complete: bool,
}

impl Bulletin {
    pub fn new() -> Self {
        Self { published: GtidSet::default(), told_at: None, is_complete: false }
    }

    /// The first has the *horizon*: all that the peer can have acknowledged before it subscribed.
    pub fn add_news(&mut self, feed: &mut Feed, history: &dyn History) {
        match self.told_at {
            None => feed.add_gtids(Kind::HORIZON, &history.logged()),
            Some(time) if time.elapsed() < TELLING_PERIOD => return self.is_complete = false,
            Some(_) => {}
        }
        let published = history.executed().1;
        let news = published.without(&self.published);
        if !news.is_empty() || self.told_at.is_none() {
            feed.add_gtids(Kind::PUBLISHED, &news);
            self.told_at = Some(Instant::now());
        }
        (self.is_complete, self.published) = (history.logged().is_subset(&published), published);
    }
}
