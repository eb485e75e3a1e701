"""Do the tests notice when a threshold is switched off? Mutation testing of comparisons with named constants.

    python -m tools.measure.thresholds vision/pieces --tests tests/test_reading.py -k "not artwork"

Each comparison is made to hold always, and then never. The source is rewritten as it is imported, so no file changes.
The tests run once as they are, which shows where each switch would change an outcome. Only those tests run again, the
quickest first and up to the first failure, in a fork of this process. Exits with 1 if a switch goes unnoticed.

Not seen: a constant that a called function compares with, a comparison outside any function, and code that a test
runs in another process. What a cache keeps counts only for the test that filled it. Needs `fork`, so not Windows.
"""

import argparse
import ast
import gc
import multiprocessing
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import pairwise
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numpy as np
import pytest
from _pytest.runner import runtestprotocol

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_PASSED_THROUGH = ("min", "max", "abs", "int", "round", "float", "minimum", "maximum", "log", "radians")
"""Functions whose result is still the threshold that went in."""
_HOOK = "__switched__"
_SLOWER, _SPARE_SECONDS = 3, 10
"""A test hangs if it takes this many times its usual processor time, and this much more. Judged."""
_LONGEST_WAIT = 600
"""Seconds of the clock beyond that, after which a test that only waits hangs too. Judged."""

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison:
    path: Path
    line: int
    names: tuple[str, ...]
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {', '.join(self.names)}: {self.text}"


Switch = tuple[int, bool]
"""A comparison by its number, and the outcome that it is made to have."""


def _constants(node: ast.AST, held: dict[str, list[str]]) -> list[str]:
    """The constants of which this expression is a plain function. `held` has those of local variables."""
    parts: Sequence[ast.AST]
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) if name.isupper():
            return [name]
        case ast.Name(id=name):
            return held.get(name, [])
        case ast.BinOp():
            parts = [node.left, node.right]
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner) | ast.NamedExpr(value=inner):
            parts = [inner]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _PASSED_THROUGH:
            parts = node.args
        case _:
            parts = []
    return [name for part in parts for name in _constants(part, held)]


class _Rewriter(ast.NodeTransformer):
    """Adds a file's comparisons to `found`, and passes the outcome of each through the hook."""

    def __init__(self, path: Path, found: list[Comparison]) -> None:
        self._path, self._found = path, found
        self._held: dict[str, list[str]] = {}
        self._depth = 0

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.Lambda) -> ast.AST:
        outer, self._held = self._held, dict(self._held)
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        self._held = outer
        return node

    visit_Lambda = visit_FunctionDef

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if isinstance(target := node.targets[0], ast.Name):
            self._held[target.id] = _constants(node.value, self._held)
        return self.generic_visit(node)

    def _names(self, *sides: ast.expr) -> tuple[str, ...]:
        """Constants that are written in the comparison itself come before those that a variable holds."""
        for held in ({}, self._held):
            if names := [name for side in sides for name in _constants(side, held)]:
                return tuple(dict.fromkeys(names))
        return ()

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """A chain such as `a < b < c` is taken apart, so `b` is evaluated twice."""
        if not self._depth:
            return self.generic_visit(node)
        texts = [ast.unparse(link) for link in _links(node)]
        self.generic_visit(node)
        links: list[ast.expr] = []
        for link, text in zip(_links(node), texts, strict=True):
            names = self._names(link.left, *link.comparators)
            if names and isinstance(link.ops[0], _ORDERINGS):
                links.append(ast.Call(ast.Name(_HOOK, ast.Load()), [ast.Constant(len(self._found)), link], []))
                self._found.append(Comparison(self._path, node.lineno, names, text))
            else:
                links.append(link)
        if not any(isinstance(link, ast.Call) for link in links):
            return node
        return ast.copy_location(links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links), node)


def _links(node: ast.Compare) -> list[ast.Compare]:
    sides = pairwise([node.left, *node.comparators])
    return [ast.Compare(left, [operator], [right]) for operator, (left, right) in zip(node.ops, sides, strict=True)]


class Switchboard:
    """An import hook that loads the given files with a switch on each comparison."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.comparisons: list[Comparison] = []
        self.thrown: Switch | None = None
        self.felt: set[Switch] = set()
        """The switches that would have changed an outcome."""
        self._code: dict[Path, CodeType] = {}
        for path in paths:
            tree = _Rewriter(path, self.comparisons).visit(ast.parse(path.read_bytes()))
            self._code[path.resolve()] = compile(ast.fix_missing_locations(tree), path.resolve(), "exec")

    def _outcome(self, number: int, holds: Any) -> Any:
        """`holds` is a truth value or an array of them, and keeps its type."""
        if self.thrown is None:
            if not np.all(holds):
                self.felt.add((number, True))
            if np.any(holds):
                self.felt.add((number, False))
        elif self.thrown[0] == number:
            return holds | True if self.thrown[1] else holds & False
        return holds

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.origin is None or Path(spec.origin).resolve() not in self._code:
            return None
        code, outcome = self._code[Path(spec.origin).resolve()], self._outcome

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                vars(module)[_HOOK] = outcome
                exec(code, vars(module))

        spec.loader = Loader(name, spec.origin)
        return spec


def _in_a_fork(work: Callable[[], T]) -> T | None:
    """None if the fork crashed or hung."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    sys.stdout.flush()
    process = context.Process(target=lambda: theirs.send(work()))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def _passes(items: Sequence[pytest.Item]) -> Iterator[bool]:
    for item, following in zip(items, [*items[1:], None], strict=True):
        yield not any(report.failed for report in runtestprotocol(item, log=False, nextitem=following))


