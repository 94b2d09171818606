//! The manual's commands and the example scenarios, run as written.
#![cfg(unix)]

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{ROOT, Ran, run_in, shell};

fn files_in(directory: &str, suffix: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(Path::new(ROOT).join(directory))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == suffix)
        })
        .collect()
}

fn workspace() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for name in ["configs", "tests"] {
        std::os::unix::fs::symlink(Path::new(ROOT).join(name), directory.path().join(name))
            .unwrap();
    }
    directory
}

/// In a `console` block, each `$` command must print the lines under it, in that order. `...` stands for any others.
#[test]
fn every_command_in_the_manual_prints_what_it_shows() {
    let mut commands = 0;
    for page in files_in("docs", "md")
        .into_iter()
        .chain([Path::new(ROOT).join("README.md")])
    {
        let (text, directory) = (fs::read_to_string(&page).unwrap(), workspace());
        for block in text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap().replace(" \\\n", " "))
        {
            for session in block.split("\n$ ").skip(1) {
                let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
                let ran = shell(directory.path(), command);
                let printed = if shown.starts_with("error:") {
                    ran.refuses("error:")
                } else {
                    ran.ok()
                }
                .text();
                let mut lines = printed.lines().map(str::trim);
                for line in shown
                    .lines()
                    .map(str::trim)
                    .filter(|&line| line != "..." && !line.is_empty())
                {
                    assert!(
                        lines.any(|printed| printed == line),
                        "{}: `{command}` did not print\n{line}\nbut\n{printed}",
                        page.display()
                    );
                }
                commands += 1;
            }
        }
    }
    assert!(commands >= 15);
}

#[test]
fn every_example_runs_by_the_command_at_its_top() {
    for example in files_in("configs", "toml") {
        let text = fs::read_to_string(&example).unwrap();
        let command = text
            .lines()
            .find_map(|line| line.strip_prefix("#     "))
            .unwrap();
        assert!(command.contains(example.file_name().unwrap().to_str().unwrap()));
        shell(workspace().path(), &format!("{command} --set runs=2")).ok();
    }
}

#[test]
fn the_starting_scenario_runs_and_so_does_every_key_that_it_shows() {
    let directory = tempfile::tempdir().unwrap();
    let template = run_in(&directory, "init").ok().out;
    let mut section = "";
    fs::write(directory.path().join("job.toml"), &template).unwrap();
    run_in(&directory, "sweep job.toml --set runs=1")
        .ok()
        .says("The best setting");
    for line in template.lines().map(|line| line.trim_start_matches("# ")) {
        match line.split_once(" = ") {
            _ if line.starts_with('[') => {
                section = line.trim_start_matches('[').split(']').next().unwrap()
            }
            Some((key, value))
                if ["cluster", "files", "traits", "job", "conf"].contains(&section) =>
            {
                let value = value.split("  #").next().unwrap().trim();
                let setting = format!("{section}.{key}={value}");
                let input = [
                    "--set",
                    "files.path=/logs/a",
                    "--set",
                    "files.suffix=.parquet",
                ];
                Ran::of(
                    common::splitsim(&directory)
                        .args(["splits", "job.toml", "--set", &setting])
                        .args(input),
                )
                .ok();
            }
            _ => {}
        }
    }
}
