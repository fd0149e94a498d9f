"""Run in verl's environment: pass our settings, data and rewards through verl's own code."""

import json
import sys

import hydra
import numpy as np
import torch
from transformers import AutoModelForCausalLM
from verl import DataProto
from verl.models.transformers.monkey_patch import apply_monkey_patch
from verl.trainer.ppo.core_algos import get_adv_estimator_fn
from verl.trainer.ppo.reward import get_custom_reward_fn, load_reward_manager
from verl.trainer.ppo.utils import need_critic, need_reference_policy
from verl.trainer.ppo.v1.trainer_base import PPOTrainer
from verl.utils import hf_tokenizer
from verl.utils.config import omega_conf_to_dataclass, validate_config
from verl.utils.dataset.rl_dataset import RLHFDataset
from verl.workers.rollout.replica import RolloutReplicaRegistry


def compose(overrides):
    with hydra.initialize_config_module("verl.trainer.config", version_base=None):
        config = hydra.compose("ppo_trainer", overrides=overrides)
    validate_config(config, need_reference_policy(config), need_critic(config))
    return config


def describe(overrides):
    try:
        config = compose(overrides)
        omega_conf_to_dataclass(config.actor_rollout_ref.rollout)
        # Validation accepts any name for these two.
        estimator = get_adv_estimator_fn(config.algorithm.adv_estimator).__name__
        assert config.actor_rollout_ref.rollout.name in RolloutReplicaRegistry._registry
    except Exception as error:
        return {"error": repr(error)}
    return {
        "estimator": estimator,
        "reward": get_custom_reward_fn(config).args[0].__name__,
        "train_files": config.data.train_files,
        "gpus": config.trainer.n_gpus_per_node * config.trainer.nnodes,
        "lora_rank": config.actor_rollout_ref.model.lora_rank,
        "learning_rate": config.actor_rollout_ref.actor.optim.lr,
    }


def score(overrides, replies, dump=None):
    """Each reply's reward for each row of the training file."""
    config = compose(overrides)
    model = omega_conf_to_dataclass(config.actor_rollout_ref.model)
    tokenizer = hf_tokenizer(model.path)
    dataset = RLHFDataset(
        data_files=[config.data.train_files], tokenizer=tokenizer, config=config.data
    )
    manager, rows = load_reward_manager(config, tokenizer), []
    for item in (dataset[at] for at in range(len(dataset))):
        for reply in replies:
            ids = torch.tensor([[*tokenizer.encode(reply), tokenizer.eos_token_id]])
            fields = ("data_source", "reward_model", "extra_info")
            batch = DataProto.from_dict(
                {"responses": ids, "attention_mask": torch.ones_like(ids)},
                {key: np.array([item[key]], dtype=object) for key in fields},
            )
            reward = manager.loop.run_until_complete(manager.run_single(batch))["reward_score"]
            rows.append(
                [str(item["raw_prompt"]), reply, item["reward_model"]["ground_truth"], reward]
            )
    if dump:
        PPOTrainer._write_generations(*map(list, zip(*rows, strict=True)), {}, dump, 1)
    return [row[2:] for row in rows]


def fused_error(overrides):
    """How far the fused head's log-probabilities are from the plain model's."""
    model_config = compose(overrides).actor_rollout_ref.model
    assert model_config.use_fused_kernels
    model = AutoModelForCausalLM.from_pretrained(model_config.path, attn_implementation="sdpa")
    ids = torch.arange(9)[None]
    plain = model(ids).logits.log_softmax(-1)[0, range(8), range(1, 9)]
    backend = model_config.fused_kernel_options.impl_backend
    apply_monkey_patch(
        model, use_remove_padding=False, use_fused_kernels=True, fused_kernels_backend=backend
    )
    return (model(ids, return_dict=True).log_probs[0, :8] - plain).abs().max().item()


if __name__ == "__main__":
    jobs = json.load(sys.stdin)
    results = {name: globals()[job](*arguments) for name, (job, *arguments) in jobs.items()}
    print(json.dumps(results))
