"""Small Transformers with real attention, trained from a seed. They need PyTorch."""

from dataclasses import dataclass
from math import prod

import torch
from torch import nn

from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.bounds.tokens import at_token
from lemmaformer.checker.language.parser import parse

STEPS, BATCH = 4000, 128
SHARPNESS = 3  # Keys and queries start so much larger than PyTorch's, so that attention is uneven.


@dataclass(frozen=True)
class Case:
    target: str
    shape: tuple[int, int]
    width: int
    layers: int
    heads: int
    style: str = "standard"
    """Or an `nn.TransformerEncoder`: "pre-norm" with GELU, or "post-norm" with ReLU."""
    positions: bool = True
    causal: bool = False

    def __str__(self) -> str:
        sizes = "{}x{}, width {}, {} x {} heads".format(
            *self.shape, self.width, self.layers, self.heads
        )
        return f"{sizes}, {self.style}" + ", causal" * self.causal


CASES = [
    Case("sin(x11+2*x12)/2", (1, 2), 8, 1, 1),
    Case("max(x11,x12)", (1, 2), 16, 2, 2),
    Case("x11*x12+sin(2*x13)", (1, 3), 12, 1, 2),
    Case("sin(x11+x12*x21)*exp(-x22)", (2, 2), 8, 2, 1),
    Case("sin(x11+x12*x21)*exp(-x22)", (2, 2), 16, 2, 2),
    Case("max(x11,x12,x13,x14)", (1, 4), 16, 1, 2),
    Case("sin(x11*x21+x12*x22+x13*x23)", (2, 3), 8, 1, 1),
    Case("sin(x11*x21+x12*x22+x13*x23)", (2, 3), 16, 2, 2),
    # No attention, and a target without curves: the networks that ReLU verifiers are made for.
    Case("max(x11,x21)-abs(x31-x41)", (4, 1), 16, 0, 0),
    Case("+".join(f"abs(x{k}_1-x{k + 1}_1)" for k in range(1, 12, 2)), (12, 1), 16, 0, 0),
    Case("x11*x12+sin(2*x13)", (1, 3), 16, 2, 2, "pre-norm"),
    Case("sin(x11+x12*x21)*exp(-x22)", (2, 2), 16, 2, 2, "post-norm"),
    Case("max(x11,x12,x13,x14)", (1, 4), 16, 2, 2, "pre-norm", causal=True),
    *(
        Case("max(x1_k)", (1, n), 8, 1, 1, style, positions=False)
        for style in ("standard", "pre-norm")
        for n in (6, 8)
    ),
    *(Case("max(x1_k)", (1, n), 8, 1, 1, "pre-norm", positions=False) for n in (10, 12)),
]


class Model(nn.Module):
    """Equation (1): blocks with no skip connection, and attention with one."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        (d, n), width = case.shape, case.width
        self.embed = nn.Linear(d, width)
        self.positions = nn.Parameter(torch.randn(n, width) / 2) if case.positions else 0
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))
            for outputs in [width] * case.layers + [1]
        )
        self.attentions = nn.ModuleList(
            nn.MultiheadAttention(width, case.heads, bias=False, batch_first=True)
            for _ in range(case.layers)
        )
        for attention in self.attentions:
            attention.in_proj_weight.data[: 2 * width] *= SHARPNESS

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        X = self.embed(X) + self.positions
        for block, attention in zip(self.blocks, self.attentions, strict=False):
            X = block(X)
            X = X + attention(X, X, X)[0]
        return self.blocks[-1](X)


class Stock(nn.Module):
    """PyTorch's encoder, read out at the last token if it is causal, and else by the mean."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        (d, n), width, first = case.shape, case.width, case.style == "pre-norm"
        self.embed, self.out = nn.Linear(d, width), nn.Linear(width, 1)
        self.positions = nn.Parameter(torch.randn(n, width) / 2) if case.positions else 0
        self.mask = nn.Transformer.generate_square_subsequent_mask(n) if case.causal else None
        options = {"activation": "gelu" if first else "relu", "norm_first": first}
        layer = nn.TransformerEncoderLayer(
            width, case.heads, 2 * width, dropout=0, batch_first=True, **options
        )
        last = nn.LayerNorm(width) if first else None
        self.encoder = nn.TransformerEncoder(layer, case.layers, last, enable_nested_tensor=False)

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        X = self.encoder(self.embed(X) + self.positions, self.mask)
        return self.out(X.mean(1, keepdim=True) if self.mask is None else X[:, -1:])


def trained(case: Case, seed: int) -> nn.Module:
    """Train with Adam."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    model = Model(case) if case.style == "standard" else Stock(case)
    f = at_token(parse(case.target, case.shape), 0)
    optimizer = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=STEPS)
    for _ in range(STEPS):
        points = torch.rand(prod(case.shape), BATCH)
        X = points.reshape(*case.shape, BATCH).permute(2, 1, 0)
        y = torch.tensor(in_floats(f, points.numpy()), dtype=torch.float32)
        optimizer.zero_grad()
        (model(X) - y[:, None, None]).square().mean().backward()
        optimizer.step()
        schedule.step()
    return model.eval()
