"""What benchmarks/everything.py times: each feature's command, and the sizes of its input."""

from pathlib import Path
from typing import NamedTuple


class Feature(NamedTuple):
    name: str
    # `{}` stands for the size.
    words: str
    # Small, large, and with ten times the work of the large one. Some have only the first.
    sizes: tuple = (1,)
    unit: str = ""
    # The function of inputs.py that writes its input.
    input: str = ""
    # It is timed until the first figure is on the screen.
    on_screen: bool = False


PRESETS = sorted(path.stem for path in (Path(__file__).parent.parent / "presets").glob("*.yaml"))
NEED_A_GPU = {"a2asweep", "gfxsweep", "hbm", *(name for name in PRESETS if name.endswith("latency"))}
ON_ONE_RANK = {"a2a_n", "a2asweep", "healthcheck", "one2all", "p2p", "rsweep", "scaling", "schmoo", "sweep"}
OF_ALL_PAIRS = {"a2a_latency", "nica2a", "nicp2p", "one2all_latency", "p2p_latency", "poda2a", "podp2p"}
ENDINGS = {"sweep": "--set SWEEP_TEST_LIMIT=12", "rsweep": "--set SWEEP_TEST_LIMIT=12", "acceptance": "--duration 1"}
FORMATS = ("txt", "md", "html", "csv", "json", "jsonl")
LINK_TABS = ("rings", "links", "matrix", "history", "summary", "hosts", "log", "verdict")
OPERATION_TABS = ("overview", "table", "peers", "timeline")
RESULTS = "-d results.jsonl --output-dir out"


def _commands():
    for words in ("--help", "--version", "run --help", "run presets", "run envvars", "doctor --backend cpu"):
        yield Feature(f"start/{words}", words)
    live = "run rings --backend cpu --record run.jsonl --force"
    yield Feature("start/first sample", f"{live} --duration 60", on_screen=True)
    yield Feature("cpu/size", f"{live} {{}}M", (1, 16, 160), "MiB")
    for name in PRESETS:
        if name not in NEED_A_GPU:
            yield Feature(
                f"cpu/{name}", f"run {name} 1M --backend cpu --record run.jsonl --force {ENDINGS.get(name, '')}"
            )


def _plans():
    for name in PRESETS:
        words = f"run {name} --dry-run --backend hip {ENDINGS.get(name, '')}"
        if name in ON_ONE_RANK:
            yield Feature(f"plan/{name}", f"{words} --ranks 1 --devices {{}}", (8,), "GPUs")
        else:
            sizes = (2, 6, 19) if name in OF_ALL_PAIRS else (2, 50, 500)
            yield Feature(f"plan/{name}", f"{words} --ranks {{}} --devices 8", sizes, "hosts")
    words = "run input 1M --dry-run --backend hip --ranks 1 --devices 8"
    yield Feature("plan/config", words, (2, 500, 5000), "lines", "config")


def _readings(kind, sizes, unit, formats=(), tabs=(), rules="", is_file=True):
    commands = {"check": "check input", "replay": "--replay input"} if is_file else {}
    commands |= {suffix: f"export input -o out.{suffix}" for suffix in formats}
    commands |= {f"svg {tab}": f"export input -o out.svg --tab {tab}" for tab in tabs}
    commands |= {"summary": f"result summary -d input -r {rules} --output-dir out"} if rules else {}
    for name, words in commands.items():
        yield Feature(f"{kind}/{name}", words, sizes, unit, kind, on_screen=name == "replay")


def _results():
    summary, diagnosis = f"result summary {RESULTS} -r summary.yaml", f"result diagnosis {RESULTS} -r diagnosis.yaml"
    commands = {f"summary {form}": f"{summary} --output-file-format {form}" for form in ("md", "html", "excel")}
    for form in ("json", "jsonl", "md", "html", "excel"):
        commands[f"diagnosis {form}"] = f"{diagnosis} -b baseline.json --output-file-format {form}"
    commands["baseline"] = f"result generate-baseline {RESULTS} -sr summary.yaml -dr diagnosis.yaml -b baseline.json"
    commands["svg"] = "export results.jsonl --rules summary.yaml -o out.svg"
    for name, words in commands.items():
        yield Feature(f"fleet/{name}", words, (4, 150, 1500), "nodes", "fleet")


PAIRS = (64, 6400, 65536)
FEATURES = [
    *_commands(),
    *_plans(),
    *_readings("rings", (8, 800, 8000), "links", FORMATS, LINK_TABS, "transfers"),
    *_readings("pairs", PAIRS, "links", FORMATS, LINK_TABS[1:], "transfers"),
    Feature("pairs/check --baseline", "check input --baseline input", PAIRS, "links", "pairs"),
    *_readings("long", (1, 83, 830), "s", ("html",), ("history",)),
    *_readings("sparse", (1, 51, 510), "hosts", FORMATS, OPERATION_TABS, "operations"),
    *_readings("allreduce", (1, 100, 1000), "hosts", FORMATS, OPERATION_TABS, "operations"),
    *_readings("nccl_logs", (1, 100, 1000), "logs", rules="operations", is_file=False),
    *_readings("nccl_log", (1, 50, 500), "tables", ("html", "csv"), rules="operations"),
    *_readings("noisy_log", (1, 30_000, 300_000), "lines"),
    *_readings("hpcg_logs", (1, 100, 1000), "logs", rules="operations", is_file=False),
    *_readings("rocsparse_log", (1, 400, 4000), "calls", ("csv",), rules="operations"),
    *_readings("transferbench_log", (1, 400, 4000), "tests", ("html", "csv"), rules="transfers"),
    *_results(),
]
