"""Formulas and images in Markdown."""

import re
from html import unescape

import pytest

from maskboard.app.web.formulas import MAX_CHARACTERS
from maskboard.app.web.prose import markdown, unreadable_formulas


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("So $a_i * b_i$, then", "<p>So <math><msub><mi>a</mi><mi>i</mi></msub>"),
        ("$$\n\\frac{1}{2}\n$$", 'display="block"><mfrac><mn>1</mn><mn>2</mn></mfrac></math>'),
        ("It is\n$$ x $$\nhere", 'display="block"><mi>x</mi></math>'),
        (r"$\mathcal{J}\&\mathcal{F}$", "<mo>&amp;</mo>"),
        (r"$a \iff b \dots \bmod c$", "⟺"),
        (r"$\text{<b>bold</b>}$", "&lt;b&gt;bold&lt;/b&gt;"),
        (r"$\color{red}x$", 'mathcolor="#FF0000"'),
        (r"$$\begin{aligned}a &= b\end{aligned}$$", 'class="math-right math-flush-right"'),
        ("| a |\n|---|\n| $x$ |", "<td><math><mi>x</mi></math></td>"),
    ],
)
def test_a_formula_becomes_mathml_with_no_style_attribute(source, expected):
    assert expected in markdown(source)
    assert "style=" not in markdown(source).replace("displaystyle=", "")
    assert list(unreadable_formulas(source)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Prizes of $500, $300 and $200.",
        "From 5$ to 10$",
        "US$5-US$9",
        "Set $HOME/$USER",
        "$ ls $",
        "$$$",
        "$",
    ],
)
def test_other_dollar_signs_stay(text):
    assert markdown(text) == f"<p>{text}</p>\n"


def test_code_and_escapes_hold_no_formula():
    assert markdown(r"Win $500 with `$(x)` or `$a$`, \$b\$") == (
        "<p>Win $500 with <code>$(x)</code> or <code>$a$</code>, $b$</p>\n"
    )


@pytest.mark.parametrize(
    "latex",
    [r"\nosuch <b>", r"\frac{1", "{" * MAX_CHARACTERS, "x" * (MAX_CHARACTERS + 1), r"\newcommand{\z}{x}\z"],
    ids=lambda latex: latex[:12],
)
def test_a_faulty_formula_is_shown_as_typed_and_reported(latex):
    html = markdown(f"${latex}$")
    assert re.findall(r"<(\w+)", html) == ["p"]
    assert unescape(str(html)) == f"<p>${latex}$</p>\n"
    [(formula, cause)] = unreadable_formulas(f"${latex}$")
    assert formula == latex
    assert cause


@pytest.mark.parametrize(
    "address",
    ["é 1.png", "./é 1.png", "img/%C3%A9%201.png", "img\\é 1.png", "e\u0301 1.png", "é 1.png?raw=1"],
)
def test_an_image_is_found_by_its_name(address):
    assert markdown(f"[![a](<{address}>)](<{address}>)", {"é 1.png": "/x"}) == (
        '<p><a href="/x"><img src="/x" alt="a" /></a></p>\n'
    )


def test_a_link_to_another_site_is_not_taken_for_an_image_of_that_name():
    assert 'href="https://example.org/a.png"' in markdown("[a](https://example.org/a.png)", {"a.png": "/x"})
