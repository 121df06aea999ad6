//! The tree against a real disk, and repositories that the real git made.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Edits, Kind, ReadError, Tree, paths};

struct Scratch {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Scratch {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = Self { root: folder.path().canonicalize().unwrap().join("repo"), _folder: folder };
        fs::create_dir(&scratch.root).unwrap();
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    fn committed(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new(files);
        scratch.git("init -q -b main").git("add -A").git("commit -q -m first");
        scratch
    }

    fn at(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), text).unwrap();
    }

    fn git(&self, words: &str) -> &Self {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(words.split(' '));
        let output = git.current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        self
    }

    fn tree(&self) -> Tree {
        Tree::open(&self.root).unwrap()
    }
}

fn names(tree: &Tree, files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|path| paths::relative(path, tree.root())).collect()
}

fn text(tree: &Tree, path: &str) -> Result<String, ReadError> {
    tree.read(&tree.root().join(path)).map(|file| file.text.clone())
}

fn refusal(root: &Path, revision: &str) -> String {
    Tree::open(root).unwrap().base(revision).err().unwrap().0
}

#[test]
fn links_never_lead_outside_on_disk_or_in_a_commit() {
    let scratch = Scratch::new(&[("a/real", "inside"), ("../secret", "outside")]);
    let links = [("in", "a/real"), ("dir", "a"), ("out", "../secret"), ("gone", "../none"), ("up", "..")];
    for (link, target) in links.into_iter().chain([("loop", "loop"), ("token", ".git/config")]) {
        symlink(target, scratch.at(link)).unwrap();
    }
    scratch.git("init -q").git("add -A").git("commit -q -m links");
    for tree in [scratch.tree(), scratch.tree().base("HEAD").unwrap()] {
        tree.allow(&scratch.at("out"));
        for path in ["in", "dir/real", "dir/../in", "up/repo/in"] {
            assert_eq!(text(&tree, path).as_deref(), Ok("inside"), "{path}");
        }
        for path in ["out", "gone", "up/secret", "../secret", "token"] {
            assert_eq!(text(&tree, path), Err(ReadError::Outside), "{path}");
        }
        assert!(matches!(text(&tree, "loop"), Err(ReadError::Unreadable(_))));
        assert_eq!(text(&tree, "in/more"), Err(ReadError::Missing));
        assert_eq!(names(&tree, &tree.list(&scratch.at("dir"), 1)), ["dir/real"]);
        assert!(tree.list(&scratch.at("up"), 1).is_empty());
        tree.allow(&scratch.at("../secret"));
        assert_eq!(text(&tree, "out").as_deref(), Ok("outside"));
    }
}

#[test]
fn a_fifo_is_never_opened() {
    let scratch = Scratch::committed(&[("file", "")]);
    fs::remove_file(scratch.at(".git/index")).unwrap();
    let fifos = ["pipe", ".gitignore", ".git/index", ".git/packed-refs"].map(|path| scratch.at(path));
    assert!(Command::new("mkfifo").args(fifos).status().unwrap().success());
    let tree = scratch.tree();
    assert_eq!(tree.stat(&scratch.at("pipe")).unwrap().kind, Kind::Other);
    assert_eq!(text(&tree, "pipe"), Err(ReadError::NotAFile));
    assert_eq!(names(&tree, tree.files()), ["file"]);
    assert!(refusal(&scratch.root, "main").contains("packed-refs is not a regular file"));
}

#[test]
fn tracked_files_count_even_when_ignored() {
    let scratch = Scratch::committed(&[("dist/kept.js", ""), ("a.log", ""), ("sub/x", "")]);
    scratch.write(".gitignore", "dist/\r\n*.log\r\n!b.log\r\n");
    for path in ["dist/built.js", "b.log", "c.log", "sub/local", "target/CACHEDIR.TAG", "node_modules/x"] {
        scratch.write(path, "");
    }
    scratch.write("sub/.gitignore", "/local");
    scratch.git("worktree add -q .claude/worktrees/copy");
    let tree = scratch.tree();
    let expected = [".gitignore", "a.log", "b.log", "dist/kept.js", "sub/.gitignore", "sub/x"];
    assert_eq!(names(&tree, tree.files()), expected);
    let ignored = ["dist/not/yet.js", "dist/kept.js", "sub/local", "local"]
        .map(|path| tree.is_ignored(&scratch.at(path)));
    assert_eq!(ignored, [true, false, true, false]);
    assert!(Tree::open(&scratch.at("sub")).unwrap().is_ignored(&scratch.at("sub/new.log")));
}

