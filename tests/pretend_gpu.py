"""A stand-in for a GPU, which computes on the CPU but keeps torch's rules about devices.

It finds tensors that are left on the wrong device. It knows nothing of a real GPU's kernels,
rounding or memory.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU, CPU = torch.device("cuda:0"), torch.device("cpu")
# These take tensors from both devices, and give one on the first's.
MAY_MIX = {"copy_", "__setitem__", "__getitem__", "_has_compatible_shallow_copy_type", "__set__"}


def on_gpu(x):
    return isinstance(x, Tensor) and getattr(x.untyped_storage(), "on_gpu", False)


def marked(x):
    if isinstance(x, Tensor):
        x.untyped_storage().on_gpu = True
    return x


def is_device(x):
    return isinstance(x, torch.device) or (isinstance(x, str) and x[:4] in ("cpu", "cuda"))


def real(x):
    return CPU if is_device(x) and torch.device(x).type == "cuda" else x


class PretendGpu(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.__name__
        name = func.__self__.__name__ if name == "__get__" else name
        if name in ("device", "is_cpu", "is_cuda") and args and on_gpu(args[0]):
            return {"device": GPU, "is_cpu": False, "is_cuda": True}[name]
        if name in ("numpy", "__array__") and on_gpu(args[0]):
            raise TypeError("A tensor on the GPU cannot become a NumPy array.")
        if name in ("device", "_parse_to"):
            return func(*args, **kwargs)
        given = tree_leaves((args, kwargs))
        tensors = [x for x in given if isinstance(x, Tensor)]
        named = [torch.device(x).type == "cuda" for x in given if is_device(x)]
        if name in ("to", "cpu") or named:
            return self._move(func, args, kwargs, name, named, tensors)
        if not any(map(on_gpu, tensors)):
            return func(*args, **kwargs)
        stray = [x for x in tensors if x.ndim and not on_gpu(x)]
        if name in ("grad", "backward"):
            result = func(*args, **kwargs)
            inputs = tree_leaves(args[-1])
            for one, gradient in zip(inputs, tree_leaves(result), strict=False):
                if on_gpu(one):
                    marked(gradient)
            return result
        if name == "__getitem__" and not on_gpu(args[0]) and any(x.ndim for x in tensors[1:]):
            raise RuntimeError("A tensor on the CPU cannot take indices on the GPU.")
        if name == "__setitem__" and isinstance(args[2], Tensor) and args[2].ndim:
            sliced = all(isinstance(x, int | slice | type(...)) for x in tree_leaves(args[1]))
            if not sliced and on_gpu(args[0]) != on_gpu(args[2]):
                raise RuntimeError("Indexed assignment got tensors on two devices.")
        if name in MAY_MIX or name.startswith("new_"):
            result = func(*args, **kwargs)
            return marked(result) if on_gpu(args[0]) else result
        if stray:
            raise RuntimeError(f"{name} got tensors on two devices.")
        return tree_map(marked, func(*args, **kwargs))

    def _move(self, func, args, kwargs, name, named, tensors):
        wanted = name != "cpu" and (named[0] if named else on_gpu(tensors[-1]))
        result = func(*map(real, args), **{key: real(x) for key, x in kwargs.items()})
        if not isinstance(result, Tensor) or on_gpu(result) == wanted:
            return result
        return marked(result.clone()) if wanted else result.clone()
