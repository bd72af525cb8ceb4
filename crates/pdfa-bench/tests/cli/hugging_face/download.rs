//! Downloads, from a stand-in for the hub that runs in the test.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

use pdfa_bench::transformers::Architecture;
use pdfa_oracles::hf::{HfError, Hub};
use pdfa_oracles::language_model::fingerprint;
use serde_json::json;

use super::{edit_json, tiny};
use crate::harness::Folder;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Copy, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    HangsUp,
    CutsWeightsOff,
    WrongChecksum,
}

#[derive(Default)]
struct Server {
    fault: Fault,
    /// The name and first byte of each file that was sent.
    sent: Vec<(String, usize)>,
}

impl Server {
    /// Serves `files` as the model `test/tiny`, formerly `tiny`. Like the real hub, it sends
    /// requests for weights on to another address.
    fn respond(&mut self, mut stream: &TcpStream, files: &Path) -> Option<()> {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name| request.iter().find_map(|line| line.strip_prefix(name));
        let (method, path) = request.first()?.trim_end_matches(" HTTP/1.1").split_once(' ')?;
        let mut reply = |status: &str, headers: &str, body: &[u8]| {
            let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}\r\n");
            stream.write_all(&[head.as_bytes(), body].concat()).ok()
        };
        let name = path.rsplit('/').next()?;
        if self.fault == Fault::HangsUp {
            return None;
        } else if path.starts_with("/tiny/") {
            return reply("307 Moved", &format!("location: /test{path}\r\n"), b"");
        } else if !path.starts_with("/test/tiny/") && !path.starts_with("/store/") {
            return reply("401 Unauthorized", "", b"");
        }
        let Ok(bytes) = fs::read(files.join(name)) else { return reply("404 Not Found", "", b"") };

        let digits = if self.fault == Fault::WrongChecksum { 64 } else { 40 };
        let (hash, size) = (format!("{:0>digits$}", fingerprint(&bytes)), bytes.len());
        let is_weights = name.ends_with(".safetensors");
        if is_weights && !path.starts_with("/store/") {
            let headers = format!(
                "location: http://{}/store/{name}\r\nx-repo-commit: {COMMIT}\r\n\
                 x-linked-etag: \"{hash}\"\r\nx-linked-size: {size}\r\ncontent-length: 0\r\n",
                header("host: ")?
            );
            return reply("302 Found", &headers, b"");
        }
        let start = header("range: bytes=").map_or(Ok(0), |at| at.trim_end_matches('-').parse());
        let (start, is_cut) = (start.ok()?, is_weights && self.fault == Fault::CutsWeightsOff);
        let length = size - start;
        let headers =
            format!("x-repo-commit: {COMMIT}\r\netag: \"{hash}\"\r\ncontent-length: {length}\r\n");
        if method == "HEAD" {
            return reply("200 OK", &headers, b"");
        }
        self.sent.push((name.to_owned(), start));
        let status = if start > 0 { "206 Partial Content" } else { "200 OK" };
        reply(status, &headers, &bytes[start..if is_cut { 5000 } else { size }])
    }
}

fn serve(folder: &Folder) -> (Hub, Arc<Mutex<Server>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let server = Arc::new(Mutex::new(Server::default()));
    let (shared, files) = (Arc::clone(&server), folder.0.path().join("tiny"));
    std::thread::spawn(move || {
        for stream in listener.incoming().map_while(Result::ok) {
            shared.lock().unwrap().respond(&stream, &files);
        }
    });
    (Hub { endpoint, cache: folder.0.path().join("hub"), token: None, offline: false }, server)
}

#[test]
fn the_command_downloads_once_into_the_standard_layout() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    let options = "--pattern '[a-z]{5}'";
    let expected = folder.run(&format!("sample hf:tiny {options}")).out;
    for fault in [Fault::None, Fault::HangsUp] {
        server.lock().unwrap().fault = fault;
        let mut command = folder.command(&format!("sample hf:test/tiny {options}"));
        command.env_clear().env("HF_ENDPOINT", &hub.endpoint).env("HF_HOME", folder.0.path());
        command.assert().success().stdout(expected.clone());
    }
    assert_eq!(folder.read("hub/models--test--tiny/refs/main"), COMMIT);
    let cached = folder.read(&format!("hub/models--test--tiny/snapshots/{COMMIT}/config.json"));
    assert_eq!(cached, folder.read("tiny/config.json"));
}

#[test]
fn a_cut_off_download_is_an_error_and_the_next_one_continues_it() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    server.lock().unwrap().fault = Fault::CutsWeightsOff;
    let error = hub.locate("tiny", |_| {}).unwrap_err();
    assert!(matches!(error, HfError::CutOff { received: 5000, .. }), "{error}");

    *server.lock().unwrap() = Server::default();
    let mut progress = Vec::new();
    let snapshot = hub.locate("tiny", |step| progress.push(step.received)).unwrap();
    assert_eq!(server.lock().unwrap().sent, [("model.safetensors".to_owned(), 5000)]);
    let weights = fs::read(folder.0.path().join("tiny/model.safetensors")).unwrap();
    assert!(fs::read(snapshot.join("model.safetensors")).unwrap() == weights);
    assert_eq!((progress[0], progress[progress.len() - 1]), (5000, weights.len() as u64));
}

#[test]
fn weights_in_several_files_are_fetched_and_joined() {
    let folder = tiny(Architecture::Qwen2);
    let expected = folder.run("sample hf:tiny --pattern '[a-z]{5}'").out;
    let path = |name: &str| folder.0.path().join("tiny").join(name);
    // Each file keeps half of the tensors under their names, and the others under unused ones.
    let whole = fs::read(path("model.safetensors")).unwrap();
    for (file, hidden) in [("a.safetensors", b"layers.1"), ("b.safetensors", b"layers.0")] {
        let mut part = whole.clone();
        (0..whole.len())
            .filter(|&at| whole[at..].starts_with(hidden))
            .for_each(|at| part[at] = b'_');
        fs::write(path(file), part).unwrap();
    }
    fs::remove_file(path("model.safetensors")).unwrap();
    let index = json!({"weight_map": {"first": "a.safetensors", "second": "b.safetensors"}});
    folder.write("tiny/model.safetensors.index.json", index.to_string());

    let snapshot = serve(&folder).0.locate(&format!("test/tiny@{COMMIT}"), |_| {}).unwrap();
    let command = format!("sample 'hf:{}' --pattern '[a-z]{{5}}'", snapshot.display());
    assert_eq!(folder.run(&command).out, expected);
}

#[test]
fn each_failure_says_what_happened() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    let fails = |hub: &Hub, name: &str, fault, part: &str| {
        server.lock().unwrap().fault = fault;
        let message = hub.locate(name, |_| {}).unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    };
    fails(&hub, "test/typo", Fault::None, "check the spelling");
    fails(&hub, "test/tiny", Fault::HangsUp, "without a network, use hf:FOLDER");
    fails(&Hub { offline: true, ..hub.clone() }, "test/tiny", Fault::None, "HF_HUB_OFFLINE");
    assert!(!hub.cache.exists());
    fails(&hub, "test/tiny", Fault::WrongChecksum, "is damaged");

    edit_json(&folder, "tiny/config.json", |config| config["model_type"] = json!("t5"));
    fails(&hub, "test/tiny", Fault::None, "architecture `t5`");
    assert!(server.lock().unwrap().sent.iter().all(|(name, _)| name == "config.json"));
}
