import pytest

QUICK = ("--kernel", "equality", "--ridge", 0.01)


def test_sample_repeats_and_its_test_file_shares_no_symbol(run, run_json, tmp_path):
    train, again, test = (tmp_path / name for name in ("a.csv", "b.csv", "c.csv"))
    common = ("sample", "majority", "--rows", 40, "--alphabet", 9, "--seed", 4)
    assert run(*common, "--out", train, "--test-out", test)[0] == 0
    assert run_json(*common, "--out", again)["rows"] == 40
    assert train.read_text() == again.read_text()
    assert train.read_text().startswith("text,label\ns")
    audit = run_json("audit", train, "--test", test, "--symbols", r"s\d+", "--max-templates", 0)
    assert (audit["overlap"]["symbols"], audit["overlap"]["templates"]) == (0, 4)


def test_certify(run, run_json):
    command = ("certify", "same-different", "--rows", 64, "--alphabet", 64, "--beta", 2)
    result = run_json(*command, "--delta", 0.1)
    first = result["templates"][0]
    assert list(first["budgets"]) == ["cs", "deg", "bd", "anova", "bf", "best", "envelope"]
    assert first["budgets"]["cs"] is None
    assert "γ_cs" in result["notes"]["cs"]
    assert first["certified_margin"] <= first["fresh_margin"] < first["ideal_margin"]
    status, out, _ = run(*command, "--abstraction")
    assert status == 0
    assert all(part in out for part in ("budgets prove none", "vacuous", "H = 0"))


def test_plan_and_its_plot(run, run_json, tmp_path):
    command = ("plan", "same-different", *QUICK, "--delta", 0.3)
    result = run_json(*command, "--alphabet", 1000)
    assert result["simulated"]["rows"] < result["analytic"]["rows"]
    assert result == run_json(*command, "--alphabet", 1000)
    status, out, _ = run(*command, "--plot", tmp_path / "plan.svg")
    assert (status, "1,000,000 names" in out) == (0, True)
    assert "<svg" in (tmp_path / "plan.svg").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sample print --rows 5 --alphabet 3 --out a.csv", "4 slots, but only 3"),
        ("sample print --rows 0 --out a.csv", "--rows"),
        ("sample print --rows 5 --out a.pdf", "not supported"),
        ("sample print --rows 5 --out a.csv --test-rows 5", "--test-out"),
        ("sample print --rows 5 --out a.csv --test-out a.csv", "Two outputs"),
        ("certify nothing --rows 5", "no task"),
        ("certify print --rows 5 --delta 1", "--delta"),
        ("certify print --rows 5 --abstraction --kernel equality", "transformer"),
        ("plan print --alphabet 0", "--alphabet"),
        ("plan print --plot a.csv", "not a picture"),
    ],
)
def test_refusals(run, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    status, out, err = run(*command.split())
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in err
