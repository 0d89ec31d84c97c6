"""Many judges at once: the time of a page under load, and a slow judge asked concurrently."""

import asyncio
import json
import math
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from harness import Row, duration

import noisyrank as nr

ITEMS, JUDGES, ANSWERS_EACH = 200, 50, 100
SLOW_ITEMS, SLOW_BUDGET, SLOW_SECONDS, ORDERS = 30, 400, 0.1, 40


def _wins(gap: float, rng: random.Random) -> bool:
    return rng.random() * (1 + math.exp(-gap)) < 1


async def _visit(link: str, strengths: np.ndarray, answering: bool) -> list[float]:
    """Return the time of each request. This client is light, so that the server is the limit."""
    address, times, rng = urlsplit(link), [], random.Random(len(strengths))
    reader, writer = await asyncio.open_connection(address.hostname, address.port)

    async def request(method: str, path: str, body: str, status: int) -> str:
        start = time.perf_counter()
        head = f"{method} {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        content = await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        times.append(time.perf_counter() - start)
        if head.split()[1] != str(status):
            raise RuntimeError(head)
        return content.decode()

    for _ in range(ANSWERS_EACH):
        if answering:
            page = await request("GET", address.path, "", 200)
            left, right = (strengths[int(code)] for code in re.findall(r">essay (\d+)<", page))
            number = re.search(r'name="question" value="(\d+)"', page)[1]
            choice = "left" if _wins(left - right, rng) else "right"
            await request("POST", address.path, f"question={number}&choice={choice}", 303)
        else:
            await request("GET", "/", "", 404)
    writer.close()
    return times


def pages() -> Row:
    """The static page is the server's cheapest: its fixed reply to an unknown address."""
    strengths = np.random.default_rng(0).normal(size=ITEMS)

    async def slow_time(links: list[str], answering: bool) -> float:
        visits = asyncio.gather(*(_visit(link, strengths, answering) for link in links))
        return float(np.percentile(await asyncio.wait_for(visits, 300), 95))

    with tempfile.TemporaryDirectory() as folder:
        items, out = Path(folder, "items.txt"), Path(folder, "study.sqlite")
        items.write_text("\n".join(f"essay {code}" for code in range(ITEMS)))
        command = [sys.executable, "-m", "noisyrank", "serve", items, "--out", out, "--json"]
        command += ["--judges", ",".join(map(str, range(JUDGES)))]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                links = list(json.loads(server.stdout.readline())["links"].values())
                static, judged = (asyncio.run(slow_time(links, busy)) for busy in (False, True))
            finally:
                server.terminate()
        if nr.read(out).n != JUDGES * ANSWERS_EACH:
            raise RuntimeError("Answers were lost.")
    return Row(
        f"`serve`, 95th percentile of a request's time, {ITEMS} items and {JUDGES} judges at once",
        "a static page of the same server",
        "at most 10 times",
        f"{judged / static:.1f} times the time ({duration(judged)} against {duration(static)})",
        judged <= 10 * static,
    )


def _study(seed: int, concurrency: int, seconds: float) -> tuple[float, float]:
    """Return the time of a study by the clock, and the share of pairs that it misorders."""
    strengths, rng = np.random.default_rng(seed).normal(size=SLOW_ITEMS), random.Random(seed)

    async def compare(a: int, b: int) -> int:
        await asyncio.sleep(seconds)
        return a if _wins(strengths[a] - strengths[b], rng) else b

    start = time.perf_counter()
    found = nr.collect(range(SLOW_ITEMS), compare, SLOW_BUDGET, concurrency=concurrency, rng=seed)
    ordered = strengths[list(map(int, found.answer))]
    above, below = np.triu_indices(SLOW_ITEMS, 1)
    return time.perf_counter() - start, float(np.mean(ordered[above] < ordered[below]))


def concurrency() -> Row:
    """The orders are compared over many studies with a quick judge, since one study is noisy."""
    alone, together = (
        np.array([_study(seed, at_once, 0)[1] for seed in range(ORDERS)]) for at_once in (1, 16)
    )
    error = np.std(together - alone, ddof=1) / math.sqrt(ORDERS)
    slow, fast = (_study(0, at_once, SLOW_SECONDS)[0] for at_once in (1, 16))
    return Row(
        f"`collect` with `concurrency=16`, {SLOW_BUDGET} answers of {duration(SLOW_SECONDS)} each",
        "`concurrency=1`",
        "12 times, for an equally good order",
        f"{slow / fast:.1f} times ({duration(fast)} against {duration(slow)}); "
        f"{together.mean():.1%} against {alone.mean():.1%} of pairs misordered, ± {error:.1%}",
        bool(slow >= 12 * fast and together.mean() <= alone.mean() + 2 * error),
    )


CASES = [pages, concurrency]
