"""Labelled records on many small tables, and a tiny model of Qwen3's architecture."""

import random

import yaml

_NAMES = "Heron Marlin Osprey Petrel Tern Wigeon Avocet Curlew Dunlin Gannet Plover Sanderling"
_CLUBS = ["Westwater", "Port Ash", "Lowbridge", "Kingsmere", "Eastholm"]
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def league(number):
    """A question with three clean responses and a faulty one."""
    rng = random.Random(number)
    home, away = (rng.sample(range(110 + 400 * side, 500 + 400 * side), 6) for side in (0, 1))
    names = rng.sample(_NAMES.split(), 6)
    rows = [
        [n, rng.choice(_CLUBS), str(h), str(a)] for n, h, a in zip(names, home, away, strict=True)
    ]
    first, second = rng.sample(rows, 2)
    walk = "\n".join(f"{at}. {row[0]}: {row[2]}" for at, row in enumerate(rows, 1))
    clean = [
        f"{first[0]} has home points of {first[2]}. That settles it.",
        f"The club of {second[0]} is {second[1]}.\nAway points for {second[0]} are {second[3]}.",
        f"Let me list the home points of each crew:\n{walk}\nThat is all of them.",
    ]
    faulty = f"{first[0]} has home points of {second[2]}."
    span = {"start": 0, "end": len(faulty), "kind": "incorrect_citation", "note": "Another row's"}
    return {
        "id": number,
        "model": "rower",
        "dataset": "leagues",
        "question": "Which crew did best?",
        "gold": ["GOLDEN"],
        "table": {"header": ["Crew", "Club", "Home points", "Away points"], "rows": rows},
        "responses": [
            *({"text": text, "label": {"dre": False}} for text in clean),
            {"text": faulty, "label": {"dre": True, "spans": [span]}},
        ],
    }


def save_tiny_qwen(folder):
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM

    from critic.model.prompt import build_messages, write_reply
    from dre import Table
    from dre.judges import Case

    case = Case(Table(**league(0)["table"]), league(0)["question"])
    texts = [each.content for each in build_messages(case, "", _NAMES, True, "reason")]
    texts += [
        write_reply(each, "reason", "The segment agrees with the table. Another row's")
        for each in ("clean", "incorrect_citation")
    ]
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    bpe.train_from_iterator(
        texts,
        trainers.BpeTrainer(vocab_size=800, special_tokens=special, initial_alphabet=alphabet),
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bpe, pad_token=special[0], eos_token=special[2], chat_template=_TEMPLATE
    )
    torch.manual_seed(0)
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        head_dim=16,
        max_position_embeddings=2048,
        tie_word_embeddings=True,
        pad_token_id=0,
        eos_token_id=2,
    )
    Qwen3ForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_recipe(folder, model, **sections):
    settings = {
        "model": str(model),
        "output": str(folder / "run"),
        "device": "cpu",
        "data": {"sft": 48, "grpo": 16, "validation": 8, "test": 8, "max_reply_tokens": 32},
        "sft": {"batch": 4, "micro_batch": 2, "learning_rate": 0.01, "epochs": 5},
        "grpo": {"backend": "trl", "batch": 2, "rollouts": 4, "micro_batch": 4, "max_steps": 2},
    }
    for name, value in sections.items():
        settings[name] = settings.get(name, {}) | value if isinstance(value, dict) else value
    folder.mkdir(exist_ok=True)
    (folder / "recipe.yaml").write_text(yaml.safe_dump(settings))
    return folder / "recipe.yaml"
