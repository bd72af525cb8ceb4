//! What the hub's client and a completions server's share: TLS, and when to try again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::config::{ConfigBuilder, RedirectAuthHeaders};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use crate::budget::Run;

/// The waits double from this one, so the last of [`RETRIES`] comes after about 8 seconds.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const RETRIES: u32 = 5;
/// A host that cannot be reached at all is seldom back soon, and the user should hear of it.
const RETRIES_TO_CONNECT: u32 = 2;
/// A server that asks for a longer wait than this is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How often a wait looks at the clock.
pub(crate) const POLL: Duration = Duration::from_millis(20);

/// A client that trusts the system's certificates, and leaves HTTP errors to its caller.
pub(crate) fn client() -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds much sooner")]
    let cryptography = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(cryptography));
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("pdfa/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(CONNECT_TIMEOUT))
}

/// A response's header, if it is text.
pub(crate) fn header<'r, B>(response: &'r Response<B>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

/// The failures of one request so far.
#[derive(Default)]
pub(crate) struct Backoff {
    retries: u32,
}

impl Backoff {
    /// How long to wait before trying again, if that may help: after a rate limit, a server's fault
    /// or a lost connection. `Retry-After` is obeyed. A timeout has taken long enough already.
    pub fn after<B>(&mut self, result: &Result<Response<B>, ureq::Error>) -> Option<Duration> {
        use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let wait = self.next_wait(match result {
            Ok(response) => match response.status().as_u16() {
                408 | 429 | 500 | 502..=504 | 529 => RETRIES,
                _ => 0,
            },
            Err(ureq::Error::Io(error)) => match error.kind() {
                BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => RETRIES,
                _ => RETRIES_TO_CONNECT,
            },
            Err(ureq::Error::ConnectionFailed | ureq::Error::HostNotFound) => RETRIES_TO_CONNECT,
            Err(_) => 0,
        })?;
        let asked = result.as_ref().ok().and_then(retry_after).unwrap_or_default();
        Some(wait.max(asked)).filter(|&wait| wait <= LONGEST_WAIT)
    }

    /// The same after a response that broke off.
    pub fn after_drop(&mut self) -> Option<Duration> {
        self.next_wait(RETRIES)
    }

    fn next_wait(&mut self, most_retries: u32) -> Option<Duration> {
        let wait = (self.retries < most_retries).then(|| FIRST_WAIT * (1 << self.retries))?;
        self.retries += 1;
        Some(wait)
    }
}

/// `Retry-After`, which holds seconds or a date.
pub(crate) fn retry_after<B>(response: &Response<B>) -> Option<Duration> {
    let value = header(response, "retry-after")?;
    let Ok(seconds) = value.parse() else {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        return date.duration_since(jiff::Timestamp::now()).try_into().ok();
    };
    Duration::try_from_secs_f64(seconds).ok()
}

/// Sends a request until it has a result that another try would not mend. That is `None` if the
/// run ends during a wait.
pub(crate) fn with_retries<B>(
    run: &Run,
    mut send: impl FnMut() -> Result<Response<B>, ureq::Error>,
) -> Option<Result<Response<B>, ureq::Error>> {
    let mut backoff = Backoff::default();
    loop {
        let result = send();
        let Some(wait) = backoff.after(&result) else { return Some(result) };
        let start = Instant::now();
        while start.elapsed() < wait {
            run.check_clock().ok()?;
            std::thread::sleep(POLL);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, retry_after: &str) -> Option<Duration> {
        let response = Response::builder().status(status).header("retry-after", retry_after);
        Backoff::default().after(&Ok(response.body(()).unwrap()))
    }

    #[test]
    fn a_passing_failure_is_waited_out_for_as_long_as_the_server_says() {
        assert_eq!(wait(503, ""), Some(FIRST_WAIT));
        assert_eq!(wait(429, "7"), Some(Duration::from_secs(7)));
        assert_eq!(wait(429, "Sun, 06 Nov 1994 08:49:37 GMT"), Some(FIRST_WAIT));
        assert_eq!(wait(429, "Fri, 01 Jan 2500 00:00:00 GMT"), None);
        assert_eq!(wait(429, "86400"), None);
        assert_eq!(wait(400, "1"), None);
    }
}
