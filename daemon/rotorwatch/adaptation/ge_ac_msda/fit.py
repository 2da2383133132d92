"""The pseudo-label loop that joins the three modules (steps 4 to 8)."""

import numpy as np

from rotorwatch.adaptation.classifier import class_shares, fit_classifier
from rotorwatch.adaptation.descent import descend
from rotorwatch.adaptation.discrepancy import cosine_weights, domain_embeddings, random_frequencies
from rotorwatch.adaptation.ge_ac_msda.alignment import Alignment, aligned_dimensions, contrasts
from rotorwatch.adaptation.ge_ac_msda.embedding import graph_embedding
from rotorwatch.adaptation.graphs import graph_scatter, neighbour_graph
from rotorwatch.adaptation.inference import softmax
from rotorwatch.adaptation.problem import Fit
from rotorwatch.adaptation.scatter import class_mix, covariance, leading_directions, memberships
from rotorwatch.adaptation.settings import GeAcMsda
from rotorwatch.adaptation.workspace import Workspace
from rotorwatch.arrays import Floats, Ints, Tensors

_ALIGNMENT_STEPS = 20


def fit_ge_ac_msda(space: Workspace, settings: GeAcMsda) -> Fit:
    source_weights = space.equal_weights
    if settings.weigh_sources:
        embeddings = domain_embeddings(space, settings.kernel_width, settings.seed)
        source_weights = cosine_weights(*embeddings)
    rows = np.vstack([space.source, space.target])
    pseudo_labels = space.first_labels
    for _ in range(settings.rounds):
        shares = class_shares(space.labels, pseudo_labels, space.class_count)
        signed = contrasts(space, source_weights, pseudo_labels, settings.marginal_share)
        projection = _align(space, rows, shares, signed, settings)
        aligned = rows @ projection
        tensors = _embed_and_classify(space, aligned, shares, pseudo_labels, settings)
        logits = aligned[len(space.source) :] @ tensors["Q"] @ tensors["weights"] + tensors["bias"]
        previous, pseudo_labels = pseudo_labels, space.screen(softmax(logits), settings.confidence)
        if np.array_equal(previous, pseudo_labels):
            break
    return space.result({"P": space.basis @ projection, **tensors}, source_weights, pseudo_labels)


def _align(
    space: Workspace, rows: Floats, shares: Floats, signed: Floats, settings: GeAcMsda
) -> Floats:
    """(r, d') P*, starting from the principal components."""
    size = aligned_dimensions(rows.shape[1], space.class_count)
    scatter = covariance(rows, shares.sum(axis=0))
    start = leading_directions(scatter, size)
    objective = Alignment(
        rows.astype(np.float32),  # Sines are several times as fast in single precision.
        signed.astype(np.float32),
        random_frequencies(space.source @ start, settings.kernel_width, settings.seed),
        scatter,
        space.basis,
        settings.ridge,
        settings.sparsity,
    )
    return descend(objective, start, _ALIGNMENT_STEPS)


def _embed_and_classify(
    space: Workspace, aligned: Floats, shares: Floats, pseudo_labels: Ints, settings: GeAcMsda
) -> Tensors:
    graph = neighbour_graph(aligned, settings.neighbours, threshold=settings.edge_threshold)
    local_scatter = graph_scatter(aligned, graph)
    size = max(space.class_count - 1, 1)
    if settings.graph_embedding:
        embedding = graph_embedding(space.class_count * shares @ aligned, local_scatter, size)
    else:
        embedding = leading_directions(covariance(aligned, shares.sum(axis=0)), size)

    # Eq. 16 compares the target with sources of its own class mix.
    mix = class_mix(pseudo_labels, space.class_count)
    source_mix = np.pad(mix @ memberships(space.labels, len(mix)), (0, len(space.target)))
    target_mix = np.pad(np.ones(len(space.target)), (len(space.source), 0))
    weights, bias = fit_classifier(
        aligned @ embedding,
        shares,
        settings.manifold_weight * embedding.T @ local_scatter @ embedding,
        (source_mix, target_mix / len(space.target)),
        settings.adaptation_weight,
    )
    return {"Q": embedding, "weights": weights, "bias": bias}
