import itertools
import json
import shutil
import socket
import subprocess
import sys
import threading
import time
import traceback
import urllib.request
from collections import Counter
from pathlib import Path

import psutil
import pytest

import unseen
from unseen.errors import InputError, LimitError

from support import probe_cases as cases
from support.chat_server import MODEL, ChatServer, completion, failure, prompt_of
from support.samples import cells_of

DATA = cases.rows(8, templates=3)
FEW = {"symbols": cases.NAME, "copies": 2}
PROMPTS = 48  # each row, two renamed copies, a matched one and two repeats
KEY = "sk-test-0123456789abcdef"
AT_ONCE = {"retry-after-ms": 1}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    DATA.write_csv("data.csv")


def erratic(request):
    text = prompt_of(request)
    answer = cases.wrong(text) if cases.coin(text, 0, 0.2) else cases.blind(text)
    return f'Let me see, "{text}"\r\n\n  So the answer is {answer}.\n'


def probe(server, model=MODEL, **options):
    return unseen.probe("data.csv", model, server=server.url, **FEW | options)


def flags(server):
    model = ["--model", MODEL, "--server", server.url]
    return ["probe", "data.csv", "--symbols", cases.NAME, "--copies", "2", *model]


def breaking(after, respond=erratic):
    count = itertools.count()
    return lambda r: respond(r) if next(count) < after else failure(400, "Out of credit")


@pytest.fixture
def undisturbed():
    with ChatServer(erratic) as server:
        return cases.flat(probe(server))


def test_the_count_comes_first_and_requests_are_in_flight_together(run):
    together, count = threading.Barrier(4, timeout=30), itertools.count()

    def respond(request):
        if 1 <= next(count) <= 4:
            together.wait()
        return erratic(request)

    with ChatServer(respond) as server:
        status, out, err = run(*flags(server), "--concurrency", 4, "--system", "Be brief.")
    assert (status, server.most_in_flight, len(server.requests)) == (0, 4, PROMPTS)
    assert f"{PROMPTS} prompts. {PROMPTS} to ask" in err
    assert "mock, behind a server" in out
    first = server.requests[0]
    assert (first["temperature"], "max_tokens" in first) == (0, False)
    assert [turn["role"] for turn in first["messages"]] == ["system", "user"]


def test_retry_after_is_respected():
    responses = iter([failure(429, "Slow down", {"Retry-After": 1})])
    with ChatServer(lambda request: next(responses, None) or erratic(request)) as server:
        probe(server, sample=1)
    assert server.times[1] - server.times[0] >= 1  # without the header it is at most 0.5


def test_a_probe_that_is_killed_among_failures_ends_as_an_undisturbed_one(undisturbed, run_json):
    count, answered, half_way = itertools.count(1), [], threading.Event()
    faults = itertools.cycle(
        [
            failure(500, "Crashed", AT_ONCE),
            failure(429, "Busy", AT_ONCE),
            None,
            failure(503, "Loading", AT_ONCE),
            (200, b'{"choi', {}),
            (200, {"error": {"message": "Upstream failed"}}, {}),
        ]
    )

    def respond(request):
        if next(count) % 5 == 0:
            return next(faults)
        answered.append(prompt_of(request))
        if len(answered) >= PROMPTS // 2:
            half_way.set()
        return erratic(request)

    with ChatServer(respond, delay=0.02) as server:
        arguments = [*flags(server), "--save", "saved.jsonl", "--concurrency", "2"]
        with subprocess.Popen([sys.executable, "-m", "unseen", *arguments]) as process:
            assert half_way.wait(120)
            process.kill()
    saved = [json.loads(line)["text"] for line in Path("saved.jsonl").read_text().splitlines()]
    assert len(answered) - 2 <= len(saved) < PROMPTS
    with Path("saved.jsonl").open("a") as file:
        file.write('{"id": "u2-1-ren')
    answered.clear()
    with ChatServer(respond) as server:
        result = run_json(*flags(server), "--save", "saved.jsonl")
    assert {name: value for name, value in result.items() if name != "files"} == undisturbed
    assert Counter(saved) + Counter(answered) == Counter(cells_of("saved.jsonl")["text"])


