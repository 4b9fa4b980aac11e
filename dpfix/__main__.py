import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory first, where a project's `string.py` would be imported.
    # A deleted one is not there, and has no name.
    if os.path.exists(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
        sys.path.append(sys.path.pop(0))

    try:
        from dpfix.cli import main
    except KeyboardInterrupt:
        sys.exit(130)

    main()
