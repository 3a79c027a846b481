"""The ISO 3166 codes of Germany and its states, by our ids."""

_STATES = "SH HH NI HB NW HE RP BW BY SL BE BB MV SN ST TH"
ISO_CODES = {"00": "DE"} | {
    f"{number:02d}": f"DE-{code}" for number, code in enumerate(_STATES.split(), 1)
}
