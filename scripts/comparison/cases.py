"""The command lines that are compared. To cover a new command or option, add a line to one of the tables."""
import shlex
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# In these tables, FILE stands for a recording and OTHER for a second one. "< FILE" feeds it through a pipe.
REPORT = """
--format json
--format csv
--no-children
--children --format json
--children --format csv -s dso,symbol
--no-children -g none -n --show-total-period
-G
-g caller,2
-g callee,0 --no-children -s symbol
-g caller --format json -s dso
--max-stack 2
--percent-limit 5
--percent-limit 1 --format csv
-s comm
-s pid,tid -n
-s cpu,level --format json
-s symbol,dso,comm --no-inline
-s srcline -g none
-s srcfile,symbol --format json
-s tid,srcline --format csv
-c perf,swapper,stack_shapes,lines --percentage relative
--pid 0,1,7 -s pid
--tid 0,8 --format json
-d [kernel.kallsyms],libc.so.6
-S hot,churn,mix,fill_large,intel_idle
-C 0 -s cpu,symbol
--level user --percentage relative --format json
--level kernel -s dso
--time 10%/2
--time 20%-70% --format json
--time 100,
--event cycles
--event page-faults --format csv
--symfs . -j 1
-j 3 -o report.txt
--stats
--header -g none
--header-only
-D
"""

MEMORY = """
--mem
--mem --format json
--mem --format csv
--mem -s symbol_daddr,dso_daddr -n --show-total-period
--mem -s page,op --format json
--mem -s dcacheline --percent-limit 1
--mem-mode -s mem,tlb,dso --format csv
--mem -s comm,pid,tid,cpu --format json
--mem -s srcline,srcfile
--mem --level user --time 0%-50% -C 0,1
"""

BRANCHES = """
-b
-b --format json
-b --format csv
-b -s dso -n --show-total-period
-b -s symbol_from,dso_to --percent-limit 1
-b -s srcline_from,srcfile_to --format json
-b -s comm,pid,tid,cpu --format csv
-b --level kernel --time 0%-50%
"""

SCRIPT = """
--format json
-G -F comm,pid,tid,cpu,time,period,event,ip,sym,symoff,dso --ns
-F +srcline,+misc --max-stack 3 --reltime
-F ip,sym,addr,data_src
-F ip,weight,ins_lat
-F addr,phys_addr,data_page_size
-F ip,ibs
-F ip,brstack,brstacksym,brstackoff
-F time,event,trace --deltatime
-F ip,iregs,uregs
-G --show-mmap-events --show-task-events --show-switch-events --show-lost-events --show-namespace-events
--no-inline --level user --time 50%-100%
--stats
"""

ANNOTATE = """
--format json
--source-only --stdio
--no-source -M intel --percent-limit 5
--no-fold -o listing.txt hot
"""

EXPORT = """
--format folded
--format folded --weight period --no-inline --level user
-o flame.html
-o flame.svg
-o profile.pb.gz
--format callgrind
--format gmon -o gmon.out
--format firefox -o firefox.json
"""

OTHER_COMMANDS = """
report -i FILE
script -i FILE
annotate -i FILE
report -i - < FILE
script -i - -G < FILE
export -i - --format folded < FILE
diff FILE FILE
diff FILE OTHER
diff FILE OTHER --format json
diff FILE OTHER -o diff.html
diff FILE OTHER --children -s dso,symbol --percent-limit 2
diff FILE OTHER --shares -s comm
diff FILE OTHER --fail-above 1
pack -i FILE -o packed.data
pack -i FILE -o packed.data -z 0
pmcstat -R FILE
pmcstat -R FILE -G -
pmcstat -R FILE -z 8 -G graph -f threshold=2 -c 0
pmcstat -R FILE -F callgrind.out
pmcstat -R FILE -g -M map
pmcstat -R FILE -m addresses -q
pmcstat -R FILE -T
"""

