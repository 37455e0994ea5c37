"""Each function gives what the program prints."""

import io
import json
import os
import re
import runpy
import shlex
import subprocess
from pathlib import Path

import numpy
import pandas
import pytest

import railyard

JOB = {"workload": "llama3-8b", "plan.gpus": 16, "model.layers": 4}
JOB_FLAGS = "--workload llama3-8b --gpus 16 --set model.layers=4"
LOG = "scenarios/example-run.log"

# The command's words, and the same as a function's inputs and keywords.
CASES = [
    (f"run {JOB_FLAGS} --tp 2", [JOB], {"tp": 2}),
    (f"check {JOB_FLAGS} --what-if", [JOB], {"what_if": True}),
    (f"check {LOG}", [Path(LOG)], {}),
    (f"diagnose {LOG} --workload llama3-8b --tp 2", [{"workload": "llama3-8b"}, LOG], {"tp": 2}),
    (f"search {JOB_FLAGS} --pp 1 --top 2", [JOB], {"pp": 1, "top": 2}),
    (f"sweep {JOB_FLAGS} --vary plan.tp=1,2 --vary plan.pp=1,2", [JOB],
     {"vary": {"plan.tp": [1, 2], "plan.pp": range(1, 3)}}),
    ("compare straggler straggler --set model.layers=8", [["straggler"] * 2, {"model.layers": 8}],
     {}),
    (f"place {JOB_FLAGS} --free node[30,35],node70", [JOB], {"free": ["node[30,35]", "node70"]}),
    (f"capacity {JOB_FLAGS} --tp 1 --pp 1 --tokens 1B", [JOB], {"tp": 1, "pp": 1, "tokens": "1B"}),
    (f"design {JOB_FLAGS} --tp 2", [JOB], {"tp": 2}),
    ("collective all-reduce --gpus 16 -b 1M -e 4M -f 2", ["all-reduce"],
     {"gpus": 16, "minbytes": "1M", "maxbytes": "4M", "stepfactor": 2}),
    ("batch scenarios/example-steps.csv", ["scenarios/example-steps.csv"], {}),
    (f"describe {JOB_FLAGS}", [JOB], {}),
    (f"ranks {JOB_FLAGS}", [JOB], {}),
    ("list", [], {}),
]
TEXT_CASES = [
    (f"run {JOB_FLAGS} --emit megatron", [JOB], {"emit": "megatron"}),
    (f"run {JOB_FLAGS} --format csv", [JOB], {"format": "csv"}),
    ("list settings", ["settings"], {}),
    ("calibrate {steps}", ["{steps}"], {}),
    ("import hf {config}", ["hf", "{config}"], {}),
]


