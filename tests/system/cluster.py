"""A login node and some hosts in network namespaces, with Slurm if asked for. It needs root.

All have a management network, `mgmt`. The hosts also have `nic0`, which carries MPI's traffic.
"""

import json
import os
import secrets
import shutil
import subprocess
import time

import psutil
from harness import PROGRAM, Command, is_gone, require, wait_until

HOSTS = ["h1", "h2", "h3"]

# Stands in for ssh, and like ssh passes no environment on unless told to.
_ON = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1; shift
exec {ip} netns exec {prefix}$host unshare --uts env -i PATH=/usr/sbin:/usr/bin HOME={folder} \\
    sh -c "hostname $host; mount --bind {folder}/hosts /etc/hosts; $*"
"""
_ENTER = """#!/bin/sh
host=$1; shift
exec {ip} netns exec {prefix}$host unshare --uts \\
    sh -c 'hostname $0; mount --bind {folder}/hosts /etc/hosts; exec "$@"' $host "$@"
"""
_SLURM = """ClusterName=test
FirstJobId={first_job}
SlurmctldHost=login(10.77.0.9)
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmctldPidFile={folder}/ctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName=h[1-3] NodeAddr=10.77.0.[1-3] CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def _run(words, **more):
    return subprocess.run(words.split(), check=True, capture_output=True, text=True, **more).stdout


class Cluster:
    def __init__(self, folder, hosts=HOSTS):
        require(os.geteuid() == 0, "root, to make network namespaces")
        for tool in ("ip", "tc", "iperf3", "mpiexec.openmpi"):
            require(shutil.which(tool), tool)
        self.folder = folder
        self.hosts = hosts
        self._numbers = {"login": 9} | {host: number for number, host in enumerate(hosts, 1)}
        self._prefix = f"tbtui{secrets.token_hex(3)}"
        self._daemons = []

    def build(self):
        folder, hub = self.folder, f"ip -n {self._prefix}hub"
        _run(f"ip netns add {self._prefix}hub")
        for bridge in ("mgmt", "nic0"):
            _run(f"{hub} link add {bridge} up type bridge")
        for host, number in self._numbers.items():
            ip = f"ip -n {self._prefix}{host}"
            _run(f"ip netns add {self._prefix}{host}")
            _run(f"{ip} link set lo up")
            for net, name in enumerate(["mgmt"] + ["nic0"] * (host in self.hosts)):
                _run(f"{hub} link add {host}{name} up master {name} type veth peer {name} netns {self._prefix}{host}")
                _run(f"{ip} address add 10.77.{net}.{number}/24 dev {name}")
                _run(f"{ip} link set {name} up")
        (folder / "hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"10.77.0.{n} {h}\n" for h, n in self._numbers.items())
        )
        for name, script in (("on", _ON), ("enter", _ENTER)):
            (folder / name).write_text(script.format(prefix=self._prefix, folder=folder, ip=shutil.which("ip")))
            (folder / name).chmod(0o755)
        # A PATH without the system's Open MPI, which leaves the MPICH of this Python environment.
        (folder / "bin").mkdir()
        for entry in os.scandir("/usr/bin"):
            if not entry.name.startswith(("mpi", "orte")):
                (folder / "bin" / entry.name).symlink_to(entry.path)

    def environment(self, mpi):
        return {
            "PATH": f"{self.folder}/bin:/usr/sbin" if mpi == "mpich" else "/usr/bin:/usr/sbin",
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "HYDRA_LAUNCHER_EXEC": str(self.folder / "on"),
            "OMPI_MCA_plm_rsh_agent": str(self.folder / "on"),
            # Or the hosts would find that they share memory, and bypass the network.
            "UCX_TLS": "tcp,self",
            "UCX_NET_DEVICES": "nic0",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "tcp,self",
            "OMPI_MCA_btl_tcp_if_include": "nic0",
        }

    def command(self, folder, before=()):
        """tbtui on the login node."""
        return Command(folder, [str(self.folder / "enter"), "login", *before, *PROGRAM])

    def on(self, host, words, **more):
        return _run(f"{self.folder}/enter {host} {words}", env=os.environ | self.environment("openmpi"), **more)

    def throttle(self, host, mbit):
        self.on(host, f"tc qdisc replace dev nic0 root tbf rate {mbit}mbit burst 256kb latency 20ms")

    def mend(self):
        for host in self.hosts:
            self.on(host, "ip link set nic0 up")
            self.on(host, "tc qdisc replace dev nic0 root pfifo")

    def sent_bytes(self, host):
        return int(self.on(host, "cat /sys/class/net/nic0/statistics/tx_bytes"))

    def iperf_gbps(self, source, destination):
        server = self._spawn(destination, "iperf3 --server --one-off")
        wait_until(lambda: ":5201" in self.on(destination, "ss -ltn"), "iperf3")
        report = json.loads(
            self.on(source, f"iperf3 --json --time 3 --omit 1 --client 10.77.1.{self._numbers[destination]}")
        )
        server.wait(10)
        return report["end"]["sum_received"]["bits_per_second"] / 8e9

    def start_slurm(self):
        for tool in ("slurmctld", "slurmd", "munged"):
            require(shutil.which(tool), tool)
        folder = self.folder
        # MPICH names its shared memory by the job, and would meet that of an earlier session.
        (folder / "slurm.conf").write_text(_SLURM.format(first_job=int(time.time()) % 10**7 + 1, folder=folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))
        (folder / "munge.key").chmod(0o600)
        for name in ("state", *self.hosts):
            (folder / name).mkdir()
        files = " ".join(f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
        self._spawn("login", f"munged --foreground --force --socket={folder}/munge.sock {files}")
        wait_until((folder / "munge.sock").exists, "munged")
        self._spawn("login", "slurmctld -D")
        for host in self.hosts:
            self._spawn(host, f"slurmd -D -N {host}")
        wait_until(lambda: self.on("login", "sinfo --noheader --format=%D,%T").split() == ["3,idle"], "idle nodes")

    def jobs(self):
        return self.on("login", "squeue --noheader --format=%i").split()

    def strays(self):
        """Processes in the namespaces, but for Slurm's daemons."""
        pids = [int(pid) for host in self._numbers for pid in _run(f"ip netns pids {self._prefix}{host}").split()]
        found = []
        for pid in set(pids) - {daemon.pid for daemon in self._daemons}:
            try:
                if not is_gone(process := psutil.Process(pid)) and process.name() != "slurmscriptd":
                    found.append(process)
            except psutil.NoSuchProcess:
                pass
        return found

    def tear_down(self):
        for host in (*self._numbers, "hub"):
            listed = subprocess.run(["ip", "netns", "pids", self._prefix + host], capture_output=True, text=True)
            subprocess.run(["kill", "-KILL", *listed.stdout.split()], capture_output=True)
            subprocess.run(["ip", "netns", "delete", self._prefix + host], capture_output=True)

    def _spawn(self, host, words):
        environment = os.environ | {"SLURM_CONF": str(self.folder / "slurm.conf")}
        with (self.folder / "daemons.log").open("ab") as log:
            command = [self.folder / "enter", host, *words.split()]
            daemon = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._daemons.append(daemon)
        return daemon
