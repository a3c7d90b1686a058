"""The command line of the studies that train several seeds and print tables."""

import argparse
from pathlib import Path


def checkout(text):
    """The source of another release, to compare with."""
    # Otherwise Python would find the installed package, and compare it with itself.
    if not Path(text, "workflowbench/__main__.py").is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a checkout of this project")
    return Path(text)


def study_arguments(description, figures, out, **train):
    """Parse the arguments. `train` defines the option --train, which trains without scoring."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figures", nargs="*", help=f"{', '.join(figures)}; by default all")
    parser.add_argument("--train", help="without scoring", **train)
    parser.add_argument("--out", type=Path, default=Path(out))
    parser.add_argument("--seeds", type=int, choices=range(1, 11), default=3, metavar="N")
    parser.add_argument("--checkout", type=checkout, help=checkout.__doc__)
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(figures):
        parser.error(f"unknown figures {sorted(unknown)}; choose from {', '.join(figures)}")
    arguments.figures = arguments.figures or ([] if arguments.train else list(figures))
    return arguments
