"""The jobs that whole_jobs.py times and record_trace.py records, with random weights. Run as a program, it serves one.

A job is a function that builds its model, without making any product, and returns its kinds of request. A request is a
number, from which every process derives the same sizes and data. Its handler returns the milliseconds that it took.
"""

from __future__ import annotations

import functools
import json
import os
import random
import sys
import time
from collections.abc import Callable
from typing import Any

from everyday_workloads import bert, on_gpu
from model_workloads import captured, gpt2, replay_microseconds, seconds, shim_statistics, tokens

Handler = Callable[[int], float]
Handlers = dict[str, Handler]

CAPTURED_SIZES = [*range(256, 0, -8), 4, 2, 1]
BERT_LENGTHS = random.Random(0).sample(range(16, 256), 180)
GPT2_LENGTHS = random.Random(0).sample(range(512, 1024), 200)
BERT_PASSES, GPT2_PASSES = 4, 10  # In one request, with no wait for the GPU between them.
HOST_LAYERS = [(3072, 768, True), (2048, 2048, False)]  # Outputs, inputs, and whether there is a bias.


def timed(work: Callable[[int], object]) -> Handler:
    return lambda request: 1000 * seconds(lambda: work(request))


def without_cudnn_attention() -> None:
    """It prepares each new length, which takes long enough to hide the shim's own stalls."""
    import torch

    torch.backends.cuda.enable_cudnn_sdp(False)


def normal(*shape: int) -> Any:
    import torch

    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def linears(*sizes: tuple[int, int], bias: bool) -> list[Any]:
    """Layers of these inputs and outputs, in bf16."""
    import torch

    return [torch.nn.Linear(*each, bias=bias, device="cuda", dtype=torch.bfloat16) for each in sizes]


def embedding() -> Handlers:
    """BERT-base in fp16, on 1 to 8 texts of 8 to 256 tokens."""
    import torch
    from transformers import BertConfig, BertModel

    without_cudnn_attention()
    model = on_gpu(lambda: BertModel(BertConfig()), torch.float16)
    ids = torch.randint(1000, 30000, (8, 256), device="cuda")

    def embed(request: int) -> float:
        dice, began = random.Random(request), time.perf_counter()
        model(ids[: dice.randint(1, 8), : dice.randint(8, 256)].contiguous()).last_hidden_state[:, 0].cpu()
        return 1000 * (time.perf_counter() - began)

    return {"embed": embed}


def moe() -> Handlers:
    """DeepSeek-V2-Lite's routed experts in a loop: the top 6 of 64, on 4,096 new tokens at each step."""
    import torch

    width, inner, count, top = 2048, 1408, 64, 6
    [router] = linears((width, count), bias=False)
    experts = [linears((width, inner), (width, inner), (inner, width), bias=False) for _ in range(count)]

    def step(x: Any) -> Any:
        shares, chosen = router(x).float().softmax(-1).topk(top)
        order = chosen.flatten().argsort()
        groups = x[order // top].split(chosen.flatten().bincount(minlength=count).tolist())
        outputs = [
            down(torch.nn.functional.silu(gate(group)) * up(group))
            for (gate, up, down), group in zip(experts, groups)
            if len(group)
        ]
        unsorted = torch.cat(outputs)[order.argsort()].view(-1, top, width)
        return (unsorted * shares.to(x.dtype)[..., None]).sum(1)

    def handle(request: int) -> float:
        torch.cuda.manual_seed(request)
        return 1000 * seconds(functools.partial(step, normal(4096, width)))

    return {"step": handle}


def diffusion() -> Handlers:
    """Eight PixArt-Sigma blocks at 512 pixels: batch 2, 1,024 image tokens and 300 text tokens."""
    from torch.nn import functional

    width, heads = 1152, 16
    image, text, timestep = normal(2, 1024, width), normal(2, 300, width), 0.1 * normal(2, 6, width)

    def attention() -> Callable[[Any, Any], Any]:
        query, key, value, out = linears(*4 * [(width, width)], bias=True)

        def attend(x: Any, context: Any) -> Any:
            parts = query(x), key(context), value(context)
            split = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts)
            return out(functional.scaled_dot_product_attention(*split).transpose(1, 2).flatten(2))

        return attend

    def block() -> Callable[[Any], Any]:
        table, to_itself, to_text = normal(6, width) / width**0.5, attention(), attention()
        up, down = linears((width, 4 * width), (4 * width, width), bias=True)

        def forward(x: Any) -> Any:
            shift, scale, gate, mlp_shift, mlp_scale, mlp_gate = (table + timestep).chunk(6, dim=1)
            normed = functional.layer_norm(x, [width], eps=1e-6) * (1 + scale) + shift
            x = x + gate * to_itself(normed, normed)
            x = x + to_text(x, text)
            normed = functional.layer_norm(x, [width], eps=1e-6) * (1 + mlp_scale) + mlp_shift
            return x + mlp_gate * down(functional.gelu(up(normed), approximate="tanh"))

        return forward

    blocks = [block() for _ in range(8)]
    return {"step": timed(lambda _: functools.reduce(lambda x, forward: forward(x), blocks, image))}


