import pytest

from ocean_gapfill.cf.units import conversion, family, same_units

FAMILIES = {
    "speed": ["m s**-1", "m.s-1", "meters/second", "M/S", "knots", "kts", "km/h", "mph", "cm/sec", "meters per second"],
    "rain": ["MM/HR", "mm h-1", "in/hr", "kg m-2 s-1", "kg/m2", "mm/day"],
    "air pressure": ["hpa", "mb", "millibars", "kPa", "inHg", "hectopascal"],
    "length": ["m", "M", "Meters", "feet", "mm", "in"],
    "flux": ["W/m²", "W m-2", "w/m^2", "Wm-2", "µmol photons m-2 s-1", "watts/m2"],
    "concentration": ["mg L-1", "ug/l", "µmol/kg", "MG/M3", "ml/l", "NTU", "ppb", "micromol/l"],
    "celsius": ["C", "ºC", "celsius degree", "degrees Celsius"],
    "period": ["S", "sec", "seconds"],
    "other": ["dbar", "uatm", "S/m", "mS/cm", "Hz", "V", "Vx10^-5", "days since 2000-01-01", "no_unit", "1/0", "\0"],
}


@pytest.mark.parametrize("name", FAMILIES)
def test_families(name, capfd):
    assert {units: family(units) for units in FAMILIES[name]} == dict.fromkeys(FAMILIES[name], name)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("knots", "m/s", (1852 / 3600, 0)),
        ("degF", "C", (5 / 9, -160 / 9)),
        ("mS/cm", "S m-1", (0.1, 0)),
        ("10s deg", "degrees_true", (10, 0)),
        ("%", "1", (0.01, 0)),
        ("mm", "Mm", (1e-9, 0)),
    ],
)
def test_conversions(source, target, expected):
    assert conversion(source, target) == pytest.approx(expected)


@pytest.mark.parametrize(
    "pair",
    [("psu", "g/kg"), ("g/kg", "1"), ("0.001", "1"), ("degT", "degree_magnetic"), ("s", "Hz"), ("rad", "1"), ("", "m")],
)
def test_what_only_looks_convertible_is_not(pair):
    assert conversion(*pair) is None


@pytest.mark.parametrize("pair", [("PSU", "1e-3"), ("psu", "1"), ("NTU", "ntu"), ("degT", "degree"), ("", "-")])
def test_spellings_of_one_unit(pair):
    assert same_units(*pair)
