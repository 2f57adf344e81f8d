"""Host lists, and which switch a host hangs on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import cluster, found, nic_pairs, ran
from msgspec.structs import replace

from tbtui import hostlist
from tbtui.errors import UsageError
from tbtui.hardware.switch import leaf_switch
from tbtui.verdict import switches
from tbtui.verdict.judge import Judge

LEAVES = {"node01": "leaf1", "node02": "leaf1", "node7": "leaf1", "node03": "leaf2"}


def loaded(tmp_path, text):
    (tmp_path / "switches").write_bytes(text if isinstance(text, bytes) else text.encode())
    return switches.load(tmp_path / "switches")


@pytest.mark.parametrize(
    "text",
    [
        "node[01-02,7] leaf1\nnode03\tleaf2  # rack 2\n",
        '\ufeffHost,Switch\r\n"node[01-02,7]",leaf1\r\n,\r\nnode03, leaf2,\r\n',
        'Cabling plan\nRack,Leaf switch,Host name\n,leaf1,"node[01-02,7]"\n2,leaf2,node03',
        "switch;nodes\nleaf1;node[01-02]\nleaf1;node7\nleaf2;node03",
        "node01,node02,node7 leaf1\nnode03: leaf2",
        "# tree\nSwitchName=leaf1 Nodes=node[01-02],\\\nnode7\nswitchname=leaf2 nodes=node03 LinkSpeed=4\n"
        "SwitchName=core Switches=leaf[1-2]",
        "SwitchName=leaf1 Level=0 LinkSpeed=1 Nodes=node[01-02,7]\nSwitchName=leaf2 Level=0 LinkSpeed=1 Nodes=node03\n"
        "SwitchName=core Level=1 LinkSpeed=1 Nodes=node[01-03,7] Switches=leaf[1-2]",
    ],
)
def test_each_form_gives_the_leaves(tmp_path, text):
    assert loaded(tmp_path, text) == LEAVES


def test_a_host_on_several_leaves_has_them_all(tmp_path):
    assert loaded(tmp_path, "SwitchName=b Nodes=n1\nSwitchName=a Nodes=n1") == {"n1": "a+b"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "names no leaf switch"),
        ("BlockName=b1 Nodes=node[1-4]", "names no leaf switch"),
        ("node01 leaf1\nnode02", ":2: 'node02' is not a host and a switch"),
        ("node01,leaf1,rack3", ":1: .* is not a host and a switch"),
        ("node[4-1] leaf1", ":1: .* is no host list"),
        ("node[1-4 leaf1", ":1: "),
        ("node[1-999999999] leaf1", "more than 100,000 hosts"),
        ("node[1-60000] leaf1\nnode[1-60000] leaf2", "more than 100,000 hosts"),
        ("leaf1 node[1-4]", "Put the hosts first"),
        ("SwitchName=a Nodes=n1\nInclude more.conf", ":2: Include is not followed"),
        ("node01 léaf1".encode("latin-1"), "not text in UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, complaint):
    with pytest.raises(UsageError, match=complaint):
        loaded(tmp_path, text)


@given(st.sets(st.text("ab019-", max_size=5).map("n{}".format), max_size=8))
def test_a_folded_list_expands_to_its_hosts(hosts):
    assert sorted(hostlist.expand(hostlist.fold(hosts))) == sorted(hosts)


def test_short_and_full_names_match_unless_that_is_a_guess():
    ours, theirs = ["a", "B.site", "c.one", "d", "e.one", "e.two"], ["a.site", "b", "c.two", "d.one", "d.two", "e"]
    assert hostlist.match(ours, theirs) == {"a": "a.site", "B.site": "b"}


@pytest.mark.parametrize(
    ("address", "pattern", "leaf"),
    [
        ("core.leaf3.node07.site", "switch.switch.node", "leaf3"),
        ("node07.site", "node", None),
        ("block1.node07.site", "block.node", None),
        ("core.leaf3.node08", "switch.switch.node", None),
        ("", "", None),
    ],
)
def test_slurm_tells_the_leaf(address, pattern, leaf):
    environment = {"SLURM_TOPOLOGY_ADDR": address, "SLURM_TOPOLOGY_ADDR_PATTERN": pattern}
    assert leaf_switch(environment | {"SLURMD_NODENAME": "node07.site"}) == leaf


def test_the_recorded_switches_count_unless_a_file_is_given():
    ranks = [replace(rank, switch=f"leaf{rank.rank // 2}") for rank in cluster(8, slots=(0,))]
    run = ran(ranks, lambda a, b: 30 if 1 in (a.rank // 2, b.rank // 2) else 48, nic_pairs)
    assert found(Judge().verdict(run)) == [("leaf1", "slow")]
    verdict = Judge({f"node{n:02}.site": f"rack{n // 2}" for n in range(6)}).verdict(run)
    assert (found(verdict), verdict.coverage[-1]) == ([("rack1", "slow")], "The file of switches lacks node[06-07].")
