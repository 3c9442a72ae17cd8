"""What the window remembers from one start to the next."""

import logging
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import BaseModel, Field, ValidationError

from beliefscope.errors import InputError
from beliefscope.files import finished

MAX_RECENT = 10


class KeptLayout(BaseModel):
    views: tuple[str, ...]
    charts: tuple[str, ...] = ()
    hidden: frozenset[str] = frozenset()
    overlay: bool = False
    linked: bool = False


class Preferences(BaseModel):
    theme: str = "dark"
    layouts: dict[str, KeptLayout] = {}  # by world
    recent: list[str] = []
    geometry: str = ""  # Qt's own, in hexadecimal
    panels: bool = True
    panel_width: Annotated[int, Field(ge=0, le=10_000)] = 280

    @staticmethod
    def path() -> Path:
        return platformdirs.user_config_path("beliefscope") / "preferences.json"

    @classmethod
    def load(cls) -> "Preferences":
        try:
            return cls.model_validate_json(cls.path().read_bytes())
        except (OSError, ValidationError):
            return cls()

    def save(self) -> None:
        try:
            self.path().parent.mkdir(parents=True, exist_ok=True)
            with finished(self.path(), force=True) as scratch:
                scratch.write_text(self.model_dump_json(indent=2), "utf-8")
        except (OSError, InputError) as error:
            logging.getLogger("beliefscope").warning(f"Preferences cannot be saved: {error}")

    def remember(self, source: str) -> None:
        if Path(source).exists():
            source = str(Path(source).resolve())
            self.recent = [source, *(each for each in self.recent if each != source)][:MAX_RECENT]
            self.save()
