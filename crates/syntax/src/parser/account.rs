//! CREATE, ALTER and DROP of users and roles; GRANT and REVOKE; and the SET and SHOW that go with them.

use varve_types::access::{AccountName, Privileges};
use varve_types::{Error, Result};

use super::Parser;
use super::logged::Edit;
use crate::ast::{
    AccountOptions, AccountStatement, GrantLevel, Identification, RoleChoice, Statement, UserSpec, Who,
};
use crate::error;
use crate::lexer::Kind;

const MAX_USER_CHARS: usize = 32;
const MAX_HOST_CHARS: usize = 255;

type Parse<'a> = fn(&mut Parser<'a>) -> Result<AccountStatement>;

impl<'a> Parser<'a> {
    /// A statement about accounts, if one begins here.
    pub(super) fn account_statement(&mut self) -> Result<Option<Statement<'a>>> {
        let forms: [(&[&str], Parse<'a>); 13] = [
            (&["GRANT"], |p| p.grant_or_revoke(true)),
            (&["REVOKE"], |p| p.grant_or_revoke(false)),
            (&["CREATE", "USER"], Self::create_user),
            (&["CREATE", "ROLE"], Self::create_role),
            (&["ALTER", "USER"], Self::alter_user),
            (&["DROP", "USER"], |p| p.drop_accounts(false)),
            (&["DROP", "ROLE"], |p| p.drop_accounts(true)),
            (&["RENAME", "USER"], Self::rename_users),
            (&["SET", "PASSWORD"], Self::set_password),
            (&["SET", "ROLE"], |p| p.role_choice().map(AccountStatement::SetRole)),
            (&["SET", "DEFAULT", "ROLE"], Self::set_default_roles),
            (&["SHOW", "GRANTS"], Self::show_grants),
            (&["SHOW", "CREATE", "USER"], |p| p.who().map(AccountStatement::ShowCreate)),
        ];
        let Some((words, parse)) = forms.into_iter().find(|(words, _)| self.at_phrase(words)) else {
            return Ok(None);
        };
        self.eat_phrase(words)?;
        Ok(Some(Statement::Account(parse(self)?.into())))
    }

    fn account_name(&mut self) -> Result<AccountName> {
        let user = self.name_or_string()?;
        let host = if self.at(Kind::UserVariable) { self.user_variable()? } else { "%".into() };
        for (text, what, most) in [(&user, "user", MAX_USER_CHARS), (&host, "host", MAX_HOST_CHARS)] {
            if text.chars().count() > most {
                return Err(error::name_too_long(text, what, most));
            }
        }
        if host.contains('@') {
            return Err(Error::unsupported("an @ in the name of a host"));
        }
        Ok(AccountName::new(&user, &host))
    }

    pub(super) fn who(&mut self) -> Result<Who> {
        if !(self.at_word("CURRENT_USER") || self.at_word("USER") && self.peek().kind == Kind::Open) {
            return self.account_name().map(Some);
        }
        let start = self.take(self.token.span.start);
        self.eat(Kind::Open).then(|| self.expect(Kind::Close)).transpose()?;
        self.edit(Edit::Account(self.span_from(start)));
        Ok(None)
    }

    fn create_role(&mut self) -> Result<AccountStatement> {
        let is_lenient = self.if_not_exists()?;
        let users = self.list(|p| Ok(UserSpec { user: Some(p.account_name()?), identification: None }))?;
        let options = AccountOptions { is_locked: Some(true), ..AccountOptions::default() };
        Ok(AccountStatement::Create { is_role: true, is_lenient, users, options })
    }

    fn create_user(&mut self) -> Result<AccountStatement> {
        let (is_lenient, users) = (self.if_not_exists()?, self.list(Self::user_spec)?);
        let default_roles = self.clause(&["DEFAULT", "ROLE"], |p| p.list(Self::account_name))?;
        let options = AccountOptions { default_roles, ..self.account_options()? };
        Ok(AccountStatement::Create { is_role: false, is_lenient, users, options })
    }

    fn alter_user(&mut self) -> Result<AccountStatement> {
        let is_lenient = self.eat_phrase(&["IF", "EXISTS"])?;
        let names_client = self.at_word("USER") && self.peek().kind == Kind::Open;
        let users = self.list(Self::user_spec)?;
        if let [UserSpec { user, identification: None }] = &users[..]
            && self.eat_phrase(&["DEFAULT", "ROLE"])?
        {
            return Ok(AccountStatement::SetDefaultRoles(vec![user.clone()], self.role_choice()?));
        }
        Ok(AccountStatement::Alter { names_client, is_lenient, users, options: self.account_options()? })
    }

