"""Whole models on the CPU kernels, against the torch back end."""

from dataclasses import replace

import numpy as np
import pytest

from dragoman_engine.backends.cpu.precision import wide_model
from dragoman_engine.families import read_architecture, read_weights
from dragoman_engine.search.scorer import Query
from tests.models import assert_close, encoded, everything, on_cpu, on_torch
from tests.tiny_models import VARIANTS, make_t5

PAIRS = [
    ([*range(4, 4 + source)], [*range(50, 50 - target, -1)]) for source, target in [(1, 3), (45, 30), (7, 1)]
]


def both(folder, **changes):
    architecture, weights = read_architecture(folder), read_weights(folder)
    return on_cpu(architecture, replace(wide_model(architecture, weights), **changes)), on_torch(
        architecture, weights
    )


@pytest.mark.parametrize(("cache_bits", "tolerance"), [(16, 0.004), (8, 0.4)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_wide_layers_match_floating_point(checkpoint, variant, cache_bits, tolerance):
    found, expected = (
        everything(m, *encoded(m, PAIRS)) for m in both(checkpoint(variant), cache_bits=cache_bits)
    )
    assert_close(found, expected, tolerance)


@pytest.mark.parametrize(("heads", "head_width"), [(1, 130), (2, 3), (8, 24), (12, 16), (32, 5)])
def test_no_size_of_heads_is_assumed(tmp_path, heads, head_width):
    models = both(make_t5(tmp_path, num_heads=heads, d_kv=head_width, d_model=136))
    assert_close(*(everything(model, *encoded(model, PAIRS)) for model in models), 0.02)


@pytest.mark.parametrize("backend", [0, 1], ids=["cpu", "torch"])
def test_tokens_can_come_singly_or_together_and_be_rolled_back(checkpoint, backend):
    model = both(checkpoint("t5"))[backend]
    expected = everything(model, *encoded(model, [([5, 6, 7], [0, 20, 21, 22, 23])]))

    tree, draft = encoded(model, [([5, 6, 7], [0, 20, 90, 91])])
    everything(model, tree, draft)
    [correction] = tree.extend(0, draft[1], [21])
    single = everything(model, tree, np.array([correction], np.int32))
    rest = everything(model, tree, tree.extend(0, correction, [22, 23]))
    found = np.concatenate([single.named, rest.named])
    np.testing.assert_allclose(found, expected.named[2:], atol=1e-4 if backend else 0)


def test_threads_change_nothing(tmp_path):
    folder = make_t5(tmp_path, d_model=200, d_ff=300)
    architecture = read_architecture(folder)
    packed = wide_model(architecture, read_weights(folder))
    one, three = on_cpu(architecture, packed), on_cpu(architecture, packed, threads=3)
    expected = everything(one, *encoded(one, PAIRS))
    for _ in range(50):
        np.testing.assert_array_equal(everything(three, *encoded(three, PAIRS)).named, expected.named)


@pytest.mark.parametrize("target", [[0, -1], [0, 10**6], [0] * 600], ids=["negative", "large", "long"])
def test_rows_out_of_range_never_reach_the_kernels(checkpoint, target):
    folder = checkpoint("t5")
    architecture = replace(read_architecture(folder), max_length=512)
    model = on_cpu(architecture, wide_model(architecture, read_weights(folder)))
    tree, nodes = encoded(model, [([5, 6], target)])
    with pytest.raises(ValueError, match="out of range"):
        model.decode(tree, nodes[-1:])


def test_named_words_outside_the_vocabulary_are_impossible(checkpoint):
    model = both(checkpoint("t5"))[0]
    query = Query(np.ones(1, np.int32), np.array([[-1, 10**8]], np.int32))
    assert np.isneginf(model.score(*encoded(model, [([5], [0])]), query).named).all()
