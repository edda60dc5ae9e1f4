"""A paper's table in each format."""

from collections.abc import Iterator
from itertools import accumulate

from maskboard.scoring.contract.scale import Scale
from maskboard.scoring.tables import latex, markdown
from maskboard.scoring.tables.paper import PaperTable, TableFigure
from maskboard.scoring.tables.spreadsheets import Cell, csv_rows


def as_latex(table: PaperTable, scale: Scale, decimals: int) -> str:
    def name(text: str) -> str:
        return latex.escape(_printable(text))

    def cell(figure: TableFigure | None) -> str:
        text = latex.number(figure.value if figure else None, scale, decimals)
        if figure and figure.is_best:
            text = rf"\textbf{{{text}}}"
        if figure and figure.interval:
            low, high = (
                latex.number(end, scale, decimals) for end in (figure.interval.low, figure.interval.high)
            )
            text += rf" {{\scriptsize[{low}, {high}]}}"
        return text

    widths = [len(group.columns) for group in table.groups]
    rules = (
        rf"\cmidrule(lr){{{end - width + 2}-{end + 1}}}"
        for end, width in zip(accumulate(widths), widths, strict=True)
    )
    lines = [
        r"  \centering\small\setlength{\tabcolsep}{4pt}",
        rf"  \caption{{{name(_caption(table, scale))}}}",
        rf"  \begin{{tabular}}{{l{'r' * sum(widths)}}}",
        r"    \toprule",
        latex.row(
            ["", *(rf"\multicolumn{{{len(g.columns)}}}{{c}}{{{name(g.heading)}}}" for g in table.groups)]
        ),
        f"    {' '.join(rules)}",
        latex.row(["Method", *(name(column.heading) for group in table.groups for column in group.columns)]),
        r"    \midrule",
        *(latex.row([name(method), *map(cell, table.figures_of(method))]) for method in table.methods),
        r"    \bottomrule",
        r"  \end{tabular}",
    ]
    return latex.table_float(lines)


def as_markdown(table: PaperTable, scale: Scale, decimals: int) -> str:
    """The table in Markdown. No cell can span columns, so each column names its benchmark."""

    def name(text: str) -> str:
        return markdown.escape(_printable(text))

    def cell(figure: TableFigure | None) -> str:
        if figure is None:
            return "-"
        text = scale.text(figure.value, decimals)
        if figure.is_best:
            text = f"**{text}**"
        if figure.interval:
            low, high = (scale.text(end, decimals) for end in (figure.interval.low, figure.interval.high))
            text += f" [{low}, {high}]"
        return text

    header = ["Method", *(name(f"{g.heading}: {c.heading}") for g in table.groups for c in g.columns)]
    rows = [[name(method), *map(cell, table.figures_of(method))] for method in table.methods]
    return "\n".join([*markdown.pipe_table(header, rows), "", name(_caption(table, scale)), ""])


def as_csv(table: PaperTable) -> bytes:
    """The table as CSV, with unrounded scores from 0 to 1. An interval takes two columns."""
    endings = ("", " low", " high") if table.has_intervals else ("",)
    with_caveats = [group for group in table.groups if any(group.by_method.values())]

    def cells(method: str) -> Iterator[Cell]:
        yield _printable(method)
        for figure in table.figures_of(method):
            yield figure.value if figure else None
            if table.has_intervals:
                bounds = figure.interval if figure else None
                yield from (bounds.low, bounds.high) if bounds else (None, None)
        yield from (_printable(" ".join(group.by_method.get(method, ()))) for group in with_caveats)

    names = [
        _printable(f"{g.heading}: {c.name}{end}") for g in table.groups for c in g.columns for end in endings
    ]
    names += [_printable(f"{group.heading}: caveats") for group in with_caveats]
    return csv_rows([["method", *names], *map(cells, table.methods)])


def _caption(table: PaperTable, scale: Scale) -> str:
    sentences = ["The best score in each column is in bold."]
    if scale.unit:
        sentences.append("Scores are in percent.")
    if table.has_intervals:
        sentences.append("Brackets hold 95% intervals, from resampling sequences.")
    sentences += [f"{group.heading}: {' '.join(group.caveats)}" for group in table.groups if group.caveats]
    return " ".join(sentences)


def _printable(name: str) -> str:
    """Make a file's name printable: it may hold control characters, or bytes that are no text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(name.split()))
