"""RKI's series, one file each."""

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
