//! A bucket of S3 or its like. Its address and credentials come from the usual `AWS_…` variables.
//!
//! Each caller's thread waits for its own requests, on a runtime that nothing else sees.

use std::sync::Arc;

use object_store::aws::AmazonS3Builder;
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::lease::Lease;
use super::{Access, Filler, Location, Lock, Sink, Storage};
use crate::error::{Error, Result};

/// A thread holds two parts at most: one on its way, and one that it is filling.
const PART_BYTES: u64 = 8 << 20;
/// S3 takes 10,000, and a file's size is known only roughly.
const MAX_PARTS: u64 = 9000;

#[derive(Clone)]
pub(super) struct Bucket {
    pub store: Arc<dyn ObjectStore>,
    pub runtime: Arc<Runtime>,
    name: String,
    prefix: Path,
}

impl Bucket {
    pub fn open(name: &str, prefix: &str) -> Result<Self> {
        let place = Location::Bucket { bucket: name.into(), prefix: prefix.into() };
        let unusable = |cause: String| Error::Storage { place: place.to_string(), cause };
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
        let store = AmazonS3Builder::from_env().with_bucket_name(name).build();
        Ok(Self {
            runtime: runtime.map_err(|error| unusable(error.to_string()))?.into(),
            store: Arc::new(store.map_err(|error| unusable(error.to_string()))?),
            name: name.into(),
            prefix: Path::parse(prefix).map_err(|error| unusable(error.to_string()))?,
        })
    }

    pub fn path(&self, name: &str) -> Path {
        self.prefix.parts().chain(Path::from(name).parts()).collect()
    }

    pub fn wait<T>(&self, name: &str, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        self.runtime.block_on(request).map_err(|error| self.failure(name, &error))
    }

    /// The client keeps the useful part of its message in the innermost cause.
    fn failure(&self, name: &str, error: &dyn std::error::Error) -> Error {
        let mut cause = error.to_string();
        for inner in std::iter::successors(error.source(), |error| error.source()).map(ToString::to_string) {
            if !cause.contains(&inner) {
                cause = format!("{cause}: {inner}");
            }
        }
        Error::Storage { place: self.place(name), cause }
    }
}

impl Storage for Bucket {
    fn place(&self, name: &str) -> String {
        Location::Bucket { bucket: self.name.clone(), prefix: self.path(name).to_string() }.to_string()
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let listed = self.wait(folder, self.store.list_with_delimiter(Some(&self.path(folder))))?;
        let folders = listed.common_prefixes.into_iter().map(|path| (path, 0));
        let all = listed.objects.into_iter().map(|object| (object.location, object.size)).chain(folders);
        // A console that "makes a folder" leaves an empty object of its name.
        let inside = all.filter(|(path, _)| *path != self.path(folder));
        Ok(inside.filter_map(|(path, bytes)| Some((path.filename()?.into(), bytes))).collect())
    }

    fn read(&self, name: &str, sink: &mut Sink<'_>) -> Result<()> {
        let path = self.path(name);
        let bytes = match self.runtime.block_on(self.store.head(&path)) {
            Err(object_store::Error::NotFound { .. }) => return Err(Error::missing(self.place(name))),
            head => head.map_err(|error| self.failure(name, &error))?.size,
        };
        (0..bytes).step_by(PART_BYTES as usize).try_for_each(|start| {
            sink(&self.wait(name, self.store.get_range(&path, start..bytes.min(start + PART_BYTES)))?)
        })
    }

    fn write(&self, name: &str, bytes: u64, fill: &mut Filler<'_>) -> Result<()> {
        let part_bytes = PART_BYTES.max(bytes / MAX_PARTS) as usize;
        let part = Vec::with_capacity(part_bytes.min(bytes as usize));
        let mut upload = Upload { bucket: self, name, part_bytes, part, parts: None, on_its_way: None };
        let written = fill(&mut |bytes| upload.add(bytes)).and_then(|()| upload.finish());
        if let (Err(_), Some(mut parts)) = (&written, upload.parts) {
            upload.on_its_way.inspect(|request| request.abort());
            // The first failure is the one to report. Parts that stay are no object, and the bucket's rules expire them.
            let _abandoned = self.runtime.block_on(parts.abort());
        }
        written
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.wait(name, self.store.delete(&self.path(name)))
    }

    /// A bucket answers only once a change is durable.
    fn settle(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn try_lock(&self, access: Access) -> Result<Option<Box<dyn Lock>>> {
        Ok(Lease::try_take(self, access)?.map(|lease| Box::new(lease) as _))
    }
}

struct Upload<'a> {
    bucket: &'a Bucket,
    name: &'a str,
    part_bytes: usize,
    part: Vec<u8>,
    /// Absent while the file fits in one.
    parts: Option<Box<dyn MultipartUpload>>,
    on_its_way: Option<JoinHandle<object_store::Result<()>>>,
}

impl Upload<'_> {
    /// All parts but the last have one size, as some stores demand.
    fn add(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.part.len() == self.part_bytes {
                self.send_part()?;
                self.part.reserve_exact(self.part_bytes);
            }
            let (taken, rest) = bytes.split_at(bytes.len().min(self.part_bytes - self.part.len()));
            self.part.extend_from_slice(taken);
            bytes = rest;
        }
        Ok(())
    }

    fn send_part(&mut self) -> Result<()> {
        let Self { bucket, name, .. } = *self;
        self.await_part()?;
        let parts = match &mut self.parts {
            Some(parts) => parts,
            none => none.insert(bucket.wait(name, bucket.store.put_multipart(&bucket.path(name)))?),
        };
        self.on_its_way = Some(bucket.runtime.spawn(parts.put_part(std::mem::take(&mut self.part).into())));
        Ok(())
    }

    fn await_part(&mut self) -> Result<()> {
        let Some(request) = self.on_its_way.take() else { return Ok(()) };
        self.bucket.wait(self.name, async { request.await? })
    }

    fn finish(&mut self) -> Result<()> {
        let Self { bucket, name, .. } = *self;
        if self.parts.is_some() {
            self.send_part().and_then(|()| self.await_part())?;
        }
        match &mut self.parts {
            Some(parts) => bucket.wait(name, parts.complete()),
            None => {
                bucket.wait(name, bucket.store.put(&bucket.path(name), std::mem::take(&mut self.part).into()))
            }
        }
        .map(drop)
    }
}
