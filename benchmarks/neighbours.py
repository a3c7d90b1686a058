"""Does this checkout resolve beside the latest release of each of its users' other packages?

    python -m benchmarks.neighbours [--pip] [PACKAGE ...]

It installs nothing. It asks uv (`pip install uv`), which reads only the wheels' metadata; with
--pip it asks pip, which may download them whole. Each neighbour is held at its latest version,
since a resolver would otherwise go back through old releases until one fits, and call that success.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

ROOT = Path(__file__).parents[1]
# Each neighbour, with the extras of ours that its users would want.
NEIGHBOURS = {"inspect-ai": "[inspect]", "verifiers": "", "vllm": "[train]"}
SHOWN = ("numba", "numpy", "openai", "torch", "transformers")


def with_uv(requirements: list[str], *options: str) -> dict[str, str]:
    command = ["uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate", *options]
    command += ["--python", sys.executable]
    pins = subprocess.check_output(command, input="\n".join(requirements), text=True)
    return dict(line.split("==") for line in pins.splitlines() if "==" in line)


def with_pip(requirements: list[str], *options: str) -> dict[str, str]:
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--quiet"]
    report = subprocess.check_output([*command, "--report", "-", *options, *requirements])
    found = (each["metadata"] for each in json.loads(report)["install"])
    return {each["name"].lower().replace("_", "-"): each["version"] for each in found}


def main(packages: Annotated[list[str] | None, typer.Argument()] = None, pip: bool = False) -> None:
    resolve, failed = with_pip if pip else with_uv, False
    for name in packages or NEIGHBOURS:
        pinned = f"{name}=={resolve([name], '--no-deps')[name]}"
        extras = NEIGHBOURS.get(name, "")
        try:
            versions = resolve([f"{ROOT}{extras}", pinned])
        except subprocess.CalledProcessError:
            failed, outcome = True, "does not resolve"
        else:
            outcome = ", ".join(f"{each} {versions[each]}" for each in SHOWN)
        print(f"{pinned} with workflowbench-gym{extras}: {outcome}", flush=True)
    raise typer.Exit(failed)


if __name__ == "__main__":
    typer.run(main)
