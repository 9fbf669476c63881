"""What is known about data providers and their conventions. It is all data: the rules that use it are elsewhere."""

from typing import NamedTuple


class FlagTable(NamedTuple):
    """A provider's quality codes, for files that do not spell out `flag_meanings`."""

    signature: str  # a pattern found in the flag's name or attributes, or in the file's
    meanings: dict[int, str]


_OCEANSITES = {
    0: "no_qc_performed",
    1: "good_data",
    2: "probably_good_data",
    3: "probably_bad_data",
    4: "bad_data",
    5: "value_changed",
    7: "nominal_value",
    8: "interpolated_value",
    9: "missing_value",
}
_SEADATANET = _OCEANSITES | {6: "value_below_detection", 7: "value_in_excess"}
PMEL_QUALITY = {
    -9: "adjusted_data",
    0: "datum_missing",
    1: "highest_quality",
    2: "default_quality",
    3: "adjusted_data",
    4: "lower_quality",
    5: "sensor_failed",
}
PMEL_SOURCE = {
    0: "no_sensor",
    1: "real_time",
    2: "derived",
    3: "interpolated",
    4: "inactive",
    5: "delayed_mode",
    6: "derived",
    7: "interpolated",
    8: "interpolated",
}
# The first match counts, so those that borrow another's file format come before it.
FLAG_TABLES = (
    FlagTable(r"\bwoce\b", {2: "good", 3: "questionable", 4: "bad", 5: "missing", 9: "missing"}),
    FlagTable(r"qartod|qc.agg|\bcdip\b", {1: "pass", 2: "not_evaluated", 3: "suspect", 4: "fail", 9: "missing"}),
    FlagTable(r"\bpmel\b|\bgtmba\b", PMEL_QUALITY),
    FlagTable(r"seadatanet|sdn:l20", _SEADATANET | {ord(str(code)): text for code, text in _SEADATANET.items()}),
    FlagTable(r"\bimos\b", _OCEANSITES | {7: "not_used", 8: "not_used"}),
    FlagTable(r"oceansites|copernicus|myocean|cmems|\bargo\b", _OCEANSITES),
)
# The file's attributes that say whose it is.
IDENTITY_ATTRIBUTES = ("conventions", "naming_authority", "data_source", "data_type", "institution", "project")
STATION_ATTRIBUTES = ("platform_code", "station", "station_id", "site_code", "wmo_platform_code")
CREDIT_ATTRIBUTES = r"acknowledg|citation|licen[cs]e|institution|history"

# Patterns for the words of a flag's meaning.
_AFFIRMED = r"(?<![a-z])(?<!not_)(?<!no_)"
REJECTED_MEANINGS = _AFFIRMED + (
    r"(bad|fail|suspect|suspicious|questionable|doubtful|dubious|missing|invalid|erroneous|wrong|rejected|not_good"
    r"|unusable|do_not_use|out_of_range|non_?functional|malfunction|stuck|spike(_detected)?$)"
)
INTERPOLATED_MEANINGS = _AFFIRMED + r"((inter|extra)polated|estimated|gap_?filled)"
# Where a flag sums up several tests, the others only give its reasons.
SUMMARY_FLAGS = r"aggregate|qc_agg|primary|rollup"
UNCERTAINTY_ATTRIBUTES = ("uncertainty", "sensor_uncertainty", "standard_uncertainty", "accuracy", "sensor_accuracy")

# PMEL's EPIC codes. The quality of code nnn is 5nnn, its source 6nnn, and its instrument 7nnn.
EPIC_QUALITY, EPIC_SOURCE, EPIC_INSTRUMENT = 5, 6, 7
# Components have no flags but those of their speed and direction.
EPIC_COMPONENTS = {320: (300, 310), 321: (300, 310), 422: (401, 410), 423: (401, 410)}
EPIC_NAMES = {
    3: "depth",
    20: "sea_water_temperature",
    21: "air_temperature",
    25: "sea_surface_temperature",
    28: "sea_water_temperature",
    41: "sea_water_practical_salinity",
    71: "sea_water_sigma_theta",
    136: "surface_downwelling_longwave_flux_in_air",
    300: "sea_water_speed",
    310: "sea_water_velocity_to_direction",
    320: "eastward_sea_water_velocity",
    321: "northward_sea_water_velocity",
    401: "wind_speed",
    410: "wind_to_direction",
    422: "eastward_wind",
    423: "northward_wind",
    485: "rainfall_rate",
    487: "time_fraction",
    495: "surface_downwelling_shortwave_flux_in_air",
    500: "latitude",
    501: "longitude",
    502: "longitude",
    624: "time",
    910: "relative_humidity",
    915: "air_pressure",
    1205: "eastward_sea_water_velocity",
    1206: "northward_sea_water_velocity",
    2003: "depth",
}
# PMEL's names, by which a code is known where a table has lost the attributes.
EPIC_VARIABLES = (
    r"T_2[05]|AT_21|S_41|STH_71|Ql_136|CS_300|CD_310|U_320|V_321|WS_401|WD_410|WU_422|WV_423|RN_485|RNP_487|RD_495"
    r"|RH_910|BP_915|u_1205|v_1206|ZSST_2003|Q[A-Z]{1,3}_5\d{3}|S[A-Z]{1,3}_6\d{3}|[A-Z]{1,2}IC_7\d{3}"
)
# Codes for missing that CF does not name, or that PMEL and EPIC give once for the whole file.
MISSING_ATTRIBUTES = ("missing_value", "_FillValue", "FillValue", "fill_value", "VAR_FILL")
HUGE = 1e30  # no measurement: NetCDF's unwritten floats are 9.97e36, and EPIC's missing ones 1e35
# EPIC and SeaDataNet count Julian days from midnight, where astronomers count from noon.
JULIAN_DAY_OF_1970 = 2440588
DATENUM_OF_1970 = 719529

# NDBC's own words, given as standard names in its older NetCDF files.
NON_CF_NAMES = (
    "average_wave_period",
    "dominant_wave_period",
    "gust",
    "mean_wave_direction",
    "significant_height_of_wave",
    "water_level",
)
# Spellings that UDUNITS, and so CF, does not know.
CF_UNITS = {
    "celsius degree": "degree_Celsius",
    "decibar=10000 pascals": "dbar",
    "MM/HR": "mm/hr",
    "PSU": "1",
    "psu": "1",
}
# Names that a provider has changed over the years.
MODERN_NAMES = {"WD": "WDIR", "BAR": "PRES", "BARO": "PRES"}
