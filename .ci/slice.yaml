# A part of the default run, with every study, classifier and rule. Its values are published ones.
offline: true
datasets: [vehicle, vowel, dna] # vehicle brings cross-validation and the Parzen rule
benchmark:
  datasets: [vowel, cmc] # cmc brings the logistic and boosted models, if the mirror has it
simulation:
  draws: 3