@dataclass(frozen=True)
class _Usual:
    """A test as it runs with no switch thrown."""

    index: int
    passed: bool
    seconds: float
    felt: set[Switch]


class Trials:
    """A pytest plugin that takes over the running of the collected tests."""

    def __init__(self, switchboard: Switchboard, only: Sequence[str], seconds: float) -> None:
        self.unnoticed = 0
        self._switchboard, self._only, self._seconds = switchboard, set(only), seconds
        self._items: list[pytest.Item] = []
        self._of_fixtures: dict[str, set[Switch]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        """What a shared fixture feels counts for every test that uses it."""
        earlier, self._switchboard.felt = self._switchboard.felt, set()
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function":
                self._of_fixtures.setdefault(fixturedef.argname, set()).update(self._switchboard.felt)
            self._switchboard.felt |= earlier

    def _run_as_usual(self) -> list[_Usual]:
        tests, start = [], time.process_time()
        self._switchboard.felt = set()
        for index, passed in enumerate(_passes(self._items)):
            fixtures = getattr(self._items[index], "fixturenames", ())
            felt = self._switchboard.felt.union(*(self._of_fixtures.get(name, ()) for name in fixtures))
            tests.append(_Usual(index, passed, time.process_time() - start, felt))
            self._switchboard.felt, start = set(), time.process_time()
        return tests

    def _all_pass(self, switch: Switch, tests: Sequence[_Usual]) -> bool:
        self._switchboard.thrown = switch
        results = _passes([self._items[test.index] for test in tests])
        for test in tests:
            allowed = _SLOWER * test.seconds + _SPARE_SECONDS
            signal.setitimer(signal.ITIMER_PROF, allowed)
            signal.setitimer(signal.ITIMER_REAL, allowed + _LONGEST_WAIT)
            if not next(results):
                # Fixtures that later tests would have shared may hold processes and files.
                self._items[test.index].session._setupstate.teardown_exact(None)
                return False
        return True

    def _excuse(self, switch: Switch, usual: Sequence[_Usual]) -> str | None:
        """Why the switch goes unnoticed; None if a test fails."""
        feeling = sorted((test for test in usual if switch in test.felt), key=lambda test: test.seconds)
        if not feeling:
            return "changes no outcome in any test"
        spent = np.cumsum([test.seconds for test in feeling])
        tried = [test for test, seconds in zip(feeling, spent, strict=True) if seconds <= self._seconds]
        if tried and not _in_a_fork(lambda: self._all_pass(switch, tried)):
            return None
        untried = len(feeling) - len(tried)
        return f"changes an outcome, but no test fails ({len(tried)} tried, {untried} left for want of time)"

    def _judge(self, usual: Sequence[_Usual]) -> None:
        comparisons = self._switchboard.comparisons
        chosen = [n for n, one in enumerate(comparisons) if not self._only or self._only & set(one.names)]
        missed = []
        for number in chosen:
            excuses = {word: self._excuse((number, word == "always"), usual) for word in ("always", "never")}
            if lines := [f"    {word}: {excuse}" for word, excuse in excuses.items() if excuse]:
                print(comparisons[number], *lines, sep="\n")
                missed.append(number)
                self.unnoticed += len(lines)
        names, missed_names = (
            {(comparisons[n].path, name) for n in numbers for name in comparisons[n].names}
            for numbers in (chosen, missed)
        )
        print(f"Switches noticed: {2 * len(chosen) - self.unnoticed} of {2 * len(chosen)}")
        print(f"Comparisons noticed both ways: {len(chosen) - len(missed)} of {len(chosen)}")
        print(f"Thresholds noticed in every comparison of their file: {len(names - missed_names)} of {len(names)}")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            raise session.Interrupted("the tests could not be collected")
        self._items = session.items
        # Each fork would else format a traceback, and copy every page that its garbage collector visits.
        session.config.option.tbstyle = "no"
        gc.freeze()
        usual = _in_a_fork(self._run_as_usual)
        if usual is None:
            raise session.Interrupted("the tests crashed with no switch thrown")
        for test in usual:
            if not test.passed:
                print(f"Left out, since it fails anyway: {self._items[test.index].nodeid}")
        print(f"{len(usual)} tests take {sum(test.seconds for test in usual):.0f} s of processor time")
        self._judge([test for test in usual if test.passed])
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="source files, or folders of them")
    parser.add_argument("--list", action="store_true", help="list the comparisons, and run nothing")
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="switch off only these thresholds")
    parser.add_argument("--seconds", type=float, default=np.inf, help="the most processor time for one switch")
    parser.add_argument("--tests", nargs=argparse.REMAINDER, default=[], help="all that follows goes to pytest")
    args = parser.parse_args()
    if missing := [path for path in args.paths if not path.exists()]:
        parser.error(f"{missing[0]} does not exist")
    files = {file for path in args.paths for file in (path.rglob("*.py") if path.is_dir() else [path])}
    switchboard = Switchboard(sorted(files))
    if unknown := set(args.only).difference(*(comparison.names for comparison in switchboard.comparisons)):
        parser.error(f"nothing is compared with {min(unknown)}")
    if args.list:
        print(*switchboard.comparisons, sep="\n")
        return 0
    sys.meta_path.insert(0, switchboard)
    trials = Trials(switchboard, args.only, args.seconds)
    with tempfile.TemporaryDirectory() as folder:
        options = ["-qq", "--tb=line", "-p", "no:cacheprovider", f"--basetemp={folder}/tests"]
        status = pytest.main([*options, *args.tests], plugins=[trials])
    return int(status) or int(trials.unnoticed > 0)


if __name__ == "__main__":
    sys.exit(main())
