use super::time::dates;
use super::time::stamp::Stamp;
use crate::log::Time;
use crate::traces::tests::{by_time, fails, named, read, report};
use crate::traces::{BlankLines, DateOrder, Log, Order, ReadOptions, read_sample};

const CLEAN: [&str; 2] = ["NA:a|b, \"c\"", "2:a"];

fn csv() -> ReadOptions {
    named("log.csv")
}

fn timed(times: &[&str]) -> String {
    let rows = times.iter().zip('a'..).map(|(time, symbol)| format!("1;{symbol};{time}\n"));
    format!("case;activity;timestamp\n{}", rows.collect::<String>())
}

#[test]
fn tables_as_people_save_them_give_the_clean_result() {
    let files = [
        "case,activity\nNA,a\n2,a\nNA,\"b, \"\"c\"\"\"\n",
        "\u{feff}Case ID;Activity\r\nNA;a\r\n;\r\n\r\n2;a\r\nNA;b, \"c\"",
        "sep=;\rAn \"export, by case\r\r CASE_ID ; Activity ;;\r NA ; \"a\" ;;\r2;a\rNA;b, \"c\";;;\r",
        "\tid\tsymb\n0\tNA\ta\n1\t2\ta\n\tid\tsymb\n2\tNA\tb, \"c\"\n",
        "concept:name|id|note|case:concept:name\na|1|\"x\n\ny\"|NA\na|2||2\nb, \"c\"|3||NA\n",
        "case;event;Time;Date\nNA;b, \"c\";1:00;2024-01-03\n2;a;1:00;2024-01-01\nNA;a;9:00;2024-01-02",
    ];
    for file in files {
        for name in ["log.csv", "log.tsv", "log.txt"] {
            assert_eq!(read(file, &named(name)), CLEAN, "{file}");
        }
    }
    assert_eq!(read("case,activity\n1,a\u{a0}b\n", &csv()), ["1:a b"]);
    for file in ["b1,5\nb2,5 22\n", "b1;5;\n;;\nb2;5 22;\n", "b1\t5\nb2\t5 22\n"] {
        assert_eq!(read(file, &csv()), ["b1:5", "b2:5|22"]);
    }
}

#[test]
fn columns_can_be_named() {
    let file = "who,what,step\nx,b,10\nx,a,9\n";
    fails(file, &csv(), &["line 1", "Case=", "\"who\", \"what\""]);
    let mut options =
        ReadOptions { case: Some("Who".into()), symbols: vec!["what".into()], ..named("-") };
    assert_eq!(read(file, &options), ["x:b|a"]);
    options.order = Order::Columns(vec!["step".into()]);
    assert_eq!(read(file, &options), ["x:a|b"]);
    let layout = r#"csv; case "who", symbol "what", time "step"; newest row first"#;
    assert_eq!(report(file, &options).to_string(), layout);
    options.symbols = vec!["wat".into()];
    fails(file, &options, &["\"wat\"", "Symbol="]);
    fails("case,activity,event time,ts\n", &csv(), &["\"event time\", \"ts\"", "Time="]);
    fails("[\"a\"]", &ReadOptions { extension: named("t.jsonl").extension, ..options }, &["Case="]);
}

#[test]
fn a_column_of_dates_is_not_ignored_in_silence() {
    let file = "case,activity,when\n1,b,2024-01-02\n1,a,2024-01-01\n";
    fails(file, &csv(), &["Time=when", "Time=none"]);
    assert_eq!(read(file, &ReadOptions { order: Order::File, ..csv() }), ["1:b|a"]);
    assert_eq!(read(file.replace("01\n", "03\n"), &csv()), ["1:b|a"]);
}

