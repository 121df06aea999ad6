//! A replay as text: what became of the recorded calls, then what the hooks cost.

mod measured;
mod recorded;

use super::terminal::{Ink, Terminal, count, plain};
use crate::replay::{Replay, Window};
use crate::source::Place;

/// Rows of one list. The JSON has more.
const ROWS: usize = 20;

pub fn text(replay: &Replay, terminal: &Terminal) -> String {
    let mut page = Page { terminal, text: String::new() };
    if let Some(recorded) = &replay.recorded {
        recorded::write(&mut page, recorded);
    }
    if let Some(measured) = &replay.measured {
        measured::write(&mut page, measured);
    }
    page.text.push('\n');
    for notice in &replay.notices {
        page.text += &format!("{} {}\n", terminal.paint(Ink::Cyan, "note:"), plain(notice));
    }
    page.text.trim().to_owned() + "\n"
}

struct Page<'a> {
    terminal: &'a Terminal,
    text: String,
}

impl Page<'_> {
    fn heading(&mut self, ink: Ink, text: &str) {
        self.text += &format!("\n{}\n", self.terminal.paint(ink, text));
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.text += &format!("{:indent$}{}\n", "", plain(text));
    }

    /// A count, and what it counts.
    fn figure(&mut self, calls: u64, text: &str) {
        self.line(2, &format!("{calls:>6}  {text}"));
    }

    /// Figures stand to the right. The last column is text.
    fn table<const N: usize>(&mut self, header: [&str; N], rows: &[[String; N]]) {
        let header = header.map(str::to_owned);
        let all = || std::iter::once(&header).chain(rows);
        let widths: [usize; N] = std::array::from_fn(|at| {
            all().map(|row| row[at].chars().count()).max().filter(|_| at + 1 < N).unwrap_or(0)
        });
        for (index, row) in all().enumerate() {
            let cells: Vec<String> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}")).collect();
            let line = cells.join("  ");
            let line =
                if index == 0 { self.terminal.paint(Ink::Dim, &line) } else { plain(&line).into_owned() };
            self.text += &format!("  {line}\n");
        }
    }
}

fn calls(n: u64) -> String {
    count(n as usize, "call")
}

fn at(place: &Place) -> String {
    format!("{}:{}", place.path, place.line)
}

/// `2026-03-04 09:00:05 to 09:21:40 UTC`
fn period(window: &Window) -> String {
    let (start, end) = (window.start.day_and_clock(), window.end.day_and_clock());
    match () {
        () if start == end => format!("{} {} UTC", start.0, start.1),
        () if start.0 == end.0 => format!("{} {} to {} UTC", start.0, start.1, end.1),
        () => format!("{} {} to {} {} UTC", start.0, start.1, end.0, end.1),
    }
}
