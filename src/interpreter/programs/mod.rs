//! Pure models of the programs that guards use.

mod awk;
mod date;
mod digest;
mod disk;
mod find;
mod grep;
mod jq;
mod lines;
mod options;
mod perl;
mod scan;
mod sed;
mod system;
mod text;
mod tool;
mod writers;

pub use date::formatted;
pub use digest::hex_digest;
use tool::{Done, Tool};
pub use writers::note_writes;

use super::catalog::OUTSIDE;
use super::process::{Output, Process};
use super::run::{Flow, Run, give_up};

type Model = fn(&mut Tool) -> Done;

/// `None` when `name` has no model, which makes it an outside call.
pub fn run(run: &mut Run, name: &str, process: &Process) -> Option<Flow<Output>> {
    let is_by_bytes = |name: &str| {
        let is_c = || process.env.get("LC_ALL").is_some_and(|locale| locale == "C" || locale == "POSIX");
        ["awk", "egrep", "grep", "sed", "wc"].contains(&name) && is_c() && !run.job.payload.is_ascii()
    };
    let bytewise: Model = |_| tool::unmodelled("text that is not ASCII, under `LC_ALL=C`");
    let output = if is_by_bytes(name) { Some(bytewise) } else { model(name) }
        .and_then(|model| Tool::new(run, name, process).finish(model));
    // A scenario's later steps would take the file for unchanged.
    if output.is_none() && run.closed().is_some() && OUTSIDE.file_writers.has(name) {
        return Some(give_up(&process.loc, format!("what this `{name}` writes is not modelled")));
    }
    if output.is_none() {
        note_writes(run, process);
    }
    output
}

fn model(name: &str) -> Option<Model> {
    Some(match name {
        "awk" | "gawk" | "mawk" | "nawk" => awk::awk,
        "base64" => text::base64,
        "basename" => disk::basename,
        "cat" => lines::cat,
        "chmod" | "sync" => |_| Ok(()),
        "cksum" | "md5" | "md5sum" | "sha1sum" | "sha256sum" | "sha512sum" | "shasum" => digest::checksum,
        "cp" | "mv" => disk::copy,
        "cut" => text::cut,
        "date" => date::date,
        "cmp" | "diff" => digest::compare,
        "openssl" => digest::openssl,
        "dirname" => disk::dirname,
        "expr" => system::expr,
        "find" => disk::find,
        "git" => system::git,
        "grep" | "egrep" | "fgrep" | "ggrep" | "rg" => grep::grep,
        "head" | "tail" => lines::head_or_tail,
        "hostname" | "id" | "nproc" | "whoami" => system::ambient,
        "jq" => jq::jq,
        "ls" => disk::ls,
        "mkdir" => disk::mkdir,
        "mktemp" => disk::mktemp,
        "paste" => lines::paste,
        "perl" => perl::perl,
        "printenv" => system::printenv,
        "readlink" | "realpath" => disk::realpath,
        "rev" | "tac" => lines::reverse,
        "rm" | "rmdir" | "unlink" => disk::remove,
        "sed" | "gsed" => sed::sed,
        "seq" => system::seq,
        "sort" => lines::sort,
        "stat" => disk::stat,
        "tee" => lines::tee,
        "touch" => disk::touch,
        "tr" => text::tr,
        "uname" => system::uname,
        "uniq" => lines::uniq,
        "uuidgen" => system::fresh,
        "wc" => lines::wc,
        _ => return None,
    })
}
