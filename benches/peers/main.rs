//! Times the release binary beside each peer, in one run.

mod evidence;
mod load;
mod measure;

use std::fmt::{Display, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use evidence::Traffic;
use measure::{Scratch, free_port};

const RUNS: usize = 5;
const QUICK_RUNS: usize = 51;

#[derive(Parser)]
struct Arguments {
    /// With none, all are run
    parts: Vec<Part>,
    /// Only write the generated evidence into this folder
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    /// With --write, the most deliveries in a file
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    at_most: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Read,
    Replay,
    Listen,
    Lookup,
    Small,
}

const EVIDENCE: [(&str, Traffic, usize); 3] = [
    ("orders", Traffic::ORDERS, 200_000),
    ("mixed", Traffic::MIXED, 50_000),
    ("one-order", Traffic::ONE_ORDER, 100_000),
];

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(folder) = arguments.write {
        return EVIDENCE.iter().try_for_each(|(name, traffic, count)| {
            traffic.write(arguments.at_most.min(*count), &folder.join(format!("{name}.jsonl")))
        });
    }
    println!("| work | hooksleuth | peer | peer's cost | times as fast |\n|---|---|---|---|---|");
    for part in if arguments.parts.is_empty() { Part::value_variants() } else { &arguments.parts } {
        let run = match part {
            Part::Read => read,
            Part::Replay => replay,
            Part::Listen => listen,
            Part::Lookup => lookup,
            Part::Small => small,
        };
        run(&Scratch::new()?)?;
    }
    Ok(())
}

fn row(work: &str, own: impl Display, peer: &str, theirs: impl Display, ratio: f64) {
    println!("| {work} | {own} | {peer} | {theirs} | {ratio:.2} |");
}

fn read(scratch: &Scratch) -> Result<()> {
    let deliveries = "select headers['X-WC-Webhook-ID'] as webhook, headers['X-WC-Webhook-Delivery-ID'] as delivery,
        sha256(body) as hash, json_extract_string(body, ['$.id', '$.status']) as fields, headers, body
        from read_json('a.jsonl', columns = {headers: 'MAP(VARCHAR, VARCHAR)', body: 'VARCHAR'})";
    let doubled = "select count(*) from (select 1 from d group by fields[1], hash having count(distinct webhook) > 1)";
    std::fs::write(scratch.path("query.sql"), format!("create view d as {deliveries}; {doubled};"))?;
    std::fs::write(scratch.path("store.sql"), format!("create table d as {deliveries}; {doubled};"))?;
    for (name, traffic, count) in EVIDENCE {
        traffic.write(count, &scratch.path("a.jsonl"))?;
        let own = scratch.time(RUNS, "hooksleuth explain a.jsonl --secret env:SECRET")?;
        let peer = scratch.time(RUNS, "duckdb -f query.sql")?;
        row(&format!("`explain`, {count} {name}"), own, "DuckDB in memory", peer, peer.seconds / own.seconds);

        let own = scratch.time(RUNS, "hooksleuth import a.jsonl --secret env:SECRET --ledger new.db")?;
        let own_text = format!("{own}; file {:.0} MB", scratch.megabytes("new.db")?);
        let peer = scratch.time(RUNS, "duckdb new.duckdb -f store.sql")?;
        let peer_text = format!("{peer}; file {:.0} MB", scratch.megabytes("new.duckdb")?);
        row(&format!("`import`, {count} {name}"), own_text, "DuckDB to a file", peer_text, peer.seconds / own.seconds);
    }
    Ok(())
}

fn replay(scratch: &Scratch) -> Result<()> {
    const COUNT: usize = 30_000;
    let port = free_port()?;
    let folders =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path temp;")).concat();
    let site = format!("server {{ listen 127.0.0.1:{port}; keepalive_requests 100000; return 200; }}");
    let settings = format!("daemon off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {site} }}");
    std::fs::write(scratch.path("nginx.conf"), settings)?;
    let _nginx = scratch.serve(port, &format!("nginx -e stderr -p {} -c nginx.conf", scratch.path("").display()))?;

    Traffic::DISTINCT.write(COUNT, &scratch.path("a.jsonl"))?;
    let (url, mut requests) = (format!("http://127.0.0.1:{port}/"), Vec::new());
    for delivery in Traffic::DISTINCT.deliveries(COUNT) {
        let mut request = format!("url = {url}\ndata-binary = {:?}\n", delivery.body);
        delivery.headers.iter().try_for_each(|(name, value)| writeln!(request, "header = \"{name}: {value}\""))?;
        requests.push(request);
    }
    std::fs::write(scratch.path("requests"), requests.join("next\n"))?;

    let line = format!("hooksleuth replay a.jsonl --secret env:SECRET --to {url} --concurrency 64 --ledger new.db");
    let own = scratch.time(RUNS, &line)?;
    let accepted = scratch.output("hooksleuth ledger list --state accepted --json --ledger new.db")?.lines().count();
    ensure!(accepted == COUNT, "{accepted} operations were accepted");
    let peer = scratch.time(RUNS, "curl --silent --parallel --parallel-max 64 -K requests")?;
    row(&format!("`replay`, {COUNT} operations"), own, "curl --parallel", peer, peer.seconds / own.seconds);
    Ok(())
}

