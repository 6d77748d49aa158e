"""The setting that makes several models one: NAME=METHOD:MODEL+MODEL@WEIGHT."""

import re
from typing import Literal, NamedTuple, Self, cast, get_args

Method = Literal["selection", "fusion", "recombination", "drafting"]

_MOST_MEMBERS = 4
_FORM = re.compile(rf"([\w.-]+)=({'|'.join(get_args(Method))}):(.+)")
_MEMBER = re.compile(r"(.+?)(?:@(\d{1,6}(?:\.\d+)?))?")


class EnsembleSetting(NamedTuple):
    name: str
    method: Method
    members: tuple[str, ...]
    weights: tuple[float, ...]

    @property
    def runs_as_one(self) -> bool:
        """In the engine. The members of other ensembles search apart."""
        return self.method in ("fusion", "drafting")

    @classmethod
    def parse(cls, setting: str) -> Self:
        if not (form := _FORM.fullmatch(setting)):
            raise ValueError(f"write NAME=METHOD:MODEL+MODEL, where METHOD is {', '.join(get_args(Method))}")
        found = [_MEMBER.fullmatch(member.strip()) for member in form[3].split("+")]
        weights = {member[1]: float(member[2] or 1) for member in found if member}
        if not 2 <= len(weights) == len(found) <= _MOST_MEMBERS or not all(weights.values()):
            raise ValueError(f"an ensemble takes 2 to {_MOST_MEMBERS} different models, with weights above 0")
        if form[2] == "drafting" and len(weights) != 2:
            raise ValueError("drafting takes a model and then its drafter")
        return cls(form[1], cast(Method, form[2]), tuple(weights), tuple(weights.values()))
