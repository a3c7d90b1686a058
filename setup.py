"""Maps the top-level envs/, agents/ and configs/ into the workflowbench package.

A top-level ``agents`` would collide with OpenAI's Agents SDK. All other metadata is in
pyproject.toml.
"""

from setuptools import find_packages, setup

MAPPED = ("envs", "agents", "configs")

library = find_packages(
    include=["workflowbench", "workflowbench.*"],
    exclude=[f"workflowbench.{folder}*" for folder in MAPPED],
)
mapped = find_packages(include=[f"{folder}*" for folder in MAPPED])

setup(
    packages=library + [f"workflowbench.{package}" for package in mapped],
    package_dir={"workflowbench": "workflowbench"}
    | {f"workflowbench.{folder}": folder for folder in MAPPED},
)
