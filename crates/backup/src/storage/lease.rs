//! Locks in a bucket, which cannot tell when a process has died.
//!
//! A taker first writes its lease and then looks for others', so of two that clash at least one sees the other, and
//! gives way. Ages are read from the bucket's own clock. A holder gives up on its lease long before others do.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use object_store::{ObjectMeta, ObjectStoreExt, PutPayload};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::s3::Bucket;
use super::{Access, Lock, Storage};
use crate::error::{Error, Result};

const FOLDER: &str = "leases";
const REMOVING: &str = "removing";
const RENEWAL_PERIOD: Duration = Duration::from_secs(15);
const TRUSTED_FOR: Duration = Duration::from_secs(60);
/// It leaves time for a request that was begun under the lease, with its retries.
const ABANDONED_AFTER_SECONDS: i64 = 300;

pub(super) struct Lease {
    bucket: Bucket,
    name: String,
    /// When the last renewal was begun that came in time. A monotonic clock would miss a host's sleep.
    renewed: Arc<Mutex<SystemTime>>,
    renewing: JoinHandle<()>,
}

fn is_recent(time: SystemTime) -> bool {
    time.elapsed().unwrap_or_else(|backwards| backwards.duration()) < TRUSTED_FOR
}

impl Lease {
    pub fn try_take(bucket: &Bucket, access: Access) -> Result<Option<Self>> {
        let lease = Self::write(bucket, if access == Access::Removing { REMOVING } else { "adding" })?;
        let listed = bucket.wait(FOLDER, bucket.store.list_with_delimiter(Some(&bucket.path(FOLDER))))?;
        let (own, others): (Vec<_>, Vec<_>) =
            listed.objects.into_iter().partition(|object| object.location == bucket.path(&lease.name));
        let now = own.first().map(|own| own.last_modified).ok_or_else(|| Error::Storage {
            place: bucket.place(FOLDER),
            cause: "it does not list an object that was just written".into(),
        })?;
        let (live, abandoned): (Vec<_>, Vec<_>) =
            others.iter().partition(|it| (now - it.last_modified).num_seconds() < ABANDONED_AFTER_SECONDS);
        abandoned.iter().try_for_each(|lease| bucket.wait(FOLDER, bucket.store.delete(&lease.location)))?;
        let clashes = |other: &ObjectMeta| {
            access == Access::Removing || other.location.filename().is_some_and(|it| it.starts_with(REMOVING))
        };
        Ok((!live.into_iter().any(clashes)).then_some(lease))
    }

    fn write(bucket: &Bucket, purpose: &str) -> Result<Self> {
        let name = format!("{FOLDER}/{purpose}-{:016x}", fastrand::u64(..));
        let (store, path) = (Arc::clone(&bucket.store), bucket.path(&name));
        let renewed = Arc::new(Mutex::new(SystemTime::now()));
        bucket.wait(&name, store.put(&path, PutPayload::new()))?;
        let last = Arc::clone(&renewed);
        let renewing = bucket.runtime.spawn(async move {
            loop {
                tokio::time::sleep(RENEWAL_PERIOD).await;
                let began = SystemTime::now();
                // A failure shows as a lease that has run out.
                let is_renewed = store.put(&path, PutPayload::new()).await.is_ok();
                let mut last = last.lock();
                if is_renewed && is_recent(*last) {
                    *last = began;
                }
            }
        });
        Ok(Self { bucket: bucket.clone(), name, renewed, renewing })
    }
}

impl Lock for Lease {
    fn is_held(&self) -> bool {
        is_recent(*self.renewed.lock())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewing.abort();
        // One that stays runs out by itself.
        let _removed = self.bucket.remove(&self.name);
    }
}
