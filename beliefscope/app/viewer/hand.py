"""A person as the policy: keys and game controllers."""

import os
import queue
from collections import deque
from typing import Any, NamedTuple

from beliefscope.agents.policy import Percept, Policy
from beliefscope.app.viewer.jobs import Cancelled
from beliefscope.episodes.steps import HAND
from beliefscope.render.text import pygame
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part

DEAD_ZONE = 0.25


class Stick(NamedTuple):
    """Each from -1 to 1."""

    right: float
    up: float


class Controllers:
    """The left stick or the cross of any game controller. Its first button means staying put."""

    def __init__(self) -> None:
        # SDL reads controllers only once it has a display and the focus, and both are Qt's.
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        pygame.display.init()
        pygame.joystick.init()
        self._open: list[Any] = []

    def read(self) -> Stick | None:
        pygame.event.clear()
        if len(self._open) != pygame.joystick.get_count():
            self._open = [pygame.joystick.Joystick(n) for n in range(pygame.joystick.get_count())]
        for pad in self._open:
            sticks = [Stick(pad.get_axis(0), -pad.get_axis(1))] if pad.get_numaxes() >= 2 else []
            for stick in (*sticks, *(Stick(*pad.get_hat(n)) for n in range(pad.get_numhats()))):
                if max(map(abs, stick)) > DEAD_ZONE:
                    return stick
            if pad.get_numbuttons() and pad.get_button(0):
                return Stick(0, 0)
        return None


class Hand:
    """The simulator's thread waits in `policy` for each action that the window's thread gives."""

    def __init__(self, scenario: Scenario, step: int, blind: bool) -> None:
        self.blind, self.step = blind, step  # the step from which the next action is taken
        self.policy = Policy(HAND, "belief" if blind else "truth", self._act, remembers=False)
        self._settings, self._world = scenario.settings, part("app.viewer", scenario.world)
        self._actions: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._controllers, self._begun = Controllers(), False
        self._held: set[str] = set()
        self._taps: deque[set[str]] = deque()  # what was down at each press since the last decision

    @property
    def hint(self) -> str:
        return f"Driving{' blind' * self.blind}: {self._world.DRIVING}, or use a controller. Esc stops."

    def press(self, control: str) -> None:
        """One of left, right, up, down, stay and gently."""
        self._held.add(control)
        self._taps.append(set(self._held))

    def release(self, *controls: str) -> None:
        """With none named, all of them."""
        self._held -= set(controls or self._held)

    def decide(self, due: bool) -> None:
        """Give the next action, unless nothing has been touched yet or the world waits for a move. In a world
        of turns each tap is one, at once. Elsewhere the taps since the last decision count as held."""
        if self._world.TURNS and self._taps:
            on = self._taps.popleft()
        elif due:
            on = self._held.union(*self._taps)
            self._taps.clear()
        else:
            return
        stick = self._controllers.read()
        up = (("up" in on) - ("down" in on)) * (0.4 if "gently" in on else 1)
        if "stay" in on or up or ("right" in on) != ("left" in on):
            stick = Stick(("right" in on) - ("left" in on), up)
        self._begun |= stick is not None
        if self._begun and (action := self._world.steer(self._settings, stick)) is not None:
            self.step += 1
            self._actions.put(action)

    def let_go(self) -> None:
        self._actions.put(None)

    def _act(self, percept: Percept) -> Any:
        if (action := self._actions.get()) is None:
            raise Cancelled
        return action
