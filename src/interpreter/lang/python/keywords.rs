//! The keyword arguments that the built-ins written in Rust heed, or that change nothing that we model.

pub fn is_modelled(function: &str, keyword: &str) -> bool {
    let known = match function {
        // These take any keyword as data, or pass it on to a model that checks it.
        "dict" | "update" | "format" | "atexit.register" | "__init__" | "str.format" => return true,
        _ if function.starts_with("warnings.") || function.starts_with("faulthandler.") => return true,
        "print" => "sep end file flush",
        "sorted" | "sort" => "key reverse",
        "enumerate" => "start",
        "round" => "ndigits",
        "int" => "base",
        "zip" => "strict",
        "get" | "os.getenv" => "default",
        "split" | "rsplit" => "sep maxsplit string",
        "splitlines" => "keepends",
        "replace" => "count",
        "search" | "match" | "fullmatch" => "string pos",
        "findall" | "finditer" => "string",
        "sub" | "subn" => "repl string count",
        "str" | "bytes" | "bytearray" | "encode" | "decode" => "encoding errors",
        "json.dumps" | "json.dump" => "fp indent separators ensure_ascii sort_keys default check_circular",
        "json.loads" | "json.load" => "object_hook object_pairs_hook",
        "yaml.load" => "Loader",

        "os.path.relpath" => "start",
        "typing.TypeVar" => "bound covariant contravariant",
        "sys.stdin.reconfigure" | "sys.stdout.reconfigure" | "sys.stderr.reconfigure" => {
            "encoding errors newline line_buffering write_through"
        }
        _ if function.starts_with("re.") => "pattern string flags repl count maxsplit",
        _ => "",
    };
    known.split(' ').any(|own| own == keyword)
}

/// Whether an open result of the function stands for all of its arguments.
pub fn is_outside(function: &str) -> bool {
    function.split_once('.').is_some_and(|(module, _)| super::modules::AMBIENT.contains(&module))
}
