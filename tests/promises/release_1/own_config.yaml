rules: [ha, aps, pe_star, raps, released_rules.odds]
rule_settings:
  pe_star: {neighbours: mahalanobis, infeasible: lowest}
  raps: {penalty: 0.1, free_classes: 1}
classifier_settings:
  svm: {cost: 1, gamma: 0.5, calibration: sigmoid}
custom_datasets:
  own: {path: rows.csv, label: label, test_path: rows.csv, group: site}
custom_classifiers:
  forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 5}, calibration: isotonic}
custom_posteriors:
  net: {path: rows.csv, label: label, group: site, softmax: true}
