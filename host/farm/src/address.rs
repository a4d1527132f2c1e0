//! The URL of a PostgreSQL database, kept apart from its password. No error here quotes its input.

use percent_encoding::percent_decode_str;
use rheon_runtime::BadInput;
use std::fmt;

/// PostgreSQL's own name for it.
pub const PASSWORD_VARIABLE: &str = "PGPASSWORD";

/// It shows without the password.
#[derive(Clone)]
pub struct Address {
    url: String,
    password: Option<String>,
}

impl Address {
    /// Whether some text may be meant for a database, and so may hold a password.
    pub fn resembles(text: &str) -> bool {
        text.contains(":/") || text.contains("password=") || (text.contains(':') && text.contains('@'))
    }

    /// Takes a `postgres://` URL, and refuses one that asks for TLS.
    pub fn parse(text: &str) -> Result<Self, BadInput> {
        let malformed = || {
            let form = "postgres://USER@HOST:PORT/DATABASE, with the password in PGPASSWORD or percent-encoded";
            BadInput(format!("the database's URL is malformed\nhelp: write it as {form}"))
        };
        let (_, rest) = text
            .trim()
            .split_once("://")
            .filter(|(scheme, _)| ["postgres", "postgresql"].contains(&&*scheme.to_lowercase()))
            .ok_or_else(malformed)?;
        let (owner, place) = rest.split_once('@').unwrap_or(("", rest));
        let (user, mut password) = owner.split_once(':').map_or((owner, None), |(user, secret)| (user, Some(secret)));
        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        // Part of a password would otherwise pass for the host.
        if rest.matches('@').count() > 1 || owner.contains("password=") {
            return Err(malformed());
        }
        let mut kept = Vec::new();
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=').ok_or_else(malformed)? {
                (key, secret) if percent_decode_str(key).eq(*b"password") => password = Some(secret),
                ("sslmode", "require" | "verify-ca" | "verify-full") => {
                    return Err(BadInput(
                        "a farm has no TLS; leave out sslmode, on a trusted network or a tunnel".into(),
                    ));
                }
                _ => kept.push(parameter),
            }
        }
        let (at, mark) = (if user.is_empty() { "" } else { "@" }, if kept.is_empty() { "" } else { "?" });
        let password = password.map(|secret| percent_decode_str(secret).decode_utf8().map(String::from)).transpose();
        let url = format!("postgres://{user}{at}{place}{mark}{}", kept.join("&"));
        let address = Self { url, password: password.map_err(|_| malformed())? };
        crate::database::postgres::is_well_formed(&address)?.then_some(address).ok_or_else(malformed)
    }

    /// The URL's, or else the environment's.
    pub fn password(&self) -> Option<String> {
        self.password.clone().or_else(|| std::env::var(PASSWORD_VARIABLE).ok())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.url)
    }
}

#[cfg(all(test, feature = "postgres"))]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_taken_out_or_the_url_refused() {
        for (text, shown, password) in [
            ("postgres://me:s%40cret@db:5433/runs", "postgres://me@db:5433/runs", "s@cret"),
            ("postgresql://me:a:b/c?d@db/runs", "postgres://me@db/runs", "a:b/c?d"),
            ("postgres://db/runs?user=me&password=secret&port=1", "postgres://db/runs?user=me&port=1", "secret"),
        ] {
            let address = Address::parse(text).unwrap();
            assert_eq!((&*address.to_string(), &*address.password().unwrap()), (shown, password));
        }
        for text in [
            "postgres://me:se@cret@db/runs",
            "postgres://db:1/runs?password=se@cret",
            "postgres://db/runs?password=se&cret=1",
            "postgres://me:secret/runs",
            "mysql://me:secret@db/runs",
            "host=db password=secret",
        ] {
            assert!(!Address::parse(text).err().unwrap().0.contains("cret"), "{text}");
        }
    }
}