fn listen(scratch: &Scratch) -> Result<()> {
    const COUNT: usize = 40_000;
    let requests: Vec<String> = Traffic::DISTINCT.deliveries(COUNT).map(|delivery| load::wire(&delivery)).collect();
    let rule = serde_json::json!({ "match": {
        "type": "payload-hmac-sha256", "secret": evidence::SECRET, "parameter": { "source": "header", "name": "X-Digest" },
    } });
    let hook = serde_json::json!([{
        "id": "a", "execute-command": "/bin/true", "trigger-rule": rule, "trigger-rule-mismatch-http-response-code": 401,
    }]);
    std::fs::write(scratch.path("hooks.json"), hook.to_string())?;
    let measure = |line: &dyn Fn(u16) -> String| {
        let port = free_port()?;
        let server = scratch.serve(port, &line(port))?;
        let load::Load { per_second, p99 } = load::send(port, &requests, 64)?;
        let (p99, peak) = (p99.as_secs_f64() * 1000.0, server.peak_megabytes()?);
        anyhow::Ok((per_second, format!("{per_second:.0}/s, p99 {p99:.1} ms, {peak:.0} MB")))
    };
    let own = measure(&|port| format!("hooksleuth listen --bind 127.0.0.1:{port} --secret env:SECRET --ledger a.db"))?;
    let stored = scratch.output("hooksleuth fingerprint --json --ledger a.db")?.lines().count();
    ensure!(stored == COUNT, "{stored} deliveries were stored");
    let peer = measure(&|port| format!("webhook -hooks hooks.json -ip 127.0.0.1 -port {port}"))?;
    row(&format!("`listen`, {COUNT} requests"), own.1, "adnanh/webhook", peer.1, own.0 / peer.0);
    Ok(())
}

fn lookup(scratch: &Scratch) -> Result<()> {
    let traffic = Traffic { body_bytes: 1000..=1000, ..Traffic::DISTINCT };
    for (count, ledger) in [(10_000, "small.db"), (1_000_000, "large.db")] {
        traffic.write(count, &scratch.path("a.jsonl"))?;
        scratch.output(&format!("hooksleuth replay a.jsonl --ledger {ledger}"))?;
    }
    let scan = scratch.time(1, "hooksleuth explain a.jsonl --resource 500000")?;
    let key = |resource: &str, ledger: &str| {
        let listed =
            scratch.output(&format!("hooksleuth ledger list --resource {resource} --json --ledger {ledger}"))?;
        anyhow::Ok(serde_json::from_str::<serde_json::Value>(&listed)?["key"].as_str().unwrap_or_default().to_owned())
    };
    let keys = [key("500000", "large.db")?, key("5000", "small.db")?];
    for (command, [large, small]) in
        [("explain --resource", ["500000", "5000"].map(String::from)), ("ledger show", keys)]
    {
        let own = scratch.time(QUICK_RUNS, &format!("hooksleuth {command} {large} --ledger large.db"))?;
        let small = scratch.time(QUICK_RUNS, &format!("hooksleuth {command} {small} --ledger small.db"))?;
        let work = format!("`{command}`, ledger of 1000000");
        row(&work, own, "scanning the file", scan, scan.seconds / own.seconds);
        row(&work, own, "a ledger of 10000", small, small.seconds / own.seconds);
    }
    Ok(())
}

fn small(scratch: &Scratch) -> Result<()> {
    Traffic::MIXED.write(12, &scratch.path("a.jsonl"))?;
    let start = scratch.time(QUICK_RUNS, "hooksleuth --version")?;
    for command in ["explain", "fingerprint", "registrations", "verify", "export", "import", "replay"] {
        let own =
            scratch.time(QUICK_RUNS, &format!("hooksleuth {command} a.jsonl --secret env:SECRET --ledger new.db"))?;
        row(&format!("`{command}`, 12 mixed"), own, "`--version`", start, start.seconds / own.seconds);
    }
    scratch.output("hooksleuth replay a.jsonl --ledger old.db")?;
    for command in ["import a.jsonl", "replay a.jsonl", "ledger list"] {
        let own = scratch.time(QUICK_RUNS, &format!("hooksleuth {command} --secret env:SECRET --ledger old.db"))?;
        let work = format!("`{}`, a ledger that has them", command.trim_end_matches(" a.jsonl"));
        row(&work, own, "`--version`", start, start.seconds / own.seconds);
    }
    Ok(())
}
