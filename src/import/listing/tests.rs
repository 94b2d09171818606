use super::*;
use crate::cluster::Storage;
use crate::dataset::Inventory;
use crate::import::read_topology;
use crate::import::testing::*;

const OPEN_FILE: &str = "/data/logs/live/events.log";

fn cluster() -> Topology {
    read_topology(&[fixture("listings/topology.txt")])
        .unwrap()
        .topology
}

fn sample(name: &str) -> Result<Listing> {
    read_listing(&fixture(&format!("listings/{name}")), Some(&cluster()))
}

fn on(cluster: Option<&Topology>, text: &str) -> Result<Listing> {
    with_files(&[("listing", text)], |paths| {
        read_listing(&paths[0], cluster)
    })
}

fn typed(text: &str) -> Result<Listing> {
    on(None, text)
}

fn sizes(files: &Inventory) -> Vec<(&str, u64)> {
    (0..files.len())
        .map(|file| (files.path(file), files.size(file)))
        .collect()
}

/// Each block's hosts, sorted, since a NameNode shuffles them for each reader.
fn hosts(files: &Inventory, file: usize) -> Vec<Vec<&str>> {
    let names = |nodes: &[_]| {
        nodes
            .iter()
            .map(|&node| files.topology.host(node))
            .collect::<std::collections::BTreeSet<_>>()
    };
    files
        .blocks(file)
        .map(|nodes| Vec::from_iter(names(nodes)))
        .collect()
}

#[test]
fn every_whole_form_gives_the_true_files_in_the_true_order() {
    let truth = sample("inventory.csv").unwrap().inventory;
    assert_eq!(truth.len(), 151);
    for name in ["ls-R.txt", "ls-R-e.txt", "fsck-open.txt", "oiv.tsv"] {
        assert_eq!(
            sizes(&sample(name).unwrap().inventory),
            sizes(&truth),
            "{name}"
        );
    }
    let by_uri = sample("ls-R-uri.txt").unwrap().inventory;
    let paths = sizes(&by_uri)
        .into_iter()
        .map(|(uri, size)| (&uri["hdfs://nn01.example.com:8020".len()..], size));
    assert_eq!(
        (paths.collect(), by_uri.storage),
        (sizes(&truth), Some(Storage::Hdfs))
    );
}

#[test]
fn an_image_gives_block_sizes_and_leaves_out_snapshots() {
    let truth = sample("inventory.csv").unwrap().inventory;
    let [delimited, xml] = ["oiv.tsv", "oiv.xml"].map(|name| sample(name).unwrap().inventory);
    assert_eq!(xml, delimited);
    assert!(
        (0..truth.len()).all(|file| xml.layout(file).block_size == truth.layout(file).block_size)
    );
}

#[test]
fn rounded_sizes_are_near_and_noted() {
    let (truth, listing) = (
        sample("inventory.csv").unwrap().inventory,
        sample("ls-R-h.txt").unwrap(),
    );
    assert!((0..truth.len()).all(
        |file| listing.inventory.size(file).abs_diff(truth.size(file)) <= truth.size(file) / 20
    ));
    assert_noted(&listing.notes, "rounded");
}

#[test]
fn fsck_gives_the_true_replicas() {
    let truth = sample("inventory.csv").unwrap().inventory;
    for (name, omitted) in [
        ("fsck-open.txt", ""),
        ("fsck-racks.txt", OPEN_FILE),
        ("fsck-locations.txt", OPEN_FILE),
    ] {
        let truth = without(&truth, omitted);
        let files = sample(name).unwrap().inventory;
        assert_eq!(
            (sizes(&files), &files.topology),
            (sizes(&truth), &cluster()),
            "{name}"
        );
        for file in 0..files.len() {
            assert_eq!(
                hosts(&files, file),
                hosts(&truth, file),
                "{name} {}",
                files.path(file)
            );
            assert_eq!(
                files.layout(file).block_size,
                truth
                    .layout(file)
                    .block_size
                    .filter(|_| truth.blocks(file).len() > 1)
            );
        }
    }
}

const OLD_FSCK: &str = "FSCK started by etl (auth:SIMPLE) from /10.0.0.9 for path /d at Mon Mar 01 06:25:58 GMT 2021
/d <dir>
/d/a 150 bytes, 2 block(s):  Under replicated BP-1:blk_1_1. Target Replicas is 3 but found 2 replica(s).
0. BP-1:blk_1_1 len=100 repl=2 [/dc1/r1/10.0.0.1:50010, /dc1/r2/10.0.0.2:50010]
1. BP-1:blk_2_2 len=50 repl=1 [/dc1/r2/10.0.0.2:50010]

