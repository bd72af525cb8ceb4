//! JSON requests to one server, tried again where that may help.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::{Agent, Body};

use super::error::ServerError;
use crate::budget::Run;
use crate::http;
use crate::settings::Settings;

/// Ample for a million tokens' log-probabilities.
const MAX_REPLY_BYTES: u64 = 256 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 400;

pub(super) struct Connection {
    agent: Agent,
    /// The address, up to and including `/v1`.
    pub base: String,
    key: Option<String>,
    timeout: Duration,
    /// The run that requests are now made for. Once it ends, none is tried again.
    run: Mutex<Run>,
}

impl Connection {
    pub fn new(address: &str, settings: &Settings, in_flight: usize) -> Result<Self, ServerError> {
        let authority = address.split('/').nth(2).unwrap_or_default();
        if authority.contains('@') || address.contains('?') {
            return Err(ServerError::SecretInAddress);
        }
        let base = address.trim_end_matches('/');
        let base = base.trim_end_matches("/completions").trim_end_matches("/chat");
        let has_path = base.split('/').count() > 3;
        let key = settings.key.as_deref().map(str::trim);
        let config = http::client()
            .timeout_global(Some(settings.timeout))
            .max_redirects(0)
            .max_idle_connections(in_flight)
            .max_idle_connections_per_host(in_flight);
        Ok(Self {
            agent: config.build().into(),
            base: if has_path { base.to_owned() } else { format!("{base}/v1") },
            key: key.filter(|key| !key.is_empty()).map(str::to_owned),
            timeout: settings.timeout,
            run: Mutex::default(),
        })
    }

    pub fn watch(&self, run: &Run) {
        *self.run.lock().unwrap_or_else(PoisonError::into_inner) = run.clone();
    }

    pub fn url(&self, endpoint: &str) -> String {
        format!("{}/{endpoint}", self.base)
    }

    /// Posts `body` to an endpoint, or gets the endpoint if there is no body.
    pub fn call<T: DeserializeOwned>(
        &self,
        endpoint: &str,
        body: Option<&Value>,
    ) -> Result<T, ServerError> {
        let (url, body) = (self.url(endpoint), body.map(Value::to_string));
        let mut tries = 0;
        let run = self.run.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let result = http::with_retries(&run, || {
            tries += 1;
            self.send(&url, body.as_deref())
        });
        match result.ok_or(ServerError::Interrupted)? {
            Ok(response) if response.status().is_success() => {
                serde_json::from_slice(response.body()).map_err(|error| {
                    let start = String::from_utf8_lossy(response.body());
                    let cause = format!("{}, in {}", self.quote(error), self.quote(start));
                    ServerError::BadReply { url, cause }
                })
            }
            Ok(response) => {
                let mut message = self.quote(error_message(response.body()));
                if let Some(wait) = http::retry_after(&response) {
                    message += &format!(" (retry after {} s)", wait.as_secs());
                }
                Err(ServerError::Refused {
                    url,
                    status: response.status().as_u16(),
                    tries,
                    message,
                })
            }
            Err(ureq::Error::Timeout(phase)) if phase != ureq::Timeout::Connect => {
                Err(ServerError::TimedOut { url, timeout: self.timeout })
            }
            Err(error) => Err(ServerError::Unreachable { url, cause: self.quote(error) }),
        }
    }

    /// Text from the server, made fit for a message: short, on one line, and without the key.
    pub fn quote(&self, text: impl ToString) -> String {
        let text = text.to_string();
        let text = self.key.as_ref().map_or(text.clone(), |key| text.replace(key, "[the key]"));
        let printable = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
        printable.take(MAX_MESSAGE_CHARACTERS).collect()
    }

    fn send(&self, url: &str, body: Option<&str>) -> Result<Response<Vec<u8>>, ureq::Error> {
        let mut request = Request::builder().uri(url);
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let response: Response<Body> = match body {
            None => self.agent.run(request.body(())?),
            Some(body) => {
                let request = request.method("POST").header("content-type", "application/json");
                self.agent.run(request.body(body)?)
            }
        }?;
        let (head, mut body) = response.into_parts();
        Ok(Response::from_parts(head, body.with_config().limit(MAX_REPLY_BYTES).read_to_vec()?))
    }
}

/// The message in an error's body, wherever this server puts it.
fn error_message(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["message"], &json["error"], &json["detail"]];
    let message = places.into_iter().find_map(Value::as_str);
    message.map_or_else(|| String::from_utf8_lossy(body).into_owned(), str::to_owned)
}
