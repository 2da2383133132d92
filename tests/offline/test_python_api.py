import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python-api.md"


def test_the_documented_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(example, names)

    assert set(names["predicted"]) == {"ball", "healthy", "inner_race", "outer_race"}
    assert list(names["scores"]) == ["no adaptation", "mjspta"]
