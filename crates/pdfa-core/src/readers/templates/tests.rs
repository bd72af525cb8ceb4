use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{Miner, Templates};

/// Each line's name, which the saved templates must give it too.
fn names(lines: &[impl AsRef<[u8]>]) -> (Vec<String>, Templates) {
    let mut miner = Miner::default();
    let shapes: Vec<_> = lines.iter().map(|line| miner.add(line.as_ref())).collect();
    let mined = miner.finish();
    let names: Vec<_> = shapes.iter().map(|&shape| mined.name(shape).to_owned()).collect();
    let saved = serde_json::to_string(&mined.into_templates()).unwrap();
    let templates: Templates = serde_json::from_str(&saved).unwrap();
    let mut matcher = templates.matcher();
    for (line, name) in lines.iter().zip(&names) {
        assert_eq!(matcher.name(line.as_ref()), name);
    }
    (names, templates)
}

fn distinct(lines: &[String]) -> Vec<String> {
    BTreeSet::from_iter(names(lines).0).into_iter().collect()
}

/// A word with no digit, different for each number.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

#[test]
fn headers_of_many_styles_are_cut_off() {
    let headers: [fn(usize) -> String; 8] = [
        |_| String::new(),
        |n| format!("2026-03-01T09:00:{n:02}Z "),
        |n| format!("Mar  1 09:00:{n:02} {} {}[{n}]: ", word(n % 2), ["cron", "My App"][n / 19]),
        |n| format!("[Sun Mar 01 09:00:{n:02} 2026] [{}] ", ["notice", "warn"][n % 2]),
        |n| format!("2026-03-01 09:00:{n:02},120 INFO [pool {} on {n}] org.shop.Cart: ", word(n)),
        |n| format!("2026-03-01 09:00:{n:02} - WARN  [Peer[id=1]:Election@{n}] - "),
        |n| format!("09:00:{n:02} | {} | ", word(n % 5)),
        |n| format!("I0301 09:00:{n:02}.000 {n} main.go:{n}] "),
    ];
    for header in headers {
        let message = |n: usize| match n % 3 {
            0 => format!("Opened /var/{} for reading", word(n)),
            1 => format!("Sent {n} KB to 10.0.0.{n}:80"),
            _ => "Queue is empty".to_owned(),
        };
        let lines: Vec<_> = (0..21).map(|n| header(n) + &message(n)).collect();
        let expected = ["Opened <*> for reading", "Queue is empty", "Sent <*> to <*>"];
        assert_eq!(distinct(&lines), expected, "{}", lines[0]);
    }
}

#[test]
fn regular_messages_are_not_taken_for_headers() {
    let lines = |forms: [&str; 2]| -> Vec<_> {
        (0..20)
            .map(|n| format!("09:00:{n} {}", forms[n % 2].replace('N', &n.to_string())))
            .collect()
    };
    assert_eq!(
        distinct(&lines(["cart N is open", "door N is open"])),
        ["cart <*> is open", "door <*> is open"]
    );
    assert_eq!(distinct(&lines(["opened: N", "closed: N"])), ["closed: <*>", "opened: <*>"]);
    assert_eq!(
        distinct(&lines(["- \"GET /a\" N N", "- \"PUT /a?b=c\" N N"])),
        ["- \"GET /a\" <*>", "- \"PUT /a\" <*>"]
    );
}

#[test]
fn words_that_keep_coming_are_values_tomorrow_too() {
    let lines: Vec<_> =
        (0..40).map(|n| format!("user {} joined room {}", word(n), word(n + 50))).collect();
    let (names, templates) = names(&lines);
    assert!(names.iter().all(|name| name == "user <*> joined room <*>"), "{names:?}");
    let mut matcher = templates.matcher();
    assert_eq!(matcher.name(b"user ann joined room blue"), "user <*> joined room <*>");
    assert_eq!(matcher.name(b"disk 3 is on fire"), "disk <*> is on fire");
}

#[test]
fn rare_outcomes_among_common_ones_stay_apart() {
    let outcomes = [["accepted"; 90].as_slice(), &["declined"; 20], &["lost", "doubled"]].concat();
    let lines: Vec<_> =
        outcomes.iter().map(|how| format!("payment for order 7 was {how}")).collect();
    assert_eq!(distinct(&lines).len(), 4);
}

#[test]
fn a_few_names_that_several_messages_share_are_values() {
    let forms = ["Accepted password for N", "Closed the session of user N"];
    let lines: Vec<_> = (0..100).map(|n| forms[n % 2].replace('N', &word(n % 5))).collect();
    assert_eq!(distinct(&lines), ["Accepted password for <*>", "Closed the session of user <*>"]);
}

#[test]
fn an_error_is_not_the_same_event_as_its_message_at_another_level() {
    let line = |level| format!("09:00:01 {level} payment ended with status 500");
    let expected = ["ERROR payment ended with status <*>", "payment ended with status <*>"];
    assert_eq!(distinct(&["INFO", "DEBUG", "error"].map(line)), expected);
}

#[test]
fn a_line_without_the_header_keeps_its_first_words() {
    let lines = ["2026-03-01 09:00:01 INFO opened a file", "2026-03-01 09:00:02 INFO closed it"];
    let mut matcher = names(&lines).1.matcher();
    assert_eq!(matcher.name(b"PANIC req-7 out of memory"), "ERROR PANIC <*> out of memory");
}

#[test]
fn a_web_server_log_keeps_its_routes_and_statuses() {
    let line = |(path, status)| {
        format!(
            "10.0.0.1 - ann [01/Mar/2026:09:00:00 +0000] \"GET {path} HTTP/1.1\" {status} 51 \"-\" \"curl\""
        )
    };
    let lines = [("/item/7", 200), ("/item/8?from=home", 200), ("/cart", 200), ("/cart", 500)];
    let expected = ["GET /cart 200 <*>", "GET /cart 500 <*>", "GET /item/<*> 200 <*>"];
    assert_eq!(distinct(&lines.map(line)), expected);
}

#[test]
fn a_number_inside_text_without_spaces_is_masked_alone() {
    assert_eq!(names(&["用户42已登录"]).0, ["用户<*>已登录"]);
}

#[test]
fn names_without_spaces_give_the_same_templates_on_every_run() {
    let mut random = 1;
    let mut letter = |kinds: u32| {
        random = (random * 75 + 74) % 65_537;
        char::from_u32(u32::from('伟') + random % kinds).unwrap()
    };
    for kinds in 4..8 {
        let line = |n: usize| {
            let name: String = [8, kinds, kinds].map(&mut letter).iter().collect();
            format!("用户{name}{}", ["登录成功", "已退出"][n % 2])
        };
        let lines: Vec<_> = (0..600).map(line).collect();
        let first = names(&lines).1;
        (0..4).for_each(|_| assert_eq!(names(&lines).1, first, "{kinds} kinds of letter"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_bytes_get_names_that_do_not_depend_on_their_order(
        lines in prop::collection::vec(
            prop::collection::vec(prop::sample::select(b"aabgxI 1 :[]|=<*>/.?\xc3\xa9\xff".as_slice()), 0..14),
            0..60,
        ),
    ) {
        let reversed: Vec<_> = lines.iter().rev().collect();
        prop_assert_eq!(names(&lines).1, names(&reversed).1);
    }
}
