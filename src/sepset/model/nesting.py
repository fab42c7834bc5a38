"""Groups that lie within groups."""

from sepset.model.mixed import MixedModel


def nestings(model: MixedModel) -> list[tuple[str, str]]:
    """Each grouping column whose priors use another's values, with that outer one."""
    pairs = (
        (node.per, model.per(parent))
        for node in model.parameters.values()
        for parent in node.parents
    )
    return list(dict.fromkeys((a, b) for a, b in pairs if a and b and a != b))


def nesting_key(inner: str, outer: str) -> str:
    return f"{inner} | {outer}"
