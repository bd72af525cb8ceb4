use crate::harness::{Folder, TWO_STATES};

#[test]
fn the_seed_decides_the_traces() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let first = folder.run("sample m.json -n 50 --seed 1");
    assert_eq!((first.out.lines().count(), first.summary.as_str()), (50, ""));
    folder.run("sample m.json -n 50 --seed 1 -o again.txt");
    assert_eq!(folder.read("again.txt"), first.out);
    assert_ne!(folder.run("sample m.json -n 50 --seed 2").out, first.out);
}

#[test]
fn the_output_cannot_replace_the_input() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    folder.fails("sample m.json -o ./m.json", 2, &["m.json", "replace"]);
    assert_eq!(folder.read("m.json"), TWO_STATES);
}
