//! A greeting on the first line, and a reply to two prefixes on each of the others.

#![no_main]

use pdfa_oracles::command::protocol::{read_greeting, read_reply};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let Ok(greeting) = read_greeting(lines.next().unwrap_or_default()) else { return };
    let prefixes = [Vec::new(), greeting.alphabet.symbols().collect()];
    for line in lines {
        for distribution in read_reply(line, &greeting.alphabet, &prefixes).unwrap_or_default() {
            let total: f64 = distribution.outcomes().map(|(_, probability)| probability).sum();
            assert!((total - 1.0).abs() < 1e-6);
        }
    }
});
