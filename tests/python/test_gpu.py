"""Real arrays of CuPy and PyTorch. They need the library, and most a GPU too."""

import os
import subprocess
import sys

import numpy as np
import pytest

import gpuchunk
from support.oracle import series, window_ends

SAMPLES = series(1_000_000)


@pytest.fixture
def gpu_client(client):
    if not any(one.valid and one.device != "cpu" for one in client.devices()):
        pytest.skip("the daemon has no GPU")
    return client


@pytest.fixture(params=["cpu", "cuda"])
def torch_device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu_client")
    return request.param


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_torch(client, torch_device, dtype):
    torch = pytest.importorskip("torch")
    x = torch.tensor(SAMPLES, dtype=getattr(torch, dtype), device=torch_device, requires_grad=True)
    plain = x.detach().float().cpu().numpy()
    chunks = client.window(x)
    assert chunks.ends.tolist() == window_ends(plain)
    assert chunks.split(x)[-1].data_ptr() == x[chunks.starts[-1] :].data_ptr()
    assert client.window(x[77::3]).ends.tolist() == window_ends(plain[77::3])
    assert client.xet(x).file_hash == client.xet(x.detach().cpu().view(torch.uint8)).file_hash


def test_torchs_odd_tensors(client, torch_device):
    torch = pytest.importorskip("torch")
    x = torch.tensor(SAMPLES, device=torch_device)
    negated_lazily = torch.complex(x, -x).conj().imag
    assert client.window(negated_lazily).ends.tolist() == window_ends(SAMPLES)
    narrow = x.to(torch.float8_e5m2)
    assert client.xet(narrow).file_hash == client.xet(narrow.cpu().view(torch.uint8)).file_hash
    with pytest.raises(gpuchunk.BadInputError, match="float8_e5m2; convert"):
        client.window(narrow)


@pytest.mark.parametrize("step", [1, 2])
def test_work_on_another_stream_finishes_first(gpu_client, step):
    torch = pytest.importorskip("torch")
    source, x = torch.tensor(SAMPLES, device="cuda"), torch.zeros(len(SAMPLES), device="cuda")
    gpu_client.window(x[::step])
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        x.copy_(source)
    assert gpu_client.window(x[::step]).ends.tolist() == window_ends(SAMPLES[::step])


@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_torchs_other_allocators(gpu_client, shared_daemon, allocator):
    """Each call's copy may get the address of the one that has just been detached."""
    pytest.importorskip("torch")
    program = (
        "import gpuchunk, torch; x = torch.ones(1 << 25, device='cuda'); x[30_000_000] = 50;"
        "c = gpuchunk.Client(); print(*[c.window(x) for _ in range(50)][-1].ends)"
    )
    settings = {"PYTORCH_CUDA_ALLOC_CONF": allocator, "GPUCHUNK_ADDRESS": shared_daemon.local}
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings)
    assert printed.split() == [b"30000001", b"33554432"]


def test_cupy(gpu_client):
    cupy = pytest.importorskip("cupy")
    for seed in range(3):  # each may get the address of the one before
        plain = series(1_000_000, seed)
        x = cupy.asarray(plain)
        chunks = gpu_client.window(x[5:])
        assert (chunks.ends.tolist(), chunks.device[:3]) == (window_ends(plain[5:]), "gpu")
        assert gpu_client.window(x[::2]).ends.tolist() == window_ends(plain[::2])
        del x
        cupy.get_default_memory_pool().free_all_blocks()
    weights, flags = cupy.array([3, 4, 5]), np.array([False, True, True])
    chunks = gpu_client.budget(weights, budget=7, active=cupy.asarray(flags))
    assert chunks.active.tolist() == [1, 1]
    with pytest.raises(gpuchunk.Error, match="GPU"):
        gpu_client.budget(weights, budget=7, active=flags)
