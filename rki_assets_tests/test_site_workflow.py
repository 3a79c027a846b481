"""The job that keeps GitHub from disabling the Site workflow's schedule."""

import os
import subprocess

import pytest
import yaml

from rki_assets_tests.support import ROOT

PATH = ROOT / ".github/workflows/site.yml"
WORKFLOW = yaml.safe_load(PATH.read_text())
JOB, PUBLISH = WORKFLOW["jobs"]["stay-enabled"], WORKFLOW["jobs"]["publish"]


@pytest.mark.parametrize("status", [0, 1])
def test_it_enables_this_workflow_and_fails_if_github_refuses(tmp_path, status):
    gh = tmp_path / "gh"
    gh.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@"\nexit {status}\n')
    gh.chmod(0o755)
    (step,) = JOB["steps"]
    done = subprocess.run(
        ["bash", "-ec", step["run"]],
        env={"PATH": f"{tmp_path}{os.pathsep}{os.defpath}", "GITHUB_REPOSITORY": "some/fork"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    address = f"repos/some/fork/actions/workflows/{PATH.name}/enable"
    assert done.stdout.splitlines() == ["api", "--method", "PUT", address]
    assert done.returncode == status
    assert step["env"] == {"GH_TOKEN": "${{ github.token }}"}


def test_it_runs_whenever_publishing_starts_however_that_ends():
    assert JOB["if"] == PUBLISH["if"]
    assert "needs" not in JOB


def test_each_job_has_only_the_permissions_it_needs():
    assert WORKFLOW["permissions"] == {}
    assert JOB["permissions"] == {"actions": "write"}
    assert PUBLISH["permissions"] == {"contents": "read", "pages": "write", "id-token": "write"}
