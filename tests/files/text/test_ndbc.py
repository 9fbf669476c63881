import gzip

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.cf.normal_form import in_normal_form
from ocean_gapfill.simulation import simulate_buoy

OLD = "WD   WSPD GST  WVHT  DPD   APD  MWD  BAR    ATMP  WTMP  DEWP  VIS"
NEW = "#YY  MM DD hh mm WDIR WSPD GST  WVHT   DPD   APD MWD   PRES  ATMP  WTMP  DEWP  VIS"
UNITS = "#yr  mo dy hr mn degT m/s  m/s     m   sec   sec degT   hPa  degC  degC  degC  nmi"
READ = " 99  5.0  6.5  1.25  9.00  6.50  99  999.0   -.5  12.5  -1.0  5.0"
LOST = "999 99.0 99.0 99.00 99.00 99.00 999 9999.0 999.0 999.0 999.0 99.0"
MM = " MM" * 14
CODES = dict.fromkeys(["WD", "WDIR", "MWD", "ATMP", "WTMP", "DEWP"], 999) | {"BAR": 9999, "PRES": 9999}  # else 99
GENERATIONS = {
    "1998-03-04T05:00": f"YY MM DD hh {OLD}\n98 03 04 05 {READ}\n98 03 04 06 {LOST}\n",
    "1999-03-04T05:00": f"YYYY MM DD hh {OLD}\n1999 03 04 05 {READ}\n1999 03 04 06 {LOST}\n",
    "2000-03-04T05:00": f"YYYY MM DD hh {OLD} TIDE\n2000 03 04 05 {READ}\n2000 03 04 06 {LOST} 99.00\n",
    "2005-03-04T05:50": f"YYYY MM DD hh mm {OLD} TIDE\n2005 03 04 05 50 {READ} 99.00\n2005 03 04 06 50 {LOST} 99.00\n",
    "2012-03-04T05:50": f"{NEW} TIDE\n{UNITS} ft\n2012 03 04 05 50 {READ} 99.00\n2012 03 04 06 50 {LOST} 99.00\n",
    "2022-03-04T05:50": f"{NEW} PTDY TIDE\n{UNITS} hPa ft\n2022 03 04 05 50 {READ} +1.6 MM\n2022 03 04 04 50{MM}\n",
}


@pytest.mark.parametrize("first", GENERATIONS)
def test_every_generation_keeps_real_nines_and_drops_missing_codes(read, first):
    given = read(GENERATIONS[first], name="download.dat")
    assert given.time[0] == np.datetime64(first)
    ds = in_normal_form(given).sel(time=given.time)
    values = ds[list(given)].to_array().values
    np.testing.assert_array_equal(values[:12, 0], [99, 5, 6.5, 1.25, 9, 6.5, 99, 999, -0.5, 12.5, -1, 5])
    assert np.isnan(values[:, 1]).all()
    assert ds["PRES" if "PRES" in ds else "BAR"].attrs == {
        "units": "hPa",
        "standard_name": "air_pressure_at_mean_sea_level",
    }


def test_gzipped_years_of_different_generations_merge(tmp_path):
    paths = {first: tmp_path / f"46029h{first[:4]}.txt.gz" for first in GENERATIONS}
    for first, path in paths.items():
        path.write_bytes(gzip.compress(GENERATIONS[first].encode()))
    ds = og.open_record(*paths.values())
    assert "BAR" not in ds
    assert ds.PRES.dropna("time").values.tolist() == [999] * len(GENERATIONS)


def test_a_row_that_lacks_values_is_refused(read):
    with pytest.raises(og.InputError, match="line 4 has too few values"):
        read(GENERATIONS["1998-03-04T05:00"] + "98 03 04 07 120 5.0\n" + f"98 03 04 08 {READ}\n")


@pytest.mark.parametrize(
    ("name", "station"), [("vcaf1h2005.txt", "VCAF1"), ("44013.txt", "44013"), ("buoys.txt", None)]
)
def test_the_station_comes_from_ndbcs_own_file_names(read, name, station):
    assert read(GENERATIONS["2012-03-04T05:50"], name=name).attrs.get("platform_code") == station


@pytest.mark.parametrize("name", ["46029h2012.txt", "46035h1998.txt", "44013.txt"])
def test_real_files_against_plain_pandas(shared, name):
    path = shared / "provider-files" / "files" / name
    plain = pd.read_csv(path, sep=r"\s+", skiprows=lambda line: line == 1 and "1998" not in name, na_values="MM")
    ds, parts = og.open_record(path), plain.columns[: 4 + ("mm" in plain)]
    for column in plain.columns.intersection(list(ds)):
        expected = plain[column].where(plain[column] != CODES.get(column, 99))
        np.testing.assert_array_equal(ds[column], expected.groupby([plain[part] for part in parts]).first())


def test_one_record_as_netcdf_csv_and_ndbc_text_gives_the_same_estimates(tmp_path):
    names = {"wind_direction": "WDIR", "wind_speed": "WSPD", "wind_gust": "GST", "wave_height": "WVHT"}
    names |= {"air_pressure": "PRES", "air_temperature": "ATMP"}
    ds = simulate_buoy(days=20)[1][list(names)].rename(names).reset_coords(drop=True)
    ds.to_netcdf(tmp_path / "record.nc")
    frame = ds.to_dataframe()
    frame.to_csv(tmp_path / "bare.csv")
    frame.rename(columns={name: f"{name} ({ds[name].units})" for name in ds}).to_csv(
        tmp_path / "units.csv", sep=";", decimal=","
    )
    coded = frame.fillna({name: CODES.get(name, 99) for name in frame})
    rows = [f"{time:%Y %m %d %H %M} " + " ".join(map(str, row)) for time, *row in coded.itertuples()]
    (tmp_path / "record.txt").write_text("\n".join(["#YY MM DD hh mm " + " ".join(frame), *reversed(rows), ""]))
    expected = og.fill_gaps(og.open_record(tmp_path / "record.nc"))
    assert expected.WSPD.notnull().all()
    for name in ("units.csv", "bare.csv", "record.txt"):
        xr.testing.assert_equal(og.fill_gaps(og.open_record(tmp_path / name)), expected)


def test_a_header_in_capitals_is_still_ndbcs_and_another_loggers_is_not(read):
    text = GENERATIONS["2012-03-04T05:50"]
    xr.testing.assert_equal(read(text.replace("hh mm", "HH MM")), read(text))
    assert read(text.replace("hh mm", "HH MM")).source == "NDBC text"
    assert "source" not in read("YYYY MM DD HH level\n2012 03 04 05 1.5\n2012 03 04 06 1.6\n").attrs