def program(words):
    done = subprocess.run([os.environ["RAILYARD"], *shlex.split(words)], capture_output=True,
                          text=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def function_of(words):
    command = words.split()[0]
    return getattr(railyard, "import_" if command == "import" else command)


@pytest.mark.filterwarnings("ignore::railyard.Note")
@pytest.mark.parametrize("words, inputs, keywords", CASES, ids=[case[0] for case in CASES])
def test_results_are_the_programs(words, inputs, keywords):
    result = function_of(words)(*inputs, **keywords)
    assert result == json.loads(program(words + " --format json"))
    assert (result.html is not None) == ("--html" in program(words.split()[0] + " --help"))
    # These print other rows as CSV than their JSON lists.
    if not re.match("list|place|check.*what-if", words):
        table = pandas.read_csv(io.StringIO(program(words + " --format csv")))
        assert len(result.to_frame()) == len(table)


@pytest.mark.filterwarnings("ignore::railyard.Note")
@pytest.mark.parametrize("words, inputs, keywords", TEXT_CASES, ids=[c[0] for c in TEXT_CASES])
def test_other_output_is_text(words, inputs, keywords, tmp_path):
    files = {"steps": tmp_path / "steps.csv", "config": tmp_path / "config.json"}
    files["steps"].write_text("workload,plan.gpus,model.layers,measured.step_time_s\n"
                              "llama3-8b,8,2,7\n")
    files["config"].write_text(json.dumps({
        "model_type": "llama", "hidden_size": 512, "intermediate_size": 2048,
        "num_hidden_layers": 2, "num_attention_heads": 8, "vocab_size": 32000}))
    inputs = [one.format(**files) if isinstance(one, str) else one for one in inputs]
    assert function_of(words)(*inputs, **keywords) == program(words.format(**files))


def test_shards_merge(tmp_path):
    vary = {"plan.tp": [1, 2, 4]}
    for part in 0, 1:
        shard = railyard.sweep(JOB, vary=vary, shard=f"{part}/2", format="json")
        (tmp_path / f"{part}.json").write_text(shard)
    merged = railyard.merge(tmp_path.glob("*.json"))
    assert merged["runs"] == railyard.sweep(JOB, vary=vary)["runs"]


def test_results_merge_as_their_files_do(tmp_path):
    vary = {"plan.tp": [1, 2, 3, 4], "scenario.name": ["naïve"]}
    parts = [railyard.sweep(JOB, vary=vary, shard=f"{part}/2") for part in (0, 1)]
    file = tmp_path / "1.json"
    file.write_text(railyard.sweep(JOB, vary=vary, shard="1/2", format="json"))
    whole = railyard.sweep(JOB, vary=vary)["runs"]
    for inputs in [parts], parts, [iter(parts)], [parts[0], file]:
        assert railyard.merge(*inputs)["runs"] == whole
    with pytest.raises(railyard.BadInput, match="^missing shard 1 of 2"):
        railyard.merge(parts[0])
    with pytest.raises(railyard.BadInput, match="result1.json:1: this is not a finished part"):
        railyard.merge(parts[0], railyard.run(JOB))


def test_a_list_of_dicts_names_no_file():
    with pytest.raises(railyard.BadInput, match="^a list holds operands, not dicts.*vary"):
        railyard.compare([JOB, {**JOB, "plan.tp": 2}])


def test_every_command_has_a_case():
    listed = re.search(r"Commands:\n(.*?)\n\n", program("--help"), re.S)[1]
    tried = {case[0].split()[0] for case in CASES + TEXT_CASES} | {"merge"}
    assert {line.split()[0] for line in listed.splitlines()} == tried


def test_the_version_is_the_programs():
    assert program("--version") == f"railyard {railyard.__version__}\n"


def test_values_are_spelt_as_settings():
    result = railyard.run({**JOB, "plan.tp": 8, "plan.pp": 2}, {
        "plan.tp": numpy.int64(2), "plan.pp": None, "plan.sequence-parallel": False,
        "engine.fold": numpy.bool_(True), "scenario.name": "naïve, 模型"})
    assert (result["plan"]["tp"], result["plan"]["pp"]) == (2, 1)
    assert result["resolved"]["plan.sequence-parallel"] == "false"
    assert result["resolved"]["scenario.name"] == "naïve, 模型"


def test_the_latest_of_two_paths_to_one_thing_holds():
    result = railyard.run(JOB, {"training.global-batch": 64}, {"plan.microbatches": 2},
                          pandas.Series({"training.global-batch": 256}))
    assert result["plan"]["microbatches"] == 256 / 16


def test_a_flags_value_names_no_file():
    with pytest.raises(railyard.BadInput, match="--trace needs a value"):
        railyard.run(JOB, trace=False)
    assert railyard.run(JOB, html=numpy.False_).html is None


def test_a_winner_runs_again():
    best = railyard.search(JOB, tp=2, pp=1, cp=1)["runs"][0]
    assert railyard.run(best["resolved"])["step_time_s"] == best["step_time_s"]


def test_a_varied_value_may_hold_a_comma():
    runs = railyard.sweep(JOB, vary={"scenario.name": ["a,b", "c"]})["runs"]
    assert [run["settings"]["scenario.name"] for run in runs] == ["a,b", "c"]


@pytest.mark.parametrize("settings, cause", [
    ({"plan.tp": 7}, "7"),
    ({"plan.tpp": 2}, "did you mean"),
    ({"plan.tp": 2.5}, "2.5"),
    ({"plan.tp": "2\x004"}, "null character"),
    ({"workload": Path("no such file.xml")}, "no such file.xml"),
])
def test_bad_input_is_raised(settings, cause):
    with pytest.raises(railyard.BadInput, match=cause) as raised:
        railyard.run(JOB, settings)
    assert "work" not in [frame.name for frame in raised.traceback]


def test_notes_are_warnings_at_the_callers_line():
    with pytest.warns(railyard.Note, match="^--vary plan.tp replaces") as caught:
        railyard.sweep(JOB, tp=2, vary={"plan.tp": [1]})
    assert caught[0].filename == __file__


def test_types_say_what_is_returned(tmp_path):
    api = pytest.importorskip("mypy.api")
    calls = ["list()", "list('settings')", "list(format='csv')"]
    source = "import railyard\n" + "".join(f"reveal_type(railyard.{call})\n" for call in calls)
    report, _, _ = api.run(["--cache-dir", str(tmp_path), "-c", source])
    revealed = re.findall(r'Revealed type is "(?:.*\.)?(\w+)"', report)
    assert revealed == [type(eval(f"railyard.{call}")).__name__ for call in calls]


def test_a_star_import_keeps_the_builtin_list():
    names = {}
    exec("from railyard import *", names)
    assert "run" in names and "list" not in names


def test_the_example_plots(tmp_path, monkeypatch):
    example = Path("python/plot_sweep.py").resolve()
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(tmp_path)
    assert len(runpy.run_path(str(example))["axes"].lines) > 1
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks:
        exec(block, names)
    assert names["result"]["memory"]["fits"]


def test_the_docstrings_example_fits_in_memory():
    assert eval(re.search(r">>> (.*\))", railyard.__doc__)[1])["memory"]["fits"]
