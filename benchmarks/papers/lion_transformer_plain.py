"""The Transformer-GRU with torch's own layers, for timing, and the article's LSTM baseline."""

from torch import Tensor, nn

from fdcore.learning.methods.lion_transformer import LionTransformerClassifier
from fdcore.learning.networks.base import Network


class Last(nn.Module):
    def __init__(self, kind: type[nn.GRU | nn.LSTM], width: int, units: int) -> None:
        super().__init__()
        self.recurrent = kind(width, units, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.recurrent(tokens)[0][:, -1]


class Lstm(LionTransformerClassifier):
    def build(self) -> Network:
        network = super().build()
        network.features.summary = Last(nn.LSTM, self.design.width, self.design.units)
        return network


class Plain(LionTransformerClassifier):
    def build(self) -> Network:
        network, (_, heads, width, units, _) = super().build(), self.design
        encoder = nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0.0, batch_first=True)
        encoder.self_attn.dropout = self.settings.attention_dropout
        network.features.dropout = nn.Dropout(self.settings.embedding_dropout)
        network.features.encoder, network.features.summary = encoder, Last(nn.GRU, width, units)
        return network
