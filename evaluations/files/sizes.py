"""How large an import may be. The command line reads this too, so it imports nothing."""

MAX_BYTES = 10_000_000
TOO_LARGE = f"An import takes at most {MAX_BYTES // 10**6} MB of files."
