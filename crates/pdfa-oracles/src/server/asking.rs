//! The requests that one reading takes: a short list first, and more while a token is missing.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use super::connection::Connection;
use super::error::ServerError;
use super::listing::Listing;
use super::reply::{Completion, Entry, LogProbabilities, TokenTable};
use crate::hf::tokens::{Scores, TokenId};

const ENDPOINT: &str = "completions";
/// The first list's length, which is vLLM's default limit.
const SHORT_LIST: usize = 20;
/// Each further list is this many times as long.
const GROWTH: usize = 25;
/// Asking about one token costs about as much as this many more entries in a list.
const ENTRIES_PER_REQUEST: usize = 2000;
/// The most tokens to ask about one by one, when no longer list is to be had.
const MAX_SINGLE_TOKENS: usize = 256;
/// The most tokens that vLLM takes in `logprob_token_ids`, and the most to ask about in that way.
const NAMED_PER_REQUEST: usize = 256;
const MAX_NAMED_TOKENS: usize = 16 * NAMED_PER_REQUEST;

/// One served model, and what has been found out about its server.
pub(super) struct Asker {
    pub connection: Connection,
    model: Option<String>,
    table: TokenTable,
    /// The number of tokens that the model has.
    pub size: usize,
    /// For llama.cpp, the token that it is made to draw. If it draws one that is part of a
    /// character, it fails or sends no log-probabilities. Those are from before any bias.
    harmless_token: Option<TokenId>,
    longest_list: AtomicUsize,
    takes_id_option: AtomicBool,
    takes_named_tokens: AtomicBool,
    echoes: AtomicBool,
    is_tokenizer_checked: Mutex<bool>,
}

impl Asker {
    pub fn new(
        connection: Connection,
        model: Option<String>,
        table: TokenTable,
        size: usize,
        is_llama_cpp: bool,
    ) -> Self {
        let letter = (0..size as TokenId).find(|&token| table.text(token) == Some("a"));
        Self {
            connection,
            model,
            table,
            size,
            harmless_token: letter.filter(|_| is_llama_cpp),
            longest_list: size.into(),
            takes_id_option: (!is_llama_cpp).into(),
            takes_named_tokens: (!is_llama_cpp).into(),
            echoes: (!is_llama_cpp).into(),
            is_tokenizer_checked: Mutex::new(false),
        }
    }

    /// The scores of `tokens` after `prompt`: exact, if the server can be brought to give them.
    pub fn read(
        &self,
        prompt: &[TokenId],
        tokens: &[TokenId],
        temperature: f64,
    ) -> Result<Scores, ServerError> {
        // A temperature changes the softmax's denominator, which takes every token.
        let needs_all = temperature != 1.0 || tokens.len() > self.size / 4;
        let mut asked = if needs_all { self.size } else { SHORT_LIST };
        let mut listing = self.list(prompt, asked, 0)?;
        loop {
            let (missing, longest) = (listing.missing(tokens), self.longest_list.load(Relaxed));
            if missing.is_empty() {
                break;
            }
            let next = (asked * GROWTH).max(missing.len()).min(longest);
            let is_cheaper_singly = missing.len() * ENTRIES_PER_REQUEST <= next
                && missing.iter().all(|&token| self.can_force(token));
            // A limit that was inferred from a reply may count the drawn token as one more.
            let is_longer = next > asked + usize::from(next < self.size);
            let most_named = if is_longer { NAMED_PER_REQUEST } else { MAX_NAMED_TOKENS };
            if missing.len() <= most_named && self.can_name_tokens() {
                for named in
                    missing.chunks(NAMED_PER_REQUEST).take_while(|_| self.can_name_tokens())
                {
                    listing.known.extend(self.named(prompt, named)?);
                }
                continue;
            } else if is_longer && !is_cheaper_singly {
                (asked, listing) = (next, self.list_if_longer(prompt, next, listing)?);
                continue;
            }
            for &token in missing.iter().filter(|_| missing.len() <= MAX_SINGLE_TOKENS) {
                listing.known.extend(self.single(prompt, token)?.map(|log| (token, log)));
            }
            break;
        }
        Ok(listing.scores(tokens, temperature, self.size))
    }

