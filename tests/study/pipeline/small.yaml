# The papers' three studies, small enough for tests and CI. The benchmark has its own test.
studies: [selection, simulation, constraints]
offline: true
datasets: [vowel, usps]
classifiers: [lb, nb]
folds: 2
inner_folds: 2
rules: [chow, cr, ha, pe, pe_star, lac, aps_random, local]
thresholds: 11
bootstrap: 20
simulation:
  draws: 2
  rows_per_class: 30
  sigmas: [0.3, 0.6]
  grid: 16
  truth_grid: 16
  replicates: 2
  holdout_replicates: 3
constraints:
  repeats: 2
  calibration_rows: 100
