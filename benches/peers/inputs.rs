//! Input files of any size, in each form that splitsim reads.

use std::fs::File;
use std::io::{BufWriter, Write};

use rand::{RngExt, SeedableRng};
use rand_distr::LogNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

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

/// Writes a listing of `files` files, mostly small, on `nodes` nodes. Gives its name.
pub fn listing(form: &str, files: u32, nodes: u32) -> String {
    let name = format!("{form}-{files}.txt");
    let mut out = BufWriter::new(File::create(&name).expect("the working directory is writable"));
    let mut line = |text: String| writeln!(out, "{text}").expect("the disk has room");
    let (mut rng, sizes) = (
        Xoshiro256PlusPlus::seed_from_u64(1),
        LogNormal::new(14f64, 1.5).expect("sigma is positive"),
    );
    match form {
        "inventory" => line("path,size,block_size,locations".into()),
        "fsck" => line("FSCK started by etl (auth:SIMPLE) from /10.0.0.1 for path /logs at Sat Jan 02 04:39:24 UTC 2027".into()),
        "oiv" => line("Path\tReplication\tModificationTime\tAccessTime\tPreferredBlockSize\tBlocksCount\tFileSize\tNSQUOTA\tDSQUOTA\tPermission\tUserName\tGroupName".into()),
        _ => {}
    }
    for file in 0..files {
        let (path, size) = (
            format!("/logs/d={:05}/part-{file:08}", file / 1000),
            1 + rng.sample(sizes) as u64,
        );
        let mut replicas = |port: &str, separator: &str| {
            let (first, step) = (
                rng.random_range(0..nodes),
                rng.random_range(NODES_IN_A_RACK..nodes - NODES_IN_A_RACK),
            );
            let second = (first + step) % nodes;
            [first, second, second ^ 1]
                .map(|node| {
                    format!(
                        "/rack{}/dn{node:04}.example.com{port}",
                        node / NODES_IN_A_RACK
                    )
                })
                .join(separator)
        };
        let blocks = size.div_ceil(BLOCK);
        match form {
            "inventory" => line(format!(
                "{path},{size},{BLOCK},{}",
                (0..blocks)
                    .map(|_| replicas("", " "))
                    .collect::<Vec<_>>()
                    .join("|")
            )),
            "fsck" => {
                line(format!(
                    "{path} {size} bytes, replicated: replication=3, {blocks} block(s):  OK"
                ));
                for block in 0..blocks {
                    let length = (size - block * BLOCK).min(BLOCK);
                    line(format!(
                        "{block}. BP-1-10.0.0.1-1:blk_{file}_1 len={length} Live_repl=3  [{}]",
                        replicas(":9866", ", ")
                    ));
                }
            }
            "oiv" => line(format!(
                "{path}\t3\t2027-01-02 04:38\t2027-01-02 04:38\t{BLOCK}\t{blocks}\t{size}\t0\t0\t-rw-r--r--\tetl\thadoop"
            )),
            "s3" => line(format!("2027-01-02 04:38:00 {size:10} {}", &path[1..])),
            _ => line(format!(
                "-rw-r--r--   3 etl hadoop {size:10} 2027-01-02 04:38 {path}"
            )),
        }
    }
    if form == "fsck" {
        line(format!(
            "Status: HEALTHY\n Total files:\t{files}\nThe filesystem under path '/logs' is HEALTHY"
        ));
    }
    name
}

/// A JSON job history of `maps` maps, in waves of a hundred on twenty nodes.
pub fn history(maps: u64) -> String {
    let event = |kind: &str, fields: String| {
        format!("{{\"type\":\"{kind}\",\"event\":{{\"event\":{{{fields}}}}}}}\n")
    };
    let (job, start) = ("1_0001", 1_800_000_000_000u64);
    let mut text = "Avro-Json\n".to_owned()
        + &event(
            "JOB_SUBMITTED",
            format!(r#""jobid":"job_{job}","submitTime":{start}"#),
        );
    text += &event(
        "JOB_INITED",
        format!(
            r#""launchTime":{},"totalMaps":{maps},"totalReduces":0"#,
            start + 3000
        ),
    );
    for map in 0..maps {
        let (began, id) = (
            start + 5000 + map / 100 * 9000,
            format!(
                r#""attemptId":"attempt_{job}_m_{map:06}_0","hostname":"dn{}""#,
                map % 20
            ),
        );
        let counts = r#"{"name":"org.apache.hadoop.mapreduce.FileSystemCounter","counts":[{"name":"HDFS_BYTES_READ","value":134217728}]}"#;
        text += &event(
            "MAP_ATTEMPT_STARTED",
            format!(r#"{id},"startTime":{began}"#),
        );
        text += &event(
            "MAP_ATTEMPT_FINISHED",
            format!(
                r#"{id},"finishTime":{},"counters":{{"groups":[{counts}]}}"#,
                began + 8000 + map * 7919 % 900
            ),
        );
    }
    let name = format!("history-{maps}.jhist");
    write(
        &name,
        &(text
            + &event(
                "JOB_FINISHED",
                format!(
                    r#""finishTime":{}"#,
                    start + 5000 + maps.div_ceil(100) * 9000
                ),
            )),
    );
    name
}
