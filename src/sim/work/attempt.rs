//! One attempt at a task: where it runs, and the steps that it has left.

use smallvec::SmallVec;

use super::reads::Reading;
use crate::attempt::TaskKind;
use crate::cluster::{Locality, NodeId};
use crate::sim::ids::{ContainerId, TaskId};
use crate::sim::run::MapOutput;
use crate::sim::sharing::{Flow, FlowId, Source};
use crate::units::{Instant, Span};

/// Where an attempt is to run, and how long it takes to start there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    pub task: TaskId,
    pub container: ContainerId,
    pub node: NodeId,
    pub locality: Locality,
    pub startup: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Wait(Span),
    /// A wait that counts in full only if the node is crowded when it begins.
    WaitInCrowd(Span),
    Move(Flow),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub action: Action,
    /// The attempt's progress once the step is done.
    pub progress: f32,
}

impl Action {
    pub fn reaching(self, progress: f32) -> Step {
        Step {
            action: self,
            progress,
        }
    }
}

/// The flow that an attempt has under way.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub flow: FlowId,
    pub bytes: f64,
    pub progress_at_end: f32,
}

pub(crate) struct Attempt {
    pub launch: Launch,
    pub kind: TaskKind,
    pub launched: Instant,
    /// When its start-up ends.
    pub ready: Instant,
    /// Its noise factor, times its node's slowdown.
    pub slowness: f64,
    /// Which of its task's attempts this is, from 0.
    pub(super) number: u16,
    /// What is left to do, last first.
    pub(super) steps: SmallVec<[Step; 1]>,
    /// The progress before any transfer that is under way.
    pub(super) progress: f32,
    pub(super) transfer: Option<Transfer>,
    /// Whether it is within a step, rather than out of them.
    pub(super) is_busy: bool,
    /// Whether it is to fail once it is out of steps.
    pub(super) will_fail: bool,
    pub(super) reading: Reading,
}

impl Attempt {
    /// Gives a map its steps: the `flows` that read `share` of its split, which are taken out, and then its output.
    #[inline]
    pub(super) fn plan_map(&mut self, flows: &mut Vec<Flow>, share: f64, output: MapOutput) {
        let own_disk = Source::Disk(self.launch.node);
        let Reading {
            bytes, local_bytes, ..
        } = self.reading;
        // Steps are stacked, so the last comes first.
        if !self.will_fail {
            if output.commit > Span::ZERO {
                self.steps.push(Action::Wait(output.commit).reaching(1.0));
            }
            // Writing in the background is folded into the local reads, if there are any.
            let mut afterwards = output.moved_afterwards;
            if local_bytes == 0.0 {
                afterwards += output.written_meanwhile;
            }
            if afterwards >= 1.0 {
                self.steps
                    .push(Action::Move(Flow::of_bytes(own_disk, afterwards)).reaching(1.0));
            }
        }
        let read_ends_at = share as f32 * output.read_ends_at;
        let mut read_by_then = bytes;
        while let Some(mut flow) = flows.pop() {
            let read = if bytes >= 1.0 {
                read_by_then / bytes
            } else {
                1.0
            };
            read_by_then -= flow.bytes;
            if flow.source == own_disk {
                flow.bytes += output.written_meanwhile * flow.bytes / local_bytes.max(1.0);
            }
            self.steps
                .push(Action::Move(flow).reaching(read as f32 * read_ends_at));
        }
    }
}
