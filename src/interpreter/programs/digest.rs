//! Checksums, HMACs and comparisons of files.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Digest;

use super::options::Options;
use super::tool::{Done, Stop, Tool};
use crate::interpreter::has_hole;
use crate::interpreter::run::Status;
use crate::syntax::regex::{Dialect, Pattern};

/// The hash, or with a key the HMAC, in hexadecimal. `None` for an algorithm that we lack.
pub fn hex_digest(algorithm: &str, key: Option<&[u8]>, text: &[u8]) -> Option<String> {
    macro_rules! with {
        ($hash:ty) => {
            match key {
                Some(key) => Hmac::<$hash>::new_from_slice(key)
                    .ok()?
                    .chain_update(text)
                    .finalize()
                    .into_bytes()
                    .to_vec(),
                None => <$hash>::digest(text).to_vec(),
            }
        };
    }
    let bytes = match algorithm {
        "md5" => with!(md5::Md5),
        "sha1" => with!(sha1::Sha1),
        "sha256" => with!(sha2::Sha256),
        "sha512" => with!(sha2::Sha512),
        _ => return None,
    };
    Some(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn sum(tool: &mut Tool, algorithm: &str, key: Option<&str>, text: &str) -> String {
    let is_known = !has_hole(text) && !key.is_some_and(has_hole);
    // The operands' names are left out, so that one text has one sum however it is read.
    is_known.then(|| hex_digest(algorithm, key.map(str::as_bytes), text.as_bytes())).flatten().unwrap_or_else(
        || match is_known {
            true => {
                tool.run.ambient(format!("the checksum {}", &crate::source::sha256(text.as_bytes())[..8]))
            }
            false => tool.run.derive(&format!("the {algorithm} sum"), &[key.unwrap_or(""), text].concat()),
        },
    )
}

/// `sha256sum` and its like.
pub fn checksum(tool: &mut Tool) -> Done {
    let options =
        Options::parse(tool.args(), "a:qbtcs", "check=c status=s quiet=s").or(Err(Stop::Outside))?;
    let algorithm = match tool.name {
        "shasum" => format!("sha{}", options.value('a').unwrap_or("1")),
        name => name.trim_end_matches("sum").to_owned(),
    };
    tool.status_is_answer = options.has('c');
    for (name, text) in tool.inputs(&options.operands)? {
        if options.has('c') {
            verify(tool, &algorithm, &text, options.has('s'))?;
        } else {
            let sum = sum(tool, &algorithm, None, &text);
            tool.line(&if tool.name == "md5" { sum } else { format!("{sum}  {name}") });
        }
    }
    Ok(())
}

fn verify(tool: &mut Tool, algorithm: &str, list: &str, quiet: bool) -> Done {
    let mut good = !list.trim().is_empty();
    for line in list.lines() {
        let Some((wanted, name)) = line.split_once(' ') else {
            return Err(if has_hole(line) {
                Stop::Open(list.to_owned())
            } else {
                Stop::Fail(1, "no checksum lines found".into())
            });
        };
        let name = name.trim_start_matches([' ', '*']);
        let found = tool.read(name)?.map(|text| sum(tool, algorithm, None, &text)).unwrap_or_default();
        let same = tool.test(&Pattern::new(Dialect::Equals, wanted), &found, tool.loc())?;
        good &= same;
        if !quiet {
            tool.line(&format!("{name}: {}", if same { "OK" } else { "FAILED" }));
        }
    }
    tool.status = Status::Code(i32::from(!good));
    Ok(())
}

/// `openssl dgst -sha256 [-hmac KEY] [-r] [FILE]`
pub fn openssl(tool: &mut Tool) -> Done {
    let is_algorithm = |word: &str| ["md5", "sha1", "sha256", "sha512"].contains(&word);
    let mut words = tool.args().iter().map(String::as_str);
    let mut algorithm = match words.next() {
        Some("dgst") => "sha256",
        Some(name) if is_algorithm(name) => name,
        _ => return Err(Stop::Outside),
    };
    let (mut key, mut reversed, mut names) = (None, false, Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix('-') {
            Some(name) if is_algorithm(name) => algorithm = name,
            Some("hmac") => key = words.next(),
            Some("r") => reversed = true,
            Some("hex") => {}
            Some(_) => return Err(Stop::Outside),
            None => names.push(word),
        }
    }
    tool.needs()?;
    let label = algorithm.to_uppercase().replace("SHA256", "SHA2-256").replace("SHA512", "SHA2-512");
    for (name, text) in tool.inputs(&names)? {
        let sum = sum(tool, algorithm, key, &text);
        let (name, kind) =
            if name == "-" { ("stdin", "") } else { (name, if key.is_some() { "HMAC-" } else { "" }) };
        tool.line(&if reversed { format!("{sum} *{name}") } else { format!("{kind}{label}({name})= {sum}") });
    }
    Ok(())
}

/// `cmp` and `diff`, where only the status is wanted.
pub fn compare(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "sq", "silent=s quiet=s brief=q").or(Err(Stop::Outside))?;
    let ([left, right], true) = (options.operands.as_slice(), tool.run.closed().is_some()) else {
        return Err(Stop::Outside);
    };
    tool.trouble = 2;
    let Some((ours, theirs)) = tool.read(left)?.zip(tool.read(right)?) else { return Ok(()) };
    if !tool.test(&Pattern::new(Dialect::Equals, theirs), &ours, tool.loc())? {
        tool.status = Status::Code(1);
        if !(tool.name == "cmp" && options.has('s')) {
            let report = tool.run.unmodelled(&format!("what `{}` prints", tool.name), tool.loc());
            tool.line(&format!("{left}{report}"));
        }
    }
    Ok(())
}
