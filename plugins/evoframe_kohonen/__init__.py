"""Self-organising maps and vector quantisation: the problems `som` and `lvq`, and estimators."""

from typing import TYPE_CHECKING

from evoframe.learn import lazy_exports
from evoframe_kohonen.lvq.codebook import Codebook
from evoframe_kohonen.lvq.genome import Prototypes
from evoframe_kohonen.lvq.problem import VectorQuantisation
from evoframe_kohonen.lvq.rules import GLVQ, GMLVQ, LVQ1, VQ
from evoframe_kohonen.som.genome import MapCoordinates
from evoframe_kohonen.som.lattice import Lattice
from evoframe_kohonen.som.map import Map
from evoframe_kohonen.som.problem import SelfOrganisingMap
from evoframe_kohonen.som.rules import Batch, Kohonen

if TYPE_CHECKING:
    from evoframe_kohonen.estimators import SOM, FuzzySOM, LVQClassifier, SOMClassifier

__all__ = [
    "GLVQ",
    "GMLVQ",
    "LVQ1",
    "SOM",
    "VQ",
    "Batch",
    "Codebook",
    "FuzzySOM",
    "Kohonen",
    "LVQClassifier",
    "Lattice",
    "Map",
    "MapCoordinates",
    "Prototypes",
    "SOMClassifier",
    "SelfOrganisingMap",
    "VectorQuantisation",
]
__getattr__ = lazy_exports(
    "evoframe_kohonen.estimators", ["SOM", "FuzzySOM", "LVQClassifier", "SOMClassifier"]
)
