//! Downloads, from a stand-in for the hub that runs in the test.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use pdfa_oracles::budget::Run;
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{HfError, HfModel, HfOptions, Hub};
use pdfa_oracles::language_model::fingerprint;
use serde_json::json;

use super::mock::{self, Request, reply};
use super::{Folder, after, assert_fails, tiny};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Copy, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    /// Sends the weights in pieces of this many bytes, one for each request.
    CutsWeightsOff(usize),
    /// Sends this many bytes of the weights, and then refuses them.
    StopsAt(usize),
    WrongChecksum,
}

#[derive(Default)]
struct Server {
    fault: Fault,
    /// The responses to give first: a status, or 0 for a dropped connection, by method.
    hiccups: Vec<(&'static str, u16)>,
    /// The name and first byte of each file that was sent.
    sent: Vec<(String, usize)>,
    paths: Vec<String>,
    saw_token: bool,
}

impl Server {
    /// Serves `files` as the model `test/tiny`, formerly `tiny`. Like the real hub, it sends
    /// requests for weights on to another address.
    fn respond(&mut self, request: &Request, files: &Path) -> Vec<u8> {
        let Request { method, path, .. } = request;
        self.paths.push(path.clone());
        self.saw_token |= request.header("authorization").is_some();
        let name = path.rsplit('/').next().unwrap();
        if let Some(at) = self.hiccups.iter().position(|hiccup| hiccup.0 == method) {
            let status = self.hiccups.remove(at).1;
            return if status == 0 { Vec::new() } else { reply(status, "", b"") };
        } else if path.starts_with("/tiny/") {
            return reply(307, &format!("location: /test{path}\r\n"), b"");
        } else if !path.starts_with("/test/tiny/") && !path.starts_with("/store/") {
            return reply(401, "x-error-message: Access to this model is restricted.\r\n", b"");
        }
        let Ok(bytes) = fs::read(files.join(name)) else { return reply(404, "", b"") };

        let digits = if self.fault == Fault::WrongChecksum { 64 } else { 40 };
        let (hash, size) = (format!("{:0>digits$}", fingerprint(&bytes)), bytes.len());
        let is_weights = name.ends_with(".safetensors");
        if is_weights && !path.starts_with("/store/") {
            let headers = format!(
                "location: http://{}/store/{name}\r\nx-repo-commit: {COMMIT}\r\n\
                 x-linked-etag: \"{hash}\"\r\nx-linked-size: {size}\r\ncontent-length: 0\r\n",
                request.header("host").unwrap()
            );
            return reply(302, &headers, b"");
        }
        let range = request.header("range").unwrap_or("0");
        let start: usize = range.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        let end = match self.fault {
            Fault::CutsWeightsOff(piece) if is_weights => size.min(start + piece),
            Fault::StopsAt(_) if is_weights && start > 0 => return reply(400, "", b""),
            Fault::StopsAt(end) if is_weights => end,
            _ => size,
        };
        let length = size - start;
        let headers =
            format!("x-repo-commit: {COMMIT}\r\netag: \"{hash}\"\r\ncontent-length: {length}\r\n");
        if method == "HEAD" {
            return reply(200, &headers, b"");
        }
        self.sent.push((name.to_owned(), start));
        reply(if start > 0 { 206 } else { 200 }, &headers, &bytes[start..end])
    }
}

fn serve(folder: &Folder) -> (Hub, Arc<Mutex<Server>>) {
    let server = Arc::new(Mutex::new(Server::default()));
    let (shared, files) = (Arc::clone(&server), folder.path("tiny"));
    let endpoint = mock::serve(move |request| shared.lock().unwrap().respond(request, &files));
    (Hub { endpoint, cache: folder.path("hub"), token: None, offline: false }, server)
}

#[track_caller]
fn assert_whole(snapshot: &Path, folder: &Folder) {
    for file in fs::read_dir(folder.path("tiny")).unwrap().map(Result::unwrap) {
        assert!(
            fs::read(snapshot.join(file.file_name())).unwrap() == fs::read(file.path()).unwrap()
        );
    }
}

#[test]
fn a_model_is_downloaded_once_into_the_standard_layout() {
    let folder = tiny(Architecture::Qwen3);
    let (hub, server) = serve(&folder);
    let snapshot = hub.locate("test/tiny", &Run::default()).unwrap();
    assert_eq!(snapshot, folder.path(&format!("hub/models--test--tiny/snapshots/{COMMIT}")));
    assert_eq!(folder.read("hub/models--test--tiny/refs/main"), COMMIT);
    assert_whole(&snapshot, &folder);

    server.lock().unwrap().paths.clear();
    assert_eq!(hub.locate("test/tiny", &Run::default()).unwrap(), snapshot);
    assert!(server.lock().unwrap().paths.is_empty());
}

#[test]
fn a_cache_without_the_optional_files_gains_them_and_still_works_offline() {
    let folder = tiny(Architecture::Qwen3);
    let (hub, _) = serve(&folder);
    let generation_config =
        hub.locate("test/tiny", &Run::default()).unwrap().join("generation_config.json");
    fs::remove_file(&generation_config).unwrap();
    Hub { offline: true, ..hub.clone() }.locate("test/tiny", &Run::default()).unwrap();
    assert!(!generation_config.exists());
    hub.locate("test/tiny", &Run::default()).unwrap();
    assert!(generation_config.exists());
}

#[test]
fn rate_limits_faults_and_dropped_connections_are_waited_out() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    server.lock().unwrap().hiccups = vec![("HEAD", 429), ("HEAD", 0), ("GET", 503), ("GET", 0)];
    server.lock().unwrap().fault = Fault::CutsWeightsOff(30_000);
    assert_whole(&hub.locate("test/tiny", &Run::default()).unwrap(), &folder);
    let server = server.lock().unwrap();
    assert!(server.hiccups.is_empty());
    assert!(server.sent.contains(&("model.safetensors".to_owned(), 240_000)));
}

