//! What can go wrong in a replica set.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot reach etcd: {0}")]
    Unreachable(String),
    #[error("etcd refuses: {message}")]
    Etcd { code: i64, message: String },
    #[error("{0}")]
    Refused(String),
    #[error("{}", .0.message())]
    Server(#[from] varve_types::Error),
    #[error(transparent)]
    Clone(#[from] varve_backup::Error),
    #[error(transparent)]
    Peer(#[from] varve_wire::ClientError),
}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Refused(message.into()))
}
