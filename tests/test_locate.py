"""locate on made-up fabrics."""

import numpy as np
import pytest
from fabrics import Fault
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from searches import DEAD, KINDS, WRONG, cluster, ends, named, plant, search, through
from synthetic import make_job

from tbtui.errors import UsageError
from tbtui.plan.job import make_plan
from tbtui.report import text
from tbtui.verdict.judge import Judge


def first_tries(ranks, **options):
    return make_plan(make_job("locate", len(ranks), job={"dry_run": True}, **options), ranks).rounds


def only_in(rounds, fault):
    return lambda round_, transfer: fault(round_, transfer) if round_.id in rounds else 1


@given(st.integers(2, 21), st.booleans())
@settings(max_examples=12)
def test_the_cover_stays_on_the_rails_and_gives_every_end_a_partner(hosts, verbs):
    ranks = cluster(hosts, gpus=2, verbs=verbs)
    rounds = [round_ for round_ in first_tries(ranks) if round_.labels["step"] == "NIC links"]
    pairs = [ends(transfer) for round_ in rounds for transfer in round_.transfers]
    assert len(rounds) <= 3
    assert len(set(pairs)) == len(pairs)
    assert len({src for src, _ in pairs}) == len({dst for _, dst in pairs}) == hosts * (1 + verbs)
    assert all(src.partition(":")[2] == dst.partition(":")[2] for src, dst in pairs)
    assert all(len({ends(t)[0] for t in round_.transfers}) == len(round_.transfers) for round_ in rounds)


def test_storage_nics_are_left_out_unless_they_are_named():
    ranks = [replace(r, nics=[replace(r.nics[0], gbit=100), *r.nics[1:]]) for r in cluster(4, gpus=3)]

    def rails(**options):
        return {t.src_nic.partition(":")[2] for t in first_tries(ranks, **options)[1].transfers}

    assert (rails(), rails(TB_NIC_FILTER="nic.")) == ({"nic1", "nic2"}, {"nic0", "nic1", "nic2"})
    with pytest.raises(UsageError, match="TB_NIC_FILTER"):
        first_tries(ranks, SUSPECTS="R1:nic0,R2")


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_fault_is_isolated_in_six_rounds(kind):
    ranks = cluster(16, gpus=4)
    fault, share = plant(ranks, kind, np.random.default_rng(1), loss=0.15)
    run = search(ranks, share, noise=0.02)
    assert (named(run), len(run.rounds) <= 6) == ([fault], True)


def test_one_nic_among_1024_gpus():
    run = search(cluster(128), through("R77:nic5", "receiving"), noise=0.02)
    assert (named(run), len(run.rounds) <= 6) == ([Fault("R77:nic5", "nic", "receiving")], True)
    report = text.render(run)
    assert "Healthy hosts: node[000-076,078-127]\nSuspect hosts: node077\n" in report
    assert "of the 65,024 pairs that share a rail" in report


def test_a_sound_fabric_passes_without_a_follow_up():
    run = search(cluster(6, gpus=4))
    assert (Judge().verdict(run).outcome, len(run.rounds)) == ("pass", 3)


@pytest.mark.parametrize("name", ["R2", "R2:nic1", "R2:G1"])
def test_what_a_second_try_does_not_confirm_is_cleared(name):
    run = search(cluster(6, gpus=4), only_in({0, 1, 2}, through(name, share=0.5)))
    assert (Judge().verdict(run).outcome, len(run.rounds) > 3) == ("pass", True)


def test_a_follow_up_whose_controls_are_slow_too_neither_confirms_nor_clears():
    passing = only_in({1, 2}, through("R2:nic1", share=0.7))
    run = search(cluster(6, gpus=4), lambda round_, t: 0.7 if round_.id > 2 else passing(round_, t))
    assert Judge().verdict(run).outcome == "unknown"


