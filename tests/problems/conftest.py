import pytest

import muster


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, name="scenario.yaml", **sheets):
        for stem, content in sheets.items():
            (tmp_path / f"{stem}.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / name).write_text(text)
        return muster.load_scenario(tmp_path / name)

    return write_and_load
