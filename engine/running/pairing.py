"""The plain and the masked answer to one trial, side by side."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from askance.engine.asking.prompts import Prompt
from askance.engine.design.design import Design, checked
from askance.engine.design.options import MaskOptions, ModelChoice
from askance.engine.errors import AskanceError
from askance.engine.images.gallery import Gallery
from askance.engine.images.picture import Picture
from askance.engine.images.reading import ImageSource
from askance.engine.masking.maps import UncertaintyMap
from askance.engine.masking.overlay import draw_overlay
from askance.engine.masking.settings import MaskSettings
from askance.engine.models.registry import make_model
from askance.engine.running.plan import Plan
from askance.engine.running.trials import Subject, Trial, make_arm
from askance.store.file import Store
from askance.store.records import Answer


@dataclass(frozen=True, slots=True)
class Pair:
    plain: Answer
    masked: Answer
    overlay: Picture
    masked_fraction: float


def plan_pair(store: Store, answer: Answer, estimator: str) -> Plan:
    """Both arms run on this machine, so the pair shares a precision and a kind of device."""
    setup, item = answer.setup, answer.item
    if "prompt" not in setup.settings:
        raise AskanceError("An imported answer cannot be masked. Ask a local model the question.")
    kept = {name: setup.settings.get(name) for name in ("revision", "tiles", "precision")}
    model = make_model(checked(ModelChoice, {"name": setup.model, **kept}))
    if setup.mask == estimator:
        mask = TypeAdapter(MaskSettings).validate_python(setup.settings["mask"])
    else:
        mask = model.mask_settings(estimator, MaskOptions())
    prompt, max_tokens = Prompt(**setup.settings["prompt"]), setup.settings["max_tokens"]
    arms = [make_arm(model, prompt, each, max_tokens, setup.image_size) for each in (None, mask)]
    already_stored = ImageSource(item.image, bytes)
    subject = Subject(item.source, already_stored, [item])
    return Plan(
        Design(image_size=setup.image_size), [subject], [answer.condition], arms, store.answers
    )


def read_pair(store: Store, gallery: Gallery, plan: Plan) -> Pair:
    """The pair, once its plan has run."""
    item, condition = plan.subjects[0].items[0], plan.conditions[0]
    plain, masked = (store.answers.of_trial(Trial(item, condition, arm).key) for arm in plan.arms)
    stored = masked and masked.map_key and store.catalog.map(masked.map_key)
    if not (plain and masked and stored):
        raise AskanceError((masked and masked.error) or "The masked answer was not finished.")
    uncertainty = UncertaintyMap.from_bytes(stored)
    threshold = masked.setup.settings["mask"]["threshold"]
    picture, _ = gallery.for_viewer(item.source, masked.setup.image_size, condition)
    overlay = draw_overlay(picture, uncertainty, threshold)
    return Pair(plain, masked, overlay, uncertainty.masked_fraction(threshold))
