//! The flags of a command that logs in to a server.

use std::path::PathBuf;

use clap::{ArgAction, Args, ValueEnum};
use varve_wire::Endpoint;

const PASSWORD_VARIABLES: [&str; 2] = ["VARVE_PASSWORD", "MYSQL_PWD"];

// As MySQL's clients have it. Were `-h db1` a request for help, a script would do nothing and succeed.
#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Connect {
    /// The server's name or address
    #[arg(short, long, default_value = "127.0.0.1")]
    pub host: String,
    /// Its TCP port
    #[arg(short = 'P', long, value_name = "N", default_value_t = 3306)]
    pub port: u16,
    #[command(flatten)]
    login: Login,
    /// Print help
    #[arg(long, action = ArgAction::Help, display_order = usize::MAX)]
    help: Option<bool>,
}

#[derive(Args)]
pub struct Login {
    /// The account to log in as
    #[arg(short, long, default_value = "root")]
    user: String,
    /// Ask for the password, in place of taking it from VARVE_PASSWORD or MYSQL_PWD
    #[arg(short, long)]
    password: bool,
    /// Take the password from the [client] group of this option file
    #[arg(long, value_name = "FILE", conflicts_with = "password")]
    defaults_file: Option<PathBuf>,
    /// What to ask of TLS
    #[arg(long, value_enum, default_value_t = SslMode::Preferred)]
    ssl_mode: SslMode,
    /// A PEM file with the authorities that verify-ca and verify-identity trust
    #[arg(long, value_name = "FILE", required_if_eq_any = [("ssl_mode", "verify-ca"), ("ssl_mode", "verify-identity")])]
    ssl_ca: Option<PathBuf>,
    /// Without TLS, send the password under whatever RSA key the server shows
    #[arg(long)]
    get_server_public_key: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum SslMode {
    /// No TLS
    Disabled,
    /// TLS if the server offers it
    Preferred,
    /// TLS, with any certificate
    Required,
    /// TLS, with a certificate from one of the authorities in --ssl-ca
    VerifyCa,
    /// And the certificate must name the host
    VerifyIdentity,
}

impl Connect {
    pub fn endpoint(&self) -> Result<Endpoint, String> {
        self.login.at(self.host.clone(), self.port)
    }
}

impl Login {
    pub fn at(&self, host: String, port: u16) -> Result<Endpoint, String> {
        Ok(Endpoint {
            host,
            port,
            user: self.user.clone(),
            password: self.password()?,
            prefers_tls: self.ssl_mode == SslMode::Preferred,
            requires_tls: self.ssl_mode >= SslMode::Required,
            authorities: self.authorities()?,
            verifies_host: self.ssl_mode == SslMode::VerifyIdentity,
            fetches_public_key: self.get_server_public_key,
            denial_advice: Some(match self.password || self.defaults_file.is_some() {
                true => "check --user and the password",
                false => "check --user, and give its password with --password or in VARVE_PASSWORD",
            }),
            ..Endpoint::default()
        })
    }

    fn authorities(&self) -> Result<Option<PathBuf>, String> {
        match self.ssl_ca.is_some() && self.ssl_mode < SslMode::VerifyCa {
            true => Err("--ssl-ca needs --ssl-mode verify-ca or verify-identity".into()),
            // A replica keeps the path, and may next be started from another folder.
            false => self.ssl_ca.as_ref().map(std::path::absolute).transpose().map_err(|it| it.to_string()),
        }
    }

    fn password(&self) -> Result<String, String> {
        if self.password {
            return rpassword::prompt_password("Password: ")
                .map_err(|error| format!("cannot ask for the password: {error}"));
        }
        if let Some(path) = &self.defaults_file {
            let options = std::fs::read_to_string(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            return password_in(&options)
                .ok_or_else(|| format!("{} has no password in a [client] group", path.display()));
        }
        Ok(PASSWORD_VARIABLES.iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default())
    }
}

/// As MySQL's clients read it: the last one counts, quotes are optional, and outside them `#` starts a comment.
fn password_in(options: &str) -> Option<String> {
    let (mut is_for_clients, mut password) = (false, None);
    for line in options.trim_start_matches('\u{FEFF}').lines().map(str::trim) {
        if let Some((group, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            is_for_clients = group.trim().eq_ignore_ascii_case("client");
        } else if let Some((_, value)) =
            line.split_once('=').filter(|(name, _)| is_for_clients && name.trim() == "password")
        {
            password = Some(option_value(value.trim_start()));
        }
    }
    password
}

fn option_value(written: &str) -> String {
    let quote = written.chars().next().filter(|first| matches!(first, '"' | '\''));
    let (mut value, mut characters) = (String::new(), written.chars().skip(quote.is_some().into()));
    while let Some(character) = characters.next().filter(|&it| it != quote.unwrap_or('#')) {
        match (character == '\\').then(|| characters.next()).flatten() {
            None => value.push(character),
            Some(same @ ('\\' | '"' | '\'')) => value.push(same),
            Some(letter) => match "bntrs".find(letter) {
                Some(at) => value.push(b"\x08\n\t\r "[at].into()),
                None => value.extend(['\\', letter]),
            },
        }
    }
    if quote.is_some() { value } else { value.trim_end().to_owned() }
}

#[cfg(test)]
mod tests {
    use super::password_in;

    #[test]
    fn option_files_are_read_as_mysql_reads_them() {
        for (options, password) in [
            ("[client]\npassword=a b # note\n[mysqld]\npassword=x", Some("a b")),
            ("\u{FEFF}[ Client ]\r\npassword = x\r\n password = \"a#\\\"\\s\\q\" \r\n", Some("a#\" \\q")),
            ("password=x\n[client]\n#password=y", None),
        ] {
            assert_eq!(password_in(options).as_deref(), password);
        }
    }
}
