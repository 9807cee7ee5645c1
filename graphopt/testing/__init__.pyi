from .cases import stability_cases as stability_cases
from .checks import check_solver as check_solver
from .strategies import dec_problems as dec_problems, graphs as graphs
