//! The documentation, the help and the completions say what the binary does.

use std::path::Path;

use clap::CommandFactory;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

/// Runs each `$ ` line of a page's `console` blocks, and compares what follows it with the output.
fn run_examples(name: &str) {
    let mut sandbox = Sandbox::new();
    // Printed commands would name it.
    sandbox.variables.remove("HOOKSLEUTH_LEDGER");
    std::os::unix::fs::symlink(Path::new(ROOT).join("fixtures"), sandbox.path("fixtures")).unwrap();
    let text = page(name);
    let blocks = text.split("```console\n").skip(1).map(|block| format!("\n{}", block.split("```").next().unwrap()));
    let examples: Vec<String> =
        blocks.flat_map(|block| block.split("\n$ ").skip(1).map(str::to_owned).collect::<Vec<_>>()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let end = example
            .match_indices('\n')
            .map(|(at, _)| at)
            .find(|at| !example[..*at].ends_with('\\'))
            .unwrap_or(example.len());
        let (command, expected) = example.split_at(end);
        let ran = Ran::from(sandbox.shell(command).output().unwrap());
        assert_eq!(ran.stdout.trim_end(), expected.trim_matches('\n'), "{name}: {command}\n{}", ran.stderr);
    }
}

#[test]
fn the_readmes_examples_show_real_output() {
    run_examples("README.md");
}

#[test]
fn the_walkthroughs_examples_show_real_output() {
    run_examples("docs/investigation.md");
}

#[test]
fn the_nginx_format_to_paste_is_read() {
    let (sandbox, text) = (Sandbox::new(), page("docs/evidence.md"));
    let directive = text.split("```nginx\n").nth(1).unwrap().split(';').next().unwrap();
    let sent = deliveries::orders(1).remove(0);
    let mut line: String = directive.split('\'').skip(1).step_by(2).collect();
    let headers = sent
        .headers
        .iter()
        .map(|(name, value)| (format!("http_{}", name.to_lowercase().replace('-', "_")), value.clone()));
    let others =
        [("msec", "1773482401.000"), ("status", "200"), ("request_uri", "/hooks"), ("request_body", &sent.body)]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
    for (name, value) in headers.chain(others) {
        line = line.replace(&format!("\"${name}\""), &json!(value).to_string());
    }
    let unset: Vec<String> =
        line.split('"').filter(|part| part.starts_with('$')).map(|part| format!("\"{part}\"")).collect();
    sandbox.write("hooks.log", unset.iter().fold(line, |line, variable| line.replace(variable, "\"\"")));
    let row = &sandbox.rows("fingerprint hooks.log --secret env:SECRET")[0];
    assert_eq!(
        [&row["signature"], &row["registration"], &row["topic"], &row["received_at"]],
        ["valid", "1", "order.updated", "2026-03-14T10:00:01Z"]
    );
}

#[test]
fn the_docs_name_every_finding_provider_reason_and_scenario() {
    use strum::{IntoEnumIterator, VariantNames};
    let names = |page_name: &str, names: Vec<String>| {
        let text = page(page_name);
        let missing: Vec<_> = names.into_iter().filter(|name| !text.contains(&format!("`{name}`"))).collect();
        assert!(missing.is_empty(), "{page_name} lacks {missing:?}");
    };
    names("docs/findings.md", hooksleuth::forensics::FindingKind::VARIANTS.iter().map(ToString::to_string).collect());
    names("docs/providers.md", hooksleuth::provider::Providers::default().names().map(str::to_owned).collect());
    names("docs/replay.md", hooksleuth::decision::Reason::VARIANTS.iter().map(ToString::to_string).collect());
    names("docs/drill.md", hooksleuth::drill::Scenario::iter().map(|scenario| scenario.to_string()).collect());
}

#[test]
fn every_command_has_an_example_and_a_manual_page() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "man pages");
    assert!(sandbox.read("pages/hooksleuth-replay.1").contains("How often one operation is tried in this run"));
    let cli = hooksleuth::cli::Cli::command();
    cli.clone().debug_assert();
    let nested = cli.get_subcommands().flat_map(|parent| {
        parent.get_subcommands().map(move |own| format!("{} {}", parent.get_name(), own.get_name()))
    });
    for name in cli.get_subcommands().map(|command| command.get_name().to_owned()).chain(nested) {
        let help = sandbox.expect(0, &format!("{name} --help")).stdout;
        assert!(
            help.split("Example").nth(1).is_some_and(|examples| examples.contains(&format!("hooksleuth {name} "))),
            "{name}"
        );
        let examples = |help: &str| help.split("Example").nth(1).map(str::to_owned);
        let at =
            |width| Ran::from(sandbox.shell(&format!("COLUMNS={width} hooksleuth {name} --help")).output().unwrap());
        assert_eq!(examples(&at(80).stdout), examples(&at(200).stdout), "a wrapped example cannot be pasted");
        assert!(sandbox.read(&format!("pages/hooksleuth-{}.1", name.replace(' ', "-"))).contains("Example"), "{name}");
    }
}

#[test]
fn the_completions_are_current() {
    let sandbox = Sandbox::new();
    for (shell, file) in [
        ("bash", "hooksleuth.bash"),
        ("zsh", "_hooksleuth"),
        ("fish", "hooksleuth.fish"),
        ("powershell", "_hooksleuth.ps1"),
    ] {
        let current = sandbox.expect(0, &format!("completions {shell}")).stdout;
        assert!(
            current == page(&format!("completions/{file}")),
            "run: cargo run -- completions {shell} > completions/{file}"
        );
    }
}
