//! The reports in `reports/` are what the program makes today.

mod common;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use common::{ROOT, run};

fn names_in(directory: &Path) -> BTreeSet<OsString> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().file_name()).collect()
}

#[test]
fn no_report_is_stale() {
    let reports = Path::new(ROOT).join("reports");
    let script = fs::read_to_string(reports.join("remake")).unwrap();
    let mut expected = BTreeSet::from([OsString::from("remake")]);
    for line in script
        .lines()
        .filter_map(|line| line.strip_prefix("report "))
    {
        let (name, command) = line.split_once(' ').unwrap();
        expected.insert(name.into());
        let fresh = tempfile::tempdir().unwrap();
        run(&format!("{command} --out {}", fresh.path().display())).ok();

        let kept = reports.join(name);
        assert_eq!(
            names_in(&kept),
            names_in(fresh.path()),
            "run reports/remake"
        );
        for file in names_in(&kept) {
            // A PNG is its SVG rendered, and its bytes may differ between processors. The manifest has their digests.
            let is_text = Path::new(&file)
                .extension()
                .is_some_and(|suffix| suffix != "png");
            let is_same =
                fs::read(kept.join(&file)).unwrap() == fs::read(fresh.path().join(&file)).unwrap();
            assert!(
                is_same || !is_text,
                "{name}/{} is stale: run reports/remake",
                file.display()
            );
        }
    }
    assert_eq!(names_in(&reports), expected);
}