/d/b 70 bytes, 1 block(s):
/d/b: CORRUPT blockpool BP-1 block blk_3
 MISSING 1 blocks of total size 70 B
0. BP-1:blk_3_3 len=70 MISSING!

/d/c 500 bytes, 1 block(s):  OK
0. BP-1:blk_4_4 len=500 repl=1 [10.0.0.1:50010]

Status: CORRUPT
 Total files:\t3
";

#[test]
fn fsck_of_hadoop_2_shares_its_block_size_and_notes_missing_blocks() {
    let Listing {
        inventory: files,
        notes,
        ..
    } = typed(OLD_FSCK).unwrap();
    assert_eq!(
        [0, 1, 2].map(|file| files.layout(file).block_size),
        [Some(100), Some(100), None]
    );
    assert_eq!(
        hosts(&files, 0),
        [vec!["10.0.0.1", "10.0.0.2"], vec!["10.0.0.2"]]
    );
    assert_eq!(
        files.topology.rack_name(
            files
                .topology
                .rack_of(files.topology.find("10.0.0.2").unwrap())
        ),
        "/dc1/r2"
    );
    for words in [
        "missing blocks of: `/d/b`",
        "only by address",
        "block size of all the others",
    ] {
        assert_noted(&notes, words);
    }
}

#[test]
fn totals_and_bare_paths_are_refused_with_the_command_to_run() {
    for name in ["ls-C.txt", "count.txt", "du.txt", "du-h.txt"] {
        assert_refused(sample(name), "hdfs dfs -ls -R");
    }
    assert_refused(
        typed("300  900  /logs/2025\n600  1800  /logs/2026\n"),
        "hdfs dfs -ls -R",
    );
}

#[test]
fn names_that_may_be_directories_are_noted() {
    let listing = sample("du-files.txt").unwrap();
    assert_eq!(listing.inventory.len(), 16);
    assert_noted(&listing.notes, "named as directories");
    assert_eq!(sample("ls-R.txt").unwrap().notes, [""; 0]);
}

#[track_caller]
fn assert_lists(text: &str, storage: Option<Storage>, files: &[(&str, u64)]) {
    let listed = typed(text).unwrap().inventory;
    assert_eq!(sizes(&listed), files, "{text}");
    assert_eq!(listed.storage, storage, "{text}");
}

const HDFS_DIRECTORY: &str = "drwxr-xr-x   - etl data 0 2026-01-01 10:00 /t/day=1\n";
const HDFS_FILE: &str = "-rw-r--r--   3 etl data 5 2026-01-01 10:00 /t/a\n";

#[test]
fn a_listing_that_did_not_descend_is_refused() {
    assert_refused(sample("ls-uri.txt"), "city=北京");
    for (text, flag) in [
        (format!("Found 2 items\n{HDFS_DIRECTORY}{HDFS_FILE}"), "-R"),
        (format!("   PRE old/\n{S3}"), "--recursive"),
        (format!("{GCS}    gs://b/logs/old/\n"), "--recursive"),
        ("5  gs://b/t/a.txt\n700  gs://b/t/old/\n".into(), "--recursive"),
        ("total 8\ndrwxr-xr-x 2 etl data 4096 Mar  1 10:00 old\n-rw-r--r-- 1 etl data 5 Mar  1 10:00 a\n".into(), "-R"),
    ] {
        assert_refused(typed(&text), "not recursive");
        assert_refused(typed(&text), flag);
    }
    assert_refused(typed("700  gs://b/t\n"), "only the total");
}

#[test]
fn empty_and_hidden_directories_need_no_descent() {
    assert_lists(
        &format!("{HDFS_DIRECTORY}{HDFS_FILE}"),
        None,
        &[("/t/a", 5)],
    );
    let hidden = HDFS_DIRECTORY.replace("day=1", "_temporary");
    assert_lists(
        &format!("Found 2 items\n{hidden}{HDFS_FILE}"),
        None,
        &[("/t/a", 5)],
    );
}

const GNU_LS: &str = "t:
total 8
drwxr-xr-x. 4 etl data 4096 Mar  1 10:00 .
-rw-r--r--. 1 1000   20   12 Mar  1  2024 'b c.csv'
drwxr-xr-x. 2 etl data 4096 Mar  1 10:00 empty
lrwxrwxrwx. 1 etl data    7 Mar  1 10:00 latest -> b c.csv
drwxr-xr-x. 2 etl data 4096 Mar  1 10:00 old

