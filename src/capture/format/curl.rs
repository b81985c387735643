//! curl commands in bash quoting, as browsers and proxies copy them.

use crate::capture::frame::{self, Outcomes, Reader, Step};
use crate::capture::options::Options;
use crate::capture::{address, shell};
use crate::delivery::{Delivery, Fidelity, Request, Spot};
use crate::document::Document;
use crate::text;

/// Options that take a value which says nothing about the request.
const IGNORED: &str = "-o --output -u --user -b --cookie -c --cookie-jar -x --proxy -m --max-time \
    --connect-timeout -w --write-out -e --referer --cacert --cert -E --key --resolve --connect-to \
    --retry -D --dump-header --max-redirs --noproxy";

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    let first = frame::first_lines(head).find(|line| !line.starts_with(b"#"))?;
    let command = first.strip_prefix(b"$ ").unwrap_or(first);
    // Carets are cmd.exe's quoting, which loses every character beyond ASCII.
    if !command.starts_with(b"curl ") || text::contains(first, " ^\"") {
        return None;
    }
    Some(Box::new(|input, sink| frame::steps(input, sink, step)))
}

fn step(text: &[u8], last: bool, spot: Spot, outcomes: &mut Outcomes) -> Step {
    let Some(command) = shell::command(text, last) else {
        if !last {
            return Step::More;
        }
        outcomes.push((spot, Err("a quote is never closed; copy the command again".into())));
        return Step::Took(text.len());
    };
    let too_long = command.words.len() > shell::MAX_WORDS;
    let mut words = command.words.into_iter().skip_while(|word| word == b"$");
    if words.next().is_some_and(|program| program == b"curl") {
        let outcome = if too_long {
            Err(format!("the command passes the limit of {} words; remove it", shell::MAX_WORDS))
        } else if command.expands {
            Err("the command uses a shell variable or substitution; write its value in single quotes".into())
        } else {
            request(words).map(|request| Delivery { request, ..Delivery::default() })
        };
        outcomes.push((spot, outcome));
    }
    Step::Took(command.length)
}

fn request(mut words: impl Iterator<Item = Vec<u8>>) -> Result<Request, String> {
    let mut request = Request { fidelity: Fidelity::Exact, ..Request::default() };
    let mut data: Vec<Vec<u8>> = Vec::new();
    while let Some(word) = words.next() {
        let (option, attached) = split_option(&word);
        let mut value = || {
            attached
                .map(<[u8]>::to_vec)
                .or_else(|| words.next())
                .ok_or(format!("{option} has no value; copy the command again"))
        };
        let mut text = || value().map(|value| String::from_utf8_lossy(&value).into_owned());
        match option.as_str() {
            "-X" | "--request" => request.method = text()?.into(),
            "--url" => request.url = text()?,
            "-A" | "--user-agent" => request.headers.push("User-Agent", &text()?),
            "-H" | "--header" => {
                if let Some((name, value)) = text()?.split_once(':').filter(|(_, value)| !value.is_empty()) {
                    request.headers.push(name.trim(), value);
                }
            }
            "-d" | "--data" | "--data-ascii" | "--data-binary" | "--data-raw" | "--json" => {
                let value = value()?;
                if value.starts_with(b"@") && option != "--data-raw" {
                    return Err("the body is in another file, which is not opened; paste it in with --data-raw".into());
                }
                data.push(value);
            }
            "--data-urlencode" => {
                let text = text()?;
                let (name, value) = text.split_at(text.find('=').map_or(0, |at| at + 1));
                data.push(
                    form_urlencoded::byte_serialize(value.as_bytes())
                        .fold(name.to_owned(), |pair, part| pair + part)
                        .into(),
                );
                request.fidelity = Fidelity::Rewritten;
            }
            "-F" | "--form" | "-T" | "--upload-file" => {
                return Err(format!("{option} builds the body from other files; paste it in with --data-raw"));
            }
            _ if IGNORED.split_whitespace().any(|ignored| ignored == option) => drop(value()?),
            _ if !word.starts_with(b"-") && request.url.is_empty() => {
                request.url = String::from_utf8_lossy(&word).into_owned()
            }
            _ => {}
        }
    }
    complete(request, &data)
}

/// Fills in what curl would: the scheme, the method, and one body from all the `data` options.
fn complete(mut request: Request, data: &[Vec<u8>]) -> Result<Request, String> {
    if request.url.is_empty() {
        return Err("the command has no URL; copy it again".into());
    }
    if !request.url.contains("://") {
        request.url.insert_str(0, "http://");
    }
    request.url = address::with_host_header(&request.url, &request.headers);
    if request.method.is_empty() && data.is_empty() {
        request.method = "GET".into();
    }
    if data.is_empty() {
        request.fidelity = Fidelity::Absent;
    }
    let mut body = data.join(&b'&');
    // mitmproxy writes control characters as \x0a inside plain quotes.
    if text::contains(&body, "\\x0") && Document::json(&body).is_err() {
        body = text::replace(&text::replace(&body, b"\\x0a", b"\n"), b"\\x0d", b"\r");
        request.fidelity = Fidelity::Rewritten;
    }
    Ok(Request { body: body.into(), ..request })
}

/// An option's name, and its value where the two are one word: `-XPOST`, `-sSd{}`, `--data={}`.
fn split_option(word: &[u8]) -> (String, Option<&[u8]>) {
    let name = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match word {
        [b'-', b'-', ..] => match memchr::memchr(b'=', word) {
            Some(at) => (name(&word[..at]), Some(&word[at + 1..])),
            None => (name(word), None),
        },
        [b'-', letters @ ..] => match letters.iter().position(|letter| b"XHdAFToubcxmweED".contains(letter)) {
            Some(at) => (name(&[b'-', letters[at]]), Some(&letters[at + 1..]).filter(|value| !value.is_empty())),
            None => (name(word), None),
        },
        _ => (String::new(), None),
    }
}
