"""Each size through each transport, on the CPU, on the GPU, and where `auto` puts it."""

import os
import tempfile

import numpy as np

from sweep import inputs
from sweep.ledger import seconds_of

SIZES = [1 << bits for bits in (10, 14, 15, 16, 17, 18, 19, 20, 22, 24, 26, 28)]
VARIANTS = {"fastcdc": [{}, {"digest": "sha256"}, {"digest": "none"}]}


def compare_devices(client, method, options, x, devices):
    times, answers = {}, {}
    for device in devices:
        act = lambda device=device: client.run(method, x, device=device, **options)  # noqa: E731
        times[device], answers[device] = seconds_of(act)
        assert np.array_equal(answers[device].ends, answers["cpu"].ends)
    # Judging the choice, and not a second timing of it, keeps noise out.
    chosen = answers["auto"].device[:3]
    loss = times[chosen] / min(times[device] for device in devices[:-1]) - 1
    figures = "/".join(f"{times[device] * 1e6:.0f}" for device in devices[:-1])
    return figures + chosen[0] + (f"(+{loss:.0%})" if loss > 0.25 else "")


def sweep(clients, methods, has_gpu):
    devices = ["cpu", "gpu", "auto"] if has_gpu else ["cpu", "auto"]
    print("\nMicroseconds on the CPU/GPU, auto's choice and any loss over 25%, at these KiB:")
    print(*(size >> 10 for size in SIZES))
    shared = clients["unix"].buffer(SIZES[-1])
    for method in methods:
        pattern = inputs.usual(method)
        shared.reshape(-1, pattern.nbytes)[:] = pattern.view("u1")
        own = shared.copy()
        with tempfile.NamedTemporaryFile() as file:
            file.write(own)
            file.flush()

            def path_of(size, file=file):
                os.truncate(file.name, size)
                return file.name

            ways = {
                "shared": ("unix", lambda size: shared[:size]),
                "own memory": ("unix", lambda size, own=own: own[:size]),
                "file": ("unix", path_of),
            }
            if method == methods[0]:
                ways |= {name: (name, ways["own memory"][1]) for name in ("tcp", "tls")}
            for name, (route, make) in ways.items():
                for variant in VARIANTS.get(method, [{}])[: None if name == "shared" else 1]:
                    options = inputs.needed(method) | variant
                    if pattern.dtype != "u1":
                        options["dtype"] = pattern.dtype
                    cells = []
                    for size in reversed(SIZES):
                        x = make(size)
                        x = x if name == "file" else x.view(pattern.dtype)
                        cells.append(compare_devices(clients[route], method, options, x, devices))
                    print(method, *variant.values(), f"{name}:", *reversed(cells), flush=True)
