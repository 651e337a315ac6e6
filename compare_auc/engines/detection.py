"""Whether `data=` is an engine's frame, found without importing the engine."""

from typing import Any

from compare_auc.errors import Message, OptionError


def engine_of(data: Any) -> str | None:
    """The name of the engine that holds the rows; None if they are in memory."""
    for kind in type(data).__mro__:
        if kind.__name__ == "EngineRows":
            return data.engine
        if kind.__name__ == "DuckDBPyRelation":
            return "DuckDB"
        if kind.__name__ == "DataFrame" and kind.__module__.startswith("pyspark.sql."):
            return "Spark"
    return None


def refusal(engine: str, what: Message) -> OptionError:
    return OptionError(
        t"{what} is not available on {engine}. Analyse the columns, or a sample of the rows, in memory."
    )
