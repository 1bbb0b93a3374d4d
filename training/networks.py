"""The screen and the encoder, as internal/screen and internal/encoder compute them."""

import torch
from dataset import MODES
from files import base_tensors
from torch import Tensor, nn
from torch.nn import functional
from vocabulary import BEGIN, END, PAD, load_embeddings
from windows import WINDOW

WIDTH, HEADS, FEED_FORWARD = 384, 12, 1536
LAYERS = 9
EXITS = (1, 4, LAYERS - 1)  # most nominated windows leave at the first
SCREEN_WIDTH, SCREEN_SPAN, SCREEN_CHANNELS = 32, 5, 128


class Screen(nn.Module):
    """A convolution over projected embeddings, so that it knows words it never trained on."""

    def __init__(self) -> None:
        super().__init__()
        embeddings = load_embeddings()
        self.embeddings = functional.layer_norm(embeddings - embeddings.mean(0), [WIDTH])
        self.project = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(WIDTH, 256),
            nn.GELU(),
            nn.Linear(256, SCREEN_WIDTH),
            nn.Tanh(),
        )
        self.convolution = nn.Linear(SCREEN_SPAN * SCREEN_WIDTH, SCREEN_CHANNELS)
        self.head = nn.Linear(SCREEN_CHANNELS, len(MODES))

    def table(self) -> Tensor:
        return self.project(self.embeddings)

    def features(self, ids: Tensor, table: Tensor) -> Tensor:
        padded = functional.pad(ids, (SCREEN_SPAN // 2, SCREEN_SPAN // 2), value=PAD)
        spans = functional.embedding(padded, table).flatten(-2)
        return self.convolution(spans.unfold(-1, SCREEN_SPAN * SCREEN_WIDTH, SCREEN_WIDTH))

    def forward(self, ids: Tensor) -> Tensor:
        margin = SCREEN_SPAN // 2
        used, local = functional.pad(ids, (margin, margin), value=PAD).unique(return_inverse=True)
        features = self.features(local, self.project(self.embeddings[used]))[:, margin:-margin]
        pooled = features.masked_fill((ids == PAD)[..., None], 0).max(1).values.relu()
        return self.head(functional.dropout(pooled, 0.1, self.training)).float()


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.attention = nn.Linear(WIDTH, WIDTH)
        self.attention_norm = nn.LayerNorm(WIDTH, 1e-12)
        self.up = nn.Linear(WIDTH, FEED_FORWARD)
        self.down = nn.Linear(FEED_FORWARD, WIDTH)
        self.down_norm = nn.LayerNorm(WIDTH, 1e-12)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # On short windows and a CPU, this is several times faster than PyTorch's fused attention.
        affinity = (q * q.shape[-1] ** -0.5) @ k.transpose(2, 3)
        mixed = affinity.masked_fill(~present[:, None, None], -torch.inf).softmax(-1) @ v
        x = self.attention_norm(x + self.attention(mixed.transpose(1, 2).flatten(2)))
        hidden = functional.gelu(self.up(x), approximate="tanh")
        return self.down_norm(x + self.down(hidden))


class Encoder(nn.Module):
    """The base model's first layers. Each exit scores every token, for each mode and as a mark."""

    def __init__(self) -> None:
        super().__init__()
        self.embeddings = load_embeddings()
        self.position = nn.Parameter(torch.zeros(WINDOW + 2, WIDTH))
        self.embedding_norm = nn.LayerNorm(WIDTH, 1e-12)
        self.layer = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.exit = nn.ModuleDict({str(i): nn.Linear(WIDTH, len(MODES) + 1) for i in EXITS})

    def start_from_base(self) -> None:
        base = base_tensors()
        position = base["embeddings.position_embeddings.weight"][: WINDOW + 2]
        position = position + base["embeddings.token_type_embeddings.weight"][0]
        # BEGIN is always first, so its position can make good what 4 bits lost of it.
        position[0] += base["embeddings.word_embeddings.weight"][BEGIN] - self.embeddings[BEGIN]
        state = {"position": position}
        names = {
            "attention": "attention.output.dense",
            "attention_norm": "attention.output.LayerNorm",
            "up": "intermediate.dense",
            "down": "output.dense",
            "down_norm": "output.LayerNorm",
        }
        for part in ("weight", "bias"):
            state[f"embedding_norm.{part}"] = base[f"embeddings.LayerNorm.{part}"]
            for i in range(LAYERS):
                prefix = f"encoder.layer.{i}"
                state[f"layer.{i}.qkv.{part}"] = torch.cat(
                    [base[f"{prefix}.attention.self.{n}.{part}"] for n in ("query", "key", "value")]
                )
                for ours, theirs in names.items():
                    state[f"layer.{i}.{ours}.{part}"] = base[f"{prefix}.{theirs}.{part}"]
        for i in EXITS:
            state[f"exit.{i}.weight"] = torch.zeros(len(MODES) + 1, WIDTH)
            state[f"exit.{i}.bias"] = torch.tensor([-4.5] * len(MODES) + [-1.5])
        self.load_state_dict(state)

    def forward(self, ids: Tensor, depth: int = LAYERS) -> tuple[Tensor, Tensor]:
        """Returns logits: exits x windows x modes, and exits x windows x tokens."""
        lengths = (ids != PAD).sum(1)
        ids = functional.pad(functional.pad(ids, (1, 0), value=BEGIN), (0, 1), value=PAD)
        ids[torch.arange(len(ids)), lengths + 1] = END
        present = ids != PAD
        x = self.embedding_norm(self.embeddings[ids] + self.position[: ids.shape[1]])
        outputs = []
        for i, layer in enumerate(self.layer[:depth]):
            x = layer(x, present)
            if i in EXITS:
                with torch.autocast("cpu", enabled=False):
                    outputs.append(self.exit[str(i)](x.float()))
        tokens = torch.stack(outputs)
        windows = tokens[..., :-1].masked_fill(~present[..., None], -torch.inf).logsumexp(2)
        return windows, tokens[:, :, 1:-1, -1]
