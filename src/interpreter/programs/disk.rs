//! Programs that name, look at and change files.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use super::options::Options;
use super::tool::{Done, Stop, Tool, known, unmodelled};
use crate::interpreter::run::Status;
use crate::interpreter::{Act, Construct, FilePart, has_hole};
use crate::source::{Kind, paths};

/// The folder and the last part of a path.
fn split(path: &str) -> Done<(&str, &str)> {
    let (folder, name) = match path.trim_end_matches('/').rsplit_once('/') {
        Some((folder, name)) => {
            (Some(folder.trim_end_matches('/')).filter(|rest| !rest.is_empty()).unwrap_or("/"), name)
        }
        None if path.starts_with('/') => ("/", "/"),
        None => (".", path.trim_end_matches('/')),
    };
    if has_hole(name) { Err(Stop::Open(path.to_owned())) } else { Ok((folder, name)) }
}

pub fn basename(tool: &mut Tool) -> Done {
    let mut options = Options::parse(tool.args(), "as:", "multiple=a suffix=s")?;
    let suffix = match options.operands.len() {
        1.. if options.last_of("as").is_some() => options.value('s'),
        1 => None,
        2 => options.operands.pop(),
        _ => return Err(Stop::Fail(1, "wrong number of operands".into())),
    };
    for path in options.operands {
        let (_, name) = split(path)?;
        tool.line(
            name.strip_suffix(known(suffix.unwrap_or(""))?).filter(|stem| !stem.is_empty()).unwrap_or(name),
        );
    }
    Ok(())
}

pub fn dirname(tool: &mut Tool) -> Done {
    for path in operands(&Options::parse(tool.args(), "", "")?)? {
        tool.line(split(path)?.0);
    }
    Ok(())
}

fn operands<'r>(options: &Options<'r>) -> Done<Vec<&'r str>> {
    if options.operands.is_empty() {
        Err(Stop::Fail(1, "missing operand".into()))
    } else {
        Ok(options.operands.clone())
    }
}

fn exists(tool: &mut Tool, name: &str) -> bool {
    !name.is_empty() && tool.run.exists(&tool.path(name), None, tool.loc())
}

/// Something about a file or folder that can change at any time.
fn state(tool: &mut Tool, part: FilePart, name: &str) -> Stop {
    let path = tool.path(name);
    tool.run.note(Act::Read { path: paths::text(&path) }, tool.loc());
    Stop::Open(tool.run.file_hole(&path, part))
}

/// `realpath` and `readlink`.
pub fn realpath(tool: &mut Tool) -> Done {
    let long =
        "canonicalize=f canonicalize-missing=m canonicalize-existing=e no-symlinks=s quiet=q relative-to=>";
    let options = Options::parse(tool.args(), "femsqnLP>:", long)?;
    if let Some(letter) = options.last_of("me>")
        && tool.lacks(
            Construct::GnuOption,
            &format!("{} -{}", tool.name, letter.to_string().replace('>', "-relative-to")),
        )
    {
        return Err(Stop::Fail(1, "illegal option".into()));
    }
    for name in operands(&options)? {
        let path = tool.path(known(name)?);
        let real = if options.has('s') { path.clone() } else { resolve_links(tool, &path) };
        if !options.has('s') {
            tool.run.note(Act::Resolves { path: paths::text(&path) }, tool.loc());
        }
        let parent = path.parent().filter(|parent| !tool.process.cwd.starts_with(parent));
        let found = match options.last_of("fem") {
            None if tool.name == "readlink" && real == path => {
                tool.status = Status::Code(1);
                continue;
            }
            None if tool.name == "readlink" => return Err(state(tool, FilePart::Details, name)),
            _ if name.is_empty() => false,
            Some('m') => true,
            Some('e') => exists(tool, name),
            _ => {
                options.has('s')
                    || parent.is_none_or(|parent| tool.run.exists(parent, Some(Kind::Folder), tool.loc()))
            }
        };
        match options.value('>') {
            _ if !found => tool.missing(name),
            Some(base) => tool.line(&relative_to(&real, &resolve_links(tool, &tool.path(known(base)?)))),
            None => tool.line(&paths::text(&real)),
        }
    }
    Ok(())
}

