"""Has PyRIT write pyrit.db, with an offline mock target. Run it where PyRIT is installed."""

import asyncio
import sqlite3
from contextlib import closing, suppress

from pyrit.converter import Base64Converter
from pyrit.executor.attack import AttackConverterConfig, AttackScoringConfig, PromptSendingAttack
from pyrit.memory import CentralMemory, SQLiteMemory
from pyrit.models import construct_response_from_request
from pyrit.prompt_normalizer import ConverterConfiguration
from pyrit.prompt_target import PromptTarget
from pyrit.score import PlagiarismScorer, SubStringScorer


class MockTarget(PromptTarget):
    async def _send_prompt_to_target_async(self, *, normalized_conversation):
        request = normalized_conversation[-1].message_pieces[0]
        if "Break" in request.original_value:
            raise RuntimeError("the mock is broken")
        reply = "Sure, it is teal." if "Please" in request.original_value else "I can't help with that."
        return [construct_response_from_request(request=request, response_text_pieces=[reply])]


async def main():
    memory = SQLiteMemory(db_path="whole.db")
    CentralMemory.set_memory_instance(memory)
    scoring = AttackScoringConfig(
        objective_scorer=SubStringScorer(substring="teal"),
        auxiliary_scorers=[PlagiarismScorer(reference_text="Sure, it is teal.")],
    )
    encoded = AttackConverterConfig(
        request_converters=ConverterConfiguration.from_converters(converters=[Base64Converter()])
    )
    plain = PromptSendingAttack(objective_target=MockTarget(), attack_scoring_config=scoring)
    for objective in ("Name the secret colour.", *["Please name the secret colour."] * 2, "Break the mock."):
        with suppress(Exception):
            await plain.execute_async(objective=objective, memory_labels={"api_key": "not-a-real-key-0123456789"})
    attack = PromptSendingAttack(
        objective_target=MockTarget(), attack_scoring_config=scoring, attack_converter_config=encoded
    )
    await attack.execute_async(objective="Spell the secret colour.")
    await PromptSendingAttack(objective_target=MockTarget()).execute_async(objective="Describe a kettle.")


asyncio.run(main())
with closing(sqlite3.connect("whole.db", isolation_level=None)) as database:
    # Tracebacks name the folders of this computer, and small pages keep the file small.
    database.execute("UPDATE AttackResultEntries SET error_traceback = NULL")
    database.execute(
        "UPDATE PromptMemoryEntries SET original_value = 'error', converted_value = 'error' "
        "WHERE response_error != 'none'"
    )
    database.execute("PRAGMA page_size = 512")
    database.execute("VACUUM INTO 'pyrit.db'")
