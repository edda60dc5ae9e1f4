import string

from tests.support.latex import compile_latex
from tests.support.samples import PHASE

PREAMBLE = r"\usepackage{booktabs}\usepackage[T1]{fontenc}\showoutput"
NAMES = [
    string.punctuation,
    r"\input{missing}",
    "[1] --x,,",
    "Équipe Wałęsa «þ»",
    "Nguyễn 分割 فريق 🙂 e\u0301",
]


def test_the_exported_table_compiles_whatever_the_names(site):
    site.apply()
    for number, name in enumerate(NAMES):
        assert site.user(f"team_{number}").submit(method=name)["method"]
    table = site.anonymous.api.get(f"{PHASE}/leaderboard.tex").raise_for_status().text
    assert "分割" in table

    log = compile_latex(table, PREAMBLE)

    glyphs = (line.rpartition(" ")[2] for line in log.splitlines() if r"\T1/cmr/" in line)
    printed = "".join(glyphs)
    assert "[U+5206][U+5272]" in printed
    assert r"\input{missing}" in printed
    assert "[U+00C9]" not in printed  # pdfLaTeX has É
