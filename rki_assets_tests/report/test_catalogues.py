import re
import tomllib

import pytest
from babel.messages.extract import extract_from_dir

from rki_assets.reference.errata import errata
from rki_assets.report.catalogues import FOLDER, catalogues
from rki_assets_tests.support import ROOT


@pytest.fixture(scope="module")
def texts():
    """Each text in the code, with its plural if it has one."""
    mappings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["babel"]["mappings"]
    found = extract_from_dir(
        FOLDER.parent,
        [(mapping["pattern"], mapping["method"]) for mapping in mappings],
        {mapping["pattern"]: mapping for mapping in mappings},
        keywords={"t": None, "tn": (1, 2)},
    )
    return {forms(text)[0]: forms(text) for _, _, text, *_ in found}


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(text):
    return [sorted(re.findall(r"\{\w+\}", form)) for form in forms(text)]


@pytest.mark.parametrize("language", sorted(catalogues().keys() - {"en"}))
def test_a_catalogue_has_every_text_and_no_other(texts, language):
    translated = catalogues()[language]
    assert len(texts) > 200
    assert {key: placeholders(text) for key, text in translated.items()} == {
        key: placeholders(text) for key, text in texts.items()
    }


def test_every_erratum_is_translated():
    texts = {text for erratum in errata() for text in (erratum.text, erratum.credit)}
    assert texts <= catalogues()["de"].keys()
