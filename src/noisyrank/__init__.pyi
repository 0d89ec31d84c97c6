from .data.comparisons import Comparisons as Comparisons
from .data.rankings import Rankings as Rankings
from .errors import NoisyRankError as NoisyRankError
from .errors import NoisyRankWarning as NoisyRankWarning

__version__: str
