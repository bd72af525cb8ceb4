//! Logs as services write them: their levels, wrappers, names and values.

#![cfg(feature = "raw-logs")]

use std::collections::BTreeSet;

use pdfa_core::Alphabet;
use pdfa_core::log::{Case, Log, Slots, Value};
use pdfa_core::traces::{ModelSymbols, ReadOptions, Setting, Trace, TraceReader};

fn by_request() -> ReadOptions {
    ReadOptions { case_pattern: Some(r"req-\d+".into()), complete: true, ..ReadOptions::default() }
}

/// Each event as its symbol, and then its values as `; slot: value`.
fn events(case: Case<'_>, alphabet: &Alphabet, slots: &Slots) -> Vec<String> {
    let event = |(step, &symbol)| {
        let values = case.values(step).map(|(slot, value)| match value {
            Value::Text(text) => format!("; {}: {text}", slots.name(slot)),
            Value::Number(number) => format!("; {}: #{number}", slots.name(slot)),
        });
        alphabet.name(symbol).to_owned() + &values.collect::<String>()
    };
    case.symbols.iter().enumerate().map(event).collect()
}

fn all_events(log: &Log) -> Vec<String> {
    log.cases().flat_map(|case| events(case, log.alphabet(), log.slots())).collect()
}

/// The events of a file, as a model of `log` reads them.
fn read_after(log: &Log, file: &str) -> Vec<String> {
    let saved = serde_json::to_string(&log.sample().reading()).unwrap();
    let reading: Option<_> = serde_json::from_str(&saved).unwrap();
    let model = ModelSymbols {
        alphabet: log.alphabet(),
        separator: " ",
        reading: reading.as_ref(),
        pace: None,
    };
    let mut reader = TraceReader::new_for(file.as_bytes(), &ReadOptions::default(), model).unwrap();
    let (mut trace, mut all) = (Trace::default(), Vec::new());
    while reader.read(&mut trace).unwrap() {
        all.extend(events(trace.case(), reader.alphabet(), reader.slots()));
    }
    all
}

/// Reads a file, whose model must read it in the same way.
#[track_caller]
fn read(file: &str, options: &ReadOptions) -> Log {
    let log = Log::from_reader(file.as_bytes(), options).unwrap();
    assert_eq!(read_after(&log, file), all_events(&log));
    log
}

fn symbols(log: &Log) -> Vec<&str> {
    BTreeSet::from_iter(log.alphabet().names()).into_iter().collect()
}

/// A text log with these messages in each of so many requests.
fn requests(count: usize, messages: impl Fn(usize) -> Vec<String>) -> String {
    let lines =
        |id| messages(id).into_iter().map(move |it| format!("09:00:00 INFO req-{id} {it}\n"));
    (0..count).flat_map(lines).collect()
}

/// A word with no digit, different for each number.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

