//! `.ci/check_page.py` also uses the page in a browser.

use serde_json::{Value, json};

use crate::harness::Folder;

const TICKETS: &str = "case,activity,time
a,Open,2025-03-03T09:00:00
b,Open,2025-03-03T10:00:00
a,Resolve,2025-03-03T11:00:00
b,Resolve,2025-03-03T14:00:00
a,Close,2025-03-06T11:00:00
";

#[test]
fn every_format_has_the_cases_and_the_waits() {
    let folder = Folder::with(&[("log.csv", TICKETS)]);
    for format in ["html", "svg", "dot"] {
        let run = folder.run(&format!("map log.csv -o map.{format} --stats stats.json"));
        assert!(run.summary.starts_with("2 cases, with every step drawn."));
        let map = folder.read(&format!("map.{format}"));
        for part in ["2 · 3 h", "1 · 3 days", "92% of all time", "1 ends here"] {
            assert!(map.contains(part), "{part} is not in the {format}");
        }
        assert_eq!(map, folder.run(&format!("map log.csv --to {format}")).out);
        let stats: Value = serde_json::from_str(&folder.read("stats.json")).unwrap();
        let figures = ["states", "steps_shown", "endings_shown"].map(|name| stats[name].as_f64());
        assert_eq!(figures, [4.0, 1.0, 1.0].map(Some));
    }
}

#[test]
fn json_has_every_box_and_step() {
    let folder = Folder::with(&[("log.csv", TICKETS)]);
    folder.run("map log.csv -o map.json");
    let map: Value = serde_json::from_str(&folder.read("map.json")).unwrap();
    let resolve = json!({
        "id": 2, "name": "Resolve", "activities": ["Resolve"], "cases": 2, "times": 2, "ends": 1,
        "running": 0, "median_work": null, "total_work": null, "shown": true,
    });
    let step = json!({
        "from": 1, "to": 2, "cases": 2, "times": 2, "unnamed": 0, "median_wait": 10_800.0,
        "total_wait": 21_600.0, "shown": true,
    });
    assert_eq!((&map["boxes"][2], &map["steps"][1]), (&resolve, &step));
}

#[test]
fn statuses_tell_activities_apart() {
    let event = |transition| {
        format!(
            r#"<event><string key="concept:name" value="Accepted"/>
               <string key="lifecycle:transition" value="{transition}"/></event>"#
        )
    };
    let xes = format!("<log><trace>{}{}</trace></log>", event("In Progress"), event("Wait"));
    let map = Folder::with(&[("log.xes", &xes)]).run("map log.xes --to dot").out;
    assert!(map.contains("Accepted+In Progress") && map.contains("Accepted+Wait"));
}

#[test]
fn mistakes_leave_the_output_alone() {
    let folder = Folder::with(&[("log.csv", TICKETS), ("old.svg", "old")]);
    folder.fails("export log.csv --to svg", 1, &["pdfa map"]);
    folder.fails("map log.csv", 2, &["--to"]);
    folder.fails("map log.csv -o map.png", 2, &["html|svg|dot"]);
    folder.fails("map log.csv -o old.svg --max-edges 1001", 2, &["1000"]);
    folder.fails("map log.csv absent.csv -o old.svg", 1, &["absent.csv"]);
    assert_eq!(folder.read("old.svg"), "old");
}
