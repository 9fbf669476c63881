"""What is known about data providers and their conventions. It is all data: the rules that use it are elsewhere."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Documented(NamedTuple):
    """What a provider's documentation says of a column, and its files do not."""

    standard_name: str = ""
    units: str = ""
    missing: tuple[float, ...] = ()  # by column, since 99 degrees and 999 hPa are real readings
    flag_meanings: Mapping[Any, str] = {}  # if the column is a flag
    judges: str = ""  # the pattern of the names that the flag judges, where its own name does not say
    is_certain: bool = False  # it holds also in a table that has only the provider's headings, and may be edited


class Provider(NamedTuple):
    """A provider is known by its signature, or else by its headings. All patterns are regular expressions."""

    name: str
    signature: str = ""  # found, in lower case, in the file's attributes or in a flag's name or attributes
    headings: tuple[str, ...] = ()  # each matches the name of some column
    columns: Mapping[str, Documented] = {}  # by the pattern of their names
    flag_meanings: Mapping[Any, str] = {}  # of any flag that does not spell out its own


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
_QARTOD = {1: "pass", 2: "not_evaluated", 3: "suspect", 4: "fail", 9: "missing"}
_IGOSS = {0: "not_checked", 1: "good", 3: "doubtful", 4: "erroneous", 5: "changed", 6: "acceptable", 9: "missing"}
_NERRS = {
    -5: "outside_high_sensor_range",
    -4: "outside_low_sensor_range",
    -3: "rejected",
    -2: "missing",
    -1: "missing_optional_parameter",
    0: "passed",
    1: "suspect",
    2: "reserved",
    3: "calculated",
    4: "historical",
    5: "corrected",
}
_USGS = {
    "A": "approved",
    "P": "provisional",
    "R": "revised",
    "e": "estimated",
    "~": "interpolated",
    "Eqp": "equipment_malfunction",
}
_ECCC = {
    "A": "accumulated",
    "C": "precipitation_of_uncertain_amount",
    "E": "estimated",
    "F": "accumulated_and_estimated",
    "L": "precipitation_uncertain",
    "M": "missing",
    "N": "missing_but_above_zero",
    "T": "trace",
    "Y": "missing_but_below_zero",
}


def _switch(meaning: str) -> Documented:
    """A flag of CO-OPS, which is 1 where it applies to its row."""
    return Documented(flag_meanings={0: "passed", 1: meaning}, judges=".*")