    fn user_spec(&mut self) -> Result<UserSpec> {
        let (user, start) = (self.who()?, self.token.span.start);
        if !self.eat_word("IDENTIFIED") {
            return Ok(UserSpec { user, identification: None });
        }
        let plugin = self.clause(&["WITH"], Self::name_or_string)?.map(|name| name.to_lowercase());
        let is_hashed = plugin.is_some() && self.eat_word("AS");
        let secret = if is_hashed {
            self.password_hash()?
        } else if plugin.is_none() || self.at_word("BY") {
            self.expect_word("BY")?;
            self.password()?
        } else {
            Vec::new()
        };
        self.refuse(&["AND"], "a second factor of authentication")?;
        let span = self.span_from(start);
        Ok(UserSpec { user, identification: Some(Identification { plugin, secret, is_hashed, span }) })
    }

    fn password(&mut self) -> Result<Vec<u8>> {
        self.refuse(&["RANDOM"], "random passwords")?;
        let password = self.string()?.into_owned();
        self.refuse(&["REPLACE"], "REPLACE of a password")?;
        self.refuse(&["RETAIN"], "RETAIN CURRENT PASSWORD").map(|()| password)
    }

    fn password_hash(&mut self) -> Result<Vec<u8>> {
        if self.at(Kind::Bits) { self.unexpected() } else { Ok(self.string_or_binary()?.into_owned()) }
    }

    fn account_options(&mut self) -> Result<AccountOptions> {
        let mut options = AccountOptions::default();
        if self.eat_word("REQUIRE") {
            options.requires_tls = Some(self.at_word("SSL"));
            if !self.eat_any(&["SSL", "NONE"]) {
                return self.refuse_word("REQUIRE");
            }
        }
        self.refuse(&["WITH"], "limits on an account's resources")?;
        loop {
            if self.eat_word("ACCOUNT") {
                options.is_locked = Some(self.at_word("LOCK"));
                self.expect_any(&["LOCK", "UNLOCK"])?;
            } else if self.at_word("RESOURCE") {
                self.own_option(|p| {
                    p.eat_phrase(&["RESOURCE", "GROUP"])?;
                    p.name().map(|name| options.resource_group = Some(name.into_owned()))
                })?;
            } else if self.eat_word("PASSWORD") {
                self.password_policy()?;
            } else if self.at_any(&[
                "FAILED_LOGIN_ATTEMPTS",
                "PASSWORD_LOCK_TIME",
                "COMMENT",
                "ATTRIBUTE",
                "DISCARD",
            ]) {
                return self.refuse_word("the account option");
            } else {
                return Ok(options);
            }
        }
    }

    /// Only those that restrict nothing.
    fn password_policy(&mut self) -> Result<()> {
        let policy = self.keyword();
        let is_known = self.eat_any(&["EXPIRE", "HISTORY"])
            || self.eat_phrase(&["REUSE", "INTERVAL"])?
            || self.eat_phrase(&["REQUIRE", "CURRENT"])?;
        match is_known {
            false => self.unexpected(),
            true if self.eat_any(&["DEFAULT", "NEVER", "OPTIONAL"]) => Ok(()),
            true => Err(Error::unsupported(format_args!("PASSWORD {}", policy.as_str()))),
        }
    }

    fn drop_accounts(&mut self, is_role: bool) -> Result<AccountStatement> {
        let is_lenient = self.eat_phrase(&["IF", "EXISTS"])?;
        Ok(AccountStatement::Drop { is_role, is_lenient, users: self.list(Self::who)? })
    }

    fn rename_users(&mut self) -> Result<AccountStatement> {
        let renaming = |p: &mut Self| Ok((p.who()?, p.expect_word("TO").and_then(|()| p.account_name())?));
        self.list(renaming).map(AccountStatement::Rename)
    }

    fn set_password(&mut self) -> Result<AccountStatement> {
        let user = self.clause(&["FOR"], Self::who)?.flatten();
        self.refuse(&["TO"], "random passwords")?;
        self.expect_assign()?;
        Ok(AccountStatement::SetPassword(user, self.password()?))
    }

    fn role_choice(&mut self) -> Result<RoleChoice> {
        Ok(if self.eat_word("DEFAULT") {
            RoleChoice::Default
        } else if self.eat_word("NONE") {
            RoleChoice::Listed(Vec::new())
        } else if self.eat_word("ALL") {
            RoleChoice::AllExcept(
                self.clause(&["EXCEPT"], |p| p.list(Self::account_name))?.unwrap_or_default(),
            )
        } else {
            RoleChoice::Listed(self.list(Self::account_name)?)
        })
    }

