"""From whatever the user names to data: which format it is, and what holds for all of them."""

from dataclasses import replace

import pandas as pd

from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.io.files import PathLike, read_text
from noisyrank.io.options import Options
from noisyrank.io.preflib import read_preflib


def read_source(source: PathLike | pd.DataFrame, options: Options) -> Rankings | Comparisons:
    """Return the data of a file or a DataFrame."""
    data = read_preflib(read_text(source, options.encoding), str(source))
    return replace(data, source=str(source), unranked=options.unranked or data.unranked)
