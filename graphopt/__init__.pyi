from . import families as families, testing as testing
from .analysis.assessment import Assessment as Assessment, assess as assess
from .analysis.saved import load_result as load_result, save_result as save_result
from .analysis.summary import Analysis as Analysis, analyze as analyze
from .analysis.verification import Verification as Verification, verify as verify
from .core.errors import (
    InputError as InputError,
    InputWarning as InputWarning,
    SolveError as SolveError,
)
from .core.graph import FeedbackGraph as FeedbackGraph
from .core.results import (
    Attempt as Attempt,
    DecResult as DecResult,
    DominationResult as DominationResult,
    IndependenceProof as IndependenceProof,
    InformationRatioResult as InformationRatioResult,
    NodeSetResult as NodeSetResult,
    Result as Result,
    Status as Status,
    ThetaResult as ThetaResult,
)
from .dec import (
    StackedDecResult as StackedDecResult,
    minimize_dec as minimize_dec,
    minimize_dec_batch as minimize_dec_batch,
)
from .dec.conic.public import DecModel as DecModel, dec_model as dec_model
from .dec.sensitivity import Sensitivity as Sensitivity, sensitivity as sensitivity
from .domination import (
    domination_number as domination_number,
    fractional_domination as fractional_domination,
    max_coverage as max_coverage,
    weak_domination_number as weak_domination_number,
)
from .domination.observability import Observability as Observability, observability as observability
from .exploration.information import minimize_information_ratio as minimize_information_ratio
from .exploration.sets import (
    ExplorationSet as ExplorationSet,
    exploration_set as exploration_set,
    exploration_sets as exploration_sets,
)
from .exploration.weights import inverse_gap_weights as inverse_gap_weights
from .export import write_model as write_model
from .formats import (
    Problem as Problem,
    Table as Table,
    read_graph as read_graph,
    read_graphs as read_graphs,
    read_problem as read_problem,
    read_table as read_table,
    save_problem as save_problem,
)
from .independence import independence_number as independence_number
from .independence.acyclic_number import acyclic_number as acyclic_number
from .independence.theta.solver import lovasz_theta as lovasz_theta
from .warming import warm_up as warm_up

__version__: str
