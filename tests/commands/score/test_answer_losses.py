"""The loss on answers alone, against a plain loop that masks the other tokens."""

import math
import shutil
from itertools import permutations

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import unseen
from unseen.errors import InputError

from support import tiny_models
from support.text_cases import by_letter, by_word, lines_of, prose

TEMPLATE = (
    "<s>{% for m in messages %}{{ m.role[0] }}:{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}a:{% endif %}"
)
# As reasoning models have it: earlier turns lose their thoughts, and the prompt opens new ones.
FORGETFUL = TEMPLATE.replace(
    "m.content", "m.content if loop.last or m.role == 'user' else m.content.split('|')[-1]"
)
PROMPTING = TEMPLATE.replace("%}a:{%", "%}a:<think>{%")
IN_PARTS = TEMPLATE.replace("{{ m.content }}", "{% for p in m.content %}{{ p.text }}{% endfor %}")
TEXTS = prose(48, words=(1, 4))
PAIRS = [{"prompt": p, "completion": f" {c}"} for p, c in zip(TEXTS[:12], TEXTS[12:], strict=False)]
CHATS = [
    {
        "messages": [
            {"role": ("user", "assistant")[at % 2], "content": f"{at}|{text}"}
            for at, text in enumerate(TEXTS[start : start + 2 + start % 8 // 2])
        ]
    }
    for start in range(0, 48, 4)
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_models.causal(tmp_path_factory.mktemp("models") / "base", positions=160)


def with_template(base, folder, template=TEMPLATE):
    tiny_models.tokenizer(chat_template=template).save_pretrained(shutil.copytree(base, folder))
    return folder


def masked_loss(folder, examples):
    """The slow twin. Each example is its tokens, and how many of them are not scored."""
    network, nats, count = AutoModelForCausalLM.from_pretrained(folder, dtype="float32"), 0.0, 0
    for tokens, hidden in examples:
        labels = [-100] * hidden + tokens[hidden:]
        with torch.no_grad():
            loss = network(torch.tensor([tokens]), labels=torch.tensor([labels])).loss
        nats, count = nats + loss.item() * len(tokens[hidden:]), count + len(tokens[hidden:])
    return pytest.approx((nats / count, count), rel=1e-5, abs=1e-5)  # float32, batched otherwise


def completions(folder, rows):
    reader = AutoTokenizer.from_pretrained(folder)
    for row in rows:
        prompt, answer = (reader.encode(text, add_special_tokens=False) for text in row.values())
        yield [reader.bos_token_id, *prompt, *answer], 1 + len(prompt)


def assistant_turns(folder, rows):
    reader = AutoTokenizer.from_pretrained(folder)
    for turns in (row["messages"] for row in rows):
        for at in range(1, len(turns), 2):
            before = reader.apply_chat_template(turns[:at], add_generation_prompt=True)
            yield reader.apply_chat_template(turns[: at + 1])["input_ids"], len(before["input_ids"])


def figures(result):
    return result.loss.estimate, result.tokens


def test_a_completion_is_scored_given_its_prompt(base):
    result = unseen.score(base, PAIRS)
    assert figures(result) == masked_loss(base, completions(base, PAIRS))
    assert vars(result.scored) == {
        "part": "completion",
        "fields": ("completion",),
        "given": ("prompt",),
        "layouts": (),
    }
    assert result.bytes == sum(len(row["completion"].encode()) for row in PAIRS)


@pytest.mark.parametrize("template", [TEMPLATE, FORGETFUL])
def test_each_assistant_turn_is_scored_through_the_template(base, tmp_path, template):
    model = with_template(base, tmp_path / "chat", template)
    assert figures(unseen.score(model, CHATS)) == masked_loss(model, assistant_turns(model, CHATS))


@pytest.mark.parametrize("template", [PROMPTING, IN_PARTS])
def test_other_templates_that_write_the_same_chat_give_the_same_loss(base, tmp_path, template):
    usual, other = (
        with_template(base, tmp_path / "a"),
        with_template(base, tmp_path / "b", template),
    )
    assert figures(unseen.score(other, CHATS)) == figures(unseen.score(usual, CHATS))


def test_the_end_of_a_turn_can_be_left_out(base, tmp_path):
    model = with_template(base, tmp_path / "chat")
    words = ((tokens[:-1], hidden) for tokens, hidden in assistant_turns(model, CHATS))
    assert figures(unseen.score(model, CHATS, end_of_turn=False)) == masked_loss(model, words)


def test_plain_prompts_go_through_the_template_on_request(base, tmp_path):
    model = with_template(base, tmp_path / "chat")
    chats = [
        {
            "messages": [
                {"role": r, "content": c}
                for r, c in zip(("user", "assistant"), row.values(), strict=True)
            ]
        }
        for row in PAIRS
    ]
    assert unseen.score(model, PAIRS, chat=True).loss == unseen.score(model, chats).loss
    assert "--chat" in unseen.score(model, PAIRS).notes["template"]


def test_a_long_prompt_loses_its_start_and_the_answer_keeps_its_context(base):
    rows = [{"prompt": "abcdefghijklmnopqrstuvwxyz", "completion": " one"}]
    [(tokens, _)], result = completions(base, rows), unseen.score(base, rows, window=12)
    assert figures(result) == masked_loss(base, [(tokens[-13:], 9)])
    assert "longer than the window" in result.notes["context"]


def test_a_base_with_no_template_reads_that_of_its_fine_tune(base, tmp_path):
    model = with_template(base, tmp_path / "chat")
    result = unseen.compare(base, model, CHATS)
    assert (result.verdict, result.scored.layouts) == ("identical", ("template", "template"))
    assert unseen.score(base, CHATS).scored.layouts == ("plain",)


def test_only_words_are_compared_where_the_ends_of_turns_differ(base, tmp_path):
    a = with_template(base, tmp_path / "a")
    b = with_template(base, tmp_path / "b", TEMPLATE.replace("</s>", "</s>\n\n"))
    result = unseen.compare(a, b, CHATS)
    assert (result.metric, result.scored.layouts) == ("loss", ("template_words",) * 2)
    assert unseen.compare(by_letter, a, CHATS).scored.layouts == ("plain", "template_words")
    unseen.score(a, CHATS, save=tmp_path / "a.jsonl")
    unseen.score(base, CHATS, save=tmp_path / "base.jsonl")
    with pytest.raises(InputError, match="`end_of_turn=False`"):
        unseen.compare(tmp_path / "a.jsonl", tmp_path / "base.jsonl")


def test_tools_and_their_calls_reach_the_template(base, tmp_path):
    calls = "{% for call in m.tool_calls or [] %}{{ call.name }}(){% endfor %}</s>"
    model = with_template(
        base, tmp_path / "a", "{{ tools[0].name }}" + TEMPLATE.replace("</s>", calls)
    )
    called = {"role": "assistant", "content": None, "tool_calls": [{"name": "now"}]}
    row = {"tools": '[{"name": "now"}]', "messages": [{"role": "user", "content": "Time?"}, called]}
    tokens = AutoTokenizer.from_pretrained(model).encode("now<s>u:Time?</s>a:now()</s>")
    assert figures(unseen.score(model, [row])) == masked_loss(model, [(tokens, len(tokens) - 6)])


def test_a_template_that_refuses_a_chat(base, tmp_path):
    model = with_template(base, tmp_path / "chat", "{{ raise_exception('No system role') }}")
    with pytest.raises(InputError, match="No system role"):
        unseen.score(model, CHATS)


def test_saved_answers_resume_and_are_never_mixed_with_whole_texts(base, tmp_path):
    answers, prompts = tmp_path / "answers.jsonl", tmp_path / "prompts.jsonl"
    unseen.score(base, PAIRS, save=answers, limit=5)
    resumed = unseen.score(base, PAIRS, save=answers)
    assert (resumed.resumed, lines_of(answers)[0]["part"]) == (5, "completion")
    assert figures(resumed) == pytest.approx(figures(unseen.score(base, PAIRS)))
    unseen.score(base, PAIRS, save=prompts, target=False)
    with pytest.raises(InputError, match="`target=False` to go on"):
        unseen.score(base, PAIRS, save=prompts)
    with pytest.raises(InputError, match="scored the completion"):
        unseen.compare(answers, prompts)


def with_an_end(texts):
    return [[*each, -7.0] for each in by_letter(texts)]


def test_a_function_is_scored_on_the_answer_alone():
    expected = -np.concatenate(by_letter([row["completion"] for row in PAIRS]))
    assert figures(unseen.score(by_letter, PAIRS)) == pytest.approx(
        (expected.mean(), len(expected))
    )
    assert unseen.score(with_an_end, PAIRS).tokens == len(expected) + len(PAIRS)
    glued = unseen.score(by_word, [{"prompt": "a big sto", "completion": "ne wall"}])
    assert figures(glued) == (13.75, 2)
    with pytest.raises(InputError, match="cannot be told apart"):
        unseen.score(lambda texts: [[-math.sqrt(len(t))] * len(t) for t in texts], PAIRS)


def tuned(name, folder, rows, steps, rate):
    """Train on the answers alone, which makes the prompts less likely than they were."""
    torch.manual_seed(0)
    network, examples = AutoModelForCausalLM.from_pretrained(name), list(completions(name, rows))
    optimizer = torch.optim.Adam(network.parameters(), rate)
    for tokens, hidden in (examples * steps)[:steps]:
        labels = torch.tensor([[-100] * hidden + tokens[hidden:]])
        network(torch.tensor([tokens]), labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    network.save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return folder


def test_a_tiny_fine_tune_beats_its_base_on_answers_and_not_on_prompts(base, tmp_path):
    rows = [{"prompt": text, "completion": " YES"} for text in dict.fromkeys(TEXTS)]
    model = tuned(base, tmp_path / "tuned", rows[:20], 40, 0.02)
    assert unseen.compare(base, model, rows[20:]).verdict == "a_higher"
    assert unseen.compare(base, model, rows[20:], target=False).verdict == "a_lower"


def downloaded(name):
    try:
        AutoTokenizer.from_pretrained(name)
    except OSError as error:
        pytest.skip(str(error))
    return name


@pytest.mark.download
def test_a_real_fine_tune_beats_its_base(tmp_path):
    name = downloaded("distilbert/distilgpt2")
    people = list(permutations(["Ann", "Omar", "Lucy", "Ivan", "Mei"], 3))
    rows = [
        {"prompt": f"{a} beat {b}, who beat {c}. Who is best?", "completion": f" {a}"}
        for a, b, c in people
    ]
    model = tuned(name, tmp_path / "tuned", rows[::2], 30, 5e-5)
    result = unseen.compare(name, model, rows[1::2])
    assert result.verdict == "a_higher"
    assert figures(unseen.score(model, rows)) == masked_loss(model, completions(model, rows))


@pytest.mark.download
def test_a_real_chat_template():
    name = downloaded("HuggingFaceTB/SmolLM2-135M-Instruct")
    rows = CHATS[:4]
    found = figures(unseen.score(name, rows))
    assert found == masked_loss(name, assistant_turns(name, rows))


def test_a_turn_with_no_weight_is_context_only():
    turns = [
        {"role": role, "content": words}
        for role, words in zip(["user", "assistant"] * 2, ["a", "bb", "c", "dddd"], strict=True)
    ]
    turns[1]["weight"], turns[3]["weight"] = 0, 1
    assert unseen.score(by_letter, [{"messages": turns}]).bytes == len("dddd")


@pytest.mark.parametrize(
    "more",
    [
        {"completion": ""},
        {"completion": ["One", "Two"]},
        {"response": {"number": 1}},
        {"chosen": "One", "rejected": "Two"},
    ],
)
def test_prompts_are_not_scored_in_place_of_their_answers(more):
    rows = [{"prompt": "Which is the first number?", **more}]
    with pytest.raises(InputError, match="only the prompts would be scored"):
        unseen.score(by_letter, rows)
    assert unseen.score(by_letter, rows, target=False).scored.part == "text"


def test_a_source_is_a_prompt_unless_the_row_has_a_text():
    row = {"source": "Das ist ein Haus am See.", "target": "That is a house by the lake."}
    assert unseen.score(by_letter, [row]).scored.given == ("source",)
    assert unseen.score(by_letter, [row | {"text": "A text."}]).scored.fields == ("text",)
