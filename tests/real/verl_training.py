"""Run by torchrun in verl's environment: GRPO through verl's own workers, on CPUs and without Ray.

The config, dataset, reward, advantages, FSDP engine, loss and checkpoints are verl's. This file
stands in for what needs Ray or a GPU: the driver's loop, and vLLM's sampling.
"""

import json
import os
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import torch
import torch.distributed as dist
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_model_state_dict
from transformers import AutoModelForCausalLM
from verl.plugin.platform import PlatformRegistry
from verl.plugin.platform.platform_cuda import PlatformCUDA
from verl.plugin.platform.platform_manager import set_platform

_COUNTERS = ("memory_allocated", "memory_reserved", "max_memory_allocated", "max_memory_reserved")
_DEVICE = Mock(
    **{f"{name}.return_value": 0 for name in _COUNTERS},
    **{"mem_get_info.return_value": (1, 1), "get_device_name.return_value": "CPU"},
)


@PlatformRegistry.register(platform="cpu")
class Cpu(PlatformCUDA):
    device_name = "cpu"
    device_module = _DEVICE

    def is_available(self):
        return True

    def current_device(self):
        return "cpu"

    def empty_cache(self):
        pass

    def communication_backend_name(self):
        return "gloo"


def nested(rows):
    return torch.nested.as_nested_tensor(list(map(torch.as_tensor, rows)), layout=torch.jagged)