#[test]
fn an_error_is_told_in_every_layout() {
    // Each layout has `$` for the level and `@` for the message, and then its two levels.
    let layouts = [
        ("$:shop.api:@", "INFO", "ERROR"),
        ("$0302 09:00:00.000000       1 srv.go:40] @", "I", "E"),
        ("<$>1 2026-03-02T09:00:00Z web1 shop 7 - - @", "134", "131"),
        ("$[0012] @", "INFO", "ERRO"),
        ("[09:00:00 $] @", "INF", "FTL"),
        ("[2026-03-02 09:00:00,120: $/ForkPoolWorker-1] @", "INFO", "ERROR"),
        ("2026-03-02 09:00:00 [$] @", "info     ", "error    "),
        ("2026/03/02 09:00:00 [$] 7#7: @", "notice", "emerg"),
        ("[Mon Mar 02 09:00:00.1 2026] [core:$] [pid 7] @", "notice", "error"),
        ("[2026-03-02 09:00:00] production.$: @", "INFO", "CRITICAL"),
        ("2026-03-02 09:00:00,120 [main] $ com.shop.Cart - @", "INFO ", "ERROR"),
        ("2026-03-02T09:00:00.000Z\t$\tcart/cart.go:12\t@", "info", "dpanic"),
        ("2026-03-02T09:00:00.000Z  $ shop::cart: @", "INFO", "ERROR"),
        ("2026-03-02T09:00:00Z stdout F $:shop:@", "INFO", "ERROR"),
        (r#"time="2026-03-02T09:00:00Z" level=$ msg="@""#, "info", "panic"),
        (
            r#"{"log":"09:00:00 $ @\n","stream":"stderr","time":"2026-03-02T09:00:00Z"}"#,
            "INFO",
            "ERROR",
        ),
        (r#"web-1  | {"level":$,"msg":"@"}"#, "30", "50"),
        (r#"{"PRIORITY":"$","MESSAGE":"@"}"#, "6", "3"),
        (r#"{"level":"$","fields":{"message":"@"},"spans":[{"name":"a"}]}"#, "INFO", "ERROR"),
        (
            r#"{"resourceLogs":[{"logRecords":[{"severityNumber":$,"body":{"stringValue":"@"}}]}]}"#,
            "9",
            "17",
        ),
    ];
    for (layout, usual, error) in layouts {
        let line = |level, message| layout.replace('$', level).replace('@', message) + "\n";
        let messages = ["opened the cart of req-1", "sent a reply to req-1"];
        let log = read(&messages.map(|it| line(usual, it)).concat().repeat(3), &by_request());
        assert_eq!(symbols(&log), ["opened the cart of <*>", "sent a reply to <*>"], "{layout}");
        let today =
            read_after(&log, &(line(error, messages[1]) + &line(error, "gave up on req-1")));
        assert!(today[0].starts_with("ERROR sent a reply to <*>"), "{layout}: {today:?}");
        assert!(today[1].starts_with("ERROR gave up on <*>"), "{layout}: {today:?}");
    }
}

#[test]
fn values_have_named_slots_and_one_unit() {
    let file = "09:00:00 INFO req-1 Replied status=200 in 1.5s with 2 KB, code 007.\n\
        09:00:01 WARN req-1 Replied status=503 in 1m2s with 1,200 B, code 1.\n";
    let name = "Replied status=<*> in <*> with <*>, code <*>";
    let (took, size) = (r#"the value after "in" (ms)"#, r#"the value after "with" (bytes)"#);
    assert_eq!(
        all_events(&read(file, &by_request())),
        [
            format!("{name}; level: info; status: #200; {took}: #1500; {size}: #2000; code: 007"),
            format!("{name}; level: warn; status: #503; {took}: #62000; {size}: #1200; code: #1"),
        ]
    );
    let json =
        r#"{"ts":1,"id":"req-1","level":30,"msg":"got item 7","http":{"status":200,"took":"3ms"}}"#;
    let expected = "got item <*>; http.status: #200; http.took (ms): #3; level: info; item: #7";
    assert_eq!(all_events(&read(json, &by_request())), [expected]);
    let without = ReadOptions { without_values: true, ..by_request() };
    assert_eq!(all_events(&Log::from_reader(json.as_bytes(), &without).unwrap()), ["got item <*>"]);
}

#[test]
fn durations_may_be_written_in_several_parts() {
    for (written, value) in [
        ("0:25:02.5", "(seconds): #1502.5"),
        ("PT1M30.5S", "(ms): #90500"),
        ("1min 30.5s", "(ms): #90500"),
        ("1h 2m 3s", "(ms): #3723000"),
    ] {
        let file = requests(1, |_| vec![format!("Done, duration={written} on Monday")]);
        let expected = format!("Done, duration=<*> on <*>; level: info; duration {value}");
        assert_eq!(all_events(&read(&file, &by_request())), [expected]);
    }
}

#[test]
fn a_user_agent_is_one_value_that_no_slot_holds() {
    let agents = ["Mozilla/5.0 (X11; rv:120.0) Gecko/2010", "Dalvik/2.1 (Linux; U; Android 11)"];
    let quoted = requests(2, |id| vec![format!(r#"Served "{}" status=200"#, agents[id])]);
    let joined =
        requests(2, |id| vec![format!("Served {} status=200", agents[id].replace(' ', "+"))]);
    for (file, agent) in [(quoted, r#""<*>""#), (joined, "<*>")] {
        let expected = format!("Served {agent} status=<*>; level: info; status: #200");
        assert_eq!(all_events(&read(&file, &by_request())), [&*expected; 2]);
    }
}

#[test]
fn a_place_in_the_source_is_header_or_is_called_a_line() {
    let line = |id| format!("I0302 09:00:01.5 7 api.go:42] \"Paid order\" req-{id} by=pay.go:7\n");
    let log = read(&(0..2).map(line).collect::<String>(), &by_request());
    let expected = r#""Paid order" <*> by=pay.go:<*>; level: info; pay.go line: #7"#;
    assert_eq!(all_events(&log), [expected; 2]);
}

#[test]
fn a_level_is_found_by_its_values_and_a_field_keeps_its_slot() {
    let line = |(id, level)| {
        format!(r#"{{"s":"{level}","id":"req-{id}","msg":"Took {{Elapsed:0.0}}","Elapsed":{id}}}"#)
            + "\n"
    };
    let file: String = [(5, "I"), (6, "I"), (7, "E")].map(line).concat();
    let options = ReadOptions { case: Some("id".into()), ..ReadOptions::default() };
    let events = all_events(&read(&file, &options));
    assert_eq!(events[0], "Took {Elapsed:<*>}; Elapsed: #5; level: info");
    assert_eq!(events[2], "ERROR Took {Elapsed:<*>}; Elapsed: #7; level: error");
}

#[test]
fn a_date_and_a_time_are_joined_beside_other_times() {
    let line =
        |second| format!("date=2026-03-02 time=09:00:{second} eventtime=1 id=req-1 msg=ok\n");
    let log = read(&[10, 40].map(line).concat(), &by_request());
    assert_eq!(Vec::from_iter(log.case(0).waits()), [Some(30.0)]);
}

#[test]
fn json_after_a_message_and_a_web_servers_time_are_values() {
    let file = requests(2, |id| {
        vec![format!(
            r#"paid {{"by": "{}", "took": "{}"}}"#,
            ["a b", "c"][id],
            ["2ms", "500µs"][id]
        )]
    });
    let name = r#"paid {"by": "<*>", "took": "<*>"}; level: info"#;
    let expected =
        [format!("{name}; by: a b; took (ms): #2"), format!("{name}; by: c; took (ms): #0.5")];
    assert_eq!(all_events(&read(&file, &by_request())), expected);
    let file = r#"10.0.0.1 - - [02/Mar/2026:09:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl/8.1 (x 1)" req-1 urt="0.25""#;
    let expected = r#"GET /a 200 <*> urt=<*>; the value after "200": #5; urt: #0.25"#;
    assert_eq!(all_events(&read(file, &by_request())), [expected]);
}

#[test]
fn a_request_is_named_by_its_route_in_an_absolute_url_or_beside_a_constant_message() {
    let routes = ["/cart", "/pay"];
    let balancer = requests(40, |_| {
        routes.map(|it| format!(r#"0/1/2/35/38 "POST https://a.org:443{it}?x=1 HTTP/1.1""#)).into()
    });
    let log = read(&balancer, &by_request());
    assert!(symbols(&log).len() == 2 && symbols(&log)[1].contains("POST /pay"), "{log:?}");
    assert!(all_events(&log)[0].contains("#38"), "{:?}", all_events(&log)[0]);

    let line = |at: usize| {
        let (id, route) = (at / 2, routes[at % 2].replace("cart", &format!("cart/{at}")));
        let time = format!("02/Mar/2026:09:{:02}:{:02} +0000", at / 60, at % 60);
        format!(r#"{{"at":"{time}","id":"req-{id}","msg":"handled","req":{{"uri":"{route}"}}}}"#)
            + "\n"
    };
    let log = read(&(0..80).map(line).collect::<String>(), &by_request());
    assert_eq!(symbols(&log), ["/cart/<*>", "/pay"]);
    assert_eq!(Vec::from_iter(log.case(0).waits()), [Some(1.0)]);
}

#[test]
fn dates_are_no_values_and_ids_are_not_kept_for_ever() {
    let file = requests(1_100, |id| vec![format!("Renewed Mar 3 token a{id}x")]);
    let events = all_events(&read(&file, &by_request()));
    assert_eq!(events[0], "Renewed <*> token <*>; level: info; token: a0x");
    assert_eq!(events[1_099], "Renewed <*> token <*>; level: info");
}

#[test]
fn a_tables_columns_are_values_only_if_they_are_named() {
    let file = "case,activity,amount,clerk\n1,pay,9.5,ann\n1,ship,,bob\n";
    let options = ReadOptions { values: vec!["amount".into()], ..ReadOptions::default() };
    assert_eq!(all_events(&read(file, &options)), ["pay; amount: #9.5", "ship"]);
}

#[test]
fn a_name_stays_in_the_symbol_and_a_user_does_not() {
    let file = requests(240, |id| {
        let steps = (0..3).map(|step| format!("Running step {}", word(100 + id % 20 * 3 + step)));
        let user = format!("Signed in as {}", word(id % 60));
        let others =
            [user, "order.payment.started".into(), format!("GET /item/{id}/photos?size=2")];
        steps.chain(others).collect()
    });
    let log = read(&file, &by_request());
    let (steps, others): (Vec<_>, Vec<_>) =
        symbols(&log).into_iter().partition(|it| it.contains("step"));
    assert_eq!((steps.len(), others.len()), (60, 3), "{others:?}");
    assert_eq!(others[0], "GET /item/<*>/photos");
    assert!(others.contains(&"Signed in as <*>"));
    let today = requests(1, |_| vec!["order.payment.failed".into(), "Running step wipe".into()]);
    let today = read_after(&log, &today);
    assert!(
        today[0].contains("order.payment.failed; ") && today[1].starts_with("Running step wipe")
    );
}

#[test]
fn pairs_long_names_and_text_without_spaces_make_no_more_templates() {
    let han = |number: usize| char::from_u32(0x5000 + number as u32).unwrap();
    let messages = |id: usize| {
        let pairs: String =
            (0..40).map(|key| format!(" {}={}", word(key), word(id * 41 + key))).collect();
        let name = Vec::from_iter((0..=id % 3).map(|part| word(id * 3 + part))).join(" ");
        let person = String::from_iter([han(id % 7), han(10 + id % 11), han(30 + id % 13)]);
        vec![
            format!("saved{pairs}"),
            format!("Login by {name} from 10.0.0.1"),
            format!("用户{person}登录成功"),
        ]
    };
    let log = read(&requests(300, messages), &by_request());
    assert_eq!(symbols(&log).len(), 3, "{:?}", symbols(&log));
    let later = read_after(&log, &requests(50, |id| messages(id + 300)));
    let known = symbols(&log);
    assert!(later.iter().all(|it| known.contains(&it.split(';').next().unwrap())), "{later:?}");
    assert!(
        read_after(&log, &requests(1, |_| vec!["用户倀倊倞登录失败".into()]))[0].contains("失败")
    );
}

#[test]
fn a_template_does_not_depend_on_how_the_time_is_spelled() {
    let file = |time: &str| {
        format!("{time} INFO [req-1] api: got an order\n{time} INFO [req-1] db: saved a row\n")
    };
    let log = read(&file("2026-03-02 09:00:00.120"), &by_request());
    for time in
        ["2026-03-02T09:00:00Z", "Mar  2 09:00:00", "2026-03-02 09:00:00 UTC", "1772442000.5"]
    {
        assert_eq!(read_after(&log, &file(time)), all_events(&log), "{time}");
    }
}

#[test]
fn split_lines_are_joined_and_get_the_containers_time() {
    let file = "2026-03-02T09:00:00Z stdout P {\"msg\": \"ope\n\
        2026-03-02T09:00:00Z stderr F {\"msg\": \"aside\", \"id\": \"req-2\"}\n\
        2026-03-02T09:00:00Z stdout F ned\", \"id\": \"req-1\"}\n\
        2026-03-02T09:00:07Z stdout F {\"msg\": \"closed\", \"id\": \"req-1\"}\n";
    let log = read(file, &by_request());
    assert_eq!(all_events(&log), ["aside", "opened", "closed"]);
    assert_eq!((log.case(1).line, log.case(1).waits().next()), (3, Some(Some(7.0))));
}

#[test]
fn messages_are_found_wherever_json_has_them() {
    let banner = "starting a plugin\n".repeat(45);
    let files = [
        r#"{"event": "opened req-1", "level": "info"}"#.to_owned(),
        r#"{"MESSAGE": [27,91,49,109,111,112,101,110,101,100,32,114,101,113,45,49]}"#.to_owned(),
        r#"{"logEvents": [{"message": "opened req-1"}, {"message": "opened req-2"}]}"#.to_owned(),
        banner + &"{\"msg\": \"opened req-1\"}\n".repeat(50),
    ];
    for file in files {
        assert_eq!(symbols(&read(&file, &by_request())), ["opened <*>"], "{file}");
    }
    let error =
        Log::from_reader(&br#"{"id": "req-1", "what": "a b"}"#[..], &by_request()).unwrap_err();
    assert_eq!(
        (error.remedies[0].setting, error.remedies[0].value.as_deref()),
        (Setting::Message, Some("what"))
    );
}

#[test]
fn an_entry_may_have_its_id_and_message_on_indented_lines() {
    let file = "info: Shop[0]\n  => Id:req-1\n  Opened\nfail: Shop[0]\n  => Id:req-1\n  Lost\n    at X.Y()\n";
    let log = read(file, &by_request());
    let [lost, opened] = symbols(&log)[..] else { panic!() };
    assert!(opened.ends_with("Opened") && lost.starts_with("ERROR ") && lost.ends_with("Lost"));
}

#[test]
fn ignored_events_are_left_out_of_any_format_and_the_model_remembers_them() {
    let ignoring = |options| ReadOptions { ignore: vec!["ping <*>$".into()], ..options };
    let files = [
        ("open req-1\nping 7 req-1\nshut req-1\n", by_request()),
        ("case,activity\n1,open\n1,ping 7\n1,shut\n", ReadOptions::default()),
        (r#"["open", "ping 7", "shut"]"#, ReadOptions::default()),
    ];
    for (file, options) in files {
        let log = read(file, &ignoring(options));
        assert_eq!(
            (log.case(0).symbols.len(), log.alphabet().len(), log.report().ignored),
            (2, 2, 1)
        );
    }
    let bad = ReadOptions { ignore: vec!["(".into()], ..ReadOptions::default() };
    assert!(Log::from_reader(&b"a b"[..], &bad).unwrap_err().to_string().contains("unclosed"));
}

#[test]
fn the_report_counts_errors_that_have_no_session() {
    let file = "09:00:00 INFO req-1 opened\n09:00:01 INFO no error so far\n\
        09:00:02 FATAL out of memory\npanic: gone\n09:00:03 INFO req-1 closed\n";
    let report = read(file, &by_request()).report().to_string();
    assert!(
        report.contains("3 lines with no session (among them 2 errors, the first at line 3)"),
        "{report}"
    );
}

#[test]
fn a_change_of_the_clocks_is_no_wait() {
    let log = |jump: usize, zone: &str| {
        let line = |at: usize| {
            let second = 7_200 + 2 * at + if at < 200 { 0 } else { jump } - 3_600;
            let (hour, minute, second) = (second / 3_600, second / 60 % 60, second % 60);
            format!("2026-03-29 {hour:02}:{minute:02}:{second:02}{zone} INFO req-1 step\n")
        };
        let log = read(&(0..300).map(line).collect::<String>(), &by_request());
        let longest = log.case(0).waits().flatten().fold(0.0, f64::max);
        (longest, log.report().clock_change.map(|change| change.line.line()))
    };
    assert_eq!(log(3_600, ""), (2.0, Some(201)));
    assert_eq!(log(3_600, "Z"), (3_602.0, None));
    assert_eq!(log(3_000, ""), (3_002.0, None));
}

#[test]
fn an_id_with_no_digit_is_masked_too() {
    let ids = ["req-1f2e", "req-beef", "req-77a0"];
    let file = ids.map(|id| format!("09:00:00 INFO Received {id} from a client\n")).concat();
    let log = read(&file, &ReadOptions { case_pattern: Some(r"req-\w+".into()), ..by_request() });
    assert_eq!(symbols(&log), ["Received <*> from a client"]);
}
