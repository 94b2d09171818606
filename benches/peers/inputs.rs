//! Input files of any size, in each form that splitsim reads.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use rand::{RngExt, SeedableRng};
use rand_distr::LogNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};
use strum::{Display, EnumIter};

const BLOCK: u64 = 128 << 20;
const NODES_IN_A_RACK: u32 = 20;

pub fn write(name: &str, text: &str) {
    std::fs::write(name, text).expect("the working directory is writable");
}

/// The cluster and tasks that `simgrid_maps.cpp` simulates.
pub fn peer_scenario(nodes: u32, tasks: u32) -> String {
    let name = format!("peer-{nodes}.toml");
    let cluster = format!(
        "nodes = {nodes}\nracks = {}\ndisk = '200MB/s'",
        nodes / NODES_IN_A_RACK
    );
    write(
        &name,
        &format!("runs = 1\n[cluster]\n{cluster}\n[[files]]\ncount = {tasks}\nsize = '128MiB'"),
    );
    name
}

/// The forms of listing that can be written.
#[derive(Clone, Copy, PartialEq, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Form {
    Inventory,
    Ls,
    Fsck,
    Oiv,
    S3,
}

impl Form {
    fn header(self) -> &'static str {
        match self {
            Self::Inventory => "path,size,block_size,locations\n",
            Self::Fsck => {
                "FSCK started by etl (auth:SIMPLE) from /10.0.0.1 for path /logs at Sat Jan 02 04:39:24 UTC 2027\n"
            }
            Self::Oiv => {
                "Path\tReplication\tModificationTime\tAccessTime\tPreferredBlockSize\tBlocksCount\tFileSize\tNSQUOTA\tDSQUOTA\tPermission\tUserName\tGroupName\n"
            }
            Self::Ls | Self::S3 => "",
        }
    }
}

/// The hosts of one block: one at random, and two in another rack.
fn replicas(rng: &mut Xoshiro256PlusPlus, nodes: u32) -> [String; 3] {
    let first = rng.random_range(0..nodes);
    let step = rng.random_range(NODES_IN_A_RACK..nodes - NODES_IN_A_RACK);
    let second = (first + step) % nodes;
    [first, second, second ^ 1]
        .map(|node| format!("/rack{}/dn{node:04}.example.com", node / NODES_IN_A_RACK))
}

/// Writes a listing of `files` files, mostly small, on `nodes` nodes, and gives its name.
pub fn listing(form: Form, files: u32, nodes: u32) -> String {
    let name = format!("{form}-{files}.txt");
    write_listing(&name, form, files, nodes).expect("the working directory is writable");
    name
}

fn write_listing(name: &str, form: Form, files: u32, nodes: u32) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(name)?);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let sizes = LogNormal::new(14f64, 1.5).expect("sigma is positive");
    write!(out, "{}", form.header())?;
    for file in 0..files {
        let path = format!("/logs/d={:05}/part-{file:08}", file / 1000);
        let size = 1 + rng.sample(sizes) as u64;
        let blocks = size.div_ceil(BLOCK);
        match form {
            Form::Inventory => {
                let locations: Vec<_> = (0..blocks)
                    .map(|_| replicas(&mut rng, nodes).join(" "))
                    .collect();
                writeln!(out, "{path},{size},{BLOCK},{}", locations.join("|"))?;
            }
            Form::Fsck => {
                writeln!(
                    out,
                    "{path} {size} bytes, replicated: replication=3, {blocks} block(s):  OK"
                )?;
                for block in 0..blocks {
                    let length = (size - block * BLOCK).min(BLOCK);
                    let hosts = replicas(&mut rng, nodes)
                        .map(|host| host + ":9866")
                        .join(", ");
                    writeln!(
                        out,
                        "{block}. BP-1-10.0.0.1-1:blk_{file}_1 len={length} Live_repl=3  [{hosts}]"
                    )?;
                }
            }
            Form::Oiv => writeln!(
                out,
                "{path}\t3\t2027-01-02 04:38\t2027-01-02 04:38\t{BLOCK}\t{blocks}\t{size}\t0\t0\t-rw-r--r--\tetl\thadoop"
            )?,
            Form::S3 => writeln!(out, "2027-01-02 04:38:00 {size:10} {}", &path[1..])?,
            Form::Ls => writeln!(
                out,
                "-rw-r--r--   3 etl hadoop {size:10} 2027-01-02 04:38 {path}"
            )?,
        }
    }
    if form == Form::Fsck {
        writeln!(out, "Status: HEALTHY\n Total files:\t{files}")?;
        writeln!(out, "The filesystem under path '/logs' is HEALTHY")?;
    }
    out.flush()
}

/// Writes a JSON job history of `maps` maps, in waves of a hundred on twenty nodes, and gives its name.
pub fn history(maps: u64) -> String {
    const SUBMITTED: u64 = 1_800_000_000_000;
    const MAPS_IN_A_WAVE: u64 = 100;
    let wave_start = |wave: u64| SUBMITTED + 5000 + wave * 9000;
    let counters = json!({"groups": [{
        "name": "org.apache.hadoop.mapreduce.FileSystemCounter",
        "counts": [{"name": "HDFS_BYTES_READ", "value": BLOCK}],
    }]});

    let mut text = "Avro-Json\n".to_owned();
    let mut event = |kind: &str, fields: Value| {
        text += &format!("{}\n", json!({"type": kind, "event": {"event": fields}}));
    };
    event(
        "JOB_SUBMITTED",
        json!({"jobid": "job_1_0001", "submitTime": SUBMITTED}),
    );
    event(
        "JOB_INITED",
        json!({"launchTime": SUBMITTED + 3000, "totalMaps": maps, "totalReduces": 0}),
    );
    for map in 0..maps {
        let id = format!("attempt_1_0001_m_{map:06}_0");
        let host = format!("dn{}", map % 20);
        let start = wave_start(map / MAPS_IN_A_WAVE);
        let finish = start + 8000 + map * 7919 % 900;
        event(
            "MAP_ATTEMPT_STARTED",
            json!({"attemptId": id, "hostname": host, "startTime": start}),
        );
        event(
            "MAP_ATTEMPT_FINISHED",
            json!({"attemptId": id, "hostname": host, "finishTime": finish, "counters": counters}),
        );
    }
    event(
        "JOB_FINISHED",
        json!({"finishTime": wave_start(maps.div_ceil(MAPS_IN_A_WAVE))}),
    );
    let name = format!("history-{maps}.jhist");
    write(&name, &text);
    name
}
