"""Everyday jobs, with random weights. Each function builds one and returns a step of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Step = Callable[[], object]


def on_gpu(make: Callable[[], Any], dtype: Any) -> Any:
    import torch

    torch.manual_seed(0)
    with torch.device("cuda"):
        return make().to(dtype).eval()


def inference(work: Step) -> Step:
    import torch

    step: Step = torch.no_grad()(work)
    return step


def small_llama(layers: int) -> Any:
    """With the 1B model's layer sizes."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_key_value_heads": 8, "vocab_size": 128256}
    return on_gpu(lambda: LlamaForCausalLM(LlamaConfig(num_hidden_layers=layers, **sizes)), torch.bfloat16)


def qwen_generate() -> Step:
    """16 new tokens from a 0.5B model, eagerly."""
    import torch
    from transformers import Qwen2Config, Qwen2ForCausalLM

    sizes = {
        "hidden_size": 896,
        "intermediate_size": 4864,
        "num_attention_heads": 14,
        "num_key_value_heads": 2,
    }
    model = on_gpu(lambda: Qwen2ForCausalLM(Qwen2Config(num_hidden_layers=24, **sizes)), torch.bfloat16)
    prompt = torch.randint(1000, (1, 16), device="cuda")
    return lambda: model.generate(
        prompt, min_new_tokens=16, max_new_tokens=16, do_sample=False, pad_token_id=0
    )


def whisper_generate() -> Step:
    """16 new tokens from Whisper small, eagerly."""
    import torch
    from transformers import WhisperConfig, WhisperForConditionalGeneration

    halves = {"layers": 12, "attention_heads": 12, "ffn_dim": 3072}
    sizes = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in halves.items()}
    model = on_gpu(
        lambda: WhisperForConditionalGeneration(WhisperConfig(d_model=768, **sizes)), torch.float16
    )
    sound = torch.randn(1, 80, 3000, device="cuda", dtype=torch.float16)
    return lambda: model.generate(sound, min_new_tokens=16, max_new_tokens=16, do_sample=False)


def fp8_products() -> Step:
    """The four products of a Llama 8B layer at 64 tokens with row scales, four layers of them."""
    import torch

    def operand(rows: int, k: int) -> Any:
        return torch.randn(rows, k, device="cuda").to(torch.float8_e4m3fn)

    sizes = 4 * [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336)]
    calls = [
        (operand(64, k), operand(m, k).T, torch.rand(64, 1, device="cuda"), torch.rand(1, m, device="cuda"))
        for m, k in sizes
    ]
    return lambda: [torch._scaled_mm(*call, out_dtype=torch.bfloat16) for call in calls]


def vit_fp32() -> Step:
    """ViT-B/16 inference at batch 32."""
    import torch
    from transformers import ViTConfig, ViTModel

    model = on_gpu(lambda: ViTModel(ViTConfig()), torch.float32)
    images = torch.randn(32, 3, 224, 224, device="cuda")
    return inference(lambda: model(images))


def bert(dtype: Any) -> Any:
    from transformers import BertConfig, BertForSequenceClassification

    return on_gpu(lambda: BertForSequenceClassification(BertConfig()), dtype)


def bert_gradients(model: Any) -> Any:
    """Of 32 x 128 fixed tokens, without dropout."""
    import torch

    dice = torch.Generator("cuda").manual_seed(0)
    tokens = torch.randint(30000, (32, 128), device="cuda", generator=dice)
    model.zero_grad()
    model(tokens, labels=tokens[:, 0] % 2).loss.backward()
    return [weight.grad for weight in model.parameters()]


def bert_train_fp32() -> Step:
    """A training step of BERT-base on 32 x 128 tokens, with fused AdamW."""
    import torch

    model = bert(torch.float32).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    return lambda: (bert_gradients(model), optimizer.step())


