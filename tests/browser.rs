//! The report in a real browser, wide and narrow.

mod common;

use std::io::{self, Write};
use std::process::Command;
use std::{env, fs};

use common::run_in;

/// Frames the report at two widths, and writes what the browser made of each into the page.
const PROBE: &str = r#"<iframe src="report.html" width="1280" height="800"></iframe><iframe src="report.html" width="390" height="800"></iframe>
<script>
onload = () => document.body.append([...document.querySelectorAll("iframe")].map(({ contentDocument: page, contentWindow: view }) => {
  const charts = [...page.querySelectorAll("figure > svg")];
  return "[" + Object.entries({
    fits: page.documentElement.scrollWidth <= view.innerWidth,
    drawn: charts.length >= 5 && charts.every(chart => chart.getBoundingClientRect().width > 300),
    hovers: page.querySelectorAll("svg title").length > 20 && charts.every(chart => {
      const tip = [...chart.querySelectorAll(".tips rect")].at(-1);
      tip.scrollIntoView({ block: "center", inline: "center" });
      const { x, y, width, height } = tip.getBoundingClientRect();
      const pointedAt = page.elementFromPoint(x + width / 2, y + height / 2);
      view.scrollTo(0, 0);
      return pointedAt.parentNode === tip.parentNode;
    }),
    answerFirst: page.querySelector(".figures").getBoundingClientRect().bottom < 800,
    offline: view.performance.getEntriesByType("resource").length === 0 && page.scripts.length === 0,
  }).map(([name, holds]) => name + "=" + holds).join(" ") + "]";
}).join(""));
</script>"#;

/// The name under which Chromium is installed, if it is.
fn chromium() -> Option<&'static str> {
    let is_installed = |name: &&str| {
        let output = Command::new(name).arg("--version").output();
        output.is_ok_and(|output| output.status.success())
    };
    ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find(is_installed)
}

#[test]
fn the_tuning_report_fits_draws_its_charts_and_loads_nothing() {
    let Some(browser) = chromium() else {
        assert!(
            env::var_os("CI").is_none(),
            "CI is set, but there is no Chromium on the PATH"
        );
        // Not `eprintln!`, which the test harness would swallow.
        writeln!(io::stderr(), "skipped: there is no Chromium on the PATH").unwrap();
        return;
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
