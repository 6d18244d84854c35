"""Two import paths that release 1 documented. New code imports from `setrules` itself."""
