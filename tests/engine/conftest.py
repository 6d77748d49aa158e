from functools import cache

import pytest


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """The folder of a tiny model's variant, or of a real model. Tests must not change it."""
    from dragoman_engine.store import find_checkpoint
    from tests.tiny_models import VARIANTS

    @cache
    def find(name):
        return VARIANTS[name](tmp_path_factory.mktemp(name)) if name in VARIANTS else find_checkpoint(name)

    return find


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("toy")


@pytest.fixture(scope="session")
def trained(toy_folder):
    """The architecture and the weights of a model that knows the toy task."""
    from tests.toy_task import train

    return train(toy_folder)
