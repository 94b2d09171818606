//! The report in a real browser, wide and narrow.

mod common;

use std::fs;
use std::process::Command;

use common::run_in;

/// Frames the report at two widths, and writes what the browser made of each into the page.
const PROBE: &str = r#"<iframe src="report.html" width="1280" height="800"></iframe><iframe src="report.html" width="390" height="800"></iframe>
<script>
onload = () => document.body.append([...document.querySelectorAll("iframe")].map(({ contentDocument: page, contentWindow: view }) => {
  const charts = [...page.querySelectorAll("figure > svg")];
  return "[" + Object.entries({
    fits: page.documentElement.scrollWidth <= view.innerWidth,
    drawn: charts.length >= 5 && charts.every(chart => chart.getBoundingClientRect().width > 300),
    hovers: page.querySelectorAll("svg title").length > 20,
    answerFirst: page.querySelector(".figures").getBoundingClientRect().bottom < 800,
    offline: view.performance.getEntriesByType("resource").length === 0 && page.scripts.length === 0,
  }).map(([name, holds]) => name + "=" + holds).join(" ") + "]";
}).join(""));
</script>"#;

#[test]
fn the_tuning_report_fits_draws_its_charts_and_loads_nothing() {
    let is_installed = |name: &&str| {
        Command::new(name)
            .arg("--version")
            .output()
            .is_ok_and(|output| output.status.success())
    };
    let Some(browser) = ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find(is_installed)
    else {
        // Not `eprintln!`, which the test harness would swallow.
        return std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: there is no Chromium on the PATH\n",
        )
        .unwrap();
    };
    let directory = tempfile::tempdir().unwrap();
    run_in(&directory, "tune --set files.count=900 --set files.size=2MiB --set cluster.nodes=4 --set job.rate=50MB/s --set runs=3 --out .").ok();
    fs::write(directory.path().join("probe.html"), PROBE).unwrap();

    let mut command = Command::new(browser);
    command.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]);
    command.args([
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    // Chromium will not start as root with its sandbox on.
    if Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|id| id.stdout == b"0\n")
    {
        command.arg("--no-sandbox");
    }
    let path = directory.path().display();
    let output = command
        .args([
            format!("--user-data-dir={path}/profile"),
            format!("file://{path}/probe.html"),
        ])
        .output()
        .unwrap();
    let page = String::from_utf8_lossy(&output.stdout);
    assert!(
        page.contains(
            &"[fits=true drawn=true hovers=true answerFirst=true offline=true]".repeat(2)
        ),
        "{page}"
    );
}
