"""Code that fixes copy into the user's files. It must run on Python 3.6 and PyTorch 1.4.

No line may be wrapped or longer than 79 characters, so that any formatter leaves it alone.
A helper imports what only it needs itself, so that `import *` hands on no new name.
Annotations are copied only into files that have some.
"""
