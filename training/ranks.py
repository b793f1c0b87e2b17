"""This process among those that train together. A launcher tells each its place through the environment."""

import gc
import os
from typing import TypeVar

Item = TypeVar("Item")


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def from_all(item: Item) -> list[Item]:
    """What each process gave, by rank. None goes on before all have come."""
    if world_size() == 1:
        return [item]
    import torch.distributed

    items = [item] * world_size()
    torch.distributed.all_gather_object(items, item)
    return items


def wait_for_all() -> None:
    from_all(None)


def leave() -> None:
    """Before the process ends. A group's threads that are still at work then would abort it."""
    import torch.distributed

    gc.collect()  # a finished trainer holds the group
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
