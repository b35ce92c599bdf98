"""textual-image's sixel widget, with the cursor left on the picture's last line.

Version 0.12, the last for Python 3.11, leaves it a line lower, which garbles the rest of it.
"""

from collections.abc import Iterable

from rich.control import Control
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual_image.widget import sixel


class _Pixels(sixel._ImageSixelImpl):
    def _get_sixel_segments(self, sixel_data: str) -> Iterable[Segment]:
        region = self.screen.find_widget(self).visible_region
        back = Control.move_to(region.right, region.bottom - 1).segment.text
        return [*super()._get_sixel_segments(sixel_data), Segment(back, Style())]


class SixelImage(sixel.Image, Renderable=sixel._NoopRenderable):
    def compose(self) -> ComposeResult:
        yield _Pixels(self.image)