# These need one recording at most.
ONCE = """
--help
--version
help report
reprot
list
list --all --format json sw
list --raw-dump
list --no-desc cache
list sched:*
list no-such-event
report
report -i missing.data
report -i .
report -i /dev/null
report -i FILE surplus
report -i FILE -s nonsense
report -i FILE -s symbol,symbol
report -i FILE -s page
report -i FILE --mem -s nonsense
report -i FILE -b -s nonsense
report -i FILE --mem -b
report -i FILE --format nonsense
report -i FILE -g nonsense
report -i FILE --time nonsense
report -i FILE --time 5,1
report -i FILE --level nonsense
report -i FILE --pid nonsense
report -i FILE -C 3-1
report -i FILE --percent-limit 200
report -i FILE --max-stack -1
report -i FILE --where a=b
report -i FILE --since 2h
report -i FILE -o missing/report.txt
script -i FILE -F nonsense
annotate -i FILE no_such_function
export -i FILE
export -i FILE -o unknown.ending
export -i FILE --format gmon --dso missing.so -o gmon.out
diff
diff FILE
diff FILE missing.data
diff FILE FILE -s nonsense
pack -i FILE
pack -i FILE -o packed.data -z 99
push -i FILE
fleet
pmcstat
pmcstat -R missing.data
record --duration nonsense -- true
record --max-size 1X -- true
record -m nonsense -- true
record --every nonsense -- true
record -e no-such-event -- true
stat -e no-such-event -- true
"""

# Here, LABEL and OTHER select what was pushed.
FLEET = """
report --where LABEL
report --where LABEL --format json --children
report --where LABEL --format csv -s comm,dso --since 1d
report --where LABEL -s srcline -G
report --where LABEL -c stack_shapes,lines -d libc.so.6,lines --percentage relative
report --where LABEL -S hot --level user --event cpu-clock
report --where LABEL --pid 1
report --where LABEL --time 10%/2
report --where LABEL --until 2001-01-01
export --where LABEL --format folded
export --where LABEL -o profile.pb.gz
export --where LABEL -o flame.html
diff LABEL OTHER
diff LABEL OTHER --format json --children
"""

COMMANDS = "annotate diff export fleet list pack pmcstat push record report script stat top".split()
QUICK_SHARE = 8


@dataclass(frozen=True)
class Case:
    # The line of the table, by which differences are counted.
    command: str
    arguments: tuple[str, ...]
    piped: Path | None = None

    def shell_line(self, program: str) -> str:
        pipe = f"cat {shlex.quote(str(self.piped))} | " if self.piped else ""
        return pipe + shlex.join([program, *self.arguments])

    def __str__(self) -> str:
        return self.shell_line("scorch")


def lines(table: str, prefix: str = "") -> list[str]:
    return [prefix + line for line in table.strip().splitlines()]


def make_case(command: str, **values: object) -> Case:
    words = [str(values.get(word, word)) for word in command.split()]
    if "<" in words:
        return Case(command, tuple(words[:-2]), piped=Path(words[-1]))
    return Case(command, tuple(words))


def without_input(any_file: Path) -> Iterator[Case]:
    yield make_case("")
    for command in lines(ONCE):
        yield make_case(command, FILE=any_file)
    for name in COMMANDS:
        yield make_case(f"{name} --help")
        yield make_case(f"{name} --no-such-option")


def on_files(files: list[Path], quick: bool) -> Iterator[Case]:
    commands = [*lines(OTHER_COMMANDS), *lines(SCRIPT, "script -i FILE "), *lines(ANNOTATE, "annotate -i FILE "),
                *lines(EXPORT, "export -i FILE ")]
    for table in REPORT, MEMORY, BRANCHES:
        commands += lines(table, "report -i FILE ")
    for file, other in zip(files, files[1:] + files[:1]):
        # The choice depends on the file's name alone, so that adding a file changes no other file's cases.
        first = zlib.crc32(file.name.encode()) % QUICK_SHARE
        for command in commands[first::QUICK_SHARE] if quick else commands:
            yield make_case(command, FILE=file, OTHER=other)


def on_server(url: str, labels: tuple[str, str]) -> Iterator[Case]:
    for label, other in labels, labels[::-1]:
        for command in lines(FLEET):
            yield make_case(f"{command} --from URL", URL=url, LABEL=label, OTHER=other)
