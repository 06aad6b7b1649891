"""When a control is enough for `detected`, where nothing else stands between skill and memory."""

from contam_manifest.stats.verdicts import Reason

ANOTHER_MODEL = Reason(
    "control_is_another_model",
    "The model beats the guessers and the control. But the control is another model, and a model that is "
    "abler, or was trained on similar data, beats it with no memory at all. It takes the same model on "
    "similar data that it cannot have seen: set the control's `dataset`, and not its `model`.",
)


def withheld(no_control: Reason, *, controlled: bool, same_model: bool) -> Reason | None:
    """Return why a small p is not enough, or None if the control stands for this model without memory."""
    if not controlled:
        return no_control
    return None if same_model else ANOTHER_MODEL
