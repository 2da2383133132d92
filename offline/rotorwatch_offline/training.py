"""From a dataset to a bundle, with all that can be chosen without target labels."""



from rotorwatch.adaptation.settings import Settings
from rotorwatch.model.bundle import Bundle
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.fitting import fit_bundle as fit_bundle
from rotorwatch_offline.fitting import pose
from rotorwatch_offline.selection import Choice, choose


def train(dataset: Dataset, settings: Settings | None = None) -> Bundle:
    """Learn from the labelled rows and adapt to the others, if there are any and it is safe.

    Args:
        dataset: With every feature group that the model may use.
        settings: The method. None chooses it too.
    """
    return fit_bundle(dataset, choice_for(dataset, settings))


def choice_for(dataset: Dataset, settings: Settings | None = None) -> Choice:
    """What `train` would fit, and why."""
    posed = pose(dataset)
    machines = [machine for machine, _ in posed.domains]
    targets = set(dataset.machines[~dataset.labelled].tolist())
    # A machine without a name may be any of the others.
    new_machine = all(machines) and bool(targets - {"", *machines})
    return choose(posed.problem, dataset.spec.columns(), machines, new_machine, settings)
