//! Fetching one file from the hub: resumed where it was cut off, and checked before it is used.
//!
//! This is not the `hf-hub` crate, because neither of its lines does the job. Version 0.5 gives up
//! on a 429 or 503 to its first request, and drops the hub's message. Version 1.0 starts a cut-off
//! download afresh, and brings over 200 crates. Neither follows a mirror's absolute redirect for a
//! file's details, expands `~` in `HF_HOME`, or checks a file against its checksum.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use ring::digest::{Context, SHA256};
use ureq::http::{Response, StatusCode};
use ureq::{Agent, Body, RequestBuilder};

use super::error::{HfError, InFile};
use crate::budget::Run;
use crate::http::{self, Backoff, header, with_retries};

/// How many seconds the hub may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` allows more.
const PATIENCE: u64 = 60;
const MAX_REDIRECTS: usize = 10;
const SHA256_DIGITS: usize = 64;

/// What the hub says of a file.
pub(super) struct Remote {
    url: String,
    pub commit: String,
    /// Git's name for a small file, and the SHA-256 of a large one.
    pub hash: String,
    pub size: u64,
}

pub(super) fn is_hash(text: &str) -> bool {
    [40, SHA256_DIGITS].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn unreachable(url: &str, cause: impl Display) -> HfError {
    HfError::Unreachable { url: url.to_owned(), cause: cause.to_string() }
}

/// Sends a request about the file at `url`, with retries.
fn send(
    url: &str,
    request: impl FnMut() -> Result<Response<Body>, ureq::Error>,
) -> Result<Response<Body>, HfError> {
    let result = with_retries(&Run::default(), request).ok_or(HfError::Interrupted)?;
    result.map_err(|cause| unreachable(url, cause))
}

/// An error status, with the hub's own message.
fn refusal(url: &str, response: &Response<Body>) -> HfError {
    let said = header(response, "x-error-message").map_or(String::new(), |m| format!(": {m}"));
    let (url, status) = (url.to_owned(), response.status().as_u16());
    match status {
        401 | 403 | 404 => HfError::UnknownModel { url, status, said },
        _ => HfError::Refused { url, status, said },
    }
}

/// An address up to its path.
fn origin(url: &str) -> String {
    url.split('/').take(3).collect::<Vec<_>>().join("/")
}

/// Where a redirect from `url` leads.
fn redirected(url: &str, location: &str) -> String {
    if location.starts_with("http://") || location.starts_with("https://") {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{}{location}", url.split('/').next().unwrap_or_default())
    } else if location.starts_with('/') {
        origin(url) + location
    } else {
        format!("{}/{location}", url.rsplit_once('/').map_or(url, |(folder, _)| folder))
    }
}

pub(super) struct Client {
    agent: Agent,
    authorization: Option<String>,
}

impl Client {
    pub fn new(token: Option<&str>) -> Self {
        let allowed = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|s| s.parse().ok());
        let patience = Duration::from_secs(allowed.map_or(0, |s: u32| s.into()).max(PATIENCE));
        let config = http::client().timeout_per_read(Some(patience));
        let authorization = token.map(|token| format!("Bearer {token}"));
        Self { agent: config.build().into(), authorization }
    }

    fn authorized<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.authorization {
            Some(value) => request.header("authorization", value),
            None => request,
        }
    }

    /// Asks about a file. `None` means that the model has no such file.
    ///
    /// Redirects are followed until the details are known, which for a large file is before the
    /// one to its storage. The token goes only to the host that was asked first.
    pub fn describe(&self, url: String) -> Result<Option<Remote>, HfError> {
        let (mut at, mut commit, mut linked_tag) = (url.clone(), None, None);
        for _ in 0..MAX_REDIRECTS {
            let response = send(&url, || {
                let request = self.agent.head(&at).config().max_redirects(0).build();
                if origin(&at) == origin(&url) { self.authorized(request) } else { request }.call()
            })?;
            let header = |name| header(&response, name).map(str::to_owned);
            match (response.status().as_u16(), header("x-error-code").as_deref()) {
                (404, None | Some("EntryNotFound")) => return Ok(None),
                (400.., _) => return Err(refusal(&url, &response)),
                _ => {}
            }
            commit = commit.or(header("x-repo-commit"));
            linked_tag = linked_tag.or(header("x-linked-etag"));
            let has_details = commit.is_some() && header("x-linked-size").is_some();
            if let Some(location) = header("location").filter(|_| !has_details) {
                at = redirected(&at, &location);
                continue;
            }
            let details = || {
                let tag = linked_tag.or(header("etag"))?;
                let hash = tag.trim_start_matches("W/").trim_matches('"').to_owned();
                let size = header("x-linked-size").or(header("content-length"))?.parse().ok()?;
                commit.filter(|commit| is_hash(&hash) && is_hash(commit)).map(|c| (c, hash, size))
            };
            let (commit, hash, size) = details()
                .ok_or_else(|| unreachable(&url, "the answer is not that of a model hub"))?;
            return Ok(Some(Remote { url, commit, hash, size }));
        }
        Err(unreachable(&url, "too many redirects"))
    }

    /// Downloads a file. It appears at `destination` only when it is whole.
    pub fn download(
        &self,
        remote: &Remote,
        destination: &Path,
        progress: &mut dyn FnMut(u64) -> Result<(), HfError>,
    ) -> Result<(), HfError> {
        let path = destination.with_extension("incomplete");
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let mut file = options.open(&path).in_file(&path)?;
        let (mut held, mut backoff) = (file.metadata().in_file(&path)?.len(), Backoff::default());
        while held < remote.size {
            match self.receive(remote, &mut file, &path, progress) {
                // As long as each try gets further, the next is worth it.
                Err(HfError::CutOff { received, .. }) if received > held => held = received,
                Err(error @ HfError::CutOff { .. }) => {
                    std::thread::sleep(backoff.after_drop().ok_or(error)?);
                }
                whole => held = whole.map(|()| remote.size)?,
            }
        }
        if !is_intact(&mut file, remote).in_file(&path)? {
            fs::remove_file(&path).in_file(&path)?;
            return Err(HfError::Damaged { url: remote.url.clone() });
        }
        file.sync_all().in_file(&path)?;
        fs::rename(&path, destination).in_file(destination)
    }

    /// Adds the rest of the remote file to what `file` holds of it.
    fn receive(
        &self,
        &Remote { ref url, size, .. }: &Remote,
        file: &mut File,
        path: &Path,
        progress: &mut dyn FnMut(u64) -> Result<(), HfError>,
    ) -> Result<(), HfError> {
        let held = file.metadata().in_file(path)?.len();
        let response = send(url, || {
            let request = self.authorized(self.agent.get(url));
            if held > 0 { request.header("range", format!("bytes={held}-")) } else { request }
                .call()
        })?;
        let mut received = match response.status() {
            StatusCode::PARTIAL_CONTENT => held,
            StatusCode::OK => 0,
            _ => return Err(refusal(url, &response)),
        };
        file.seek(std::io::SeekFrom::Start(received)).in_file(path)?;

        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 18];
        while received < size {
            progress(received)?;
            let Ok(count @ 1..) = body.read(&mut buffer) else {
                return Err(HfError::CutOff { url: url.clone(), received, size });
            };
            file.write_all(&buffer[..count]).in_file(path)?;
            received += count as u64;
        }
        progress(size)
    }
}

/// Whether a file has the right size and, where the hub gives one, the right checksum.
fn is_intact(file: &mut File, remote: &Remote) -> std::io::Result<bool> {
    let has_size = file.metadata()?.len() == remote.size;
    if !has_size || remote.hash.len() != SHA256_DIGITS {
        return Ok(has_size);
    }
    file.rewind()?;
    let (mut digest, mut buffer) = (Context::new(&SHA256), vec![0; 1 << 18]);
    while let count @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..count]);
    }
    let digits: String = digest.finish().as_ref().iter().map(|b| format!("{b:02x}")).collect();
    Ok(digits.eq_ignore_ascii_case(&remote.hash))
}