t/empty:
total 0

t/old:
total 4.0K
-rw-r--r--. 1 etl domain users 1.5K Mar  1 10:00 a:
";
const BSD_LS: &str = "total 8
-rw-r--r--@ 1 etl  staff    12B  1 Mar 10:00 b c.csv
drwxr-xr-x  3 etl  staff    96B  1 Mar 10:00 old

t//old:
total 8
-rw-r--r--  1 etl  staff   1.5K  1 Mar  2024 a:
";

#[test]
fn ls_of_gnu_and_bsd_gives_whole_paths() {
    for text in [GNU_LS, BSD_LS] {
        assert_lists(
            text,
            Some(Storage::Local),
            &[("t/b c.csv", 12), ("t/old/a:", 1536)],
        );
    }
    assert_noted(&typed(GNU_LS).unwrap().notes, "`t/latest`");
    for time in [
        "2026-05-01 10:00",
        "2026-05-01 10:00:00.000000000 +0200",
        "05-01 10:00",
        "2024-05-01 ",
        "May  1 10:00:00 2026",
        " 1. Mär 10:00",
        " 5月  1 10:00",
    ] {
        let line = format!("-rw-r--r-- 1 etl data 300 {time} 2026 report.csv\n");
        assert_lists(&line, Some(Storage::Local), &[("2026 report.csv", 300)]);
    }
}

#[test]
fn the_sizes_of_gsutil_and_gcloud_are_read_without_their_totals() {
    for text in [
        "1536  gs://b/t/a b\n0  gs://b/t/empty/\n1536  gs://b/t/\n1536  total\n",
        "1.5 KiB  gs://b/t/a b\n1.5 KiB  gs://b/t/\n",
        "1.50kiB  gs://b/t/a b\n1.50kiB  gs://b/t/\n",
        "  0B  2026-05-01T10:00:00Z  gs://b/t/\n 1.50kiB  2026-05-01T10:00:00Z  gs://b/t/a b\n",
    ] {
        assert_lists(text, Some(Storage::Gcs), &[("gs://b/t/a b", 1536)]);
    }
    assert_refused(
        typed("5  2026-05-01T10:00:00Z  gs://b/a#17  metageneration=1\n"),
        "every version",
    );
}

#[test]
fn the_first_word_of_a_key_is_no_unit() {
    for key in ["G 2026 report.csv", "GiB a", "Bytes a", "B", " a"] {
        assert_lists(
            &format!("2026-05-01 10:00:00        500 {key}\n"),
            Some(Storage::S3),
            &[(key, 500)],
        );
    }
}

const S3_VERSIONS: &str = r##""b","t/dt%3D1/a+b%2B","v3","true","false","500","2026-05-01T10:00:00.000Z"
"b","t/dt%3D1/a+b%2B","v2","false","false","700","2026-05-01T10:00:00.000Z"
"b","t/gone","v1","true","true","","2026-05-01T10:00:00.000Z"
"b","total","","true","false","9","2026-05-01T10:00:00.000Z"
"##;

#[test]
fn an_s3_inventory_gives_current_objects_with_or_without_its_header() {
    for header in [
        "",
        "Bucket, Key, VersionId, IsLatest, IsDeleteMarker, Size, LastModifiedDate\n",
    ] {
        assert_lists(
            &format!("{header}{S3_VERSIONS}"),
            Some(Storage::S3),
            &[("t/dt=1/a b+", 500), ("total", 9)],
        );
    }
    let two_buckets = "\"one\",\"a\",\"3\"\n\"two\",\"a\",\"4\"\n";
    assert_lists(
        two_buckets,
        Some(Storage::S3),
        &[("s3://one/a", 3), ("s3://two/a", 4)],
    );
    assert_refused(
        typed(&two_buckets.replace("two", "ONE")),
        "line 2: no bucket",
    );
}

#[test]
fn inventories_of_gcs_and_azure_give_live_objects() {
    let gcs = "project,bucket,name,location,size,timeDeleted\n1,b,t/a%20,US,300,\n1,b,t/b,US,5,2026-05-01T10:00:00Z\n";
    assert_lists(gcs, Some(Storage::Gcs), &[("t/a%20", 300)]);
    assert!(!typed(gcs).unwrap().inventory.is_located());
    let azure = "Name,Content-Length,hdi_isfolder,Snapshot,VersionId,IsCurrentVersion,Deleted
c/t,0,true,,,,
c/t/a,300,,,v2,true,
c/t/a,1,,,v1,,
c/t/a,2,,2026-05-01T10:00:00Z,,,
c/t/b,3,,,,,true
c/t/c,40,false,,,,false
";
    assert_lists(
        azure,
        Some(Storage::Azure),
        &[("c/t/a", 300), ("c/t/c", 40)],
    );
}