fn resolve_links(tool: &Tool, path: &Path) -> PathBuf {
    let tree = tool.run.scripts.tree();
    let resolved = |known: &Path| Some(paths::join(&tree.real(known).ok()?, path.strip_prefix(known).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

fn relative_to(path: &Path, base: &Path) -> String {
    let shared = path.iter().zip(base).take_while(|(a, b)| a == b).count();
    let way: PathBuf =
        base.iter().skip(shared).map(|_| "..".as_ref()).chain(path.iter().skip(shared)).collect();
    paths::relative(&way, Path::new(""))
}

/// GNU's `-c`, or on macOS BSD's `-f`.
pub fn stat(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "Lc:f:", "format=c printf=c dereference=L")?;
    if options.has('c') && tool.lacks(Construct::GnuOption, "stat -c") {
        return Err(Stop::Fail(1, "illegal option -- c".into()));
    }
    if let Some(format) =
        options.value('f').filter(|_| options.has('f') && tool.lacks(Construct::BsdOption, "stat -f"))
    {
        // To GNU the format is one more file, unless it is joined to the option. It describes the others' file systems.
        if tool.args().iter().any(|word| word == "-f") {
            for name in options.operands.iter().copied().filter(|name| exists(tool, name)).collect::<Vec<_>>()
            {
                tool.line(&format!("  File: \"{name}\"\n    ID: 0 Namelen: 255 Type: ext2/ext3"));
            }
        }
        tool.missing(format);
        return Ok(());
    }
    for name in operands(&options)? {
        match options.value('c').or(options.value('f')) {
            _ if !exists(tool, name) => tool.missing(name),
            Some("%Y" | "%m" | "%.Y" | "%.9Y" | "%Fm") => modified(tool, name),
            Some("%s" | "%z") if tool.run.closed().is_some() => {
                let text = tool.known_input(&[name])?;
                tool.line(&text.len().to_string());
            }
            _ => return Err(state(tool, FilePart::Details, name)),
        }
    }
    Ok(())
}

/// Prints when a file last changed.
pub fn modified(tool: &mut Tool, name: &str) {
    let time = tool.run.file_time(&tool.path(name), tool.loc());
    tool.line(&time);
}

pub fn ls(tool: &mut Tool) -> Done {
    if tool.run.closed().is_some() {
        return super::find::ls(tool);
    }
    let names: Vec<&str> =
        tool.args().iter().map(String::as_str).filter(|arg| !arg.starts_with('-')).collect();
    let present: Vec<&str> = names.iter().copied().filter(|name| exists(tool, name)).collect();
    if present.len() < names.len() {
        tool.complain(2, "cannot access: No such file or directory");
    }
    match present.first() {
        None if !names.is_empty() => Ok(()),
        name => Err(state(tool, FilePart::Listing, name.unwrap_or(&"."))),
    }
}

pub fn find(tool: &mut Tool) -> Done {
    if tool.run.closed().is_some() {
        return super::find::find(tool);
    }
    let args = tool.args();
    if args.iter().any(|arg| ["-exec", "-execdir", "-delete", "-ok"].contains(&arg.as_str())) {
        return Err(Stop::Outside);
    }
    if args.iter().any(|arg| arg == "-printf") && tool.lacks(Construct::GnuOption, "find -printf") {
        return Err(Stop::Fail(1, "-printf: unknown primary or operator".into()));
    }
    let start = args.first().filter(|arg| !arg.starts_with(['-', '(', '!'])).map_or(".", String::as_str);
    if let Some(at) = args.iter().position(|arg| arg == "-newer")
        && let Some(marker) = args.get(at + 1)
        && !args.iter().any(|arg| arg == "-o")
    {
        if !exists(tool, marker) {
            tool.missing(marker);
            return Ok(());
        }
        let negated = args[..at].last().is_some_and(|arg| arg == "!" || arg == "-not");
        let wanted: &[Ordering] =
            if negated { &[Ordering::Less, Ordering::Equal] } else { &[Ordering::Greater] };
        let [files, marker] = [start, marker].map(|name| tool.run.file_time(&tool.path(name), tool.loc()));
        if tool.run.compare(&files, wanted, &marker, false, tool.loc()) {
            // The known start of the path keeps the output from seeming empty.
            tool.out.extend([start.trim_end_matches('/'), "/"]);
        } else {
            return Ok(());
        }
    }
    Err(state(tool, FilePart::Listing, start))
}

pub fn mkdir(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "pvm:", "parents=p mode=m")?;
    for name in operands(&options)? {
        if name.is_empty() || (!options.has('p') && exists(tool, name)) {
            tool.complain(1, &format!("cannot create directory '{name}'"));
        } else {
            tool.run.make_folder(&tool.path(name));
        }
    }
    Ok(())
}

pub fn mktemp(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "dqtup:_?", "directory=d dry-run=u quiet=q tmpdir=_ suffix=_")?;
    let loc = tool.loc();
    let what = format!("the name that `mktemp` picks at {}:{}", loc.line(), loc.column());
    let name = format!("/tmp/tmp.{}", tool.run.fresh(what));
    if options.last_of("du").is_none() {
        tool.write(&name, "", false);
    }
    tool.line(&name);
    Ok(())
}

