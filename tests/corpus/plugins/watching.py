"""A pytest plugin that shuffles the tests, or keeps every site of production open."""

import random

from mockfidelity.observe.attention import Attention


def pytest_addoption(parser):
    parser.addoption("--shuffle", type=int, metavar="SEED")
    parser.addoption("--never-rest", action="store_true")


def pytest_load_initial_conftests(early_config):
    if early_config.known_args_namespace.never_rest:
        Attention.runs_granted = lambda attention, watchpoint: 1_000_000


def pytest_collection_modifyitems(config, items):
    """Shuffle the files, and the tests within each. Mixing files would set their shared fixtures up many times."""
    if (seed := config.getoption("--shuffle")) is not None:
        shuffler, files = random.Random(seed), sorted({item.path for item in items})
        shuffler.shuffle(files)
        shuffler.shuffle(items)
        items.sort(key=lambda item: files.index(item.path))
