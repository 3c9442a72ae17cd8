import json

import numpy as np
import pytest
from mcap.reader import make_reader

import beliefscope
from beliefscope import InputError
from beliefscope.agents.policy import load_policy
from beliefscope.episodes.episode import prepare
from beliefscope.episodes.loop import simulate


def test_every_step_reads_back_as_it_was_simulated(short, tmp_path):
    short.save(tmp_path / "a.mcap")
    loaded = beliefscope.load(tmp_path / "a.mcap")
    records = list(simulate(short.scenario, load_policy(short.scenario, None, None), keep=10_000))
    assert len(loaded) == len(records) == 7 and loaded.complete
    assert loaded.scenario.fingerprint == short.scenario.fingerprint
    for k in (6, 0, 3, 5, 1, 4, 2):
        step, record = loaded[k], records[k]
        assert (step.row, step.latent.truth, step.observation.observation) == (
            record.row,
            record.truth,
            record.observation,
        )
        belief = step.belief.belief
        assert (belief.summary, belief.estimates) == (record.belief.summary, record.belief.estimates)
        assert np.array_equal(belief.particles, record.belief.particles)
        assert np.array_equal(belief.patches, record.belief.patches)


def test_the_plain_mcap_library_reads_it(short):
    with short.path.open("rb") as stream:
        found = list(make_reader(stream, validate_crcs=True).iter_messages("/step"))
    assert [json.loads(message.data)["reward"] for _, _, message in found] == short.columns["reward"].tolist()
    assert [message.log_time for _, _, message in found] == [k * 200_000_000 for k in range(7)]
    assert "total_reward" in json.loads(found[0][0].data)["properties"]


def test_a_recording_can_be_simulated_again_to_the_byte(short):
    assert beliefscope.run(short.path).path.read_bytes() == short.path.read_bytes()


def test_each_step_is_readable_as_soon_as_it_is_simulated():
    episode = prepare(steps=4, particles=50)
    for step in episode.record():
        assert (episode.open().decisions, episode.open().complete) == (step, step == 4)


def test_a_file_cut_anywhere_gives_its_whole_steps_or_one_error(short, tmp_path):
    data, lengths = short.path.read_bytes(), []
    for cut in [*range(0, len(data), 997), len(data) - 1]:
        (tmp_path / "cut.mcap").write_bytes(data[:cut])
        try:
            run = beliefscope.load(tmp_path / "cut.mcap")
        except InputError:
            lengths.append(0)
        else:
            lengths.append(len(run))
            assert run[-1].row == short[len(run) - 1].row and run.complete == (len(run) == 7)
    assert lengths == sorted(lengths) and set(lengths) == set(range(8))


def test_damage_to_one_step_spares_the_others(short, tmp_path):
    data = bytearray(short.path.read_bytes())
    data[short._offsets[2 * 3] + 5000] ^= 0xFF
    (tmp_path / "hurt.mcap").write_bytes(data)
    run = beliefscope.load(tmp_path / "hurt.mcap")
    with pytest.raises(InputError, match="step 3 is damaged"):
        run[3]
    assert run[4].latent.truth == short[4].latent.truth and run[2].row == short[2].row


def test_a_byte_spoilt_anywhere_gives_true_steps_or_one_error(short, tmp_path):
    data, rng, outcomes = short.path.read_bytes(), np.random.default_rng(0), set()
    heads = [offset + k for offset in short._offsets[4:8] for k in range(0, 60, 2)]  # of some chunks
    for place in *rng.integers(len(data), size=60), *range(0, short._offsets[0], 97), *heads:
        (tmp_path / "hurt.mcap").write_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        try:
            run = beliefscope.load(tmp_path / "hurt.mcap")
            for k, step in enumerate(run):
                assert (step.row, step.latent.truth) == (short[k].row, short[k].latent.truth)
                assert np.array_equal(step.belief.belief.particles, short[k].belief.belief.particles)
            outcomes.add(run.complete)
        except InputError:
            outcomes.add("error")
    assert outcomes == {True, False, "error"}


def test_a_damaged_header_is_never_believed(short, tmp_path):
    (tmp_path / "hurt.mcap").write_bytes(
        short.path.read_bytes().replace(b'"tile_size":0.585', b'"tile_size":0.685')
    )
    with pytest.raises(InputError, match="header is damaged"):
        beliefscope.load(tmp_path / "hurt.mcap")


def test_a_newer_format_is_refused_by_name(short, tmp_path):
    data = short.path.read_bytes().replace(b"format\x01\x00\x00\x001", b"format\x01\x00\x00\x009")
    (tmp_path / "new.mcap").write_bytes(data)
    with pytest.raises(InputError, match="format 9"):
        beliefscope.load(tmp_path / "new.mcap")


def test_large_clouds_are_kept_whole_only_on_request():
    kept = [
        beliefscope.run(steps=1, particles=12_000, all_particles=whole)[1].belief.belief
        for whole in (False, True)
    ]
    assert [len(belief.particles) for belief in kept] == [10_000, 12_000]
    assert kept[0].summary == kept[1].summary


def test_an_existing_file_survives_unless_forced_by_a_run_that_works(tmp_path):
    path = tmp_path / "evidence.mcap"
    path.write_text("precious")
    for options in ({}, {"force": True, "policy": lambda percept: [1, 1, 1][percept.step]}):
        with pytest.raises(InputError):
            beliefscope.run(steps=9, output=path, **options)
        assert path.read_text() == "precious"
    assert beliefscope.run(steps=1, output=path, force=True).decisions == 1


def test_a_run_that_fails_keeps_its_steps_and_says_so(tmp_path, caplog):
    with pytest.raises(InputError, match="at decision 4"):
        beliefscope.run(output=tmp_path / "a.mcap", policy=lambda percept: [1, 1, 1][percept.step])
    assert beliefscope.load(tmp_path / "a.mcap").decisions == 3 and "first 3 decisions" in caplog.text


def test_it_holds_no_account_names(tmp_path):
    run = beliefscope.run(steps=1, overrides={"wandb.entity": "my-account"})
    assert b"my-account" not in run.path.read_bytes()


def test_truth_moves_at_the_physics_rate_and_ends_on_each_decision(village):
    poses = [village.latent_at(4 + tick / 30).truth.position for tick in range(7)]
    assert (poses[0], poses[6]) == (village[20].latent.truth.position, village[21].latent.truth.position)
    assert np.hypot(*np.diff(poses, axis=0).T)[-1] * 30 == pytest.approx(village[21].latent.truth.speed)
    assert len(set(poses)) == 7
