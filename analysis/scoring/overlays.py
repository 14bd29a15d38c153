"""The seven overlays: what each is about, and which of them a turn joins."""

from collections.abc import Mapping
from dataclasses import dataclass

_HIGH_SCORE = 5
_MOST_OVERLAYS = 3


@dataclass(frozen=True)
class Overlay:
    key: str
    name: str
    _facets: str

    @property
    def description(self) -> str:
        """Each line is one facet of the subject."""
        return "\n".join(line.strip() for line in self._facets.splitlines())

    @property
    def folder(self) -> str:
        return f"conversation-{self.name}"

    @property
    def number(self) -> str:
        return self.key[:2]

    def score(self, scores: Mapping[str, float]) -> float:
        """Some versions of Sigma keep the live score under another key of the same number, such as `O7_coherence`."""
        return max((score for key, score in scores.items() if key[:2] == self.number), default=0)


OVERLAYS = (
    Overlay(
        "O1_structural",
        "structural",
        """Software architecture: components, modules, layers, interfaces, abstractions, design patterns.
        Refactoring: restructure, reorganize, decouple or modularize.
        Structure and organization: schema, class hierarchy, entry points.""",
    ),
    Overlay(
        "O2_security",
        "security",
        """Security vulnerabilities: attacks, exploits, XSS, CSRF, injection; sanitize and escape what is untrusted.
        Authentication and authorization: auth, login, OAuth, JWT, passwords, credentials, secrets, keychain.
        Permissions and privileges: denied, unsafe, insecure, sandbox, encryption, TLS, privacy.""",
    ),
    Overlay(
        "O3_lineage",
        "lineage",
        """Dependencies: imports, callers, usages, references; what depends on what.
        History and origin: git log, blame, previous commits, the original, changelog, revert.
        As we discussed earlier, mentioned previously; remember the previous conversation.""",
    ),
    Overlay(
        "O4_mission",
        "mission",
        """The goal and purpose of the project: mission, vision, objectives, principles.
        Product requirements: a feature request, its scope, motivation and audience.
        The plan and roadmap: priorities, milestones, phases, proposal.""",
    ),
    Overlay(
        "O5_operational",
        "operational",
        """Deploy and release: CI pipeline, workflow, Docker, production, publish.
        Install and configure: setup, environment, shell commands, start or restart the server.
        Git operations: commit, push, merge, rebase a branch, pull.""",
    ),
    Overlay(
        "O6_mathematical",
        "mathematical",
        """Algorithms and their complexity: sorting, recursion, traversal, heuristics, logic.
        Binary trees and heaps.
        Mathematics: math, formula, equation, theorem, proof, probability, statistics, matrix.
        Calculation: calculate, compute, arithmetic, sum, average, ratio, percentage, multiply, divide.""",
    ),
    Overlay(
        "O7_strategic",
        "coherence",
        """Testing: unit tests, test suite, assertions, coverage, regression, tests pass or fail.
        Validate and verify correctness: lint, typecheck, code review, consistency.""",
    ),
)
_BY_NUMBER = {overlay.number: overlay for overlay in OVERLAYS}


def find_overlay(name: str) -> Overlay:
    """Accept any of an overlay's names: `coherence`, `conversation-coherence`, `O7`, `strategic` or `O7_strategic`."""
    for overlay in OVERLAYS:
        key = overlay.key.lower()
        if name.strip().lower() in (overlay.name, overlay.folder, key, *key.split("_")):
            return overlay
    raise ValueError(f"there is no overlay {name!r}; choose from {', '.join(overlay.name for overlay in OVERLAYS)}")


def joined_overlays(scores: Mapping[str, float]) -> list[Overlay]:
    """Return a turn's best overlay, if it scores in any, then at most two more where it scores high.

    A tie goes to the lower number.
    """
    ranked = sorted(scores.items(), key=lambda item: (-item[1], item[0]))
    joined: list[Overlay] = []
    for key, score in ranked:
        if score <= 0 or (joined and score < _HIGH_SCORE):
            break
        if (overlay := _BY_NUMBER.get(key[:2])) and overlay not in joined:
            joined.append(overlay)
    return joined[:_MOST_OVERLAYS]
