//! What users stored with an earlier release opens with its meaning kept.

mod common;

use std::fs;

use common::{ROOT, assert_near, json, number, rows, rows_of, run_in};

/// Each directory holds a scenario that release 0.1.0 saved, and the figures that it gave.
#[test]
fn each_saved_scenario_of_version_1_gives_the_figures_that_it_gave() {
    let mut opened = 0;
    for entry in fs::read_dir(format!("{ROOT}/tests/data/scenarios/version-1")).unwrap() {
        let directory = entry.unwrap().path();
        let then = &rows_of(&fs::read_to_string(directory.join("simulated.csv")).unwrap())[0];
        let now = &rows_of(
            &run_in(&directory, "simulate scenario.toml --csv -")
                .ok()
                .out,
        )[0];
        assert_eq!(now["splits"], then["splits"], "{}", directory.display());
        for column in ["job_s", "job_s_high", "container_s"] {
            assert_near(number(now, column), number(then, column), 0.02);
        }
        opened += 1;
    }
    assert_eq!(opened, 6);
}

#[test]
fn every_key_of_version_1_is_taken() {
    let answer = json("simulate tests/data/scenarios/every-key-of-version-1.toml");
    assert_eq!(answer["splits"], 12);
    assert_eq!(answer["format"], "text");
    assert_eq!(answer["runs"], 3);
}

#[test]
fn version_1_keeps_the_defaults_that_it_had_even_when_saved_again() {
    let directory = tempfile::tempdir().unwrap();
    let answer = |version: u32, rest: &str, command: &str| {
        fs::write(
            directory.path().join("job.toml"),
            format!("version = {version}\n{rest}"),
        )
        .unwrap();
        let first = run_in(
            &directory,
            &format!("{command} job.toml --csv - --out saved"),
        )
        .ok()
        .out;
        assert_eq!(
            run_in(
                &directory,
                &format!("{command} saved/scenario.toml --csv -")
            )
            .ok()
            .out,
            first
        );
        rows_of(&first)
    };

    let gzip = "[[files]]\nsize = '1GiB'\nsuffix = '.gz'";
    let plain = rows("simulate --sizes 1GiB --set traits.splittable=false");
    assert_eq!(answer(1, gzip, "simulate")[0]["job_s"], plain[0]["job_s"]);
    assert!(number(&answer(2, gzip, "simulate")[0], "job_s") > 3.0 * number(&plain[0], "job_s"));

    let parquet = "[[files]]\nsize = '1GiB'\nsuffix = '.parquet'";
    assert_eq!(answer(1, parquet, "splits").len(), 8);
    assert!(answer(2, parquet, "splits").len() > 8);

    fs::write(
        directory.path().join("files.csv"),
        "path,size\n/t/a,5\n/t/old/b,7\n",
    )
    .unwrap();
    let nested = "[input]\nlisting = 'files.csv'\npaths = '/t'\n[job]\nformat = 'combine'";
    assert_eq!(answer(1, nested, "splits").len(), 2);
    assert_eq!(answer(2, nested, "splits").len(), 1);
}
