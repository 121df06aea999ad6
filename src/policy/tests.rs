//! The format, against its schema and its manual.

use serde_json::{Value, json};

use super::*;
use crate::source::Encoding;

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/hookproof.schema.json");

fn parse_at(path: &str, text: &str) -> Result<Policy, Error> {
    let file = File::new(path.into(), text.into(), Encoding::Utf8);
    Policy::parse(&file, Path::new("/repo"), Path::new("/repo"))
}

fn parse(text: &str) -> Result<Policy, Error> {
    parse_at("/repo/hookproof.toml", text)
}

fn error(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

fn schema_accepts(document: &Value) -> bool {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:policy", document::schema()).unwrap();
    let schema = compiler.compile("urn:policy", &mut schemas).unwrap();
    schemas.validate(document, schema).is_ok()
}

/// Each example of the manual, as JSON.
fn examples() -> Vec<Value> {
    let page =
        |name: &str| std::fs::read_to_string(format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let manual = page("configuration.md") + &page("scenarios.md");
    let blocks = manual.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap());
    let document = |block: &str| {
        let mut document: Value = toml::from_str(&block.replace("2030-06-30", "'2030-06-30'")).unwrap();
        document["version"] = json!(1);
        document
    };
    blocks.map(document).collect()
}

/// `HOOKPROOF_BLESS=1 cargo test --lib schema` writes it anew.
#[test]
fn the_published_schema_is_the_generated_one() {
    let generated = format!("{:#}\n", document::schema());
    if std::env::var_os("HOOKPROOF_BLESS").is_some() {
        std::fs::write(SCHEMA, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(SCHEMA).unwrap() == generated,
        "set HOOKPROOF_BLESS=1 to update {SCHEMA}"
    );
}

#[test]
fn parser_and_schema_agree_on_each_example_with_any_key_missing_or_mistyped() {
    let agree = |document: &Value| {
        let parsed = parse(&toml::to_string(document).unwrap()).is_ok();
        assert_eq!(parsed, schema_accepts(document), "{document}");
        parsed
    };
    for example in examples() {
        assert!(agree(&example));
        for (name, section) in example.as_object().unwrap() {
            let pointer = if section.is_array() { format!("/{name}/0") } else { format!("/{name}") };
            for key in example
                .pointer(&pointer)
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|table| table.keys())
            {
                let mut changed = example.clone();
                changed.pointer_mut(&pointer).unwrap()[key] = json!(-1);
                assert!(!agree(&changed));
                changed.pointer_mut(&pointer).unwrap().as_object_mut().unwrap().remove(key);
                agree(&changed);
            }
        }
    }
}

#[test]
fn errors_name_the_line_and_the_way_out() {
    assert_eq!(
        error("version = 1\r\n\r\n[[invariant]]\r\nname = 'a'\r\nrefuse = []\r\n"),
        "/repo/hookproof.toml:5: unknown key `refuse`; did you mean `refused`?"
    );
    assert!(error("version = 2\nfuture = 1").ends_with("upgrade hookproof"));
    assert!(error("").ends_with("must start with `version = 1`"));
    assert!(
        error("version = 1\n[[invariant]]\nname = 'a'\ngated = ['git push']")
            .contains(":4: `git push` is not a call")
    );
    let unknown =
        parse("version = 1\nignore = ['fail-opn']").unwrap().check_rules(&["fail-open"]).unwrap_err();
    assert_eq!(unknown.message, "unknown rule `fail-opn`; did you mean `fail-open`?");
}

#[test]
fn paths_stay_inside_the_repository() {
    for path in ["../x.json", "a/../../x", "/etc/x", "~/.claude", r"C:\x", r"..\x"] {
        assert!(
            error(&format!("version = 1\nlayers.user = '{path}'")).contains("inside the repository"),
            "{path}"
        );
    }
}

#[test]
fn globs_read_as_in_gitignore() {
    let policy = parse("version = 1\nexclude = ['old/', 'a/*.sh']").unwrap();
    let excluded =
        |path: &str| policy.exclude.iter().any(|glob| glob.matches(&Path::new("/repo").join(path)));
    assert_eq!(["x/old/y", "a/b.sh", "a/b/c.sh", "x/a/b.sh"].map(excluded), [true, true, false, false]);
}

#[test]
fn a_repository_cannot_relax_the_central_policy() {
    let central = "version = 1\nseverity = { a = 'warning', b = 'warning' }\n[[invariant]]\nname = 'n'\nrefused = ['Write']";
    let own = "version = 1\nselect = ['c']\nignore = ['a', 'd', 'unenforced-rule']\nseverity = { a = 'note', b = 'error' }";
    let policy = parse(own).unwrap().under(parse_at("/policy.toml", central).unwrap());
    let texts = |rules: &[Stated]| rules.iter().map(|rule| rule.text.clone()).collect::<Vec<_>>();
    assert_eq!(texts(&policy.ignore), ["d"]);
    assert_eq!(texts(&policy.select), ["a", "b", "unenforced-rule", "c"]);
    assert_eq!(
        policy.severity.iter().map(|entry| entry.severity).collect::<Vec<_>>(),
        [Severity::Warning, Severity::Error]
    );
    assert!(policy.is_central(&policy.invariants[0].loc) && policy.locks("a") && !policy.locks("c"));
}
