//! Fetching one file from the hub: resumed where it was cut off, and checked before it is used.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ring::digest::{Context, SHA256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, RequestBuilder};

use super::error::{HfError, InFile};

/// How long the hub may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 5;
const SHA256_DIGITS: usize = 64;

/// How far a download has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes so far.
    pub received: u64,
    /// The bytes in all.
    pub size: u64,
}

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

pub(super) struct Client {
    agent: Agent,
    authorization: Option<String>,
}

impl Client {
    pub fn new(token: Option<&str>) -> Self {
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds much sooner")]
        let cryptography = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(cryptography));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("pdfa/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(PATIENCE));
        let authorization = token.map(|token| format!("Bearer {token}"));
        Self { agent: config.build().into(), authorization }
    }

    fn authorized<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.authorization {
            Some(value) => request.header("authorization", value),
            None => request,
        }
    }

    /// Asks about a file of the model `name`. `None` means that there is no such file.
    ///
    /// A large file's details come with a redirect to another host, so only redirects within the
    /// hub are followed, such as that of a renamed model.
    pub fn describe(&self, mut url: String, name: &str) -> Result<Option<Remote>, HfError> {
        for _ in 0..MAX_REDIRECTS {
            let request = self.authorized(self.agent.head(&url)).config().max_redirects(0).build();
            let response = request.call().map_err(|cause| unreachable(&url, cause))?;
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            match (response.status().as_u16(), header("location")) {
                (404, _) => return Ok(None),
                (status @ (401 | 403), _) => {
                    return Err(HfError::UnknownModel { name: name.to_owned(), status });
                }
                (400.., _) => return Err(unreachable(&url, response.status())),
                (300.., Some(path)) if path.starts_with('/') => {
                    let origin: Vec<_> = url.split('/').take(3).collect();
                    url = origin.join("/") + path;
                    continue;
                }
                _ => {}
            }
            let details = || {
                let tag = header("x-linked-etag").or(header("etag"))?;
                let hash = tag.trim_start_matches("W/").trim_matches('"').to_owned();
                let size = header("x-linked-size").or(header("content-length"))?.parse().ok()?;
                let commit = header("x-repo-commit")?.to_owned();
                (is_hash(&hash) && is_hash(&commit)).then_some((commit, hash, size))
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
        progress: &mut dyn FnMut(u64),
    ) -> Result<(), HfError> {
        let path = destination.with_extension("incomplete");
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let mut file = options.open(&path).in_file(&path)?;
        if file.metadata().in_file(&path)?.len() < remote.size {
            self.receive(remote, &mut file, &path, progress)?;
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
        progress: &mut dyn FnMut(u64),
    ) -> Result<(), HfError> {
        let held = file.metadata().in_file(path)?.len();
        let mut request = self.authorized(self.agent.get(url));
        if held > 0 {
            request = request.header("range", format!("bytes={held}-"));
        }
        let response = request.call().map_err(|cause| unreachable(url, cause))?;
        let mut received = match response.status() {
            StatusCode::PARTIAL_CONTENT => held,
            StatusCode::OK => 0,
            status => return Err(unreachable(url, status)),
        };
        file.seek(std::io::SeekFrom::Start(received)).in_file(path)?;

        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 18];
        while received < size {
            progress(received);
            let Ok(count @ 1..) = body.read(&mut buffer) else {
                return Err(HfError::CutOff { url: url.clone(), received, size });
            };
            file.write_all(&buffer[..count]).in_file(path)?;
            received += count as u64;
        }
        progress(size);
        Ok(())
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
