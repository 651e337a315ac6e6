"""The kinds of outcome that models predict. Each says how it is validated, stratified and sampled."""
