//! Completions servers, on a mock that follows vLLM's documented replies.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pdfa_core::Symbol;
use pdfa_oracles::audit::audit;
use pdfa_oracles::budget::{Budget, Run};
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::language_model::{Allowed, Probabilities};
use pdfa_oracles::server::{ServerError, ServerModel};
use pdfa_oracles::source::{self, Cache, Settings, Source};
use pdfa_oracles::{Decoding, LanguageModel, ModelError, PrefixTrie, Query};
use rand::RngExt;
use serde_json::{Map, Value, json};

use super::mock::{self, Request, reply};
use super::{Folder, assert_close, assert_fails, at_start, tiny};

const TOKENS: usize = 270;
const BEGIN: usize = 261;
const END: usize = 262;
const KEY: &str = "sk-secret";
const FACES: std::ops::Range<usize> = b'1' as usize..b'7' as usize;

/// The mock's model. After any prompt, "1" and "2" are likely, and the other faces of a die are
/// far down the list.
fn truth(prompt: &[usize], temperature: f64) -> Vec<f64> {
    let mut random = pdfa_core::seeded(prompt.iter().fold(0, |seed, &t| 300 * seed + t as u64));
    let mut logit = |token| match token {
        49 | 50 => 8.0,
        _ if FACES.contains(&token) => random.random_range(-2.0..0.0),
        32..127 => random.random_range(0.0..4.0),
        _ => random.random_range(-4.0..0.0),
    };
    let weights: Vec<f64> = (0..TOKENS).map(|t| f64::exp(logit(t) / temperature)).collect();
    weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
}

#[derive(Clone, Copy)]
struct Dialect {
    limit: usize,
    /// Whether a longer list is cut short, or else refused.
    cuts_silently: bool,
    echoes: bool,
    knows_ids: bool,
    /// Whether it knows `logprob_token_ids`, or else passes over it.
    takes_names: bool,
    /// Adds this to each token's number to get its text, as another tokenizer would.
    shift: usize,
}

const VLLM: Dialect = Dialect {
    limit: 20,
    cuts_silently: false,
    echoes: true,
    knows_ids: true,
    takes_names: false,
    shift: 0,
};
const UNLIMITED: Dialect = Dialect { limit: TOKENS, echoes: false, ..VLLM };
const STINGY: Dialect = Dialect { echoes: false, ..VLLM };

fn success(body: &Value) -> Vec<u8> {
    reply(200, "", body.to_string().as_bytes())
}

fn completion(logprobs: Value) -> Vec<u8> {
    success(&json!({"choices": [{"logprobs": logprobs}]}))
}

fn refusal(status: u16, message: &str) -> Vec<u8> {
    reply(status, "", json!({"error": {"message": message}}).to_string().as_bytes())
}

