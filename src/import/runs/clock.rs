//! Wall-clock times as instants of one job.

use jiff::civil::DateTime;

use crate::attempt::Ending;
use crate::import::console::has_shape;
use crate::units::{Instant, Span};

/// No job runs for a year, so a later time is damage.
const LONGEST_JOB: i64 = 365 * 86_400_000;

/// When and how a job, a stage or an attempt ended, in epoch milliseconds.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub time: i64,
    pub ending: Ending,
}

/// Counts from a job's submission, in epoch milliseconds.
#[derive(Clone, Copy)]
pub(super) struct Clock(pub i64);

impl Clock {
    /// The instant of a time, or `None` if it cannot be this job's, like the 0 or -1 that stands for "never".
    pub fn instant(self, millis: i64) -> Option<Instant> {
        let elapsed = millis
            .checked_sub(self.0)
            .filter(|elapsed| (0..LONGEST_JOB).contains(elapsed))?;
        Some(Instant::START + Span::from_millis(elapsed as u64))
    }
}

/// The first `2026-01-31 09:30:00,123` or `26/01/31 09:30:00` near the start of a log's line, in milliseconds.
pub(super) fn stamp(line: &str) -> Option<i64> {
    /// How far into a line its time may start, in characters.
    const MAX_OFFSET: usize = 40;
    line.char_indices()
        .take(MAX_OFFSET)
        .find_map(|(start, _)| leading_stamp(&line[start..]))
}

fn leading_stamp(text: &str) -> Option<i64> {
    const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    const STYLES: [(&str, &str); 3] = [
        ("9999-99-99 99:99:99", "%Y-%m-%d %H:%M:%S"),
        ("9999-99-99T99:99:99", "%Y-%m-%dT%H:%M:%S"),
        ("99/99/99 99:99:99", "%y/%m/%d %H:%M:%S"),
    ];
    STYLES.iter().find_map(|(shape, format)| {
        let (stamp, rest) = text.split_at_checked(shape.len())?;
        if !has_shape(stamp, shape) {
            return None;
        }
        let since = DateTime::strptime(format, stamp)
            .ok()?
            .duration_since(EPOCH);
        let millis = rest
            .strip_prefix([',', '.'])
            .and_then(|rest| rest.get(..3)?.parse::<u16>().ok());
        Some(since.as_secs() * 1000 + i64::from(millis.unwrap_or(0)))
    })
}
