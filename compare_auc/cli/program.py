"""The command's entry point, and the one place where every failure is turned into an exit status."""

import atexit
import gc
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from compare_auc.cli.flags import Flag, FlagValues, with_flags
from compare_auc.engines.failures import is_interrupt
from compare_auc.errors import CompareAucError
from compare_auc.version import __version__

DONE, NOT_MET, BAD_INPUT, CRASHED, INTERRUPTED, BROKEN_PIPE = 0, 1, 2, 3, 130, 141

_FIRST = ("demo", "estimate", "compare", "plan", "report")  # in the help
_termination_signals: list[signal.Signals] = []  # received so far

type Action = Callable[[FlagValues], bool | None]  # returns whether the requirement, if there is one, was met


class Program(click.Group):
    """A click group whose exit status 1 means only "requirement not met".

    By default click also exits with 1 on Ctrl-C and on a broken pipe, and Python does so on a crash.
    """

    def main(self, args: Sequence[str] | None = None, *more: Any, **extra: Any) -> NoReturn:
        if args is None:
            _reduce_garbage_collection()
            _install_termination_handlers()
        extra |= {"standalone_mode": False, "obj": sys.argv[1:] if args is None else list(args)}
        extra["windows_expand_args"] = False  # click would turn a quoted glob into several files to join
        try:
            status = super().main(args, *more, **extra)
        except SystemExit as stop:  # click exits by itself only after shell completion or a broken pipe
            status = BROKEN_PIPE if stop.code else DONE
        except BaseException as error:
            status, message = _explain(error)
            with suppress(OSError):
                click.echo(message, err=True)
        sys.exit(status)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.commands, key=lambda name: (*_FIRST, name).index(name))


def _reduce_garbage_collection() -> None:
    """A short run would otherwise spend a fifth of its time scanning imported modules for garbage."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def _install_termination_handlers() -> None:
    """Unwind on SIGTERM and SIGHUP as on Ctrl-C, so that temporary files are removed."""

    def raise_interrupt(number: int, frame: object) -> None:
        _termination_signals.append(signal.Signals(number))
        if len(_termination_signals) == 1:  # a repeated signal must not interrupt the cleanup
            raise KeyboardInterrupt

    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, raise_interrupt)


def _explain(error: BaseException) -> tuple[int, str]:
    if _termination_signals:
        return 128 + _termination_signals[0], f"Terminated by {_termination_signals[0].name}."
    if is_interrupt(error):
        return INTERRUPTED, "Interrupted."
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        return BAD_INPUT, error.format_message()
    if isinstance(error, click.UsageError) and error.ctx:
        return BAD_INPUT, f"Error: {error.format_message()}\nSee '{error.ctx.command_path} --help'."
    if isinstance(error, click.ClickException | OSError):
        return BAD_INPUT, f"Error: {error}"
    if isinstance(error, MemoryError):
        return BAD_INPUT, "Error: Out of memory. For Parquet files, --engine duckdb works from the disk."
    trace = "".join(traceback.format_exception(error))
    return CRASHED, f"{trace}\ncompare-auc {__version__} crashed. This is a bug, and not a verdict."


@click.group("compare-auc", cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="compare-auc")
def main() -> None:
    """Is model B really better than model A, and how much data would you need to know?

    \b
      compare-auc demo
      compare-auc compare preds.csv --label bad --score champion --score challenger

    Exit status: 0 done or requirement met, 1 requirement not met, 2 bad input or usage, 3 a crash.
    """


def command(*flags: Flag) -> Callable[[Action], Action]:
    """Make a function a subcommand. It gets the flags that were given, under the library's names."""

    def register(action: Action) -> Action:
        def run(**values: Any) -> int:
            given = {flag.key: flag.value(values[flag.key]) for flag in flags if values[flag.key]}
            try:
                return NOT_MET if action(given) is False else DONE
            except CompareAucError as error:
                raise click.ClickException(with_flags(error.template)) from error

        parameters = [flag.parameter() for flag in flags]
        main.add_command(click.Command(action.__name__, callback=run, params=parameters, help=action.__doc__))
        return action

    return register
