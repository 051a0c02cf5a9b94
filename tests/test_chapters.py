"""Each notebook's own checks, run against the exported modules that users import."""

import json

import matplotlib.pyplot as plt
import pytest
from IPython.display import display

from tools import nb


def case(notebook):
    marks = [pytest.mark.exports] if nb.module_name(notebook) else []
    return pytest.param(notebook, marks=marks, id=str(notebook.relative_to(nb.NOTEBOOKS)))


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("notebook", list(map(case, nb.all_notebooks())))
def test_chapter(notebook, monkeypatch):
    monkeypatch.chdir(notebook.parent)
    namespace = {"__name__": "__main__", "display": display, **nb.exported_names(notebook)}
    with plt.rc_context():
        for number, cell in enumerate(json.loads(notebook.read_text(encoding="utf-8"))["cells"]):
            source = "".join(cell["source"])
            if cell["cell_type"] == "code" and not nb.is_exported(source):
                exec(compile(source, f"{notebook.name}, cell {number}", "exec"), namespace)
    plt.close("all")
