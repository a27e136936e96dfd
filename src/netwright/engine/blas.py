"""SciPy's BLAS and LAPACK, called from kernels: without the GIL, and by name so that the kernels can be cached."""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic

PLAIN, TRANSPOSED, LOWER = ord("N"), ord("T"), ord("L")


def _routine(module: str, name: str) -> Any:
    """An intrinsic that takes a tuple of Fortran arguments, in the precision of its arrays.

    It returns the value of the last integer after the call: LAPACK's `info`.
    """
    for precision in "sd":
        address = get_cython_function_address(f"scipy.linalg.cython_{module}", precision + name)
        binding.add_symbol(f"netwright_{precision}{name}", address)

    @intrinsic
    def call(typing: Any, arguments: Any) -> Any:
        real = next(kind.dtype for kind in arguments if isinstance(kind, types.Array))

        def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            addresses = []
            for kind, value in zip(arguments, cgutils.unpack_tuple(builder, args[0]), strict=True):
                if isinstance(kind, types.Array):
                    address = context.make_array(kind)(context, builder, value).data
                elif isinstance(kind, types.Float):
                    address = cgutils.alloca_once_value(builder, context.cast(builder, value, kind, real))
                else:  # letters too: their byte comes first on every processor that Numba supports
                    address = info = cgutils.alloca_once_value(builder, context.cast(builder, value, kind, types.int32))
                addresses.append(builder.bitcast(address, cgutils.voidptr_t))
            function = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(addresses))
            symbol = f"netwright_{'s' if real == types.float32 else 'd'}{name}"
            builder.call(cgutils.get_or_insert_function(builder.module, function, symbol), addresses)
            return builder.load(info)

        return types.int32(arguments), generate

    return call


gemm, syrk = _routine("blas", "gemm"), _routine("blas", "syrk")
potrf, potrs, trtri = _routine("lapack", "potrf"), _routine("lapack", "potrs"), _routine("lapack", "trtri")
