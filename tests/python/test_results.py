"""Results in pandas and Jupyter."""

import copy
import json
import pickle
from html.parser import HTMLParser

import numpy
import pandas
import pytest
from IPython.core.formatters import DisplayFormatter

import railyard

JOB = {"workload": "llama3-8b", "plan.gpus": 16, "model.layers": 4}


def tags_of(markup):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(markup)
    return tags


def test_results_are_plain_values():
    result = railyard.run(JOB)
    assert json.loads(json.dumps(result)) == result
    for twin in pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
        assert twin == result and twin.html == result.html


def test_a_sweeps_settings_sort_as_numbers():
    frame = railyard.sweep(JOB, vary={"plan.gpus": [16, 8], "node.nic-bandwidth": ["200Gbps"]})
    frame = frame.to_frame().sort_values("settings.plan.gpus")
    assert frame["plan.gpus"].tolist() == [8, 16]
    assert frame["settings.node.nic-bandwidth"].tolist() == ["200Gbps"] * 2


def test_a_sweeps_settings_come_first_and_booleans_are_booleans():
    vary = {"plan.tp": [2, 7], "plan.tp-overlap": [True, numpy.False_], "scenario.name": ["true"]}
    frame = railyard.sweep(JOB, vary=vary).to_frame()
    assert list(frame)[:3] == [f"settings.{path}" for path in vary]
    assert frame["settings.plan.tp-overlap"].tolist() == [True, False] * 2
    assert len(frame[frame["settings.plan.tp-overlap"]]) == 2
    assert frame["settings.scenario.name"].tolist() == ["true"] * 4
    # The rows with tp 7 cannot run, so they resolve nothing.
    assert frame["resolved.plan.tp-overlap"].dropna().tolist() == [True, False]


def test_a_path_indexes_lists():
    result = railyard.capacity(JOB, {"plan.gpus": None}, tp=1, pp=1, tokens="1B", deadline="1h")
    sizes = [size["gpus"] for size in result["options"][0]["sizes"]]
    assert sizes and result.to_frame("options[0].sizes")["gpus"].tolist() == sizes
    for path in "options[9].sizes", "options[-1].sizes", "options.sizes", "options[0]", "[0]":
        with pytest.raises(railyard.BadInput, match="no list"):
            result.to_frame(path)


def test_any_list_makes_a_frame():
    result = railyard.run(JOB, pp=4)
    peaks = [stage["memory_gib"]["peak"] for stage in result["stages"]]
    assert result.to_frame("stages")["memory_gib.peak"].tolist() == peaks
    assert len(result.to_frame("critical_path.links")) == len(result["critical_path"]["links"])
    with pytest.raises(railyard.BadInput, match="no list 'stage'"):
        result.to_frame("stage")


def test_jupyter_shows_the_report_and_text_stays_text():
    result = railyard.run(JOB, {"scenario.name": '"></iframe><script>alert(1)</script>'})
    shown, _ = DisplayFormatter().format(result)
    [(tag, attributes)] = tags_of(shown["text/html"])
    assert tag == "iframe" and attributes["sandbox"] == "allow-scripts"
    assert attributes["srcdoc"] == result.html
    assert "step_time_s" in shown["text/plain"] and "memory_gib" not in shown["text/plain"]
    assert "railyard run --workload llama3-8b --gpus 16" in result.html


def test_the_report_can_be_saved_or_left_out(tmp_path):
    page = tmp_path / "report.html"
    assert railyard.run(JOB, html=page).html == page.read_text()
    shown, _ = DisplayFormatter().format(railyard.run(JOB, html=False))
    assert list(shown) == ["text/plain"]


def test_a_row_that_cannot_run_leaves_the_others_truths():
    frame = railyard.sweep(JOB, vary={"plan.tp": [2, 7]}).to_frame()
    assert frame[frame["memory.fits"]]["settings.plan.tp"].tolist() == [2]
    assert (~frame["memory.fits"]).sum() == 0


def test_a_column_is_a_list_and_a_row_is_settings():
    hosts = pandas.Series(["node1", "node3"], index=[4, 9])
    placed = railyard.place(pandas.Series(JOB), free=hosts, emit="hostfile")
    assert placed.split() == ["node1", "node3"]


def test_numpys_scalars_are_as_pythons():
    assert railyard.run(JOB, tp=numpy.array(2))["plan"]["tp"] == 2
    with pytest.raises(railyard.BadInput, match="needs a value"):
        railyard.run(JOB, trace=numpy.False_)


def test_a_profile_that_resolved_settings_outweigh_is_named():
    def is_named(*settings):
        findings = railyard.run(*settings, html=False)["findings"]
        return any(one["message"].startswith("software.profile") for one in findings)

    resolved = railyard.run(JOB)["resolved"]
    assert is_named(resolved, {"software.profile": "torchtitan"})
    assert not is_named(resolved)
    assert not is_named(JOB, {"software.profile": "torchtitan"})