impl Dialect {
    fn respond(self, request: &Request) -> Vec<u8> {
        if request.path == "/v1/models" {
            return reply(200, "", br#"{"data": [{"id": "die", "owned_by": "vllm"}]}"#);
        }
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        assert_eq!((&*request.path, &body["model"]), ("/v1/completions", &json!("die")));
        let prompt: Vec<usize> = serde_json::from_value(body["prompt"].clone()).unwrap();
        let (length, limit) = (body["logprobs"].as_u64().unwrap() as usize, self.limit);
        let with_ids = body["return_tokens_as_token_ids"] == true;
        if with_ids && !self.knows_ids {
            return refusal(400, "Unrecognized request argument: return_tokens_as_token_ids");
        } else if length > limit && !self.cuts_silently {
            let message =
                format!("logprobs of {length}, which is greater than max allowed: {limit}");
            return refusal(400, &message);
        } else if prompt.len() > 5 {
            return refusal(400, "This model's maximum context length is 5 tokens.");
        }
        let name = |token: usize| match token + self.shift {
            _ if with_ids => format!("token_id:{token}"),
            byte @ ..128 => char::from(byte as u8).to_string(),
            END => "<|end|>".to_owned(),
            _ => "\u{fffd}".to_owned(),
        };
        let mut ranked: Vec<_> = truth(&prompt, 1.0).into_iter().map(f64::ln).enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        // The drawn token is listed too, however unlikely it is.
        let drawn = ranked[TOKENS - 1];
        let named = body["logprob_token_ids"].as_array().filter(|_| self.takes_names);
        assert!(named.is_none_or(|named| named.len() <= 256));
        let is_listed = |&(rank, entry): &(usize, &(usize, f64))| {
            named.map_or(rank < length.min(limit), |named| named.contains(&json!(entry.0)))
        };
        let listed = ranked.iter().enumerate().filter(is_listed).map(|it| it.1).chain([&drawn]);
        let top: Map<_, _> = listed.map(|&(token, log)| (name(token), json!(log))).collect();
        let mut logs = vec![json!(drawn.1)];
        if body["echo"] == true && self.echoes {
            let log = |at: usize| (at > 0).then(|| truth(&prompt[..at], 1.0)[prompt[at]].ln());
            logs.splice(..0, (0..prompt.len()).map(|at| json!(log(at))));
        }
        completion(
            json!({"tokens": [name(drawn.0)], "token_logprobs": logs, "top_logprobs": [top]}),
        )
    }

    fn serve(self) -> String {
        mock::serve(move |request| self.respond(request))
    }

    /// Serves with `fault` answering in its place whenever it has a response. That gets the
    /// number of the request for a completion.
    fn serve_with(
        self,
        fault: impl Fn(usize, &Request) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> String {
        let count = AtomicUsize::new(0);
        mock::serve(move |request| {
            let is_completion = request.method == "POST";
            let response = is_completion.then(|| fault(count.fetch_add(1, Relaxed), request));
            response.flatten().unwrap_or_else(|| self.respond(request))
        })
    }
}

fn open(address: &str, settings: &Settings) -> Result<ServerModel, ServerError> {
    ServerModel::connect(address, settings, &Run::default())
}

fn settings(folder: &Folder) -> Settings {
    let tokenizer = Some(folder.path("tiny").display().to_string());
    Settings { tokenizer, key: Some(KEY.to_owned()), ..Settings::default() }
}

fn connect(address: &str) -> ServerModel {
    open(address, &settings(&tiny(Architecture::Gpt2))).unwrap()
}

fn faces() -> Vec<Symbol> {
    FACES.map(Symbol::new).collect()
}

fn roll(model: &mut ServerModel, temperature: f64) -> Result<Probabilities, ModelError> {
    at_start(model, Some(Allowed { stop: true, symbols: &faces() }), temperature)
}

/// What each face and stopping truly have beyond the answer.
fn shortfalls(answer: &Probabilities, temperature: f64) -> Vec<f64> {
    let mut rest = truth(&[BEGIN], temperature);
    answer.next.iter().for_each(|(symbol, p)| rest[symbol.index()] -= p);
    FACES.map(|face| rest[face]).chain([rest[END] - answer.stop]).collect()
}

#[test]
fn a_die_has_all_six_faces_from_any_server_that_can_tell() {
    let texts_only = Dialect { knows_ids: false, limit: 5, ..VLLM };
    for dialect in [VLLM, UNLIMITED, Dialect { cuts_silently: true, ..VLLM }, texts_only] {
        let answer = roll(&mut connect(&dialect.serve()), 1.0).unwrap();
        assert_eq!((answer.next.len(), answer.open), (6, 0.0));
        assert!(shortfalls(&answer, 1.0).iter().all(|gap| gap.abs() < 1e-12));
    }
    let answer = roll(&mut connect(&UNLIMITED.serve()), 2.0).unwrap();
    assert!(answer.open == 0.0 && shortfalls(&answer, 2.0).iter().all(|gap| gap.abs() < 1e-12));
}

#[test]
fn tokens_are_asked_for_by_name_and_a_temperature_leaves_the_constrained_side_exact() {
    let count = Arc::new(AtomicUsize::new(0));
    let shared = Arc::clone(&count);
    let address = Dialect { takes_names: true, ..STINGY }.serve_with(move |number, _| {
        shared.store(number + 1, Relaxed);
        None
    });
    let answer = roll(&mut connect(&address), 1.0).unwrap();
    assert!(answer.open == 0.0 && shortfalls(&answer, 1.0).iter().all(|gap| gap.abs() < 1e-12));
    // A list, the check of the tokenizer, and the missing tokens.
    assert_eq!(count.load(Relaxed), 3);

    let folder = tiny(Architecture::Gpt2);
    let request = source::Request {
        constraint: Constraint::pattern("[1-6]").ok(),
        decoding: Decoding::new(Some(2.0), None, None).unwrap(),
        ..Default::default()
    };
    for address in [address, VLLM.serve()] {
        let mut source = Source::open(address, &settings(&folder)).unwrap();
        let found = audit(&mut source, &request.clone().into(), &Run::default()).unwrap();
        let tempered = truth(&[BEGIN], 2.0);
        assert_eq!(found.texts.len(), 6);
        for text in found.texts {
            let face = usize::from(text.text.as_bytes()[0]);
            let share = tempered[face] / tempered[FACES].iter().sum::<f64>();
            assert_close(text.constrained.low, share, 1e-9);
            assert_close(text.constrained.high, share, 1e-9);
        }
    }
}

#[test]
fn moving_on_has_bounds_that_hold_and_changes_no_allowed_outcome() {
    let (faces, all) = (faces(), truth(&[BEGIN], 1.0));
    let truth = 1.0 - all[FACES].iter().sum::<f64>() - all[END];
    for (dialect, is_exact) in [(STINGY, false), (UNLIMITED, true)] {
        let query = Query {
            prefix: PrefixTrie::ROOT,
            allowed: Some(Allowed { stop: true, symbols: &faces }),
        };
        let mut model = connect(&dialect.serve());
        let answer = model
            .open_ended_probabilities(&PrefixTrie::default(), &[query], 1.0)
            .unwrap()
            .remove(0);
        let bounds = answer.moving_on;
        assert_eq!(answer.asked, roll(&mut model, 1.0).unwrap());
        assert!(0.0 < bounds.lower && bounds.lower <= truth + 1e-9 && truth <= bounds.upper + 1e-9);
        assert_eq!(bounds.width() == 0.0, is_exact);
    }
}

#[test]
fn what_a_server_leaves_out_is_open_and_never_zero() {
    let texts_only = Dialect { knows_ids: false, ..STINGY };
    for dialect in [STINGY, Dialect { cuts_silently: true, ..STINGY }, texts_only] {
        let mut model = connect(&dialect.serve());
        for temperature in [1.0, 0.5, 2.0] {
            let answer = roll(&mut model, temperature).unwrap();
            let gaps = shortfalls(&answer, temperature);
            assert_eq!(answer.next.len(), 2);
            assert!(
                gaps.iter().all(|&gap| gap > -1e-12) && gaps.iter().sum::<f64>() <= answer.open
            );
            assert!(temperature > 1.0 || answer.open < 0.1, "{}", answer.open);
        }
        assert!(matches!(model.after(&[]), Err(ModelError::Incomplete { .. })));
    }
}

#[test]
fn symbols_of_several_tokens_are_bounded_too() {
    let folder = tiny(Architecture::Gpt2);
    let texts = ["21", "23", "24", "31", "2"];
    for dialect in [VLLM, STINGY] {
        let mut model = open(&dialect.serve(), &settings(&folder)).unwrap();
        model.set_symbols(Some(&texts.map(String::from))).unwrap();
        let answer = at_start(&mut model, None, 1.0).unwrap();
        let probability = |text: &str| {
            let tokens: Vec<_> = [BEGIN].into_iter().chain(text.bytes().map(usize::from)).collect();
            (1..tokens.len()).map(|at| truth(&tokens[..at], 1.0)[tokens[at]]).product::<f64>()
        };
        let gap =
            texts.map(probability).iter().sum::<f64>() + truth(&[BEGIN], 1.0)[END] - answer.total();
        assert_close(answer.next[0].1, probability("21"), 1e-9);
        assert!((-1e-12..=answer.open + 1e-12).contains(&gap));
        assert_eq!(answer.open == 0.0, dialect.echoes);
    }
}

/// Asks about "1" and "2" after each of 24 letters, which one request each can answer.
fn ask_many(model: &mut ServerModel) -> Result<Vec<Probabilities>, ModelError> {
    let (mut trie, faces) = (PrefixTrie::default(), faces());
    let allowed = Some(Allowed { stop: false, symbols: &faces[..2] });
    let query = |letter| Query { prefix: trie.insert(&[Symbol::new(letter)]), allowed };
    let queries: Vec<_> = (97..121).map(query).collect();
    model.probabilities(&trie, &queries, 1.0)
}

#[test]
fn several_requests_are_in_flight_and_carry_the_key() {
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let shared = Arc::clone(&counts);
    let address = VLLM.serve_with(move |_, request| {
        let [now, most] = &*shared;
        most.fetch_max(now.fetch_add(1, Relaxed) + 1, Relaxed);
        std::thread::sleep(Duration::from_millis(100));
        now.fetch_sub(1, Relaxed);
        (request.header("authorization") != Some("Bearer sk-secret")).then(|| refusal(401, ""))
    });
    for (letter, answer) in (97..).zip(ask_many(&mut connect(&address)).unwrap()) {
        assert_close(answer.next[1].1, truth(&[BEGIN, letter], 1.0)[50], 1e-12);
    }
    assert!((2..=8).contains(&counts[1].load(Relaxed)));
}

#[test]
fn no_answer_is_paid_for_twice_even_if_its_batch_fails() {
    let folder = tiny(Architecture::Gpt2);
    let cache = Cache::new(folder.path("answers.jsonl"));
    let settings = Settings { cache: Some(cache.clone()), ..settings(&folder) };
    let paid = Arc::new(Mutex::new(Vec::new()));
    let run = |fails_at: usize| {
        let paid = Arc::clone(&paid);
        let address = VLLM.serve_with(move |number, request| {
            let is_check = !String::from_utf8_lossy(&request.body).contains("token_ids");
            let fails = number >= fails_at && !is_check;
            paid.lock().unwrap().extend((!fails && !is_check).then(|| request.body.clone()));
            fails.then(|| refusal(402, "out of credit"))
        });
        ask_many(&mut open(&address, &settings).unwrap())
    };
    assert_fails(run(13), &["HTTP 402", "out of credit"]);
    let whole = run(usize::MAX).unwrap();
    let hits = cache.hits();
    assert_eq!(run(0).unwrap(), whole);
    assert_eq!(cache.hits(), hits + 24);
    assert_eq!(paid.lock().unwrap().len(), 24);
    assert!(!folder.read("answers.jsonl").contains(KEY));
}

#[test]
fn what_a_server_left_out_is_still_open_in_the_cache_file() {
    let (folder, address) = (tiny(Architecture::Gpt2), STINGY.serve());
    let cache = Cache::new(folder.path("answers.jsonl"));
    let settings = Settings { cache: Some(cache.clone()), ..settings(&folder) };
    let run = || roll(&mut open(&address, &settings).unwrap(), 1.0).unwrap();
    assert_eq!(run(), run());
    assert_eq!(cache.hits(), 1);
}

#[test]
fn passing_failures_are_waited_out() {
    let address = UNLIMITED.serve_with(|number, _| match number {
        0 => Some(reply(429, "retry-after: 1\r\n", b"")),
        1 => Some(refusal(503, "Loading model")),
        2 => Some(Vec::new()),
        _ => None,
    });
    assert_eq!(roll(&mut connect(&address), 1.0).unwrap().open, 0.0);
}

#[test]
fn each_failure_says_what_happened_and_none_shows_the_key() {
    let logits = completion(json!({"top_logprobs": [{"a": 3.0}]}));
    let foreign = completion(json!({"content": [{"token": "", "top_logprobs": [
        {"id": 97, "token": "the", "bytes": b"the", "logprob": -1.0}]}]}));
    for (response, parts) in [
        (
            reply(429, "retry-after: 3600\r\n", b"slow down"),
            &["HTTP 429", "slow down", "3600 s"][..],
        ),
        (refusal(401, "Incorrect key: sk-secret."), &["HTTP 401", "OPENAI_API_KEY", "Incorrect"]),
        (completion(Value::Null), &["no log-probabilities"]),
        (reply(200, "", b"<html>sk-secret"), &["bad reply", "<html>"]),
        (logits, &["sum to 20.086"]),
        (foreign, &["tokenizer", "token 97 is \"the\" there"]),
    ] {
        let mut model = connect(&VLLM.serve_with(move |_, _| Some(response.clone())));
        assert!(!assert_fails(roll(&mut model, 1.0), parts).contains(KEY));
    }
    let mut model = connect(&VLLM.serve());
    assert!(matches!(model.after(&[Symbol::new(97); 5]), Err(ModelError::TooLong(_))));
}

#[test]
fn another_models_tokenizer_is_noticed() {
    let mut model = connect(&Dialect { shift: 30, ..VLLM }.serve());
    assert_fails(roll(&mut model, 1.0), &["the tokenizer is not that of the server's model"]);

    let words = completion(json!({"top_logprobs": [{" the": -1.0}]}));
    let mut model = connect(&VLLM.serve_with(move |_, _| Some(words.clone())));
    assert_fails(roll(&mut model, 1.0), &["the server has a token \" the\""]);
}

#[test]
fn a_server_that_is_down_or_slow_does_not_hold_up_a_run() {
    let folder = tiny(Architecture::Gpt2);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let down = open(&format!("http://{closed}/v1"), &settings(&folder));
    assert_fails(down, &["cannot reach", "is the server running"]);

    let slow = VLLM.serve_with(|_, _| {
        std::thread::sleep(Duration::from_secs(600));
        None
    });
    let hasty = Settings { timeout: Duration::from_secs(2), ..settings(&folder) };
    assert_fails(roll(&mut open(&slow, &hasty).unwrap(), 1.0), &["timed out after 2s"]);
    let budget = Budget { deadline: Some(Instant::now()), ..Budget::default() };
    let mut late = open(&slow, &settings(&folder)).unwrap();
    late.watch(&budget.into());
    assert!(matches!(roll(&mut late, 1.0), Err(ModelError::Interrupted)));
}

#[test]
fn a_server_is_usable_after_a_cancelled_run() {
    let (mut model, cancelled) = (connect(&VLLM.serve()), Run::default());
    cancelled.cancel();
    model.watch(&cancelled);
    assert!(matches!(ask_many(&mut model), Err(ModelError::Interrupted)));
    model.watch(&Run::default());
    assert_eq!(ask_many(&mut model).unwrap(), ask_many(&mut connect(&VLLM.serve())).unwrap());
}

#[test]
fn the_model_and_its_tokenizer_are_named_unless_the_server_tells() {
    let folder = tiny(Architecture::Gpt2);
    let serve = |cards: Value| mock::serve(move |_| success(&json!({"data": cards})));
    let unnamed = Settings { tokenizer: None, ..settings(&folder) };
    let two = serve(json!([{"id": "a.gguf"}, {"id": "b", "root": folder.path("tiny")}]));
    let named = |name: &str| Settings { model: Some(name.to_owned()), ..unnamed.clone() };
    assert_fails(open(&two, &unnamed), &["several models", "a.gguf, b"]);
    assert_fails(open(&two, &named("c")), &["tokenizer must be named", "`c`"]);
    assert_fails(open(&two, &named("a.gguf")), &["tokenizer must be named", "GGUF"]);
    assert_eq!(open(&two, &named("b")).unwrap().name(), format!("{two}/v1 (b)"));

    let smaller = serve(json!([{"id": "a", "meta": {"n_vocab": 100}}]));
    assert_fails(open(&smaller, &settings(&folder)), &["has 100 tokens", "tokenizer 263"]);
    let message = assert_fails(open(&two.replace("//", "//me:word@"), &unnamed), &["password"]);
    assert!(!message.contains("me:word"));
}
