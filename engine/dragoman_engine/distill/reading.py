"""A differentiable pass of a decoder over the teacher's translations."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..architecture import Architecture
from ..backends.torch.backend import TorchBackend
from ..transformer import Transformer
from ..tree import PAGE, Tree
from .teacher import Lesson


def read(
    architecture: Architecture, weights: dict[str, Tensor], lessons: Sequence[Lesson], start: Sequence[int]
) -> tuple[Tensor, Tensor]:
    """The decoder's state before each token and each end, and those tokens, in the order of writing."""
    written = [lesson.translation[:: -1 if architecture.right_to_left else 1] for lesson in lessons]
    sources, targets = [lesson.source for lesson in lessons], [[*start, *tokens] for tokens in written]
    tree = Tree(sum(map(len, [*sources, *targets])) + PAGE * len(lessons), len(lessons))
    source_nodes, target_nodes = tree.add(range(len(lessons)), sources, targets)
    model = Transformer(architecture, TorchBackend(architecture, weights, tree.nodes.size))
    model.adopt(tree, source_nodes, torch.cat([lesson.encoded for lesson in lessons]))
    states = model.decode(tree, target_nodes)
    predicting = np.flatnonzero(tree.nodes["position"][target_nodes] >= len(start) - 1)
    labels = [token for tokens in written for token in (*tokens, architecture.end_token)]
    return states[torch.from_numpy(predicting)], torch.tensor(labels, device=states.device)
