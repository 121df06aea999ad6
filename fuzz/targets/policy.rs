//! A Makefile, justfile, Taskfile, `package.json` or script.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hookproof::fuzz::policy(bytes));
