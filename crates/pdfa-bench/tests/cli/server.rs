//! What the command adds to a server's errors. `.ci/check_server.py` runs it on a real server.
#![cfg(feature = "hf")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::harness::Folder;

#[test]
fn a_model_or_a_tokenizer_that_must_be_named_comes_with_its_option() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let models = r#"{"data": [{"id": "a.gguf"}, {"id": "b.gguf"}]}"#;
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{models}").unwrap();
        }
    });
    let folder = Folder::with(&[]);
    folder.fails(&format!("sample {address}"), 1, &["a.gguf, b.gguf", "--model"]);
    folder.fails(&format!("sample {address} --model b.gguf"), 1, &["GGUF", "--tokenizer"]);
    folder.fails(&format!("sample {address} --kv-cache 1"), 2, &["only for an hf: source"]);
}
