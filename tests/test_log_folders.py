"""A fleet's logs, as `result` sees them: no bad host drops out in silence, and no sound one is flagged."""

import gzip

import pytest
from printed import by_node, hpcg, results, table, write

from tbtui.rules.sources import read_results


@pytest.fixture
def fleet(tbtui):
    def diagnosis(logs):
        write(tbtui.folder / "logs", logs)
        return tbtui("result diagnosis -d logs -r operations").stdout

    return diagnosis


def test_wrong_data_is_named_with_its_host_and_size(tmp_path):
    found = results(tmp_path, table(), table(hosts=("n2",), sizes=(2**23,), wrong="12"))
    assert found.notices == [f"{tmp_path}/1.log has wrong data, which gives no figure: allreduce of 8 MiB on n2."]


def test_gzipped_logs_are_read_and_files_without_a_table_are_named(tmp_path):
    write(tmp_path, {"n1.log": table(), "n3.log": "librccl.so: cannot open", "n4.log": "", ".git/HEAD": "ref"})
    (tmp_path / "n2.log.gz").write_bytes(gzip.compress(table(hosts=("n2",)).encode()))
    found = read_results([tmp_path])
    assert found.nodes == ["n1", "n2"]
    assert found.notices == [f"Left out, with no output of a known tool: {tmp_path}/n3.log, {tmp_path}/n4.log."]


def test_a_log_without_a_host_is_not_flagged_for_lacking_other_benchmarks(fleet):
    logs = {f"n{n}.log": table(hosts=(f"n{n}",)) for n in range(3)}
    assert "0 of 4 nodes flagged" in fleet(logs | {"job.log": hpcg()})


def test_each_localhost_is_a_node_and_one_with_fewer_gpus_stands_out(fleet):
    report = fleet({f"{n}.log": table(ranks=7 if n == 2 else 8, hosts=("localhost",)) for n in range(4)})
    assert "1 of 4 nodes flagged" in report and "logs/2.log:localhost" in report


@pytest.mark.parametrize("prefix", ["n7: ", "n7  | ", "[pod/n7/main] "])
def test_a_prefix_names_the_host(tmp_path, prefix):
    log = "".join(prefix + line for line in hpcg().splitlines(keepends=True))
    assert by_node(results(tmp_path, log)) == {"n7": by_node(results(tmp_path, hpcg()))["R0"]}
