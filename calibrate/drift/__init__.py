"""How far a changed model is from the one that was calibrated. The public surface is `__all__`.

The functions take NumPy arrays or torch tensors, and none of them imports torch. Undefined is None.
"""

from calibrate.drift.geometry import effective_rank, effective_rank_change, linear_cka
from calibrate.drift.likelihood import first_token_kl_divergence, perplexity, token_kl_divergence
from calibrate.drift.refusals import refusal_rate, refusal_rate_with_ci

__all__ = [
    "effective_rank",
    "effective_rank_change",
    "first_token_kl_divergence",
    "linear_cka",
    "perplexity",
    "refusal_rate",
    "refusal_rate_with_ci",
    "token_kl_divergence",
]
