"""Workloads for PyTorch and Transformers. Without a GPU they run on the CPU, which tests only themselves."""

from contextlib import nullcontext
from typing import Any

import torch
import torch.utils.checkpoint
from workload import RAGGED, TOKENS, WIDTH, Outputs, Run

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)


def to_outputs(**tensors: Any) -> Outputs:
    return {name: tensor.detach().float().cpu().numpy() for name, tensor in tensors.items()}


def gradients(model: Any) -> dict[str, Any]:
    return {name: each.grad for name, each in model.named_parameters() if each.grad is not None}


def small_model(dtype: Any = torch.bfloat16) -> tuple[Any, Any]:
    model = torch.nn.Sequential(
        torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU(), torch.nn.Linear(WIDTH, RAGGED, bias=False)
    )
    return model.to(DEVICE, dtype), torch.randn(TOKENS, WIDTH).to(DEVICE, dtype)


def step(model: Any, forward: Any, inputs: Any) -> Outputs:
    model.zero_grad()
    result = forward(inputs)
    (result.float().square().sum() / TOKENS).backward()
    return to_outputs(result=result, **gradients(model))


def language_model(run: Run, config: Any) -> Outputs:
    import transformers

    # Fused attention and the embeddings' gradients may add up in any order, with or without the shim.
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    model.to(DEVICE, torch.bfloat16).eval()
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.requires_grad_(False)
    tokens = torch.randint(RAGGED, (8, TOKENS // 8)).to(DEVICE)
    with run.turn():
        result = model(input_ids=tokens, labels=tokens, use_cache=False)
        result.loss.backward()
        return to_outputs(logits=result.logits, loss=result.loss, **gradients(model))


VOCABULARY = {"vocab_size": RAGGED, "tie_word_embeddings": False, "bos_token_id": 1, "eos_token_id": 2}


def llama(run: Run) -> Outputs:
    from transformers import LlamaConfig

    sizes = {"hidden_size": 512, "intermediate_size": 1024, "num_hidden_layers": 2, "num_attention_heads": 4}
    return language_model(run, LlamaConfig(**sizes, **VOCABULARY))


def gpt2(run: Run) -> Outputs:
    from transformers import GPT2Config

    return language_model(run, GPT2Config(n_embd=512, n_layer=2, n_head=4, **VOCABULARY))


def eager(run: Run) -> Outputs:
    model, inputs = small_model()
    biased = torch.nn.Linear(WIDTH, RAGGED).to(DEVICE, torch.float16)
    batch = torch.randn(4, 197, 64).to(DEVICE)
    with run.turn():
        return step(model, model, inputs) | to_outputs(
            biased=biased(inputs.half()),
            batched=batch @ batch.mT,
            accumulated=torch.addmm(inputs[:, :197].float(), inputs[:, :64].float(), batch[0].T, beta=0.5),
        )


def compiled(run: Run, mode: str) -> Any:
    """The reference stays eager, which spares a second compilation."""
    from torch._inductor import config

    config.shape_padding = False  # Or the compiler would round the ragged layer up itself.
    return (lambda model: model) if run.is_reference else torch.compile(mode=mode)


def compile_graphs(run: Run) -> Outputs:
    from torch._dynamo.utils import counters

    model, inputs = small_model()
    forward = compiled(run, "reduce-overhead")(model)
    with run.turn(alone=False):
        # A warm-up, the capture, then replays on new data.
        for _ in range(4):
            torch.compiler.cudagraph_mark_step_begin()
            inputs = inputs.roll(1, 0)
            outputs = step(model, forward, inputs)
    if counters["inductor"]["cudagraph_skips"] and DEVICE == "cuda":
        raise RuntimeError("torch.compile didn't use CUDA graphs")
    return outputs


def max_autotune(run: Run) -> Outputs:
    model, inputs = small_model()
    forward = compiled(run, "max-autotune")(model[-1])
    with run.turn(alone=False), torch.no_grad():
        # Triton may win the compiled product, so the eager one follows it.
        for _ in range(10):
            inputs = inputs.roll(1, 0)
            outputs = to_outputs(compiled=forward(inputs), eager=model[-1](inputs))
    return outputs


def checkpointing(run: Run) -> Outputs:
    model, inputs = small_model()
    with run.turn():
        return step(model, lambda x: torch.utils.checkpoint.checkpoint(model, x, use_reentrant=False), inputs)


def train(model: Any, inputs: Any, steps: int) -> Outputs:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
    for _ in range(steps):
        outputs = step(model, torch.autocast(DEVICE, torch.bfloat16)(model.__call__), inputs)
        optimizer.step()
    return outputs


def autocast(run: Run) -> Outputs:
    model, inputs = small_model(torch.float32)
    torch.optim.SGD(model.parameters())  # Its first use imports for seconds.
    with run.turn():
        return train(model, inputs, 3)


def distributed(run: Run) -> Outputs:
    torch.distributed.init_process_group("gloo")
    rank = torch.distributed.get_rank()
    model, inputs = small_model(torch.float32)
    model = torch.nn.parallel.DistributedDataParallel(model)
    with run.turn() if rank == 0 else nullcontext():
        torch.distributed.barrier()
        # The ranks share a GPU and may disturb each other's tuning, which is then retried.
        outputs = train(model, inputs.roll(rank, 1), 9)
    torch.distributed.destroy_process_group()
    return outputs


def eight_bit_operands(dtype: Any) -> tuple[Any, Any]:
    left, right = (torch.randint(-3, 4, (rows, WIDTH)).float().to(dtype).to(DEVICE) for rows in (256, 1024))
    return left, right.T


def scaled_mm(run: Run) -> Outputs:
    model, inputs = small_model()
    left, right = eight_bit_operands(torch.float8_e4m3fn)
    scale = torch.tensor(0.5).to(DEVICE)
    bias = torch.randint(-3, 4, (1024,)).to(DEVICE, torch.bfloat16)
    with run.turn():
        return to_outputs(
            ragged=model[-1](inputs),
            exact=torch._scaled_mm(left, right, scale, scale, out_dtype=torch.float32),
            biased=torch._scaled_mm(
                left, right, scale, scale, bias, out_dtype=torch.bfloat16, use_fast_accum=True
            ),
        )


def int_mm(run: Run) -> Outputs:
    model, inputs = small_model()
    left, right = eight_bit_operands(torch.int8)
    with run.turn():
        return to_outputs(ragged=model[-1](inputs), exact=torch._int_mm(left, right))
