//! Tez, in a session that is taken to be open.

use super::{Adjustment, EngineRules, Launch, Room, Words, is_of_the_cluster, smaller_containers};
use crate::Result;
use crate::conf::{Conf, Prop, SiteFile, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{self, Job, Submission};
use crate::units::Span;

/// Where its own properties are unset, it falls back on these of MapReduce.
const BORROWED: [Prop; 5] = [
    Prop::QueueName,
    Prop::MasterMemory,
    Prop::MasterCores,
    Prop::MapMemory,
    Prop::MapCores,
];

pub(super) struct Tez;

impl EngineRules for Tez {
    fn job(&self, submission: &Submission) -> Result<Box<dyn Job>> {
        sim::tez::job(submission)
    }

    fn typical_costs(&self) -> Costs {
        Costs {
            am_startup: Span::ZERO,
            open: Span::from_millis(10),
            ..Costs::TYPICAL
        }
    }

    fn launch(&self) -> Launch {
        Launch::ReusedJvm
    }

    fn plans_in_master(&self) -> bool {
        true
    }

    fn reads(&self, prop: Prop) -> bool {
        is_of_the_cluster(prop)
            || matches!(prop.topic(), Topic::Listing | Topic::Tez)
            || BORROWED.contains(&prop)
    }

    fn site_view(&self) -> SiteView {
        SiteView {
            before_hadoop: &[SiteFile::Tez],
            ..SiteView::default()
        }
    }

    fn queue(&self, conf: &Conf) -> Option<Prop> {
        Some(sim::tez::queue(conf))
    }

    fn scope(&self, _: &Conf, costs: &Costs) -> Option<&'static str> {
        Some(if costs.am_startup > Span::ZERO {
            "Times are for the scan's map phase only."
        } else {
            "Times are for the scan's map phase only, in a session that is already open."
        })
    }

    fn levers(&self, room: &Room) -> Vec<Vec<Adjustment>> {
        let Ok(asked) = sim::tez::containers(room.conf) else {
            return Vec::new();
        };
        let caution = "Lower `hive.tez.java.opts`, the sort buffer and the limit for map joins with the container. \
                       splitsim cannot see how much memory the query needs.";
        vec![smaller_containers(
            room,
            Prop::TezContainerMemory,
            asked.map.memory,
            0,
            Some(caution),
        )]
    }

    fn words(&self) -> &'static Words {
        &Words {
            task: "task",
            split: "split",
            slot: "slot",
            held: "container",
            master: "ApplicationMaster",
            ending: "finishing",
            planner: "ApplicationMaster",
            planner_heap: "tez.am.resource.memory.mb",
        }
    }
}
