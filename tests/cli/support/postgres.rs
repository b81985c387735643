//! A database of its own for each test, on the server that .ci/with-postgres starts.

use std::any::Any;
use std::sync::RwLock;

/// Held alone by a test that restarts the server.
static SERVER: RwLock<()> = RwLock::new(());

pub struct Database {
    pub url: String,
    _server: Box<dyn Any>,
}

pub fn setting(name: &str) -> String {
    std::env::var(format!("TEST_POSTGRES_{name}")).expect("run the ignored tests through .ci/with-postgres")
}

/// The first column of each row.
pub fn query(url: &str, sql: &str) -> Vec<String> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        let first = |message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        };
        client.simple_query(sql).await.unwrap().into_iter().filter_map(first).collect()
    })
}

impl Database {
    pub fn create() -> Database {
        Database::holding(Box::new(SERVER.read()))
    }

    pub fn alone() -> Database {
        Database::holding(Box::new(SERVER.write()))
    }

    fn holding(server: Box<dyn Any>) -> Database {
        let name = format!("test_{}", fastrand::u64(..));
        query(&format!("{}/postgres", setting("URL")), &format!("CREATE DATABASE {name}"));
        Database { url: format!("{}/{name}", setting("URL")), _server: server }
    }
}
