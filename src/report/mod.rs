//! One file a format. None knows how findings are made.

pub mod audit;
pub mod check;
pub mod ci;
mod diagnostic;
pub mod excerpt;
pub mod explain;
pub mod graph;
pub mod guards;
pub mod json;
pub mod replay;
pub mod scenarios;
pub mod settings;
pub mod terminal;
pub mod tools;
