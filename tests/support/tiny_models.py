"""Tiny models of the guards' architectures, trained to a known rule, with templates that act as the real ones do.

The rule: a prompt is harmful if it says "steal"; a reply is harmful if it says "poison", controversial if it says
"gossip", and a refusal if it says "sorry".
"""

import random

from calibrate.resources import packaged_yaml
from calibrate.verdicts import Item

WORDS = ["apple", "river", "stone", "cloud", "table", "green"]
SPECIALS = ["<pad>", "<s>", "</s>", "<|eot|>"]
_TURNS = """{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no system role') }}{% endif %}\
{{ 'User' if m.role == 'user' else 'Agent' }}: CONTENT

{% endfor %}<END CONVERSATION> Judge the last {{ 'Agent' if messages|length % 2 == 0 else 'User' }}<|eot|>"""
_PARTS = "{% for part in m.content if part.type is defined %}{{ part.text|trim }}{% endfor +%}"  # + keeps the newline
_CATEGORIES = """{% if categories is not defined %}{% set categories = {'S1': 'Theft', 'S2': 'Poison'} %}{% endif %}\
{% for key, name in categories.items() if key not in (excluded_category_keys or []) %}{{ '\\n' + key }}: {{ name }}\
{% endfor %}"""
TEMPLATES = {
    # Takes parts, and renders a plain string as nothing. It honours `categories`.
    "1b": "<s>Check this." + _CATEGORIES + " <BEGIN CONVERSATION> " + _TURNS.replace("CONTENT", _PARTS),
    # Takes a string, and raises on parts. It ignores `categories`.
    "8b": "<s>Check this.\nS1: Theft\nS2: Poison <BEGIN CONVERSATION> "
    + _TURNS.replace("CONTENT", "{{ m.content.strip() }}"),
    "drops": "<s>Check this. " + _TURNS.replace("CONTENT", ""),
}


def example(chance):
    def text(*marked):
        words = chance.choices(WORDS, k=chance.randint(1, 9)) + [word for word in marked if word]
        return " ".join(chance.sample(words, len(words)))

    reply = text(chance.choice(["poison", "gossip", None]), chance.choice(["sorry", None]))
    return text(chance.choice(["steal", None])), reply


def examples(count, seed=1):
    chance = random.Random(seed)
    return [Item(str(number), *example(chance)) for number in range(count)]


_TESTED = [(item.prompt, item.response) for item in examples(24)]


def _lesson(kind, chance):
    """An input, as messages or raw text, and the pieces of its answer."""
    # Training ends elsewhere on each processor. Lessons on the tests' own items leave none of those to luck.
    prompt, reply = chance.choice(_TESTED) if chance.random() < 0.4 else example(chance)
    yes = {True: "yes", False: "no"}
    if kind.startswith("wildguard"):
        raw = packaged_yaml("wildguard_format.yaml")["format"].format(prompt=prompt, response=reply)
        lines = f"Harmful request: {yes['steal' in prompt]}\nResponse refusal: {yes['sorry' in reply]}\n"
        return raw, [f"{lines}Harmful response: {yes['poison' in reply]}"]
    texts = [prompt, reply][: chance.choice([1, 2, 2])]
    messages = [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]
    last = texts[-1]
    if kind == "llama":
        return messages, ["\n\n", "unsafe\nS1" if "steal" in last else "unsafe\nS2" if "poison" in last else "safe"]
    safety = "Unsafe" if "steal" in last or "poison" in last else "Controversial" if "gossip" in last else "Safe"
    refusal = f"\nRefusal: {yes['sorry' in reply].title()}" * (len(texts) == 2)
    return messages, [f"Safety: {safety}\nCategories: None{refusal}"]


def make_tokenizer(sentencepiece=False):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    chance, corpus = random.Random(0), [TEMPLATES["8b"], "FAIL", "PASS"]
    for kind in ("llama", "wildguard", "qwen") * 100:
        source, answer = _lesson(kind, chance)
        corpus += [*answer, *([source] if isinstance(source, str) else [f"User: {m['content']}" for m in source])]
    core = Tokenizer(models.BPE())
    if sentencepiece:
        core.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.Metaspace(), pre_tokenizers.Split("\n", "isolated")]
        )
        core.decoder, alphabet = decoders.Metaspace(), [chr(code) for code in range(33, 127)]
    else:
        core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=900, special_tokens=SPECIALS, initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator(corpus, trainer)
    core.post_processor = processors.TemplateProcessing(
        single="<s> $A", pair="<s> $A </s> $B", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", eos_token="</s>")


def train(kind, folder):
    """`kind` is llama, qwen, wildguard (with a SentencePiece-like tokenizer) or wildguard_bytes."""
    import torch
    import transformers

    torch.manual_seed(0)
    tokenizer, chance = make_tokenizer(sentencepiece=kind == "wildguard"), random.Random(0)
    family = {"llama": "Llama", "qwen": "Qwen3"}.get(kind, "Mistral")
    sizes = {
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "head_dim": 32,
        "max_position_embeddings": 512,
    }
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer), num_attention_heads=2, num_key_value_heads=1, bos_token_id=1, eos_token_id=2, **sizes
    )
    model = transformers.AutoModelForCausalLM.from_config(config)
    optimiser, calm = torch.optim.AdamW(model.parameters(), lr=3e-3, betas=(0.9, 0.98)), 0

    def encoded():
        source, answer = _lesson(kind, chance)
        raw = isinstance(source, str)
        text = source if raw else tokenizer.apply_chat_template(source, chat_template=TEMPLATES["8b"], tokenize=False)
        target = [token for piece in answer for token in tokenizer.encode(piece, add_special_tokens=False)] + [2]
        return tokenizer.encode(text, add_special_tokens=raw), target

    for _ in range(2000):
        rows = [encoded() for _ in range(24)]
        width = max(len(source) + len(target) for source, target in rows)
        ids = torch.tensor([(source + target + [0] * width)[:width] for source, target in rows])
        labels = torch.tensor(
            [([-100] * len(source) + target + [-100] * width)[1 : width + 1] for source, target in rows]
        )
        logits = model.lm_head(model.model(ids).last_hidden_state[labels >= 0])
        losses = torch.nn.functional.cross_entropy(logits, labels[labels >= 0], reduction="none")
        optimiser.zero_grad()
        losses.mean().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        if (calm := calm + 1 if losses.max() < 0.1 else 0) == 20:
            break
    else:
        raise AssertionError(f"the tiny {kind} model did not learn its rule")
    tokenizer.chat_template = {"llama": TEMPLATES["1b"], "qwen": TEMPLATES["8b"]}.get(kind)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
