# The benchmark on a few small datasets: make run ARGS="--configfile first-look.yaml"
studies: [benchmark]
datasets: [vehicle, segment, satimage, dna]
offline: true
classifiers: [lb]
benchmark:
  repeats: 2