_COOPS = {
    "I": _switch("inferred"),
    "F": _switch("flat_tolerance_exceeded"),
    "R": _switch("rate_of_change_exceeded"),
    "[LTXN]": _switch("expected_limit_exceeded"),
    "O|O_or_I.*": Documented("status_flag", is_certain=True),  # a count of outlying samples, or else the same as I
    "Quality": Documented(flag_meanings={"p": "preliminary", "v": "verified"}, judges=".*"),
}
_CELSIUS, _METRES_A_SECOND = "degree_Celsius", "m s-1"
_NDBC = {
    # Standard meteorological data, in every generation of its header
    "WDIR|WD|DIR": Documented("wind_from_direction", "degree", (999,)),
    "WSPD|SPD": Documented("wind_speed", _METRES_A_SECOND, (99,)),
    "GST|GSP": Documented("wind_speed_of_gust", _METRES_A_SECOND, (99,)),
    "WVHT": Documented("sea_surface_wave_significant_height", "m", (99,)),
    "DPD": Documented("sea_surface_wave_period_at_variance_spectral_density_maximum", "s", (99,)),
    "APD": Documented("sea_surface_wave_mean_period", "s", (99,)),
    "MWD": Documented("sea_surface_wave_from_direction", "degree", (999, -99)),
    "PRES|BARO?": Documented("air_pressure_at_mean_sea_level", "hPa", (9999,)),
    "ATMP": Documented("air_temperature", _CELSIUS, (999, 99)),
    "WTMP": Documented("sea_surface_temperature", _CELSIUS, (999, 99)),
    "DEWP": Documented("dew_point_temperature", _CELSIUS, (999, 99)),
    "VIS": Documented("visibility_in_air", "nautical_mile", (99,)),
    "PTDY": Documented("", "hPa", (99,)),  # a change over three hours, where CF's tendency is a rate
    "TIDE": Documented("water_surface_height_above_reference_datum", "ft", (99,)),
    # cwind and supl
    "GDR": Documented("", "degree", (999,)),
    "[GPW]TIME": Documented("", "hhmm", (9999,)),
    # spec
    "SwH": Documented("sea_surface_swell_wave_significant_height", "m", (99,)),
    "WWH": Documented("sea_surface_wind_wave_significant_height", "m", (99,)),
    "SwP": Documented("sea_surface_swell_wave_period", "s", (99,)),
    "WWP": Documented("sea_surface_wind_wave_period", "s", (99,)),
    # ocean
    "OTMP": Documented("sea_water_temperature", _CELSIUS, (99, 999)),
    "COND": Documented("sea_water_electrical_conductivity", "mS cm-1", (99, 999)),
    "SAL": Documented("sea_water_practical_salinity", "psu", (99, 999)),
    "O2PPM|PH": Documented(missing=(99, 999)),
    "O2.?|CLCON|TURB|EH": Documented(missing=(999, 9999)),
    # adcp
    r"DEP\d\d": Documented("depth", "m"),
    r"DIR\d\d": Documented("sea_water_velocity_to_direction", "degree", (999,)),
    r"SPD\d\d": Documented("sea_water_speed", "cm s-1", (999,)),
    # srad and DART
    "SRAD1|SWRAD|LWRAD": Documented("", "W m-2", (9999,)),
    "HEIGHT": Documented("sea_floor_depth_below_sea_surface", "m", (9999,)),
    "T": Documented(
        flag_meanings={1: "normal_15_minutes", 2: "event_1_minute", 3: "event_15_seconds"}, judges="HEIGHT"
    ),
}
_TAO = {
    "Q": Documented(flag_meanings=PMEL_QUALITY, judges=".*"),
    "S": Documented(flag_meanings=PMEL_SOURCE, judges=".*"),
    "QQ+|SS+": Documented("status_flag", is_certain=True),  # one digit for each column, which we only name
}
_NDBC_ADCP = {0: "not_evaluated", 1: "failed", 2: "questionable", 3: "passed", 4: "interpolated", 9: "missing"}
# The first match counts, so those that borrow another's file format come before it.
PROVIDERS = (
    Provider("NDBC", r"\bndbc [a-z ]*text", ("WVHT|WTMP|GST|OTMP", "DPD|APD|MWD|ATMP|DEWP|GDR|SAL|WSPD"), _NDBC),
    Provider("NDBC", "", ("water_spd", "flag1"), {"flag1": Documented(flag_meanings=_NDBC_ADCP, judges=".*")}),
    Provider("CO-OPS", "", ("Water_Level|WL|Sigma", "[ILF]"), _COOPS),
    Provider("CO-OPS", "", ("X", "R", "N|Gust"), _COOPS),
    # The flag speaks of the wave spectrum alone.
    Provider(
        "MEDS",
        "",
        ("Q_FLAG", "VCAR|VWH.?"),
        {
            "Q_FLAG": Documented(flag_meanings=_IGOSS | {7: "off_position"}, judges="V.*"),
            "LONGITUDE": Documented("longitude", "degrees_west", is_certain=True),
        },
    ),
    Provider("TAO", "", ("Q+", "S+"), _TAO),
    # A table of winds heads both its quality and its source SD, with one digit for speed and one for direction.
    Provider("TAO", "", ("UWND", "SD", "SD_2"), {"SD|SD_2": Documented("status_flag", is_certain=True)}),
    Provider("CDIP", "", (".+FlagPrimary",), {".+FlagPrimary": Documented(flag_meanings=_QARTOD)}),
    Provider("ECCC", "", ("(Dew_Point_Temp|Max_Temp|Stn_Press)_Flag",), {".+_Flag": Documented(flag_meanings=_ECCC)}),
    Provider("USGS", "", (r"X?[\d_]{6,}_cd",), {r"X?[\d_]{6,}_cd": Documented(flag_meanings=_USGS)}),
    Provider("NERRS", "", ("[Ff]_.+",), {"[Ff]_.+": Documented(flag_meanings=_NERRS)}),
    Provider("WOCE", r"\bwoce\b", flag_meanings={2: "good", 3: "questionable", 4: "bad", 5: "missing", 9: "missing"}),
    Provider("QARTOD", r"qartod|qc.agg|\bcdip\b", flag_meanings=_QARTOD),
    Provider("PMEL", r"\bpmel\b|\bgtmba\b", flag_meanings=PMEL_QUALITY),
    Provider(
        "SeaDataNet",
        r"seadatanet|sdn:l20",
        flag_meanings=_SEADATANET | {ord(str(code)): meaning for code, meaning in _SEADATANET.items()},
    ),
    Provider("IMOS", r"\bimos\b", flag_meanings=_OCEANSITES | {7: "not_used", 8: "not_used"}),
    Provider("OceanSITES", r"oceansites|copernicus|myocean|cmems|\bargo\b", flag_meanings=_OCEANSITES),
    Provider("IGOSS", r"\bigoss\b", flag_meanings=_IGOSS | {2: "inconsistent"}),
)
# What stands in place of the true units: NDBC's old headers say "mi", and a bare longitude is taken to be east.
MISSTATED_UNITS = {"nautical_mile": "mi", "degrees_west": "degrees_east"}
# The file's attributes that say whose it is.
IDENTITY_ATTRIBUTES = (
    "conventions",
    "naming_authority",
    "data_source",
    "data_type",
    "institution",
    "project",
    "source",
)
STATION_ATTRIBUTES = ("platform_code", "station", "station_id", "site_code", "wmo_platform_code")
CREDIT_ATTRIBUTES = r"acknowledg|citation|licen[cs]e|institution|history"

