//! Who may see what users have written. Each request proves it again, so there is no session to steal or to outlive a grant.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use varve_sql::Instance;

use super::http::Request;

#[derive(Clone, Copy)]
pub(super) enum Viewer {
    Stranger,
    LoggedIn,
}

impl Viewer {
    pub fn may_see<T>(self, users_text: T) -> Option<T> {
        matches!(self, Self::LoggedIn).then_some(users_text)
    }
}

pub(super) fn viewer(request: &Request<'_>, instance: &Instance) -> Result<Viewer, String> {
    let Some(header) = request.header("Authorization") else { return Ok(Viewer::Stranger) };
    let (user, password) =
        credentials(header).ok_or("Give a user and a password, by Basic authentication.")?;
    if !request.peer.is_local && !request.has_tls {
        return Err(
            "A login from another host needs TLS. Open this page with https, on the same port.".into()
        );
    }
    // Any web site can point a name of its own at 127.0.0.1, and then log in from a visitor's browser.
    if password.is_empty() && !request.header("Host").is_some_and(names_this_host) {
        return Err("An account without a password can log in only at localhost or 127.0.0.1.".into());
    }
    let admitted = instance.admit_watcher((&user, &password), &request.peer, request.has_tls);
    admitted.map(|()| Viewer::LoggedIn).map_err(|error| error.message().to_owned())
}

fn credentials(header: &str) -> Option<(String, Vec<u8>)> {
    let (_, encoded) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Basic"))?;
    let bytes = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let colon = bytes.iter().position(|&byte| byte == b':')?;
    Some((str::from_utf8(&bytes[..colon]).ok()?.into(), bytes[colon + 1..].into()))
}

fn names_this_host(authority: &str) -> bool {
    let host =
        authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |it| it.0);
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|it| it.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::names_this_host;

    #[test]
    fn only_loopback_names_this_host() {
        for authority in ["localhost", "LOCALHOST:80", "127.0.0.1:8306", "[::1]", "[::1]:8306"] {
            assert!(names_this_host(authority), "{authority}");
        }
        for authority in ["", "localhost.example:80", "127.0.0.1.example", "192.0.2.1:80", "[2001:db8::1]"] {
            assert!(!names_this_host(authority), "{authority}");
        }
    }
}
