from .comparison import compare as compare
from .environments.environment import (
    Environment as Environment,
    GraphRounds as GraphRounds,
    Instance as Instance,
    Rounds as Rounds,
)
from .evaluation.estimators import Evaluation as Evaluation, evaluate as evaluate
from .oracles.finite import FiniteClass as FiniteClass, FiniteLinearClass as FiniteLinearClass
from .oracles.oracle import Oracle as Oracle
from .oracles.predictor import Predictor as Predictor
from .oracles.regressor import Regressor as Regressor
from .oracles.ridge import JointRidge as JointRidge, Ridge as Ridge
from .policies.adacb import FALCON as FALCON, AdaCB as AdaCB, AdaCBG as AdaCBG
from .policies.baselines import (
    Greedy as Greedy,
    LinUCB as LinUCB,
    Thompson as Thompson,
    Uniform as Uniform,
)
from .policies.decisions import Decision as Decision, Policy as Policy
from .policies.exponential import FTRL as FTRL, Exp3G as Exp3G
from .policies.ids import IDS as IDS
from .policies.squarecb import SquareCB as SquareCB, SquareCBG as SquareCBG
from .policies.ucb import UCBN as UCBN
from .policies.unknown import SquareCBUG as SquareCBUG, UnknownGraph as UnknownGraph
from .report.results import Results as Results
from .report.writing import write_report as write_report
from .saving.files import load_policy as load_policy, save_policy as save_policy
from .serving.agent import Agent as Agent, Choice as Choice
