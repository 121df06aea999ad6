//! Recorded traffic against the hooks: by interpretation, or by starting them. Nothing else starts a process.

mod compare;
mod evidence;
mod groups;
mod judge;
mod judgement;
mod live;
mod mask;
mod payload;
mod recording;
mod roster;
mod sample;
mod session;
mod standing;
mod stream;
mod summary;
mod tally;
mod time;
mod unseen;

pub use evidence::Evidence;
pub use live::SUPPORTED as CAN_RUN;
pub use recording::Recording;
pub use recording::folder::{move_all, moved};
pub use roster::Roster;
pub use session::{Run, Traffic, Witness, of_traffic, of_witnesses};
pub use summary::*;
pub use time::Window;
