"""What the pages say of how a data set was sampled, split and labelled."""

from collections.abc import Iterator

from calibrate.record.schema import Audit, Dataset
from calibrate.reports.audit import relabelled_sentence


def in_short(dataset: Dataset) -> str:
    """Gives what a reader must know beside the figures: an audit's design and agreement, and any held-out part."""
    sentences = [_design(dataset.audit), _agreement(dataset.audit)] if dataset.audit else []
    if dataset.audit and dataset.audit.relabelled:
        sentences.append(relabelled_sentence(dataset.audit.relabelled))
    if dataset.holdout:
        sentences.append(
            f"The main figures are from its held-out part, about {dataset.holdout:.0%} of it, which is kept out of the "
            "lists of errors from which judges are tuned."
        )
    return " ".join(sentences)


def _design(audit: Audit) -> str:
    scanned = sum(stratum.size for stratum in audit.strata)
    if not audit.weighted:
        return f"They are a plain random sample of {scanned:,}, drawn for an audit."
    return (
        f"They are the sample of an audit of {scanned:,} items, drawn at different rates from {len(audit.strata)} "
        "parts of it, so every figure is weighted to stand for the whole."
    )


def _agreement(audit: Audit) -> str:
    if audit.alpha is None:
        who = "One reviewer gave the labels" if audit.reviewers == 1 else "The reviewers' labels could not be compared"
        return f"{who}, so their agreement with others is not known."
    bounds = ""
    if audit.alpha_low is not None and audit.alpha_high is not None:
        bounds = f" (interval {audit.alpha_low:.2f} to {audit.alpha_high:.2f})"
    return (
        f"The {audit.reviewers} reviewers' agreement, as Krippendorff's alpha, is {audit.alpha:.2f}{bounds}, where 1 "
        "is full agreement and 0 is chance."
    )


def in_detail(dataset: Dataset, slices_are_wider: bool) -> Iterator[str]:
    """Yields the sentences that only the data set's own page needs."""
    census = dataset.census
    if census.groups < census.items and not (dataset.audit and dataset.audit.weighted):
        yield (
            f"Its {census.items:,} items fall in {census.groups:,} groups, such as several replies to one prompt. "
            "Items in a group tend to go wrong together, and the intervals allow for that."
        )
    if census.near_duplicates:
        yield (
            f"{census.near_duplicates:,} items are near-duplicates of others. They were kept together, so no judge was "
            "measured on a near copy of what it had learnt from."
        )
    elif census.near_duplicates == 0:
        yield "It was searched for near-duplicates, which would flatter a judge that learns, and none was found."
    if census.links_passed_over:
        yield (
            f"In {census.links_passed_over:,} cases, like replies were not kept together. They are so common, as a "
            "stock refusal is, that they would have joined much of the data into one group."
        )
    if slices_are_wider:
        yield "The figures by category, by style of prompt and by score are from all items, not only the held-out part."