    fn set_default_roles(&mut self) -> Result<AccountStatement> {
        let choice = self.role_choice()?;
        self.expect_word("TO")?;
        Ok(AccountStatement::SetDefaultRoles(self.list(Self::who)?, choice))
    }

    fn show_grants(&mut self) -> Result<AccountStatement> {
        let user = self.clause(&["FOR"], Self::who)?.flatten();
        let using = self.clause(&["USING"], |p| p.list(Self::account_name))?.unwrap_or_default();
        Ok(AccountStatement::ShowGrants { user, using })
    }

    fn grant_or_revoke(&mut self, is_grant: bool) -> Result<AccountStatement> {
        self.refuse(&["IF"], "REVOKE IF EXISTS")?;
        self.refuse(&["PROXY"], "proxy users")?;
        let preposition = if is_grant { "TO" } else { "FROM" };
        let has_all = self.eat_word("ALL");
        if has_all {
            self.eat_word("PRIVILEGES");
            if !is_grant && self.eat(Kind::Comma) {
                self.expect_words(&["GRANT", "OPTION", "FROM"])?;
                return self.list(Self::who).map(AccountStatement::RevokeEverything);
            }
        } else if !self.has_word_before("ON", preposition) {
            let roles = self.list(Self::account_name)?;
            let users = self.grantees(preposition)?;
            let with_admin_option = is_grant && self.eat_phrase(&["WITH", "ADMIN", "OPTION"])?;
            return Ok(AccountStatement::Roles { is_grant, roles, users, with_admin_option });
        }
        let listed = if has_all { Vec::new() } else { self.list(Self::privilege)? };
        let mut privileges = listed.into_iter().fold(Privileges::NONE, |all, one| all | one);
        self.expect_word("ON")?;
        let (level, users) = (self.grant_level()?, self.grantees(preposition)?);
        if is_grant && self.eat_phrase(&["WITH", "GRANT", "OPTION"])? {
            privileges |= Privileges::GRANT_OPTION;
        }
        self.refuse(&["AS"], "GRANT ... AS")?;
        Ok(AccountStatement::Privileges { is_grant, privileges, has_all, level, users })
    }

    fn has_word_before(&self, wanted: &str, end: &str) -> bool {
        let mut lexer = self.lexer.clone();
        std::iter::repeat_with(|| lexer.next_token())
            .take_while(|it| {
                !matches!(it.kind, Kind::End | Kind::Semicolon | Kind::Invalid) && !self.is_word(*it, end)
            })
            .any(|token| self.is_word(token, wanted))
    }

    fn grantees(&mut self, preposition: &str) -> Result<Vec<Who>> {
        self.expect_word(preposition)?;
        let users = self.list(Self::who)?;
        self.refuse(&["IGNORE"], "IGNORE UNKNOWN USER").map(|()| users)
    }

    fn privilege(&mut self) -> Result<Privileges> {
        let (first, mut words) = (self.token, Vec::new());
        while self.at(Kind::Word) && !self.at_word("ON") && words.len() < 3 {
            words.push(String::from_utf8_lossy(self.advance()).to_uppercase());
        }
        match (Privileges::named(&words.join(" ")), &words[..]) {
            _ if self.at(Kind::Open) => Err(Error::unsupported("privileges on columns")),
            (Some(privilege), _) => Ok(privilege),
            (None, [name]) => Err(Error::unsupported(format_args!("the privilege {name:.64}"))),
            (None, _) => self.unexpected_at(first),
        }
    }

    fn grant_level(&mut self) -> Result<GrantLevel> {
        if self.at_any(&["FUNCTION", "PROCEDURE"]) && !self.is_word(self.peek(), "TO") {
            return Err(Error::unsupported("privileges on one routine"));
        }
        self.eat_word("TABLE");
        if self.eat(Kind::Star) {
            let is_global = self.eat(Kind::Dot);
            return if is_global {
                self.expect(Kind::Star).map(|()| GrantLevel::Global)
            } else {
                Ok(GrantLevel::Database(None))
            };
        }
        let first = self.name()?.into_owned();
        Ok(match self.eat(Kind::Dot) {
            false => GrantLevel::Table(None, first),
            true if self.eat(Kind::Star) => GrantLevel::Database(Some(first)),
            true => GrantLevel::Table(Some(first), self.name()?.into_owned()),
        })
    }
}
