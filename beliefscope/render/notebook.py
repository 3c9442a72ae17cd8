"""How runs and pictures show themselves in a notebook."""

import base64
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

LONGEST = 60.0  # s. A longer run is sped up, since the video is stored in the notebook.


class Picture(np.ndarray):
    """An RGB array that a notebook shows as an image."""

    def _repr_png_(self) -> bytes | None:
        import imageio.v3

        shows = self.ndim == 3 and self.shape[2] == 3 and self.dtype == np.uint8 and self.size
        return imageio.v3.imwrite("<bytes>", np.asarray(self), extension=".png") if shows else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is a plain array or number."""
        return np.asarray(array)[()] if return_scalar or not array.ndim else np.asarray(array)


def video_tag(run: Any) -> str:
    from beliefscope.render.export import export

    with tempfile.TemporaryDirectory() as folder:
        path = export(
            run,
            Path(folder) / "run.mp4",
            size=(1280, 720),
            fps=20,
            speed=min(10_000, max(1.0, run.duration / LONGEST)),
        )
        data = base64.b64encode(path.read_bytes()).decode()
    return f'<video controls muted style="max-width: 100%" src="data:video/mp4;base64,{data}"></video>'
