"""Small random networks of several families, against a plain forward pass."""

import pandas as pd
import pdfa
import pytest

torch = pytest.importorskip("torch")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

SIZE = {"hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.5}
ATTENTION = {"num_attention_heads": 2, "intermediate_size": 32}
FAMILIES = {
    "gpt_neox": ATTENTION,
    "mistral": ATTENTION | {"num_key_value_heads": 1, "sliding_window": 3},
    # These two cannot reuse keys and values here.
    "bloom": {"n_head": 2},
    "mamba": {},
}
TOKENS = ["<end>", "a", "b", "c", "ab"]


@pytest.fixture(scope="module")
def tokenizer():
    vocabulary = {token: index for index, token in enumerate(TOKENS)}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [("a", "b")]))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<end>"
    )


def network(family):
    torch.manual_seed(0)
    special = {
        "vocab_size": len(TOKENS),
        "bos_token_id": 0,
        "eos_token_id": 0,
        "pad_token_id": 0,
    }
    config = transformers.AutoConfig.for_model(
        family, **SIZE, **FAMILIES[family], **special
    )
    return transformers.AutoModelForCausalLM.from_config(config)


def log_probability(model, prompt, trace):
    ids = [TOKENS.index(token) for token in [*prompt, *trace, "<end>"]]
    with torch.no_grad():
        steps = model.eval()(torch.tensor([ids[:-1]])).logits[0].log_softmax(-1)
    return sum(steps[at - 1, ids[at]].item() for at in range(len(prompt), len(ids)))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kv_cache", [0, None])
def test_probabilities_are_those_of_a_plain_pass(family, kv_cache, tokenizer):
    model = network(family)
    lm = pdfa.LanguageModel(model, tokenizer, kv_cache=kv_cache)
    traces = [list("cacbbac"), list("cacc"), list("b"), [], ["ab", "c"], list("cac")]
    scores = lm.score(traces, prompt="ccac")
    texts = lm.audit(
        prompt="ca", pattern="c{1,6}|b{3}c|cbbbbb", then="end", tolerance=0
    ).texts
    assert model.training

    expected = [log_probability(model, "ccac", trace) for trace in traces]
    assert scores.log_probability.tolist() == pytest.approx(expected, abs=1e-3)
    weights = torch.tensor([log_probability(model, "ca", text) for text in texts.text])
    assert len(texts) == 8
    assert texts.conditioned.tolist() == pytest.approx(
        weights.softmax(0).tolist(), rel=1e-3
    )


def test_each_token_is_run_once_and_in_batches(tokenizer):
    model, shapes = network("gpt_neox"), []
    lm = pdfa.LanguageModel(model, tokenizer)
    model.register_forward_pre_hook(
        lambda _, __, it: shapes.append(it["input_ids"].shape), with_kwargs=True
    )
    lm.audit(prompt="c" * 30, pattern="[bc]{5}", tolerance=0)
    assert sum(rows * width for rows, width in shapes) <= 30 + 62
    assert len(shapes) < 20


def test_new_weights_give_new_answers(tokenizer):
    model = network("gpt_neox")
    lm = pdfa.LanguageModel(model, tokenizer)
    lm.score([list("cb")], prompt="ca")
    model.get_input_embeddings().weight.data.mul_(-2)
    score = lm.score([list("cb")], prompt="ca").log_probability[0]
    assert score == pytest.approx(log_probability(model, "ca", "cb"), abs=1e-3)


def test_prompts_may_be_a_frame(tokenizer):
    lm = pdfa.LanguageModel(network("gpt_neox"), tokenizer)
    keywords = {"choices": ["b", "c"], "then": "end"}
    texts = lm.audit(prompts=pd.DataFrame({"prompt": ["a", "cc"]}), **keywords).texts
    alone = lm.audit(prompt="cc", **keywords).texts
    assert texts.conditioned.tolist()[2:] == pytest.approx(
        alone.conditioned.tolist(), abs=1e-4
    )


def test_a_text_is_summed_over_its_tokenisations(tokenizer):
    model = network("gpt_neox")
    scores = pdfa.LanguageModel(model, tokenizer).score(
        [["cab"]], prompt="c", characters=True
    )
    ways = [log_probability(model, "c", way) for way in ["cab", ["c", "ab"]]]
    expected = torch.tensor(ways).logsumexp(0).item()
    assert scores.log_probability[0] == pytest.approx(expected, abs=1e-3)