#[test]
fn damaged_rows_are_named() {
    fails("case,activity\r\n\r\n1,a,b\r\n", &csv(), &["line 3", "3 cells"]);
    fails("case,activity\n1,a\n,b\n", &csv(), &["line 3", "\"case\"", "empty"]);
    fails("case,activity,note\n1,a,\"x\n1,b,y\n", &csv(), &["line 2", "quote"]);
    fails("case,activity\n1,\"a\n1,b\"\n", &csv(), &["line 2", "quote"]);
    fails("case,activity\n", &csv(), &["no traces"]);
    fails("a b c\n", &csv(), &["line 1", "Format=lines"]);
    fails(timed(&["2024-02-30"]), &csv(), &["line 2", "2024-02-30"]);
    fails(timed(&["2024-02-01", "17"]), &csv(), &["line 3", "a number", "line 2"]);
}

#[test]
fn the_usual_spellings_give_one_instant() {
    let spellings = [
        "2024-03-14T15:04:05.25",
        "2024/3/14 15:04:05,250",
        "2024-03-14T16:34:05.25+01:30",
        "2024-03-14 10:04:05.25-05",
        "2024-03-14T16:04:05.25+01:00[Europe/Paris]",
        "20240314T150405.25Z",
        "14.03.2024, 15.04.05.25",
        "14/03/24 3:04:05.25 p.m.",
        "14-MAR-24 03.04.05.250000000 PM",
        "March 14th, 2024 at 3:04:05.25\u{202f}PM UTC",
        "Thu, 14 Mar 2024 16:04:05.25 GMT+0100 (CET)",
        "Thu Mar 14 16:04:05.25 CET 2024",
        "[14/Mar/2024:08:04:05.25 -0700]",
        "15:04:05.25 14-03-2024",
        "1710428645.25",
    ];
    let key = |parsed: Option<(Stamp, _)>| {
        let (stamp, _) = parsed?;
        let day = stamp.open_date.map_or(Some(0), |date| date.midnight(DateOrder::DayMonthYear))?;
        Some((stamp.seconds + day, stamp.nanoseconds))
    };
    for text in spellings {
        assert_eq!(key(dates::parse(text)), Some((1_710_428_645, 250_000_000)), "{text}");
    }
    let day_of_year = dates::parse_as(Some("%Y+%j %H%M%S%.f"), "2024+074 150405.25");
    assert_eq!(key(day_of_year), Some((1_710_428_645, 250_000_000)));
    for text in ["soon", "1,234", "NaN", "2024-03", "2024-03-14 25:00", "Mar 14", "13:00 pm"] {
        assert_eq!(key(dates::parse(text)), None, "{text}");
    }
}

#[test]
fn equal_times_keep_file_order() {
    assert_eq!(read(timed(&["10", "9,5", "10.0", "-1"]), &csv()), ["1:d|b|a|c"]);
    let times = ["1:00 PM", "12:30 AM", "13:00"].map(|time| format!("2024-03-14 {time}"));
    assert_eq!(read(timed(&times.each_ref().map(String::as_str)), &csv()), ["1:b|a|c"]);
}

#[test]
fn doubtful_times_reorder_nothing_in_silence() {
    let cases = [
        (["31122023", "01012024"], "line 3: the time \"01012024\""),
        (["12312023", "01012024"], "line 3: the time \"01012024\""),
        (["31.12", "01.01"], "line 3: the time \"01.01\""),
        (["31122023", "10012024"], "line 2: the time \"31122023\""),
        (["311223", "100124"], "line 2: the time \"311223\""),
        (["311220232359", "100120240001"], "line 2: the time \"311220232359\""),
        (["30.10", "10.11"], "line 2: the time \"30.10\""),
        (["23:59:00", "00:01:00"], "line 2: the time \"23:59:00\""),
    ];
    for ([first, second], place) in cases {
        let file = timed(&[first, second]);
        fails(&file, &csv(), &[place, "case \"1\"", "Time=none", "TimeFormat="]);
        assert_eq!(read(file, &ReadOptions { order: Order::File, ..csv() }), ["1:a|b"]);
        assert_eq!(read(timed(&[second, first]), &csv()), ["1:a|b"]);
    }
    let with = |pattern: &str| ReadOptions { time_format: Some(pattern.into()), ..csv() };
    assert_eq!(read(timed(&["01012024", "31122023"]), &with("%d%m%Y")), ["1:b|a"]);
    assert_eq!(read(timed(&["010", "009.5"]), &with("number")), ["1:b|a"]);
    assert_eq!(read(timed(&["23:59:00", "00:01:00"]), &with("%H:%M:%S")), ["1:b|a"]);
    for plain in [["20240101", "20231231"], ["1710428645", "1710428644"], ["1.5", "0.5"]] {
        assert_eq!(read(timed(&plain), &csv()), ["1:b|a"]);
    }
}

