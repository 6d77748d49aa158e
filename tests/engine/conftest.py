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


@pytest.fixture(scope="session")
def lessons(trained):
    from tests.students import toy_lessons

    return toy_lessons(trained)


@pytest.fixture(scope="session")
def taught(trained, toy_folder, lessons, tmp_path_factory):
    """The folder of a preset's student of the toy task."""
    from dragoman_engine.distill.presets import PRESETS
    from tests.students import save, teach

    @cache
    def folder(name, steps=500):
        return save(teach(trained, lessons, PRESETS[name], steps), toy_folder, tmp_path_factory.mktemp(name))

    return folder
