//! Hadoop MapReduce.

use super::{Adjustment, EngineRules, Launch, Room, Words, is_of_the_cluster, smaller_containers};
use crate::Result;
use crate::conf::{Conf, Prop, Properties, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{self, Job, Submission};
use crate::units::{counted, percent};

pub(super) struct MapReduce;

impl EngineRules for MapReduce {
    fn job(&self, submission: &Submission) -> Result<Box<dyn Job>> {
        sim::mapreduce::job(submission)
    }

    fn typical_costs(&self) -> Costs {
        Costs::TYPICAL
    }

    fn launch(&self) -> Launch {
        Launch::Jvm
    }

    fn plans_in_master(&self) -> bool {
        false
    }

    fn reads(&self, prop: Prop) -> bool {
        is_of_the_cluster(prop) || matches!(prop.topic(), Topic::Listing | Topic::MapReduce)
    }

    fn site_view(&self) -> SiteView {
        SiteView::default()
    }

    fn queue(&self, conf: &Conf) -> Option<Prop> {
        Some(sim::mapreduce::queue(conf))
    }

    fn scope(&self, conf: &Conf, _: &Costs) -> Option<&'static str> {
        conf.usable(Prop::Reduces)
            .is_none()
            .then_some("No reduces: times are for the map phase only.")
    }

    fn levers(&self, room: &Room) -> Vec<Vec<Adjustment>> {
        vec![reduce_counts(room), slowstarts(room), map_containers(room)]
    }

    fn words(&self) -> &'static Words {
        &Words {
            task: "map task",
            split: "split",
            slot: "slot",
            held: "container",
            master: "ApplicationMaster",
            ending: "reduces and commit",
            planner: "client",
            planner_heap: "HADOOP_CLIENT_OPTS=-Xmx…",
        }
    }
}

/// Doublings up to a wave of reduces, and the count that fills one with room to spare.
fn reduce_counts(room: &Room) -> Vec<Adjustment> {
    const FILL: f64 = 0.9;
    let Some(today) = room
        .conf
        .usable(Prop::Reduces)
        .filter(|_| room.knows_output)
    else {
        return Vec::new();
    };
    let Ok(asked) = sim::mapreduce::containers(room.conf) else {
        return Vec::new();
    };
    let wave = (FILL * room.slots as f64 * asked.map.memory as f64
        / asked.reduce.memory.max(1) as f64) as u64;
    let doublings = (0..u32::BITS)
        .map(|power| 1 << power)
        .take_while(|&count| count < wave);
    let adjustment = |count: u64| Adjustment {
        properties: Properties::of(Prop::Reduces, count),
        summary: format!("use {}", counted(count as usize, "reduce")),
        caution: Some(
            "Each reduce writes a file of its own. Keep their number if the output must be one sorted file, or a set number of buckets.",
        ),
    };
    doublings
        .chain([wave.max(1)])
        .filter(|&count| count != today)
        .map(adjustment)
        .collect()
}

fn slowstarts(room: &Room) -> Vec<Adjustment> {
    const SHARES: [f64; 4] = [0.05, 0.5, 0.8, 1.0];
    // With no output to fetch, starting early could only seem a loss.
    if room.conf.usable(Prop::Reduces).is_none() || !room.knows_output {
        return Vec::new();
    }
    let adjustment = |share: f64| Adjustment {
        properties: Properties::of(Prop::Slowstart, share),
        summary: format!(
            "start the reduces once {} of the maps are done",
            percent(share)
        ),
        caution: None,
    };
    SHARES
        .into_iter()
        .filter(|&share| room.conf.float(Prop::Slowstart) != Ok(share))
        .map(adjustment)
        .collect()
}

/// A container never shrinks below the heap that the job's options state, or twice its sort buffer.
fn map_containers(room: &Room) -> Vec<Adjustment> {
    let conf = room.conf;
    let (Ok(asked), Ok(ratio)) = (
        sim::mapreduce::containers(conf),
        conf.float(Prop::HeapRatio),
    ) else {
        return Vec::new();
    };
    let stated = conf.usable(Prop::MapHeap).or(conf.usable(Prop::ChildHeap));
    let heap = stated.unwrap_or(2 * conf.usable(Prop::SortBuffer).unwrap_or(0));
    let prop = if conf.setting(Prop::MapResourceMemory).is_some() {
        Prop::MapResourceMemory
    } else {
        Prop::MapMemory
    };
    let caution = "A map's heap shrinks with its container, and splitsim cannot see how much the code needs. Check a past run's peak memory first.";
    smaller_containers(
        room,
        prop,
        asked.map.memory,
        (heap as f64 / ratio.clamp(0.01, 1.0)) as u64,
        stated.is_none().then_some(caution),
    )
}
