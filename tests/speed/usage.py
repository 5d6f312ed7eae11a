"""What a running server's processes spend during a piece of work."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from evaluation.jobs.reading_slot import own_memory

SAMPLE_SECONDS = 0.01


class Usage(NamedTuple):
    seconds: float
    processor_seconds: float
    # Of all the processes together, without mapped files.
    megabytes_before: float
    megabytes: float
    result: object


def usage(processes, work):
    def processor():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def memory():
        return sum(map(own_memory, processes)) / 2**20

    spent, started, samples = processor(), time.perf_counter(), [memory()]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not wait([running], SAMPLE_SECONDS).done:
            samples.append(memory())
    return Usage(
        time.perf_counter() - started, processor() - spent, samples[0], max(samples), running.result()
    )
