"""The state behind `RunningAUC`: the rows of a stream, added one batch at a time."""
