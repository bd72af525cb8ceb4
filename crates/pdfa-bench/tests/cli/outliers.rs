use crate::harness::Folder;
use crate::score::{TUESDAY, rows};

#[test]
fn a_raw_log_s_odd_sessions_come_first() {
    let folder = Folder::with(&[("tuesday.log", TUESDAY)]);
    let command = r"outliers tuesday.log --case-pattern 'order-\d+' --explain";
    let all = rows(&folder.run(command).out);
    assert_eq!(all.len(), 300);
    assert!(all.is_sorted_by_key(|row| row[8].parse::<f64>().unwrap()));

    let mut top = rows(&folder.run(&format!("{command} --top 3")).out);
    assert_eq!(top, all[..3]);
    top.sort();
    for (row, order) in top.iter().zip(["order-2041", "order-2127", "order-2210"]) {
        let line = TUESDAY.lines().nth(row[9].parse::<usize>().unwrap() - 1).unwrap();
        assert!(row[0] == order && line.contains(order) && !row[7].is_empty(), "{row:?}");
    }
}

#[test]
fn a_handful_of_traces_is_refused() {
    let folder = Folder::with(&[("few.txt", "a b\na c\n")]);
    folder.fails("outliers few.txt", 1, &["few.txt", "at least 10"]);
}

#[test]
fn an_unfinished_last_window_is_blamed_only_for_what_it_has() {
    let log = |last: &[&str]| -> String {
        let words = ["opened", "read", "closed"].repeat(600);
        words
            .iter()
            .chain(last)
            .map(|word| format!("2025-03-03 09:00:00 INFO {word} the file\n"))
            .collect()
    };
    let folder =
        Folder::with(&[("calm.log", &log(&["opened"])), ("odd.log", &log(&["opened", "burned"]))]);
    let calm = rows(&folder.run("outliers calm.log --window 3").out);
    assert!(calm.len() == 601 && calm.iter().all(|row| row[3] == "false"));
    let odd = rows(&folder.run("outliers odd.log --window 3 --explain").out);
    assert!(odd[0][3] == "true" && odd[0][7].contains("burned"), "{:?}", odd[0]);

    folder.run("learn calm.log --window 3 --no-smoothing -o m.json");
    assert_eq!(folder.run("probability m.json --pattern .*closed.*").out, "1.0\n");
}