@pytest.mark.parametrize("save", [None, "a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_a_failed_probe_goes_on_and_a_saved_one_asks_nothing(undisturbed, save, tmp_path):
    with ChatServer(breaking(20)) as server:
        with pytest.raises(InputError, match="400: Out of credit"):
            probe(server, save=save)
        server.respond, server.requests = erratic, []
        result = probe(server, save=save)
        assert (result.resumed, len(server.requests)) == (20, PROMPTS - 20)
        assert cases.flat(result) == undisturbed
    if save:
        assert probe(server, save=save).flips == result.flips  # the server is gone
        assert unseen.probe("data.csv", predictions=save, **FEW).flips == result.flips
    assert {path.name for path in tmp_path.rglob("*.*")} == {"data.csv", save} - {None}


def test_a_search_is_resumed_too():
    options = {"search": 30, "save": "a.csv", "copies": 1}
    with ChatServer(erratic) as server:
        whole = probe(server, **options | {"save": "b.csv"})
        server.respond = breaking(whole.prompts - 5)
        with pytest.raises(InputError):
            probe(server, **options)
        server.respond, server.requests = erratic, []
        assert cases.flat(probe(server, **options)) == cases.flat(whole)
    assert (whole.search.prompts, len(server.requests)) == (30, 5)


@pytest.mark.parametrize("save", ["a.csv", "a.jsonl"])
def test_answers_that_were_paid_for_are_neither_mixed_nor_lost(save):
    with ChatServer(erratic) as server:
        probe(server, save=save)
        before = Path(save).read_bytes()
        for change in ({"model": "mo"}, {"seed": 1}, {"request": {"top_p": 0.5}}):
            with pytest.raises(InputError, match="would be lost"):
                probe(server, save=save, **change)
    with pytest.raises(InputError, match="would be lost"):
        unseen.probe("data.csv", list, save=save, **FEW)
    assert Path(save).read_bytes() == before


def test_a_higher_token_limit_asks_again_only_what_was_cut_off():
    def respond(request):
        cut = request["max_tokens"] < 100 and " t0 " in prompt_of(request)
        return completion("Yes, or", "length") if cut else erratic(request)

    with ChatServer(respond) as server:
        short = probe(server, save="a.jsonl", max_new_tokens=32)
        server.requests.clear()
        assert probe(server, save="a.jsonl", max_new_tokens=200).unreadable == 0
    assert len(server.requests) == short.unreadable_by_cause["cut_off"] == 18


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion(None, refusal="No."), "refused"),
        (completion("", "content_filter"), "refused"),
        (failure(400, "Filtered", code="content_filter"), "refused"),
        (completion(None, reasoning_content="yes"), "empty"),
        (completion("The answer is yes", "length"), "cut_off"),
    ],
)
def test_replies_without_an_answer_are_counted_as_what_they_are(response, cause):
    odd = DATA["text"][0]
    with ChatServer(lambda r: response if prompt_of(r) == odd else "yes") as server:
        result = probe(server)
    assert result.unreadable == result.unreadable_by_cause[cause] == 3
    assert (result.flips, result.compared, result.depends_on_names) == (0, 14, False)


def test_many_unreadable_answers_withhold_the_verdict(run):
    with ChatServer(lambda r: "yes" if cases.coin(prompt_of(r), 1) else "Hard to say.") as server:
        status, out, err = run(*flags(server), "--fail-on", "flips", "--report", "a.html")
    assert (status, out.startswith("No verdict"), "verdict is withheld" in err) == (2, True, True)
    assert "verdict holds" not in Path("a.html").read_text("utf-8")


def test_a_prompt_past_the_servers_window_leaves_its_row_out():
    too_long = failure(400, "This model's maximum context length is 8 tokens")
    with ChatServer(lambda r: too_long if " t2 " in prompt_of(r) else "yes") as server:
        assert probe(server).rows == 6
        server.respond = lambda _: too_long
        with pytest.raises(LimitError, match="is 8 tokens"):
            probe(server)


def test_a_hosted_reasoning_model_gets_the_fields_that_it_takes():
    def respond(request):
        refused = [name for name in ("max_tokens", "temperature") if name in request]
        return failure(400, "Unsupported", param=refused[0]) if refused else "yes"

    with ChatServer(respond) as server:
        result = probe(server, max_new_tokens=500, request={"reasoning_effort": "low"})
    assert "samples" in result.notes["temperature"]
    assert set(server.requests[-1]) - {"model", "messages"} == {
        "max_completion_tokens",
        "reasoning_effort",
    }


@pytest.mark.parametrize(
    ("respond", "model", "message"),
    [
        (lambda _: failure(404, "The model `big` does not exist."), "big", "`big` does not exist"),
        (lambda _: (400, {"detail": "No such model"}, {}), "big", "No such model.*lists mock"),
        (lambda _: "yes", "big", "has no model 'big'.*lists 'mock'"),
    ],
)
def test_an_unknown_model_costs_one_request(respond, model, message):
    with ChatServer(respond) as server, pytest.raises(InputError, match=message):
        probe(server, model)
    assert len(server.requests) == 1


def test_a_model_that_answers_to_a_part_of_its_name_is_named_in_full():
    with ChatServer(lambda _: "yes") as server:
        assert "'mock' answered" in probe(server, "moc").notes["model"]
        assert "model" not in probe(server).notes


