"""`python -m compare_auc`."""

from compare_auc.cli import main

if __name__ == "__main__":
    main(prog_name="compare-auc")