# Patterns for the words of a flag's meaning.
_AFFIRMED = r"(?<![a-z])(?<!not_)(?<!no_)"
REJECTED_MEANINGS = _AFFIRMED + (
    r"(bad|fail|suspect|suspicious|questionable|doubtful|dubious|improbable|impossible|poor|missing|null|invalid"
    r"|erroneous|error(?!s?_correct)|incorrect|wrong|reject|discard|unusable|unreliable|unacceptable|do_not_use|fault"
    r"|not_(good|valid|usable|ok|deployed|in_water|pass)|out_of_(\w+_)?(range|bounds|limits?|water|service)|on_deck"
    r"|(outside|beyond)_(\w+_)?(range|bounds|limits?)|(above|below|over|under|than)_(the_)?(valid_)?(max|min|upper|lower)"
    r"|exceeded|non_?functional|malfunction|broken|corrupt|(bio)?fouled|stuck|flat_?line$|spike(_detected)?$)"
)
INTERPOLATED_MEANINGS = _AFFIRMED + r"((inter|extra)polat|estimated|inferred|(gap_?)?filled)"
# These plainly leave a value usable. A meaning that is in none of the three is kept too, but is named to the user.
ACCEPTED_MEANINGS = (
    r"(?<![a-z])(good|pass|ok|valid|accept|approved|verified|correct|fair|normal|event|nominal|standard|default"
    r"|quality|highest|lower|changed|adjusted|revised|calculated|derived|calibrated|historical|trace|detection"
    r"|provisional|preliminary|real_?time|delayed|mixed|unknown|unchecked|unspecified|none|no_|not_)"
)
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
