format_version: 1
run: {seed: 3, folds: 3}
table:
  labels: {harm: "harmful:yes/no"}
paths: {cache: cache}
judges:
  refusal: {logic: 1}
  linear: {logic: 1}
  ensemble: {logic: 1}
