"""One module per Snakemake rule: load, call, save."""
