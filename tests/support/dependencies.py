"""Who imports or includes whom. A tree is a mapping from paths below the root to their text."""

import ast
import posixpath
import re
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import PurePosixPath

from support.paths import ROOT

PYTHON_SUFFIXES = (".py", ".pyi")
C_SUFFIXES = (".c", ".h", ".inc", ".S", ".cpp", ".hpp")
FOLDERS = (
    *("include", "kernels", "schemes", "masked", "app", "boards", "zephyr", "samples"),
    *("sim", "analysis", "capture", "pqlab", "scripts", "tests"),
)


def read_tree():
    return {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for folder in FOLDERS
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (*PYTHON_SUFFIXES, *C_SUFFIXES)
    }


def module_name(path):
    """As it is imported: every folder but `pqlab` is on the path, and is no package itself."""
    parts = PurePosixPath(path).with_suffix("").parts
    return ".".join(parts if parts[0] == "pqlab" else parts[1:]).removesuffix(".__init__")


def modules(tree):
    """The path of each module, by its name."""
    return {module_name(path): path for path in tree if path.endswith(PYTHON_SUFFIXES)}


@cache
def _imported_names(path, text):
    package = module_name(posixpath.join(posixpath.dirname(path), "file.py")).split(".")
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = package[: -node.level] if node.level else []
            start += [node.module] if node.module else []
            names += [".".join([*start, alias.name]) for alias in node.names]
    return [name.removeprefix("tests.") for name in names]


def imports(tree):
    """Pairs of paths, importer first. Imports in functions and for type checkers count too."""
    known, pairs = modules(tree), set()
    for path in (path for path in tree if path.endswith(PYTHON_SUFFIXES)):
        for name in _imported_names(path, tree[path]):
            while name and name not in known:
                name = name.rpartition(".")[0]
            if name and known[name] != path:
                pairs.add((path, known[name]))
    return sorted(pairs)


def includes(tree):
    """Pairs of a C or assembly file and a header: its path if it is ours, or else its name."""
    for path in (path for path in tree if path.endswith(C_SUFFIXES)):
        for name in re.findall(r'^\s*[#.]\s*include\s*["<](.+?)[">]', tree[path], re.MULTILINE):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            yield path, next((p for p in (beside, f"include/{name}") if p in tree), name)


def cycles(pairs):
    """A cycle for each folder whose files and subfolders have one, with an import for each step.

    A subfolder counts as one, so this finds cycles among packages as well as among modules.
    """
    graphs = defaultdict(lambda: defaultdict(dict))
    for source, target in pairs:
        folder = posixpath.commonpath([source, target])
        a, b = (PurePosixPath(path).relative_to(folder).parts[0] for path in (source, target))
        graphs[folder][a][b] = f"{source} -> {target}"
    found = []
    for graph in graphs.values():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            ring = error.args[1][::-1]
            found.append(", ".join(graph[a][b] for a, b in pairwise(ring)))
    return found
