//! Reads a connection URL and the `PG*` variables as psql does.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::keywords::{Keywords, in_home};
use super::tls;

const VARIABLES: [(&str, &str); 18] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("service", "PGSERVICE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslcrl", "PGSSLCRL"),
];

/// Without the keepalives, a server that vanishes would hold a run for hours.
const DEFAULTS: [(&str, &str); 5] = [
    ("application_name", "hooksleuth"),
    ("connect_timeout", "10"),
    ("keepalives_idle", "15"),
    ("keepalives_interval", "5"),
    ("keepalives_count", "3"),
];

pub struct ConnectionSettings {
    /// In the order in which to try them. Never empty.
    servers: Vec<Server>,
}

struct Server {
    config: Config,
    tls: MakeRustlsConnect,
}

impl ConnectionSettings {
    pub fn new(url: &str) -> Result<ConnectionSettings> {
        let mut keywords = parse(url);
        if let Some(service) = keywords.remove("service").or_else(|| variable("PGSERVICE")) {
            keywords = read_service(&service)?.into_iter().chain(keywords).collect();
        }
        for (keyword, name) in VARIABLES.into_iter().filter(|(keyword, _)| *keyword != "service") {
            if let Some(value) = variable(name) {
                keywords.entry(keyword.to_owned()).or_insert(value);
            }
        }
        keywords.entry("user".into()).or_insert_with(|| whoami::username().unwrap_or_default());
        for (keyword, value) in DEFAULTS {
            keywords.entry(keyword.into()).or_insert(value.into());
        }
        translate(&mut keywords)?;
        if !keywords.contains_key("host") && !keywords.contains_key("hostaddr") {
            keywords.insert("host".into(), "/var/run/postgresql,/tmp".into());
        }
        Ok(ConnectionSettings { servers: each_server(&keywords)?.into_iter().map(Server::new).collect::<Result<_>>()? })
    }

    /// Connects to the first server that will do. If none does, the error is the last one's.
    pub async fn connect(&self) -> Result<Client, tokio_postgres::Error> {
        let (last, others) = self.servers.split_last().expect("a host, given or by default");
        for server in others {
            if let Ok(client) = server.connect().await {
                return Ok(client);
            }
        }
        last.connect().await
    }
}

/// Puts libpq's keywords into the words of tokio-postgres, which knows fewer.
fn translate(keywords: &mut Keywords) -> Result<()> {
    if let Some(count) = keywords.remove("keepalives_count") {
        keywords.insert("keepalives_retries".into(), count);
    }
    // This says how a terminal spells text. The ledger's is always UTF-8.
    keywords.remove("client_encoding");
    if let Some(mode) = keywords.remove("gssencmode").filter(|mode| mode != "disable" && mode != "prefer") {
        bail!("gssencmode={mode} is not supported; encrypt with sslmode=verify-full");
    }
    if let Some(wanted) = keywords.get_mut("target_session_attrs") {
        match wanted.as_str() {
            "primary" => *wanted = "read-write".into(),
            "standby" => *wanted = "read-only".into(),
            "prefer-standby" => *wanted = "any".into(),
            _ => {}
        }
    }
    Ok(())
}

/// The keywords of each host in a list. Each has its own `sslmode`, and its own line in the password file.
fn each_server(keywords: &Keywords) -> Result<Vec<Keywords>> {
    const LISTS: [&str; 3] = ["host", "hostaddr", "port"];
    let lists = LISTS.map(|name| keywords.get(name).map_or(Vec::new(), |list| list.split(',').collect_vec()));
    let count = lists[0].len().max(lists[1].len());
    let mut servers = vec![keywords.clone(); count];
    for (name, list) in LISTS.into_iter().zip(lists) {
        if !(list.is_empty() || list.len() == count || (name == "port" && list.len() == 1)) {
            bail!("the URL names {count} servers, so {name} must have a value for each");
        }
        for (server, value) in servers.iter_mut().zip(list.into_iter().cycle()) {
            if value.is_empty() {
                server.remove(name);
            } else {
                server.insert(name.into(), value.into());
            }
        }
    }
    if keywords.get("load_balance_hosts").is_some_and(|order| order == "random") {
        fastrand::shuffle(&mut servers);
    }
    Ok(servers)
}

impl Server {
    fn new(mut keywords: Keywords) -> Result<Server> {
        let passfile = keywords.remove("passfile").map_or_else(|| in_home(".pgpass"), PathBuf::from);
        if let Some(password) = look_up_password(&passfile, &keywords) {
            keywords.entry("password".into()).or_insert(password);
        }
        let tls = tls::connector(&mut keywords)?;
        let quote = |value: &str| value.replace('\\', r"\\").replace('\'', r"\'");
        let text = keywords.iter().map(|(keyword, value)| format!("{keyword}='{}'", quote(value))).join(" ");
        // With a stray ? or & in the password, part of it becomes a keyword, so none is quoted.
        let mut config: Config = text.parse().map_err(|_| {
            let known = VARIABLES.map(|(keyword, _)| keyword).join(", ");
            anyhow!(
                "the URL has a bad value or an unknown parameter; percent-encode the password, and use only {known}"
            )
        })?;
        config.tcp_user_timeout(Duration::from_secs(30));
        Ok(Server { config, tls })
    }

