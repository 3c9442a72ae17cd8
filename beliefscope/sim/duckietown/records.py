"""What a step of this world shows to policies, recordings and views. Plain data, with no kernels."""

from beliefscope.files import Data
from beliefscope.sim.duckietown.names import Kind
from beliefscope.sim.records import ticks_within

BELIEF = "cloud"


class Pose(Data):
    x: float
    z: float
    heading: float


class Raw(Data):
    """The raw state. `tile` is 0 straight, 1 left or 2 right; `duck` is 0 none, 1 and 2 beside the road
    (far, near), 3 and 4 crossing (far, near)."""

    d: float
    phi: float
    v: float
    tile: int
    d_stop: float | None
    sigma_stop: bool
    duck: int


class Projection(Data):
    """The task's view of a state: privileged if that state is the true one."""

    raw: Raw
    index: tuple[int, ...]
    features: tuple[float, ...]
    quantities: tuple[float | None, ...]  # the features in their own units; None where absent


class Mover(Pose):
    """A duck or a driving Duckiebot, in the order of `Town.movers`."""

    active: bool
    shown: bool


class Truth(Data):
    pose: Pose
    speed: float
    movers: tuple[Mover, ...]
    projection: Projection
    stop_line: tuple[tuple[float, float], tuple[float, float]] | None  # its ends, across the lane frame
    ticks: tuple[tuple[tuple[float, float, float], ...], ...]  # poses on the way here: robot, then movers

    @property
    def position(self) -> tuple[float, float]:
        return self.pose.x, self.pose.z

    def towards(self, later: "Truth", fraction: float) -> "Truth":
        """The truth at the last tick within that fraction of the next decision. Projections, which are
        read once per decision, stay as they were."""
        ticks = ticks_within(fraction, later.ticks)
        if ticks == 0:
            return self
        robot, *others = (dict(zip(Pose.model_fields, pose, strict=True)) for pose in later.ticks[ticks - 1])
        movers = tuple(
            Mover(**pose, shown=new.shown, active=new.active or (pose["x"], pose["z"]) != (new.x, new.z))
            for pose, new in zip(others, later.movers, strict=True)
        )
        return self.model_copy(update={"pose": Pose(**robot), "movers": movers})


class LaneReading(Data):
    offset: float  # m to the right of the lane's centre
    heading: float  # rad to the right of the lane's direction


class Detection(Data):
    kind: Kind
    range: float  # m from the camera
    bearing: float  # rad, to the left


class Observation(Data):
    lane: LaneReading | None  # None in a dropout, or off the road
    distance: float  # m since the last decision, by odometry
    turn: float  # rad to the left since the last decision
    detections: tuple[Detection, ...]


class Place(Data):
    x: float
    z: float
    probability: float


class DuckBelief(Data):
    places: tuple[Place, ...]  # where it may be, likeliest first
    crossing: float  # the probability that it is walking now
    shown: float


class Estimates(Data):
    """What the belief says besides the robot's pose."""

    ducks: tuple[DuckBelief, ...]
    duckiebots: tuple[Pose, ...]  # those that drive; their paths hold no chance
    projection: Projection  # of the heaviest mode, with a stop memory that runs on these estimates
    intervals: tuple[tuple[float, float] | None, ...]  # the middle 90% of each of its `quantities`
