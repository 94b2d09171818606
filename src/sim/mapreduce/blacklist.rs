//! The nodes that a job avoids because its attempts failed there.

use std::collections::{BTreeMap, BTreeSet};

use crate::Result;
use crate::cluster::NodeId;
use crate::conf::{Conf, Prop};
use crate::sim::yarn::Client;

#[derive(Clone)]
pub(super) struct Blacklist {
    /// The failures that put a node on the list, unless there is to be no list.
    threshold: Option<u64>,
    /// The length from which the list is ignored.
    too_long: usize,
    failures: BTreeMap<NodeId, u64>,
    listed: BTreeSet<NodeId>,
    /// Nodes whose standing the ResourceManager has yet to hear of.
    unsent: Vec<NodeId>,
}

impl Blacklist {
    pub fn new(conf: &Conf, nodes: usize) -> Result<Self> {
        let percent = usize::try_from(conf.whole(Prop::BlacklistIgnorePercent)?);
        Ok(Self {
            threshold: conf
                .positive(Prop::FailuresPerNode)?
                .filter(|_| conf.flag(Prop::Blacklisting)),
            too_long: percent.map_or(usize::MAX, |percent| (percent * nodes).div_ceil(100)),
            failures: BTreeMap::new(),
            listed: BTreeSet::new(),
            unsent: Vec::new(),
        })
    }

    pub fn count_failure(&mut self, node: NodeId) {
        let failures = self.failures.entry(node).or_default();
        *failures += 1;
        if Some(*failures) == self.threshold && self.listed.len() < self.too_long {
            self.listed.insert(node);
            self.unsent.push(node);
            if self.listed.len() == self.too_long {
                self.unsent.extend(&self.listed);
            }
        }
    }

    #[inline]
    pub fn bars(&self, node: NodeId) -> bool {
        !self.listed.is_empty() && self.listed.len() < self.too_long && self.listed.contains(&node)
    }

    /// Tells the ResourceManager of the nodes that have been barred or cleared.
    pub fn send(&mut self, yarn: &mut Client) {
        for node in std::mem::take(&mut self.unsent) {
            yarn.set_blacklisted(node, self.bars(node));
        }
    }
}
