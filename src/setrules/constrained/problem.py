from setrules.fitting.constrained.problem import make_problem as make_problem
