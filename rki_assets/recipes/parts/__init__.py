"""What every recipe needs: input rows, audits, an output folder and a way to launch a run."""
