from setrules.fitting.constrained.solver import solve as solve
