"""A network's scores for whole sentences. Sentences that begin alike share the work up to where they part."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from fewgram.arrays import Doubles
from fewgram.neural.batches import Tokens, by_length, padded, predictions
from fewgram.neural.networks import Network

_TOKENS_IN_A_BATCH = 512
_COLUMNS_AT_ONCE = 2048
"""Of the output layer, so that the logits stay in the processor's cache."""


@torch.inference_mode()
def token_logprobs(
    network: Network, sentences: Sequence[Tokens], marked: Tensor | None = None
) -> Iterator[tuple[list[int], Doubles, Doubles]]:
    """For each batch: its sentences' indices, and two log probabilities for each token after their starts.

    The first is the token's own. The second is that of any `marked` token in its place; by default, of all.
    """
    weight, bias = network.head()
    sets = weight.new_ones(1, len(weight))
    if marked is not None and not marked.all():
        sets = torch.cat([sets, marked[None].to(sets)])
    for group in by_length(sentences, _TOKENS_IN_A_BATCH):
        batch = [sentences[index] for index in group]
        hidden, prefixes = _read_prefixes(network, batch)
        targets = prefixes.new_tensor([token for sentence in batch for token in sentence[1:]])
        sums = _log_sums(hidden, weight, bias, sets)[:, prefixes]
        logits = (hidden[prefixes] * weight[targets]).sum(1) + bias[targets]
        own, of_marked = (torch.stack([logits, sums[-1]]).double() - sums[0]).cpu().numpy()
        yield group, own, of_marked


def _read_prefixes(network: Network, sentences: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
    """The hidden vector after each distinct prefix, and which of them stands before each token."""
    tree: dict[tuple[int, int], int] = {}
    prefixes = []
    for sentence in sentences:
        prefix = -1
        for token in sentence[:-1]:
            prefixes.append(prefix := tree.setdefault((prefix, token), len(tree)))
    device = network.device
    if network.reads_trees:
        ancestors = np.eye(len(tree), dtype=bool)
        for (parent, _), prefix in tree.items():
            ancestors[prefix] |= parent >= 0 and ancestors[parent]
        tokens = torch.tensor([token for _, token in tree], device=device)
        hidden = network.read_tree(tokens, torch.from_numpy(ancestors).to(device))
    else:
        _, first_places = np.unique(prefixes, return_index=True)
        hidden = predictions(network, padded(sentences, device))[0][first_places]
    return hidden, torch.tensor(prefixes, device=device)


def _log_sums(hidden: Tensor, weight: Tensor, bias: Tensor, sets: Tensor) -> Tensor:
    """As `[set, vector]`, the log of the summed exponentials of the logits of each set of tokens."""
    parts = []
    for first in range(0, len(weight), _COLUMNS_AT_ONCE):
        columns = slice(first, first + _COLUMNS_AT_ONCE)
        logits = torch.addmm(bias[columns], hidden, weight[columns].T)
        largest = logits.amax(1)
        # Numbers near the smallest that a float holds are slow to work with.
        powers = logits.sub_(largest[:, None]).clamp_(min=-70).exp_()
        parts.append((sets[:, columns] @ powers.T).log_() + largest)
    return torch.stack(parts).logsumexp(0)
