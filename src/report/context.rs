//! What every answer has around it: what it is about, what qualifies it, and what was found on the way.

use serde::Serialize;

use crate::cluster::queue_name;
use crate::dataset::Dataset;
use crate::engine::Engine;
use crate::finding::Finding;
use crate::scenario::{Concern, Scenario};
use crate::units::{Bytes, counted};

#[derive(Serialize)]
pub(crate) struct Context {
    pub subject: Subject,
    /// What the reader must know before the answer.
    pub caveats: Vec<String>,
    pub findings: Vec<Finding>,
    /// What was read, and what was taken for granted.
    pub assumptions: Vec<String>,
}

/// The job that an answer is about.
#[derive(Serialize)]
pub(crate) struct Subject {
    /// The deepest directory that holds every file, unless they are made up.
    pub path: Option<String>,
    pub files: usize,
    pub bytes: u64,
    pub engine: Engine,
    /// What reads the files, in its users' words.
    pub reader: &'static str,
    /// These are left out of an answer that does not depend on the cluster.
    pub nodes: Option<usize>,
    pub queue: Option<String>,
    pub slots: Option<u64>,
    #[serde(skip)]
    slot_word: &'static str,
    /// The release of splitsim that gave the answer.
    pub version: &'static str,
}

/// What an answer is about, which decides what it must mention and how early.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    /// These mostly do not depend on the cluster's size.
    Splits,
    Time,
    /// An assumed size of the cluster is the first thing that advice says.
    Advice,
}

impl Context {
    /// `notes` say what else was read or done.
    pub fn new(
        scenario: &Scenario,
        topic: Topic,
        findings: Vec<Finding>,
        notes: &[String],
    ) -> Self {
        let case = &scenario.case;
        let splits_by_cluster = case.rules().splits_by_cluster(case.conf());
        let uses_cluster = topic != Topic::Splits || splits_by_cluster;
        let mut caveats = scenario.caveats();
        let mut assumptions: Vec<_> = scenario
            .notes_on_reading()
            .iter()
            .chain(notes)
            .map(|note| sentence(note))
            .collect();
        if topic == Topic::Advice || splits_by_cluster {
            caveats.extend(scenario.assumed_cluster());
        } else if uses_cluster {
            assumptions.extend(scenario.assumed_cluster());
        }
        assumptions.extend(scenario.assumptions(if topic == Topic::Splits {
            Concern::Splits
        } else {
            Concern::Time
        }));

        let queue = case.engine().queue(case.conf()).filter(|_| uses_cluster);
        let subject = Subject {
            path: common_directory(case.dataset()).filter(|_| scenario.has_real_files()),
            slot_word: case.engine().words().slot,
            version: env!("CARGO_PKG_VERSION"),
            files: case.dataset().len(),
            bytes: case.dataset().total().0,
            engine: case.format().engine(),
            reader: case.rules().title(),
            nodes: queue.map(|_| case.cluster().workers()),
            queue: queue.and_then(|prop| queue_name(case.conf(), prop).ok()),
            slots: if uses_cluster {
                case.slots().ok()
            } else {
                None
            },
        };
        Self {
            subject,
            caveats,
            findings,
            assumptions,
        }
    }
}

impl Subject {
    pub fn line(&self) -> String {
        let mut line = counted(self.files, "file");
        if let Some(path) = &self.path {
            line += &format!(" in `{path}`");
        }
        line += &format!(", {}, read by {}", Bytes(self.bytes), self.reader);
        if let Some(nodes) = self.nodes {
            line += &format!(", on {}", counted(nodes, "node"));
        }
        if let Some(queue) = &self.queue {
            line += &format!(", in the queue `{queue}`");
        }
        if let Some(slots) = self.slots {
            line += &format!(", with {}", counted(slots as usize, self.slot_word));
        }
        line
    }
}

/// `None` if that is the root, which says nothing.
fn common_directory(dataset: &Dataset) -> Option<String> {
    let mut paths = dataset.files().map(|file| dataset.path(file));
    let mut common = paths.next()?.rsplit_once('/')?.0;
    for path in paths {
        while !path
            .strip_prefix(common)
            .is_some_and(|rest| rest.starts_with('/'))
        {
            common = common.rsplit_once('/')?.0;
        }
    }
    (!common.is_empty() && !common.ends_with(['/', ':'])).then(|| common.to_owned())
}

/// With a capital, unless it starts with a name, and a full stop.
pub(super) fn sentence(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    let is_word = !first_word.is_empty()
        && first_word.bytes().all(|byte| byte.is_ascii_lowercase())
        && !["fsck", "splitsim"].contains(&first_word);
    let (first, rest) = text.split_at(usize::from(is_word));
    format!(
        "{}{}.",
        first.to_ascii_uppercase(),
        rest.trim_end_matches('.')
    )
}
