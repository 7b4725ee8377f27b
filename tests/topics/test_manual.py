import re
from pathlib import Path

from tests.manual import run_page

RASH = ["the rash is on both arms", "is the rash itchy", "put the cream on the rash"]
COUGH = ["the cough is worse at night", "is the cough dry", "take the syrup for the cough"]


def test_the_examples_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("visits").mkdir()
    for number, visit in enumerate([RASH, COUGH] * 3):
        Path(f"visits/{number}.txt").write_text("\n".join(visit * 2))
    Path("today.txt").write_text("\n".join(RASH))
    _, outputs = run_page("topics.md", cli)
    assert re.search(r"^topic \d+ .* rash", outputs["fewgram topics show topics.fg -n 8"], re.MULTILINE)
