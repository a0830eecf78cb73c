"""The quick runs of scripts/validate_lbm.py."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
from built import ROOT

spec = importlib.util.spec_from_file_location("validate_lbm", ROOT / "scripts/validate_lbm.py")
validation = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(validation)
IS_FULL = bool(os.environ.get("QUERN_TEST_FULL"))


@pytest.mark.parametrize("study", validation.STUDIES)
def test_a_flow_agrees_with_what_is_known_of_it(quern, request, study):
    data = request.getfixturevalue("outside_data") if study in validation.NEED_DATA else Path()
    bench = validation.Bench(
        lambda words: quern.json("", *words), Path.cwd(), data / "flow", is_quick=not IS_FULL
    )
    findings = list(validation.STUDIES[study](bench))
    assert findings
    assert [finding.row() for finding in findings if not finding.holds] == []
