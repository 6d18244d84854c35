# Every setting, at its default. docs/settings.md gives the bounds and examples.
# Edit this file, or override keys with --configfile FILE or --config key=value.
format_version: 1

# benchmark: every rule on 31 datasets. selection: Le Capitaine (2014).
# simulation: Jrad et al. (2008). constraints: limits on real data.
studies: [benchmark, selection, simulation, constraints]
seed: 0 # all other seeds derive from it

# Datasets
datasets: [vehicle, segment, vowel, letter, shuttle, usps, mnist, satimage, dna]
mirror: null # a folder or base URL that holds <dataset>/<file>; null takes $SETRULES_MIRROR
offline: false # true: contact no upstream host
strict: false # true: a dataset that cannot be had is an error

# Classifiers: linear, naive and quadratic Bayes, a perceptron and an RBF support vector machine
classifiers: [lb, nb, qb, mlp, svm]
classifier_settings:
  # calibration: pairwise, sigmoid, temperature, isotonic or none
  # regularisation: the share of each feature's variance that is added to a singular covariance
  lb: {regularisation: 0.001, calibration: none}
  nb: {calibration: none}
  qb: {regularisation: 0.001, calibration: none}
  mlp: {hidden_units: 20, max_epochs: 1000, calibration: temperature}
  svm: {cost: 10, gamma: null, calibration: pairwise} # gamma null: 1 / (features x variance)
folds: 10 # of the heldout protocol, for a dataset without a test part
inner_folds: 3 # within the training rows, for calibration and tuning

# Decision rules. Also valid: the others in docs/rules.md, and the dotted path of your own.
rules: [chow, topk, cr, ha, horiuchi, lc, entropy, pe, pe_star,
        lac, aps_random, raps, saps, u65, u80, f_beta, local, knn]
rule_settings:
  # neighbours: features, posteriors or mahalanobis. infeasible: cover or lowest.
  pe_star: {neighbours: features, infeasible: cover}
  raps: {penalty: 0.01, free_classes: 2}
  saps: {weight: 0.2}
  f_beta: {beta: 1}
thresholds: 101 # points of the grid on [0, 1] for the cached curves
bootstrap: 1000 # resamples of the test rows behind each interval
guarantee: {coverage: 0.95, confidence: 0.95} # the levels at which guarantees are checked

benchmark:
  datasets: null # null: `datasets`, and 22 more if those include all nine. See docs/datasets.md.
  repeats: null # splits of each model's rows. null: 10,000 / the rows given, from 2 to 10
  more_rules: [prevalence, raps_tuned, saps_tuned] # besides `rules`
  methods: null # those that are shown and tested, such as [mine, lac, raps+auto]. null: all
  control: null # the method that the others are set against. null: ha
  levels: [0.9, 0.95, 0.99] # the coverages
figure_width: 6.75 # inches, for the benchmark's figures and LaTeX tables. A column has 3.25.

simulation:
  # Two to five Gaussian classes in two dimensions. These stand in for the paper's, which it omits.
  means: [[-1.75, 0], [1.75, 0], [0.1, 2.831]]
  covariances: [[[1.4, 0], [0, 1.1]], [[1.1, 0], [0, 1.3]], [[0.75, 0], [0, 1.0]]]
  max_error: 0.05 # the limit on answers that miss the true class
  max_indistinct: 0.08 # the limit on answers that hold it and others, but not all
  draws: 50 # independent samples; the first gives Table 1 and Figures 2-4
  rows_per_class: 200 # drawn from each Gaussian
  # Parzen kernel widths to choose from
  sigmas: [0.025, 0.075, 0.125, 0.175, 0.225, 0.275, 0.325, 0.375, 0.425,
           0.475, 0.525, 0.575, 0.625, 0.675, 0.725, 0.775, 0.825]
  grid: 100 # cells per axis on which each rule's multipliers are solved
  truth_grid: 200 # cells per axis on which rules are scored under the true densities
  replicates: 10 # bagging's T
  holdout_replicates: 150 # bagging's T for the holdouts of the first draw

constraints:
  repeats: 20 # calibration samples for each dataset, classifier and source of rows
  calibration_rows: 2000 # in each sample, at most
  confidence: 0.95 # of the certified calibration
  error: 0.02 # limit on the error rate
  class_error: 0.15 # limit on each class's error rate
  size_allowance: 1.5 # limit on the mean size, as a multiple of the size that meets `error`
  rejection: 0.1 # limit on the share of rows that are answered with every class

# Your own data and models. Each takes part once it is named here.
custom_datasets:
#  wine: {path: wine.csv, label: cultivar, test_path: null, group: null}
custom_classifiers:
#  forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 200}}
custom_posteriors:
#  resnet: {path: resnet-probabilities.csv, label: label, group: null, softmax: false}
custom_rules:
#  strong_raps: {rule: raps, parameters: {penalty: 0.1}, keep_top: true}
