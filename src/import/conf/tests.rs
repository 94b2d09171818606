use super::*;
use crate::import::testing::*;

fn site(properties: &[(&str, &str)]) -> String {
    let property = |(name, value): &(&str, &str)| {
        format!("<property><name>{name}</name><value>{value}</value></property>\n")
    };
    format!(
        "<configuration>\n{}</configuration>\n",
        String::from_iter(properties.iter().map(property))
    )
}

fn typed(text: &str) -> Result<Conf> {
    with_files(&[("conf", text)], read_conf)
}

const FINAL: &str =
    r#"<configuration><property name="dfs.block.size" value="64m" final="true"/></configuration>"#;
const FAIR: &str = r#"<allocations><queue name="a"><maxResources>8192 mb, 4 vcores</maxResources>
<queue name="b"><maxResources>50%</maxResources></queue></queue></allocations>"#;
const HIVE: &str = "-- set dfs.replication=9;
SET hiveconf:mapred.max.split.size = 256; set mapred.reduce.tasks=${REDUCERS}; -- it's tuned
select 'a; set dfs.replication=8;' from t;
update t
set t.a = 1;
set hivevar:a.b=1;
hive> set tez.queue.name=etl
set io.sort.mb=
  200
";
const SPARK: &str = "# sizes\nspark.executor.cores   4\nspark.hadoop.dfs.replication=2\nspark.executor.memory : \\\n  8g\n";

#[test]
fn a_directory_is_loaded_in_hadoops_order() {
    let files = [
        ("core-site.xml", "1"),
        ("mapred-site.xml", "2"),
        ("hdfs-site.xml", "3"),
        ("other.xml", "4"),
    ];
    let files = files.map(|(file, value)| (file, site(&[("dfs.replication", value)])));
    let conf = with_files(&files, |paths| {
        read_conf(&[paths[0].parent().unwrap().into()])
    })
    .unwrap();
    let setting = conf.setting(Prop::Replication).unwrap();
    assert_eq!(
        (setting.text.as_str(), setting.origin.is_typed()),
        ("2", false)
    );
    assert!(
        setting
            .origin
            .place
            .to_string()
            .ends_with("mapred-site.xml, line 2")
    );
    assert!(
        read_conf(&[fixture("site")])
            .unwrap()
            .setting(Prop::NodeMemory)
            .is_some()
    );
}

#[test]
fn final_stops_later_files_but_not_set_lines() {
    let files = [
        ("a", FINAL),
        ("b", &site(&[("dfs.blocksize", "1m")])),
        ("c", "set dfs.blocksize=2m;"),
    ];
    let block_size = |count| {
        with_files(&files[..count], read_conf)
            .unwrap()
            .whole(Prop::BlockSize)
    };
    assert_eq!([block_size(2), block_size(3)], [Ok(64 << 20), Ok(2 << 20)]);
}

#[test]
fn values_expand_as_in_hadoop() {
    for (value, expanded) in [
        ("${a}&amp;${${b}}", "x&x"),
        ("${env.QUEUE:-etl}", "etl"),
        ("${unknown}${a}", "${unknown}${a}"),
        ("${tez.queue.name}", "${tez.queue.name}"),
        ("${db.password}", "${db.password}"),
        ("", "earlier"),
    ] {
        let queue = "tez.queue.name";
        let properties = [
            (queue, "earlier"),
            (queue, value),
            ("a", "x"),
            ("b", "a"),
            ("db.password", "hunter2"),
        ];
        assert_eq!(
            typed(&site(&properties)).unwrap().text(Prop::TezQueueName),
            expanded
        );
    }
    assert_refused(
        typed(&site(&[
            ("tez.queue.name", "${a}"),
            ("a", "${b}"),
            ("b", "${a}"),
        ])),
        "substitutions",
    );
}

#[test]
fn includes_are_followed() {
    let including = |href: &str, inside: &str| {
        let text = format!(
            r#"<configuration><xi:include href="{href}">{inside}</xi:include></configuration>"#
        );
        let conf = with_files(&[("a.xml", text.as_str()), ("b.xml", FINAL)], |paths| {
            read_conf(&paths[..1])
        })?;
        Ok([Prop::BlockSize, Prop::Replication].map(|prop| conf.setting(prop).is_some()))
    };
    let fallback = format!(
        "<xi:fallback>{}</xi:fallback>",
        site(&[("dfs.replication", "1")])
    );
    assert_eq!(
        [including("b.xml", &fallback), including("c.xml", &fallback)],
        [Ok([true, false]), Ok([false, true])]
    );
    assert_refused(including("c.xml", ""), "not on this machine");
    assert_refused(including("a.xml", ""), "includes itself");
}

#[test]
fn fair_queues_give_their_ceilings() {
    let conf = typed(FAIR).unwrap();
    let ceilings = conf
        .of_each(Prop::QueueMaxResources)
        .map(|(queue, setting)| (queue, setting.text.as_str()));
    assert_eq!(
        Vec::from_iter(ceilings),
        [("root.a.b", "50%"), ("root.a", "8192 mb, 4 vcores")]
    );
}

#[test]
fn only_the_set_statements_of_a_script_count() {
    let conf = typed(HIVE).unwrap();
    let props = [
        Prop::MaxSize,
        Prop::Reduces,
        Prop::Replication,
        Prop::TezQueueName,
        Prop::SortBuffer,
    ];
    assert_eq!(
        props.map(|prop| conf.text(prop)),
        ["256", "${REDUCERS}", "3", "etl", "200"]
    );
    assert!(
        conf.unknown().is_empty()
            && conf
                .settings()
                .all(|(_, setting)| setting.origin.is_typed())
    );
}

#[test]
fn spark_defaults_are_java_properties() {
    let conf = typed(SPARK).unwrap();
    let props = [
        Prop::SparkExecutorCores,
        Prop::Replication,
        Prop::SparkExecutorMemory,
    ];
    assert_eq!(props.map(|prop| conf.text(prop)), ["4", "2", "8g"]);
}

#[test]
fn an_empty_file_is_refused() {
    assert_refused(typed("\n"), "empty");
}

#[test]
fn no_error_quotes_a_value() {
    let broken =
        ["a&hunter2;", "a<hunter2>", "a</hunter2>"].map(|value| site(&[("db.password", value)]));
    for text in broken
        .iter()
        .map(String::as_str)
        .chain(["spark.a 1\nhunter2\n"])
    {
        let error = typed(text).unwrap_err().to_string();
        assert!(
            error.contains("line 2") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn damaged_files_never_panic() {
    for sound in [
        fixture_bytes("site/yarn-site.xml"),
        FINAL.into(),
        FAIR.into(),
        HIVE.into(),
        SPARK.into(),
    ] {
        assert_survives_damage(&sound, |paths| read_conf(paths).map(drop));
    }
}
