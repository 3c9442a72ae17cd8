"""The runs in the window, and every way to get another: opening, running again, branching and driving."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from beliefscope.app.viewer.hand import Hand
from beliefscope.app.viewer.jobs import Job, Worker
from beliefscope.app.viewer.messages import Messages
from beliefscope.app.viewer.panes import Panes
from beliefscope.app.viewer.playhead import Playhead
from beliefscope.app.viewer.preferences import Preferences
from beliefscope.app.viewer.track import Made, Track
from beliefscope.episodes.branching import prepare_branch
from beliefscope.episodes.comparison import MAX_RUNS, check_comparable
from beliefscope.episodes.episode import Episode, check_simulated, prepare
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.episodes.steps import HAND
from beliefscope.errors import InputError
from beliefscope.fuzzing.records import Survey, is_survey

Arrival = Callable[[Track], None]


class Tracks:
    """What is shown stays until its replacement has a step to show, so a failure loses nothing."""

    def __init__(
        self, playhead: Playhead, panes: Panes, preferences: Preferences, messages: Messages
    ) -> None:
        self._playhead = playhead
        self._panes = panes
        self._preferences = preferences
        self._messages = messages
        self.all: list[Track] = []
        self.index = 0  # of the current one, which panels and commands are about
        self.coming: dict[Track, Arrival] = {}  # in order, with what to do once each can be shown
        self.survey: Survey | None = None  # a fuzzing run, whose groups can be chosen
        self.bug = 0  # the chosen one; 0 is the overview
        self.may_discard: Callable[[Track], bool] = lambda track: False  # asked about one that is precious
        self._simulator = Worker("simulator")  # only one, since parallel kernels want one thread

    @property
    def current(self) -> Track | None:
        return self.all[self.index] if self.all else None

    @property
    def hand(self) -> Hand | None:
        return self.current.hand if self.current and self.current.driving else None

    @property
    def shown(self) -> list[Track]:
        """A driver sees only the run that is being driven."""
        return [self.all[self.index]] if self.hand else self.all

    @property
    def jobs(self) -> list[Job]:
        return [track.job for track in (*self.coming, *(t for t in self.all if not (t.settled or t.hand)))]

    def open(
        self,
        sources: Sequence[str],
        options: dict[str, Any] | None = None,
        replacing: list[Track] | None = None,
        ready: Sequence[Made] = (),
    ) -> None:
        """Show these in place of some runs, by default all. `ready` has them already opened."""
        if replacing is None and len(sources) == 1 and is_survey(sources[0]):
            self.choose_bug(0, Survey(sources[0]))
            return
        going = list(self.all if replacing is None else replacing)
        self._check_room(len(sources) - len(going))
        if not self._clear_the_way(going):
            return

        def arrived(track: Track) -> None:
            self._place(track, going)
            self._preferences.remember(track.source)
            self.survey = None if replacing is None else self.survey
            if self.all == [track]:
                self._playhead.rewind()

        for n, source in enumerate(sources):
            recorded = is_recording(source)
            own = {} if recorded else options or {}
            make = (
                partial(ready.__getitem__, n)
                if ready
                else partial(Run if recorded else prepare, source, **own)
            )
            title = f"{'Opening' if recorded else 'Simulating'} {Path(source).name}"
            self._expect(Track(make, title, source, own), arrived)

    def choose_bug(self, number: int, survey: Survey | None = None) -> None:
        """Show a group's two runs, at the step where they part; or for 0, the overview."""
        survey = survey or self.survey
        assert survey is not None
        bug, going = survey.example(number) if number else None, list(self.all)
        if not self._clear_the_way(going):
            return
        self.survey, self.bug, self.all, self.index = survey, number, [], 0

        def arrived(track: Track) -> None:
            self._place(track, [])
            self._playhead.start_at(track.run.times[bug.parts_at if bug else 0], playing=False)

        for path in survey.paths(bug) if bug else ():
            self._expect(Track(partial(Run, path), "Opening", path, {}), arrived)

    def rerun(self, **changes: Any) -> None:
        """Simulate the current run again with other options, and stay at the same moment. That would undo a
        branch, so a branch stays beside the new run."""
        old = self.all[self.index]
        going = [] if old.run.header.origin and not old.run.header.by_hand else [old]
        self._check_room(1 - len(going))
        # A change that is still on its way must not be undone by the next.
        base = next((track for track in self.coming if track.source == old.source), old)
        if not self._clear_the_way(going):
            return
        header = old.run.header
        options = {"seed": header.seed, **base.options, **changes}  # a scenario may draw a new one each time
        options["overrides"] = {**base.options.get("overrides", {}), **changes.get("overrides", {})}
        if "agent" in changes:  # each side has a policy of its own
            options.pop("policy", None)
        elif header.by_hand and options.get("policy") in (None, HAND):
            options["policy"] = header.scenario.settings.default_policy
        track = Track(
            partial(prepare, old.source, repeat=False, **options), "Simulating", old.source, options
        )
        self._expect(track, lambda track: self._place(track, going))

    def check_unopened(self, path: Path, saved: Track) -> None:
        """A run is simulated again from the file that it came from, so that must stay as it is."""
        for track in self.all:
            if track is not saved and not track.first and Path(str(track.source)).resolve() == path.resolve():
                raise InputError(f"{path}: is open as another run. Save under another name.")

    def branching_step(self) -> int:
        """The current run's step at the cursor; or, once it has ended, the last from which it acted."""
        self._check_room(1)
        check_simulated(run := self.all[self.index].run)
        return min(run.step_at(self._playhead.time), run.decisions - run.complete)

    def branch(self, actions: Sequence[Any], policy: str, policy_input: str) -> None:
        """Add a run that leaves the current one at the cursor."""
        old = self.all[self.index]
        step = self.branching_step()
        chosen = {"policy": policy, "policy_input": policy_input}
        self._clear_the_way([])
        make = partial(prepare_branch, old.run, step, actions, policy, policy_input)
        self._expect(Track(make, "Branching", old.source, old.options | chosen, step), self._branched)

    def branch_supervised(self, step: int, threshold: float) -> None:
        """Add a run in which the supervisor has another threshold from that step on."""
        old = self.all[self.index]
        self._check_room(1)
        self._clear_the_way([])
        policy = old.options.get("policy")  # the user's own has to be named again
        fed, limits = old.run.header.policy_input, {"threshold": threshold}
        make = partial(prepare_branch, old.run, step, policy=policy, policy_input=fed, supervisor=limits)
        overrides = {**old.options.get("overrides", {}), "supervisor.threshold": threshold}
        self._expect(
            Track(make, "Branching", old.source, old.options | {"overrides": overrides}, step), self._branched
        )

    def take_over(self) -> None:
        """Branch at the cursor, and drive on by hand."""
        old, step = self.all[self.index], self.branching_step()
        self._clear_the_way([])
        hand = Hand(old.run.scenario, step, blind=False)
        make = partial(prepare_branch, old.run, step, policy=hand.policy)
        self._expect(Track(make, "Branching", old.source, old.options, step, hand), self._branched)

    def drive(self, blind: bool) -> None:
        """Start the current run's scenario again, by hand: beside it, or in place of an earlier attempt."""
        old = self.all[self.index]
        going = [old] if old.hand else []
        self._check_room(1 - len(going))
        if not self._clear_the_way(going):
            return

        def arrived(track: Track) -> None:
            self._place(track, going)
            self._playhead.rewind()

        hand = Hand(old.run.scenario, 0, blind)
        make = partial(Episode, old.run.scenario, hand.policy, origin=HAND)
        self._expect(Track(make, "Starting", old.source, old.options, 0, hand), arrived)

    def stop_driving(self) -> None:
        if self.hand:
            self.all[self.index].stop()

    def remove(self) -> None:
        if self._clear_the_way([track := self.all[self.index]]):
            self._drop(track)

    def _drop(self, track: Track) -> None:
        self.all = [each for each in self.all if each is not track]
        self.index = max(0, self.index - 1)

    def cancel(self, job: Job) -> None:
        """A run that is shown keeps the steps that it has."""
        for track in [track for track in (*self.coming, *self.all) if track.job is job]:
            track.stop()
            self.coming.pop(track, None)

    def collect(self) -> None:
        """Take in what the simulator's thread has done."""
        for track in list(self.coming):
            if not (track.job.finished.is_set() or track.opened):
                break
            arrived = self.coming.pop(track)
            if track.opened:
                arrived(track)
            else:
                self._messages.error = track.job.error
        for track in self.all:
            if not track.settled and track.collect():
                self._messages.error = track.job.error or self._messages.error
                if track.hand and track.hand.step == track.first and len(self.all) > 1:  # nothing was driven
                    self._drop(track)
                elif not (track.run.complete or track.run.header.by_hand):
                    self._messages.notice = f"{track.run.name} stops before its episode ended."

    def close(self) -> bool:
        """Stop, unless the user would rather keep a run. Returns whether it did."""
        if not self._clear_the_way(self.all):
            return False
        for track in self.all:
            track.stop()
        self._simulator.close(2 if self.all else 0)
        return True

    def _check_room(self, more: int) -> None:
        if len(self.all) + more > MAX_RUNS:
            raise InputError(f"At most {MAX_RUNS} runs can be shown together. Close one first.")

    def _clear_the_way(self, going: list[Track]) -> bool:
        """Stop what new runs would have to wait for, if the user agrees to lose what is going."""
        self.stop_driving()
        if not all(self.may_discard(track) for track in going if track.precious):
            return False
        for track in (*going, *self.coming):
            if not track.awaited:
                track.stop()
        self.coming, self._messages.error, self._messages.notice = {}, "", ""
        return True

    def _expect(self, track: Track, arrived: Arrival) -> None:
        self.coming[track] = arrived
        self._simulator.submit(track.job)

    def _branched(self, track: Track) -> None:
        self._place(track, [])
        if track.hand:
            self._playhead.rewind()
        self._playhead.start_at(track.run.times[track.first], playing=True)

    def _place(self, track: Track, going: list[Track]) -> None:
        kept = [each for each in self.all if each not in going]
        try:
            check_comparable([each.run.scenario.world for each in (*kept, track)])
        except InputError:
            track.stop()
            raise
        if not kept and self.all and self.all[0].run.scenario.map != track.run.scenario.map:
            self._panes.change(aims=())
        self.index = next((n for n, each in enumerate(self.all) if each in going), len(kept))
        self.all = [*kept[: self.index], track, *kept[self.index :]]
        self._panes.enter(track.run.scenario.world)
        if self._messages.notice.startswith("Compiling"):
            self._messages.notice = ""
