"""A student's first weights: the layers, heads and neurons of its teacher's decoder that matter most."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, islice

import torch
from torch import Tensor
from tqdm import tqdm

from ..architecture import Architecture
from ..families.student import layer_shapes

Tensors = dict[str, Tensor]
Losses = Callable[[Architecture, Tensors], Iterable[Tensor]]  # of such a model, on a few batches

_BATCHES_TO_COMPARE = 4
_BEAM = 4  # a layer that is hardly missed at first may be needed once others have gone

# A block's layers into its heads or neurons, and the one out of them.
_BLOCKS = {"self": (("qkv",), "output"), "cross": (("query", "kv"), "output"), "feed": (("up",), "down")}


def is_learnt(name: str) -> bool:
    return name.startswith("decoder.") and not name.endswith((".embedding", ".positions"))


@torch.no_grad()
def layer_choices(
    teacher: Architecture, weights: Tensors, losses: Losses, least: int
) -> list[tuple[int, ...]]:
    """For each depth, from the teacher's down to `least`, the layers that do best without the others."""

    def loss_with(kept: tuple[int, ...]) -> float:
        return float(sum(islice(losses(teacher.with_layers(kept), weights), _BATCHES_TO_COMPARE)))

    choices = [tuple(range(teacher.decoder.layers))]
    beam = choices[:]
    depths = range(teacher.decoder.layers - 1, least - 1, -1)
    for depth in tqdm(depths, "Choosing layers", leave=False, disable=None):
        shallower = {fewer for kept in beam for fewer in combinations(kept, depth)}
        beam = sorted(sorted(shallower), key=loss_with)[:_BEAM]
        choices.append(beam[0])
    return choices


def inherit(
    teacher: Architecture, weights: Tensors, student: Architecture, layers: Sequence[int], losses: Losses
) -> Tensors:
    """From these layers. The weights that it will learn are copies, and all others the teacher's own."""
    donors = {f"decoder.{number}": f"decoder.{donor}" for number, donor in enumerate(layers)}
    pruned = weights | _pruned(teacher, weights, student, list(donors.values()), losses)

    own = {name: weight for name, weight in pruned.items() if not is_learnt(name)}
    if (name := "decoder.relative_bias") in pruned:
        own[name] = bias = pruned[name].clone()
        if student.iterations:  # later tokens have been hidden so far, and so have no bias of their own
            bias[len(bias) // 2 :] = bias[: len(bias) // 2 + 1].flip(0)
    if student.iterations:
        own |= _first_fertilities(weights)
    for layer in (layer for layer, _ in layer_shapes(student) if is_learnt(layer)):
        owner = ".".join(layer.split(".")[:2])
        stored = layer.replace(owner, donors.get(owner, owner)).replace(".value", ".qkv")
        for kind in ("weight", "bias"):
            if (weight := pruned.get(f"{stored}.{kind}")) is not None:
                own[f"{layer}.{kind}"] = (weight.chunk(3)[2] if layer.endswith(".value") else weight).clone()
    return own


def _first_fertilities(weights: Tensors) -> Tensors:
    """About one for every token. Weights of zero would give the optimiser no size to go by."""
    gain = weights.get("encoder.norm.weight", torch.ones_like(weights["encoder.embedding"][0]))
    signs = torch.arange(len(gain), device=gain.device) % 2 * 2 - 1
    return {
        "decoder.fertility.weight": 0.3 * signs[None] / gain.norm(),
        "decoder.fertility.bias": gain.new_ones(1),
    }


def _pruned(
    teacher: Architecture, weights: Tensors, student: Architecture, donors: list[str], losses: Losses
) -> Tensors:
    """The donors' layers with only as many heads and neurons as the student has."""
    before, after = teacher.decoder, student.decoder
    if (before.heads, before.hidden_width) == (after.heads, after.hidden_width):
        return {}
    exits = {
        (donor, block): f"{donor}.{block}.{leaving}.weight"
        for donor in donors
        for block, (_, leaving) in _BLOCKS.items()
    }
    slopes = _slopes(teacher, weights, list(exits.values()), losses)
    worth = {
        (donor, block): slopes[name]
        .unflatten(1, (before.hidden_width if block == "feed" else before.heads, -1))
        .sum(2)
        .square()
        .sum(0)
        for (donor, block), name in exits.items()
    }
    pruned: Tensors = {}
    if (bias := weights.get("decoder.relative_bias")) is not None:
        # It goes by a head's number in all layers, so they must keep the same numbers.
        together = torch.stack([worth[donor, "self"] for donor in donors]).sum(0)
        worth |= {(donor, "self"): together for donor in donors}
        pruned["decoder.relative_bias"] = bias[:, _best(together, after.heads)]
    for (donor, block), leaving in exits.items():
        units, inner = worth[donor, block], weights[leaving].shape[1]
        kept = _best(units, after.hidden_width if block == "feed" else after.heads)
        columns = torch.arange(inner, device=kept.device).view(len(units), -1)[kept].flatten()
        pruned[leaving] = weights[leaving][:, columns]
        for name in (
            f"{donor}.{block}.{part}.{kind}" for part in _BLOCKS[block][0] for kind in ("weight", "bias")
        ):
            if name in weights:
                pruned[name] = weights[name].unflatten(0, (-1, inner))[:, columns].flatten(0, 1)
    return pruned


def _slopes(teacher: Architecture, weights: Tensors, names: list[str], losses: Losses) -> Tensors:
    """[batches, inputs] of these matrices: how the loss would change if an input were scaled."""
    watched = {name: weights[name].detach().requires_grad_() for name in names}
    found: dict[str, list[Tensor]] = {name: [] for name in names}
    for loss in losses(teacher, weights | watched):
        for name, gradient in zip(names, torch.autograd.grad(loss, list(watched.values())), strict=True):
            found[name].append((gradient * weights[name]).sum(0))
    return {name: torch.stack(rows) for name, rows in found.items()}


def _best(worth: Tensor, count: int) -> Tensor:
    return worth.topk(count).indices.sort().values