    /// A longer list than `had`, or that one if the server has no more to give.
    fn list_if_longer(
        &self,
        prompt: &[TokenId],
        length: usize,
        had: Listing,
    ) -> Result<Listing, ServerError> {
        match self.list(prompt, length, had.length) {
            Err(error) if error.complaint().is_some() => Ok(had),
            listing => listing,
        }
    }

    /// The `length` likeliest tokens, or as many as the server allows if that is over `had`.
    fn list(&self, prompt: &[TokenId], length: usize, had: usize) -> Result<Listing, ServerError> {
        let mut length = length.min(self.longest_list.load(Relaxed));
        let (drawn, entries) = loop {
            let with_ids = self.takes_id_option.load(Relaxed);
            let error = match self.entries(prompt, length, with_ids) {
                Ok(found) => break found,
                Err(error) => error,
            };
            let complaint = error.complaint().filter(|_| !error.is_too_long()).unwrap_or_default();
            if with_ids && complaint.contains("return_tokens_as_token_ids") {
                self.takes_id_option.store(false, Relaxed);
            } else if !complaint.is_empty()
                && (had > 0 || length > SHORT_LIST || is_on_length(complaint))
            {
                length = lower_limit(complaint, length);
                self.longest_list.fetch_min(length.max(had).max(1), Relaxed);
                if length <= had {
                    return Err(error);
                }
            } else {
                return Err(error);
            }
        };
        self.check_tokenizer(prompt, &entries)?;
        let listing = Listing::new(&drawn, &entries, &self.table)
            .map_err(|evidence| ServerError::OtherTokenizer(self.connection.quote(evidence)))?;
        if let Some(total) = listing.excessive_total() {
            let cause = format!("its probabilities sum to {total:.3}");
            return Err(ServerError::BadReply { url: self.connection.url(ENDPOINT), cause });
        }
        // Some servers cut the list without a word. Others merge tokens that have one text.
        if listing.length < length / 2 {
            self.longest_list.fetch_min(listing.length.max(SHORT_LIST), Relaxed);
        }
        Ok(listing)
    }

    fn entries(
        &self,
        prompt: &[TokenId],
        length: usize,
        with_ids: bool,
    ) -> Result<(String, Vec<Entry>), ServerError> {
        let mut options = json!({"logprobs": length});
        if with_ids {
            options["return_tokens_as_token_ids"] = true.into();
        }
        let found = self.complete(prompt, self.harmless_token, options)?;
        let found = found.and_then(LogProbabilities::first_position);
        found
            .filter(|(_, entries)| !entries.is_empty())
            .ok_or_else(|| ServerError::NoLogProbabilities(self.connection.url(ENDPOINT)))
    }

    fn can_name_tokens(&self) -> bool {
        self.takes_named_tokens.load(Relaxed) && self.takes_id_option.load(Relaxed)
    }

    /// The log-probabilities of these tokens, by vLLM's `logprob_token_ids`. A server that refuses
    /// the option or passes over it is not asked in this way again.
    fn named(
        &self,
        prompt: &[TokenId],
        tokens: &[TokenId],
    ) -> Result<Vec<(TokenId, f64)>, ServerError> {
        let options =
            json!({"logprobs": 1, "logprob_token_ids": tokens, "return_tokens_as_token_ids": true});
        let reply = match self.complete(prompt, None, options) {
            Err(error) if error.complaint().is_some() => None,
            reply => reply?.and_then(LogProbabilities::first_position),
        };
        let entries = reply.iter().flat_map(|(_, entries)| entries);
        let logs: Vec<_> = entries.filter_map(|it| Some((it.number()?, it.log()))).collect();
        let has_all = tokens.iter().all(|token| logs.iter().any(|entry| entry.0 == *token));
        self.takes_named_tokens.fetch_and(has_all, Relaxed);
        Ok(if has_all { logs } else { Vec::new() })
    }

    /// Whether llama.cpp can be made to draw this token, and so to tell its probability.
    fn can_force(&self, token: TokenId) -> bool {
        self.harmless_token.is_some() && self.table.is_whole(token)
    }

