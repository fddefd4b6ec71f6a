"""Views of a simulated fleet, from two ClickHouse shards on this machine. FLEET_HOSTS changes its size."""
import os
import tempfile
import urllib.request

from measure import Command, best, row, run, start_table
from subjects import SCORCH, WORKLOADS, Setup

CLUSTER = WORKLOADS.parent.parent / "scripts" / "local-cluster"
MINUTES = 10
ROWS_PER_MINUTE = 1000
STACKS = 50_000
DEPTH = 32
LOCATIONS = 20_000
START = 1_740_000_000


def ask(url: str, query: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, query.encode()) as reply:
        return str(reply.read().decode())


def location_at(depth: str, stack: str) -> str:
    """Stacks share their outer frames, as a program's do."""
    return f"intHash64(intHash64({depth} * {STACKS} + bitShiftRight({stack}, intDiv({depth}, 2))) % {LOCATIONS})"


def load_names(url: str) -> None:
    ask(url, f"""INSERT INTO scorch.locations_v1 SELECT toDateTime({START}), intHash64(number), 2, '/srv/api', 'api',
        '', '', [concat('service::Handler::step_', toString(intDiv(number, 4)))], ['handler.cpp'], [toUInt32(number)]
        FROM numbers({LOCATIONS}) SETTINGS insert_distributed_sync = 1""")
    ask(url, f"""INSERT INTO scorch.stacks_v1 SELECT toDateTime({START}), intHash64(number), 'cpu-clock', 'api', 2,
        arrayMap(depth -> {location_at('depth', 'number')}, range({DEPTH}))
        FROM numbers({STACKS}) SETTINGS insert_distributed_sync = 1""")
    ask(url, f"""INSERT INTO scorch.stacks_v1 SELECT toDateTime({START}), intHash64(intHash64(number)), 'cpu-clock',
        'api', 2, [intHash64(number)] FROM numbers({LOCATIONS}) SETTINGS insert_distributed_sync = 1""")


def load_hosts(url: str, first: int, count: int) -> None:
    """Straight into one shard. Each recording has other stacks, some of them much more often than the rest."""
    def origin(recording: str) -> str:
        host = f"intDiv({recording}, {MINUTES})"
        return f"""toDateTime({START} + {recording} % {MINUTES} * 60), intHash64({recording}),
            concat('host-', toString({host})), ['service', 'version'], ['api', {host} % 2 ? '1.5' : '1.4']"""

    recordings = f"(number + {first * MINUTES})"
    ask(url, f"""INSERT INTO scorch.recordings_v1_local SELECT {origin(recordings)}, toString({recordings}),
        ['cpu-clock'], [5], {ROWS_PER_MINUTE}, 60000000000, '', '', 1, 0, 0, 0, 0, 0, 0, emptyArrayString()
        FROM numbers({count * MINUTES})""")
    ask(url, f"""INSERT INTO scorch.samples_v1_local SELECT {origin('recording')}, 'cpu-clock', 'api', 100,
        100 + rand(1) % 16, rand(2) % 16, intHash64({location_at('0', 'code')}), intHash64(code), 1, 52631578
        FROM (SELECT intDiv(number, {ROWS_PER_MINUTE}) + {first * MINUTES} AS recording,
                     toUInt64(pow(rand() / 4294967296, 3) * {STACKS}) AS code
              FROM numbers({count * MINUTES * ROWS_PER_MINUTE}))""")


def views(setup: Setup) -> None:
    hosts = int(os.environ.get("FLEET_HOSTS", 1000)) // 2 * 2
    with tempfile.TemporaryDirectory(dir=setup.folder) as folder:
        urls = run(["env", "LIFETIME=30m", CLUSTER, "start", folder]).splitlines()[1:]
        try:
            run([SCORCH, "fleet", "init", "--to", urls[0], "--to", urls[1], "--cluster", "local"])
            load_names(urls[0])
            for shard, url in enumerate(urls):
                load_hosts(url, shard * hosts // 2, hosts // 2)
                ask(url, "OPTIMIZE TABLE scorch.samples_v1_local")
            print_figures(setup, urls, hosts)
        finally:
            run([CLUSTER, "stop", folder])


def print_figures(setup: Setup, urls: list[str], hosts: int) -> None:
    rows = int(ask(urls[0], "SELECT count() FROM scorch.samples_v1"))
    commands: dict[str, Command] = {
        "Flame graph": ["export", "--format", "html", "-o", setup.folder / "fleet.html"],
        "Functions": ["report", "--no-children", "-g", "none"],
        "Two versions": ["diff", "version=1.4", "version=1.5"],
    }
    start_table(f"{hosts:,} hosts, {rows:,} rows", "Measure", "Result")
    for name, cost in zip(commands, best([[SCORCH, *words, "--from", urls[0]] for words in commands.values()],
                                         setup.runs)):
        row(name, cost)
    stored = sum(int(ask(url, """SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'scorch'
        AND table IN ('samples_v1_local', 'recordings_v1_local')""")) for url in urls)
    per_day = stored / hosts / MINUTES * 24 * 60
    row("Bytes per row", f"{stored / rows:.1f}")
    row("Per host and day", f"{per_day / 1e6:.0f} MB")
    row("10,000 hosts, per day", f"{per_day * 10_000 / 1e9:.0f} GB")