#[test]
fn a_wide_tree_is_listed_in_order() {
    let scratch = Scratch::new(&[("d1.txt", ""), ("d1 é\n", "")]);
    (0..200).for_each(|number| scratch.write(&format!("d{number}/deep/file"), ""));
    let tree = scratch.tree();
    assert_eq!(tree.files().len(), 202);
    assert!(tree.files().is_sorted());
    assert_eq!(names(&tree, tree.files_in(&scratch.at("d1"))), ["d1/deep/file"]);
}

#[test]
fn the_index_decides_the_mode_bit() {
    let scratch = Scratch::committed(&[("hook.sh", "")]);
    scratch.write("new.sh", "");
    for path in ["hook.sh", "new.sh"] {
        fs::set_permissions(scratch.at(path), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let executable = |tree: Tree, path| tree.stat(&scratch.at(path)).unwrap().executable;
    assert!(!executable(scratch.tree(), "hook.sh"));
    assert!(executable(scratch.tree(), "new.sh"));
    let edits = Edits { executable: [scratch.at("hook.sh")].into(), ..Edits::default() };
    assert!(executable(scratch.tree().edited(edits), "hook.sh"));
    scratch.git("add hook.sh");
    assert!(executable(scratch.tree(), "hook.sh"));
    assert!(!executable(scratch.tree().base("HEAD").unwrap(), "hook.sh"));
}

#[test]
fn each_version_shows_its_own_content() {
    let scratch = Scratch::committed(&[("a/b/file", "committed"), ("a.txt", "")]);
    assert!(!scratch.tree().commit().unwrap().dirty);
    scratch.write("a/b/file", "staged");
    assert!(scratch.tree().commit().unwrap().dirty);
    scratch.git("add -A").git("gc -q");
    scratch.write("a/b/file", "on disk");
    scratch.write("a/untracked", "");
    let (staged, base) = (scratch.tree().staged().unwrap(), scratch.tree().base("main").unwrap());
    assert_eq!(text(&base, "a/b/file").as_deref(), Ok("committed"));
    assert_eq!(text(&staged, "a/b/file").as_deref(), Ok("staged"));
    assert_eq!(text(&staged, "a/untracked"), Err(ReadError::Missing));
    assert_eq!(names(&base, base.files()), ["a/b/file", "a.txt"]);
    assert_eq!(names(&base, &base.list(&scratch.root, 2)), ["a", "a/b", "a.txt"]);
    let nested = Tree::open(&scratch.at("a")).unwrap().base("HEAD").unwrap();
    assert_eq!(names(&nested, nested.files()), ["b/file"]);
}

#[test]
fn the_base_is_where_the_branches_part() {
    let scratch = Scratch::committed(&[("file", "fork")]);
    scratch.git("branch topic").write("file", "later");
    scratch.git("commit -q -am later").git("switch -q topic").git("commit -q --allow-empty -m own");
    assert_eq!(text(&scratch.tree().base("main").unwrap(), "file").as_deref(), Ok("fork"));
    assert!(refusal(&scratch.root, "none").contains("names no commit"));
    scratch
        .git(&format!("clone -q --depth 1 --no-single-branch file://{} ../shallow", scratch.root.display()));
    assert!(refusal(&scratch.at("../shallow"), "origin/main").contains("fetch-depth: 0"));
    assert!(refusal(&scratch.at("../shallow"), "HEAD~1").contains("fetch-depth: 0"));
}

#[test]
fn only_a_genuine_worktree_leads_to_another_repository() {
    let scratch = Scratch::committed(&[("file", "private")]);
    scratch.git("worktree add -q ../linked").git("clone -q --shared . ../borrower");
    let linked = Tree::open(&scratch.at("../linked")).unwrap();
    assert_eq!(text(&linked.base("main").unwrap(), "file").as_deref(), Ok("private"));
    for target in ["../repo/.git", "../repo/.git/worktrees/linked"] {
        scratch.write("../forged/.git", &format!("gitdir: {target}\n"));
        assert!(refusal(&scratch.at("../forged"), "main").contains("not followed"));
    }
    let borrower = Tree::open(&scratch.at("../borrower")).unwrap();
    assert_eq!(text(&borrower.base("main").unwrap(), "file").as_deref(), Ok("private"));
}
