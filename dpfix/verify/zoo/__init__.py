"""`dpfix verify PATH...`: finding, building and checking every model in a folder."""
