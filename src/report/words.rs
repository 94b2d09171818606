//! Figures in the words of the job's engine and storage.

use crate::case::Case;
use crate::engine::Words;
use crate::sim::Part;
use crate::study::Estimate;
use crate::units::{Span, counted, grouped, percent, significant};

/// How to speak to the user of one job.
#[derive(Clone, Copy)]
pub(super) struct Voice {
    pub words: &'static Words,
    /// An object store has no nodes or racks to be local to.
    pub has_locality: bool,
}

impl Voice {
    pub fn of(case: &Case) -> Self {
        Self {
            words: case.engine().words(),
            has_locality: !case.cluster().storage.is_object_store(),
        }
    }

    /// `12 map tasks`.
    pub fn tasks(self, estimate: &Estimate) -> String {
        counted(estimate.splits.round() as usize, self.words.task)
    }

    /// The heading over a count of tasks.
    pub fn tasks_heading(self) -> String {
        capitalised(&format!("{}s", self.words.task))
    }

    /// The heading over the time for which tasks hold their place.
    pub fn held_heading(self) -> String {
        capitalised(&format!("{}-seconds", self.words.held))
    }

    /// `1,200 container-seconds`.
    pub fn held(self, estimate: &Estimate) -> String {
        format!("{} {}-seconds", held_seconds(estimate), self.words.held)
    }

    /// How the tasks fill the slots.
    pub fn waves(self, estimate: &Estimate) -> String {
        let slots = counted(estimate.slots as usize, self.words.slot);
        match estimate.waves() {
            _ if estimate.uber == 1.0 => "uber mode".into(),
            ..=1.0 => format!("one wave of {slots}"),
            ..1.01 => format!("just over one wave of {slots}"),
            waves => format!("{} waves of {slots}", significant(waves)),
        }
    }

    /// The share of the bytes that are read on their own node. It is empty where that means nothing.
    pub fn local_bytes(self, estimate: &Estimate) -> String {
        if self.has_locality {
            percent(estimate.local_bytes)
        } else {
            String::new()
        }
    }

    pub fn part(self, part: Part) -> String {
        match part {
            Part::Planning => "planning".into(),
            Part::Master => format!("{} start-up", self.words.master),
            Part::Waiting => format!("waiting for {}s", self.words.held),
            Part::Startup => "task start-up".into(),
            Part::Opening => "opening files".into(),
            Part::Disks => "reading from disks".into(),
            Part::Network => "reading over the network".into(),
            Part::Processing => "processing".into(),
            Part::SharingCores => "sharing cores".into(),
            Part::Tail => "waiting for the last tasks".into(),
            Part::AfterMaps => self.words.ending.into(),
        }
    }
}

pub(super) fn time(seconds: f64) -> Span {
    Span::from_secs(seconds)
}

/// Planning and job time together, which is the one time that answers quote.
pub(super) fn total(estimate: &Estimate) -> String {
    time(estimate.total()).to_string()
}

pub(super) fn task_count(estimate: &Estimate) -> String {
    grouped(estimate.splits.round() as u64)
}

pub(super) fn held_seconds(estimate: &Estimate) -> String {
    grouped(estimate.container_seconds.round() as u64)
}

/// A ratio of times as a change: `40% less time`, or from twice `3.2 times as fast`.
pub(super) fn change(ratio: f64) -> String {
    let times = |ratio: f64| significant((ratio * 10.0).round() / 10.0);
    match ratio {
        ..=0.5 => format!("{} times as fast", times(ratio.recip())),
        ..0.995 => format!("{} less time", percent(1.0 - ratio)),
        ..1.005 => "about the same time".into(),
        ..2.0 => format!("{} more time", percent(ratio - 1.0)),
        _ => format!("{} times as long", times(ratio)),
    }
}

/// `a, b and c`.
pub(super) fn listed(items: &[impl AsRef<str>]) -> String {
    let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, [])) => (*last).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
