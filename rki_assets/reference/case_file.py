"""How the case file is credited."""

CREDIT = "Robert Koch-Institut, SARS-CoV-2 Infektionen in Deutschland"
DOI = "10.5281/zenodo.4681153"
LICENCE = "CC-BY-4.0"
