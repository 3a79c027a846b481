import yaml

from rki_assets_tests.support import ROOT


def test_the_site_workflow_may_only_read_the_code_and_deploy_pages():
    workflow = yaml.safe_load((ROOT / ".github/workflows/site.yml").read_text())
    assert workflow["permissions"] == {}
    assert [job["permissions"] for job in workflow["jobs"].values()] == [
        {"contents": "read", "pages": "write", "id-token": "write"}
    ]