#[test]
fn an_open_date_is_settled_by_the_file_or_by_an_option() {
    let file = timed(&["01/02/2024", "02/01/2024"]);
    fails(&file, &csv(), &["line 2", "01/02/2024", "DateOrder=dmy", "DateOrder=mdy"]);
    let with = |order| ReadOptions { date_order: Some(order), ..csv() };
    assert_eq!(read(&file, &with(DateOrder::DayMonthYear)), ["1:b|a"]);
    assert_eq!(read(&file, &with(DateOrder::MonthDayYear)), ["1:a|b"]);
    assert_eq!(read(timed(&["01/02/2024", "02/01/2024", "13/01/2024"]), &csv()), ["1:b|c|a"]);
    assert_eq!(read(timed(&["02/01/2024", "01/01/2024"]), &csv()), ["1:b|a"]);
    fails(timed(&["13/01/2024", "01/13/2024"]), &csv(), &["line 3", "dmy"]);
}

#[test]
fn an_open_date_is_an_error_where_it_changes_waits_or_windows() {
    let file = timed(&["01/03/2024 10:00", "02/03/2024 10:00"]);
    let (_, report) = read_sample(file.as_bytes(), &csv()).unwrap();
    assert!(report.to_string().contains("dates taken as dmy"), "{report}");
    let (_, report) = read_sample(file.replace("02/03", "01/04").as_bytes(), &csv()).unwrap();
    assert_eq!(report.guessed_date_order, Some(DateOrder::MonthDayYear));
    let error = Log::from_reader(file.as_bytes(), &csv()).unwrap_err();
    assert!(error.to_string().contains("the waits of case"), "{error}");
    assert!(Log::from_reader(file.replace("02/03", "01/03").as_bytes(), &csv()).is_ok());
    fails(file, &by_time(7 * 86_400_000), &["DateOrder=dmy"]);
}

#[test]
fn windows_are_cut_by_the_order_that_fits_every_date() {
    let file = timed(&["01/03/2024", "02/03/2024", "01/13/2024", "01/03/2024"]);
    let (empty, filled): (Vec<_>, Vec<_>) =
        read(file, &by_time(86_400_000)).into_iter().partition(|window| window.ends_with(':'));
    assert_eq!(filled, ["1:a|d", "32:b", "11:c"]);
    assert_eq!(empty.len(), 29);
}

const XES: &str = r#"<?xml version="1.0"?>
<log><global scope="event"><string key="concept:name" value="none"/></global>
<trace><event><list key="x"><string key="concept:name" value="inner"/></list>
  <string value="a" key="concept:name"/><string key="org:group" value="A"/></event>
  <event><string key="concept:name" value="b, &quot;&#99;&quot;"></string></event>
  <string key="concept:name" value="NA"/></trace><!-- <trace/> -->
<trace><string key="concept:name" value="2"/><event><string key="concept:name" value="a"/></event></trace>
</log>"#;