def gpt2_compiled() -> Step:
    """GPT-2's forward and backward pass on 8 x 1024 tokens under torch.compile, with two of its layers."""
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    model = on_gpu(lambda: GPT2LMHeadModel(GPT2Config(n_layer=2, use_cache=False)), torch.bfloat16).train()
    compiled = torch.compile(model)
    tokens = torch.randint(50257, (8, 1024), device="cuda")
    return lambda: (compiled(tokens, labels=tokens).loss.backward(), model.zero_grad())


def lora_step() -> Step:
    """Rank 16 on the attention's projections of four Llama 1B layers, with 4 x 512 tokens."""
    import torch

    model = small_llama(4).requires_grad_(False)
    adapters = []
    for name, layer in list(model.named_modules()):
        if name.endswith(("q_proj", "k_proj", "v_proj", "o_proj")):
            down, up = (
                torch.nn.Linear(layer.in_features, 16, False),
                torch.nn.Linear(16, layer.out_features, False),
            )
            adapters.append(torch.nn.Sequential(down, up).to("cuda", torch.bfloat16))
            layer.register_forward_hook(lambda _, inputs, output, added=adapters[-1]: output + added(*inputs))
    optimizer = torch.optim.AdamW(torch.nn.ModuleList(adapters).parameters(), fused=True)
    tokens = torch.randint(1000, (4, 512), device="cuda")
    return lambda: (model(tokens, labels=tokens).loss.backward(), optimizer.step(), optimizer.zero_grad())


def muon_step() -> Step:
    """A step of the Muon optimizer on the matrices of four Llama 1B layers."""
    import torch

    matrices = [weight for weight in small_llama(4).model.layers.parameters() if weight.ndim == 2]
    for weight in matrices:
        weight.grad = torch.randn_like(weight)
    step: Step = torch.optim.Muon(matrices, lr=1e-5).step
    return step


def frozen_head(requires_grad: bool = False) -> Step:
    """The head of a frozen Llama on the last of 64 tokens at batch 64, as `logits_to_keep=1` calls it."""
    import torch

    head = small_llama(1).requires_grad_(requires_grad).lm_head
    hidden = torch.randn(64, 64, 2048, device="cuda", dtype=torch.bfloat16)
    return inference(lambda: head(hidden[:, -1:, :]))


def unfrozen_head() -> Step:
    """The same where the weights want gradients, so that PyTorch makes one product of the batch itself."""
    return frozen_head(requires_grad=True)


def cupy_broadcast() -> Step:
    """A million 3 x 3 matrices times one, which CuPy passes as arrays of pointers."""
    import cupy

    many, one = (cupy.random.rand(count, 3, 3, dtype=cupy.float32) for count in (1_000_000, 1))
    return lambda: many @ one


def cupy_svd() -> Step:
    """A randomised SVD of rank 64 and a ridge regression, of 50,000 x 1,000 doubles."""
    import cupy

    data, probe = cupy.random.rand(50_000, 1000), cupy.random.rand(1000, 64)

    def step() -> object:
        basis = cupy.linalg.qr(data @ (data.T @ (data @ probe)))[0]
        cupy.linalg.svd(basis.T @ data, full_matrices=False)
        return cupy.linalg.solve(data.T @ data + cupy.eye(1000), data.T @ data[:, 0])

    return step


def cupy_gram() -> Step:
    """`x.T @ x` of 50,000 x 3,000 doubles."""
    import cupy

    data = cupy.random.rand(50_000, 3000)
    return lambda: data.T @ data


STEPS: dict[str, Callable[[], Step]] = {
    build.__name__.replace("_", "-"): build
    for build in (
        qwen_generate,
        whisper_generate,
        fp8_products,
        vit_fp32,
        bert_train_fp32,
        gpt2_compiled,
        lora_step,
        muon_step,
        frozen_head,
        unfrozen_head,
        cupy_broadcast,
        cupy_svd,
        cupy_gram,
    )
}
