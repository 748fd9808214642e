"""Saving a client to JSON quickly, and without losing an earlier file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ax.api.client import Client
from ax.api.configs import StorageConfig
from ax.exceptions.core import DataRequiredError
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.storage.json_store.encoder import object_to_json
from ax.storage.json_store.registry import CORE_ENCODER_REGISTRY

from botorch_galvanic.ax.compat.client import experiment_of, storage_registries, strategy_of
from botorch_galvanic.ax.compat.digits import with_every_digit
from botorch_galvanic.ax.nodes import front_if_ours, front_of
from botorch_galvanic.learning.surrogate.trends import Trend
from botorch_galvanic.saving import write_file


def save_client(client: Client, path: str | Path) -> None:
    """Write a file that `Client.load_from_json_file` reads, whatever the client's strategy.

    Unlike `Client.save_to_json_file`, a save that fails leaves the earlier file as it was, and
    any experiment keeps every digit of its results. Of a trend, it keeps the name.

    Args:
        client: A client with any strategy.
        path: The JSON file to write.

    Example:
        >>> from botorch_galvanic.ax import save_client
        >>> from botorch_galvanic.demo import example_client
        >>> save_client(example_client(), "campaign.json")
    """
    experiment, strategy = experiment_of(client), strategy_of(client)
    registries = storage_registries(client)
    stock = registries.get("encoder_registry", CORE_ENCODER_REGISTRY)
    registries["encoder_registry"] = stock | {
        type(experiment): lambda whole: with_every_digit(stock[type(whole)], whole),
        # The loader hands the strategy the client's experiment, so a second copy is never read.
        GenerationStrategy: lambda whole: stock[GenerationStrategy](whole) | {"experiment": None},
    }
    restore_digits(client)
    snapshot = {
        "_type": "Client",
        "generation_strategy": object_to_json(strategy, **registries),
        "experiment": object_to_json(experiment, **registries),
    }
    write_file(path, json.dumps(snapshot))


def load_client(
    path: str | Path,
    storage_config: StorageConfig | None = None,
    trend: Trend | Mapping[str, Trend] | None = None,
) -> Client:
    """`Client.load_from_json_file`, after which `predict` works under a stock strategy too.

    Args:
        path: A file from `save_client` or from `Client.save_to_json_file`.
        storage_config: A database for the client, as in Ax.
        trend: The strategy's trend, if it was a function of yours. A file holds no code.

    Example:
        >>> from botorch_galvanic.ax import load_client, read_tables, save_client
        >>> from botorch_galvanic.demo import example_client
        >>> save_client(example_client(), "campaign.json")
        >>> len(read_tables(load_client("campaign.json"))[0])
        12
    """
    try:
        client = Client.load_from_json_file(str(path), storage_config=storage_config)
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a complete saved Ax client: {error!r}") from error
    if trend is not None:
        front_of(client).settings = replace(front_of(client).settings, trend=trend)
    restore_digits(client)
    make_predictive(client)
    return client


def restore_digits(client: Client) -> None:
    """In a file of version 0.1.0 the strategy carries the outcomes' last digits. Hand them back."""
    if front := front_if_ours(client):
        front.restore(experiment_of(client))


def make_predictive(client: Client) -> None:
    """A stock strategy has no model until it next generates, unless it is told to fit one.

    Ours fit when a model is first needed.
    """
    strategy = None if front_if_ours(client) else strategy_of(client)
    if strategy and not strategy.experiment.data.empty:
        with suppress(DataRequiredError):
            strategy.fit(strategy.experiment)