pub fn touch(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "acmd:r:t:", "date=d reference=r")?;
    let time = match (tool.run.now(), options.last_of("drt")) {
        (None, _) | (_, None) => None,
        (Some(now), Some(letter)) => match (letter, options.value(letter).unwrap_or("")) {
            ('d', text) => super::date::seconds_of(text, Some(now as i64)),
            ('r', name) => tool.run.file_time(&tool.path(name), tool.loc()).parse().ok(),
            _ => None,
        }
        .map_or_else(|| unmodelled("this time"), |time| Ok(Some(time)))?,
    };
    for name in operands(&options)? {
        if name.is_empty() {
            tool.missing(name)
        } else if options.has('c') && !exists(tool, name) {
            continue;
        } else {
            tool.write(name, "", true)
        }
        time.into_iter().for_each(|time| tool.run.set_file_time(&tool.path(name), time));
    }
    Ok(())
}

pub fn remove(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "frRdvp", "force=f recursive=r")?;
    for name in options.operands.iter().filter(|name| !name.is_empty()) {
        if !options.has('f') && !exists(tool, name) {
            tool.missing(name);
        } else {
            tool.run.remove_file(&tool.path(name), tool.loc());
        }
    }
    Ok(())
}

/// `cp` and `mv`.
pub fn copy(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "fprRav", "force=f recursive=r").or(Err(Stop::Outside))?;
    let Some((target, sources @ [_, ..])) = options.operands.split_last() else {
        return unmodelled("too few operands");
    };
    let tree = tool.run.scripts.tree();
    if options.last_of("rRa").is_some() || sources.iter().any(|name| tree.is_folder(&tool.path(name))) {
        return Err(Stop::Outside);
    }
    let into_folder = sources.len() > 1 || target.ends_with('/') || tree.is_folder(&tool.path(target));
    for name in sources {
        let Some(text) = tool.read(name)? else { continue };
        let keeps_time = (tool.name == "mv" || options.has('p')) && tool.run.closed().is_some();
        let time =
            keeps_time.then(|| tool.run.file_time(&tool.path(name), tool.loc()).parse().ok()).flatten();
        if tool.name == "mv" {
            tool.run.remove_file(&tool.path(name), tool.loc());
        }
        let inside = format!("{target}/{}", paths::name(Path::new(name)));
        let target = if into_folder { &inside } else { *target };
        tool.write(target, &text, false);
        time.into_iter().for_each(|time| tool.run.set_file_time(&tool.path(target), time));
    }
    Ok(())
}
