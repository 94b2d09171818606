use super::table::TABLE;
use super::*;

impl Conf {
    pub(crate) fn of(settings: &[(&str, &str)]) -> Self {
        let mut conf = Self::default();
        for (name, text) in settings {
            conf.set(
                name,
                text,
                Origin {
                    place: Place::new("-D"),
                    source: Source::Typed,
                },
            );
        }
        conf
    }
}

#[test]
fn every_default_is_readable() {
    let conf = Conf::default();
    for known in TABLE {
        match known.syntax {
            Syntax::Raw | Syntax::Text | Syntax::LocalMaster => {}
            Syntax::Bool => assert!(known.default.parse::<bool>().is_ok(), "{}", known.name),
            Syntax::Float => assert!(syntax::float(known.default).is_some(), "{}", known.name),
            _ => assert!(
                known.default.is_empty()
                    || conf.whole(known.prop).is_ok() && known.prop.read(known.default).is_some(),
                "{}",
                known.name
            ),
        }
    }
}

#[test]
fn the_later_of_an_old_and_a_new_name_wins() {
    let conf = Conf::of(&[
        (Prop::MaxSize.name(), "1"),
        ("mapred.max.split.size", " 0x10 "),
    ]);
    assert_eq!(conf.whole(Prop::MaxSize), Ok(16));
}

#[test]
fn a_suffix_is_refused_with_the_number_to_write() {
    let conf = Conf::of(&[
        ("mapred.max.split.size", "128MB"),
        ("dfs.blocksize", "256m"),
    ]);
    let help = format!("write {}=134217728", Prop::MaxSize.name());
    assert_eq!(
        conf.whole(Prop::MaxSize).unwrap_err().help(),
        Some(help.as_str())
    );
    assert_eq!(conf.whole(Prop::BlockSize), Ok(256 << 20));
}

#[test]
fn each_engine_has_its_own_units() {
    assert_eq!(Syntax::SparkBytes.whole("256MB"), Some(256 << 20));
    assert_eq!(Syntax::HadoopBytes.whole("256MB"), None);
    assert_eq!(Syntax::YarnMemory.whole("4Gi"), Some(4096));
    assert_eq!(Syntax::YarnMemory.whole("4G"), Some(3814));
    assert_eq!(Syntax::SparkTime.whole("3s"), Some(3000));
}

#[test]
fn secrets_are_never_shown() {
    let conf = Conf::of(&[
        ("mapreduce.map.java.opts", "-Dkey=hunter2 -Xmx2g"),
        ("fs.s3a.secret.key", "hunter2"),
    ]);
    assert!(!format!("{conf:?}").contains("hunter2"));
    assert_eq!(conf.whole(Prop::MapHeap), Ok(2048));
}

#[test]
fn a_release_picks_its_defaults() {
    let old = Conf {
        release: Release(3, 3),
        ..Conf::default()
    };
    assert!(
        Conf::default().flag(Prop::ScheduleAsynchronously)
            && !old.flag(Prop::ScheduleAsynchronously)
    );
}

#[test]
fn between_site_files_the_engine_s_own_order_decides() {
    let mut conf = Conf::default();
    for (file, size) in [
        (SiteFile::Hive, "1"),
        (SiteFile::Mapred, "2"),
        (SiteFile::Tez, "3"),
    ] {
        conf.set(
            Prop::MaxSize.name(),
            size,
            Origin {
                place: Place::new(file.name()),
                source: Source::Site(file),
            },
        );
    }
    assert_eq!(conf.text(Prop::MaxSize), "2");
    conf.look_through(SiteView {
        before_hadoop: &[SiteFile::Tez],
        own_defaults: &[],
        after_hadoop: &[SiteFile::Hive],
    });
    assert_eq!(conf.text(Prop::MaxSize), "1");
    conf.look_through(SiteView {
        own_defaults: &[Prop::MaxSize],
        ..SiteView::default()
    });
    assert!(conf.setting(Prop::MaxSize).is_none());
}
