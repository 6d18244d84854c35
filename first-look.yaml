# The benchmark on a few small datasets and rules: make run ARGS="--configfile first-look.yaml"
studies: [benchmark]
datasets: [vehicle, segment, satimage, dna]
offline: true
classifiers: [lb]
rules: [cr, ha, lac, aps_random, raps, saps]
benchmark:
  repeats: 2
  more_rules: []
  levels: [0.95]
