"""Runs varied parts of the Python interpreter for the given number of CPU seconds."""
import difflib
import io
import pickle
import sys
import time
import tokenize
from collections import Counter
from pathlib import Path


def main(seconds: float) -> None:
    source = Path(difflib.__file__).read_text()
    while time.process_time() < seconds:
        compile(source, "difflib", "exec")
        words = [token.string for token in tokenize.generate_tokens(io.StringIO(source).readline)]
        ranked = pickle.loads(pickle.dumps(Counter(words).most_common()))
        difflib.get_close_matches("sequence", [word for word, _ in ranked[:300]])


main(float(sys.argv[1]))