def test_a_search_that_is_stopped_before_its_second_try_cannot_tell():
    run = search(cluster(6, gpus=4), through("R2:nic1", share=0.5), rounds=3)
    verdict = Judge().verdict(run)
    assert (verdict.outcome, any("R2:nic1" in doubt for doubt in verdict.doubts)) == ("unknown", True)
    assert "Healthy hosts: none\nSuspect hosts: none\nUndecided hosts: node[000-005]" in text.render(run)


@pytest.mark.parametrize(("failure", "problem"), [(DEAD, "down"), (WRONG, "wrong data")])
def test_failures_are_located_and_count_only_if_they_repeat(failure, problem):
    fault = through("R2:nic1", share=failure)
    suspects = Judge().verdict(search(cluster(6, gpus=4), fault)).suspects
    assert [(suspect.name, suspect.problem) for suspect in suspects] == [("R2:nic1", problem)]
    assert Judge().verdict(search(cluster(6, gpus=4), only_in({1}, fault))).outcome == "unknown"


def test_a_nic_that_is_slow_only_both_ways_at_once_is_not_cleared():
    def duplex(round_, transfer):
        both = ends(transfer)[::-1] in map(ends, round_.transfers)
        return 0.6 if both and "R2:nic1" in ends(transfer) else 1

    [suspect] = Judge().verdict(search(cluster(6, gpus=4), duplex)).suspects
    assert "R2:nic1" in (suspect.name, *suspect.alternatives)


@pytest.mark.parametrize("hosts", [3, 4, 5, 6, 7])
def test_by_mpi_a_slow_sender_is_named_although_it_slows_what_it_receives(hosts):
    def throttled(round_, transfer):
        is_sending = any(t.src == "R0:G0" and t.path == "mpi" for t in round_.transfers)
        touches = transfer.path == "mpi" and "R0:G0" in ends(transfer)
        return (0.3 if transfer.src == "R0:G0" else 0.25) if touches and is_sending else 1

    [fault] = named(search(cluster(hosts, gpus=1, verbs=False), throttled))
    assert fault == Fault("R0", "host", "sending" if hosts >= 6 else "both")


@pytest.mark.parametrize(
    ("suspects", "culprit"),
    [
        ("node002:nic1", "R2:nic1"),
        (" r2:g1 , NODE003", "R2:G1"),
        ("node[001-002]", "R2"),
        ("R2:G1 > node005:G1", "R2:nic1"),
        ("node002>node004", "R2"),
    ],
)
def test_suspects_are_followed_up(suspects, culprit):
    run = search(cluster(8, gpus=4), through(culprit, share=0.6), SUSPECTS=suspects)
    assert [fault.name for fault in named(run)] == [culprit]


def test_a_named_link_is_tried_itself_and_the_other_hosts_are_spared():
    ranks, link = cluster(40, gpus=2), ("R3:nic1", "R9:nic1")
    run = search(ranks, lambda _, t: 0.6 if ends(t) == link else 1, SUSPECTS=">".join(link))
    assert named(run) == [Fault(">".join(link), "link", "one way")]
    assert max(len(state.round.transfers) for state in run.rounds.values()) < 40


@pytest.mark.parametrize(
    ("suspects", "words"),
    [("node099", "no rank or fit host"), ("R1:nic7", "no such part"), ("R0>R1>R2", "two ends"), (",", "names nothing")],
)
def test_unknown_suspects_are_refused(suspects, words):
    with pytest.raises(UsageError, match=words):
        first_tries(cluster(4, gpus=2), SUSPECTS=suspects)


def test_assumed_hosts_are_named_by_their_ranks(tbtui):
    plan = "run locate --dry-run --ranks 4 --devices 2 --backend hip"
    assert "only R0 to R3" in tbtui(plan, SUSPECTS="node01").stderr
    assert tbtui(plan, SUSPECTS="R1").returncode == 0


def test_the_links_of_a_pod_are_searched_too():
    ranks = [replace(rank, pod="one") for rank in cluster(6, gpus=2)]
    run = search(ranks, lambda round_, t: through("R4:G1", share=0.6)(round_, t) if t.path == "fabric" else 1)
    assert named(run) == [Fault("R4:G1", "gpu", "both")]
