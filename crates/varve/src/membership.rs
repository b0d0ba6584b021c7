//! The flags that name a replica set, and those that make a server a member of it.

use std::error::Error;
use std::net::{IpAddr, ToSocketAddrs, UdpSocket};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use clap::Args;
use varve_cluster::{Candidate, EtcdOptions, Kind, NodeOptions, Registry, Ticket};
use varve_sql::{Config, StoreOptions};

use crate::{process, progress};

const PASSWORD_VARIABLE: &str = "VARVE_ETCD_PASSWORD";

#[derive(Args)]
#[command(next_help_heading = "Replica set")]
pub struct SetName {
    /// The name of the replica set
    #[arg(long, value_name = "NAME", requires = "etcd")]
    pub cluster: Option<String>,
    /// Where etcd serves its clients, as http://HOST:2379 or https://…; several with commas between
    #[arg(long, value_name = "URL", value_delimiter = ',', value_parser = parse_url, requires = "cluster")]
    etcd: Vec<String>,
    /// A PEM file with the authorities that vouch for etcd [default: the system's]
    #[arg(long, value_name = "FILE", requires = "etcd")]
    etcd_ca: Option<PathBuf>,
    /// A PEM file with a certificate to show to etcd
    #[arg(long, value_name = "FILE", requires_all = ["etcd", "etcd_key"])]
    etcd_cert: Option<PathBuf>,
    /// A PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "etcd_cert")]
    etcd_key: Option<PathBuf>,
    /// The user to log in to etcd as, with the password in VARVE_ETCD_PASSWORD
    #[arg(long, value_name = "USER", requires = "etcd")]
    etcd_user: Option<String>,
}

#[derive(Args)]
pub struct MemberFlags {
    #[command(flatten)]
    set: SetName,
    /// The name or address at which the other members reach this one [default: --bind, or its address towards etcd]
    #[arg(long, value_name = "HOST", requires = "cluster")]
    advertise: Option<String>,
    /// Follow without acknowledging, and never become the primary
    #[arg(long, requires = "cluster")]
    remote: bool,
}

/// A server that has its place in a set, and has yet to open its folder.
pub struct Joined {
    pub registry: Registry,
    pub ticket: Ticket,
    /// It lacks the certificate.
    pub options: NodeOptions,
}

fn parse_url(text: &str) -> Result<String, String> {
    match text.split_once("://") {
        Some(("http" | "https", rest)) if !rest.is_empty() && !rest.contains('@') => Ok(text.into()),
        _ => {
            Err("write it as http://HOST:PORT or https://HOST:PORT, and give a user with --etcd-user".into())
        }
    }
}

impl SetName {
    pub fn registry(&self) -> Result<Option<Registry>, Box<dyn Error>> {
        let Some(name) = &self.cluster else { return Ok(None) };
        let password =
            || std::env::var(PASSWORD_VARIABLE).map_err(|_| format!("--etcd-user needs {PASSWORD_VARIABLE}"));
        let options = EtcdOptions {
            urls: self.etcd.clone(),
            authorities: self.etcd_ca.clone(),
            identity: self.etcd_cert.clone().zip(self.etcd_key.clone()),
            login: self
                .etcd_user
                .clone()
                .map(|user| password().map(|password| (user, password)))
                .transpose()?,
        };
        Ok(Some(Registry::new(name, options)?))
    }
}

impl MemberFlags {
    /// For a newcomer, this clones the primary.
    pub fn join(
        &self,
        kind: Kind,
        config: &Config,
        options: &mut StoreOptions,
    ) -> Result<Option<Joined>, Box<dyn Error>> {
        let (fs, data, is_remote) = (&options.engine.fs, &config.data, self.remote);
        let Some(registry) = self.set.registry()? else {
            return Ok(varve_cluster::refuse_members_folder(fs, data).map(|()| None)?);
        };
        let host = self.host(&config.bind)?;
        process::keep_files_private();
        let ticket =
            progress::watch(|meter| Candidate { fs, data, kind, is_remote }.join(&registry, meter))??;
        options.is_member = true;
        let (certificate, boot_id, restart) = (String::new(), options.boot_id.clone(), Box::new(restart));
        Ok(Some(Joined {
            registry,
            ticket,
            options: NodeOptions { kind, is_remote, host, certificate, boot_id, restart },
        }))
    }

    fn host(&self, bind: &str) -> Result<String, String> {
        let towards_etcd = || self.set.etcd.iter().find_map(|url| address_towards(url));
        match &self.advertise {
            Some(host) => Ok(host.trim_start_matches('[').trim_end_matches(']').into()),
            None if bind.parse::<IpAddr>().is_ok_and(|it| it.is_loopback()) && towards_etcd().is_some() => {
                Err(format!(
                    "etcd is on another host, and other members could not reach {bind}; give --bind 0.0.0.0, or --advertise"
                ))
            }
            None if !bind.parse::<IpAddr>().is_ok_and(|address| address.is_unspecified()) => Ok(bind.into()),
            None => towards_etcd().map(|address| address.to_string()).ok_or_else(|| {
                "cannot tell at which address the other members reach this one; give --advertise".into()
            }),
        }
    }
}

/// Connecting a datagram socket sends nothing, and picks a route. One to this very host tells nothing.
fn address_towards(url: &str) -> Option<IpAddr> {
    let etcd = url.split('/').nth(2)?.to_socket_addrs().ok()?.next()?;
    let socket = UdpSocket::bind((if etcd.is_ipv4() { "0.0.0.0" } else { "::" }, 0)).ok()?;
    socket
        .connect(etcd)
        .and_then(|()| socket.local_addr())
        .ok()
        .map(|it| it.ip())
        .filter(|it| !it.is_loopback())
}

/// The process keeps its id, so whatever supervises it sees nothing.
fn restart() {
    let mut arguments = std::env::args_os();
    // An upgrade may have removed the file that is running.
    let program =
        std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or_else(|| "/proc/self/exe".into());
    let error = Command::new(program).arg0(arguments.next().unwrap_or_default()).args(arguments).exec();
    tracing::error!("cannot start again, so start this server by hand: {error}");
}