class Run:
    def __init__(self, overrides):
        from verl.trainer.ppo.reward import load_reward_manager
        from verl.utils import hf_tokenizer
        from verl.utils.dataset.rl_dataset import RLHFDataset
        from verl.workers.engine.fsdp import transformer_impl
        from verl.workers.engine_workers import ActorRolloutRefWorker
        from verl_contract import compose

        offload = transformer_impl.CPUOffloadPolicy  # pinning memory needs a GPU
        transformer_impl.CPUOffloadPolicy = lambda **_: offload(pin_memory=False)
        self.config = config = compose(overrides)
        path = config.actor_rollout_ref.model.path
        self.tokenizer, self.sampler = (
            hf_tokenizer(path),
            AutoModelForCausalLM.from_pretrained(path),
        )
        # verl patches the forward pass of the whole class, so that it gives no logits.
        self.sampler.forward = self.sampler.forward
        self.rewards = load_reward_manager(config, self.tokenizer)
        self.train, self.validation = (
            RLHFDataset(data_files=[file], tokenizer=self.tokenizer, config=config.data)
            for file in (config.data.train_files, config.data.val_files)
        )
        self.actor, self.ref = (
            ActorRolloutRefWorker(config.actor_rollout_ref, role) for role in ("actor", "ref")
        )
        self.actor.init_model()
        self.ref.init_model()

    def roll_out(self, items, **sampling):
        """Each item's prompt, reply and reward, by the policy's present weights."""
        from verl import DataProto

        whole = StateDictOptions(full_state_dict=True)
        self.sampler.load_state_dict(
            get_model_state_dict(self.actor.actor.engine.module, options=whole)
        )
        prompts = self.tokenizer.apply_chat_template(
            [item["raw_prompt"] for item in items], add_generation_prompt=True, return_tensors="pt"
        )["input_ids"]  # the toy's are all of one length
        limit, end = self.config.data.max_response_length, self.tokenizer.eos_token_id
        outputs = self.sampler.generate(prompts, max_new_tokens=limit, **sampling).tolist()
        for item, prompt, output in zip(items, prompts.tolist(), outputs, strict=True):
            reply = output[len(prompt) :]
            reply = reply[: reply.index(end) + 1] if end in reply else reply
            ids, fields = torch.tensor([reply]), ("data_source", "reward_model", "extra_info")
            single = DataProto.from_dict(
                {"responses": ids, "attention_mask": torch.ones_like(ids)},
                {key: np.array([item[key]], dtype=object) for key in fields},
            )
            scored = self.rewards.loop.run_until_complete(self.rewards.run_single(single))
            yield prompt, reply, scored["reward_score"]

    def step(self, number):
        from verl.trainer.ppo.core_algos import get_adv_estimator_fn
        from verl.utils import tensordict_utils as tu
        from verl.workers.utils.padding import response_from_nested

        config, size = self.config, self.config.data.train_batch_size
        rollout = config.actor_rollout_ref.rollout
        own = range((number - 1) * size, number * size)[dist.get_rank() :: dist.get_world_size()]
        items = [self.train[at % len(self.train)] for at in own for _ in range(rollout.n)]
        sampled = self.roll_out(items, do_sample=True, temperature=rollout.temperature, top_k=0)
        prompts, replies, rewards = zip(*sampled, strict=True)
        self.dump(config.trainer.rollout_data_dir, number, items, replies, rewards)

        mask = nested([[1] * len(reply) for reply in replies])
        padded = mask.to_padded_tensor(0)
        scores = torch.zeros(padded.shape)
        scores[range(len(items)), padded.sum(1) - 1] = torch.tensor(rewards)
        estimator = get_adv_estimator_fn(config.algorithm.adv_estimator)
        advantages, _ = estimator(scores, padded, np.repeat(own, rollout.n))
        whole = [prompt + reply for prompt, reply in zip(prompts, replies, strict=True)]
        tensors = {
            "prompts": nested(prompts),
            "responses": nested(replies),
            "input_ids": nested(whole),
            "position_ids": nested([list(range(len(each))) for each in whole]),
            "response_mask": mask,
            "loss_mask": mask,
        }

        def log_probs(compute):
            options = {"compute_loss": False, "temperature": rollout.temperature}
            output = compute(tu.get_tensordict(tensors, options))
            return response_from_nested(output["log_probs"], mask)

        old = log_probs(self.actor.compute_log_prob)
        learned = {
            "old_log_probs": old,
            "ref_log_prob": log_probs(self.ref.compute_ref_log_prob),
            "advantages": nested([a[: len(r)] for a, r in zip(advantages, replies, strict=True)]),
        }
        count = config.actor_rollout_ref.actor.ppo_mini_batch_size * rollout.n
        options = {"global_batch_size": count, "mini_batch_size": count}
        options["temperature"] = rollout.temperature
        self.actor.update_actor(tu.get_tensordict(tensors | learned, options))
        moved = log_probs(self.actor.compute_log_prob).values() - old.values()
        figures = torch.tensor([np.mean(rewards), moved @ learned["advantages"].values()])
        dist.all_reduce(figures)
        return {"reward": figures[0].item() / dist.get_world_size(), "gain": figures[1].item()}

    def dump(self, folder, number, items, replies, rewards):
        from verl.trainer.ppo.v1.trainer_base import PPOTrainer

        texts = self.tokenizer.batch_decode(replies, skip_special_tokens=True)
        truths = [item["reward_model"]["ground_truth"] for item in items]
        prompts = [str(item["raw_prompt"]) for item in items]
        if dist.get_rank() == 0:
            PPOTrainer._write_generations(prompts, texts, truths, rewards, {}, folder, number)

    def save_and_validate(self, number):
        trainer = self.config.trainer
        folder = Path(trainer.default_local_dir)
        self.actor.save_checkpoint(str(folder / f"global_step_{number}/actor"), None, number)
        (folder / "latest_checkpointed_iteration.txt").write_text(str(number))
        items = [self.validation[at] for at in range(len(self.validation))]
        _, replies, rewards = zip(*self.roll_out(items, do_sample=False), strict=True)
        self.dump(trainer.validation_data_dir, number, items, replies, rewards)
        return {"logits": self.sampler(torch.arange(9)[None]).logits[0, -1].tolist()}


if __name__ == "__main__":
    os.environ["VERL_ENGINE_DEVICE"] = "cuda"  # the name that the FSDP engine is registered under
    set_platform(Cpu())
    dist.init_process_group("gloo")
    torch.manual_seed(dist.get_rank())
    run, steps = Run(json.loads(Path(sys.argv[1]).read_text())), []
    for number in range(1, run.config.trainer.total_training_steps + 1):
        steps.append(run.step(number))
        if number % run.config.trainer.save_freq == 0:
            steps[-1] |= run.save_and_validate(number)
    if dist.get_rank() == 0:
        Path(sys.argv[2]).write_text(json.dumps(steps))
    dist.destroy_process_group()
