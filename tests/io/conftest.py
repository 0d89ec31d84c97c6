from collections import Counter

import pytest

import noisyrank as nr


@pytest.fixture
def refusal(read):
    """Return the message with which a text is refused."""

    def message(content, name="data.csv", **options):
        with pytest.raises(nr.NoisyRankError) as caught:
            read(content, name, **options)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def tally():
    """Return data as counts of texts: "A>B=C" for a ranking; "A>B", "A=B" or "A!B" (both bad)."""

    def texts(data):
        if isinstance(data, nr.Rankings):
            for order in data.to_orderings():
                yield ">".join(p if isinstance(p, str) else "=".join(sorted(p)) for p in order)
            return
        for i in data.index:
            first, second = data.items[data.first[i]], data.items[data.second[i]]
            low, high = sorted([first, second])
            forms = f"{first}>{second}", f"{second}>{first}", f"{low}={high}", f"{low}!{high}"
            yield forms[data.outcome[i]]

    def count(data):
        totals = Counter()
        for text, times in zip(texts(data), data.counts, strict=True):
            totals[text] += times
        return dict(+totals)

    return count
