"""Writes the JSON Schema of the newest record format from its models. A test fails while the two differ."""

import json

from calibrate.record.schema import FORMAT_VERSION, json_schema, schema_file

schema_file(FORMAT_VERSION).write_text(json.dumps(json_schema(), indent=1) + "\n", encoding="utf-8")
