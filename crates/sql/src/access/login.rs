//! Finds the account that a client means, and admits or refuses it.

use std::cmp::Reverse;
use std::net::Ipv4Addr;
use std::sync::Arc;

use varve_store::{Account, Password};
use varve_types::Result;
use varve_types::access::{AccountName, Privileges};
use varve_types::login::{Method, Proof};

use super::password;
use super::rights::{Rights, literal_start, matches_pattern};
use crate::connection::Peer;
use crate::errors;
use crate::instance::Instance;
use crate::session::State;

/// Names are never looked up, so a host is `localhost`, an address, a pattern of addresses, or a subnet.
fn is_from(peer: &Peer, host: &str) -> bool {
    let in_subnet = || {
        let (network, mask) = host.split_once('/')?;
        let mask = match mask.parse::<u32>() {
            Ok(bits) => u32::MAX.unbounded_shl(32_u32.checked_sub(bits)?),
            Err(_) => mask.parse::<Ipv4Addr>().ok()?.to_bits(),
        };
        Some(
            peer.host.parse::<Ipv4Addr>().ok()?.to_bits() & mask
                == network.parse::<Ipv4Addr>().ok()?.to_bits(),
        )
    };
    host.is_empty()
        || matches_pattern(&peer.host, host)
        || (peer.is_local && matches_pattern("localhost", host))
        || in_subnet() == Some(true)
}

/// Of those that fit, the one whose host says the most.
fn account_of(user: &str, peer: &Peer, instance: &Instance) -> Option<Arc<Account>> {
    if user == crate::MEMBER_USER && instance.store.journal().is_member() {
        return instance.member_account.lock().clone();
    }
    let accounts = instance.store.accounts();
    let named = accounts.range(AccountName::new(user, "")..).take_while(|(name, _)| name.user == user);
    let fitting = named.filter(|(name, _)| is_from(peer, &name.host));
    let vagueness = |host: &str| {
        (host.is_empty(), literal_start(host) < host.len(), host.contains('/'), Reverse(literal_start(host)))
    };
    fitting.min_by_key(|(name, _)| vagueness(&name.host)).map(|(_, account)| Arc::clone(account))
}

/// A stranger is asked for what most users are.
pub(crate) fn login_method(user: &str, state: &State) -> Option<Method> {
    let account = account_of(user, &state.connection.peer, &state.instance);
    account.map_or(Some(Method::Sha2), |account| password::method(&account.password))
}

struct Claim<'a> {
    user: &'a str,
    peer: &'a Peer,
    has_tls: bool,
    has_password: bool,
}

impl Claim<'_> {
    fn judge(&self, instance: &Instance, is_proved: impl Fn(&Password) -> bool) -> Result<Arc<Account>> {
        let Self { user, peer, has_tls, has_password } = *self;
        if instance.settings.read().require_secure_transport && !has_tls && !peer.is_on_unix_socket() {
            return Err(errors::insecure_transport());
        }
        let claimed = AccountName::new(&format!("{user:.48}"), peer.account_host()).quoted('\'');
        let is_admitted = |account: &Arc<Account>| {
            is_proved(&account.password)
                && (peer.is_local || !account.password.hash.is_empty())
                && (has_tls || !account.requires_tls)
        };
        match account_of(user, peer, instance).filter(is_admitted) {
            None => Err(errors::access_denied(claimed, if has_password { "YES" } else { "NO" })),
            Some(account) if account.is_locked => Err(errors::account_locked(claimed)),
            Some(account) => Ok(account),
        }
    }
}

pub(crate) fn admit(user: &str, proof: &Proof, state: &State) -> Result<Arc<Account>> {
    let (peer, has_tls) = (&state.connection.peer, state.tls.is_some());
    Claim { user, peer, has_tls, has_password: !proof.bytes.is_empty() }
        .judge(&state.instance, |password| password::accepts(password, proof))
}

impl Instance {
    /// For someone who wants to see others' statements, and opens no session.
    pub fn admit_watcher(&self, (user, text): (&str, &[u8]), peer: &Peer, has_tls: bool) -> Result<()> {
        let claim = Claim { user, peer, has_tls, has_password: !text.is_empty() };
        let account = claim.judge(self, |password| password::is_text_of(password, text))?;
        let rights = Rights::with_default_roles(&account.name, &self.store.accounts());
        if rights.global.has_any(Privileges::PROCESS) {
            Ok(())
        } else {
            Err(errors::privilege_needed("PROCESS"))
        }
    }
}
