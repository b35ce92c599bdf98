"""A study's pictures: clean ones stored once, corrupted ones rebuilt and checked."""

from functools import lru_cache

from askance.engine.errors import AskanceError, ImageError
from askance.engine.images.conditions import CORRUPTIONS
from askance.engine.images.corruption import corrupt, library_versions
from askance.engine.images.picture import Picture, marked_srgb
from askance.engine.images.reading import ImageSource, decode_picture, source_hash
from askance.store.catalog import Catalog
from askance.store.records import Condition, Rendition


class Gallery:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.clean = lru_cache(maxsize=8)(self._clean)

    def admit(self, image: ImageSource, source: str, size: int, *, verify: bool = True) -> None:
        """Store the prepared image. From then on its pixels depend on no decoder."""
        if self._catalog.has_image(source, size):
            return
        data = image.read()
        if verify and source_hash(data) != source:
            raise ImageError(f"{image.name}: changed while the run was going. Run again.")
        png = decode_picture(data, image.name, size).to_png()
        self._catalog.add_image(source, size, marked_srgb(png))

    def for_model(self, source: str, size: int, condition: Condition) -> Picture:
        """The pixels to ask about, which must be the ones that earlier answers were about."""
        picture = corrupt(self.clean(source, size), condition)
        if condition.severity:
            made = Rendition(picture.digest, library_versions())
            kept = self._catalog.keep_rendition(source, size, condition, made)
            if kept.pixels != made.pixels:
                raise AskanceError(
                    f"This machine draws {condition} differently from the one that began the "
                    f"study ({kept.libraries}), and the two must not be mixed. "
                    "Install those versions, or start a new study with --db."
                )
        return picture

    def for_viewer(self, source: str, size: int, condition: Condition) -> tuple[Picture, bool]:
        """The rebuilt pixels, and whether they are known to be the ones that the model saw."""
        if condition.severity and condition.corruption not in CORRUPTIONS:
            raise ImageError(f"askance cannot draw the corruption {condition.corruption!r}.")
        picture = corrupt(self.clean(source, size), condition)
        kept = self._catalog.rendition(source, size, condition)
        return picture, not condition.severity or bool(kept and kept.pixels == picture.digest)

    def check_unchanged(self, condition: Condition) -> None:
        """Refuse a condition whose pixels an upgrade has changed, for new images too."""
        if condition.severity:
            for source, size in self._catalog.rendered_elsewhere(condition, library_versions()):
                self.for_model(source, size, condition)

    def _clean(self, source: str, size: int) -> Picture:
        png = self._catalog.image(source, size)
        if png is None:
            raise ImageError("This answer's image is not in the study file.")
        return Picture.from_png(png)
