"""A logged belief, in whatever form, as one that can be drawn and scored; or the reason that it cannot be."""

import numpy as np

from beliefscope.belief import density
from beliefscope.belief.cloud import WholeBelief
from beliefscope.belief.gaussians import mixture
from beliefscope.belief.histogram import histogram
from beliefscope.belief.particles import effective_size
from beliefscope.sim.planar.records import Estimates

FURTHEST = 1e15  # a number beyond this is a filter that has blown up


def fault(arrays: dict[str, np.ndarray]) -> str | None:
    """The event that says what is wrong with it, if anything is. INVALID explains each."""
    weights = arrays["weights"]
    if not np.isfinite(weights).all():
        return "nan_weights"
    if (weights < 0).any():
        return "negative_weights"
    if not weights.any():
        return "zero_weights"
    if not all((abs(array) < FURTHEST).all() for name, array in arrays.items() if name != "weights"):
        return "nan_belief"
    if (covariances := arrays.get("covariances")) is not None:
        sizes = np.linalg.eigvalsh(covariances)
        skew = abs(covariances - covariances.swapaxes(1, 2)).max(axis=(1, 2))
        if (sizes[:, 0] <= 1e-14 * sizes[:, -1].clip(1e-100)).any() or (skew > 1e-4 * sizes[:, -1]).any():
            return "bad_covariance"
    return None


def summarised(arrays: dict[str, np.ndarray]) -> WholeBelief:
    weights = arrays["weights"] / arrays["weights"].max()
    weights /= weights.sum()
    if "means" in arrays:
        means, covariances = arrays["means"], arrays["covariances"]
        belief = mixture(means[weights > 0], covariances[weights > 0], weights[weights > 0])
        form = "mixture" if len(means) > 1 else "Gaussian"
        given = Estimates(
            form=form, weights=weights.tolist(), means=means.tolist(), covariances=covariances.tolist()
        )
        return WholeBelief(belief.summary, belief.patches, _kept(np.empty((0, 2)), weights[:0]), given)
    if "extent" in arrays:
        summary, patches, centres = histogram(weights, tuple(arrays["extent"]))
        return WholeBelief(
            summary, patches, _kept(centres[weights > 0], weights[weights > 0]), Estimates(form="grid")
        )
    particles = arrays["particles"]
    poses = np.zeros((3, len(particles)))
    poses[: particles.shape[1]] = particles.T
    # Many filters are logged just after resampling, so copies of one particle count as one.
    copies = np.unique(poses[0] + 1j * (poses[1] + np.pi * poses[2]), return_inverse=True)[1]
    count = effective_size(np.bincount(copies, weights))
    # The cloud's own size is the only scale that there is. With few particles, a stray one must not be a
    # mode, and the usual smoothing would fit the regions so closely that a calibrated filter looked
    # overconfident.
    offsets = poses[:2] - np.einsum("ij,j", poses[:2], weights)[:, None]
    gap = np.sqrt(np.einsum("ij,ij,j", offsets, offsets, weights)) * np.clip(3 * count ** (-1 / 3), 0.1, 0.75)
    smoothing = np.clip(1.6 * count ** (-1 / 6), density.BANDWIDTH, 1)
    least = np.clip(5 / count, density.MIN_MASS, 0.1)
    summary, patches, _ = density.summarise(poses, weights, max(gap, density.MIN_SPREAD), smoothing, least)
    if particles.shape[1] == 2:
        modes = tuple(mode.model_copy(update={"heading": None}) for mode in summary.modes)
        flat = {
            "modes": modes,
            "mean": summary.mean[:2],
            "covariance": tuple(row[:2] for row in summary.covariance[:2]),
        }
        summary = summary.model_copy(update=flat)
    return WholeBelief(
        summary.model_copy(update={"effective_size": count}), patches, _kept(particles, weights), Estimates()
    )


def _kept(poses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    kept = np.empty(len(poses), WholeBelief.ARRAYS["particles"])
    kept["position"] = poses[:, :2]
    kept["heading"] = poses[:, 2] if poses.shape[1] > 2 else np.nan
    kept["weight"] = weights
    return kept