def test_a_busy_server_has_the_whole_timeout_to_list_its_models(monkeypatch):
    monkeypatch.setattr("unseen.models.server._FIRST_CONTACT_SECONDS", 0.2)
    with ChatServer(lambda _: "yes") as server:
        server.listing_delay = 0.4
        assert probe(server, sample=1).flips == 0


def test_a_page_that_is_no_completion_a_timeout_and_a_server_that_is_gone():
    page = 200, b"<h1>Welcome</h1>", {"Content-Type": "text/html"}
    with ChatServer(lambda _: page) as server:
        with pytest.raises(InputError, match=r"no chat completion.*Welcome"):
            probe(server)
        server.delay = 1
        with pytest.raises(InputError, match="did not answer in time"):
            probe(server, timeout=0.05, retries=0)
    with pytest.raises(InputError, match=r"cannot be reached.*refused"):
        probe(server)


def test_the_key_is_sent_and_is_in_no_output(run, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    with ChatServer(lambda _: f"{KEY} says yes", key="another") as server:
        refused = run(*flags(server))
        assert (refused[0], len(server.requests)) == (2, 1)
        assert "Incorrect API key provided: [key]" in refused[2]
        with pytest.raises(InputError) as caught:
            probe(server)
        assert caught.value.__context__ is None
        server.key = KEY
        passed = run(*flags(server), "--save", "a.csv", "--report", "a.html", "--json")
    files = [path.read_text("utf-8") for path in tmp_path.rglob("*.*")]
    assert passed[0] == 0
    assert KEY not in str([refused, passed, files, traceback.format_exception(caught.value)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"server": "nonsense"}, "is no URL"),
        ({"model": None}, "needs `model`"),
        ({"model": list}, "name that the server knows"),
        ({"method": "likelihood"}, "no likelihood"),
        ({"concurrency": 0}, "`concurrency`"),
        ({"request": "hot"}, "JSON object"),
        ({"request": {"stream": True}}, "cannot set 'stream'"),
    ],
)
def test_refusals(options, message):
    with ChatServer(erratic) as server, pytest.raises(InputError, match=message):
        unseen.probe("data.csv", **{"model": MODEL, "server": server.url} | FEW | options)
    assert not server.requests


def test_score_refuses_a_server(run):
    with ChatServer(erratic) as server:
        for model in ([server.url], [MODEL, "--server", server.url]):
            status, _, err = run("score", model[0], "data.csv", *model[1:])
            assert (status, "A server cannot be scored" in err) == (2, True)
    assert not server.requests


@pytest.mark.slow
def test_a_real_server_answers_as_the_same_model_does_here(tmp_path):
    """`transformers serve` needs the library's [serving] extra."""
    pytest.importorskip("fastapi")
    pytest.importorskip("uvicorn")
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    options = FEW | {"copies": 1, "sample": 3, "max_new_tokens": 12, "system": "Say yes or no."}
    try:
        unseen.probe("data.csv", name, save="here.csv", device="cpu", **options)
    except InputError as error:
        pytest.skip(str(error))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = shutil.which("transformers", path=Path(sys.executable).parent)
    command = [program, "serve", name, "--host", "127.0.0.1", "--port", str(port)]
    with psutil.Popen([*command, "--device", "cpu", "--dtype", "float32"]) as process:
        try:
            while not is_up(f"http://127.0.0.1:{port}/health"):
                assert process.poll() is None
                time.sleep(1)
            served = {"server": f"http://127.0.0.1:{port}/v1", "concurrency": 2}
            result = unseen.probe("data.csv", name, save="there.csv", **served, **options)
            with pytest.raises(InputError, match="The server at"):
                unseen.probe("data.csv", "./no/such/model", **served, **options)
        finally:
            for each in (*process.children(recursive=True), process):
                each.kill()
    here, there = (
        {
            text: reply
            for text, *reply in zip(
                t["text"], map(str.strip, t["prediction"]), t["ended"], strict=True
            )
        }
        for t in map(cells_of, ("here.csv", "there.csv"))
    )
    shared = here.keys() & there.keys()  # matched copies differ, as tokens measure them here
    assert (result.method, len(shared) >= 6) == ("server", True)
    tokenizer = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(name)
    for text in shared:
        reply, ended = here[text]
        # The server reports the limit even where the last token allowed is the one that ends.
        fills_the_limit = len(tokenizer.tokenize(reply)) + 1 == options["max_new_tokens"]
        assert there[text] in ([reply, ended], [reply, "cut_off" if fills_the_limit else ended])


def is_up(url):
    try:
        with urllib.request.urlopen(url, timeout=5):
            return True
    except OSError:
        return False