#[test]
fn a_table_s_export_gives_its_data_files() {
    let iceberg = "content,file_path,file_size_in_bytes\n0,s3://b/t/a,300\n1,s3://b/t/deletes,5\n";
    assert_lists(iceberg, Some(Storage::S3), &[("s3://b/t/a", 300)]);
    assert_noted(&typed(iceberg).unwrap().notes, "delete files");
    assert_lists(
        "path,size,dataChange\nd=a%20b/c,300,true\n",
        None,
        &[("d=a b/c", 300)],
    );
    assert_lists(
        "+--+--+\n|path|size_bytes|\n+--+--+\n|a   |300 |\n+--+--+\n",
        None,
        &[("a", 300)],
    );
    assert_refused(
        typed("add.path,add.size,remove.path\na,300,\n,,a\n"),
        "removed later",
    );
}

#[test]
fn the_escapes_of_oiv_are_decoded() {
    for (name, plain, escaped, decoded) in [
        (
            "oiv.xml",
            "<name>README<",
            "<name>a\\005c;0041;\\0001;<",
            "/data/logs/a\\0041;\u{1}",
        ),
        (
            "oiv.tsv",
            "/data/logs/README",
            "\"/data/logs/a%x0Ab \"",
            "/data/logs/a\nb ",
        ),
    ] {
        let text = String::from_utf8(fixture_bytes(&format!("listings/{name}"))).unwrap();
        let files = typed(&text.replace(plain, escaped)).unwrap().inventory;
        assert!(sizes(&files).contains(&(decoded, 730)), "{name}");
    }
}

#[test]
fn an_unclosed_quote_stops_at_the_limit_of_a_row() {
    let text = format!(
        "path,size\n\"/a,1\n{}",
        format!("/{},1\n", "b".repeat(1 << 10)).repeat(1 << 16)
    );
    assert_refused(typed(&text), "line 2: the row is past the limit");
}

#[test]
fn the_place_of_the_data_is_answered_with_the_command_that_lists_it() {
    for (place, command) in [
        ("s3a://KEY:SECRET@b/t", "`aws s3 ls --recursive s3://b/t "),
        ("gs://b/t", "`gsutil ls -l -r gs://b/t "),
        ("hdfs:///t", "`hdfs dfs -ls -R hdfs:///t "),
        (".", "`ls -lRL . "),
    ] {
        assert_refused(read_listing(Path::new(place), None), command);
    }
    assert_refused(
        typed("2026/05/01 10:00:00  300  a.csv\n"),
        "echo path,size;",
    );
}

const S3: &str = "$ aws s3 ls --summarize s3://b/logs/
2026-01-01 10:00:00          0
2026-01-01 10:00:00          0 new_$folder$
2026-01-01 10:00:00    1.5 KiB a b.gz
2026-01-01 10:00:00   12 Bytes c

Total Objects: 4
   Total Size: 1.5 KiB
";
const GCS: &str = "gs://b/logs/:
         0  2026-01-01T10:00:00Z  gs://b/logs/
   1.5 KiB  2026-01-01T10:00:00Z  gs://b/logs/a b.gz
TOTAL: 2 objects, 1536 bytes (1.5 KiB)
";
const LS: &str = "[etl@edge ~]$ hdfs dfs -ls abfs://c@a/logs
Found 2 items
    -rw-rw-rw-   1       1536 2026-01-01 10:00 abfs://c@a/logs/a
26/01/01 10:00:00 INFO impl.MetricsSystemImpl: Stopping
    -rw-rw-rw-+  1 etl domain users 1,5 K 2026-01-01 10:00 abfs://c@a/logs/b
";

#[test]
fn object_stores_are_recognised() {
    for (text, storage, files) in [
        (S3, Storage::S3, vec![("a b.gz", 1536), ("c", 12)]),
        (GCS, Storage::Gcs, vec![("gs://b/logs/a b.gz", 1536)]),
        (
            LS,
            Storage::Azure,
            vec![("abfs://c@a/logs/a", 1536), ("abfs://c@a/logs/b", 1536)],
        ),
    ] {
        let listed = typed(text).unwrap().inventory;
        assert_eq!(
            (sizes(&listed), listed.storage, listed.layout(0)),
            (files, Some(storage), Default::default())
        );
    }
}

