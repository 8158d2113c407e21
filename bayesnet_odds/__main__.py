"""``python -m bayesnet_odds``."""

from bayesnet_odds.cli import main

if __name__ == "__main__":
    main(prog_name="bayesnet-odds")
