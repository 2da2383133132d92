import pytest

from rotorwatch.errors import InputError
from rotorwatch.signals.bearings import CATALOGUE, catalogue_orders, orders_from_dimensions


@pytest.mark.parametrize(
    ("designation", "published"),
    [("6205", (3.5848, 5.4152, 4.7135 / 2)), ("6203", (3.0530, 4.9469, 3.9874 / 2))],
)
def test_dimensions_give_the_orders_that_cwru_publishes(designation, published):
    assert catalogue_orders(designation) == pytest.approx(published, abs=2e-4)


@pytest.mark.parametrize("size", CATALOGUE)
def test_each_listing_has_a_whole_number_of_elements(size):
    bpfo, bpfi, _ = catalogue_orders(size)
    assert bpfo + bpfi == pytest.approx(round(bpfo + bpfi), abs=1e-3)


@pytest.mark.parametrize(
    "typed",
    ["SKF 6205-2RS", " skf6205 ", "6205-2RS JEM SKF", "6205ZZ", "62052RS", "NTN-SNR 6205/C3"],
)
def test_makers_and_suffixes_do_not_matter(typed):
    assert catalogue_orders(typed) == catalogue_orders("6205")


@pytest.mark.parametrize("typed", ["", "62050", "16205", "NU6205", "6205/6203", "620", "6204"])
def test_another_size_is_never_taken_for_a_listed_one(typed):
    with pytest.raises(InputError, match="not in the catalogue"):
        catalogue_orders(typed)


@pytest.mark.parametrize("dimensions", [(2, 1, 5, 0), (9, 5, 1, 0), (9, 1, 5, 120), (9, 0, 5, 0)])
def test_impossible_dimensions_are_refused(dimensions):
    with pytest.raises(InputError, match="rolling elements"):
        orders_from_dimensions(*dimensions)
