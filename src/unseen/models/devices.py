"""Choose where a model runs."""

from typing import TYPE_CHECKING

from unseen.errors import InputError

if TYPE_CHECKING:
    import torch


def choose_device(device: str | None) -> "torch.device":
    """The named device, such as `cpu`, `cuda:1` or `mps`. Without a name, a GPU if there is one."""
    import torch

    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if device is None or device == "auto":
        return torch.device(next((kind for kind, count in counts.items() if count), "cpu"))
    present = ["cpu", *(f"{kind}:{i}" for kind, count in counts.items() for i in range(count))]
    name = str(device).strip().lower()
    if name not in present and f"{name}:0" not in present:
        raise InputError(
            f"There is no device {device!r} here. Pass one of {', '.join(present)}, or leave the "
            "device out."
        )
    return torch.device(name)
