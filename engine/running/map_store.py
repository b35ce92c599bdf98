"""Maps are stored, so a new question, threshold or decoder costs no new estimate."""

import asyncio
from dataclasses import replace

from askance.engine.images.picture import Picture
from askance.engine.masking.maps import TokenMask, UncertaintyMap
from askance.engine.masking.settings import MapSettings
from askance.engine.models.interface import MapRequest, Model
from askance.engine.monitor import Monitor
from askance.engine.planning.keys import map_settings, treatment_settings
from askance.store.catalog import Catalog
from askance.store.records import fingerprint


def map_key(
    model: Model, picture: Picture, settings: MapSettings, under: TokenMask | None = None
) -> str:
    held = under and (under.identity[0].hex(), treatment_settings(under.treatment))
    return fingerprint(picture.digest, model.name, model.settings(), map_settings(settings), held)


class MapStore:
    """For one event loop. With no catalog, nothing is kept."""

    def __init__(self, catalog: Catalog | None, monitor: Monitor) -> None:
        self._catalog = catalog
        self._monitor = monitor
        self._under_way: dict[str, asyncio.Task[UncertaintyMap]] = {}

    async def get(
        self, model: Model, picture: Picture, settings: MapSettings, under: TokenMask | None = None
    ) -> UncertaintyMap:
        key = map_key(model, picture, settings, under)
        if key not in self._under_way:
            if self._catalog and (stored := self._catalog.map(key)):
                return UncertaintyMap.from_bytes(stored)
            request = MapRequest(picture, settings, self._monitor, under=under)
            self._under_way[key] = asyncio.create_task(self._make(key, model, request))
        return await self._under_way[key]

    async def _make(self, key: str, model: Model, request: MapRequest) -> UncertaintyMap:
        try:
            if request.settings.control:
                own = replace(request.settings, control=None)
                request = replace(request, matched=await self.get(model, request.picture, own))
            found = await model.estimate(request)
            if self._catalog:
                self._catalog.add_map(key, found.to_bytes())
            return found
        finally:
            del self._under_way[key]
