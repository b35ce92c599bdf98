"""One picture on the whole screen, or a part of it."""

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from askance.engine.images.picture import Picture
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.widgets.footer import KeyBar
from askance.tui.widgets.picture import PictureView

_FEWEST_PIXELS = 24


class ZoomScreen(Modal[None]):
    BINDINGS = [
        key("escape,v,q", "dismiss", "Back", name="close_zoom"),
        key("plus,equals_sign", "magnify(2)", "Closer", name="closer", display="+"),
        key("minus", "magnify(0.5)", "Further", name="further", display="-"),
        key("left,h", "move(-1, 0)", "Pan", name="pan_left", display="←↑↓→"),
        key("right,l", "move(1, 0)", name="pan_right"),
        key("up,k", "move(0, -1)", name="pan_up"),
        key("down,j", "move(0, 1)", name="pan_down"),
        key("V", "open_whole", "Image viewer", name="open_picture"),
    ]

    def __init__(self, picture: Picture, caption: str) -> None:
        super().__init__()
        self._picture, self._caption = picture, caption
        self._factor, self._centre = 1, [0.5, 0.5]

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        yield PictureView()
        yield KeyBar()

    def on_mount(self) -> None:
        self._present()

    def action_magnify(self, by: float) -> None:
        if min(self._picture.size) / (factor := max(1, int(self._factor * by))) >= _FEWEST_PIXELS:
            self._factor = factor
            self._present()

    def action_move(self, across: int, down: int) -> None:
        self._centre[0] += across / self._factor / 3
        self._centre[1] += down / self._factor / 3
        self._present()

    def action_open_whole(self) -> None:
        from askance.tui.viewer import open_in_viewer

        self.notify(open_in_viewer(self._picture), markup=False)

    def _present(self) -> None:
        half = 0.5 / self._factor
        self._centre = [min(max(each, half), 1 - half) for each in self._centre]
        (width, height), (x, y) = self._picture.size, self._centre
        rows = slice(round((y - half) * height), round((y + half) * height))
        columns = slice(round((x - half) * width), round((x + half) * width))
        self.query_one(PictureView).put(Picture(self._picture.pixels[rows, columns]))
        scale = f"  {width}×{height} px · {self._factor}×"
        self.query_one("#title", Static).update(
            Text.assemble((self._caption, "bold"), (scale, "dim"))
        )
