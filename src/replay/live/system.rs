//! Starts a hook as the host does on Unix: sockets for its streams, and a process group that ends with it.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Exit, Launch};
use crate::interpreter::End;

pub const SUPPORTED: bool = true;

/// After a hook exits, the host waits this long for its children to close the streams.
const GRACE: Duration = Duration::from_millis(500);
const OUTPUT_BYTES: u64 = 1 << 20;

/// Ctrl-C does not reach a hook's group, and leaves us no time to tidy. This shell outlives us: it hears which
/// groups are running, and once its input closes it ends them and removes the scratch folder.
const JANITOR: &str = r#"
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$1"
"#;

pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

pub fn write_script(path: &Path, text: &str) -> io::Result<()> {
    fs::OpenOptions::new().write(true).create_new(true).mode(0o755).open(path)?.write_all(text.as_bytes())
}

pub struct Runner {
    /// The janitor, and the groups that are running.
    watched: Mutex<(Child, Vec<u32>)>,
}

impl Runner {
    /// Removes `scratch` when it is dropped, or this process dies.
    pub fn new(scratch: &Path) -> io::Result<Self> {
        let mut janitor = Command::new("/bin/sh");
        janitor.args(["-c", JANITOR, "hookproof"]).arg(scratch).process_group(0);
        janitor
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(Self { watched: Mutex::new((janitor.spawn()?, Vec::new())) })
    }

    pub fn run(&self, launch: &Launch) -> io::Result<Exit> {
        let ((stdin, their_in), (stdout, their_out), (stderr, their_err)) = (socket()?, socket()?, socket()?);
        let Some((program, args)) = launch.argv.split_first() else {
            return Err(io::ErrorKind::InvalidInput.into());
        };
        let started = Instant::now();
        let spawned = Command::new(program)
            .args(args)
            .current_dir(&launch.cwd)
            .envs(launch.env.iter().map(|(name, value)| (name, value)))
            .stdin(their_in)
            .stdout(their_out)
            .stderr(their_err)
            .process_group(0)
            .spawn();
        match spawned {
            Ok(child) => self.attend(child, launch, [&stdin, &stdout, &stderr], started),
            // To the host, a program that cannot start is one more hook that failed.
            Err(error) => Ok(Exit {
                end: End::Exit(1),
                stdout: String::new(),
                stderr: error.to_string(),
                took: started.elapsed(),
            }),
        }
    }

    fn attend(
        &self,
        mut child: Child,
        launch: &Launch,
        streams: [&UnixStream; 3],
        started: Instant,
    ) -> io::Result<Exit> {
        let (id, pid) = (child.id(), Pid::from_child(&child));
        self.watch(|groups| groups.push(id));
        let [mut stdin, stdout, stderr] = streams;
        let ((exits, exited), (open, closed)) = (channel(), channel());
        thread::scope(|scope| {
            // A hook need not read its input.
            scope.spawn(move || {
                stdin.write_all(launch.stdin.as_bytes()).and_then(|()| stdin.shutdown(Shutdown::Write)).ok()
            });
            let readers = [(stdout, open.clone()), (stderr, open)]
                .map(|(stream, open)| scope.spawn(move || drain(stream, open)));
            // The child is reaped only after the kill, so that its id cannot pass to another process first.
            scope.spawn(move || {
                let wait = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
                exits.send(rustix::io::retry_on_intr(wait).is_ok()).ok()
            });
            let timed_out = exited.recv_timeout(launch.timeout).is_err();
            if !timed_out {
                closed.recv_timeout(GRACE).ok();
            }
            let took = started.elapsed();
            kill_process_group(pid, Signal::KILL).ok();
            child.kill().ok();
            self.watch(|groups| groups.retain(|group| *group != id));
            // A child that left the group may hold the streams still.
            for stream in streams {
                stream.shutdown(Shutdown::Both).ok();
            }
            let [stdout, stderr] = readers.map(|reader| reader.join().unwrap_or_default());
            let status = child.wait()?;
            let end = if timed_out { End::Timeout } else { status.code().map_or(End::Signal, End::Exit) };
            Ok(Exit { end, stdout, stderr, took })
        })
    }

    fn watch(&self, change: impl FnOnce(&mut Vec<u32>)) {
        let (janitor, groups) = &mut *self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        change(groups);
        let line = groups.iter().map(u32::to_string).collect::<Vec<_>>().join(" ") + "\n";
        janitor.stdin.as_mut().and_then(|pipe| pipe.write_all(line.as_bytes()).ok());
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.watched.get_mut().unwrap_or_else(PoisonError::into_inner).0.wait().ok();
    }
}

fn socket() -> io::Result<(UnixStream, OwnedFd)> {
    UnixStream::pair().map(|(ours, theirs)| (ours, theirs.into()))
}

/// Reads to the end and keeps the start. Dropping `_open` says that the stream has closed.
fn drain(mut stream: &UnixStream, _open: Sender<()>) -> String {
    let mut bytes = Vec::new();
    stream.take(OUTPUT_BYTES).read_to_end(&mut bytes).ok();
    io::copy(&mut stream, &mut io::sink()).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str, stdin: String, seconds: f64) -> Exit {
        let scratch = tempfile::tempdir().unwrap();
        let argv = ["/bin/sh", "-c", script].map(String::from).into();
        let timeout = Duration::from_secs_f64(seconds);
        let launch = Launch {
            argv,
            cwd: scratch.path().into(),
            env: vec![("WHO".into(), "me".into())],
            stdin,
            timeout,
        };
        Runner::new(scratch.path()).unwrap().run(&launch).unwrap()
    }

    #[test]
    fn streams_are_sockets() {
        let exit = run("[ -S /dev/fd/0 ] && cat; echo $WHO >&2; exit 2", "payload".into(), 60.0);
        assert_eq!((exit.end, exit.stdout.as_str(), exit.stderr.as_str()), (End::Exit(2), "payload", "me\n"));
    }

    #[test]
    fn unread_input_and_endless_output_end_at_the_timeout() {
        let exit = run("yes & sleep 600", "x".repeat(4 << 20), 0.2);
        assert_eq!(exit.end, End::Timeout);
        assert!(exit.stdout.len() as u64 <= OUTPUT_BYTES);
    }

    #[test]
    fn a_child_that_holds_the_streams_does_not_hold_the_hook() {
        assert_eq!(run("sleep 600 & exit 2", String::new(), 600.0).end, End::Exit(2));
    }

    #[test]
    fn the_janitor_ends_what_still_runs() {
        let scratch = tempfile::tempdir().unwrap();
        let mut child = Command::new("sleep").arg("600").process_group(0).spawn().unwrap();
        Runner::new(scratch.path()).unwrap().watch(|groups| groups.push(child.id()));
        assert_eq!(child.wait().unwrap().code(), None);
        assert!(!scratch.path().exists());
    }
}