#[test]
fn xes_gives_each_events_name() {
    assert_eq!(read(XES, &named("-")), CLEAN);
    assert_eq!(read(xes("", &[("", "", 1), ("a", "", 1)]), &named("t")), ["|a"]);
    assert_eq!(read("<log><trace/></log>", &named("t.xes")), [""]);
    let by_group = ReadOptions { symbols: vec!["org:group".into()], ..named("t.XES.gz") };
    fails(XES, &by_group, &["line 5", "org:group"]);
    fails(&XES[..XES.len() - 6], &named("t.xes"), &["line 8", "cut short"]);
    fails(XES.replace("</list>", ""), &named("t.xes"), &["line 4", "XML"]);
    fails("<html/>", &named("t.xes"), &["<log>"]);
    fails(format!("<log>{}", "<a>".repeat(20_000)), &named("t.xes"), &["limit"]);
}

fn columns(case: &str, symbols: &[&str]) -> ReadOptions {
    ReadOptions {
        case: Some(case.into()),
        symbols: symbols.iter().map(|&name| name.into()).collect(),
        ..csv()
    }
}

#[test]
fn a_rows_own_key_is_not_taken_for_its_case() {
    let rows = (0..12).map(|row| format!("{row},o{},{}\n", row / 2, ["order", "pay"][row % 2]));
    let file = format!("id,order_id,activity\n{}", rows.collect::<String>());
    fails(&file, &csv(), &["\"id\"", "one event", "Case=order_id"]);
    assert_eq!(read(&file, &columns("order_id", &[]))[5], "o5:order|pay");
    assert_eq!(read(&file, &columns("id", &[])).len(), 12);
    fails(file.replace("activity", "step"), &named("t.txt"), &["table", "Case=", "Symbol="]);
}

#[test]
fn columns_go_by_number_with_or_without_a_header() {
    let rows = "x,a,2024-01-01\ny,b,2024-01-02\ny,c,2024-01-03\n";
    fails(rows, &csv(), &["line 1", "number", "no header"]);
    for file in [rows.to_owned(), format!("A title\n\nwho,what,when\n{rows}")] {
        assert_eq!(read(file, &columns("1", &["2"])), ["x:a", "y:b|c"]);
    }
    assert_eq!(read("x,a\nx,b\n", &columns("1", &["2"])), ["x:a|b"]);
    assert_eq!(read(rows, &columns("1", &["2", "1"])), ["x:a+x", "y:b+y|c+y"]);
    fails(rows, &columns("1", &["4"]), &["no column \"4\""]);
}

#[test]
fn a_cell_may_hold_a_whole_trace() {
    let by_cell = ReadOptions { trace: Some("path".into()), ..csv() };
    let file =
        "label,path,case\n0,\"['a b', 'c']\",x\n1,\"[\"\"\\u00e9\"\"]\",y\n0,[],z\n0,['a' 'b'],w\n";
    assert_eq!(read(file, &by_cell), ["x:a b|c", "y:é", "z:", "w:a|b"]);
    assert_eq!(read("path\na b\nc\n", &by_cell), ["a|b", "c"]);
    assert_eq!(read("n,path\n1,a b->c\n2,c->c\n", &by_cell), ["a b|c", "c|c"]);
}

#[test]
fn only_the_columns_that_are_used_must_be_text() {
    assert_eq!(read(b"case,activity,cl\xE9rk\n1,a,Zo\xEB\n", &csv()), ["1:a"]);
    fails(b"case,activity\n1,a\n1,Zo\xEB\n", &csv(), &["line 3", "Encoding="]);
    assert_eq!(read("case,activity,\"cost\n(EUR)\"\n1,a,3\n", &named("t")), ["1:a"]);
}

#[test]
fn rows_in_falling_time_are_reversed_with_their_ties() {
    assert_eq!(read(timed(&["2024-02-02", "2024-02-01", "2024-02-01"]), &csv()), ["1:c|b|a"]);
    let ties: String =
        (2..9).map(|case| format!("{case};a;2024-03-01\n{case};b;2024-03-01\n")).collect();
    assert_eq!(read(timed(&["2024-02-02", "2024-02-01"]) + &ties, &csv())[..2], ["1:b|a", "2:a|b"]);
}

