//! The page in a real browser.

use std::path::PathBuf;
use std::process::Command;

use super::{MARKUP, assert_has, hostile, written};
use crate::support::feed;

fn chromium() -> Option<PathBuf> {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    names
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
        .find(|path| path.is_file())
}

/// The page has no script, so a copy gets one that uses it as a reader would.
const READER: &str = r#"<script>
const shown = () => [...new Set([...document.querySelectorAll("[data-rule]")].filter(e => e.checkVisibility()).map(e => e.dataset.rule))];
const choose = value => document.querySelector(`input[value=${value}]`).click();
const seen = [`elements=${document.querySelectorAll("script, img").length - 1}`, `text=${document.body.innerText.includes(MARKUP)}`];
seen.push(`several=${shown().length > 1}`);
choose("dead-matcher");
seen.push(`rule=${shown()}`);
choose("note");
seen.push(`both=${shown().length}`);
document.body.textContent = seen.join(" ");
</script>"#;

#[test]
fn scanned_text_stays_text_and_the_filters_work() {
    let chromium = chromium().expect("this test needs Chromium on PATH");
    let repo = hostile();
    let page = written(&repo, "report.html", &[])
        .replace("default-src 'none';", "default-src 'none'; script-src 'unsafe-inline';");
    let reader = READER.replace("MARKUP", &format!("\"{}\"", MARKUP.replace('<', "\\x3c")));
    repo.file("page.html", page.replace("</body>", &format!("{reader}</body>")));
    let mut browser = Command::new(chromium);
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    browser
        .args(["--no-first-run", "--dump-dom"])
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    browser
        .env("HOME", repo.home())
        .arg(format!("--user-data-dir={}", repo.home().join("browser").display()));
    let ran = feed(browser.arg(format!("file://{}", repo.root.join("page.html").display())), "");
    assert_has(&(ran.stdout + &ran.stderr), &["elements=0 text=true several=true rule=dead-matcher both=0"]);
}
