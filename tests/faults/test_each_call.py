"""A failure at any call site ends in an error or the right answer, and leaves nothing behind."""

import re
from collections import Counter
from typing import NamedTuple

import pytest
from injection import EVERY_CALL, Fault, StartError, sites_in
from workload import RefusedError, make_steps

# What a client may be told when memory or a GPU has failed.
EXCUSES = {"no_memory", "busy", "device_failed", "closed"}
# These callers cannot tell why the call failed.
OTHER_EXCUSES = {
    "driver.import": "bad_region",
    "EVP_MD_fetch": "internal",
    "EVP_MD_CTX_new": "internal",
}
# The tests' own code, the library's half of the protocol, and the CUDA runtime.
NOT_THE_DAEMONS = "import|switchboard_open|message_decode_reply|libcudart.*|__cuda.*"
DRIVER_CALLS = ("list", "open", "free_memory", "equip", "upload", "pin", "import")


class Recording(NamedTuple):
    step: object
    answer: object
    first_calls: Counter
    later_calls: Counter


class Survey(NamedTuple):
    start_calls: Counter
    recordings: list


def record(daemon, step):
    before = daemon.calls()
    answer = step(daemon)
    calls = daemon.calls() - before
    daemon.wait_until_it_holds_nothing()
    return answer, calls


@pytest.fixture(scope="module")
def survey(variant, key_file):
    """The answers and the calls when nothing fails."""
    with variant.start() as daemon:
        survey = Survey(daemon.calls(), [])
        for step in make_steps(variant.job_size, key_file, variant.sources):
            (answer, first_calls), (again, later_calls) = record(daemon, step), record(daemon, step)
            assert again == answer, step
            survey.recordings.append(Recording(step, answer, first_calls, later_calls))
    return survey


def is_product(site):
    return site.callee != "pipeline_mark" and not re.fullmatch(NOT_THE_DAEMONS, site.caller)


def is_gpu_call(site):
    return site.callee.startswith(("driver.", "cuda"))


def first_and_last(count):
    return {range(1), range(count - 1, count)}


def strike(daemon, recording, fault, site, numbers):
    """Returns whether the call was made."""
    case = f"{fault.name} at {site}, calls {numbers}, in {recording.step}"
    refusal = None
    with daemon.failing(fault, site, numbers):
        try:
            assert recording.step(daemon) == recording.answer, case
        except RefusedError as error:
            refusal = str(error)
        if is_gpu_call(site):
            daemon.wait_until_it_holds_nothing()  # memory is unpinned after the answer
    assert daemon.process.poll() is None, f"{case}\n{daemon.log()}"
    excuses = {*EXCUSES, OTHER_EXCUSES.get(site.callee)} if daemon.page.strikes else ()
    assert refusal is None or refusal in excuses, f"{refusal}: {case}"
    return daemon.page.strikes > 0


def assert_recovers(daemon, recording):
    assert recording.step(daemon) == recording.answer, recording.step
    daemon.wait_until_it_holds_nothing()


def test_the_workload_reaches_every_site(variant, survey):
    reached = sum((each.first_calls for each in survey.recordings), survey.start_calls)
    for site in sorted(reached):
        print(f"{site.caller} calls {site.callee} {reached[site]} times")
    # By name, since the compiler may copy a call into branches that only the library takes.
    names = {site[:2] for site in reached}
    missed = {
        site for site in filter(is_product, sites_in(variant.program)) if site[:2] not in names
    }
    print("not reached:", sorted(missed))
    # Some CUDA calls only clean up, and some kernels need rare data.
    assert all(map(is_gpu_call, missed))
    assert {site.callee for site in reached} >= (
        {"cudaMalloc", "cudaMemcpyAsync", "cudaHostRegister", "cudaGetLastError"}
        if "cuda" in variant.program
        else {f"driver.{name}" for name in DRIVER_CALLS}
    )


def test_memory_runs_out_during_each_job(variant, survey):
    strikes = 0
    with variant.start() as daemon:
        for recording in survey.recordings:
            assert_recovers(daemon, recording)
            for site in filter(is_product, recording.later_calls):
                for numbers in (*first_and_last(recording.later_calls[site]), EVERY_CALL):
                    strikes += strike(daemon, recording, Fault.MEMORY, site, numbers)
            assert_recovers(daemon, recording)
    print(f"{strikes} jobs met a failure")
    assert strikes > len(survey.recordings)


def test_what_is_made_on_first_use_fails_and_is_made_later(variant, survey):
    for recording in survey.recordings:
        for site in filter(is_product, recording.first_calls - recording.later_calls):
            for numbers in first_and_last(recording.first_calls[site]):
                with variant.start() as daemon:
                    strike(daemon, recording, Fault.MEMORY, site, numbers)
                    assert_recovers(daemon, recording)


def test_the_gpu_fails_at_each_call(variant, survey):
    on_cpu = survey.recordings[1]
    first_users = {
        site: recording
        for recording in reversed(survey.recordings)
        for site in filter(is_gpu_call, recording.first_calls)
    }
    for site, recording in first_users.items():
        for numbers in first_and_last(recording.first_calls[site]):
            with variant.start() as daemon:
                assert strike(daemon, recording, Fault.DEVICE, site, numbers) or numbers.start
                assert_recovers(daemon, on_cpu)


def try_to_start(variant, *at_start):
    try:
        daemon = variant.start(at_start=at_start)
    except StartError as error:
        return None, str(error)
    return daemon, daemon.log()


def test_each_call_fails_at_the_start(variant, survey):
    on_cpu = survey.recordings[1]
    for site, count in survey.start_calls.items():
        fault = Fault.DEVICE if is_gpu_call(site) else Fault.MEMORY
        for number in range(count):
            daemon, log = try_to_start(variant, fault, site, range(number, number + 1))
            if not daemon:
                assert not is_gpu_call(site), log
                assert re.search("out of memory|cannot", log), site
                continue
            with daemon:
                assert daemon.page.strikes == 1, site
                has_gpu = ") is valid" in log
                assert daemon.fetch("/healthz")[1].startswith("ok" if has_gpu else "degraded"), site
                assert_recovers(daemon, on_cpu)
