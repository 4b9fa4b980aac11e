import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory first, where a project's `string.py` would be imported.
    if sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))

    from dpfix.cli import main

    main()
