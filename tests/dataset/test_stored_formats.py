"""Dataset folders that earlier releases wrote."""

from pathlib import Path

import pytest

from synthdet.formats.opening import open_dataset

STORED = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("name", "stored"), [("format-1", "17da53d8abf704ad5739"), ("format-2", "d6970e1d74f1f9863ecd")]
)
def test_the_fingerprints_that_exports_have_stored_stay_valid(name, stored):
    assert open_dataset(STORED / name).fingerprint == stored
