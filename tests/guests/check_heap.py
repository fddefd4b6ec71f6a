"""The preloaded library, which has code of its own for each architecture."""
from .expectations import expect, expect_near, is_whole, run, set_paranoid
from .qemu import Shell, as_user


def leak_is_found_without_root(shell: Shell) -> str:
    set_paranoid(shell, 2)
    run(shell, as_user("scorch record --alloc=100K -- leaks"))
    lines = [line.split() for line in run(shell, "scorch export --format folded --event heap-live").splitlines()]
    expect(all(is_whole(tuple(stack.split(";")[1:])) and stack.endswith("main;leak") for stack, _ in lines), str(lines))
    return expect_near("bytes leaked", sum(int(size) for _, size in lines), 30e6, 0.001)
