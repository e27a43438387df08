from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The manual's tests are the longest. If they came last, the other workers would stand idle."""
    items.sort(key=lambda item: item.path.name != "test_manual.py")
