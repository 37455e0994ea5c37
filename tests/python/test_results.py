"""Results in pandas and Jupyter."""

import copy
import json
import pickle
from html.parser import HTMLParser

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
