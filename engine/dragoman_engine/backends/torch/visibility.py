"""Paths through the tree, as the padded indices and masks that batched attention takes."""

from typing import Literal

import numpy as np
import torch

from ...tree import Rows


class Visibility:
    """For each sentence of a pass: its rows, the cells that any of them sees, and which sees which."""

    def __init__(self, rows: Rows, path: Literal["own", "source"], place: torch.device) -> None:
        starts, lengths = rows.table[path], rows.table[f"{path}_length"]
        # Each row's path, padded by repeating its last cell.
        paths = rows.paths[starts[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)]
        sentences = np.split(np.arange(starts.size), np.flatnonzero(np.diff(rows.table["source"])) + 1)
        if path == "source":
            seen = [paths[members[0], : lengths[members[0]]] for members in sentences]
        else:
            seen = [np.unique(paths[members]) for members in sentences]

        count, height, width = len(sentences), max(map(len, sentences)), max(map(len, seen))
        row_index, cells = np.zeros((count, height), np.int64), np.empty((count, width), np.int64)
        real, mask = np.zeros((count, height), bool), np.zeros((count, height, width), bool)
        for i, (members, visible) in enumerate(zip(sentences, seen, strict=True)):
            row_index[i, : members.size], real[i, : members.size] = members, True
            cells[i], cells[i, : visible.size] = visible[0], visible
            mask[i, : members.size, : visible.size] = (paths[members][:, :, None] == visible).any(1)
        mask[~real, 0] = True  # a row that saw nothing would give NaN

        self.rows, self.real, self.cells, self.mask = (
            torch.from_numpy(array).to(place) for array in (row_index, real, cells, mask)
        )
