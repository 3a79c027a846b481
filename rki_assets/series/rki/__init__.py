"""RKI's series, one file each."""

import re

from rki_assets.series.rki.are import ARE
from rki_assets.series.rki.grippeweb import GRIPPEWEB
from rki_assets.series.rki.hospitalisations import HOSPITALISATIONS
from rki_assets.series.rki.icu import ICU
from rki_assets.series.rki.influenza import INFLUENZA
from rki_assets.series.rki.mortality import MORTALITY
from rki_assets.series.rki.rsv import RSV
from rki_assets.series.rki.sari import SARI
from rki_assets.series.rki.wastewater import WASTEWATER

RKI_SERIES = (INFLUENZA, RSV, SARI, ARE, GRIPPEWEB, WASTEWATER, HOSPITALISATIONS, ICU, MORTALITY)
RKI_NAMES = {series.name for series in RKI_SERIES}
RKI_INDICATORS = re.compile(
    r"""(influenza|rsv|covid)_(cases|incidence)
    | (are|grippeweb_(are|ili)|sari(_covid|_influenza|_rsv)?)_incidence
    | wastewater_(sars_cov_2|(influenza|rsv)_(a|b|a_plus_b|a_or_b))
        (_normalised)?(_smoothed(_lower|_upper)?|(_few)?_plants)?
    | covid_hospitalisation(s|_incidence)_7d
    | icu_(covid_patients|beds_occupied|beds_free|wards)
    | mortality_(deaths|expected|zscore)""",
    re.VERBOSE,
)
"""No series of a user's may have an indicator of such a name, even before RKI's is loaded."""
