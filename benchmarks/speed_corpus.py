"""Make the corpus for speed benchmarks: lower-case sentences of a dictionary and of NLTK's prose corpora.

The inputs are Debian's dict-gcide and conda-forge's nltk_data.
"""

import argparse
import gzip
import re
from pathlib import Path

CORPORA = [
    "gutenberg", "movie_reviews", "reuters", "abc", "europarl_raw/english", "webtext", "state_union",
    "inaugural",
]  # fmt: skip
SENTENCE_END = re.compile(r"[.!?;]\s|\n\s*\n")
WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
DICTIONARY_MARKUP = re.compile(r"\\[^\\\n]*\\|\[[^\]]*\]")


def sentences(text):
    for sentence in SENTENCE_END.split(text.lower()):
        words = WORD.findall(sentence)
        if len(words) > 1:
            yield " ".join(words) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gcide", type=Path, help="gcide.dict.dz")
    parser.add_argument("corpora", type=Path, help="nltk_data/corpora")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    with arguments.output.open("w", encoding="utf-8") as output:
        dictionary = gzip.decompress(arguments.gcide.read_bytes()).decode("latin-1")
        output.writelines(sentences(DICTIONARY_MARKUP.sub(" ", dictionary)))
        for corpus in CORPORA:
            for path in sorted((arguments.corpora / corpus).rglob("*")):
                if path.is_file() and path.name not in ("README", "cats.txt"):
                    output.writelines(sentences(path.read_text("latin-1")))


if __name__ == "__main__":
    main()
