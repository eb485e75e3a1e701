"""Batches and losses for the networks. Each batch is mirrored and turned at random."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.studio.paint import Array, Rng
from tools.training.reader_data import CELLS, CROP
from vision.networks import planes
from vision.networks.planes import DETECTOR_RADIUS, READER_PITCH, STRIDE
from vision.networks.planes import DetectorPlane as S
from vision.networks.planes import MatcherPlane as M
from vision.networks.planes import PinchPlane as P
from vision.networks.planes import ReaderPlane as R

_CENTRES = torch.arange(CELLS) * STRIDE + (STRIDE - 1) / 2
_PIXELS = np.stack(np.meshgrid(np.arange(CROP), np.arange(CROP)), axis=-1).astype(np.float32)


class Shuffle:
    """One of the eight symmetries of a square, applied to the input and undone on the output."""

    def __init__(self, rng: Rng) -> None:
        self.swap, self.flip_x, self.flip_y = rng.random(3) < 0.5
        self.flips = [axis for axis, on in ((3, self.flip_x), (2, self.flip_y)) if on]

    def _vectors(self, stack: Tensor, at: int | None) -> Tensor:
        if at is None:
            return stack
        order, sign = list(range(stack.shape[1])), torch.ones(1, stack.shape[1], 1, 1)
        if self.swap:
            order[at : at + 2] = at + 1, at
        sign[0, at : at + 2, 0, 0] = torch.tensor([1 - 2.0 * self.flip_x, 1 - 2.0 * self.flip_y])
        return (stack * sign)[:, order]

    def apply(self, stack: Tensor, vectors_at: int | None = None) -> Tensor:
        stack = self._vectors(stack, vectors_at).flip(self.flips)
        return stack.transpose(2, 3) if self.swap else stack

    def undo(self, stack: Tensor) -> Tensor:
        return (stack.transpose(2, 3) if self.swap else stack).flip(self.flips)

    def directions(self, xy: Tensor) -> Tensor:
        return self._vectors(xy[..., None, None], 0)[..., 0, 0]


def _field(batch: Array, name: str) -> Tensor:
    return torch.from_numpy(batch[name].astype(np.float32))


def _at(out: Tensor, xy: Tensor) -> Tensor:
    grid = ((xy + 0.5) / (STRIDE * out.shape[-1]) * 2 - 1)[:, :, None]
    return functional.grid_sample(out, grid, align_corners=False, padding_mode="border")[..., 0].transpose(1, 2)


def _inside(rows: Tensor, margin: float) -> Tensor:
    return (rows[..., 0] > 0) & ((rows[..., 1:3] - CROP / 2).abs() < CROP / 2 - margin).all(-1)


def _nearest(rows: Tensor, used: Tensor) -> Tensor:
    """The distance from each output cell to the nearest used point."""
    dx, dy = ((_CENTRES - rows[..., axis, None]) ** 2 for axis in (1, 2))
    return (dx[:, :, None] + (dy + 1e6 * ~used[..., None])[..., None]).amin(1).sqrt()


def _yes_no(logits: Tensor, truth: Tensor, weight: Tensor | None = None) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, weight, reduction="sum") / max(truth.numel(), 1)


def _colour(out: Tensor, names: slice, bgr: slice, truth: Tensor, weight: Tensor | float = 1) -> Tensor:
    naming = functional.cross_entropy(out[:, names], truth[:, 0].long(), reduction="none", label_smoothing=0.01)
    return (weight * (0.4 * naming + 0.7 * (out[:, bgr] - truth[:, 1:]).abs().sum(1))).sum() / max(len(out), 1)


def _behind_another(feet: Tensor, eye: Tensor) -> Tensor:
    """Which pawns have one of another colour leaning over their foot. They are rare, and the hardest to name."""
    xy = torch.view_as_complex(feet[..., 1:3].contiguous())
    lean = ((xy - torch.view_as_complex(eye[:, None, :2].contiguous())) / eye[:, 2:])[..., None]
    offset = (xy[..., None] - xy[:, None]) * lean.sgn().conj() / READER_PITCH
    in_line = (offset.imag.abs() < 0.35) & (offset.real > 0) & (offset.real < 0.3 + 1.6 * lean.abs())
    return (in_line & (feet[:, None, :, 0] != 0) & (feet[..., 3, None] != feet[:, None, :, 3])).any(2)


def reader_input(batch: Array, shuffle: Shuffle) -> Tensor:
    stacks = [
        planes.reader_input(e["seen"], e["blank"], e["marks"], (_PIXELS - e["eye"][:2]) / e["eye"][2]) for e in batch
    ]
    return shuffle.apply(torch.from_numpy(np.stack(stacks)), vectors_at=7)


def reader_loss(out: Tensor, batch: Array, shuffle: Shuffle) -> dict[str, Tensor]:
    out = shuffle.undo(out)
    spaces, feet, masks = _field(batch, "spaces"), _field(batch, "feet"), _field(batch, "masks") / 255
    gap = _nearest(feet, feet[..., 0] > 0) / READER_PITCH
    clear = (_nearest(feet, feet[..., 0] < 0) > 0.4 * READER_PITCH) * 1.0
    clear[:, :2] = clear[:, -2:] = clear[:, :, :2] = clear[:, :, -2:] = 0
    on = _inside(spaces, 7)
    seen, truth = _at(out, spaces[..., 1:3] + 0.6 * torch.randn_like(spaces[..., 1:3]))[on], spaces[on]
    ringed, standing = truth[:, 4] > 0, _inside(feet, 7)
    foot = _at(out, feet[..., 1:3] + 1.5 * torch.randn_like(feet[..., 1:3]))[standing]
    weight = 1 + 3 * _behind_another(feet, _field(batch, "eye"))[standing]
    return {
        "foot": 14 * _yes_no(out[:, R.FOOT], ((0.3 - gap) / 0.16).clamp(0, 1), clear),
        "occupied": 4 * _yes_no(seen[:, R.OCCUPIED], truth[:, 3].clamp(min=0), (truth[:, 3] >= 0) * 1.0),
        "ring": 4 * _yes_no(seen[:, R.RING], ringed * 1.0, (truth[:, 4] >= 0) * 1.0),
        "cover": 2 * _yes_no(out[:, R.COVER], masks[:, 0]) + 15 * _yes_no(out[:, R.TOPPLED], masks[:, 1]),
        "occluded": 0.3 * _yes_no(seen[:, R.OCCLUDED], truth[:, 5]),
        "pawn": _colour(foot, R.PAWN_NAME, R.PAWN_BGR, feet[standing][:, 3:], weight),
        "pen": _colour(seen[ringed], R.PEN_NAME, R.PEN_BGR, truth[ringed][:, 6:]),
    }


def detector_input(batch: Array, shuffle: Shuffle) -> Tensor:
    stack = torch.from_numpy(np.stack([planes.detector_input(e["picture"]) for e in batch]))
    return shuffle.apply(stack[:, torch.randperm(3)])


def detector_loss(out: Tensor, batch: Array, shuffle: Shuffle) -> dict[str, Tensor]:
    out = shuffle.undo(out)
    spaces, masks = _field(batch, "spaces"), _field(batch, "masks") / 255
    gap = _nearest(spaces, spaces[..., 0] > 0) / DETECTOR_RADIUS
    on = _inside(spaces, 6) & (spaces[..., 0] == 1)
    seen, truth = _at(out, spaces[..., 1:3] + 1.2 * torch.randn_like(spaces[..., 1:3]))[on], spaces[on]
    on_board, named = 1 - truth[:, 13] - truth[:, 16], truth[:, 14:15]
    clear = _nearest(spaces, spaces[..., 0] < 0) > 0.9 * DETECTOR_RADIUS
    near_goal = _nearest(spaces, spaces[..., 4] > 0) < 1.6 * DETECTOR_RADIUS
    linked = _field(batch, "linked")[:, None, None]
    return {
        "centre": 10 * _yes_no(out[:, S.CENTRE], ((0.7 - gap) / 0.45).clamp(0, 1), (1.0 + near_goal) * clear),
        "goal": 2 * _yes_no(seen[:, S.GOAL], truth[:, 4]),
        "kind": 2 * _yes_no(seen[:, S.KIND], truth[:, 7:11], named.expand(-1, 4)),
        "ring": 2 * _yes_no(seen[:, S.CIRCLED : S.FILLED + 1], truth[:, 5:7]),
        "link": 3 * _yes_no(out[:, S.LINK], masks[:, 0] * linked),
        "edge": 6 * _yes_no(out[:, S.EDGE], masks[:, 1]),
        "ledge": 3 * _yes_no(out[:, S.LEDGE], masks[:, 2]),
        "face": 40 * _yes_no(out[:, S.FACE], masks[:, 3]),
        "topmost": 3 * _yes_no(seen[:, S.TOPMOST], truth[:, 15], truth[:, 13]),
        "deck": _yes_no(seen[:, S.ON_DECK], truth[:, 13]),
        "beside": 3 * _yes_no(seen[:, S.BESIDE], truth[:, 16]),
        "pawn": 12 * _yes_no(out[:, S.PAWN], masks[:, 4]),
        "size": (seen[:, S.RADIUS] - (truth[:, 3] / DETECTOR_RADIUS).log()).abs().mean(),
        "up": 0.3 * (on_board[:, None] * (seen[:, S.UP] - shuffle.directions(truth[:, 11:13])) ** 2).mean(),
    }


def matcher_input(batch: Array, shuffle: Shuffle) -> Tensor:
    """Each patch gets its own order of colours now and then, since a card may print one drawing in several hues."""
    stack = torch.from_numpy(planes.matcher_input(np.concatenate(batch["patches"])))[:, torch.randperm(3)]
    recoloured = torch.rand(len(stack)) < 0.1
    stack[recoloured] = stack[recoloured].roll(1, 1)
    return shuffle.apply(stack)


def matcher_loss(out: Tensor, batch: Array, _shuffle: Shuffle) -> dict[str, Tensor]:
    """Each patch is to point at the mean embedding of the other plain patches of its kind; a goal at two of them."""
    truth = _field(batch, "truths")
    out, kinds = out.reshape(*truth.shape[:2], -1), truth[..., :4]
    goal, embeddings = kinds.sum(-1) - 1, functional.normalize(out[..., M.EMBEDDING], dim=-1)
    members = kinds * (1 - goal[..., None]) * (1 - 0.8 * truth[..., 6:])
    sums = (members.transpose(1, 2) @ embeddings)[:, None] - members[..., None] * embeddings[:, :, None]
    fits = M.SHARPNESS * (functional.normalize(sums, dim=-1) * embeddings[:, :, None]).sum(-1)
    shares = kinds / (1 + goal[..., None])
    alike = functional.kl_div(fits.log_softmax(-1), shares, reduction="none").sum(-1)
    return {
        "plain": 2 * (alike * (1 - goal)).mean(),
        "pairs": 3 * (alike * goal).mean(),
        "goal": 2 * _yes_no(out[..., M.GOAL], goal),
        "kind": 3 * _yes_no(out[..., M.KIND], kinds, truth[..., 4:5].expand_as(kinds)),
        "ring": 3 * _yes_no(out[..., M.CIRCLED : M.FILLED + 1], truth[..., 5:]),
    }


def pinch_input(batch: Array, shuffle: Shuffle) -> Tensor:
    colours = torch.randperm(3).numpy()
    stacks = [planes.pinch_input(e["pictures"][..., colours], e["xy"]) for e in batch]
    return shuffle.apply(torch.from_numpy(np.concatenate(stacks)))


def pinch_loss(out: Tensor, batch: Array, shuffle: Shuffle) -> dict[str, Tensor]:
    """The frames are pooled by attention, as in `vision.cards.fingertip`. Scoring each alone too speeds learning."""
    xy = _field(batch, "xy").repeat_interleave(len(out) // len(batch), dim=0)
    corners = _at(shuffle.undo(out), xy).reshape(len(batch), -1, 4, P.COUNT)
    held, telling = corners[..., P.HELD], corners[..., P.TELLING].mean(2)
    attention = functional.pad(telling, (0, 1)).softmax(1)[:, :-1]
    pooled = (attention[..., None] * held).sum(1)
    return {"card": -pooled.log_softmax(1)[:, 0].mean(), "frame": -0.5 * held.log_softmax(2)[..., 0].mean()}
