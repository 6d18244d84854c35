"""`python -m setrules.study ARGS`: Snakemake's command line, which `setrules run` starts.

Snakemake loads --configfile and --config before the Snakefile, and can crash or hang on them
there, so they are checked first.
"""

import signal

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback for a Ctrl-C during the imports

    from snakemake.cli import get_argument_parser, main

    from setrules.study.configuration import check_overrides

    options, _ = get_argument_parser().parse_known_args()
    check_overrides(options.configfile or (), options.config or ())
    main()
