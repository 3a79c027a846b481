import yaml

from rki_assets_tests.support import ROOT


def test_the_site_workflow_may_only_read_the_code_and_deploy_pages():
    workflow = yaml.safe_load((ROOT / ".github/workflows/site.yml").read_text())
    assert workflow["permissions"] == {}
    assert [job["permissions"] for job in workflow["jobs"].values()] == [
        {"contents": "read", "pages": "write", "id-token": "write"}
    ]


def test_a_site_that_cannot_be_restored_is_neither_loaded_nor_deployed():
    workflow = yaml.safe_load((ROOT / ".github/workflows/site.yml").read_text())
    steps = workflow["jobs"]["publish"]["steps"]
    ids = [step.get("id") for step in steps]
    assert ids.index("restore") < ids.index("load") < ids.index("deploy")
    assert not steps[ids.index("restore")].keys() & {"if", "continue-on-error"}
    assert not any("if" in step for step in steps[: ids.index("deploy") + 1])
