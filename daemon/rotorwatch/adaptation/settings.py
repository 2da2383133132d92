"""Each method's settings, its paper's ablations, and the setting nearest to its paper."""

from typing import TypeAlias

from msgspec import Struct


class NoAdaptation(Struct, frozen=True, tag="none", tag_field="method"):
    """Softmax regression on the whitened sources alone."""


class GeAcMsda(Struct, frozen=True, tag="ge-ac-msda", tag_field="method"):
    """Graph embedding and an adaptive classifier for multi-source domain adaptation.

    Attributes:
        estimate_mix: Find out which classes the target holds. The paper assumes all, in balance.
        weigh_sources: Eq. 1; otherwise all sources weigh the same.
        marginal_share: Alpha of Eq. 6; the rest goes to the conditional discrepancy.
        kernel_width: Gamma of Eq. 4, in root mean square radii of the sources.
        ridge, sparsity: Lambda 1 and 2 of Eq. 7.
        graph_embedding: Eq. 12; otherwise Q keeps the leading principal components.
        neighbours, edge_threshold: Edges from each row, and epsilon below which they are dropped.
        manifold_weight, adaptation_weight: Beta 1 and 2 of Eq. 17.
        confidence: Theta, the probability that a pseudo-label needs.
        rounds: The most times that pseudo-labels re-fit P, Q and the classifier.
        seed: Of the random features that stand for the kernel.
    """

    estimate_mix: bool = True
    weigh_sources: bool = True
    marginal_share: float = 0.6
    kernel_width: float = 1.0
    ridge: float = 0.01
    sparsity: float = 0.005
    graph_embedding: bool = True
    neighbours: int = 10
    edge_threshold: float = 0.5
    manifold_weight: float = 0.01
    adaptation_weight: float = 0.05
    confidence: float = 0.9
    rounds: int = 3
    seed: int = 0


class Mjspta(Struct, frozen=True, tag="mjspta", tag_field="method"):
    """Two projections, A for a source and B for the target, with a tied autoencoder.

    Attributes:
        estimate_mix: Find out which classes the target holds. The paper assumes all, in balance.
        voters: How many of the nearest sources get a model and a vote.
        dimensions: The paper's d; raised to C - 1 where there are more classes.
        alignment_weight: Of the marginal and conditional discrepancies, Eq. 7 and 8.
        reconstruction_weight: Of Eq. 9 and 10.
        landmark_share: Delta of Eq. 11, the mean sample weight; 1 weighs all samples the same.
        graph_weight: Gamma of Eq. 18, on the intrinsic and penalty graphs.
        variance_weight: Mu of Eq. 18, on the target's variance.
        coupling: Of the penalty on A - B.
        neighbours: Edges from each row, in every graph.
        tolerance: Epsilon; a smaller change of the reconstruction error ends the rounds.
        rounds: The most times that pseudo-labels and sample weights re-fit A and B.
        seed: Of the random features that stand for the kernel.
    """

    estimate_mix: bool = True
    voters: int = 3
    dimensions: int = 10
    alignment_weight: float = 1.0
    reconstruction_weight: float = 1.0
    landmark_share: float = 0.5
    graph_weight: float = 1.0
    variance_weight: float = 1.0
    coupling: float = 1.0
    neighbours: int = 10
    tolerance: float = 0.005
    rounds: int = 4
    seed: int = 0


Settings: TypeAlias = NoAdaptation | GeAcMsda | Mjspta

METHODS: dict[str, Settings] = {
    "none": NoAdaptation(),
    "ge-ac-msda": GeAcMsda(),
    "mjspta": Mjspta(),
}

# To be used with MMPE alone. GE-AC-MSDA's defaults are its paper's values already.
NEAR_PAPER: dict[str, Settings] = {
    "ge-ac-msda": GeAcMsda(estimate_mix=False),
    "mjspta": Mjspta(estimate_mix=False, graph_weight=0.01),
}

ABLATIONS: dict[str, dict[str, Settings]] = {
    "ge-ac-msda": {
        "equal source weights, no conditional alignment": GeAcMsda(
            weigh_sources=False, marginal_share=1.0
        ),
        "no graph embedding": GeAcMsda(graph_embedding=False),
        "no structural risk": GeAcMsda(manifold_weight=0.0, adaptation_weight=0.0),
        "balanced target assumed": GeAcMsda(estimate_mix=False),
    },
    "mjspta": {
        "nearest source only": Mjspta(voters=1),
        "no alignment": Mjspta(alignment_weight=0.0),
        "no reconstruction": Mjspta(reconstruction_weight=0.0),
        "no sample reweighting": Mjspta(landmark_share=1.0),
        "no graphs": Mjspta(graph_weight=0.0),
        "balanced target assumed": Mjspta(estimate_mix=False),
    },
}


def method_name(settings: Settings) -> str:
    return str(settings.__struct_config__.tag)
