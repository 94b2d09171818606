//! Hosts and the racks that they stand in. Names live only here; everything else uses small ids.

use rustc_hash::FxHashMap;

/// A node's position in its [`Topology`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

/// A rack's position in its [`Topology`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RackId(pub(crate) u32);

impl NodeId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl RackId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// How near a task runs to its data, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, enum_map::Enum)]
pub enum Locality {
    /// On a node that holds it.
    Node,
    /// In a rack that holds it.
    Rack,
    /// Anywhere else.
    OffRack,
}

impl Locality {
    pub(crate) const ALL: [Self; 3] = [Self::Node, Self::Rack, Self::OffRack];

    /// The next level out, or the same if there is none.
    pub(crate) fn looser(self) -> Self {
        match self {
            Self::Node => Self::Rack,
            Self::Rack | Self::OffRack => Self::OffRack,
        }
    }
}

/// Named hosts in named racks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Topology {
    hosts: Vec<String>,
    rack_of: Vec<RackId>,
    racks: Vec<String>,
    members: Vec<Vec<NodeId>>,
    /// Each host's name, and any other name or address that it goes by.
    known_as: FxHashMap<String, NodeId>,
    rack_named: FxHashMap<String, RackId>,
}

impl Topology {
    /// The rack of every host that has no mapping.
    pub(crate) const DEFAULT_RACK: &str = "/default-rack";
    /// The one host that storage with no locality reports.
    pub(crate) const NOWHERE: &str = "localhost";
    /// The most nodes that a cluster may have.
    pub(crate) const MAX_NODES: usize = 100_000;

    /// `nodes` hosts dealt evenly to `racks` racks.
    pub(crate) fn dealt(nodes: usize, racks: usize) -> Self {
        let mut topology = Self::default();
        for index in 0..nodes {
            topology.add(
                &format!("n{:04}", index + 1),
                &format!("/rack{}", index % racks + 1),
            );
        }
        topology
    }

    /// The host of this name, which is added to `rack` if it is new.
    pub(crate) fn add(&mut self, host: &str, rack: &str) -> NodeId {
        if let Some(node) = self.find(host) {
            return node;
        }
        let node = NodeId(self.hosts.len() as u32);
        let rack = *self.rack_named.entry(rack.to_owned()).or_insert_with(|| {
            self.racks.push(rack.to_owned());
            self.members.push(Vec::new());
            RackId(self.racks.len() as u32 - 1)
        });
        self.hosts.push(host.to_owned());
        self.rack_of.push(rack);
        self.members[rack.index()].push(node);
        self.alias(node, host);
        node
    }

    /// Records another name or address of `node`.
    pub(crate) fn alias(&mut self, node: NodeId, name: &str) {
        self.known_as.entry(name.to_owned()).or_insert(node);
    }

    /// The node with exactly this name or alias.
    pub(crate) fn find(&self, name: &str) -> Option<NodeId> {
        self.known_as.get(name).copied()
    }

    pub(crate) fn find_rack(&self, name: &str) -> Option<RackId> {
        self.rack_named.get(name).copied()
    }

    pub(crate) fn node_count(&self) -> usize {
        self.hosts.len()
    }

    pub(crate) fn rack_count(&self) -> usize {
        self.racks.len()
    }

    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.hosts.len() as u32).map(NodeId)
    }

    /// A node's host name.
    pub fn host(&self, node: NodeId) -> &str {
        &self.hosts[node.index()]
    }

    /// The rack that a node stands in.
    pub fn rack_of(&self, node: NodeId) -> RackId {
        self.rack_of[node.index()]
    }

    /// A rack's path, such as `/dc1/rack4`.
    pub fn rack_name(&self, rack: RackId) -> &str {
        &self.racks[rack.index()]
    }

    pub(crate) fn members(&self, rack: RackId) -> &[NodeId] {
        &self.members[rack.index()]
    }

    /// The racks of `hosts`, each once.
    pub(crate) fn racks_of<'a>(&'a self, hosts: &'a [NodeId]) -> impl Iterator<Item = RackId> + 'a {
        hosts.iter().enumerate().filter_map(move |(index, &host)| {
            let rack = self.rack_of(host);
            hosts[..index]
                .iter()
                .all(|&earlier| self.rack_of(earlier) != rack)
                .then_some(rack)
        })
    }

    /// Whether the only host is `localhost`, which means that data has no place.
    pub(crate) fn is_nowhere(&self) -> bool {
        self.hosts == [Self::NOWHERE]
    }
}