#[test]
fn a_download_that_failed_is_continued_by_the_next() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    server.lock().unwrap().fault = Fault::StopsAt(5000);
    let error = hub.locate("tiny", &Run::default()).unwrap_err();
    assert!(matches!(error, HfError::Refused { status: 400, .. }), "{error}");

    *server.lock().unwrap() = Server::default();
    let (sender, received) = std::sync::mpsc::channel();
    let run = Run::default().with_progress(move |step| sender.send(step.done).unwrap());
    assert_whole(&hub.locate("tiny", &run).unwrap(), &folder);
    let progress: Vec<_> = received.try_iter().collect();
    assert_eq!(server.lock().unwrap().sent, [("model.safetensors".to_owned(), 5000)]);
    let size = folder.path("tiny/model.safetensors").metadata().unwrap().len();
    assert_eq!((progress[0], progress[progress.len() - 1]), (5000, size));
}

#[test]
fn a_mirror_may_redirect_to_another_address() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    let origin = hub.endpoint.replace("127.0.0.1", "localhost");
    let endpoint = mock::serve(move |request| {
        reply(308, &format!("location: {origin}{}\r\ncontent-length: 0\r\n", request.path), b"")
    });
    let mirror = Hub { endpoint, token: Some("for-the-mirror".to_owned()), ..hub };
    assert_whole(&mirror.locate("test/tiny", &Run::default()).unwrap(), &folder);
    assert!(!server.lock().unwrap().saw_token);
}

#[test]
fn a_revision_may_be_a_pull_request() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    assert_whole(&hub.locate("test/tiny@refs/pr/1", &Run::default()).unwrap(), &folder);
    assert_eq!(server.lock().unwrap().paths[0], "/test/tiny/resolve/refs%2Fpr%2F1/config.json");
    assert_eq!(folder.read("hub/models--test--tiny/refs/refs/pr/1"), COMMIT);
    assert_fails(hub.locate("test/tiny@refs/../x", &Run::default()), &["neither a folder"]);
}

/// The environment belongs to the whole process, so this test runs itself again in another.
#[test]
fn settings_come_from_the_environment() {
    if let Some(home) = std::env::var_os("EXPECTED_HOME") {
        let hub = Hub::from_env();
        assert_eq!(hub.cache, Path::new(&home).join("models/hub"));
        return assert_eq!(hub.token.as_deref(), Some("saved"));
    }
    let folder = tiny(Architecture::Gpt2);
    folder.write("my-token", "saved\n");
    let output = Command::new(std::env::current_exe().unwrap())
        .arg("settings_come_from_the_environment")
        .env_clear()
        .envs(["HOME", "USERPROFILE", "EXPECTED_HOME"].map(|name| (name, folder.0.path())))
        .envs([("HF_HOME", "~/models"), ("HF_TOKEN_PATH", "~/my-token")])
        .output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(printed.contains("1 passed"), "{printed}");
}

#[test]
fn weights_in_several_files_are_fetched_and_joined() {
    let folder = tiny(Architecture::Qwen2);
    let expected = after(&mut folder.load(), &["x"]);
    // Each file keeps half of the tensors under their names, and the others under unused ones.
    let whole = fs::read(folder.path("tiny/model.safetensors")).unwrap();
    for (file, hidden) in [("a.safetensors", b"layers.1"), ("b.safetensors", b"layers.0")] {
        let mut part = whole.clone();
        (0..whole.len())
            .filter(|&at| whole[at..].starts_with(hidden))
            .for_each(|at| part[at] = b'_');
        folder.write(&format!("tiny/{file}"), part);
    }
    fs::remove_file(folder.path("tiny/model.safetensors")).unwrap();
    let index = json!({"weight_map": {"first": "a.safetensors", "second": "b.safetensors"}});
    folder.write("tiny/model.safetensors.index.json", index.to_string());

    let snapshot =
        serve(&folder).0.locate(&format!("test/tiny@{COMMIT}"), &Run::default()).unwrap();
    let mut joined = HfModel::load(&snapshot, &HfOptions::default()).unwrap();
    assert_eq!(after(&mut joined, &["x"]), expected);
}

#[test]
fn each_failure_says_what_happened() {
    let folder = tiny(Architecture::Gpt2);
    let (hub, server) = serve(&folder);
    let locate = |hub: &Hub, name| hub.locate(name, &Run::default());
    assert_fails(locate(&hub, "test/typo"), &["check the spelling", "this model is restricted"]);
    assert_fails(locate(&Hub { offline: true, ..hub.clone() }, "test/tiny"), &["HF_HUB_OFFLINE"]);
    assert!(!hub.cache.exists());

    folder.edit_json("config.json", |config| config["model_type"] = json!("t5"));
    assert_fails(locate(&hub, "tiny"), &["architecture `t5`"]);
    assert!(server.lock().unwrap().sent.iter().all(|(name, _)| name == "config.json"));
    assert!(hub.locate_tokenizer("tiny", &Run::default()).unwrap().join("tokenizer.json").exists());

    Architecture::Gpt2.save_random(&folder.path("tiny"), 0).unwrap();
    server.lock().unwrap().fault = Fault::WrongChecksum;
    assert_fails(locate(&hub, "test/tiny"), &["is damaged"]);
}
