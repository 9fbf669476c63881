import inspect
import json
import re
import shutil
from enum import Enum
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.core.panel import Quantity, Series
from ocean_gapfill.files.models import read_model, write_model
from ocean_gapfill.files.models.schema import SCHEMA
from ocean_gapfill.methods.bridge.roughness import Roughness

OLD_MODEL = Path(__file__).parents[1] / "released/0.1.0/buoy.kriging.model.nc"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "site.model.nc"


def holding(array):
    return Roughness(1.0, array, array)


def write_structure(path, version, structure):
    text = np.frombuffer(json.dumps(structure).encode(), np.uint8)
    xr.Dataset({"structure": ("n", text)}, attrs={"model_format_version": version}).to_netcdf(path)


@pytest.mark.parametrize("tag", SCHEMA)
def test_the_schema_agrees_with_the_class(tag):
    entry = SCHEMA[tag]
    stored = entry.python_class
    assert f"{stored.__module__}.{stored.__name__}" == f"ocean_gapfill.{entry.python}"
    arguments = ["name"] if issubclass(stored, Enum) else inspect.signature(stored).parameters
    assert sorted(map(entry.attribute, entry.fields)) == sorted(arguments)
    assert "tag" not in entry.fields


@pytest.mark.parametrize(
    "array",
    [
        np.array([[np.nan, np.inf], [0.1, 9.969209968386869e36]]),  # the last is NetCDF's default fill value
        np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        np.arange(12)[::3],
        np.array([True, False]),
        np.array([1 + 2j, 3j]),
        np.array([255, 0], np.uint8),
        np.zeros((0, 3), np.float32),
        np.array(4.5),
    ],
)
@pytest.mark.parametrize("before", [(), (holding(np.ones(3)),)], ids=["alone", "after another type"])
def test_arrays_come_back_exactly(path, array, before):
    write_model((*before, holding(array), holding(array)), path)
    for back in read_model(path)[-2:]:
        np.testing.assert_array_equal(back.hurst, array, strict=True)
        assert np.isfortran(back.hurst) == np.isfortran(array)
        assert back.hurst.flags.writeable


def test_objects_and_scalars_come_back(path):
    tree = (Series("é[depth=1]", quantity=Quantity.RAIN, lower=0.0), {("a", 1): (None, True, 2**70, 0.1)})
    write_model(tree, path)
    assert repr(read_model(path)) == repr(tree)


def test_thousands_of_arrays_share_a_few_variables(path):
    write_model([holding(np.full(3, float(number))) for number in range(3000)], path)
    assert list(xr.load_dataset(path)) == ["structure", "roughness.hurst", "roughness.amplitude"]
    assert read_model(path)[1234].amplitude.tolist() == [1234] * 3


def test_a_plain_netcdf_reader_finds_named_arrays_and_no_python_name(path):
    model = og.load_model(OLD_MODEL)
    model.save(path)
    ds = xr.load_dataset(path)
    text = ds.structure.item().decode()
    assert "ocean_gapfill" not in text and "Fitted" not in text
    assert all(variable.long_name for variable in ds.values())

    objects = []
    json.loads(text, object_hook=lambda node: objects.append(node) or node, parse_constant=pytest.fail)
    where = next(node for node in objects if node.get("tag") == "kriging")["cycles"]["sine"]
    values = ds[where["variable"]].values[where["start"] :][: np.prod(where["shape"])]
    expected = model.ensembles[0].members[0].cycles.sine
    np.testing.assert_array_equal(values.reshape(where["shape"], order=where["order"]), expected)


@pytest.mark.parametrize(
    ("version", "structure", "cause"),
    [
        (1, {"module": "fractions", "class": "Fraction", "fields": {}}, "no part of a model"),
        (2, {"tag": "fractions.Fraction"}, "no part of a model"),
        (2, {"tag": "series", "label": "sst"}, "differs from the schema in circular"),
        (2, {"tag": "quantity", "name": 3}, "damaged"),
        (2, {"variable": "absent", "start": 0, "shape": [1], "dtype": "float64", "order": "C"}, "damaged"),
        (2, [], "holds no model"),
        (99, [], "model format 99"),
    ],
)
def test_a_structure_outside_the_schema_is_refused(path, version, structure, cause):
    write_structure(path, version, structure)
    with pytest.raises(og.InputError, match=cause):
        og.load_model(path)


def test_a_changed_number_is_noticed(path):
    write_model(holding(np.random.default_rng(0).random(20_000)), path)
    content = bytearray(path.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    path.write_bytes(content)
    with pytest.raises(og.InputError, match="cannot be read as a model"):
        read_model(path)


def test_a_record_a_cut_file_and_no_file_are_refused(path):
    with pytest.raises(og.InputError, match="cannot be read as a model"):
        read_model(path)
    xr.Dataset({"sst": ("time", [1.0])}).to_netcdf(path)
    with pytest.raises(og.InputError, match="not a saved model"):
        read_model(path)
    write_model(holding(np.arange(1000.0)), path, overwrite=True)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(og.InputError, match="cannot be read as a model"):
        read_model(path)


def test_loading_an_old_model_leaves_its_file_alone(path):
    shutil.copy(OLD_MODEL, path)
    og.load_model(path)
    assert path.read_bytes() == OLD_MODEL.read_bytes()
    with netCDF4.Dataset(path) as file:
        assert file.model_format_version == 1


def test_the_manual_names_only_tags_of_the_schema(request):
    page = (request.config.rootpath / "docs/model-format.md").read_text("utf-8")
    table = page.partition("| tag |")[2].partition("\n\n")[0]
    assert {"model"} <= set(re.findall(r"`(\w+)`", table)) <= set(SCHEMA)
