//! Every test that drives the binary, in one executable so that it links once.
#![allow(clippy::unwrap_used)]

mod adopt;
mod audit;
mod cases;
mod cli;
mod cover;
mod guard;
mod input;
mod lang;
mod launch;
mod layering;
mod order;
mod platform;
mod programs;
mod replay;
mod scenarios;
mod settings;
mod shell;
mod support;
