//! `curl` and `wget` in a world whose HTTP responses are stated.

use super::{Output, Process};
use crate::interpreter::Act;
use crate::interpreter::calls::Reply;
use crate::interpreter::run::{Flow, Run, Status};
use crate::source::paths;

/// `None` when the request has no stated response.
pub(super) fn request(
    run: &mut Run,
    name: &str,
    limit: Option<f64>,
    process: &Process,
) -> Flow<Option<Output>> {
    let (argv, curl) = (&process.argv, name == "curl");
    let Some(url) = argv.iter().find(|word| word.starts_with("http://") || word.starts_with("https://"))
    else {
        return Ok(None);
    };
    // A short option may end a cluster, as in `-sSo`.
    let at = |letter: char, long: &str| {
        let is_short =
            |word: &str| !word.starts_with("--") && word.starts_with('-') && word.ends_with(letter);
        argv.iter().position(|word| is_short(word) || word == long)
    };
    let value = |letter, long| at(letter, long).map(|at| process.word(at + 1));
    let sends = at('d', "--json").is_some()
        || argv.iter().any(|word| word.starts_with("--data") || word.starts_with("--post"));
    let method = value('X', "--request").unwrap_or(if sends { "POST" } else { "GET" });
    let Some(reply) = run.stated_response(method, url, limit.or(process.limit))? else { return Ok(None) };
    run.note(Act::Call { argv: argv.clone(), limit }, &process.loc);
    let fails = !curl
        || argv.iter().any(|word| {
            word == "--fail" || (word.starts_with('-') && !word.starts_with("--") && word.contains('f'))
        });
    let (code, http_status, mut body) = match reply {
        Reply::Done { status: Status::Code(0), .. } if fails && run.http_status() >= 400 => {
            (if curl { 22 } else { 8 }, run.http_status(), String::new())
        }
        Reply::Done { status: Status::Code(0), stdout } => (0, run.http_status(), stdout),
        Reply::TimedOut if curl => (28, 0, String::new()),
        _ => (if curl { 7 } else { 4 }, 0, String::new()),
    };
    let target = if curl { value('o', "--output") } else { value('O', "--output-document") };
    match target {
        Some("-") => {}
        None if curl || argv.iter().any(|word| word.ends_with("O-")) => {}
        None | Some("/dev/null") => body.clear(),
        Some(file) => {
            run.write_file(&paths::join(&process.cwd, file), &std::mem::take(&mut body), false, &process.loc)
        }
    }
    if let Some(format) = value('w', "--write-out").filter(|_| curl) {
        let text = format.replace("%{http_code}", &format!("{http_status:03}")).replace("\\n", "\n");
        body += &if text.contains("%{") {
            run.unmodelled("this `--write-out` format", &process.loc)
        } else {
            text
        };
    }
    Ok(Some(Output::new(code, body, String::new())))
}
