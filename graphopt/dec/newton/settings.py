"""The method's tuning numbers. They were chosen by trial, and none can make a bound wrong."""

MAX_ITERATIONS = 200

# The share of the way to the boundary that a step may go. Bold steps are fewer, but can jam there.
BOLD, CAUTIOUS = 0.999, 0.9
FALL_OF_V = 0.75  # The share by which any v_i may fall in a step: 1 / v is far from linear.

# The products that must vanish are never aimed at a sum below these shares. Far under the true gap,
# the iterates stall on the boundary. Far under the tolerance, the slacks of costly actions sink
# into the rounding error of the bounds.
FLOOR_OF_GAP, FLOOR_OF_TOLERANCE = 1e-4, 0.1

DAMPING = 3.0  # Added to both sides of a ratio, so that terms far below U do not steer the start.
LIFT = 0.15  # The first mu, as a share of the mean error in the optimality conditions.
WARM_GAP = 0.5  # A warm start with a wider relative gap is dropped, as worse than none.
WARM_SWEEPS = 2
WARM_FLOOR = 1e-10  # A sweep cannot revive a zero, so a warm start keeps this share of a cold one.

OVERPRICED = 0.25  # An action may retire when its reduced cost is this share of its worth.
# The share of any v_i that retiring actions may take with them, at the start and after a step.
FIRST_RETIREMENT, RETIREMENT = 0.2, 0.05

# Under constraints. The start aims this share inside each row, in so many passes a sweep.
MARGIN, PASSES = 0.03, 3
FIRST_SLACK = 0.02  # The share of a row's size at which its slack starts, if it has no price.
PROXIMITY = 2e-4  # `barrier`'s delta is this share of the gap, over the square of a typical price.
JUMP = 3.0  # An equality's price moves in a step by at most this many times its scale.
ROW_RETIREMENT = 0.01  # The share of a row's size that retiring actions may take with them.
UNTIL_FEASIBLE = 1e-8  # The tolerance whose floor applies while p misses some row.
