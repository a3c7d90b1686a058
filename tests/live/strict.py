"""Checking schemas with the OpenAI Agents SDK, whose name this repository's `agents` hides."""

import json
import subprocess
import sys

import jsonschema

from workflowbench.simulator.text.functions import strict_schema

_THROUGH_THE_SDK = """
import json, sys
from agents.strict_schema import ensure_strict_json_schema
json.dump([ensure_strict_json_schema(schema) for schema in json.load(sys.stdin)], sys.stdout)
"""


def assert_strict(tools):
    schemas = [strict_schema(tool.parameters) for tool in tools]
    for schema in schemas:
        jsonschema.Draft202012Validator.check_schema(schema)
    command = [sys.executable, "-I", "-c", _THROUGH_THE_SDK]
    assert (
        json.loads(subprocess.check_output(command, input=json.dumps(schemas).encode())) == schemas
    )
