import pandas as pd
from hypothesis import settings

if pd.__version__.startswith("2."):
    import matio  # noqa: F401

    # Importing that switches on the text of pandas 3, which most users of pandas 2 are without.
    pd.reset_option("future.infer_string")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The manual's tests are the longest. If they came last, the other workers would stand idle."""
    items.sort(key=lambda item: item.path.name != "test_manual.py")
