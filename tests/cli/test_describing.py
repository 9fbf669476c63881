import pytest
import xarray as xr


def test_describe_writes_settings_that_fill_takes(run):
    said = run("describe buoy.nc -o site.toml").output
    assert "wind_speed: measurement" in said and "0 or more" in said
    run("describe buoy.nc -o site.toml", status=2)
    run("fill buoy.nc --method linear -o plain.nc")
    run("fill buoy.nc --method linear -o set.nc --settings site.toml")
    xr.testing.assert_equal(xr.load_dataset("plain.nc"), xr.load_dataset("set.nc"))


@pytest.mark.parametrize("width", [30, 60, 80])
def test_no_line_is_wider_than_the_terminal(run, buoy, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    buoy.rename(wind_speed="wind_speed_" + "measured_" * 9).to_netcdf("long.nc")
    said = run("fill long.nc --method linear --max-gap 2h -o out.nc").output + run("describe long.nc").output
    assert "depth=" in said
    assert max(map(len, said.splitlines())) <= width
