"""Writes data/record.schema.json from the record's models. A test fails while the two differ."""

import json

from calibrate.files import write_text
from calibrate.record.schema import json_schema
from calibrate.resources import packaged

write_text(packaged("data", "record.schema.json"), json.dumps(json_schema(), indent=1) + "\n")
