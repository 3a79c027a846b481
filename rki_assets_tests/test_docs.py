import re
import subprocess
import sys

from rki_assets_tests.support import ROOT


def test_the_data_dictionary_is_that_of_the_models():
    generated = subprocess.check_output([sys.executable, ROOT / "tools" / "dictionary.py"])
    assert generated == (ROOT / "docs" / "tables.md").read_bytes(), "Run `make dictionary`."


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in pages if f"docs/{page.name}" not in readme] == []