    /// One token's log-probability, from a server that has a way to tell it.
    fn single(&self, prompt: &[TokenId], token: TokenId) -> Result<Option<f64>, ServerError> {
        if self.can_force(token) {
            let reply = self.complete(prompt, Some(token), json!({"logprobs": 1}))?;
            let drawn = reply.and_then(|reply| reply.content?.into_iter().next());
            if let Some(drawn) = drawn.filter(|drawn| drawn.id == Some(token)) {
                return Ok(Some(drawn.log()));
            }
            // The token is too unlikely for the bias to lift it.
            return Ok(self.list(prompt, self.size, 0)?.known.get(&token).copied());
        } else if !self.echoes.load(Relaxed) {
            return Ok(None);
        }
        // With `echo`, the reply has the log-probability of each token of the prompt.
        let longer = [prompt, &[token]].concat();
        let log = match self.complete(&longer, None, json!({"logprobs": 1, "echo": true})) {
            Err(error) if error.is_too_long() => return Ok(None),
            Err(error) if error.complaint().is_some() => None,
            reply => reply?.and_then(|reply| {
                let logs = reply.token_logprobs?;
                // Any other length means that the server changed the prompt or did not echo it.
                *logs.get(prompt.len()).filter(|_| logs.len() == longer.len() + 1)?
            }),
        };
        self.echoes.fetch_and(log.is_some(), Relaxed);
        Ok(log)
    }

    /// Asks for one token after `prompt`, with nothing that would bend the probabilities.
    fn complete(
        &self,
        prompt: &[TokenId],
        forced: Option<TokenId>,
        mut request: Value,
    ) -> Result<Option<LogProbabilities>, ServerError> {
        request["prompt"] = prompt.into();
        for (name, value) in [("max_tokens", 1), ("temperature", 1), ("top_p", 1), ("seed", 0)] {
            request[name] = value.into();
        }
        if let Some(model) = &self.model {
            request["model"] = model.as_str().into();
        }
        if let Some(token) = forced {
            request["logit_bias"] = json!({token.to_string(): 100});
        }
        let completion: Completion = self.connection.call(ENDPOINT, Some(&request))?;
        Ok(completion.log_probabilities())
    }

    /// Numbers alone would fit any tokenizer. So the first time that a reply has no more, it is
    /// asked for again as texts, and most of those must be what the numbers stand for here.
    fn check_tokenizer(&self, prompt: &[TokenId], entries: &[Entry]) -> Result<(), ServerError> {
        let is_bare = |entry: &Entry| entry.id.is_none() && entry.number().is_some();
        let mut is_checked =
            self.is_tokenizer_checked.lock().unwrap_or_else(PoisonError::into_inner);
        if *is_checked || !entries.iter().all(is_bare) {
            return Ok(());
        }
        let (_, theirs) =
            self.entries(prompt, entries.len().saturating_sub(1).clamp(1, SHORT_LIST), false)?;
        let mut likeliest: Vec<_> = entries.iter().collect();
        likeliest.sort_by(|a, b| b.log().total_cmp(&a.log()));
        let tokens = likeliest.iter().take(theirs.len()).filter_map(|entry| entry.number());
        // Servers differ in how they write a token's leading space.
        let core = |text: &str| text.trim_matches([' ', 'Ġ', '▁']).to_owned();
        let ours: Vec<_> =
            tokens.filter_map(|token| Some((token, self.table.text(token)?))).collect();
        let absent: Vec<_> = ours
            .iter()
            .filter(|(_, text)| theirs.iter().all(|it| core(&it.token) != core(text)))
            .collect();
        if 2 * absent.len() > ours.len() && !theirs.iter().any(is_bare) {
            let (token, text) = absent[0];
            return Err(ServerError::OtherTokenizer(format!(
                "token {token} is {text:?} here, and another text there"
            )));
        }
        *is_checked = true;
        Ok(())
    }
}

fn is_on_length(complaint: &str) -> bool {
    complaint.to_lowercase().replace(['_', '-', ' '], "").contains("logprob")
}

/// The next length to try after a server refused one. Its message most often has the limit, as in
/// vLLM's "Requested sample logprobs of 500, which is greater than max allowed: 20".
fn lower_limit(complaint: &str, refused: usize) -> usize {
    let numbers = complaint.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
    let stated = numbers.filter(|number| (1..refused).contains(number)).max();
    stated.unwrap_or(if refused > SHORT_LIST { SHORT_LIST } else { refused / 4 })
}
