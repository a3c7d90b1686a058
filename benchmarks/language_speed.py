"""How much concurrency gains against a server that takes 200 ms a reply.

    python -m benchmarks.language_speed

The server is a scripted player on loopback, in a process of its own. Each time is of a whole
`run_suite`, with its probe, reply cache and files. A serial run of all 320 episodes takes twelve
minutes, so the serial rate is measured in replies a second on a few of them. The second ratio needs
no such run: it is against five replies a second, which no serial client can reach.
"""

import json
import multiprocessing
import tempfile
import time
from pathlib import Path

from tests.evaluation.text.players import in_words
from tests.llm.loopback import Server
from workflowbench import TextOptions, load_results, load_suite, run_suite

REPLY_SECONDS = 0.2
CONCURRENCY = 32


def serve(pipe):
    def slowly(body):
        time.sleep(REPLY_SECONDS)
        return in_words(body)

    with Server(slowly) as server:
        pipe.send(server.url)
        pipe.recv()


def timed(suite, url, concurrency):
    """Episodes, replies and seconds."""
    with tempfile.TemporaryDirectory() as folder:
        models, out = Path(folder, "models.json"), Path(folder, "run")
        model = {"endpoints": [{"model": "openai:player", "base_url": url}]}
        models.write_text(json.dumps({"models": {"player": model}, "cache": "replies"}))
        started = time.perf_counter()
        run_suite(suite, ["player"], out, text=TextOptions(models=models, concurrency=concurrency))
        seconds = time.perf_counter() - started
        results = load_results(out)
    return len(results), int(results["steps"].sum()), seconds


def main():
    pipe, far_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[far_end], daemon=True).start()
    url = pipe.recv()
    full = load_suite("llm", conditions=["clean"], trials=8)
    few = load_suite("llm", conditions=["clean"], counts={"data_pipeline": 4})
    full.packed()
    timed(few, url, CONCURRENCY)  # imports and the kernel are loaded once, outside both timings
    _, serial_replies, serial_seconds = timed(few, url, 1)
    episodes, replies, seconds = timed(full, url, CONCURRENCY)
    serial, rate = serial_replies / serial_seconds, replies / seconds
    print(f"serial: {serial_replies} replies in {serial_seconds:.1f} s, {serial:.2f} a second")
    print(f"{CONCURRENCY} at once: {episodes} episodes, {replies:,} replies in {seconds:.1f} s")
    print(f"{rate / serial:.1f} times the serial rate")
    print(f"{rate * REPLY_SECONDS:.1f} times that of a serial client with no overhead at all")


if __name__ == "__main__":
    main()