def serving() -> Handlers:
    """Four layers of Qwen2.5-7B and its head, fused as engines do. Prompts have 16 to 2,048 tokens."""
    import torch
    from torch.nn import functional

    without_cudnn_attention()
    width, inner, vocabulary, groups, head_size = 3584, 18944, 152064, 4, 128
    parts = [width, groups * head_size, groups * head_size]
    layers = [
        linears((width, sum(parts)), bias=True)
        + linears((width, width), (width, 2 * inner), (inner, width), bias=False)
        for _ in range(4)
    ]
    [head] = linears((width, vocabulary), bias=False)
    hidden, cache = normal(2048, width), normal(2, max(CAPTURED_SIZES), groups, 128, head_size)
    graphs: dict[int, Any] = {}

    def decode_attention(query: Any, key: Any, value: Any) -> Any:
        keys, values = cache[:, : len(query)]
        keys[:, :, -1], values[:, :, -1] = key, value
        return functional.scaled_dot_product_attention(query.unflatten(1, (groups, -1)), keys, values)

    def prefill_attention(*operands: Any) -> Any:
        by_head = (operand.transpose(0, 1)[None] for operand in operands)
        attended = functional.scaled_dot_product_attention(*by_head, is_causal=True, enable_gqa=True)
        return attended[0].transpose(0, 1)

    def body(count: int, attention: Callable[[Any, Any, Any], Any]) -> Any:
        x = hidden[:count]
        for qkv, out, gate_and_up, down in layers:
            projected = qkv(functional.rms_norm(x, [width])).split(parts, dim=1)
            x = x + out(attention(*(part.unflatten(1, (-1, head_size)) for part in projected)).flatten(1))
            gate, up = gate_and_up(functional.rms_norm(x, [width])).chunk(2, dim=1)
            x = x + down(functional.silu(gate) * up)
        return functional.rms_norm(x, [width])

    def capture(size: int) -> None:
        with torch.cuda.stream(side):
            graphs[size] = captured(lambda: head(body(size, decode_attention)))

    def prefill(request: int) -> object:
        return head(body(random.Random(request).randint(16, len(hidden)), prefill_attention)[-1:])

    def replay(size: int) -> float:
        [times] = replay_microseconds([graphs[size]], 3)
        return sorted(times)[1] / 1000

    side = torch.cuda.Stream()
    return {"capture": timed(capture), "prefill": timed(prefill), "replay": replay}


def passes(model: Any, lengths: list[int], count: int) -> Handler:
    """Request number i runs the i-th `count` lengths at batch 16, and goes round at their end."""
    without_cudnn_attention()
    batches = [tokens(model, 16, length) for length in lengths]

    def run(request: int) -> None:
        for place in range(request * count, (request + 1) * count):
            model(batches[place % len(batches)])

    return timed(run)


def bert_lengths() -> Handlers:
    """BERT-base embeddings in fp32, on 16 to 255 tokens."""
    import torch

    return {"passes": passes(bert(torch.float32).bert, BERT_LENGTHS, BERT_PASSES)}


def gpt2_lengths() -> Handlers:
    """GPT-2's forward pass in bf16 with all logits, on 512 to 1,023 tokens."""
    model = gpt2()
    # The longest pass starts the libraries, and has the allocator reserve all that is needed.
    return {"longest": passes(model, [1024], 1), "passes": passes(model, GPT2_LENGTHS, GPT2_PASSES)}


def host_time() -> Handlers:
    """Single products, one through each of cuBLAS's interfaces. A request is a number of tokens, up to 1,024."""
    import torch

    torch.cuda.set_stream(torch.cuda.Stream())

    def layer(m: int, k: int, has_bias: bool) -> Handlers:
        x, weight, out = normal(1024, k), normal(m, k).T, normal(1024, m)
        multiply = functools.partial(torch.addmm, normal(m)) if has_bias else torch.mm

        def product(n: int) -> Callable[[], object]:
            return functools.partial(multiply, x[:n], weight, out=out[:n])

        def call(n: int) -> float:
            """The host's time alone."""
            launch = product(n)
            began = time.perf_counter()
            launch()
            ended = time.perf_counter()
            torch.cuda.synchronize()
            return 1000 * (ended - began)

        return {f"capture {m}": timed(lambda n: captured(product(n))), f"call {m}": call}

    return {kind: handler for sizes in HOST_LAYERS for kind, handler in layer(*sizes).items()}


def solver() -> Handlers:
    """cuSOLVER's LU, QR, Cholesky and symmetric eigenvalues in turn. All of its products are cuSOLVER's own."""
    import torch

    torch.backends.cuda.preferred_linalg_library("cusolver")
    noise = torch.randn(3000, 3000, device="cuda", dtype=torch.float64)
    definite = noise + noise.T + 200 * torch.eye(len(noise), device="cuda")
    steps = [
        lambda: torch.linalg.lu_factor(noise.float()),
        lambda: torch.linalg.qr(noise[:, :1000]),
        lambda: torch.linalg.cholesky(definite),
        lambda: torch.linalg.eigh(definite[:1000, :1000]),
    ]
    return {"factorise": timed(lambda request: steps[request % len(steps)]())}


JOBS = {
    build.__name__.replace("_", "-"): build
    for build in (embedding, moe, diffusion, serving, bert_lengths, gpt2_lengths, host_time, solver)
}


def serve(build: Callable[[], Handlers]) -> None:
    """Answers each line of JSON, which holds a kind and its requests, with one that holds their times."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints is no answer.
    import torch

    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    handlers = build()
    torch.cuda.synchronize()
    print(json.dumps("ready"), file=answers, flush=True)
    for line in sys.stdin:
        kind, requests = json.loads(line)
        answer = shim_statistics() if kind == "statistics" else [handlers[kind](each) for each in requests]
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    serve(JOBS[sys.argv[1]])