    async fn connect(&self) -> Result<Client, tokio_postgres::Error> {
        let (client, connection) = self.config.connect(self.tls.clone()).await?;
        tokio::spawn(connection);
        Ok(client)
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The credentials, the rest up to the query, and the query.
fn split(url: &str) -> (&str, &str, &str) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    // A password may hold an unescaped / or ?, but an @ after a parameter's = is that parameter's.
    let is_parameter = |at: usize| VARIABLES.iter().any(|(keyword, _)| rest[..at].contains(&format!("?{keyword}=")));
    let at = rest.rmatch_indices('@').map(|(at, _)| at).find(|at| !is_parameter(*at));
    let (credentials, rest) = at.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    (credentials, place, query)
}

pub fn without_password(url: &str) -> String {
    let (credentials, place, query) = split(url);
    let user = credentials.split(':').next().filter(|user| !user.is_empty()).map(|user| format!("{user}@"));
    let shown = |pair: &&str| {
        VARIABLES.iter().any(|(keyword, _)| *keyword != "password" && pair.starts_with(&format!("{keyword}=")))
    };
    let query = query.split('&').filter(shown).join("&");
    format!("postgres://{}{place}{}{query}", user.unwrap_or_default(), if query.is_empty() { "" } else { "?" })
}

fn parse(url: &str) -> Keywords {
    let (credentials, place, query) = split(url);
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, dbname) = place.split_once('/').unwrap_or((place, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = hosts
        .split(',')
        .map(|host| host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((host, "")))
        .map(|(host, port)| (host.trim_matches(['[', ']']), port))
        .unzip();
    let (host, port) = (hosts.join(","), ports.join(","));
    let named = [("user", user), ("password", password), ("host", &host), ("port", &port), ("dbname", dbname)];
    let pairs = named.into_iter().chain(query.split('&').filter_map(|pair| pair.split_once('=')));
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    pairs
        .filter(|(_, value)| !value.trim_matches(',').is_empty())
        .map(|(keyword, value)| (decode(keyword), decode(value)))
        .collect()
}

fn read_service(name: &str) -> Result<Keywords> {
    let path = variable("PGSERVICEFILE").map_or_else(|| in_home(".pg_service.conf"), PathBuf::from);
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut lines = text.lines().map(str::trim).skip_while(|line| *line != format!("[{name}]"));
    if lines.next().is_none() {
        bail!("{} has no service {name:?}", path.display());
    }
    let section = lines.take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with('#'));
    Ok(section.filter_map(|line| line.split_once('=')).map(|(keyword, value)| (keyword.into(), value.into())).collect())
}

/// The first line of `host:port:database:user:password` that fits.
fn look_up_password(path: &Path, keywords: &Keywords) -> Option<String> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o077 != 0 {
        return None;
    }
    let value = |keyword: &str, default| keywords.get(keyword).map_or(default, String::as_str);
    let user = value("user", "");
    let host = Some(value("host", "localhost")).filter(|host| !host.starts_with('/')).unwrap_or("localhost");
    let wanted = [host, value("port", "5432"), value("dbname", user), user];
    std::fs::read_to_string(path).ok()?.lines().find_map(|line| {
        let (mut fields, mut letters) = (vec![String::new()], line.chars());
        while let Some(letter) = letters.next() {
            match letter {
                ':' if fields.len() < 5 => fields.push(String::new()),
                '\\' => fields.last_mut()?.extend(letters.next()),
                _ => fields.last_mut()?.push(letter),
            }
        }
        let fits =
            fields.len() == 5 && fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        if fits { fields.pop() } else { None }
    })
}

#[cfg(test)]
mod tests {
    use tokio_postgres::config::SslMode;

    use super::*;

    #[test]
    fn the_password_never_survives() {
        for url in [
            "postgres://ann:hunter2@db.example:5433/ops?sslmode=require",
            "postgres://ann:hun/ter2?x@db.example:5433/ops?sslmode=require",
            "postgresql://ann@db.example:5433/ops?password=hunter2&sslmode=require",
            "postgresql://ann@db.example:5433/ops?password=hun@ter2&sslmode=require",
        ] {
            assert_eq!(without_password(url), "postgres://ann@db.example:5433/ops?sslmode=require");
        }
    }

    /// Only reads the settings; nothing is connected to.
    fn modes(url: &str) -> Vec<SslMode> {
        let servers = each_server(&parse(url)).unwrap();
        servers.into_iter().map(|keywords| Server::new(keywords).unwrap().config.get_ssl_mode()).collect()
    }

    #[test]
    fn only_this_machine_is_spoken_to_in_plain_text_unasked() {
        use SslMode::{Disable, Prefer, Require};
        assert_eq!(modes("postgres://db.example,10.0.0.5,localhost.example/ops"), [Require; 3]);
        assert_eq!(modes("postgres://localhost,127.0.0.1,[::1]/ops"), [Prefer; 3]);
        assert_eq!(modes("postgres://localhost,db.example,%2Ftmp/ops"), [Prefer, Require, Disable]);
        assert_eq!(modes("postgres://localhost,%2Ftmp/ops?hostaddr=10.0.0.5,10.0.0.6"), [Require; 2]);
        assert_eq!(modes("postgres://%2Ftmp,localhost/ops?sslmode=require"), [Disable, Require]);
        assert_eq!(modes("postgres://db.example/ops?sslmode=prefer"), [Prefer]);
        assert_eq!(modes("postgres://db.example/ops?sslmode=disable"), [Disable]);
    }

    #[test]
    fn a_url_gives_libpq_keywords() {
        let keywords = parse("postgres://ann:p%40ss@[::1]:5433,b/ops?application_name=x");
        let expected = "application_name=x dbname=ops host=::1,b password=p@ss port=5433, user=ann";
        assert_eq!(keywords.iter().map(|(keyword, value)| format!("{keyword}={value}")).join(" "), expected);
    }
}
