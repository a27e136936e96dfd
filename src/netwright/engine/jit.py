"""How every kernel is compiled, and where the result is kept."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import binding, ir
from numba.core import cgutils, event, types
from numba.core.typing import templates
from numba.extending import lower_builtin
from platformdirs import user_cache_path

SINGLES = types.float32[::1]

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Full fastmath would delete the checks for NaN and reorder the range reduction in exp.
    "fastmath": {"contract", "nsz"},
    # Kernels never allocate, so their slices need no reference counts.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def _cache_folder() -> Path:
    """A folder named for all the engine's sources, because Numba misses edits to callees in other files."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = Path(numba.config.CACHE_DIR) if numba.config.CACHE_DIR else user_cache_path("netwright", appauthor=False)
    return root / f"kernels-{hashlib.sha256(sources).hexdigest()[:16]}"


_CACHE_FOLDER = str(_cache_folder())


_LINKS: list[Callable[[], None]] = []


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk if any folder is writable."""
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write
        compiled = numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    links, load_or_compile = tuple(_LINKS), compiled.compile

    def link_first(signature: Any) -> Any:
        for link in links:
            link()
        return load_or_compile(signature)

    compiled.compile = link_first
    return compiled


def shared[Function: Callable[..., Any]](signature: templates.Signature) -> Callable[[Function], Function]:
    """A large kernel that other kernels call by name. Numba would compile it again inside each of them."""

    def decorate(function: Function) -> Function:
        compiled: Any = kernel(function)
        symbol = f"netwright_{function.__name__}"

        @cache
        def link() -> None:
            compiled.compile(signature)
            code = compiled.overloads[signature.args]
            binding.add_symbol(symbol, code.library.get_pointer_to_function(code.fndesc.llvm_func_name))

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled(*arguments)

        templates.infer_global(call, types.Function(templates.make_concrete_template(symbol, call, [signature])))

        @lower_builtin(call, *signature.args)
        def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> ir.Value:
            convention, result, kinds = context.call_conv, signature.return_type, signature.args
            callee = cgutils.get_or_insert_function(builder.module, convention.get_function_type(result, kinds), symbol)
            return convention.call_function(builder, callee, result, kinds, arguments)[1]

        _LINKS.append(link)
        return cast(Function, call)

    return decorate


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call: once, where Numba would again for each constant passed to it."""
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: resolve(tuple(map(types.unliteral, args)), keywords)
    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small helper into its callers, so that their loops vectorise."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def pasted[Function: Callable[..., Any]](function: Function) -> Function:
    """Paste a helper into its callers, and never compile it by itself.

    It is for one that returns a slice, which needs reference counts otherwise; and for one with few callers and large
    callees, since Numba compiles those again inside every function that calls them.
    """
    return numba.njit(inline="always", **_OPTIONS)(function)


class _CompileNotice(event.Listener):
    """Explains the wait, once. Numba sends this event only when its cache has missed."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.given = True
            logging.getLogger("netwright").warning(
                "Compiling Netwright's kernels for this processor. It takes some seconds, on the first run only."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
