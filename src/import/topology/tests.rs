use super::*;
use crate::import::testing::*;

const NODES: &str = "Total Nodes:3
         Node-Id\t     Node-State\tNode-Http-Address\tNumber-of-Running-Containers
DN01.example.com:42871\t        RUNNING\tdn01.example.com:8042\t 0
dn02:40215\t        LOST\tdn02:8042\t 0
gpu1.example.com:43885\t        RUNNING\tgpu1.example.com:8042\t 0
";
const TABLE: &str = "# host rack\n# east\n10.0.0.1 dn1 /dc1/r1\ndn2,r2\n";

fn typed(texts: &[&str]) -> Result<Hosts> {
    with_files(
        &Vec::from_iter(["a", "b"].into_iter().zip(texts)),
        read_topology,
    )
}

fn rack<'a>(hosts: &'a Hosts, host: &str) -> &'a str {
    hosts
        .topology
        .rack_name(hosts.topology.rack_of(hosts.topology.find(host).unwrap()))
}

#[test]
fn dfsadmin_links_addresses_names_and_racks() {
    for name in ["listings/topology.txt", "listings/report.txt"] {
        let hosts = read_topology(&[fixture(name)]).unwrap();
        assert_eq!(
            (hosts.topology.node_count(), hosts.topology.rack_count()),
            (9, 3)
        );
        assert_eq!(
            hosts
                .topology
                .host(hosts.topology.find("127.0.0.16").unwrap()),
            "dn06.example.com"
        );
        assert_eq!(rack(&hosts, "dn06.example.com"), "/rack2");
    }
}

#[test]
fn merged_listings_count_each_host_once() {
    let printed = String::from_utf8(fixture_bytes("listings/topology.txt")).unwrap();
    let hosts = typed(&[NODES, &printed]).unwrap();
    assert_eq!(hosts.topology.node_count(), 9);
    assert_eq!(
        [
            rack(&hosts, "dn01.example.com"),
            rack(&hosts, "gpu1.example.com")
        ],
        ["/rack1", "/default-rack"]
    );
    assert_noted(&hosts.notes, "left out: `dn02.example.com`");
}

#[test]
fn a_table_gives_racks() {
    let hosts = typed(&[TABLE]).unwrap();
    assert_eq!(
        ["10.0.0.1", "dn1", "dn2"].map(|host| rack(&hosts, host)),
        ["/dc1/r1", "/dc1/r1", "/r2"]
    );
}

#[test]
fn headers_titles_and_other_columns_are_not_hosts() {
    for text in [
        "hostname,rack_id\ndn1,/r1\ndn2,r2\n",
        "Hosts, production\n\nhost,rack\ndn1,/r1\nhost,rack\ndn2,/r2\nTotal,2\n",
        "sep=;\r\nRack;\"Owner; team\";Host Name\r\n/r1;ops;dn1\r\n;;\r\n/r2;ops;dn2:9866\r\n",
        "Hosts by rack\nRACK   HOST  CORES\n/r1    dn1   8\n/r2    dn2   8\n",
        "| ip | name | rack |\n|---|---|---|\n| 10.0.0.1 | dn1 | /r1 |\n| 10.0.0.2 | dn2 | /r2 |\n",
        "host,rack,state\ndn1,/r1,live\ndn2,/r2,\ndn3,/r2,Decommissioned\n",
        "host,rack,remark\ndn1,/r1,disks at 80%\ndn2,/r2,\n",
        "Cluster hosts\ndn1 /r1 # new\ndn2 /r2\n",
        "[network_topology]\ndn1=/r1\ndn2=/r2\n",
    ] {
        let hosts = typed(&[text]).unwrap();
        assert_eq!(hosts.topology.node_count(), 2, "{text}");
        assert_eq!(
            ["dn1", "dn2"].map(|host| rack(&hosts, host)),
            ["/r1", "/r2"],
            "{text}"
        );
    }
    assert_eq!(
        typed(&["Hostname\ndn1\ndn2\n"])
            .unwrap()
            .topology
            .node_count(),
        2
    );
    assert_refused(
        typed(&["host,switch\ndn1,/r1\n"]),
        "name that column `rack`",
    );
}

#[test]
fn settings_are_not_hosts_though_hosts_may_be_named_like_them() {
    for text in [
        "spark.executor.cores 2\n",
        "spark.local.dir /tmp\n",
        "set hive.exec.parallel=true;\n",
    ] {
        assert_refused(typed(&[text]), "--conf");
    }
    assert_eq!(
        rack(
            &typed(&["spark.example.com /r1\n"]).unwrap(),
            "spark.example.com"
        ),
        "/r1"
    );
}

#[test]
fn doubtful_hosts_are_refused() {
    assert_refused(typed(&[NODES, "10.0.0.1 /r1\n"]), "-printTopology");
    assert_refused(typed(&["dn1 /r1\n", "DN1. /r2\n"]), "two racks");
    assert_refused(
        typed(&["dn1.east /r1\ndn1.west /r1\ndn1\n"]),
        "short name of several",
    );
    assert_refused(typed(&[&NODES.replace("Nodes:3", "Nodes:4")]), "cut short");
    assert_refused(
        typed(&[&String::from_iter(
            (0..=Topology::MAX_NODES).map(|node| format!("n{node} /r\n")),
        )]),
        "limit",
    );
}

#[test]
fn damaged_listings_never_panic() {
    for sound in [
        fixture_bytes("listings/topology.txt"),
        fixture_bytes("listings/report.txt"),
        NODES.into(),
        TABLE.into(),
    ] {
        assert_survives_damage(&sound, |paths| read_topology(paths).map(drop));
    }
}