#[test]
fn nothing_is_dropped_silently() {
    assert_refused(typed(&S3.replace("Objects: 4", "Objects: 5")), "cut short");
    assert_refused(typed(&GCS.replace("2 objects", "3 objects")), "cut short");
    assert_refused(typed(&LS.replace("2 items", "3 items")), "cut short");
    assert_refused(typed(OLD_FSCK.split("Status").next().unwrap()), "cut short");
    assert_refused(typed("<fsimage><INodeSection>"), "cut short");
    assert_refused(typed(&format!("{LS}-rw-rw-rw-   1       15")), "line 6");
    assert_refused(typed(&LS.replace("logs/b", "logs/a")), "listed twice");
    assert_noted(&typed(LS.trim_end()).unwrap().notes, "cut short");
    assert_noted(
        &typed(&format!("{LS}ls: Permission denied\n"))
            .unwrap()
            .notes,
        "reported errors: line 6",
    );
}

#[test]
fn an_inventory_is_read_as_spreadsheets_save_it() {
    for text in [
        "Our files\r\n\r\nOwner;Size (bytes);\"Path\"\r\netl;1.234.567;/a\r\n;;\r\n;1.234.567;Total\r\n",
        "path,size\n/a,\"1,234,567\"\n",
        "PATH\tSIZE\r/a\t1 234 567.00\r",
    ] {
        assert_eq!(
            sizes(&typed(text).unwrap().inventory),
            [("/a", 1_234_567)],
            "{text}"
        );
    }
}

#[test]
fn a_doubtful_row_is_refused_at_its_line() {
    for (row, words) in [
        ("/b,1.23E+09", "lost digits"),
        ("/b,1.234", "whole number"),
        ("/b,", "lacks a path or a size"),
        ("/b,1,2,a,5", "more cells"),
        ("/b,250,100,a|b", "make 3 blocks"),
        ("/b,250,,a|b", "block_size"),
        ("/b,1,1,/r1/a /r2/a", "two racks"),
    ] {
        let text = format!("title\r\npath,size,block_size,locations\r\n/a,1\r\n{row}\r\n");
        assert_refused(typed(&text), words);
        assert_refused(typed(&text), "line 4");
    }
    assert_refused(typed("path,size,remark\n/a,1,\"old\n/b,2,\n"), "not closed");
    assert_refused(typed("path,size\n\n/a,1\n\n\n/b,x\n"), "line 6");
}

#[test]
fn localhost_stands_for_every_block() {
    let files = typed("path,size,block_size,locations\n/a,250,100,localhost\n")
        .unwrap()
        .inventory;
    assert_eq!(hosts(&files, 0), [["localhost"]; 3]);
    assert!(files.topology.is_nowhere());
}

#[test]
fn hosts_are_matched_to_the_cluster_or_added() {
    let text = "path,size,locations\n/a,1,DN01.example.com. dn02 127.0.0.13 dn01.example.org\n";
    let listing = on(Some(&cluster()), text).unwrap();
    let expected = [
        "dn01.example.com",
        "dn01.example.org",
        "dn02.example.com",
        "dn03.example.com",
    ];
    assert_eq!(hosts(&listing.inventory, 0), [expected]);
    assert_noted(&listing.notes, "`dn01.example.org`");
    assert_refused(on(Some(&Topology::dealt(2, 1)), OLD_FSCK), "-printTopology");
}

#[test]
fn damaged_listings_never_panic() {
    let samples = [
        "inventory.csv",
        "ls-R-h.txt",
        "du-files.txt",
        "fsck-open.txt",
        "oiv.tsv",
        "oiv.xml",
    ];
    let samples = samples.map(|name| fixture_bytes(&format!("listings/{name}")));
    for sound in samples
        .into_iter()
        .chain([S3, GCS, LS, OLD_FSCK, GNU_LS, BSD_LS, S3_VERSIONS].map(Vec::from))
    {
        assert_survives_damage(&sound, |paths| read_listing(&paths[0], None).map(drop));
    }
}

fn without(listed: &Inventory, omitted: &str) -> Inventory {
    let mut rest = Inventory::default();
    rest.topology = listed.topology.clone();
    rest.storage = listed.storage;
    for file in (0..listed.len()).filter(|&file| listed.path(file) != omitted) {
        rest.push(listed.path(file), listed.size(file), listed.layout(file))
            .unwrap();
        for replicas in listed.blocks(file) {
            rest.push_block(replicas.iter().copied()).unwrap();
        }
    }
    rest
}
