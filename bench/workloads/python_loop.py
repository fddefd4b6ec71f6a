"""Counts at the bottom of a stack of 20 frames, and prints how many seconds that took."""
import time


def count(depth: int) -> int:
    if depth:
        return count(depth - 1)
    total = 0
    for turn in range(15_000_000):
        total += turn & 3
    return total


start = time.perf_counter()
count(20)
print(f"took {time.perf_counter() - start}")
