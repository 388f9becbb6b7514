from evoframe.engine.options import RunOptions
from evoframe.engine.pools import Pool
from evoframe.engine.scoring import Scorer


def open_pool(scorer: Scorer, options: RunOptions) -> Pool:
    return Pool(scorer)
