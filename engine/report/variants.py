"""Names the settings in which setups of one model differ, so that they are not pooled unseen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from askance.store.records import Setup, fingerprint

PLAIN_DECODERS = ("greedy", "default")
"""A local model's baseline, and whatever a server or an imported file used."""
_LONGEST_VALUE = 40


def variant_labels(setups: Iterable[Setup]) -> dict[str, str]:
    """For each setup's id, text such as "precision=float32", or "" if it has no sibling."""
    flat = {
        setup.id: (setup, dict(_flatten(setup.settings | {"image_size": setup.image_size})))
        for setup in setups
    }
    names = sorted({name for _, settings in flat.values() for name in settings})
    seen = defaultdict[tuple[str, ...], set[str | None]](set)
    for setup, settings in flat.values():
        for name in names:
            seen[_scope(setup, name)].add(settings.get(name))
    return {
        setup.id: ", ".join(
            f"{name.removeprefix('mask.')}={value}"
            for name, value in sorted(settings.items())
            if len(seen[_scope(setup, name)]) > 1
        )
        for setup, settings in flat.values()
    }


def _scope(setup: Setup, name: str) -> tuple[str, ...]:
    """A setting is compared only among setups that no other grouping field tells apart."""
    if name == "image_size":  # It changes the pixels, so it matters between models too.
        return (name,)
    owners = {
        # A preset has a threshold for each decoder.
        "mask": f"{setup.mask} {setup.decoder}",
        "decoder": setup.decoder,
        "prompt": setup.prompt,
        "max_tokens": setup.prompt,
    }
    return setup.model, name, owners.get(name.partition(".")[0], "")


def _flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, prefix or f"{name}.")
        elif value is not None:
            text = "-".join(map(str, value)) if isinstance(value, list) else str(value)
            yield (
                prefix + name,
                text if len(text) <= _LONGEST_VALUE else f"#{fingerprint(text)[:6]}",
            )
