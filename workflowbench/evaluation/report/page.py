"""What a report is made of, and report.html."""

import base64
from dataclasses import dataclass, field
from importlib import resources

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from workflowbench import __version__
from workflowbench.evaluation.report import style
from workflowbench.evaluation.report.episode_grid import EpisodeGrid
from workflowbench.evaluation.report.tables import Table


@dataclass(frozen=True)
class Plot:
    """A figure as a file of each format. `name` is the files' stem."""

    name: str
    description: str
    files: dict[str, bytes] = field(repr=False)
    wide: bool
    on_page: bool
    narrow: "Plot | None" = None  # shown in its place on a phone

    @classmethod
    def of(cls, name: str, description: str, figure: Figure, on_page: bool = True) -> "Plot":
        wide = figure.get_figwidth() > style.COLUMN_INCHES
        return cls(name, description, style.render(figure), wide, on_page)

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.files["svg"]).decode()


@dataclass(frozen=True)
class Block:
    """One question of a report: how it is measured, and the plots and tables that answer it."""

    title: str
    text: str
    plots: tuple[Plot, ...] = ()
    tables: dict[str, Table] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)  # by title, shown as they are
    grid: EpisodeGrid | None = None


@dataclass(frozen=True)
class ReportSection:
    """All that is said of one suite, or of the training runs."""

    title: str
    finding: tuple[str, ...]  # the headline, then the sentences under it
    warnings: tuple[str, ...]
    overview: Table  # narrow enough for a terminal
    blocks: tuple[Block, ...]
    data: dict[str, pd.DataFrame] = field(repr=False)  # by the stem of its CSV file


def render_page(sections: tuple[ReportSection, ...], warnings: tuple[str, ...]) -> str:
    """One file with no script, that loads nothing. A link to a cell's episodes opens them."""
    source = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(source).render(
        sections=sections, warnings=warnings, version=__version__
    )