#[test]
fn dates_with_no_year_may_run_into_the_next() {
    assert_eq!(
        read(timed(&["Dec 31 23:00:00", "Jan  1 01:00:00", "Dec 30 09:00:00"]), &csv()),
        ["1:c|a|b"]
    );
    assert_eq!(read(timed(&["Feb 29 09:00:00", "Nov  3 09:00:00"]), &csv()), ["1:a|b"]);
}

#[test]
fn a_setting_that_the_format_would_ignore_is_an_error() {
    let dated = ReadOptions { date_order: Some(DateOrder::DayMonthYear), ..named("t.xes") };
    fails(XES, &dated, &["DateOrder=", "xes"]);
    let blank = ReadOptions { blank_lines: Some(BlankLines::Skip), ..csv() };
    fails("case,activity\n1,a\n", &blank, &["BlankLines=", "csv"]);
}

#[test]
fn a_log_keeps_each_events_line_and_time() {
    let log =
        Log::from_reader(timed(&["1970-01-03", "1970-01-02", "1970-01-04"]).as_bytes(), &csv())
            .unwrap();
    let trace = log.case(0);
    assert_eq!(trace.symbols, log.alphabet().trace(["b", "a", "c"]).unwrap());
    assert_eq!([0, 1, 2, 3].map(|step| trace.line_of(step).line()), [3, 2, 4, 4]);
    assert_eq!(
        (trace.times, log.report().has_dates),
        (&[86_400, 172_800, 259_200].map(|second| Some(Time::from_seconds(second)))[..], true)
    );
}

/// A log of one trace, whose events have a name, a transition and a day in January.
fn xes(start: &str, events: &[(&str, &str, u8)]) -> String {
    let event = |(name, transition, day): &(&str, &str, u8)| {
        format!(
            r#"<event><string key="concept:name" value="{name}"/><string key="kind" value="K"/>
            <string key="lifecycle:transition" value="{transition}"/>
            <date key="time:timestamp" value="2024-01-0{day}T00:00:00Z"/></event>"#
        )
    };
    format!("<log>{start}<trace>{}</trace></log>", events.iter().map(event).collect::<String>())
}

#[test]
fn xes_is_sorted_by_time_and_its_loose_events_are_counted() {
    let file = xes("<event/>", &[("b", "", 2), ("c", "", 2), ("a", "", 1)]);
    assert_eq!(read(&file, &named("t")), ["a|b|c"]);
    assert_eq!(read(&file, &ReadOptions { order: Order::File, ..named("t") }), ["b|c|a"]);
    let report = report(&file, &named("t"));
    assert_eq!(report.to_string(), "xes; 1 trace sorted by time; left out: 1 event in no trace");
}

#[test]
fn xes_is_decoded_as_it_declares() {
    let file = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{}", xes("", &[("Zoë", "", 1)]));
    assert_eq!(read(file.chars().map(|c| c as u8).collect::<Vec<_>>(), &named("t")), ["Zoë"]);
}

#[test]
fn lifecycles_and_classifiers_are_used_on_request() {
    let events = [("a", "start", 1), ("a", "COMPLETE", 2)];
    let classifiers = r#"<classifier name="Who" keys="org:resource"/><classifier name="What" keys="kind concept:name"/>"#;
    let lifecycle = ReadOptions { lifecycle: true, ..named("t") };
    assert_eq!(read(xes(classifiers, &events), &named("t")), ["a|a"]);
    assert_eq!(read(xes("", &events), &lifecycle), ["a+start|a"]);
    assert_eq!(read(xes(classifiers, &events), &lifecycle), ["K+a+start|K+a"]);
    let by_name = ReadOptions { symbols: vec!["What".into()], ..named("t") };
    assert_eq!(read(xes(classifiers, &events), &by_name), ["K+a|K+a"]);
    let table = "case,activity,lifecycle:transition\n1,a,start\n1,a,complete\n";
    assert_eq!(read(table, &lifecycle), ["1:a+start|a"]);
}
