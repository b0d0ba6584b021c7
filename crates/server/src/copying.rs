//! Serves backups and clones. One connection *pins* an image of the data folder, and any number read its files.

use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use varve_sql::{ImageFile, LogHold, Session};
use varve_types::{Error, Result};
use varve_wire::copy::{self, CopyRequest, ImageHead};
use varve_wire::reply;
use xxhash_rust::xxh3::Xxh3Default;

use crate::commands::summary;
use crate::output::Output;

/// Small enough to stay in a core's cache while it is read, checked, encrypted and sent. Were it whole pages,
/// each part would be copied to just past its own place in a page, which takes some processors four times as long.
const PART_BYTES: u64 = (256 << 10) - 64;

/// The files of every image that is pinned, each list in the order of its keys.
#[derive(Default)]
pub(crate) struct Images(Mutex<Vec<Weak<Vec<ImageFile>>>>);

/// What one connection keeps from being removed.
#[derive(Default)]
pub(crate) struct Pin {
    files: Option<Arc<Vec<ImageFile>>>,
    log: Option<LogHold>,
}

impl Images {
    pub fn serve(
        &self,
        request: CopyRequest<'_>,
        pin: &mut Pin,
        session: &Session,
        output: &mut Output<'_>,
    ) -> Result<()> {
        session.authorize_backup()?;
        session.show_as_backup(true);
        let served = match request {
            CopyRequest::Pin { is_for_replica } => {
                *pin = Pin::default();
                self.pin(is_for_replica, session, output).map(|new| *pin = new)
            }
            CopyRequest::Read(key) => self.find(key).and_then(|file| {
                // As a statement, it gives way to short ones and can be killed.
                output.signal.begin_statement(Instant::now());
                let sent = send(&file, output);
                output.signal.end_statement(Instant::now());
                sent
            }),
            CopyRequest::Release => {
                pin.files = None;
                reply::ok(output.outbox, &summary(session));
                Ok(())
            }
        };
        session.show_as_backup(pin.files.is_some() || pin.log.is_some());
        served
    }

    fn pin(&self, is_for_replica: bool, session: &Session, output: &mut Output<'_>) -> Result<Pin> {
        let mut image = session.take_image(is_for_replica)?;
        image.files.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        let (files, mut images) = (Arc::new(image.files), self.0.lock());
        images.retain(|image| image.strong_count() > 0);
        images.push(Arc::downgrade(&files));
        drop(images);

        let (server_uuid, gtids) = (image.server_uuid.to_string(), image.gtids.to_string());
        copy::write_head(output.outbox, &ImageHead { server_uuid, gtids, micros: image.micros }, files.len());
        for file in &*files {
            copy::write_entry(output.outbox, &file.path, &file.key, file.bytes);
            output.flush_if_full()?;
        }
        Ok(Pin { files: Some(files), log: is_for_replica.then_some(image.log) })
    }

    fn find(&self, key: &str) -> Result<ImageFile> {
        let images: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        let found = images.iter().find_map(|files| {
            files.binary_search_by(|file| file.key.as_str().cmp(key)).ok().map(|at| files[at].clone())
        });
        found.ok_or_else(|| {
            let reason = "the connection that pinned it may have ended";
            Error::new(1017, "HY000", format!("No image has the file '{key:.100}': {reason}"))
        })
    }
}

fn send(file: &ImageFile, output: &mut Output<'_>) -> Result<()> {
    let (mut read, mut checksum) = (file.open()?, Xxh3Default::new());
    for offset in (0..file.bytes).step_by(PART_BYTES as usize) {
        output.signal.check()?;
        copy::write_bytes(output.outbox, PART_BYTES.min(file.bytes - offset) as usize, |part| {
            read(part).map(|()| checksum.update(part))
        })?;
        output.flush_if_full()?;
    }
    copy::write_end(output.outbox, checksum.digest128());
    Ok(())
}
