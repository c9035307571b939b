"""A program that multiplies a misaligned pair of matrices through ctypes alone. It stands in for a user's."""

import ctypes
from ctypes import byref, c_float, c_size_t, c_void_p

M, K = 61, 48


def check(status):
    if status != 0:
        raise RuntimeError(f"status {status}")


def multiply(n=32):
    cuda, cublas = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libcublas.so.13")
    context, handle = c_void_p(), c_void_p()
    check(cuda.cuInit(0))
    check(cuda.cuDevicePrimaryCtxRetain(byref(context), 0))
    check(cuda.cuCtxSetCurrent(context))
    check(cublas.cublasCreate_v2(byref(handle)))

    def ones(count):
        address, size = c_void_p(), c_size_t(4 * count)
        check(cuda.cuMemAlloc_v2(byref(address), size))
        check(cuda.cuMemcpyHtoD_v2(address, (c_float * count)(*[1] * count), size))
        return address

    a, b, c = ones(M * K), ones(K * n), ones(M * n)
    alpha, beta = byref(c_float(1)), byref(c_float(0))
    check(cublas.cublasSgemm_v2(handle, 1, 0, M, n, K, alpha, a, K, b, K, beta, c, M))
    result = (c_float * (M * n))()
    check(cuda.cuCtxSynchronize())
    check(cuda.cuMemcpyDtoH_v2(result, c, c_size_t(4 * M * n)))
    if set(result) != {K}:
        raise RuntimeError("the product is wrong")


if __name__ == "__main__":
    multiply()
